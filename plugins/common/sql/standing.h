/* How an object stands towards its source: the causes in its metadata, and the state that follows. */
#ifndef HCATSYNC_SQL_STANDING_H
#define HCATSYNC_SQL_STANDING_H

#include "base/json/json.h"
#include "base/json/writer.h"
#include "common/sql/catalog.h"
#include "common/sql/settings.h"

#define SQL_KEPT_REASON "Hive has dropped it, and it is kept"
#define SQL_RETIRED_REASON "it is under a former `schema_prefix`; `diff --fix --prune` removes it"

/* As much of a reason, which is optional, as the registry keeps. */
const char *sql_bounded_reason(const void *owner, const char *reason);
/* `metadata` is optional in both, and the marks point into it. */
sql_marks sql_read_marks(const json *metadata);
sql_marks sql_parse_marks(const void *owner, const char *metadata);
/* Adds a member to the metadata, if there is any mark. */
void sql_write_marks(json_writer *writer, const sql_marks *marks);
bool sql_has_marks(const sql_marks *marks);

/* Why the definition is not known to be the source's, whether or not it is followed; else NULL. */
const char *sql_why_behind(const sql_marks *marks, sql_state state);
/* Fills in the `standing` and the `reason` of the object's record. */
void sql_record_standing(sql_object *object);
/* Gives the host the standing of a record that is not simply synced. A table of another prefix than the
 * settings' counts as retired, also before a writer has marked it. */
void sql_report_standing(const sql_settings *settings, const sql_record *record);

#endif
