/* The connection to PostgreSQL. It never blocks, and it sends many statements in one round trip. */
#include <assert.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/text.h"
#include "sinks/postgres/driver.h"

enum {
    CONNECT_TIMEOUT_MS = 10000,
    GRACE_MS = 2000, /* a server that is alive ends a slow statement itself, and says so within this time */
    MOST_COLUMNS = 64,
};

/* ---- Connecting. A stop ends the wait, and no explanation quotes the dsn ---- */

/* After a slip of the pen, a password lands in a value that libpq's messages quote. */
static bool may_hold_password(const char *dsn, const PQconninfoOption *option)
{
    const char *value = option->val;
    if (!value || !*value || text_ends_with(option->keyword, "password"))
        return false;
    if (text_equal(option->keyword, "port"))
        return value[strspn(value, "0123456789, ")];
    const bool is_uri = text_starts_with(dsn, "postgres");
    const bool takes_no_at =
        text_starts_with(option->keyword, "host") || (is_uri && text_equal(option->keyword, "dbname"));
    return strcasestr(value, "password=") || strcasestr(value, "pwd=") || strstr(value, "://") ||
           (takes_no_at && strchr(value + 1, '@'));
}

bool pg_check_dsn(const char *dsn, errbuf *error)
{
    PQconninfoOption *options = PQconninfoParse(dsn, NULL);
    const PQconninfoOption *odd = options;
    while (odd && odd->keyword && !may_hold_password(dsn, odd))
        odd++;
    const bool good = odd && !odd->keyword;
    if (!good)
        error_set(error,
                  "the dsn is malformed%s%s: write \"host=HOST dbname=NAME user=ROLE\", with single quotes "
                  "around a value that has spaces, or postgresql://ROLE@HOST/NAME, with %%40 for @ and "
                  "%%2F for / in a password",
                  odd ? " at its " : "", odd ? odd->keyword : "");
    PQconninfoFree(options);
    return good;
}

static int disconnect(pg *self)
{
    PQfinish(self->connection);
    return 0;
}

static void log_notice(void *self, const PGresult *notice)
{
    const hcs_host *host = ((const pg *)self)->sql.settings.host;
    const char *severity = PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
    const char *message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
    if (message)
        host->log(host, text_equal(severity, "WARNING") ? HCS_LOG_WARN : HCS_LOG_DEBUG, "PostgreSQL says: %s",
                  message);
}

static int64_t connect_timeout_ms(const pg *self)
{
    int64_t seconds = 0;
    PQconninfoOption *options = PQconninfo(self->connection);
    for (const PQconninfoOption *option = options; option && option->keyword; option++)
        if (option->val && text_equal(option->keyword, "connect_timeout"))
            seconds = strtol(option->val, NULL, 10);
    PQconninfoFree(options);
    if (seconds > 0 && seconds < INT32_MAX)
        return seconds * 1000;
    return self->timeout_ms < CONNECT_TIMEOUT_MS ? self->timeout_ms : CONNECT_TIMEOUT_MS;
}

/* libpq has no SQLSTATE for a failed login but in its verbose message. */
static hcs_status explain_failure(pg *self, bool timed_out)
{
    static const char *const hopeless[] = {" 28000: ", " 28P01: ", " 3D000: ", " 42501: "};
    const char *message = PQerrorMessage(self->connection);
    bool fatal = PQconnectionNeedsPassword(self->connection);
    for (size_t i = 0; i < COUNT_OF(hopeless); i++)
        fatal |= strstr(message, hopeless[i]) != NULL;

    buffer text = buffer_new(self);
    for (const char *line = message; *line; line += strspn(line, "\n")) {
        const size_t size = strcspn(line, "\n");
        if (*line != '\t' && !text_starts_with(line, "LOCATION:"))
            buffer_format(&text, "%s%.*s", text.size ? "; " : "", (int)size, line);
        line += size;
    }
    error_set(&self->sql.error, "cannot connect to PostgreSQL: %s%s", timed_out ? "no answer in time; " : "",
              text.data);
    return fatal ? HCS_FATAL : HCS_DISCONNECTED;
}

static hcs_status shake_hands(pg *self)
{
    const int64_t timeout_ms = connect_timeout_ms(self);
    bool timed_out = false;
    PostgresPollingStatusType state =
        PQstatus(self->connection) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
    for (; state != PGRES_POLLING_OK; state = PQconnectPoll(self->connection)) {
        if (state == PGRES_POLLING_FAILED)
            return explain_failure(self, timed_out);
        const int socket = PQsocket(self->connection);
        const short events = state == PGRES_POLLING_READING ? POLLIN : POLLOUT;
        const wait_result result = clock_wait(socket, events, self->sql.settings.host->stop_fd, timeout_ms);
        if (result == WAIT_STOPPED)
            return FAIL_WITH(HCS_DISCONNECTED, &self->sql.error, "stopped while connecting to PostgreSQL");
        if (result == WAIT_TIMED_OUT) {
            shutdown(socket, SHUT_RDWR); /* so that libpq goes on to the dsn's next host */
            timed_out = true;
        }
    }
    return HCS_OK;
}

/* `wanted` is the kind of server, among the dsn's hosts, unless the dsn itself asks for one. */
static hcs_status connect_to(pg *self, const char *dsn, const char *wanted)
{
    static const char *const keywords[] = {"fallback_application_name", "target_session_attrs", "dbname",
                                           "client_encoding", NULL};
    PQfinish(self->connection);
    self->connection =
        PQconnectStartParams(keywords, (const char *[]){"hcatsync", wanted, dsn, "UTF8", NULL}, true);
    if (!self->connection)
        mem_exhausted();
    talloc_set_destructor(self, disconnect);
    PQsetNoticeReceiver(self->connection, log_notice, self);
    PQsetErrorVerbosity(self->connection, PQERRORS_VERBOSE);
    return shake_hands(self);
}

hcs_status pg_connect(pg *self, const char *dsn)
{
    if (!pg_check_dsn(dsn, &self->sql.error))
        return HCS_FATAL;
    const bool writes = self->sql.settings.writes;
    hcs_status status = connect_to(self, dsn, writes ? "read-write" : "primary");
    /* A command that only reads can do with a standby. */
    if (status != HCS_OK && !writes && strstr(PQerrorMessage(self->connection), "hot standby mode"))
        status = connect_to(self, dsn, "any");
    if (status != HCS_OK)
        return status;
    PQsetErrorVerbosity(self->connection, PQERRORS_TERSE);

    const char *encoding = PQparameterStatus(self->connection, "server_encoding");
    if (!text_equal(encoding, "UTF8") && !text_equal(encoding, "SQL_ASCII"))
        return FAIL_WITH(HCS_FATAL, &self->sql.error,
                         "the database's encoding is %s, which cannot hold all of Hive's text: use UTF8",
                         encoding);
    self->broken = PQsetnonblocking(self->connection, true) != 0 || !PQenterPipelineMode(self->connection);
    return HCS_OK;
}

/* ---- Round trips ---- */

void pg_ask(pg *self, sql_query query)
{
    self->broken = self->broken || !PQsendQueryParams(self->connection, query.text, (int)query.values.count,
                                                      NULL, query.values.items, NULL, NULL, 0);
    mem_push(self, self->queue, self->queued, query);
}

void pg_send(pg *self, const char *statement)
{
    pg_ask(self, (sql_query){statement});
}

void pg_send_flush(pg *self)
{
    self->broken = self->broken || !PQsendFlushRequest(self->connection);
}

static hcs_status classify(const char *state)
{
    static const struct {
        const char *start;
        hcs_status status;
    } classes[] = {
        {"08", HCS_DISCONNECTED},  /* connection */
        {"57P", HCS_DISCONNECTED}, /* shutdown */
        {"25", HCS_DISCONNECTED},  /* a standby, after a failover; our transaction was idle too long */
        {"40", HCS_RETRY},         /* deadlock */
        {"53400", HCS_BLOCKED},    /* temp_file_limit, which one statement reaches alone */
        {"53", HCS_RETRY},         /* disk, memory, lock table */
        {"57", HCS_RETRY},         /* cancelled */
        {"58", HCS_RETRY},         /* I/O */
        {"55P03", HCS_BLOCKED},    /* a lock */
        {"55006", HCS_BLOCKED},    /* in use */
        {"2BP01", HCS_BLOCKED},    /* something depends on it */
        {"42P01", HCS_BLOCKED},    /* this and the rest: someone changed the catalog since we looked */
        {"42P07", HCS_BLOCKED},    {"3F000", HCS_BLOCKED}, {"XX000", HCS_BLOCKED},
    };
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (text_starts_with(state, classes[i].start))
            return classes[i].status;
    return *state ? HCS_REFUSED : HCS_DISCONNECTED;
}

/* Our statements call none of the user's functions, but their event triggers run with our search_path. */
static bool name_trigger(const PGresult *result, errbuf *error)
{
    const char *context = PQresultErrorField(result, PG_DIAG_CONTEXT);
    if (!context ||
        !text_is_any(PQresultErrorField(result, PG_DIAG_SQLSTATE), "42P01", "42883", "42704", "42501"))
        return false;
    const char *outermost = strrchr(context, '\n');
    const errbuf cause = *error;
    error_set(error,
              "%s, in %s. An event trigger runs as the sink's role, with only pg_catalog in its search_path: "
              "qualify its names, or use ALTER FUNCTION ... SET search_path",
              cause.text, outermost ? outermost + 1 : context);
    return true;
}

static void note_error(pg_reply *reply, const PGresult *result, errbuf *error)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    const bool yields = text_equal(state, "22023") && message && strstr(message, "hcatsync yields: ");
    snprintf(reply->state, sizeof reply->state, "%s", yields ? "55P03" : state ? state : "");
    reply->status = classify(reply->state);
    /* Only the hint tells this from a lack of memory. It names the setting in every language. */
    const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
    error_set(&reply->hint, "%s", hint ? hint : "");
    reply->lacks_locks = text_equal(state, "53200") && hint && strstr(hint, "max_locks_per_transaction");
    /* A duplicate in the catalog: another writer made the same object at the same moment. */
    if (text_equal(state, "23505") &&
        text_equal(PQresultErrorField(result, PG_DIAG_SCHEMA_NAME), "pg_catalog"))
        reply->status = HCS_RETRY;
    /* The detail of a violated constraint quotes the user's rows. */
    if (detail && !text_starts_with(reply->state, "23"))
        error_set(error, "%s: %s", message, detail);
    else
        error_set(error, "%s", message ? message : "the connection to PostgreSQL was lost");
    reply->is_triggers_fault = name_trigger(result, error);
}

/* Sends and receives until a result is ready. */
static bool await(const pg *self, errbuf *error)
{
    PGconn *connection = self->connection;
    while (PQisBusy(connection)) {
        const int unsent = PQflush(connection);
        if (unsent >= 0 && !PQisBusy(connection))
            break;
        const wait_result result =
            unsent < 0 ? WAIT_READY
                       : clock_wait(PQsocket(connection), unsent ? POLLIN | POLLOUT : POLLIN,
                                    self->sql.settings.host->stop_fd, self->timeout_ms + GRACE_MS);
        if (result == WAIT_STOPPED)
            return error_set(error, "stopped while waiting for PostgreSQL");
        if (result == WAIT_TIMED_OUT)
            return error_set(error, "PostgreSQL has not answered for %lld ms",
                             (long long)self->timeout_ms + GRACE_MS);
        if (unsent < 0 || !PQconsumeInput(connection))
            return false;
    }
    return PQstatus(connection) == CONNECTION_OK;
}

static void read_rows(const PGresult *result, const sql_query *query)
{
    const char *values[MOST_COLUMNS];
    assert(PQnfields(result) <= MOST_COLUMNS);
    for (int row = 0; query->read && row < PQntuples(result); row++) {
        for (int i = 0; i < PQnfields(result); i++)
            values[i] = PQgetisnull(result, row, i) ? NULL : PQgetvalue(result, row, i);
        query->read(query->context, values);
    }
}

/* True once the end of the pipeline is reached. A query that travels alone may have any number of rows, so
 * libpq hands them over one by one. */
static bool collect(pg *self, errbuf *error)
{
    if (self->queued == 1 && self->queue[0].read)
        PQsetSingleRowMode(self->connection);
    for (uint32_t index = 0; index <= self->queued && await(self, error);) {
        PGresult *result = PQgetResult(self->connection);
        if (!result) {
            index++;
            continue;
        }
        const ExecStatusType type = PQresultStatus(result);
        if (type == PGRES_FATAL_ERROR && self->reply.status == HCS_OK) {
            self->reply.culprit = index < self->queued ? self->queue[index].context : NULL;
            note_error(&self->reply, result, error);
        }
        if (type == PGRES_TUPLES_OK || type == PGRES_SINGLE_TUPLE)
            read_rows(result, &self->queue[index]);
        PQclear(result);
        if (type == PGRES_PIPELINE_SYNC)
            return true;
    }
    return false;
}

hcs_status pg_finish(pg *self)
{
    errbuf error = {""};
    self->reply = (pg_reply){0};
    self->broken = self->broken || !PQpipelineSync(self->connection) || !collect(self, &error);
    self->queued = 0;
    if (self->broken) {
        self->reply.status = HCS_DISCONNECTED;
        const char *message = PQerrorMessage(self->connection);
        if (!error.text[0])
            error_set(&error, "the connection to PostgreSQL was lost: %.*s", (int)strcspn(message, "\n"),
                      message);
    }
    if (self->reply.status != HCS_OK)
        self->sql.error = error;
    return self->reply.status;
}

hcs_status pg_outage(pg *self)
{
    if (self->reply.is_triggers_fault && self->reply.status == HCS_BLOCKED)
        return HCS_FATAL;
    if (self->reply.status == HCS_BLOCKED) {
        self->sql.format = 0; /* it may be what is missing, so the next transaction looks */
        return HCS_RETRY;
    }
    return self->reply.status == HCS_REFUSED ? HCS_FATAL : self->reply.status;
}

hcs_status pg_run(pg *self)
{
    pg_finish(self);
    return pg_outage(self);
}

void pg_read_flag(void *flag, sql_row row)
{
    *(bool *)flag = text_equal(row[0], "t");
}
