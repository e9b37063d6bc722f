/* Runs a statement, and fetches its result. */
#include "common/hiveserver2/session.h"

enum {
    POLL_MS = 20, /* the server holds each poll for a while itself */
};

typedef enum operation_state {
    STATE_INITIALIZED = 0,
    STATE_RUNNING = 1,
    STATE_FINISHED = 2,
    STATE_UNKNOWN = 6,
    STATE_PENDING = 7,
} operation_state;

static hs2_result await_operation(hs2 *self, errbuf *error)
{
    for (;;) {
        AUTO_FREE void *scratch = mem_scope(self);
        rpc_request request = hs2_request(self, scratch, "GetOperationStatus", self->operation);
        const thrift *reply;
        const hs2_result result = hs2_call(self, scratch, &request, &reply, error);
        const int64_t state = thrift_integer(thrift_get(reply, 2), STATE_UNKNOWN);
        if (result != HS2_OK || state == STATE_FINISHED)
            return result;
        if (state != STATE_INITIALIZED && state != STATE_RUNNING && state != STATE_PENDING) {
            const char *message = thrift_text(thrift_get(reply, 5));
            return hs2_fail(self, message ? message : "the statement was cancelled, or timed out", error);
        }
        if (self->transport.wait(-1, 0, self->transport.stop_fd, POLL_MS) == WAIT_STOPPED)
            return FAIL_WITH(HS2_LOST, error, "stopped while Hive ran a statement");
    }
}

hs2_result hs2_execute(hs2 *self, const char *statement, errbuf *error)
{
    return hs2_execute_with(self, statement, NULL, 0, error);
}

hs2_result hs2_execute_with(hs2 *self, const char *statement, const hs2_property *properties, uint32_t count,
                            errbuf *error)
{
    self->statement = mem_scope(self);
    rpc_request request = hs2_request(self, self->statement, "ExecuteStatement", self->session);
    thrift_put_text(&request.arguments, 2, statement);
    if (count > 0)
        thrift_open_map(&request.arguments, 3, THRIFT_STRING, THRIFT_STRING, count);
    for (uint32_t i = 0; i < count; i++) {
        thrift_put_text(&request.arguments, THRIFT_ITEM, properties[i].name);
        thrift_put_text(&request.arguments, THRIFT_ITEM, properties[i].value);
    }
    thrift_put_integer(&request.arguments, 4, THRIFT_BOOL, true); /* runAsync */
    const thrift *reply;
    const hs2_result result = hs2_call(self, self->statement, &request, &reply, error);
    if (result != HS2_OK)
        return result;
    self->operation = thrift_get(reply, 2);
    return self->operation ? await_operation(self, error)
                           : FAIL_WITH(HS2_LOST, error, "%s: no statement was started", self->settings.uri);
}

hs2_result hs2_result_types(hs2 *self, const void *owner, hs2_type **types, uint32_t *count, errbuf *error)
{
    AUTO_FREE void *scratch = mem_scope(self);
    rpc_request request = hs2_request(self, scratch, "GetResultSetMetadata", self->operation);
    const thrift *reply;
    const hs2_result result = hs2_call(self, scratch, &request, &reply, error);
    const thrift *columns = thrift_get(thrift_get(reply, 2), 1);
    *count = thrift_count(columns);
    *types = mem_array(owner, hs2_type, *count);
    for (uint32_t i = 0; i < *count; i++) {
        /* Nested types too come as one primitive entry, without their members. */
        const thrift *entry = thrift_first(thrift_get(thrift_get(&columns->items[i], 2), 1));
        (*types)[i] = (hs2_type)thrift_integer(thrift_get(thrift_get(entry, 1), 1), HS2_USER_DEFINED);
    }
    return result;
}

hs2_result hs2_request_rows(hs2 *self, uint32_t max_rows, errbuf *error)
{
    AUTO_FREE void *scratch = mem_scope(self);
    rpc_request request = hs2_request(self, scratch, "FetchResults", self->operation);
    thrift_put_integer(&request.arguments, 2, THRIFT_I32, 0); /* FETCH_NEXT */
    thrift_put_integer(&request.arguments, 3, THRIFT_I64, max_rows);
    return hs2_send(self, &request, error);
}

static hs2_result receive_fetched(hs2 *self, const void *owner, int64_t timeout_ms, const thrift **reply,
                                  errbuf *error)
{
    const rpc_request request = {.method = "FetchResults", .timeout_ms = timeout_ms, .packs_lists = true};
    return hs2_receive(self, owner, &request, reply, error);
}

/* Hive always says that there are no more rows, so that flag is not read. */
hs2_result hs2_receive_rows(hs2 *self, const void *owner, hs2_batch *batch, errbuf *error)
{
    const thrift *reply;
    const hs2_result result = receive_fetched(self, owner, self->settings.timeout_ms, &reply, error);
    if (result != HS2_OK || hs2_read_batch(owner, thrift_get(reply, 3), batch, error))
        return result;
    error_wrap(error, "%s", self->settings.uri);
    return HS2_LOST;
}

bool hs2_finish(hs2 *self, int64_t patience_ms)
{
    errbuf ignored;
    const thrift *reply;
    if (self->is_calling &&
        receive_fetched(self, self->statement, patience_ms, &reply, &ignored) > HS2_FAILED)
        return false;
    if (self->operation) {
        rpc_request request = hs2_request(self, self->statement, "CloseOperation", self->operation);
        if (hs2_call(self, self->statement, &request, &reply, &ignored) != HS2_OK)
            return false;
    }
    mem_free(self->statement);
    self->statement = NULL;
    self->operation = NULL;
    return true;
}
