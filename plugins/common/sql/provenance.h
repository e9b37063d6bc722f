/*
 * Which of a table's columns and comments came from Hive. All others are the user's.
 *
 * The metadata holds a short checksum of each column's name, and of each comment, that Hive's last definition
 * had. A table that we adopted, or that an earlier release made, has none until its next definition.
 *
 * With the checksums come the table's originals: what of that definition its wrapper has no place for.
 */
#ifndef HCATSYNC_SQL_PROVENANCE_H
#define HCATSYNC_SQL_PROVENANCE_H

#include "base/json/json.h"
#include "base/json/writer.h"
#include "common/sql/catalog.h"

/* For a table that has only what Hive defines. */
const char *sql_provenance_of(const sql_object *table);

/* Without provenance, no column counts as added: else one that Hive drops would stay for good. */
bool sql_is_added_column(const sql_object *table, const char *column);
/* `column` is NULL for the table's own comment. False without provenance. */
bool sql_is_hives_comment(const sql_object *table, const char *column, const char *comment);

/* Has `heir` keep, until its next definition, the comments that the user had put on `table`. */
void sql_remember_comments(sql_object *heir, const sql_object *table);

/* This file's part of the metadata. */
void sql_read_provenance(sql_object *object, const json *metadata);
bool sql_has_provenance_to_keep(const sql_object *object);
void sql_write_provenance(json_writer *writer, const sql_object *object);

#endif
