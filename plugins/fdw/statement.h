/* A query as a statement in HiveQL. */
#ifndef HCATSYNC_FDW_STATEMENT_H
#define HCATSYNC_FDW_STATEMENT_H

#include "query.h"
#include "selection.h"
#include "source.h"

typedef struct statement {
    const char *text;
    wanted_column *columns; /* one for each of the query's outputs */
    int flags;              /* for its cursor */
    bool has_no_rows;       /* whatever the table holds, so it need not run */
    bool has_limit;
} statement;

/* Whether a statement that is to run depends on the types that the columns have in Hive. */
bool statement_needs_description(const remote_query *query);

/* Whether Hive would compute the aggregates of a grouped query exactly. If not, there is no statement for it.
 */
bool statement_can_aggregate(const remote_query *query, const source *from);

/* The result is in the current context. */
statement statement_for(const remote_query *query, const source *from);

#endif
