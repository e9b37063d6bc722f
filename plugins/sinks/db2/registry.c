/* Db2's words for the registry, and the notes that we keep among the engine's entries. */
#include <string.h>

#include "base/json/writer.h"
#include "sinks/db2/driver.h"

/* A table's stamp is when it was created; in Big SQL, a digest of Hive's definition. */
static const sql_word words[] = {
    {"storage", " ORGANIZE BY ROW"},
    {"text", "VARCHAR(@ OCTETS)"},
    {"large_text", "CLOB(@ OCTETS)"},
    {"now", "CURRENT TIMESTAMP - CURRENT TIMEZONE"},
    {"kept_time", "CAST(? AS TIMESTAMP)"},
    {"ago", "{now} - @ DAYS"},
    /* The view does not ask the catalog, on which its readers would wait while we change a table. */
    {"is_shown", "target_name <> '' AND (state <> 'gone' OR standing IS NOT NULL)"},
    {"is_there", "(target_name = '' OR EXISTS (SELECT 1 FROM SYSCAT.TABLES"
                 " WHERE TABSCHEMA = target_schema AND TABNAME = target_name))"},
    {"unlocked", " WITH UR"},
    {"space", "entry_space"},
    {"key", "entry_key"},
    {"value", "entry_value"},
    {0},
};

const sql_registry_dialect db2_registry = {
    .words = words,
    .find_tables = "SELECT LOWER(TABNAME) FROM SYSCAT.TABLES WHERE TABSCHEMA = 'HCATSYNC'"
                   " UNION ALL SELECT 'schema' FROM SYSCAT.SCHEMATA WHERE SCHEMANAME = 'HCATSYNC' WITH UR",
    .after_create = "CREATE INDEX hcatsync.names_in_hive ON {names} (hive_database, hive_table)",
    .has_writers = true,
    .digests_keys = true,
    .commits_ddl = true, /* Big SQL's may */
};

static bool read_row(void *statement, const odbc_row *row)
{
    const sql_query *sent = statement;
    sent->read(sent->context, row->values);
    return true;
}

hcs_status db2_registry_query(void *self, const sql_query *query)
{
    db2 *session = self;
    const odbc_statement sent = {query->text, query->values.items, query->values.count};
    if ((!query->is_ddl || db2_stay_out_of_hive(session)) &&
        odbc_query(session->link, &sent, query->read ? read_row : NULL, (void *)query, &session->error))
        return HCS_OK;
    const bool exists = db2_state_is(session, "23505") || session->error.native == NAME_IS_TAKEN ||
                        session->error.native == COLUMN_IS_TAKEN;
    if (query->is_duplicate)
        *query->is_duplicate = exists;
    return db2_status(session, exists && (query->is_duplicate || query->is_ddl));
}

hcs_status db2_open_registry(db2 *self)
{
    const hcs_status status = sql_registry_open(&self->sql);
    if (status != HCS_OK || db2_commit(self))
        return status;
    self->sql.format = 0;
    return db2_status(self, false);
}

bool db2_save_record(db2 *self, const sql_object *object, const char *stamp)
{
    sql_object stamped = *object;
    if (stamp)
        stamped.record.stamp = stamp;
    return sql_registry_save(&self->sql, &(sql_object *){&stamped}, 1) == HCS_OK;
}

/* ---- Notes ---- */

static bool put_entry(db2 *self, const char *space, sql_name table, const char *value)
{
    const hcs_entry *entry = &(hcs_entry){sql_qualified(self->sql.scratch, table), value};
    return sql_registry_put(&self->sql, space, &entry, 1) == HCS_OK;
}

bool db2_put_note(db2 *self, const char *space, sql_name table, sql_values members)
{
    buffer value = buffer_new(self->sql.scratch);
    json_writer *writer = json_writer_new(self->sql.scratch, &value);
    json_open_object(writer, NULL);
    json_put_text(writer, "schema", table.schema);
    json_put_text(writer, "table", table.table);
    for (uint32_t i = 0; i < members.count; i += 2)
        json_put_optional(writer, members.items[i], members.items[i + 1]);
    json_close_object(writer);
    return put_entry(self, space, table, value.data);
}

bool db2_delete_note(db2 *self, const char *space, sql_name table)
{
    return put_entry(self, space, table, NULL);
}

static void add_note(void *notes, sql_row row)
{
    map_put(notes, row[0], (void *)json_parse(notes, row[1], strlen(row[1]), &(errbuf){0}));
}

map *db2_get_notes(db2 *self, const char *space)
{
    map *notes = map_new(self->sql.scratch);
    return sql_registry_get(&self->sql, space, NULL, 0, add_note, notes) == HCS_OK ? notes : NULL;
}

sql_name db2_noted_table(const json *note)
{
    return (sql_name){json_text(json_get(note, "schema")), json_text(json_get(note, "table"))};
}
