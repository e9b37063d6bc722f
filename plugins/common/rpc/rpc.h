/* Calls to a Thrift server in the binary protocol: plain or framed, with or without TLS and SASL. */
#ifndef HCATSYNC_COMMON_RPC_H
#define HCATSYNC_COMMON_RPC_H

#include "base/address.h"
#include "base/clock.h"
#include "base/thrift/thrift.h"
#include "common/kerberos/kerberos.h"

typedef struct rpc rpc;

typedef struct rpc_settings {
    server_address address;
    bool framed; /* SASL has frames of its own, and ignores this */
    bool tls;
    const char *ca_file;    /* optional: trusted instead of the system's authorities */
    kerberos *kerberos;     /* optional: SASL GSSAPI, with whichever protection the server asks for */
    const char *plain_user; /* optional: else SASL PLAIN, with `plain_password` */
    const char *plain_password;
    /* Optional: the option that chooses among those logins, for advice. It then stands for `framed` too. */
    const char *login_option;
    int64_t timeout_ms; /* to connect and log in */
    int stop_fd;
    wait_function *wait; /* optional: instead of clock_wait() */
    size_t max_reply_bytes;
} rpc_settings;

typedef enum rpc_result {
    RPC_OK,
    RPC_RAISED,         /* one of the method's own exceptions */
    RPC_UNKNOWN_METHOD, /* the server is of another version */
    RPC_SERVER_ERROR,   /* an exception that the method does not declare */
    /* After these, the connection is of no further use. */
    RPC_TOO_LARGE,
    RPC_BROKEN,
    RPC_MISMATCH, /* the server wants TLS or SASL, and said so */
} rpc_result;

/* Why a `password` is refused if `tls` is not written, and the server is on another machine. */
#define RPC_PASSWORD_IN_THE_CLEAR                                                                            \
    "it would cross the network in the clear; set `tls: true`, or `tls: false` if you accept that"

/* thrift://HOST:PORT, of which the scheme and the port may be left out. */
bool rpc_parse_uri(const void *owner, const char *uri, uint16_t default_port, server_address *address,
                   errbuf *error);

/* Gives HCS_OK, HCS_DISCONNECTED if waiting may help, or HCS_FATAL. mem_free() closes the connection. */
hcs_status rpc_connect(const void *owner, const rpc_settings *settings, rpc **connection, errbuf *error);
void rpc_wait_with(rpc *self, wait_function *wait);

typedef struct rpc_request {
    const char *method;
    buffer arguments; /* fields, from thrift_put_*(), with no struct around them */
    int64_t timeout_ms;
    bool packs_lists; /* of the reply: see thrift_packed() */
} rpc_request;

/* The arguments of a method that takes one struct. Add its fields, and end it with thrift_close_struct(). */
buffer rpc_open_request(const void *owner);

/*
 * With RPC_OK, *value is what the method returned, or NULL if it is void. With RPC_RAISED it is the
 * exception, whose `id` tells which of the method's it is. It belongs to `owner`.
 */
rpc_result rpc_call(rpc *self, const void *owner, const rpc_request *request, const thrift **value,
                    errbuf *error);

/* The two halves of rpc_call(), for a caller that has work to do meanwhile. Each has the whole timeout. */
rpc_result rpc_send(rpc *self, const rpc_request *request, errbuf *error);
rpc_result rpc_receive(rpc *self, const void *owner, const rpc_request *request, const thrift **value,
                       errbuf *error);

#endif
