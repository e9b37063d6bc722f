/* The options of servers, user mappings, foreign tables and their columns. */
#ifndef HCATSYNC_FDW_OPTIONS_H
#define HCATSYNC_FDW_OPTIONS_H

#include <postgres.h>

#include <access/attnum.h>

/* Hive's names, unquoted. Where no option gives one, it is the name in PostgreSQL. */
const char *remote_database_name(Oid table);
const char *remote_table_name(Oid table);
const char *remote_column_name(Oid table, AttrNumber column);

#endif
