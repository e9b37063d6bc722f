#include "cursor.h"

#include <foreign/foreign.h>
#include <mb/pg_wchar.h>
#include <miscadmin.h>
#include <utils/memutils.h>

#include "connection.h"
#include "options.h"
#include "owner.h"
#include "values/utf8.h"

enum {
    /* Hive cannot be asked for a number of bytes, so the first fetches are small, and show the rows' size. */
    FIRST_FETCH_ROWS = 10,
    FETCH_GROWTH = 10,
    FETCH_BYTES = 2 << 20,
    /* How long a scan that ends early waits for the rows that it had requested, to keep the session. */
    DRAIN_MS = 500,
    QUOTED_BYTES = 1000,
};

/* Hive's authorizers let every user change these. */
static const struct {
    int flag;
    hs2_property property;
} flag_properties[] = {
    {CURSOR_AVOIDS_JOB, {"hive.fetch.task.conversion.threshold", "-1"}},
    {CURSOR_AVOIDS_JOB, {"hive.fetch.task.caching", "false"}}, /* or Hive 4 holds all rows in memory */
    {CURSOR_AVOIDS_VECTORS, {"hive.vectorized.execution.enabled", "false"}},
    {CURSOR_AVOIDS_METADATA, {"hive.compute.query.using.stats", "false"}},
    {CURSOR_AVOIDS_METADATA, {"hive.optimize.metadataonly", "false"}},
};

struct cursor {
    MemoryContext context; /* holds the cursor */
    MemoryContextCallback on_reset;
    void *owner;
    requester who;
    const char *statement;
    int flags;
    bool is_on_spark;
    connection *connection; /* NULL at the end of the rows, and after an error */
    bool is_at_end;
    uint32_t column_count;
    hs2_type *types;
    uint32_t max_fetch_rows;
    uint32_t fetch_rows; /* of the request that is under way */
    void *batch_owner;
    hs2_batch batch;
};

static hs2 *client_of(const cursor *self)
{
    return connection_client(self->connection);
}

static void discard(void *argument)
{
    cursor *self = argument;
    connection *discarded = self->connection;
    self->connection = NULL;
    if (discarded)
        connection_discard(discarded);
}

static void finish(cursor *self)
{
    if (hs2_finish(client_of(self), DRAIN_MS)) {
        connection_release(self->connection);
        self->connection = NULL;
    }
    discard(self);
}

/* Any call of the client may be left by an error. Hive must then stop at once, not when the portal goes. */
static void guarded(void (*work)(cursor *self), cursor *self)
{
    PG_TRY();
    {
        work(self);
    }
    PG_CATCH();
    {
        discard(self);
        PG_RE_THROW();
    }
    PG_END_TRY();
}

/* ---- Errors ---- */

/* The text is UTF-8, and Hive chose it. In a database of another encoding, it could fail to convert. */
static const char *printable(errbuf *error)
{
    for (char *at = error->text; *at && GetDatabaseEncoding() != PG_UTF8; at++)
        if (IS_HIGHBIT_SET(*at))
            *at = '?';
    return error->text;
}

static const char *server_name(const cursor *self)
{
    return GetForeignServer(self->who.server)->servername;
}

/* A statement that runs as a view's owner may hold values from tables that only the owner can read. */
static int quote_statement(const cursor *self)
{
    if (self->who.role != GetOuterUserId() && !superuser_arg(GetOuterUserId()))
        return 0;
    const int size = pg_mbcliplen(self->statement, (int)strlen(self->statement), QUOTED_BYTES);
    return errcontext("remote statement: %.*s", size, self->statement);
}

static void check(cursor *self, hs2_result result, errbuf *error)
{
    if (result == HS2_OK)
        return;
    if (result == HS2_FAILED)
        finish(self);
    const int code = result == HS2_FAILED      ? ERRCODE_FDW_ERROR
                     : result == HS2_TOO_LARGE ? ERRCODE_PROGRAM_LIMIT_EXCEEDED
                                               : ERRCODE_CONNECTION_FAILURE;
    ereport(ERROR, errcode(code),
            errmsg("could not read from server \"%s\": %s", server_name(self), printable(error)),
            result == HS2_TOO_LARGE ? errhint("Lower the server's option fetch_size.") : 0,
            quote_statement(self));
}

/* ---- The statement ---- */

static void connect_anew(cursor *self, const hs2_settings *settings)
{
    errbuf error;
    self->connection = connection_new(self->who, settings);
    if (hs2_open(client_of(self), &error) != HS2_OK ||
        login_confirm(self->who, settings, client_of(self), &error) != HS2_OK)
        ereport(ERROR, errcode(ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION),
                errmsg("could not connect to server \"%s\": %s", server_name(self), printable(&error)));
}

static hs2_result execute(cursor *self, const char *statement, errbuf *error)
{
    if (self->flags & CURSOR_IDENTIFIES_SERVER) {
        const hs2_result result = hs2_is_spark(client_of(self), &self->is_on_spark, error);
        if (result != HS2_OK)
            return result;
    }
    hs2_property properties[lengthof(flag_properties)];
    uint32_t count = 0;
    for (size_t i = 0; i < lengthof(flag_properties); i++)
        if (self->flags & flag_properties[i].flag)
            properties[count++] = flag_properties[i].property;
    return hs2_execute_with(client_of(self), statement, properties, count, error);
}

static void start(cursor *self)
{
    const hs2_settings settings = login_for(self->who);
    const char *statement = in_utf8(self->statement);
    errbuf error;

    /* Hive may have restarted, or forgotten an idle session. No row has come, so it is safe to repeat. */
    self->connection = connection_reuse(self->who, &settings);
    hs2_result result = self->connection ? execute(self, statement, &error) : HS2_LOST;
    if (result == HS2_LOST) {
        discard(self);
        connect_anew(self, &settings);
        result = execute(self, statement, &error);
    }
    if (result == HS2_FAILED && self->flags & CURSOR_MAY_BE_REFUSED) {
        self->is_at_end = true;
        finish(self);
        return;
    }
    check(self, result, &error);
    check(self, hs2_result_types(client_of(self), self->owner, &self->types, &self->column_count, &error),
          &error);
    self->fetch_rows = Min(FIRST_FETCH_ROWS, self->max_fetch_rows);
    check(self, hs2_request_rows(client_of(self), self->fetch_rows, &error), &error);
}

cursor *cursor_open(requester who, const char *statement, int flags)
{
    MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "Hive cursor", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    cursor *self = palloc(sizeof(*self));
    *self = (cursor){
        .context = context,
        .on_reset = {.func = discard, .arg = self},
        .owner = owner_in(context),
        .who = who,
        .statement = pstrdup(statement),
        .flags = flags,
        .max_fetch_rows = server_fetch_size(GetForeignServer(who.server)->options),
    };
    MemoryContextRegisterResetCallback(context, &self->on_reset);
    guarded(start, self);
    MemoryContextSwitchTo(caller);
    return self;
}

bool cursor_is_on_spark(const cursor *self)
{
    Assert(self->flags & CURSOR_IDENTIFIES_SERVER);
    return self->is_on_spark;
}

uint32_t cursor_column_count(const cursor *self)
{
    return self->column_count;
}

hs2_type cursor_column_type(const cursor *self, uint32_t column)
{
    Assert(column < self->column_count);
    return self->types[column];
}

void cursor_close(cursor *self)
{
    if (self->connection)
        guarded(finish, self);
    MemoryContextDelete(self->context);
}

/* ---- Its rows ---- */

static uint32_t next_fetch_rows(const cursor *self)
{
    const uint64_t fitting = (uint64_t)FETCH_BYTES * self->batch.row_count / self->batch.size;
    const uint64_t most = Min((uint64_t)self->fetch_rows * FETCH_GROWTH, self->max_fetch_rows);
    return (uint32_t)Max(Min(fitting, most), 1);
}

static void fetch(cursor *self)
{
    errbuf error;
    mem_free(self->batch_owner);
    self->batch_owner = NULL;
    self->batch_owner = mem_scope(self->owner);
    check(self, hs2_receive_rows(client_of(self), self->batch_owner, &self->batch, &error), &error);
    if (self->batch.column_count != self->column_count) {
        error_set(&error, "it announced %u columns, and sent %u", self->column_count,
                  self->batch.column_count);
        check(self, HS2_LOST, &error);
    }
    self->is_at_end = self->batch.row_count == 0;
    if (self->is_at_end) {
        finish(self);
        return;
    }
    self->fetch_rows = next_fetch_rows(self);
    check(self, hs2_request_rows(client_of(self), self->fetch_rows, &error), &error);
}

hs2_batch *cursor_fetch(cursor *self)
{
    CHECK_FOR_INTERRUPTS();
    if (self->connection)
        guarded(fetch, self);
    else if (!self->is_at_end)
        elog(ERROR, "a scan of Hive was resumed after it had failed");
    return self->is_at_end ? NULL : &self->batch;
}
