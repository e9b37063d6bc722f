/* PostgreSQL's types, names and statements. */
#ifndef HCATSYNC_SQL_POSTGRES_DIALECT_H
#define HCATSYNC_SQL_POSTGRES_DIALECT_H

#include "common/sql/render.h"

/* How the name of the statistics object that fences a table begins. */
#define SQL_POSTGRES_FENCE "hcatsync_fence_"

extern const sql_dialect sql_postgres_dialect;
/* `server`, `wrapper`, `options` and `readers`, for HCS_OPTION_INCLUDE beside sql_options. */
extern const hcs_option sql_postgres_options[];

#endif
