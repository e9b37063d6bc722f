/* Which of PostgreSQL's expressions mean the same in Hive. Whatever is not recognised here stays local. */
#ifndef HCATSYNC_FDW_SENDABLE_H
#define HCATSYNC_FDW_SENDABLE_H

#include "query.h"

/* Whether an expression can be evaluated once, before the first row is read. */
bool is_scan_constant(Expr *expression);

/* For a restriction of one table. What cannot be sent of it becomes CONDITION_LOCAL. */
condition *condition_for(Expr *clause);

/* These are NULL if Hive would not give the exact result. */
output *output_for_group_key(Expr *key);
output *output_for_aggregate(const Aggref *call);

#endif
