/* Tables as a metastore sends them, in the binary protocol. The corpus covers the JSON one. */
#include "decoding.h"

#include "base/thrift/thrift.h"

#define AVRO "org.apache.hadoop.hive.serde2.avro.AvroSerDe"
#define SCHEMA "spark.sql.sources.schema"
#define PROVIDER "spark.sql.sources.provider"

/* The lists hold names and types, or keys and values, by turns. */
typedef struct sample {
    const char *columns[7];
    const char *keys[3];
    const char *parameters[11];
    const char *serde;
    const char *type;
    const char *text;
} sample;

static uint32_t count_pairs(const char *const *texts)
{
    uint32_t count = 0;
    while (texts[2 * count])
        count++;
    return count;
}

static void put_fields(buffer *out, int16_t id, const char *const *texts)
{
    thrift_open_list(out, id, THRIFT_STRUCT, count_pairs(texts));
    for (; *texts; texts += 2) {
        thrift_put_text(out, 1, texts[0]);
        thrift_put_text(out, 2, texts[1]);
        thrift_close_struct(out);
    }
}

static const hcs_table *try_table(const sample *given)
{
    buffer out = buffer_new(scope);
    thrift_open_struct(&out, 7);
    put_fields(&out, 1, given->columns);
    thrift_open_struct(&out, 7);
    thrift_put_text(&out, 2, given->serde);
    thrift_close_struct(&out);
    thrift_close_struct(&out);
    put_fields(&out, 8, given->keys);
    buffer_add(&out, (uint8_t[]){THRIFT_MAP, 0, 9, THRIFT_STRING, THRIFT_STRING}, 5);
    thrift_put_integer(&out, THRIFT_ITEM, THRIFT_I32, count_pairs(given->parameters));
    for (const char *const *text = given->parameters; *text; text++)
        thrift_put_text(&out, THRIFT_ITEM, quoted(*text));
    thrift_put_text(&out, 10, given->text);
    thrift_put_text(&out, 12, given->type);
    thrift_close_struct(&out);

    hcs_change change = {0};
    const hcs_record record = {
        .format = HCS_FORMAT_TABLE, .data = (uint8_t *)out.data, .data_size = out.size};
    const bool is_read = decode_part(scope, &record, &change, &error);
    assert_int_equal(change.known, is_read ? HCS_PART_DEFINITION : 0);
    mem_free(out.data);
    return change.table;
}

#define TABLE(...) try_table(&(sample){__VA_ARGS__})
#define PLACEHOLDER .columns = {"col", "array<string>"}

static void assert_warned(const hcs_table *table, const char *columns, const char *warning)
{
    assert_string_equal(columns_of(table), columns);
    assert_int_equal(table->warning_count, 1);
    assert_contains(table->warnings[0], warning);
}

static void assert_incomplete(const hcs_table *table, const char *columns, const char *reason)
{
    assert_string_equal(columns_of(table), columns);
    assert_non_null(table->incomplete);
    assert_contains(table->incomplete, reason);
}

TEST(kinds_and_formats)
{
    assert_int_equal(TABLE(.type = "MANAGED_TABLE", .parameters = {"EXTERNAL", "true"})->kind,
                     HCS_TABLE_EXTERNAL);
    assert_int_equal(TABLE(.type = "EXTERNAL_TABLE", .parameters = {"EXTERNAL", "FALSE"})->kind,
                     HCS_TABLE_MANAGED);
    assert_int_equal(TABLE(.type = "MATERIALIZED_VIEW")->kind, HCS_TABLE_MATERIALIZED_VIEW);
    assert_int_equal(
        TABLE(.parameters = {"transactional", "TRUE", "transactional_properties", "INSERT_ONLY"})->flags,
        HCS_TABLE_TRANSACTIONAL | HCS_TABLE_INSERT_ONLY);
    assert_string_equal(TABLE(.parameters = {"table_type", "ICEBERG"})->format, "iceberg");
    assert_string_equal(TABLE(.parameters = {PROVIDER, "org.apache.hudi"})->format, "hudi");
    assert_string_equal(TABLE(.parameters = {"storage_handler", "a.HBaseStorageHandler"})->format, "hbase");
    assert_string_equal(TABLE(.serde = "org.apache.hive.hcatalog.data.JsonSerDe")->format, "json");
    assert_null(TABLE(.serde = "com.example.Mystery")->format);
}

TEST(text_that_is_not_utf8_is_mended_with_a_warning)
{
    assert_warned(TABLE(.columns = {"id", "int", "caf\xE9", "int"}), "id int, caf\uFFFD int",
                  "name of column 2");
}

TEST(spark_types)
{
    const hcs_table *table =
        TABLE(PLACEHOLDER,
              .parameters = {
                  PROVIDER, "json", SCHEMA ".numPartCols", "1", SCHEMA ".partCol.0", "day", SCHEMA,
                  "{'fields':[{'name':'Day','type':'date'},"
                  "{'name':'v','type':{'type':'udt','sqlType':{'type':'array','elementType':'double'}}},"
                  "{'name':'m','type':{'type':'map','keyType':'byte','valueType':"
                  "{'type':'struct','fields':[{'name':'a:b','type':'short'},{'name':'c','type':'void'}]}}},"
                  "{'name':'c','type':{'type':'array','elementType':'string'},"
                  "'metadata':{'__CHAR_VARCHAR_TYPE_STRING':'array<char(3)>'}},"
                  "{'name':'t','type':'time(6)'}]}"});
    assert_string_equal(columns_of(table), "v array<double>, m map<tinyint,struct<`a:b`:smallint,c:void>>, "
                                           "c array<char(3)>, t time, *Day date");
    assert_int_equal(table->columns[3]->type->id, HCS_TYPE_TIME);
}

TEST(hive_has_the_last_word_on_a_hive_table_that_spark_made)
{
    const char *schema = "{'fields':[{'name':'OrderId','type':'integer'}]}";
    assert_string_equal(
        columns_of(TABLE(.columns = {"orderid", "bigint", "note", "string"}, .parameters = {SCHEMA, schema})),
        "OrderId bigint, note string");
    assert_string_equal(columns_of(TABLE(.columns = {"orderid", "int", "note", "string"},
                                         .parameters = {PROVIDER, "orc", SCHEMA, schema})),
                        "OrderId int, note string");
}

TEST(a_broken_schema_is_an_error_unless_hive_has_the_columns)
{
    assert_null(TABLE(PLACEHOLDER, .parameters = {SCHEMA ".numParts", "2", SCHEMA ".part.0", "{"}));
    assert_contains(error.text, "spark.sql.sources.schema.part.1 is missing");
    assert_null(TABLE(PLACEHOLDER, .parameters = {SCHEMA ".numParts", "2000000000"}));
    assert_contains(error.text, "numParts is \"2000000000\"");
    assert_null(
        TABLE(.serde = AVRO, .parameters = {"avro.schema.literal", "{'fields':[{'name':'a','type':'b'}]}"}));
    assert_string_equal(error.text, "avro.schema.literal: field \"a\": the type \"b\" is not defined");
    assert_warned(TABLE(.columns = {"id", "int"}, .parameters = {SCHEMA, "{"}), "id int", "not valid JSON");
}

TEST(columns_that_are_kept_elsewhere_leave_it_incomplete)
{
    assert_incomplete(
        TABLE(PLACEHOLDER, .parameters = {PROVIDER, "DELTA", SCHEMA, "{'type':'struct','fields':[]}"}), "",
        "spark.databricks.delta.catalog.update.enabled");
    assert_incomplete(TABLE(PLACEHOLDER, .parameters = {PROVIDER, "jdbc"}), "", "no schema");
    assert_incomplete(
        TABLE(.columns = {"id", "int"}, .serde = AVRO,
              .parameters = {"avro.schema.literal", "none", "avro.schema.url", "hdfs:///t.avsc"}),
        "id int", "avro.schema.url");
}

TEST(avro_types)
{
    const hcs_table *table =
        TABLE(.columns = {"stale", "int"}, .keys = {"dt", "string"}, .serde = AVRO,
              .parameters = {
                  "avro.schema.literal",
                  "{'type':'record','name':'row','namespace':'shop','fields':["
                  "{'name':'Id','type':['null','long'],'doc':'The key'},"
                  "{'name':'u','type':['int','null','bytes']},"
                  "{'name':'p','type':{'type':'bytes','logicalType':'decimal','precision':9,'scale':2}},"
                  "{'name':'t','type':{'type':'long','logicalType':'timestamp-millis'}},"
                  "{'name':'v','type':{'type':'string','logicalType':'varchar','maxLength':'7'}},"
                  "{'name':'e','type':{'type':'enum','name':'colour','symbols':['red']}},"
                  "{'name':'a','type':{'type':'record','name':'geo.point','fields':[{'name':'x','type':'"
                  "float'}]}},"
                  "{'name':'b','type':{'type':'map','values':{'type':'array','items':'geo.point'}}},"
                  "{'name':'c','type':'colour'},{'name':'next','type':['null','shop.row']}]}"});
    assert_string_equal(
        columns_of(table),
        "Id bigint, u uniontype<int,binary>, p decimal(9,2), t timestamp, v varchar(7), e string, "
        "a struct<x:float>, b map<string,array<struct<x:float>>>, c string, next recursive record, "
        "*dt string");
    assert_string_equal(table->columns[0]->comment, "The key");
}

TEST(an_avro_schema_that_doubles_at_each_step_is_refused)
{
    buffer schema = buffer_new(scope);
    buffer_add_text(&schema, "{'fields':[{'name':'f','type':{'type':'fixed','name':'r0'}}");
    for (int at = 1; at < 40; at++)
        buffer_format(&schema,
                      ",{'name':'f%d','type':{'type':'record','name':'r%d','fields':"
                      "[{'name':'a','type':'r%d'},{'name':'b','type':'r%d'}]}}",
                      at, at, at - 1, at - 1);
    buffer_add_text(&schema, "]}");
    assert_null(TABLE(.serde = AVRO, .parameters = {"avro.schema.literal", schema.data}));
    assert_contains(error.text, "too large");
}

TEST(a_trino_view)
{
    const char *definition =
        quoted("{'originalSql':'SELECT 1','columns':[{'name':'a','type':'varchar','comment':'Who'},"
               "{'name':'b','type':'timestamp(3) with time zone'},{'name':'c','type':'map(varchar(3), "
               "array(real))'},"
               "{'name':'d','type':'row(\\'x y\\' integer,z "
               "decimal(4,1),bigint)'},{'name':'e','type':'array(int'}]}");
    buffer text = buffer_new(scope);
    buffer_add_text(&text, "/* Presto View: ");
    buffer_add_base64(&text, definition, strlen(definition));
    buffer_add_text(&text, " */");
    const hcs_table *view = TABLE(.columns = {"dummy", "string"}, .type = "VIRTUAL_VIEW", .text = text.data,
                                  .parameters = {"presto_view", "true", "comment", "Presto View"});
    assert_string_equal(columns_of(view),
                        "a string, b timestamp with local time zone, c map<varchar(3),array<float>>, "
                        "d struct<x y:int,z:decimal(4,1),field2:bigint>, e array(int");
    assert_string_equal(view->view_text, "SELECT 1");
    assert_string_equal(view->columns[0]->comment, "Who");
    assert_null(view->comment);

    assert_null(TABLE(.columns = {"dummy", "string"}, .text = "/* Presto View: ? */",
                      .parameters = {"presto_view", "true"}));
    assert_contains(error.text, "base64");
}

RUN_TESTS(cmocka_unit_test(kinds_and_formats),
          cmocka_unit_test(text_that_is_not_utf8_is_mended_with_a_warning), cmocka_unit_test(spark_types),
          cmocka_unit_test(hive_has_the_last_word_on_a_hive_table_that_spark_made),
          cmocka_unit_test(a_broken_schema_is_an_error_unless_hive_has_the_columns),
          cmocka_unit_test(columns_that_are_kept_elsewhere_leave_it_incomplete), cmocka_unit_test(avro_types),
          cmocka_unit_test(an_avro_schema_that_doubles_at_each_step_is_refused),
          cmocka_unit_test(a_trino_view))
