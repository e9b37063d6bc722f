/* The table that a statement reads, and as much as is known when the statement is written. */
#ifndef HCATSYNC_FDW_SOURCE_H
#define HCATSYNC_FDW_SOURCE_H

#include "describe.h"

#include <nodes/primnodes.h>

/* Hive's name for the partition of the rows whose key is NULL or empty. */
#define DEFAULT_PARTITION "__HIVE_DEFAULT_PARTITION__"

/* Hive's name for the table in a statement that selects a nested column. */
#define TABLE_ALIAS "t"

/* The planner and EXPLAIN know only the table. A scan that starts knows the rest. */
typedef struct source {
    Oid table;
    const remote_table *description;
    Datum (*evaluate)(void *context, const Expr *value, bool *is_null);
    void *context;
} source;

typedef struct source_column {
    const char *name; /* in PostgreSQL */
    Oid type;
    int32 typmod;
    bool not_null;
    const char *quoted;          /* Hive's name */
    const char *value;           /* the expression that reads it, which is mostly that name */
    const remote_column *remote; /* NULL without a description */
    hcs_type remote_type;        /* assumed, without a description */
    bool is_hive_key;            /* a partition key, and not read through Spark */
} source_column;

source_column source_column_at(const source *self, AttrNumber number);

/* Whether Hive compares the column's values as PostgreSQL compares those of the declared type. */
bool compares_as_declared(const source *self, const source_column *column);

/* Whether a string may be a partition key that a view passes on. Hive does not say which columns are. */
bool may_be_hidden_key(const source *self, const source_column *column);

/* Whether Hive can be asked if the column is NULL. Hive 3.1 takes a nested one for NOT NULL. */
bool tells_nulls(const source_column *column);

/* False if it is not known yet. */
bool source_value(const source *self, const Expr *value, NullableDatum *result);

#endif
