/*
 * Transactions, and the attempts within them. Every setting lasts for one transaction, and every lock too, so
 * that a pooler may share the session.
 */
#include <stdio.h>

#include "base/text.h"
#include "sinks/postgres/driver.h"

/*
 * No setting of the server, the role or the database may change how types and views are spelled and read, or
 * what a failure does. The joins of our queries are all look-ups by key, whatever the statistics of a growing
 * catalog say. A setting that this version lacks is left out.
 */
static const char set_up[] =
    "SELECT pg_catalog.set_config(name, value, true) FROM (VALUES"
    " ('search_path', 'pg_catalog, pg_temp'), ('row_security', 'off'), ('standard_conforming_strings', 'on'),"
    " ('quote_all_identifiers', 'off'), ('array_nulls', 'on'), ('transform_null_equals', 'off'),"
    " ('xmloption', 'content'), ('IntervalStyle', 'postgres'), ('client_min_messages', 'warning'),"
    " ('exit_on_error', 'off'), ('transaction_timeout', '0'),"
    " ('DateStyle', 'ISO'), ('extra_float_digits', '3'), ('jit', 'off'), ('enable_seqscan', 'off'),"
    " ('enable_hashjoin', 'off'), ('enable_mergejoin', 'off'), ('max_parallel_workers_per_gather', '0'),"
    " ('lock_timeout', '0'), ('statement_timeout', $1), ('idle_in_transaction_session_timeout', $2))"
    " AS wanted(name, value) WHERE pg_catalog.current_setting(name, true) IS NOT NULL";

/* The server's own timeout misses a writer that froze in the middle of a pipeline. */
static const char end_frozen_writer[] =
    "SELECT pg_terminate_backend(a.pid) FROM hcatsync.writers w"
    " JOIN pg_stat_activity a ON a.backend_xid = w.xmax WHERE w.pipeline = $1 AND w.schema_prefix = $2"
    " AND a.usename = current_user AND a.state = 'active' AND a.wait_event_type = 'Client'"
    " AND a.state_change < now() - current_setting('statement_timeout')::interval";

void pg_send_begin(pg *self, bool writes)
{
    char timeout[24];
    snprintf(timeout, sizeof timeout, "%lld", (long long)self->timeout_ms);
    pg_send(self, writes ? "BEGIN ISOLATION LEVEL READ COMMITTED"
                         : "BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY");
    pg_ask(self, (sql_query){set_up, SQL_VALUES(timeout, writes ? timeout : "0")});
    /* So that the locks of a writer that was killed do not last until its statement ends. */
    if (PQserverVersion(self->connection) >= 140000)
        pg_send(self, "SET LOCAL client_connection_check_interval = '500ms'");
}

static hcs_status yield_to_writer(pg *self)
{
    pg_rollback(self);
    pg_send_begin(self, self->sql.settings.writes);
    pg_ask(self, (sql_query){end_frozen_writer,
                             SQL_VALUES(self->sql.settings.setup->pipeline, self->sql.settings.prefix)});
    pg_send(self, "COMMIT");
    const hcs_status status = pg_run(self);
    if (status != HCS_OK)
        return status;
    return FAIL_WITH(HCS_RETRY, &self->sql.error,
                     "another writer of this pipeline has not ended its transaction");
}

hcs_status pg_open_registry(pg *self)
{
    pg_send_begin(self, self->sql.settings.writes);
    if (self->sql.settings.writes)
        pg_send(self, "SELECT pg_advisory_xact_lock(hashtext('hcatsync registry'))");
    pg_send_patience(self);
    hcs_status status = sql_registry_open(&self->sql);
    if (status == HCS_OK)
        status = pg_commit(self);
    if (status != HCS_OK) {
        pg_rollback(self);
        self->sql.format = 0;
    }
    return status;
}

hcs_status pg_begin(void *self)
{
    pg *target = self;
    const sql_values ours = SQL_VALUES(target->sql.settings.setup->pipeline, target->sql.settings.prefix);
    hcs_status status = target->sql.format ? HCS_OK : pg_open_registry(target);
    if (status != HCS_OK)
        return status;

    target->may_wait = true;
    target->lock_timeouts = 0;
    pg_send_begin(target, target->sql.settings.writes);
    if (target->sql.settings.writes) {
        pg_ask(target,
               (sql_query){"INSERT INTO hcatsync.writers VALUES ($1, $2) ON CONFLICT DO NOTHING", ours});
        pg_ask(
            target,
            (sql_query){"SELECT FROM hcatsync.writers WHERE pipeline = $1 AND schema_prefix = $2 FOR UPDATE",
                        ours});
    }
    pg_send_patience(target);
    if (target->sql.settings.writes)
        pg_ask_about_bursts(target);
    status = target->sql.format ? sql_registry_check(&target->sql) : pg_run(target);
    return target->sql.settings.writes && text_equal(target->reply.state, "57014") ? yield_to_writer(target)
                                                                                   : status;
}

hcs_status pg_commit(void *self)
{
    pg *target = self;
    if (PQtransactionStatus(target->connection) == PQTRANS_INERROR)
        return FAIL_WITH(HCS_RETRY, &target->sql.error, "the transaction has failed");
    pg_send(target, "COMMIT");
    return pg_run(target);
}

void pg_rollback(void *self)
{
    pg *target = self;
    const errbuf cause = target->sql.error; /* a connection that fails here fails the next call too */
    if (PQtransactionStatus(target->connection) == PQTRANS_IDLE)
        return;
    pg_send(target, "ROLLBACK");
    pg_run(target);
    target->sql.error = cause;
}

/* ---- Attempts ---- */

void pg_start_attempt(pg *self)
{
    pg_send(self, "SAVEPOINT attempt");
}

void pg_end_attempt(pg *self)
{
    pg_send(self, "RELEASE attempt");
}

static void undo_attempt(pg *self)
{
    pg_send(self, "ROLLBACK TO attempt");
    pg_end_attempt(self);
}

/* All sessions share the lock table. If it is less than half full once the attempt that filled it is taken
 * back, that attempt is to blame, and no smaller transaction would get it through. Even the smallest
 * locks the system's catalogs, which have the low numbers. */
static const char has_room_for_locks[] =
    "SELECT count(*) < current_setting('max_locks_per_transaction')::bigint"
    " * current_setting('max_connections')::bigint / 2 FROM pg_locks WHERE NOT fastpath"
    " AND (relation < 16384) IS NOT TRUE";

hcs_status pg_recover(pg *self, pg_work work)
{
    const pg_reply reply = self->reply;
    hcs_status status = reply.lacks_locks ? HCS_BLOCKED : reply.status;
    if (status == HCS_RETRY && work != PG_QUICK && text_equal(reply.state, "57014")) {
        error_wrap(&self->sql.error, "going through %s did not end within `timeout`",
                   work == PG_ROWS ? "the table's rows" : "what depends on the table");
        status = work == PG_ROWS ? HCS_REFUSED : HCS_BLOCKED;
    }
    if (status != HCS_BLOCKED && status != HCS_REFUSED)
        return status;

    undo_attempt(self);
    bool has_room = false;
    if (reply.lacks_locks)
        pg_ask(self, (sql_query){has_room_for_locks, SQL_NO_VALUES, pg_read_flag, &has_room});
    if (text_equal(reply.state, "55P03"))
        error_set(&self->sql.error, "another session holds a lock on it");
    const hcs_status outage = pg_run(self);
    if (outage != HCS_OK)
        return outage;
    if (has_room)
        error_wrap(&self->sql.error, "this change alone needs more locks than PostgreSQL has room for; raise "
                                     "max_locks_per_transaction");
    return reply.lacks_locks && !has_room ? HCS_RETRY : status;
}

void pg_note_lock_timeout(pg *self)
{
    /* A dump locks every table, and our own locks last for as long as we wait. */
    if (++self->lock_timeouts >= PG_PATIENT_WAITS)
        self->may_wait = false;
}

hcs_status pg_probe(pg *self, sql_name table, sql_query query, pg_work work)
{
    pg_start_attempt(self);
    if (work == PG_ROWS)
        pg_lock_for_reading(self, table);
    else
        pg_guard_views(self, NULL);
    pg_send_impatience(self);
    pg_ask(self, query);
    undo_attempt(self);
    if (pg_finish(self) == HCS_OK)
        return HCS_OK;
    if (text_equal(self->reply.state, "55P03"))
        pg_note_lock_timeout(self);
    return pg_recover(self, work);
}
