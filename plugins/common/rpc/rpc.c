#include "common/rpc/rpc.h"

#include <string.h>

#include "base/thrift/thrift.h"
#include "common/rpc/wire.h"

enum {
    APPLICATION_UNKNOWN_METHOD = 1, /* the `type` of a TApplicationException */
    LEAST_BYTES_PER_VALUE = 16,     /* in any real reply; it bounds the memory of the tree */
};

struct rpc {
    wire *wire;
    seal *seal; /* optional */
    const char *login_option;
    bool framed;
    bool logged_in;
    bool has_answered;
    bool too_large;
    size_t max_reply_bytes;
    int32_t sequence;
    size_t frame_left;    /* bytes of the current frame that are still to be pulled */
    const char *unsealed; /* where they are, if the frame was sealed */
};

bool rpc_parse_uri(const void *owner, const char *uri, uint16_t default_port, server_address *address,
                   errbuf *error)
{
    static const char scheme[] = "thrift://";
    if (strchr(uri, '@')) /* so it is not quoted */
        return error_set(error, "a URI cannot hold a user or a password; use `user` and `password`");
    const char *rest = uri + (strncasecmp(uri, scheme, strlen(scheme)) == 0 ? strlen(scheme) : 0);
    const char *server = mem_bytes(owner, rest, strlen(rest) - text_ends_with(rest, "/"));
    if (strstr(rest, "://"))
        error_set(error, "expected thrift://HOST:PORT");
    else if (address_parse(owner, server, default_port, address, error))
        return true;
    /* The parameters of a JDBC URL may be secret. */
    return error_wrap(error, "%.*s", (int)strcspn(uri, ";?"), uri);
}

hcs_status rpc_connect(const void *owner, const rpc_settings *settings, rpc **connection, errbuf *error)
{
    rpc *self = mem_new(owner, rpc);
    self->logged_in = settings->kerberos || settings->plain_user;
    self->framed = settings->framed || self->logged_in;
    self->login_option = settings->login_option;
    self->max_reply_bytes = settings->max_reply_bytes;
    hcs_status status = wire_connect(self, settings, &self->wire, error);
    if (status == HCS_OK && self->logged_in)
        status = sasl_log_in(self, self->wire, settings, &self->seal, error);
    *connection = status == HCS_OK ? self : NULL;
    if (status != HCS_OK)
        mem_free(self);
    return status;
}

void rpc_wait_with(rpc *self, wait_function *wait)
{
    wire_wait_with(self->wire, wait);
}

/* ---- Frames ---------------------------------------------------------------------------------------- */

static bool send_message(rpc *self, const buffer *message, errbuf *error)
{
    if (!self->framed)
        return wire_send(self->wire, message, error);
    AUTO_FREE buffer frames = buffer_new(self);
    if (!self->seal)
        thrift_put_string(&frames, THRIFT_ITEM, message->data, message->size); /* its length, then itself */
    return (!self->seal || seal_wrap(self->seal, message, &frames, error)) &&
           wire_send(self->wire, &frames, error);
}

static bool unseal_frame(rpc *self, uint32_t size, errbuf *error)
{
    AUTO_FREE buffer frame = buffer_new(self);
    thrift_put_integer(&frame, THRIFT_ITEM, THRIFT_I32, size);
    return wire_append(self->wire, &frame, size, error) &&
           seal_unwrap(self->seal, &frame, &self->unsealed, &self->frame_left, error);
}

static bool begin_frame(rpc *self, errbuf *error)
{
    uint32_t size;
    if (!wire_receive_length(self->wire, &size, error))
        return false;
    if (size == 0 || size > INT32_MAX)
        return error_set(error, "the reply is not a frame");
    const bool seal_limits = self->seal && self->max_reply_bytes > SEAL_MAX_FRAME_BYTES;
    const size_t limit = seal_limits ? SEAL_MAX_FRAME_BYTES : self->max_reply_bytes;
    self->too_large = size > limit;
    if (self->too_large)
        return error_set(error, "a Thrift frame of %u bytes is longer than the limit of %zu", size, limit);
    self->frame_left = size;
    return !self->seal || unseal_frame(self, size, error);
}

static size_t pull(void *context, void *data, size_t room, errbuf *error)
{
    rpc *self = context;
    if (!self->framed)
        return wire_receive_some(self->wire, data, room, error);
    while (self->frame_left == 0)
        if (!begin_frame(self, error))
            return 0;
    size_t step = room < self->frame_left ? room : self->frame_left;
    if (self->seal) {
        memcpy(data, self->unsealed, step);
        self->unsealed += step;
    } else {
        step = wire_receive_some(self->wire, data, step, error);
    }
    self->frame_left -= step;
    return step;
}

/* ---- Calls ----------------------------------------------------------------------------------------- */

/* A server that expects another transport seldom says so. Its first bytes, or their lack, are the clue. */
static rpc_result diagnose(const rpc *self, errbuf *error)
{
    if (self->has_answered || self->logged_in)
        return self->too_large ? RPC_TOO_LARGE : RPC_BROKEN;
    if (wire_met_tls(self->wire, error))
        return RPC_MISMATCH;
    if (sasl_is_refusal(wire_first_byte(self->wire)))
        return self->login_option
                   ? FAIL_WITH(RPC_MISMATCH, error,
                               "the server wants a SASL login; set `%s` to plain or kerberos",
                               self->login_option)
                   : FAIL_WITH(RPC_MISMATCH, error,
                               "the server wants a SASL login; add a `password`, or a `kerberos` section");
    if (self->login_option)
        return FAIL_WITH(RPC_BROKEN, error, "%s; the server may want another `%s`, or `tls`", error->text,
                         self->login_option);
    return FAIL_WITH(RPC_BROKEN, error,
                     "%s; the server may want `framed: %s`, `tls`, `password` or `kerberos`", error->text,
                     self->framed ? "false" : "true");
}

buffer rpc_open_request(const void *owner)
{
    buffer arguments = buffer_new(owner);
    thrift_open_struct(&arguments, 1);
    return arguments;
}

rpc_result rpc_send(rpc *self, const rpc_request *request, errbuf *error)
{
    self->sequence = self->sequence % INT32_MAX + 1;
    AUTO_FREE buffer call = buffer_new(self);
    thrift_open_message(&call, THRIFT_CALL, request->method, self->sequence);
    buffer_add(&call, request->arguments.data, request->arguments.size);
    thrift_close_struct(&call);
    wire_allow(self->wire, request->timeout_ms);
    return send_message(self, &call, error) ? RPC_OK : diagnose(self, error);
}

static rpc_result quote_exception(rpc_result result, const thrift *exception, errbuf *error)
{
    const char *message = thrift_text(thrift_get(exception, 1));
    return FAIL_WITH(result, error, "%s", message ? message : "the server gave no reason");
}

rpc_result rpc_receive(rpc *self, const void *owner, const rpc_request *request, const thrift **value,
                       errbuf *error)
{
    const thrift_stream stream = {
        .pull = pull,
        .context = self,
        .max_bytes = self->max_reply_bytes,
        .max_values = self->max_reply_bytes / LEAST_BYTES_PER_VALUE,
        .too_large = &self->too_large,
        .packs_lists = request->packs_lists,
    };
    *value = NULL;
    wire_allow(self->wire, request->timeout_ms);
    const thrift_message *reply = thrift_read_message(owner, &stream, error);
    if (!reply)
        return diagnose(self, error);
    self->has_answered = true;
    if (reply->type == THRIFT_EXCEPTION) {
        const bool unknown = thrift_integer(thrift_get(reply->body, 2), 0) == APPLICATION_UNKNOWN_METHOD;
        return quote_exception(unknown ? RPC_UNKNOWN_METHOD : RPC_SERVER_ERROR, reply->body, error);
    }
    if (reply->type != THRIFT_REPLY || reply->sequence != self->sequence)
        return FAIL_WITH(RPC_BROKEN, error, "the server's reply is not to the call of %s", request->method);
    const thrift *field = *value = thrift_first(reply->body);
    return field && field->id != 0 ? quote_exception(RPC_RAISED, field, error) : RPC_OK;
}

rpc_result rpc_call(rpc *self, const void *owner, const rpc_request *request, const thrift **value,
                    errbuf *error)
{
    *value = NULL;
    const rpc_result sent = rpc_send(self, request, error);
    return sent == RPC_OK ? rpc_receive(self, owner, request, value, error) : sent;
}
