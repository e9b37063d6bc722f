/* The part of an object's metadata that is about its owner and its grants. */
#ifndef HCATSYNC_SQL_GRANTS_H
#define HCATSYNC_SQL_GRANTS_H

#include "base/json/json.h"
#include "base/json/writer.h"
#include "common/sql/catalog.h"
#include "common/sql/settings.h"

/* Marks the grants that are ours. An absent object gets the owner and the grants that it had. */
void sql_read_access(sql_object *object, const json *metadata);
bool sql_has_access_to_keep(const sql_object *object);
/* Writes members of the metadata's open object. */
void sql_write_access(json_writer *writer, const sql_object *object);
/* An absent object with what a tombstone keeps of `object`. */
sql_object *sql_access_to_remember(const void *owner, const sql_settings *settings, const sql_object *object);

#endif
