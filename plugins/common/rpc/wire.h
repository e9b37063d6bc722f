/* Bytes over TCP or TLS. Every wait ends at the deadline, or when the instance is told to stop. */
#ifndef HCATSYNC_COMMON_RPC_WIRE_H
#define HCATSYNC_COMMON_RPC_WIRE_H

#include "common/rpc/rpc.h"

typedef struct wire wire;

/* The timeout of `settings` starts now, and runs on until the next wire_allow(). */
hcs_status wire_connect(const void *owner, const rpc_settings *settings, wire **connection, errbuf *error);
void wire_allow(wire *self, int64_t timeout_ms);
void wire_wait_with(wire *self, wait_function *wait);

bool wire_send(wire *self, const buffer *bytes, errbuf *error);
/* Waits for at least one byte, and gives as many as have come and fit. 0 is a failure. */
size_t wire_receive_some(wire *self, void *data, size_t room, errbuf *error);
/* Each receives exactly `size` bytes. */
bool wire_receive(wire *self, void *data, size_t size, errbuf *error);
bool wire_append(wire *self, buffer *out, size_t size, errbuf *error);
/* Four bytes, the highest first, as Thrift and SASL write a length. */
bool wire_receive_length(wire *self, uint32_t *length, errbuf *error);

/* The first that the server sent, or -1. It is the best clue to a server that expects another transport. */
int wire_first_byte(const wire *self);
/* Whether that byte was TLS's; if so, it sets the error. */
bool wire_met_tls(const wire *self, errbuf *error);

/* ---- Thrift's SASL transport, in sasl.c: the login, and sealed frames if the server wants them ---- */

typedef struct seal seal;

enum {
    SEAL_MAX_FRAME_BYTES = 0xFFFFFF, /* the most that SASL lets a client accept */

    /* The byte with which each step of a login begins. */
    STEP_START = 1,
    STEP_OK = 2,
    STEP_BAD = 3,
    STEP_ERROR = 4,
    STEP_COMPLETE = 5,
};
#define sasl_is_refusal(step) ((step) == STEP_BAD || (step) == STEP_ERROR)

/* *sealing stays NULL unless the server wants auth-int or auth-conf. */
hcs_status sasl_log_in(const void *owner, wire *connection, const rpc_settings *settings, seal **sealing,
                       errbuf *error);

/* Appends whole frames, with their lengths. */
bool seal_wrap(seal *self, const buffer *message, buffer *frames, errbuf *error);
/* `frame` begins with its length. The content lasts until the next call. */
bool seal_unwrap(seal *self, const buffer *frame, const char **content, size_t *size, errbuf *error);

#endif
