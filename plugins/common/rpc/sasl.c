/* Logs in with SASL. PLAIN is done by hand, and GSSAPI by Cyrus. */
#include "common/rpc/wire.h"

#include <limits.h>
#include <sasl/sasl.h>
#include <string.h>

#include "base/thrift/thrift.h"

enum {
    MAX_TOKEN_BYTES = 1 << 20,
};

struct seal {
    sasl_conn_t *state;
    unsigned max_piece; /* the most that the server takes in one frame */
};

static int keep_quiet(void *context, int level, const char *message)
{
    (void)context, (void)level, (void)message;
    return SASL_OK;
}

/* No authorization name: we act as the principal that we are. */
static int no_name(void *context, int id, const char **name, unsigned *size)
{
    (void)context, (void)id;
    *name = "";
    if (size)
        *size = 0;
    return SASL_OK;
}

static const sasl_callback_t callbacks[] = {
    {SASL_CB_LOG, (int (*)(void))(void (*)(void))keep_quiet, NULL},
    {SASL_CB_USER, (int (*)(void))(void (*)(void))no_name, NULL},
    {SASL_CB_LIST_END, NULL, NULL},
};

/*
 * Cyrus's set-up is not safe from two threads, and each plugin has its own copy of this file, so that a
 * pthread_once() here would not serialize them. The dynamic loader does.
 */
__attribute__((constructor)) static void set_up_cyrus(void)
{
    sasl_client_init(NULL);
}

/* ---- The steps of a login --------------------------------------------------------------------------- */

static bool send_step(wire *connection, char status, const void *token, size_t size, errbuf *error)
{
    AUTO_FREE buffer step = buffer_new(connection);
    buffer_add_char(&step, status);
    thrift_put_string(&step, THRIFT_ITEM, token, size);
    return wire_send(connection, &step, error);
}

static hcs_status unanswered(const wire *connection, errbuf *error)
{
    if (wire_met_tls(connection, error))
        return HCS_FATAL;
    return FAIL_WITH(HCS_DISCONNECTED, error, "the SASL login failed: %s; does the server use SASL?",
                     error->text);
}

/* Sends a token, and puts the server's in `answer`. STEP_COMPLETE requires the server's consent. */
static hcs_status take_step(wire *connection, char step, const char *token, size_t size, buffer *answer,
                            errbuf *error)
{
    uint8_t status;
    uint32_t length;
    if (!send_step(connection, step, token, size, error) || !wire_receive(connection, &status, 1, error) ||
        !wire_receive_length(connection, &length, error))
        return unanswered(connection, error);
    if (status < STEP_OK || status > STEP_COMPLETE || length > MAX_TOKEN_BYTES) {
        error_set(error, "the answer is not SASL");
        return unanswered(connection, error);
    }
    buffer_resize(answer, 0);
    if (!wire_append(connection, answer, length, error))
        return unanswered(connection, error);
    if (sasl_is_refusal(status))
        return FAIL_WITH(HCS_FATAL, error, "the server refused the login: %s", answer->data);
    if (step == STEP_COMPLETE && status != STEP_COMPLETE)
        return FAIL_WITH(HCS_FATAL, error, "the server wants more steps than the SASL mechanism has");
    return HCS_OK;
}

static hcs_status log_in_plain(wire *connection, const rpc_settings *settings, errbuf *error)
{
    if (!send_step(connection, STEP_START, "PLAIN", strlen("PLAIN"), error))
        return unanswered(connection, error);
    AUTO_FREE buffer token = buffer_new(connection);
    AUTO_FREE buffer answer = buffer_new(connection);
    buffer_format(&token, "%c%s%c%s", '\0', settings->plain_user, '\0', settings->plain_password);
    const hcs_status status = take_step(connection, STEP_COMPLETE, token.data, token.size, &answer, error);
    if (sasl_is_refusal(wire_first_byte(connection)))
        error_set(error, "%s; check `user` (%s) and `password`, or use Kerberos if the server wants that",
                  error->text, settings->plain_user);
    return status;
}

/* ---- Kerberos --------------------------------------------------------------------------------------- */

static int dispose(seal *self)
{
    sasl_dispose(&self->state);
    return 0;
}

/* Cyrus gives Kerberos's reason only as text, so a KDC that is down is known by its words. */
static hcs_status explain(const seal *self, int result, errbuf *error)
{
    const char *detail = self->state ? sasl_errdetail(self->state) : sasl_errstring(result, NULL, NULL);
    if (result == SASL_NOMECH || result == SASL_NOTINIT)
        error_set(error, "Cyrus SASL has no GSSAPI mechanism; install libsasl2-modules-gssapi-mit");
    else
        error_set(error, "the Kerberos login failed: %s", detail);
    return strstr(detail, "KDC for") || strstr(detail, "expired") ? HCS_DISCONNECTED : HCS_FATAL;
}

/* `service` may also be a whole principal, as hive-site.xml has it: hive/_HOST@REALM. */
static int begin(seal *self, const rpc_settings *settings)
{
    char *service = mem_text(self, kerberos_service(settings->kerberos, "hive"));
    service[strcspn(service, "@")] = '\0';
    const char *host = service;
    service = strsep((char **)&host, "/");
    if (!host || text_equal(host, "_HOST"))
        host = settings->address.host;

    const sasl_security_properties_t any_protection = {
        .max_ssf = INT_MAX, .maxbufsize = SEAL_MAX_FRAME_BYTES, .security_flags = SASL_SEC_MUTUAL_AUTH};
    const int result = sasl_client_new(service, host, NULL, NULL, callbacks, 0, &self->state);
    return result == SASL_OK ? sasl_setprop(self->state, SASL_SEC_PROPS, &any_protection) : result;
}

static hcs_status negotiate(seal *self, wire *connection, const rpc_settings *settings, errbuf *error)
{
    const char *token = NULL;
    unsigned size = 0;
    int result = begin(self, settings);
    if (result == SASL_OK)
        result = sasl_client_start(self->state, "GSSAPI", NULL, &token, &size, NULL);
    if (result != SASL_CONTINUE)
        return explain(self, result, error);
    if (!send_step(connection, STEP_START, "GSSAPI", strlen("GSSAPI"), error))
        return unanswered(connection, error);

    buffer challenge = buffer_new(self);
    while (result == SASL_CONTINUE) {
        const hcs_status status = take_step(connection, STEP_OK, token, size, &challenge, error);
        if (status != HCS_OK)
            return status;
        result = sasl_client_step(self->state, challenge.data, (unsigned)challenge.size, NULL, &token, &size);
    }
    return result == SASL_OK ? take_step(connection, STEP_COMPLETE, token, size, &challenge, error)
                             : explain(self, result, error);
}

static unsigned property(const seal *self, int id)
{
    const void *value;
    return sasl_getprop(self->state, id, &value) == SASL_OK ? *(const unsigned *)value : 0;
}

hcs_status sasl_log_in(const void *owner, wire *connection, const rpc_settings *settings, seal **sealing,
                       errbuf *error)
{
    if (!settings->kerberos)
        return log_in_plain(connection, settings, error);
    hcs_status status = kerberos_enter(settings->kerberos, error);
    if (status != HCS_OK)
        return status;
    seal *self = mem_new(owner, seal);
    talloc_set_destructor(self, dispose);
    status = negotiate(self, connection, settings, error);
    kerberos_leave(settings->kerberos);
    if (status == HCS_OK && property(self, SASL_SSF) > 0) {
        self->max_piece = property(self, SASL_MAXOUTBUF);
        *sealing = self;
    } else {
        mem_free(self);
    }
    return status;
}

bool seal_wrap(seal *self, const buffer *message, buffer *frames, errbuf *error)
{
    for (size_t at = 0; at < message->size; at += self->max_piece) {
        const size_t left = message->size - at;
        const char *frame;
        unsigned size;
        if (sasl_encode(self->state, message->data + at,
                        left < self->max_piece ? (unsigned)left : self->max_piece, &frame, &size) != SASL_OK)
            return error_set(error, "cannot seal a request: %s", sasl_errdetail(self->state));
        buffer_add(frames, frame, size);
    }
    return true;
}

bool seal_unwrap(seal *self, const buffer *frame, const char **content, size_t *size, errbuf *error)
{
    unsigned unwrapped;
    if (sasl_decode(self->state, frame->data, (unsigned)frame->size, content, &unwrapped) != SASL_OK)
        return error_set(error, "cannot unseal a reply: %s", sasl_errdetail(self->state));
    *size = unwrapped;
    return true;
}
