/* The metastore's objects, from either of Thrift's protocols, into the model. */
#ifndef HCATSYNC_DECODE_HIVE_OBJECTS_H
#define HCATSYNC_DECODE_HIVE_OBJECTS_H

#include "model/model.h"

/* ---- A Table struct ---- */

bool table_read_name(const void *owner, const thrift *object, hcs_name *out, errbuf *error);
/* NULL before Hive 3. */
const char *table_catalog(const thrift *object);
/* Makes it the definition of `change`. */
bool table_decode(void *scratch, arena *model, const thrift *object, hcs_change *change, errbuf *error);

/* ---- Constraints. The metastore keeps one struct for each column of a constraint ---- */

/* `kind` is one of HCS_CONSTRAINT_*. For a foreign key, this is the child. */
bool constraint_read_table(const void *owner, uint32_t kind, const thrift *row, hcs_name *out, errbuf *error);
/* Optional. */
const char *constraint_catalog(uint32_t kind, const thrift *row);
/* Adds to those of `change` the constraints in a list of such structs. */
bool constraints_add(arena *model, uint32_t kind, const thrift *rows, hcs_change *change, errbuf *error);

/* ---- Grants. Each call adds to those of `change`, one for each grantee and part ---- */

/* A list of HiveObjectPrivilege. */
bool grants_add_privileges(arena *model, const thrift *privileges, hcs_change *change, errbuf *error);
/* WebHDFS's answer to GETFILESTATUS. */
bool grants_add_file_status(arena *model, const json *answer, hcs_change *change, errbuf *error);

/* ---- Columns. For many tables, those that Hive stores are a placeholder or a stale copy ---- */

/* The parts of a Table struct, as Hive stores them. */
typedef struct stored_table {
    const thrift *columns;
    const thrift *partition_keys;
    const thrift *parameters;
    const thrift *serde_parameters;
    const char *serde; /* never NULL, nor is the next */
    const char *input_format;
    const char *provider; /* the format of one of Spark's own tables, which Hive may be unable to read */
    slice original_text;
} stored_table;

/* Puts the true columns into `raw`, the partition keys last, or else those that are known, and why. */
bool columns_find(const stored_table *stored, raw_table *raw, errbuf *error);
/* Gives the table of `change` the columns in an answer to get_fields, unless those are a placeholder too. */
bool columns_use_fields(void *scratch, arena *model, const thrift *fields, hcs_change *change, errbuf *error);

/* Whether `map` has `value` under `key`, in any case. */
bool parameter_is(const thrift *map, const char *key, const char *value);

/* ---- Serdes, by the name of their class ---- */

/* Whether Hive takes the stored columns at their word, and so would answer get_fields with them. */
bool serde_is_native(const char *serde);
/* Whether it is known to present the columns that were declared. All native ones do. */
bool serde_takes_declared_columns(const char *serde);

/* ---- The schemas of other engines. Each adds columns with Hive's types, which belong to `scratch` ---- */

/* A table's columns, as one engine has them. */
typedef struct table_schema {
    column_list columns;
    column_list keys; /* of its partitions. One that is also among the columns may lack a type */
} table_schema;

/* The JSON of Spark's StructType. */
bool spark_read_schema(void *scratch, slice schema, column_list *out, errbuf *error);
/* These two read a table's parameters, and leave `out` empty if there is no schema in them. */
bool spark_read_table(void *scratch, const thrift *parameters, table_schema *out, errbuf *error);
bool flink_read_table(void *scratch, const thrift *parameters, table_schema *out, errbuf *error);
bool avro_read_schema(void *scratch, slice schema, column_list *out, errbuf *error);

/* From the comment that Trino and Presto store as a view's original text. Also its SQL and comment. */
bool trino_read_view(void *scratch, slice text, raw_table *out, errbuf *error);

/* One of Trino's or Flink's types, which ends in NUL, as Hive would write it. If it is malformed, itself. */
slice sql_type_in_hive(arena *texts, slice type);

#endif
