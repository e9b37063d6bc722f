/*
 * A target, and the driver that does its I/O. The planner and the registry see it through these calls only.
 *
 * A call that fails says why in the target's `error`, with no secret in it, and returns the failure's class:
 *   HCS_RETRY, HCS_DISCONNECTED  an outage (connection, disk, memory, lock table, deadlock, a stop)
 *   HCS_FATAL                    waiting will not help (a newer or damaged registry)
 *   HCS_BLOCKED, HCS_REFUSED     only from find_values() and dependents(): the fault of that one table.
 *                                The transaction must still be usable
 */
#ifndef HCATSYNC_SQL_DRIVER_H
#define HCATSYNC_SQL_DRIVER_H

#include "common/sql/dialect.h"

/* For the `?` of a statement. NULL is SQL's NULL, here and in a row. */
typedef struct sql_values {
    const char **items;
    uint32_t count;
} sql_values;

#define SQL_VALUES(...)                                                                                      \
    ((sql_values){(const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))})
#define SQL_NO_VALUES ((sql_values){0})

/* The row lasts for the call, which must not use the connection. */
typedef const char *const *sql_row;
typedef void sql_reader(void *context, sql_row row);

typedef struct sql_query {
    const char *text;
    sql_values values;
    sql_reader *read; /* optional; gets each row as it arrives */
    void *context;
    bool *is_duplicate; /* optional, and never with `bulk`: a duplicate key sets this, and is no failure */
    bool is_ddl;        /* with `commits_ddl`, it is no failure if what it makes is there already */
} sql_query;

/* `self` is the driver's own struct, which begins with its sql_target. */
typedef struct sql_driver {
    const struct sql_registry_dialect *registry;
    /* It may complete the settings. The connection belongs to `self`, and closes when that is freed. */
    hcs_status (*connect)(void *self);
    /* Runs a statement of the registry's. */
    hcs_status (*query)(void *self, const sql_query *query);

    /* As in hcs_sink. begin() opens or checks the registry. In HCS_MODE_APPLY it waits for any other writer
     * of this pipeline and schema_prefix; else it writes nothing and waits for nobody. If begin() or commit()
     * fails, rollback() follows, and must leave `error` as it is. */
    hcs_status (*begin)(void *self);
    hcs_status (*commit)(void *self);
    void (*rollback)(void *self);

    /* Fills in tables and schemas, of which only `name` and `hive` are set, from the real catalog and the
     * registry. Each object owns its parts. A target with its own map of Hive's names may set `name`. */
    hcs_status (*inspect)(void *self, sql_object *const *objects, uint32_t count);
    /* Whether a plain table has a row, or with `column`, a row where that is not NULL. Row security is off.
     * In HCS_MODE_APPLY a "no" holds until the transaction ends: the table stays locked. */
    hcs_status (*find_values)(void *self, const sql_object *table, const char *column, bool *found);
    /* What would block, or be lost by, dropping the table; or only its `column`, if that is given. Leaves out
     * what sql_object describes. Only asked if the table is `depended_on`. Appends to `found`. */
    hcs_status (*dependents)(void *self, const sql_object *table, const char *column, sql_dependents *found);
    /* With SQL_HAS_GRANTS. `kind` is HCS_GRANTEE_*. `role` owns what is put in it. */
    hcs_status (*find_role)(void *self, sql_role *role, const char *name, uint32_t kind);
    /* With SQL_NEEDS_SCHEMA_GRANTS. Whether `grantee` ("" for PUBLIC) owns or was granted a table in it. */
    hcs_status (*find_access)(void *self, const sql_object *schema, const char *grantee, bool *found);

    /* Runs the plans in order, each whole or not at all. One that fails gets sql_plan_failed(), and stops no
     * other. Saves the records of the others' results; of two for one name, the later. */
    hcs_status (*execute)(void *self, sql_plan *const *plans, uint32_t count);
    /* Optional, for a target that must do more than sql_registry_refresh() when the data of tables moved. */
    hcs_status (*refresh)(void *self, sql_object *const *tables, uint32_t count);
} sql_driver;

typedef struct sql_target {
    sql_settings settings;
    const sql_dialect *dialect;
    const sql_driver *live;      /* NULL if there is no database behind it */
    const sql_driver *driver;    /* the one that the planner calls: `live`, or the overlay's */
    struct sql_overlay *overlay; /* only in a dry run */
    hcs_policy policy;           /* of this transaction */
    uint32_t format;      /* the registry's; 0 while none is known to exist. A driver resets it if in doubt */
    int64_t sweep_due_ms; /* the registry's too, on the steady clock */
    const char **former_prefixes; /* these three are written by prefixes.c */
    uint32_t former_prefix_count;
    int64_t prefixes_due_ms;
    void *scratch; /* owns what is needed for one of the engine's calls only, and is emptied after each */
    errbuf error;
} sql_target;

#endif
