/* Replays the recorded events, and compares the result with what the metastore held afterwards. */
#include "decoding.h"

#include <stdio.h>

static char *read_file(const char *corpus, const char *name)
{
    FILE *file = fopen(mem_format(scope, TEST_DATA "/%s/%s", corpus, name), "rb");
    assert_non_null(file);
    buffer text = buffer_new(scope);
    for (size_t size = 1; size > 0; buffer_resize(&text, text.size + size))
        size = fread(buffer_reserve(&text, BUFSIZ), 1, BUFSIZ, file);
    fclose(file);
    return text.data;
}

static const char *key_of(const char *database, const char *table)
{
    return mem_format(scope, "%s.%s", database, table);
}

/* The same row, as the notification-log source would emit it. */
static const hcs_change *decode_as_row(const char *line)
{
    const json *row = json_parse(scope, line, strlen(line), &error);
    const json *message = json_get(row, "message");
    assert_true(open_record((hcs_record){
        .format = HCS_FORMAT_MESSAGE,
        .data = (const uint8_t *)message->text,
        .data_size = message->size,
        .sequence = json_integer(json_get(row, "eventId"), 0),
        .event_type = json_text(json_get(row, "eventType")),
        .message_format = json_text(json_get(row, "messageFormat")),
        .catalog = json_text(json_get(row, "catName")),
        .database = json_text(json_get(row, "dbName")),
        .table = json_text(json_get(row, "tableName")),
    }));
    return finish();
}

static map *replay(const char *corpus, int expected_ignored)
{
    map *tables = map_new(scope);
    int ignored = 0;
    char *rest = read_file(corpus, "events.jsonl");
    for (const char *line; (line = strsep(&rest, "\n")) && *line;) {
        if (!open_json(line))
            fail_msg("%.40s: %s", line, error.text);
        if (head.type == ENVELOPE_IGNORED || head.type == ENVELOPE_TRANSACTION) {
            ignored++;
            continue;
        }
        hcs_change *change = decoded(line);
        assert_string_equal(json_of(decode_as_row(line)), json_of(change));
        const char *text = json_of(change);
        assert_string_equal(
            json_of(change_from_json(scope, json_parse(scope, text, strlen(text), &error), &error)), text);
        if (change->former)
            assert_non_null(map_remove(tables, key_of(change->former->database, change->former->table)));
        if (change->kind == HCS_CHANGE_TABLE && change->table->kind != HCS_TABLE_INDEX)
            map_put(tables, key_of(change->name->database, change->name->table), change);
        if (change->kind == HCS_CHANGE_DROP_TABLE)
            assert_non_null(map_remove(tables, key_of(change->name->database, change->name->table)));
    }
    assert_int_equal(ignored, expected_ignored);
    return tables;
}

static const char *text_at(const json *object, const char *key)
{
    const char *text = json_text(json_get(object, key));
    return text ? text : "";
}

static const char *in_hive_spelling(const char *type)
{
    static const char *const spark_types[][2] = {
        {"timestamp_ntz", "timestamp"},
        {"interval year to month", "interval_year_month"},
        {"interval day to second", "interval_day_time"},
        {"string collate UTF8_LCASE", "string"},
    };
    for (size_t at = 0; at < COUNT_OF(spark_types); at++)
        if (text_equal(type, spark_types[at][0]))
            return spark_types[at][1];
    return type;
}

static void assert_column(const hcs_column *column, const json *expected, uint32_t flags)
{
    assert_string_equal(text_lower(scope, column->name), text_lower(scope, text_at(expected, "name")));
    assert_string_equal(column->type->text, in_hive_spelling(text_at(expected, "type")));
    assert_int_not_equal(column->type->id, HCS_TYPE_UNKNOWN);
    assert_string_equal(column->comment ? column->comment : "", text_at(expected, "comment"));
    assert_int_equal(column->flags, flags);
}

static void assert_table(const hcs_table *table, const json *expected)
{
    const json *columns = json_get(expected, "effectiveColumns");
    if (!columns || strstr(text_at(expected, "serde"), "OpenCSV"))
        columns = json_get(expected, "columns");
    const json *keys = json_get(expected, "partitionKeys");
    assert_int_equal(table->column_count, columns->size + keys->size);
    const hcs_column *const *column = table->columns;
    JSON_FOREACH(item, columns) {
        if (text_equal(columns->key, "effectiveColumns")) /* the stored names have lost their case */
            assert_string_equal((*column)->name, text_at(item, "name"));
        assert_column(*column++, item, 0);
    }
    JSON_FOREACH(item, keys)
        assert_column(*column++, item, HCS_COLUMN_PARTITION);

    static const char *const kinds[] = {"MANAGED_TABLE", "EXTERNAL_TABLE", "VIRTUAL_VIEW"};
    assert_string_equal(kinds[table->kind], text_at(expected, "type"));
    assert_string_equal(table->owner, text_at(expected, "owner"));
    assert_string_equal(table->comment ? table->comment : "",
                        text_at(json_get(expected, "parameters"), "comment"));
    assert_string_equal(table->view_text ? table->view_text : "", text_at(expected, "viewExpandedText"));
    const char *location = text_at(expected, "location");
    if (strstr(location, "PLACEHOLDER"))
        location = text_at(json_get(expected, "serdeParameters"), "path");
    assert_string_equal(table->location ? table->location : "", location);
    assert_int_equal(!!(table->flags & HCS_TABLE_BUCKETED),
                     json_integer(json_get(expected, "numBuckets"), 0) > 0);
    assert_int_equal(table->warning_count, 0);
}

static map *assert_converges(const char *corpus, int expected_ignored)
{
    map *tables = replay(corpus, expected_ignored);
    const char *text = read_file(corpus, "catalog.json");
    size_t count = 0;
    const json *catalog = json_get(json_parse(scope, text, strlen(text), &error), "tables");
    JSON_FOREACH(expected, catalog) {
        if (text_equal(text_at(expected, "type"), "INDEX_TABLE"))
            continue;
        const char *key = key_of(text_at(expected, "db"), text_at(expected, "name"));
        const hcs_change *change = map_get(tables, key);
        if (!change)
            fail_msg("%s is missing", key);
        else if (json_get(expected, "columns")->size) /* an Avro table of Hive 4 stores none */
            assert_table(change->table, expected);
        count++;
    }
    assert_int_equal(map_count(tables), count);
    return tables;
}

static const hcs_table *table_named(const map *tables, const char *key)
{
    return ((const hcs_change *)map_get(tables, key))->table;
}

TEST(retail)
{
    const map *tables = assert_converges("retail", 10);
    assert_string_equal(table_named(tables, "default.calendar")->format, "text");
    assert_string_equal(table_named(tables, "inventory.supplier_feed")->format, "csv");
    assert_string_equal(table_named(tables, "sales.orders")->format, "parquet");
    assert_null(table_named(tables, "sales.v_open_orders")->format);
}

TEST(spark)
{
    const map *tables = assert_converges("spark", 0);
    assert_string_equal(columns_of(table_named(tables, "lake.events_json")),
                        "Id bigint, Body string, *Region string, *Hr int");
    assert_string_equal(table_named(tables, "lake.raw_json")->format, "json");
    assert_string_equal(table_named(tables, "lake.hive_bucketed")->format, "orc");
}

TEST(hive4)
{
    const map *tables = assert_converges("hive4", 19);
    assert_int_equal(table_named(tables, "shop.returns")->flags,
                     HCS_TABLE_TRANSACTIONAL | HCS_TABLE_INSERT_ONLY);
    assert_int_equal(table_named(tables, "shop.orders")->flags & ~HCS_TABLE_BUCKETED,
                     HCS_TABLE_TRANSACTIONAL);
    assert_string_equal(table_named(tables, "shop.reviews")->format, "avro");
    assert_string_equal(columns_of(table_named(tables, "shop.reviews")), "id bigint, body string, stars int");
}

TEST(the_examples_in_the_manual)
{
    int count = 0;
    char *rest = read_file("../../docs", "records.md");
    while ((rest = strstr(rest, "\n{"))) {
        const char *record = ++rest;
        rest = strstr(rest, "}\n") + 1;
        assert_string_equal(decoded(mem_bytes(scope, record, (size_t)(rest - record)))->name->database,
                            "sales");
        count++;
    }
    assert_int_equal(count, 5);
}

RUN_TESTS(cmocka_unit_test(the_examples_in_the_manual), cmocka_unit_test(retail), cmocka_unit_test(spark),
          cmocka_unit_test(hive4))
