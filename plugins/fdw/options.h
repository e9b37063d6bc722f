/* The options of servers, user mappings, foreign tables and their columns. */
#ifndef HCATSYNC_FDW_OPTIONS_H
#define HCATSYNC_FDW_OPTIONS_H

#include <postgres.h>

#include <access/attnum.h>
#include <nodes/pg_list.h>

#include "common/hiveserver2/hiveserver2.h"

/* It goes before the name of a Hive setting, among the options of a server. */
#define SESSION_PREFIX "session."

/* The value in a list of DefElem, or NULL. */
const char *option_value(const List *options, const char *name);
/* The Hive setting that an option of this name sets, or NULL. */
const char *option_hive_setting(const char *name);

/* All but the user and the password. Raises an error for a bad value, or for options that conflict. */
hs2_settings server_settings(const List *options);

/* The most rows to ask for at once. Raises an error for a bad value. */
uint32_t server_fetch_size(const List *options);

/* Hive's names, unquoted. Where no option gives one, it is the name in PostgreSQL. A table that has the
 * option `detached` has none, which is an error. */
const char *remote_database_name(Oid table);
const char *remote_table_name(Oid table);
const char *remote_column_name(Oid table, AttrNumber column);

#endif
