/* What we know of the foreign data wrappers that foreign tables are read through. */
#ifndef HCATSYNC_SQL_WRAPPERS_H
#define HCATSYNC_SQL_WRAPPERS_H

#include "common/sql/catalog.h"
#include "common/sql/settings.h"

#define SQL_OWN_WRAPPER "hcatsync_fdw"
#define SQL_COLUMN_NAME_OPTION "column_name"
#define SQL_DETACHED_OPTION "detached"

enum {
    /* It asks Hive for each column by name, and checks its type. So the order of a table's columns does not
     * matter, and one that is behind gives right values or an error. */
    SQL_WRAPPER_READS_BY_NAME = 1U << 0,
    SQL_WRAPPER_MAPS_COLUMNS = 1U << 1,     /* it takes SQL_COLUMN_NAME_OPTION */
    SQL_WRAPPER_NEEDS_SAME_NAMES = 1U << 2, /* it cannot read a column that has another name in Hive */
    SQL_WRAPPER_HAS_FEW_TYPES = 1U << 3,    /* it gives nested values, intervals and times only as text */
    SQL_WRAPPER_CAN_DETACH = 1U << 4,       /* it takes SQL_DETACHED_OPTION */
    SQL_WRAPPER_NEEDS_MAPPING = 1U << 5,    /* nobody can query without a user mapping */
    SQL_WRAPPER_CAN_BE_TRIED = 1U << 6,     /* a query tells a table that Hive lacks from any other failure */
};

typedef struct sql_wrapper {
    const char *name;
    uint32_t capabilities; /* SQL_WRAPPER_* */
    sql_option options[2]; /* of each table, with the placeholders of `options`; unused ones have no name */
} sql_wrapper;

/* Never NULL: a wrapper that we do not know, or none, has no capabilities and no options. */
const sql_wrapper *sql_wrapper_named(const char *name);
/* That of the table's own server, which need not be the one that the settings name. */
const sql_wrapper *sql_wrapper_of(const sql_settings *settings, const sql_object *table);
bool sql_wrapper_has(const sql_settings *settings, const sql_object *table, uint32_t capability);

#endif
