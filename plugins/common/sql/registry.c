/* Reads and writes the registry's rows: all in one statement where the driver has one, else in portions. */
#include "common/sql/registry.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/json/writer.h"
#include "base/map.h"
#include "base/text.h"
#include "common/sql/render.h"
#include "common/sql/standing.h"

enum {
    PORTION = 100,
    SWEEP_EVERY_MS = 24 * 60 * 60 * 1000,
};

#define OURS(self) (self)->settings.setup->pipeline, (self)->settings.prefix
#define UNDER(request) (request)->target->settings.setup->pipeline, (request)->prefix
#define IS_NAMED "target_schema = ? AND target_name = ?"

/* The statements of one call. Its first failure sticks. */
typedef struct request {
    sql_target *target;
    sql_reader *read;
    void *context;
    const char *prefix; /* of the entries */
    hcs_status status;
} request;

static request *start(sql_target *target, sql_reader *read, void *context)
{
    request *self = mem_new(target->scratch, request);
    *self = (request){target, read, context, target->settings.prefix};
    return self;
}

static void run(request *self, const char *text, sql_values values)
{
    if (self->status == HCS_OK)
        self->status = sql_registry_query(self->target, (sql_query){text, values, self->read, self->context});
}

static bool writes(const sql_target *self)
{
    return self->settings.writes && self->format > 0;
}

/* ---- Rows as JSON, for the bulk statements ---- */

/* Writes the members of one row. */
typedef void row_writer(json_writer *writer, const void *rows, uint32_t index);

static char *rows_json(const void *owner, row_writer *write, const void *rows, uint32_t count)
{
    buffer out = buffer_new(owner);
    json_writer *writer = json_writer_new(owner, &out);
    json_open_array(writer, NULL);
    for (uint32_t i = 0; i < count; i++) {
        json_open_object(writer, NULL);
        write(writer, rows, i);
        json_close_object(writer);
    }
    json_close_array(writer);
    return out.data;
}

/* ---- Entries ---- */

static void write_key(json_writer *writer, const void *keys, uint32_t index)
{
    json_put_text(writer, "key", ((const char *const *)keys)[index]);
}

static void write_entry(json_writer *writer, const void *entries, uint32_t index)
{
    const hcs_entry *entry = &((const hcs_entry *)entries)[index];
    json_put_text(writer, "key", entry->key);
    json_put_optional(writer, "value", entry->value);
}

/* A digest also keeps apart keys that differ in trailing blanks, which Db2 ignores when it compares. */
static const char *lookup_key(const request *self, const char *key)
{
    return self->target->live->registry->digests_keys ? mem_text(self, text_sha256(key, strlen(key)).hex)
                                                      : key;
}

/* Runs `verb` on the entries that have these keys. */
static void on_entries(request *self, const char *verb, const char *space, const char *const *keys,
                       uint32_t count)
{
    for (uint32_t first = 0; first < count; first += PORTION) {
        const char *items[3 + PORTION] = {UNDER(self), space};
        sql_values values = {items, 3};
        for (uint32_t i = first; i < count && i < first + PORTION; i++)
            items[values.count++] = lookup_key(self, keys[i]);
        run(self,
            mem_format(self, "%s FROM {entries} WHERE {ours} AND {space} = ? AND %s IN (%s)", verb,
                       self->target->live->registry->digests_keys ? "key_digest" : "{key}",
                       sql_repeat(self, "?", values.count - 3)),
            values);
    }
}

hcs_status sql_registry_get_under(sql_target *self, const char *prefix, const char *space, sql_reader *read,
                                  void *context)
{
    return sql_registry_query(
        self, (sql_query){"SELECT {key}, {value} FROM {entries} WHERE {ours} AND {space} = ?",
                          SQL_VALUES(self->settings.setup->pipeline, prefix, space), read, context});
}

hcs_status sql_registry_get(sql_target *self, const char *space, const char *const *keys, uint32_t count,
                            sql_reader *read, void *context)
{
    if (!self->format)
        return HCS_OK;
    if (!keys)
        return sql_registry_get_under(self, self->settings.prefix, space, read, context);
    const sql_bulk *bulk = self->live->registry->bulk;
    request *get = start(self, read, context);
    if (bulk)
        run(get, bulk->get, SQL_VALUES(OURS(self), space, rows_json(get, write_key, keys, count)));
    else
        on_entries(get, "SELECT {key}, {value}", space, keys, count);
    return get->status;
}

static void put_portion(request *self, const char *space, const hcs_entry *entries, uint32_t count)
{
    const bool digests = self->target->live->registry->digests_keys;
    const char *keys[PORTION] = {0};
    uint32_t rows = 0;
    sql_values values = {0};
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = entries[i].key;
        if (!entries[i].value)
            continue;
        const char *const row[] = {UNDER(self), space, keys[i], entries[i].value, lookup_key(self, keys[i])};
        for (size_t j = 0; j < COUNT_OF(row) - !digests; j++)
            mem_push(self, values.items, values.count, row[j]);
        rows++;
    }
    on_entries(self, "DELETE", space, keys, count);
    if (rows > 0)
        run(self,
            mem_format(self,
                       "INSERT INTO {entries} (pipeline, schema_prefix, {space}, {key}, {value}%s) VALUES %s",
                       digests ? ", key_digest" : "",
                       sql_repeat(self, digests ? "(?, ?, ?, ?, ?, ?)" : "(?, ?, ?, ?, ?)", rows)),
            values);
}

hcs_status sql_registry_put_under(sql_target *self, const char *prefix, const char *space,
                                  const hcs_entry *const *entries, uint32_t count)
{
    assert(writes(self));
    const sql_bulk *bulk = self->live->registry->bulk;
    request *put = start(self, NULL, NULL);
    put->prefix = prefix;
    map *values = map_new(put);
    for (uint32_t i = 0; i < count; i++)
        map_put(values, entries[i]->key, (void *)entries[i]->value);
    hcs_entry *latest = mem_array(put, hcs_entry, count);
    count = 0;
    MAP_FOREACH(entry, values)
        latest[count++] = (hcs_entry){entry->key, entry->value};
    if (bulk)
        run(put, bulk->put, SQL_VALUES(UNDER(put), space, rows_json(put, write_entry, latest, count)));
    for (uint32_t first = 0; !bulk && first < count; first += PORTION)
        put_portion(put, space, latest + first, count - first < PORTION ? count - first : PORTION);
    return put->status;
}

hcs_status sql_registry_put(sql_target *self, const char *space, const hcs_entry *const *entries,
                            uint32_t count)
{
    return sql_registry_put_under(self, self->settings.prefix, space, entries, count);
}

/* ---- Names ---- */

static const char *table_of(sql_name name)
{
    return name.table ? name.table : "";
}

static void write_name(json_writer *writer, const void *objects, uint32_t index)
{
    const sql_name name = ((sql_object *const *)objects)[index]->name;
    json_put_integer(writer, "i", index);
    json_put_text(writer, "target_schema", name.schema);
    json_put_text(writer, "target_name", table_of(name));
}

char *sql_names_json(const void *owner, sql_object *const *objects, uint32_t count)
{
    return rows_json(owner, write_name, objects, count);
}

typedef struct name_portion {
    sql_name_reader *read;
    void *context;
    const char *values[1 + PORTION]; /* the schema, and then the tables */
    uint32_t indexes[PORTION];
    uint32_t count;
} name_portion;

static void match_row(void *context, sql_row row)
{
    const name_portion *some = context;
    for (uint32_t i = 0; i < some->count; i++)
        if (text_equal(row[0], some->values[1 + i]))
            some->read(some->context, some->indexes[i], row);
}

hcs_status sql_query_names(sql_target *self, const char *text, const sql_name *names, uint32_t count,
                           sql_name_reader *read, void *context)
{
    name_portion some;
    request *query = start(self, match_row, &some);
    bool *is_asked = mem_array(query, bool, count);
    const int size = (int)strcspn(text, "@");
    for (uint32_t first = 0; first < count; first++) {
        if (is_asked[first] || !names[first].schema)
            continue;
        some = (name_portion){read, context, {names[first].schema}};
        for (uint32_t i = first; i < count && some.count < PORTION; i++)
            if (text_equal(names[i].schema, names[first].schema)) {
                is_asked[i] = true;
                some.indexes[some.count] = i;
                some.values[++some.count] = table_of(names[i]);
            }
        run(query,
            mem_format(query, "%.*s%s%s", size, text, sql_repeat(query, "?", some.count), text + size + 1),
            (sql_values){some.values, 1 + some.count});
    }
    return query->status;
}

/* ---- Records ---- */

hcs_status sql_registry_list(sql_target *self, sql_reader *read, void *context)
{
    const sql_query query = {
        "SELECT hive_database, hive_table FROM {names} WHERE {ours} AND state = 'synced'",
        SQL_VALUES(OURS(self)), read, context};
    return self->format ? sql_registry_query(self, query) : HCS_OK;
}

hcs_status sql_registry_list_all(sql_target *self, const char *prefix, sql_reader *read, void *context)
{
    assert(writes(self));
    return sql_registry_query(self,
                              (sql_query){"SELECT hive_database, hive_table, memo FROM {names} WHERE {ours}"
                                          " AND (state <> 'gone' OR standing IS NOT NULL)",
                                          SQL_VALUES(self->settings.setup->pipeline, prefix), read, context});
}

static void note_row(void *found, sql_row row)
{
    (void)row;
    *(bool *)found = true;
}

hcs_status sql_registry_has_tables(sql_target *self, const char *prefix, bool *found)
{
    *found = false;
    return sql_registry_query(
        self,
        (sql_query){"SELECT 1 FROM {names} WHERE {ours} AND state <> 'gone' AND target_name <> '' {first 1}",
                    SQL_VALUES(self->settings.setup->pipeline, prefix), note_row, found});
}

typedef struct survey {
    const sql_target *target;
    const char *prefix;
    bool (*is_superseded)(const sql_target *self, sql_name name);
} survey;

static void read_standing(void *context, sql_row row)
{
    const survey *self = context;
    const sql_record record = {sql_state_from_text(row[0]), .prefix = self->prefix, .hive = {row[1], row[2]},
                               .metadata = row[3]};
    const sql_name name = {row[4], row[2] ? row[5] : NULL};
    if (!self->is_superseded || !self->is_superseded(self->target, name))
        sql_report_standing(&self->target->settings, &record);
}

hcs_status sql_registry_survey(sql_target *self, const char *prefix,
                               bool (*is_superseded)(const sql_target *self, sql_name name))
{
    const char *others = !text_equal(prefix, self->settings.prefix) ? " OR state = 'synced'"
                         : self->format >= SQL_FORMAT_OF_MARKS      ? " OR standing IS NOT NULL"
                                                                    : "";
    const char *text = mem_format(self->scratch,
                                  "SELECT state, hive_database, hive_table, memo, target_schema, target_name"
                                  " FROM {names} WHERE {ours} AND (state = 'kept'%s)"
                                  " AND (state = 'gone' OR {is_there}){unlocked}",
                                  others);
    const sql_query query = {text, SQL_VALUES(self->settings.setup->pipeline, prefix), read_standing,
                             &(survey){self, prefix, is_superseded}};
    return self->format ? sql_registry_query(self, query) : HCS_OK;
}

typedef struct reading {
    sql_object *const *objects;
    uint32_t format;
} reading;

/* {columns} follow the row's first value. */
static void read_record(void *context, uint32_t index, sql_row row)
{
    const reading *all = context;
    sql_object *object = all->objects[index];
    for (const sql_field *field = sql_fields; field->name && field->since <= all->format; field++) {
        const char *value = *++row;
        if (field->source == SQL_FROM_RECORD)
            *sql_record_member(&object->record, field) = mem_text(object, value);
        else if (field->source == SQL_FROM_STAMP)
            object->record.stamp = mem_text(object, value);
        else if (field->source == SQL_FROM_TIME)
            object->record.synced_at = mem_text(object, value);
        else if (field->source == SQL_FROM_STATE && !field->write)
            object->record.state = sql_state_from_text(value);
    }
}

static void read_numbered_record(void *context, sql_row row)
{
    read_record(context, (uint32_t)strtoul(row[0], NULL, 10), row);
}

hcs_status sql_registry_read(sql_target *self, sql_object *const *objects, uint32_t count)
{
    static const char by_name[] =
        "SELECT target_name, {columns} FROM {names} WHERE target_schema = ? AND target_name IN (@)";
    if (!self->format || count == 0)
        return HCS_OK;
    const sql_bulk *bulk = self->live->registry->bulk;
    reading all = {objects, self->format};
    request *read = start(self, read_numbered_record, &all);
    if (bulk) {
        run(read, bulk->read, SQL_VALUES(sql_names_json(read, objects, count)));
    } else {
        sql_name *names = mem_array(read, sql_name, count);
        for (uint32_t i = 0; i < count; i++)
            names[i] = objects[i]->name;
        read->status = sql_query_names(self, by_name, names, count, read_record, &all);
    }
    return read->status;
}

static const char *value_of(const sql_object *object, const sql_field *field)
{
    switch (field->source) {
    case SQL_FROM_SCHEMA:
        return object->name.schema;
    case SQL_FROM_NAME:
        return table_of(object->name);
    case SQL_FROM_KIND:
        return sql_kind_text(
            object->record.state == SQL_STATE_GONE && object->kind != SQL_SCHEMA ? SQL_ABSENT : object->kind);
    case SQL_FROM_STATE:
        return sql_state_text(object->record.state);
    case SQL_FROM_STAMP:
        return object->record.stamp;
    case SQL_FROM_TIME:
        return object->record.keeps_time ? object->record.synced_at : NULL;
    default:
        return *sql_record_member(&object->record, field);
    }
}

static void write_record(json_writer *writer, const void *objects, uint32_t index)
{
    for (const sql_field *field = sql_fields; field->name; field++)
        if (!field->write || field->source == SQL_FROM_TIME)
            json_put_optional(writer, field->name, value_of(((sql_object *const *)objects)[index], field));
}

/* Not a DELETE and an INSERT: where there is no savepoint, an INSERT that fails would lose the row. */
static void save_each(request *self, sql_object *const *objects, uint32_t count)
{
    const char *insert =
        sql_registry_expand(self, self->target, "INSERT INTO {names} ({columns}) VALUES ({values})");
    const char *update =
        sql_registry_expand(self, self->target, "UPDATE {names} SET {assignments} WHERE " IS_NAMED);
    for (uint32_t i = 0; self->status == HCS_OK && i < count; i++) {
        const sql_name name = objects[i]->name;
        if (objects[i]->record.state == SQL_STATE_NONE) {
            run(self, "DELETE FROM {names} WHERE " IS_NAMED, SQL_VALUES(name.schema, table_of(name)));
            continue;
        }
        sql_values values = {0};
        for (const sql_field *field = sql_fields; field->name; field++)
            mem_push(self, values.items, values.count, value_of(objects[i], field));
        bool exists = false;
        self->status = sql_registry_query(self->target, (sql_query){insert, values, .is_duplicate = &exists});
        mem_push(self, values.items, values.count, name.schema);
        mem_push(self, values.items, values.count, table_of(name));
        if (exists)
            run(self, update, values);
    }
}

hcs_status sql_registry_save(sql_target *self, sql_object *const *objects, uint32_t count)
{
    assert(writes(self));
    const sql_bulk *bulk = self->live->registry->bulk;
    request *save = start(self, NULL, NULL);
    if (bulk)
        run(save, bulk->save, SQL_VALUES(rows_json(save, write_record, objects, count)));
    else
        save_each(save, objects, count);
    return save->status;
}

hcs_status sql_registry_refresh(sql_target *self, sql_object *const *tables, uint32_t count)
{
    assert(writes(self));
    const sql_bulk *bulk = self->live->registry->bulk;
    request *refresh = start(self, NULL, NULL);
    if (bulk)
        run(refresh, bulk->refresh, SQL_VALUES(OURS(self), sql_names_json(refresh, tables, count)));
    for (uint32_t i = 0; !bulk && i < count; i++)
        run(refresh,
            "UPDATE {names} SET refreshed_at = {now} WHERE {ours} AND state = 'synced' AND " IS_NAMED,
            SQL_VALUES(OURS(self), tables[i]->name.schema, tables[i]->name.table));
    return refresh->status;
}

/* ---- Tombstones ---- */

/* The row of a schema that is there, and is not ours, records its grants for good. */
#define EXPIRED                                                                                              \
    "FROM {names} WHERE {ours} AND state = 'gone' AND kind <> 'schema' AND standing IS NULL AND gone_at < "  \
    "{ago 90}"

/* While it finds some, each transaction deletes a bounded number. The DELETE repeats the condition, since
 * another pipeline may take one of the names at any moment. */
hcs_status sql_registry_sweep(sql_target *self)
{
    if (!writes(self) || clock_steady_ms() < self->sweep_due_ms)
        return HCS_OK;
    bool found = false;
    request *sweep = start(self, note_row, &found);
    run(sweep, "SELECT 1 " EXPIRED " {first 1}", SQL_VALUES(OURS(self)));
    if (found)
        run(sweep,
            "DELETE " EXPIRED " AND (target_schema, target_name) IN"
            " (SELECT target_schema, target_name " EXPIRED " {first 1000})",
            SQL_VALUES(OURS(self), OURS(self)));
    if (!found || sweep->status != HCS_OK)
        self->sweep_due_ms = clock_steady_ms() + SWEEP_EVERY_MS;
    return sweep->status;
}
