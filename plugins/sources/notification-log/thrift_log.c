/* The log through the metastore's own methods. */
#include "sources/notification-log/event_log.h"

#include "base/text.h"
#include "base/thrift/thrift.h"
#include "sources/notification-log/listener.h"

typedef struct thrift_log {
    event_log interface;
    const hcs_host *host;
    metastore *metastore;
    uint64_t identified; /* the connection that `interface.identity` was read over */
} thrift_log;

static bool is_refusal(rpc_result result)
{
    return result == RPC_SERVER_ERROR || result == RPC_RAISED;
}

/* Of the text that the method returns, or of that field of its struct. 0 if a healthy server has none. */
static bool query_checksum(thrift_log *self, const char *method, const buffer *arguments, int16_t field,
                           uint32_t *sum, errbuf *error)
{
    AUTO_FREE void *scratch = mem_scope(self);
    const thrift *answer;
    const rpc_result result = metastore_call(self->metastore, scratch, method, arguments, &answer, error);
    *sum = checksum_of(thrift_text(field ? thrift_get(answer, field) : answer));
    return result == RPC_OK || result == RPC_UNKNOWN_METHOD ||
           (is_refusal(result) && metastore_is_well(self->metastore));
}

/* Ends each call of the interface. Another metastore may answer whenever the connection is made anew. */
static hcs_status identify(thrift_log *self)
{
    const uint64_t connection = metastore_connection_number(self->metastore);
    if (connection == self->identified)
        return HCS_OK;
    identity *found = &self->interface.identity;
    AUTO_FREE buffer name = buffer_new(self);
    thrift_put_text(&name, 1, "default");
    errbuf error;
    const bool is_read =
        query_checksum(self, "get_metastore_db_uuid", NULL, 0, &found->uuid, &error) &&
        query_checksum(self, "get_database", &name, DATABASE_LOCATION, &found->warehouse, &error);
    const hcs_status status =
        is_read ? listener_require(self->host, self->metastore, &self->interface.is_known_to_be_written)
                : self->host->fail(self->host, HCS_DISCONNECTED, "%s", error.text);
    self->identified = status == HCS_OK ? connection : 0;
    return status;
}

static rpc_result query_newest(thrift_log *self, int64_t *id, errbuf *error)
{
    AUTO_FREE void *scratch = mem_scope(self);
    const thrift *answer;
    const rpc_result result =
        metastore_call(self->metastore, scratch, "get_current_notificationEventId", NULL, &answer, error);
    *id = thrift_integer(thrift_get(answer, 1), -1);
    if (result == RPC_OK && *id < 0)
        return FAIL_WITH(RPC_BROKEN, error, "the metastore did not say which event is its newest");
    return result;
}

static hcs_status newest(event_log *log, int64_t *id)
{
    thrift_log *self = (thrift_log *)log;
    errbuf error;
    return query_newest(self, id, &error) == RPC_OK
               ? identify(self)
               : self->host->fail(self->host, HCS_DISCONNECTED, "%s", error.text);
}

static const char *text_field(const page *owner, const thrift *structure, int16_t id)
{
    const thrift *string = thrift_get(structure, id);
    if (!thrift_text(string) || !text_is_utf8(string->text, string->size))
        return NULL;
    return text_without_nul(owner, string->text, string->size);
}

static event as_event(const page *owner, const thrift *fields)
{
    const thrift *message = thrift_get(fields, 6);
    return (event){
        .id = thrift_integer(thrift_get(fields, 1), 0),
        .time = (int32_t)thrift_integer(thrift_get(fields, 2), 0),
        .type = text_field(owner, fields, 3),
        .database = text_field(owner, fields, 4),
        .table = text_field(owner, fields, 5),
        .message = thrift_text(message),
        .message_size = thrift_text(message) ? message->size : 0,
        .format = text_field(owner, fields, 7),
        .catalog = text_field(owner, fields, 8),
    };
}

/* It asks for no filtering, which would hide the gaps among the ids. */
static hcs_status read_page(event_log *log, int64_t after, uint32_t count, page *out)
{
    thrift_log *self = (thrift_log *)log;
    buffer arguments = rpc_open_request(out);
    thrift_put_integer(&arguments, 1, THRIFT_I64, after);
    thrift_put_integer(&arguments, 2, THRIFT_I32, (int32_t)count);
    thrift_close_struct(&arguments);
    const thrift *answer;
    errbuf error;
    const rpc_result result =
        metastore_call(self->metastore, out, "get_next_notification", &arguments, &answer, &error);
    out->too_large = result == RPC_TOO_LARGE;
    if (result != RPC_OK && !out->too_large)
        return self->host->fail(self->host, HCS_DISCONNECTED, "%s", error.text);
    THRIFT_FOREACH(fields, thrift_get(answer, 1))
        mem_push(out, out->events, out->count, as_event(out, fields));
    return identify(self);
}

/* Hive words this refusal as it does the loss of its database, so that has to be ruled out. */
static hcs_status require_access(thrift_log *self)
{
    int64_t id;
    errbuf error;
    rpc_result result = query_newest(self, &id, &error);
    if (is_refusal(result) && metastore_is_well(self->metastore)) {
        result = query_newest(self, &id, &error);
        const char *user = metastore_user(self->metastore);
        if (is_refusal(result) && metastore_is_well(self->metastore))
            return self->host->fail(self->host, HCS_FATAL,
                                    "the metastore does not let us read its events (%s): add this machine to "
                                    "hadoop.proxyuser.%s.hosts in its core-site.xml, or set "
                                    "hive.metastore.event.db.notification.api.auth to false",
                                    error.text, user ? user : "USER");
    }
    if (result == RPC_OK)
        return HCS_OK;
    return self->host->fail(self->host, result == RPC_UNKNOWN_METHOD ? HCS_FATAL : HCS_DISCONNECTED, "%s",
                            error.text);
}

hcs_status thrift_log_open(const void *owner, const hcs_host *host, const hcs_setting *block, event_log **log)
{
    thrift_log *self = mem_new(owner, thrift_log);
    *self = (thrift_log){.interface = {.newest = newest, .read = read_page}, .host = host};
    *log = &self->interface;
    const hcs_status status = metastore_open(self, host, block, &self->metastore);
    return status == HCS_OK ? require_access(self) : status;
}
