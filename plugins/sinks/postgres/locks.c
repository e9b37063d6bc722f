/*
 * Takes the locks that a plan needs, so that PostgreSQL never finds a deadlock between us and a user.
 *
 * The server looks for a deadlock once, `deadlock_timeout` after a session began to wait, and aborts that
 * session. If a user waits for us, then any wait of ours may be in progress at that moment, however short it
 * is. So only a transaction's first lock is waited for. Until we have it, nobody can be waiting for us.
 *
 * After that, a plain table is locked with NOWAIT. LOCK does not take a foreign table, or a view by itself,
 * and some statements lock relations that they do not name. Just before those, a look at pg_locks fails if
 * the statement would have to wait. The shortest `lock_timeout` covers the instant between the two.
 *
 * A look costs more than the statement, so a burst of quick plans shares one. A session that takes one of
 * their tables after that look does not search for a deadlock until long after they are done.
 */
#include "base/json/writer.h"
#include "base/text.h"
#include "common/sql/render.h"
#include "sinks/postgres/driver.h"

/* Each conflicts with all that the one before it does. */
typedef enum lock_mode {
    NO_LOCK,
    AGAINST_DDL,
    AGAINST_WRITERS,
    AGAINST_ALL,
} lock_mode;

static const struct mode {
    const char *name;
    const char *compatible; /* as pg_locks spells them */
} modes[] = {
    [AGAINST_DDL] = {"SHARE UPDATE EXCLUSIVE", "{SIReadLock,AccessShareLock,RowShareLock,RowExclusiveLock}"},
    [AGAINST_WRITERS] = {"SHARE ROW EXCLUSIVE", "{SIReadLock,AccessShareLock,RowShareLock}"},
    [AGAINST_ALL] = {"ACCESS EXCLUSIVE", "{SIReadLock}"},
};

/* clang-format off */
#define IS_HERE "database = (SELECT oid FROM pg_database WHERE datname = current_database())"

#define FAIL_IF_HELD(relations) \
    PG_FAIL("another session holds a lock") " FROM pg_locks WHERE relation = ANY (ARRAY(" relations "))" \
    " AND pid IS DISTINCT FROM pg_backend_pid() AND mode <> ALL ($2::text[]) AND " IS_HERE

static const char fail_if_held[] = FAIL_IF_HELD("SELECT to_regclass(json_array_elements_text($1))");

/* An ALTER goes on to the tables that inherit from its own, and would wait for each of those too. */
static const char fail_if_heir_is_held[] = FAIL_IF_HELD(
    "WITH RECURSIVE heirs AS (SELECT inhrelid FROM pg_inherits WHERE inhparent = to_regclass($1)"
    " UNION SELECT i.inhrelid FROM heirs h JOIN pg_inherits i ON i.inhparent = h.inhrelid) TABLE heirs");

/* A burst takes some tens of milliseconds, unless an event trigger runs with each statement. */
static const char allows_bursts[] =
    "SELECT current_setting('deadlock_timeout')::interval >= '1s'"
    " AND NOT " PG_HAS_EVENT_TRIGGERS;

/* A deadlock needs a session that waits for us, and a waiting one, often the same, that we would wait for. */
#define FAIL_IF_A_WAITER_HOLDS(lock) \
    "WITH others AS MATERIALIZED (SELECT * FROM pg_locks WHERE pid <> pg_backend_pid())," \
    " waiting AS MATERIALIZED (SELECT pid FROM others WHERE NOT granted) " \
    PG_FAIL("a waiting session holds a lock") " FROM others WHERE granted AND pid IN (TABLE waiting)" \
    " AND EXISTS (SELECT FROM waiting WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid))) AND " lock

/* A change to a column or a key locks the tables on the other side of its foreign keys. */
static const char guard_foreign_keys[] = FAIL_IF_A_WAITER_HOLDS(
    IS_HERE " AND relation = ANY (ARRAY(SELECT CASE conrelid WHEN to_regclass($1) THEN confrelid"
    "  ELSE conrelid END FROM pg_constraint WHERE conrelid <> confrelid AND contype = 'f'"
    "  AND to_regclass($1) IN (conrelid, confrelid)))");

/* Reading or making a view locks all that it reads, as a query does. */
static const char guard_views[] = FAIL_IF_A_WAITER_HOLDS(
    IS_HERE " AND mode = 'AccessExclusiveLock'"
    " AND (SELECT relpersistence <> 't' FROM pg_class WHERE oid = relation)");

/* GRANT waits for a transaction that has changed the table's row in the catalog. */
static const char guard_grants[] = FAIL_IF_A_WAITER_HOLDS(
    "transactionid = (SELECT xmax FROM pg_class WHERE oid = to_regclass($1))");
/* clang-format on */

/* A waiting ALTER holds up every new reader of its table. */
void pg_send_patience(pg *self)
{
    pg_send(self, "SET LOCAL lock_timeout = '200ms'");
}

void pg_send_impatience(pg *self)
{
    pg_send(self, "SET LOCAL lock_timeout = '1ms'");
}

void pg_ask_about_bursts(pg *self)
{
    pg_ask(self, (sql_query){allows_bursts, SQL_NO_VALUES, pg_read_flag, &self->allows_bursts});
}

void pg_lock_for_reading(pg *self, sql_name table)
{
    AUTO_FREE void *scope = mem_scope(self);
    pg_send(self, mem_format(scope, "LOCK TABLE %s IN ACCESS SHARE MODE%s", sql_qualified(scope, table),
                             self->may_wait ? "" : " NOWAIT"));
}

void pg_guard_views(pg *self, void *context)
{
    if (!self->may_wait)
        pg_ask(self, (sql_query){guard_views, .context = context});
}

/* ---- The steps of a plan ---- */

static bool is_foreign_key(const sql_step *step)
{
    return step->constraint && step->constraint->kind == HCS_CONSTRAINT_FOREIGN_KEY;
}

static lock_mode mode_of(const sql_step *step)
{
    switch (step->action) {
    case SQL_CREATE_SCHEMA:
    case SQL_DROP_SCHEMA:
    case SQL_CREATE_TABLE:
    case SQL_GRANT:
    case SQL_REVOKE:
        return NO_LOCK;
    case SQL_COMMENT:
    case SQL_FENCE:
    case SQL_UNFENCE:
        return AGAINST_DDL;
    case SQL_ADD_CONSTRAINT:
        return is_foreign_key(step) ? AGAINST_WRITERS : AGAINST_ALL;
    default:
        return AGAINST_ALL;
    }
}

static bool may_follow_foreign_keys(const sql_step *step)
{
    const sql_action action = step->action;
    if (action == SQL_DROP_CONSTRAINT)
        return is_foreign_key(step);
    return step->object->kind == SQL_TABLE && step->object->depended_on &&
           (action == SQL_DROP_TABLE || action == SQL_DROP_COLUMN || action == SQL_WIDEN_COLUMN ||
            action == SQL_RETYPE_COLUMN);
}

/* Notes that the plan has the lock. False if it had it already. */
static bool note_lock(map *held, const char *name, lock_mode mode)
{
    const struct mode *before = map_get(held, name);
    if (before && before >= &modes[mode])
        return false;
    map_put(held, name, (void *)&modes[mode]);
    return true;
}

void pg_stop_waiting(pg *self)
{
    if (self->may_wait)
        pg_send_impatience(self);
    self->may_wait = false;
}

static void list_tables(json_writer *writer, const sql_plan *plan)
{
    for (uint32_t i = 0; plan->status == HCS_OK && i < plan->step_count; i++) {
        const sql_step *step = &plan->steps[i];
        if (step->object->kind == SQL_FOREIGN_TABLE && mode_of(step) != NO_LOCK)
            json_put_text(writer, NULL, sql_qualified(writer, step->object->name));
    }
}

static void look(pg *self, const char *name, sql_kind kind, lock_mode mode, void *context)
{
    pg_burst *burst = &self->burst;
    const bool is_shared = burst->count > 0 && kind == SQL_FOREIGN_TABLE;
    if (is_shared && burst->has_looked)
        return;
    AUTO_FREE buffer names = buffer_new(self);
    AUTO_FREE json_writer *writer = json_writer_new(self, &names);
    json_open_array(writer, NULL);
    json_put_text(writer, NULL, name);
    for (uint32_t i = 0; is_shared && i < burst->count; i++)
        list_tables(writer, burst->plans[i]);
    json_close_array(writer);
    burst->has_looked |= is_shared;
    const char *compatible = modes[is_shared ? AGAINST_ALL : mode].compatible;
    pg_ask(self, (sql_query){fail_if_held, SQL_VALUES(names.data, compatible), .context = context});
}

/* Returns whether the step's own statement takes the lock. */
static bool lock(pg *self, map *held, const char *name, sql_kind kind, lock_mode mode, void *context)
{
    if (mode == NO_LOCK || !note_lock(held, name, mode))
        return false;
    if (kind == SQL_TABLE) {
        if (self->may_wait) /* without ONLY, it would hold this one and wait for those that inherit from it */
            pg_ask(self,
                   (sql_query){mem_format(held, "LOCK TABLE ONLY %s IN %s MODE", name, modes[mode].name),
                               .context = context});
        pg_stop_waiting(self);
        pg_ask(self, (sql_query){mem_format(held, "LOCK TABLE %s IN %s MODE NOWAIT", name, modes[mode].name),
                                 .context = context});
    } else if (!self->may_wait) {
        look(self, name, kind, mode, context);
    }
    return kind != SQL_TABLE;
}

static bool lock_for_dependent(pg *self, map *held, const sql_step *step, void *context)
{
    const sql_dependent *view = step->dependent;
    if (step->text == view->drop)
        return lock(self, held, sql_qualified(held, view->table), SQL_OTHER, AGAINST_ALL, context);
    if (view->drop && step->text == view->restore[0])
        pg_guard_views(self, context);
    return false;
}

bool pg_lock_for_step(pg *self, map *held, const sql_step *step, void *context)
{
    const sql_action action = step->action;
    if (action == SQL_DEPENDENT)
        return lock_for_dependent(self, held, step, context);
    if (!step->object->name.table)
        return false;
    const char *name = sql_qualified(held, step->object->name);
    const bool is_left_to_step = lock(self, held, name, step->object->kind, mode_of(step), context);

    if (is_left_to_step && step->object->depended_on)
        pg_ask(self, (sql_query){fail_if_heir_is_held, SQL_VALUES(name, modes[mode_of(step)].compatible),
                                 .context = context});

    if (action == SQL_CREATE_TABLE) /* nobody waits for a table that only we can see */
        note_lock(held, name, AGAINST_ALL);
    else if (action == SQL_RENAME_TABLE)
        note_lock(held, sql_qualified(held, step->other->name), AGAINST_ALL);
    else if (action == SQL_ADD_CONSTRAINT && is_foreign_key(step))
        lock(self, held, sql_qualified(held, step->constraint->parent), SQL_TABLE, AGAINST_WRITERS, context);
    else if (may_follow_foreign_keys(step))
        pg_ask(self, (sql_query){guard_foreign_keys, SQL_VALUES(name), .context = context});
    else if (mode_of(step) == NO_LOCK && !self->may_wait && note_lock(held, name, NO_LOCK))
        pg_ask(self, (sql_query){guard_grants, SQL_VALUES(name), .context = context});
    return is_left_to_step;
}
