/* The parts of the PostgreSQL driver. Those that take `void *self` are described in sql_driver. */
#ifndef HCATSYNC_POSTGRES_DRIVER_H
#define HCATSYNC_POSTGRES_DRIVER_H

#include <libpq-fe.h>

#include "base/map.h"
#include "common/sql/registry.h"

/* The start of a query that fails if it has a row, and so ends the pipeline as a lock that is refused does.
 * SQL has no statement that raises an error, but an invalid setting does. */
#define PG_FAIL(why) "SELECT set_config('lock_timeout', 'hcatsync yields: " why "', true)"

#define PG_HAS_EVENT_TRIGGERS "EXISTS (SELECT FROM pg_event_trigger WHERE evtenabled <> 'D')"

enum {
    PG_PATIENT_WAITS = 5 /* how many refused locks a transaction spends time on */
};

typedef struct pg_reply {
    hcs_status status;      /* as if one object were at fault: see pg_outage() */
    void *culprit;          /* the `context` of the statement that failed; none ran after it */
    char state[6];          /* its SQLSTATE */
    errbuf hint;            /* the server's; may be empty */
    bool lacks_locks;       /* the server's lock table is full */
    bool is_triggers_fault; /* an event trigger lacks a name or a privilege */
} pg_reply;

/* Plans that are over so soon that one look at the locks does for all of their foreign tables. */
typedef struct pg_burst {
    sql_plan *const *plans;
    uint32_t count; /* 0 if each table needs a look of its own */
    bool has_looked;
} pg_burst;

/* One connection, always in pipeline mode: statements are queued, and pg_finish() makes the round trip. */
typedef struct pg {
    sql_target sql;
    int64_t timeout_ms;
    PGconn *connection;
    bool broken;      /* it was left in the middle of a round trip */
    sql_query *queue; /* only `read` and `context` are still valid */
    uint32_t queued;
    pg_reply reply;         /* to the last round trip */
    bool may_wait;          /* for a lock, as of the end of the queue: see locks.c */
    bool allows_bursts;     /* in this transaction */
    pg_burst burst;         /* the plans that are being queued */
    uint32_t lock_timeouts; /* in this transaction */
    map *vacancies;         /* these two are precheck.c's */
    map *failures;
} pg;

/* ---- connection.c ---- */

/* No message quotes a dsn, since any part of a malformed one may be a password. */
bool pg_check_dsn(const char *dsn, errbuf *error);
hcs_status pg_connect(pg *self, const char *dsn);

/* These queue a statement. */
void pg_ask(pg *self, sql_query query);
void pg_send(pg *self, const char *statement);
/* Has the server answer so far, so that several slow statements are not taken for silence. */
void pg_send_flush(pg *self);
/* Gives the rows to their readers, and returns the status of `reply`. */
hcs_status pg_finish(pg *self);
/* The class of that failure if no object is to blame. */
hcs_status pg_outage(pg *self);
/* Both of these, for statements of our own. */
hcs_status pg_run(pg *self);
/* A reader that sets a bool to the first value. */
void pg_read_flag(void *flag, sql_row row);

/* ---- locks.c. `context` is that of the statements that are queued ---- */

/* These queue a `lock_timeout`: for a transaction that may wait, and for one that may not. */
void pg_send_patience(pg *self);
void pg_send_impatience(pg *self);
void pg_stop_waiting(pg *self);
/* Queues the question that sets `allows_bursts`. */
void pg_ask_about_bursts(pg *self);
/* These come before a probe of a table's rows, and of views. */
void pg_lock_for_reading(pg *self, sql_name table);
void pg_guard_views(pg *self, void *context);
/* `held` starts empty for each plan. If this returns true, the step's own statement takes a lock, and
 * pg_stop_waiting() must follow it. */
bool pg_lock_for_step(pg *self, map *held, const sql_step *step, void *context);

/* ---- transaction.c ---- */

/* Queues BEGIN, and our settings for this transaction alone. */
void pg_send_begin(pg *self, bool writes);
/* In a transaction of its own. */
hcs_status pg_open_registry(pg *self);
hcs_status pg_begin(void *self);
hcs_status pg_commit(void *self);
void pg_rollback(void *self);

/* What a statement spends its time on, which tells whose fault a timeout is. */
typedef enum pg_work {
    PG_QUICK,
    PG_ROWS,
    PG_DEPENDENTS,
} pg_work;

/* An attempt is in a savepoint, so that its failure leaves the transaction usable. */
void pg_start_attempt(pg *self);
void pg_end_attempt(pg *self);
/* Takes back the attempt that failed, if an object is to blame, and returns the class of the failure. */
hcs_status pg_recover(pg *self, pg_work work);
void pg_note_lock_timeout(pg *self);
/* Runs a query about one table, which leaves no lock. If that table is to blame, the transaction goes on. */
hcs_status pg_probe(pg *self, sql_name table, sql_query query, pg_work work);

/* ---- readiness.c ---- */

/* Learns our role and the server's wrapper. In HCS_MODE_CHECK, it tries all that applying needs. */
hcs_status pg_get_ready(pg *self);

/* ---- precheck.c ---- */

hcs_status pg_find_values(void *self, const sql_object *table, const char *column, bool *found);
/* Before a step that discards values, with its table locked: fails if pg_find_values() would now find any. */
void pg_confirm_vacancy(pg *self, const sql_plan *plan, const sql_step *step, void *context);
/* Refuses the plan if it would fail. Returns only an outage. */
hcs_status pg_precheck(pg *self, sql_plan *plan);
/* Notes that the plan has failed on one of the user's views. */
void pg_remember_failure(pg *self, const sql_plan *plan);

/* ---- execute.c ---- */

hcs_status pg_execute(void *self, sql_plan *const *plans, uint32_t count);

/* ---- catalog.c ---- */

hcs_status pg_inspect(void *self, sql_object *const *objects, uint32_t count);
hcs_status pg_dependents(void *self, const sql_object *table, const char *column, sql_dependents *found);
hcs_status pg_find_role(void *self, sql_role *role, const char *name, uint32_t kind);
hcs_status pg_find_access(void *self, const sql_object *schema, const char *grantee, bool *found);

/* ---- registry.c ---- */

extern const sql_registry_dialect pg_registry;
hcs_status pg_query(void *self, const sql_query *query);

#endif
