/* What a scan asks of Hive. The planner builds it, and it becomes HiveQL when the scan starts. */
#ifndef HCATSYNC_FDW_QUERY_H
#define HCATSYNC_FDW_QUERY_H

#include <postgres.h>

#include <nodes/primnodes.h>

typedef enum condition_kind {
    CONDITION_LOCAL, /* only PostgreSQL can tell */
    CONDITION_AND,
    CONDITION_OR,
    CONDITION_VALUE, /* a boolean that is the same for every row */
    CONDITION_IS_NULL,
    CONDITION_IS_NOT_NULL,
    CONDITION_LESS,
    CONDITION_AT_MOST,
    CONDITION_EQUAL,
    CONDITION_AT_LEAST,
    CONDITION_GREATER,
    CONDITION_UNEQUAL,
    CONDITION_IN,
    CONDITION_NOT_IN,
    CONDITION_LIKE,
} condition_kind;

/*
 * There is no NOT. So a part that is NULL may be taken for false, and a part that cannot be sent may be taken
 * for true, which loses no row.
 */
typedef struct condition {
    condition_kind kind;
    AttrNumber column;
    Expr *value; /* what the column is compared with; it reads no column, and is not volatile */
    List *parts; /* of AND and OR */
} condition;

typedef enum output_kind {
    OUTPUT_COLUMN,
    OUTPUT_COUNT,
    OUTPUT_MIN,
    OUTPUT_MAX,
    OUTPUT_SUM,
} output_kind;

typedef struct output {
    output_kind kind;
    AttrNumber column; /* none for count(*) */
} output;

typedef struct remote_query {
    Oid table;
    Oid role; /* the owner of the view that reads the table, or none */
    List *outputs;
    bool is_grouped; /* by the outputs that are columns, if there are any */
    condition *where;
    Expr *limit;  /* optional */
    Expr *offset; /* optional */
} remote_query;

condition *condition_new(condition_kind kind, AttrNumber column, Expr *value);
condition *condition_joining(condition_kind kind, List *parts);
output *output_new(output_kind kind, AttrNumber column);

/* Whether a comparison is true of the values below, or above, the one that it names. A range has one side. */
bool passes_lower(condition_kind kind);
bool passes_higher(condition_kind kind);
bool is_range(condition_kind kind);

/*
 * A plan can hold only nodes. The result is for its fdw_private, and `values` is for its fdw_exprs, where the
 * planner finds and numbers the parameters.
 */
List *query_pack(const remote_query *query, List **values);
remote_query *query_unpack(const List *packed, const List *values);

#endif
