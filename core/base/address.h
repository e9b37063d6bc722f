/* Where a server listens, as users write it. */
#ifndef HCATSYNC_BASE_ADDRESS_H
#define HCATSYNC_BASE_ADDRESS_H

#include "base/text.h"

typedef struct server_address {
    const char *host; /* without brackets */
    uint16_t port;
} server_address;

/* "host:port" or "[::1]:port". The port may be left out, unless `default_port` is 0. */
bool address_parse(const void *owner, const char *text, uint16_t default_port, server_address *out,
                   errbuf *error);
/* Whether what is sent there stays on this machine. No name is looked up. */
bool address_is_loopback(const server_address *address);

#endif
