#include "common/rpc/wire.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

struct wire {
    int fd;
    int stop_fd;
    wait_function *wait;
    struct addrinfo *addresses;
    BIO *stream; /* the socket, or TLS over it */
    int64_t timeout_ms;
    int64_t deadline_ms;
    int first_byte;
    size_t taken; /* of `received` */
    size_t filled;
    uint8_t received[64 << 10];
};

static int hang_up(wire *self)
{
    BIO_free_all(self->stream);
    if (self->addresses)
        freeaddrinfo(self->addresses);
    if (self->fd >= 0)
        close(self->fd);
    return 0;
}

void wire_allow(wire *self, int64_t timeout_ms)
{
    self->timeout_ms = timeout_ms;
    self->deadline_ms = clock_steady_ms() + timeout_ms;
}

void wire_wait_with(wire *self, wait_function *wait)
{
    self->wait = wait;
}

static bool await(const wire *self, short events, errbuf *error)
{
    switch (self->wait(self->fd, events, self->stop_fd, self->deadline_ms - clock_steady_ms())) {
    case WAIT_READY:
        return true;
    case WAIT_STOPPED:
        return error_set(error, "stopped while waiting for the server");
    default:
        return error_set(error, "no answer within %g s", (double)self->timeout_ms / 1000);
    }
}

/* Why OpenSSL's last call failed. */
static const char *reason(void)
{
    const unsigned long code = ERR_peek_error();
    const char *text = !code                    ? (errno ? strerror(errno) : NULL)
                       : ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code))
                                                : ERR_reason_error_string(code);
    ERR_clear_error();
    return text ? text : "the server closed the connection";
}

/* After a call on the stream that moved no bytes: waits for what it lacked. False if it failed for good. */
static bool may_retry(const wire *self, errbuf *error)
{
    if (!BIO_should_retry(self->stream))
        return error_set(error, "%s", reason());
    return await(self, BIO_should_read(self->stream) ? POLLIN : POLLOUT, error);
}

/* ---- TCP ------------------------------------------------------------------------------------------- */

static bool dial(wire *self, const struct addrinfo *address, errbuf *error)
{
    if (self->fd >= 0)
        close(self->fd);
    self->fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (self->fd < 0 || (connect(self->fd, address->ai_addr, address->ai_addrlen) && errno != EINPROGRESS))
        return error_set(error, "%s", strerror(errno));
    if (!await(self, POLLOUT, error))
        return false;
    int code = 0;
    getsockopt(self->fd, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){sizeof(code)});
    setsockopt(self->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return !code || error_set(error, "%s", strerror(code));
}

static bool reach(wire *self, const server_address *address, errbuf *error)
{
    char port[8];
    snprintf(port, sizeof(port), "%u", address->port);
    const struct addrinfo wanted = {.ai_socktype = SOCK_STREAM};
    const int code = getaddrinfo(address->host, port, &wanted, &self->addresses);
    if (code)
        return error_set(error, "cannot look up the host: %s", gai_strerror(code));
    bool reached = false;
    for (const struct addrinfo *each = self->addresses; each && !reached; each = each->ai_next) {
        wire_allow(self, self->timeout_ms);
        reached = dial(self, each, error);
    }
    return reached;
}

/* ---- TLS ------------------------------------------------------------------------------------------- */

static bool prepare_tls(wire *self, const rpc_settings *settings, SSL **tls, errbuf *error)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (!context)
        return error_set(error, "cannot set up TLS: %s", reason());
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    const bool trusts = settings->ca_file ? SSL_CTX_load_verify_file(context, settings->ca_file)
                                          : SSL_CTX_set_default_verify_paths(context);
    self->stream = trusts ? BIO_new_ssl(context, true) : NULL;
    SSL_CTX_free(context);
    if (!self->stream)
        return error_set(error, "cannot read PEM certificates from %s: %s",
                         settings->ca_file ? settings->ca_file : "the system's store", reason());

    BIO_get_ssl(self->stream, tls);
    const char *host = settings->address.host;
    const bool is_number = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(*tls), host);
    return is_number || (SSL_set1_host(*tls, host) && SSL_set_tlsext_host_name(*tls, (char *)host)) ||
           error_set(error, "TLS cannot check the name %s: %s", host, reason());
}

static hcs_status shake_hands(wire *self, const SSL *tls, const char *host, errbuf *error)
{
    do {
        if (BIO_do_handshake(self->stream) == 1)
            return HCS_OK;
    } while (may_retry(self, error));
    const long verification = SSL_get_verify_result(tls);
    if (verification == X509_V_OK)
        return FAIL_WITH(HCS_DISCONNECTED, error, "the TLS handshake failed: %s; does the server use TLS?",
                         error->text);
    if (verification == X509_V_ERR_HOSTNAME_MISMATCH || verification == X509_V_ERR_IP_ADDRESS_MISMATCH)
        return FAIL_WITH(HCS_FATAL, error, "the server's certificate is not for the host name %s", host);
    return FAIL_WITH(HCS_FATAL, error,
                     "the server's certificate is not trusted: %s; `ca_file` names who signed it",
                     X509_verify_cert_error_string(verification));
}

/* ---- Either ---------------------------------------------------------------------------------------- */

hcs_status wire_connect(const void *owner, const rpc_settings *settings, wire **connection, errbuf *error)
{
    wire *self = *connection = mem_new(owner, wire);
    self->fd = self->first_byte = -1;
    self->stop_fd = settings->stop_fd;
    self->wait = settings->wait ? settings->wait : clock_wait;
    self->timeout_ms = settings->timeout_ms;
    talloc_set_destructor(self, hang_up);
    ERR_clear_error();
    SSL *tls = NULL;
    if (settings->tls && !prepare_tls(self, settings, &tls, error))
        return HCS_FATAL;
    if (!reach(self, &settings->address, error))
        return HCS_DISCONNECTED;
    BIO *plain = BIO_new_socket(self->fd, BIO_NOCLOSE);
    if (!plain)
        mem_exhausted();
    self->stream = BIO_push(self->stream, plain);
    return tls ? shake_hands(self, tls, settings->address.host, error) : HCS_OK;
}

/* OpenSSL writes with write(), so this relies on the host to ignore SIGPIPE. */
bool wire_send(wire *self, const buffer *bytes, errbuf *error)
{
    ERR_clear_error();
    for (size_t done = 0, sent; done < bytes->size; done += sent) {
        sent = 0;
        if (!BIO_write_ex(self->stream, bytes->data + done, bytes->size - done, &sent) &&
            !may_retry(self, error))
            return false;
    }
    return true;
}

static bool refill(wire *self, errbuf *error)
{
    ERR_clear_error();
    self->taken = self->filled = 0;
    while (!BIO_read_ex(self->stream, self->received, sizeof(self->received), &self->filled))
        if (!may_retry(self, error))
            return false;
    if (self->first_byte < 0)
        self->first_byte = self->received[0];
    return true;
}

size_t wire_receive_some(wire *self, void *data, size_t room, errbuf *error)
{
    if (self->taken == self->filled && !refill(self, error))
        return 0;
    const size_t ready = self->filled - self->taken;
    const size_t step = ready < room ? ready : room;
    memcpy(data, self->received + self->taken, step);
    self->taken += step;
    return step;
}

bool wire_receive(wire *self, void *data, size_t size, errbuf *error)
{
    for (size_t done = 0, step; done < size; done += step)
        if (!(step = wire_receive_some(self, (char *)data + done, size - done, error)))
            return false;
    return true;
}

bool wire_append(wire *self, buffer *out, size_t size, errbuf *error)
{
    const bool received = wire_receive(self, buffer_reserve(out, size), size, error);
    buffer_resize(out, out->size + (received ? size : 0));
    return received;
}

bool wire_receive_length(wire *self, uint32_t *length, errbuf *error)
{
    uint32_t bytes = 0;
    const bool received = wire_receive(self, &bytes, sizeof(bytes), error);
    *length = ntohl(bytes);
    return received;
}

int wire_first_byte(const wire *self)
{
    return self->first_byte;
}

bool wire_met_tls(const wire *self, errbuf *error)
{
    return self->first_byte == SSL3_RT_ALERT &&
           FAIL_WITH(true, error, "the server speaks TLS; set `tls` to true");
}
