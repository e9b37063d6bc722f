#include "base/address.h"

#include <arpa/inet.h>
#include <string.h>

bool address_parse(const void *owner, const char *text, uint16_t default_port, server_address *out,
                   errbuf *error)
{
    /* A host may go into a URL, so it has nothing that would end one's host part. */
    const bool is_bracketed = *text == '[';
    const char *host = text + is_bracketed;
    const size_t size = strcspn(host, is_bracketed ? "[]/\\@?# " : ":[]/\\@?# ");
    const bool is_closed = is_bracketed && host[size] == ']';
    const char *rest = host + size + is_closed;
    int64_t port = default_port;
    if (size == 0 || is_bracketed != is_closed || (*rest && *rest != ':'))
        return error_set(error, "expected HOST:PORT");
    if ((*rest && !text_to_integer(rest + 1, &port)) || port < 1 || port > UINT16_MAX)
        return error_set(error, "the port must be a number from 1 to 65535");
    *out = (server_address){mem_bytes(owner, host, size), (uint16_t)port};
    return true;
}

bool address_is_loopback(const server_address *address)
{
    struct in_addr number;
    return text_is_any(address->host, "localhost", "::1") ||
           (inet_pton(AF_INET, address->host, &number) == 1 && ntohl(number.s_addr) >> 24 == IN_LOOPBACKNET);
}
