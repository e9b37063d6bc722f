/* Names in HiveQL. */
#ifndef HCATSYNC_FDW_QUOTE_H
#define HCATSYNC_FDW_QUOTE_H

#include <postgres.h>

#include <lib/stringinfo.h>

/*
 * Appends `name` in backticks. Both it and `out` are in the database's encoding. A name that Hive would
 * change before it reads the statement is an error.
 */
void append_identifier(StringInfo out, const char *name);

/* Appends `database`.`table` for a foreign table. */
void append_table_name(StringInfo out, Oid table);

#endif
