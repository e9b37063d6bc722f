/* Opens and ends a session, and makes the calls in it. */
#include "common/hiveserver2/session.h"

#include <string.h>

enum {
    /* The first that returns rows by column. To later ones Hive may send them in another protocol. */
    PROTOCOL_V6 = 5,
    MAX_REPLY_BYTES = 120 << 20,
    STATUS_ERROR = 3,
    HEADLINE_BYTES = 400,
};

hs2 *hs2_new(const void *owner, const hs2_settings *settings, wait_function *wait, int stop_fd)
{
    hs2 *self = mem_new(owner, hs2);
    self->settings = hs2_copy_settings(self, settings);
    const hs2_settings *own = &self->settings;
    self->transport = (rpc_settings){
        .tls = own->tls,
        .ca_file = own->ca_file,
        .kerberos = own->auth == HS2_AUTH_KERBEROS ? kerberos_new(self, own->kerberos) : NULL,
        .plain_user = own->auth == HS2_AUTH_PLAIN ? own->user : NULL,
        .plain_password = own->password ? own->password : "none", /* Hive wants one even if it checks none */
        .login_option = "auth",
        .timeout_ms = own->timeout_ms,
        .stop_fd = stop_fd,
        .wait = wait,
        .max_reply_bytes = MAX_REPLY_BYTES,
    };
    return self;
}

/* ---- Hive's errors ---- */

/* The first line says what failed, and the last cause of a Java trace says why. */
void hs2_summarize(const char *message, errbuf *error)
{
    static const char marker[] = "\nCaused by: ";
    const char *cause = "";
    for (const char *at = message; (at = strstr(at, marker)); cause = at)
        at += strlen(marker);
    const size_t line = strcspn(message, "\n");
    const size_t fit = text_fit(message, *cause ? HEADLINE_BYTES : sizeof(error->text));
    error_set(error, "Hive says: %.*s%s%.*s", (int)(line < fit ? line : fit), message,
              *cause ? ", because of " : "", (int)strcspn(cause, "\n"), cause);
}

hs2_result hs2_fail(hs2 *self, const char *message, errbuf *error)
{
    const char *earlier = self->message;
    self->message = mem_text(self, message);
    mem_free(earlier);
    hs2_summarize(message, error);
    const bool is_forgotten =
        strstr(message, "Invalid SessionHandle") || strstr(message, "Invalid OperationHandle");
    return is_forgotten ? HS2_LOST : HS2_FAILED;
}

const char *hs2_message(const hs2 *self)
{
    return self->message;
}

/* ---- Calls ---- */

rpc_request hs2_request(const hs2 *self, const void *owner, const char *method, const thrift *handle)
{
    rpc_request request = {
        .method = method, .arguments = rpc_open_request(owner), .timeout_ms = self->settings.timeout_ms};
    if (handle)
        thrift_put_raw(&request.arguments, 1, handle);
    return request;
}

static hs2_result explain_break(const hs2 *self, rpc_result result, errbuf *error)
{
    if (result == RPC_UNKNOWN_METHOD)
        error_set(error, "this is not HiveServer2; is it the metastore?");
    error_wrap(error, "%s", self->settings.uri);
    if (result == RPC_MISMATCH || result == RPC_UNKNOWN_METHOD)
        return HS2_UNUSABLE;
    return result == RPC_TOO_LARGE ? HS2_TOO_LARGE : HS2_LOST;
}

hs2_result hs2_send(hs2 *self, rpc_request *request, errbuf *error)
{
    if (!self->connection || self->is_calling)
        return FAIL_WITH(HS2_LOST, error, "%s: the connection was lost", self->settings.uri);
    thrift_close_struct(&request->arguments);
    self->is_calling = true;
    const rpc_result result = rpc_send(self->connection, request, error);
    return result == RPC_OK ? HS2_OK : explain_break(self, result, error);
}

hs2_result hs2_receive(hs2 *self, const void *owner, const rpc_request *request, const thrift **reply,
                       errbuf *error)
{
    const rpc_result result = rpc_receive(self->connection, owner, request, reply, error);
    if (result != RPC_OK)
        return explain_break(self, result, error);
    self->is_calling = false;
    const thrift *status = thrift_get(*reply, 1);
    const int64_t code = thrift_integer(thrift_get(status, 1), -1);
    if (code >= 0 && code < STATUS_ERROR)
        return HS2_OK;
    const char *message = thrift_text(thrift_get(status, 5));
    return message ? hs2_fail(self, message, error)
                   : FAIL_WITH(HS2_LOST, error, "%s failed, and Hive gave no reason", request->method);
}

hs2_result hs2_call(hs2 *self, const void *owner, rpc_request *request, const thrift **reply, errbuf *error)
{
    *reply = NULL;
    const hs2_result sent = hs2_send(self, request, error);
    return sent == HS2_OK ? hs2_receive(self, owner, request, reply, error) : sent;
}

/* ---- The session ---- */

static void put_configuration(const void *owner, buffer *out, const hs2_settings *settings)
{
    const bool is_proxy = settings->auth == HS2_AUTH_KERBEROS && settings->user;
    thrift_open_map(out, 4, THRIFT_STRING, THRIFT_STRING, (uint32_t)settings->property_count + is_proxy);
    for (size_t i = 0; i < settings->property_count; i++) {
        /* The prefix makes it a SET, which Hive and Spark both check and honour. */
        thrift_put_text(out, THRIFT_ITEM, mem_format(owner, "set:hiveconf:%s", settings->properties[i].name));
        thrift_put_text(out, THRIFT_ITEM, settings->properties[i].value);
    }
    if (is_proxy) {
        thrift_put_text(out, THRIFT_ITEM, "hive.server2.proxy.user");
        thrift_put_text(out, THRIFT_ITEM, settings->user);
    }
}

hs2_result hs2_open(hs2 *self, errbuf *error)
{
    const hs2_settings *settings = &self->settings;
    if (!rpc_parse_uri(self, settings->uri, HS2_PORT, &self->transport.address, error))
        return HS2_UNUSABLE;
    const hcs_status status = rpc_connect(self, &self->transport, &self->connection, error);
    if (status != HCS_OK) {
        error_wrap(error, "%s", settings->uri);
        return status == HCS_FATAL ? HS2_UNUSABLE : HS2_LOST;
    }

    rpc_request request = hs2_request(self, self, "OpenSession", NULL);
    thrift_put_integer(&request.arguments, 1, THRIFT_I32, PROTOCOL_V6);
    thrift_put_text(&request.arguments, 2, settings->auth == HS2_AUTH_KERBEROS ? NULL : settings->user);
    put_configuration(self, &request.arguments, settings);
    const thrift *reply;
    const hs2_result result = hs2_call(self, self, &request, &reply, error);
    if (result != HS2_OK)
        return result;
    self->session = thrift_get(reply, 3);
    return self->session ? HS2_OK : FAIL_WITH(HS2_LOST, error, "%s: no session was opened", settings->uri);
}

hs2_result hs2_is_spark(hs2 *self, bool *is_spark, errbuf *error)
{
    if (!self->product) {
        rpc_request request = hs2_request(self, self, "GetInfo", self->session);
        thrift_put_integer(&request.arguments, 2, THRIFT_I32, 17); /* CLI_DBMS_NAME */
        const thrift *reply;
        const hs2_result result = hs2_call(self, self, &request, &reply, error);
        if (result != HS2_OK)
            return result;
        self->product = thrift_text(thrift_get(thrift_get(reply, 2), 1));
    }
    *is_spark = self->product && strstr(self->product, "Spark");
    return HS2_OK;
}

/* Whatever of this does not get through, Hive by default makes up for once it finds the connection closed. */
void hs2_abandon(hs2 *self, int64_t patience_ms)
{
    if (!self->session)
        return;
    const int64_t deadline_ms = clock_steady_ms() + patience_ms;
    errbuf ignored;
    if (self->is_calling) {
        rpc_settings transport = self->transport;
        transport.timeout_ms = patience_ms;
        transport.wait = NULL;
        if (rpc_connect(self, &transport, &self->connection, &ignored) != HCS_OK)
            return;
        self->is_calling = false;
    }
    rpc_wait_with(self->connection, clock_wait);

    if (self->operation) {
        rpc_request cancel = hs2_request(self, self, "CancelOperation", self->operation);
        cancel.timeout_ms = deadline_ms - clock_steady_ms();
        hs2_call(self, self, &cancel, &(const thrift *){NULL}, &ignored);
        self->is_calling = false; /* a server that is merely slow still gets the next call */
    }
    /* This also stops a statement that is still being compiled. Nobody needs the answer. */
    rpc_request farewell = hs2_request(self, self, "CloseSession", self->session);
    farewell.timeout_ms = deadline_ms - clock_steady_ms();
    hs2_send(self, &farewell, &ignored);
    self->session = NULL;
}
