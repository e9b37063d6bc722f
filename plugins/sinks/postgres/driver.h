/* The parts of the PostgreSQL driver. Those that take `void *self` are described in sql_driver. */
#ifndef HCATSYNC_POSTGRES_DRIVER_H
#define HCATSYNC_POSTGRES_DRIVER_H

#include <libpq-fe.h>

#include "common/sql/registry.h"

typedef struct pg_reply {
    hcs_status status; /* as if one object were at fault: see pg_outage() */
    void *culprit;     /* the `context` of the statement that failed; none ran after it */
    char state[6];     /* its SQLSTATE */
    bool lacks_locks;  /* the server's lock table is full */
} pg_reply;

/* One connection, always in pipeline mode: statements are queued, and pg_finish() makes the round trip. */
typedef struct pg {
    sql_target sql;
    int64_t timeout_ms;
    PGconn *connection;
    bool broken;      /* it was left in the middle of a round trip */
    sql_query *queue; /* only `read` and `context` are still valid */
    uint32_t queued;
    pg_reply reply;         /* to the last round trip */
    uint32_t lock_timeouts; /* in this transaction */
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

/* ---- transaction.c ---- */

/* Queues BEGIN, and our settings for this transaction alone. */
void pg_send_begin(pg *self);
/* In a transaction of its own. */
hcs_status pg_open_registry(pg *self);
hcs_status pg_begin(void *self);
hcs_status pg_commit(void *self);
void pg_rollback(void *self);
hcs_status pg_execute(void *self, sql_plan *const *plans, uint32_t count);

/* What a statement spends its time on, which tells whose fault a timeout is. */
typedef enum pg_work {
    PG_QUICK,
    PG_ROWS,
    PG_DEPENDENTS,
} pg_work;

/* Runs `lock` (optional) and a query about one table. If that table is to blame, the transaction goes on. */
hcs_status pg_attempt(pg *self, const char *lock, sql_query query, pg_work work);

/* ---- catalog.c ---- */

hcs_status pg_inspect(void *self, sql_object *const *objects, uint32_t count);
hcs_status pg_find_values(void *self, const sql_object *table, const char *column, bool *found);
hcs_status pg_dependents(void *self, const sql_object *table, const char *column, sql_dependents *found);
hcs_status pg_find_role(void *self, sql_role *role, const char *name, uint32_t kind);
hcs_status pg_find_holdings(void *self, const sql_object *schema, const char *grantee, bool *found);

/* ---- registry.c ---- */

extern const sql_registry_dialect pg_registry;
hcs_status pg_query(void *self, const sql_query *query);

#endif
