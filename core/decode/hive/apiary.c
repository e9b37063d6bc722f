/*
 * The events of Apiary's listeners for the metastore. That for SNS writes Hive's event types and flat names,
 * so event.c reads most of it. That for Kafka writes Hive's own event objects as plain JSON.
 */
#include <string.h>

#include "base/text.h"
#include "decode/readers.h"

static const char type_prefix[] = "ON_";

/* ---- SNS ---- */

/* DATABASE, if the location is Hive's default one for the table: .../DATABASE.db/TABLE. */
static slice database_in(void *scratch, slice location, slice table)
{
    const char *path =
        text_lower(scratch, mem_bytes(scratch, location.data ? location.data : "", location.size));
    const char *ending = text_lower(scratch, mem_format(scratch, ".db/%.*s", (int)table.size, table.data));
    const char *end = text_ends_with(path, ending) ? path + strlen(path) - strlen(ending) : path;
    const char *slash = memrchr(path, '/', (size_t)(end - path));
    return slash ? (slice){slash + 1, (size_t)(end - slash - 1)} : (slice){0};
}

/*
 * The message does not say which database the table was in, but a default location does. Without one, it
 * was most likely the same database, and a scan has to make sure.
 */
bool apiary_read_former_name(const reading *self, const outline *members, hcs_name *former)
{
    const slice *values = members->values;
    envelope *out = self->out;
    slice table;
    slice database;
    slice location;
    slice old_location;
    if (!outline_text(self->scratch, values[KEY_OLD_TABLE], "old table name", &table, self->error) ||
        !outline_text(self->scratch, values[KEY_OLD_DATABASE], "old database name", &database, self->error) ||
        !outline_text(self->scratch, values[KEY_LOCATION], "location", &location, self->error) ||
        !outline_text(self->scratch, values[KEY_OLD_LOCATION], "old location", &old_location, self->error))
        return false;
    if (database.size)
        return model_name(self->owner, database, &table, former, self->error);

    if (!model_name(self->owner, slice_of_text(out->name.database), &table, former, self->error))
        return false;
    const slice now_in = database_in(self->scratch, location, slice_of_text(out->name.table));
    const slice was_in = database_in(self->scratch, old_location, table);
    const bool is_renamed = !name_equal(former, &out->name);
    if (!was_in.size || slice_is_word(was_in, out->name.database)) {
        out->needs_scan = is_renamed && !was_in.size;
        return true;
    }
    const bool has_moved = slice_is_word(now_in, out->name.database);
    if (is_renamed && has_moved)
        return model_name(self->owner, was_in, &table, former, self->error);
    /* To guess now could rename a stranger. Under the same name, SET LOCATION looks just like a move. */
    *former = out->name;
    out->needs_scan = is_renamed || has_moved;
    return true;
}

/* ---- Kafka ---- */

static const event_type *type_of(const json *event)
{
    const char *name = json_text(json_get(event, "eventType"));
    return name && text_starts_with(name, type_prefix)
               ? event_type_named(slice_of_text(name + strlen(type_prefix)))
               : NULL;
}

bool apiary_recognizes(const json *parsed)
{
    return type_of(parsed) && event_kind(type_of(parsed)) & (TABLE_CHANGES | HCS_CHANGE_REFRESH) &&
           json_get(parsed, "databaseName") && json_get(parsed, "tableName");
}

static bool read_name(const reading *self, const json *object, const char *database_key, hcs_name *out)
{
    const slice table = slice_of_json(json_get(object, "tableName"));
    return model_name(self->owner, slice_of_json(json_get(object, database_key)), &table, out, self->error);
}

bool apiary_read_envelope(const reading *self, const json *parsed)
{
    envelope *out = self->out;
    if (json_is(json_get(parsed, "status"), JSON_FALSE)) { /* the operation failed */
        out->type = ENVELOPE_IGNORED;
        return true;
    }
    const json *before = json_get(parsed, "oldTable");
    out->kind = event_kind(type_of(parsed));
    out->is_alter = out->kind == HCS_CHANGE_TABLE && json_is(before, JSON_OBJECT);
    hcs_name former;
    if (!read_name(self, parsed, "databaseName", &out->name) ||
        (out->is_alter && !read_name(self, before, "dbName", &former)))
        return false;
    if (out->is_alter && !name_equal(&former, &out->name))
        out->former = former;
    return true;
}
