/* Reads a table's kind, format and location from its Table struct. columns.c finds its columns. */
#include "decode/hive/objects.h"

#include <string.h>

#include "base/text.h"

/* Field ids, from hive_metastore.thrift. */
enum {
    TABLE_NAME = 1,
    TABLE_DATABASE = 2,
    TABLE_OWNER = 3,
    TABLE_STORAGE = 7,
    TABLE_PARTITION_KEYS = 8,
    TABLE_PARAMETERS = 9,
    TABLE_ORIGINAL_TEXT = 10,
    TABLE_EXPANDED_TEXT = 11,
    TABLE_TYPE = 12,
    TABLE_CATALOG = 17,

    STORAGE_COLUMNS = 1,
    STORAGE_LOCATION = 2,
    STORAGE_INPUT_FORMAT = 3,
    STORAGE_BUCKETS = 6,
    STORAGE_SERDE = 7,

    SERDE_LIBRARY = 2,
    SERDE_PARAMETERS = 3,
};

bool table_read_name(const void *owner, const thrift *object, hcs_name *out, errbuf *error)
{
    const slice table = slice_of_thrift(thrift_get(object, TABLE_NAME));
    return model_name(owner, slice_of_thrift(thrift_get(object, TABLE_DATABASE)), &table, out, error);
}

const char *table_catalog(const thrift *object)
{
    return thrift_text(thrift_get(object, TABLE_CATALOG));
}

static const char *text_or_empty(const thrift *string)
{
    return thrift_is(string, THRIFT_STRING) ? string->text : "";
}

static slice unless_empty(const thrift *string)
{
    return thrift_is(string, THRIFT_STRING) && string->size ? slice_of_thrift(string) : (slice){0};
}

static stored_table read_stored(const thrift *object)
{
    const thrift *storage = thrift_get(object, TABLE_STORAGE);
    const thrift *serde = thrift_get(storage, STORAGE_SERDE);
    const thrift *parameters = thrift_get(object, TABLE_PARAMETERS);
    const char *provider = thrift_text(thrift_lookup(parameters, "spark.sql.sources.provider"));
    return (stored_table){
        .columns = thrift_get(storage, STORAGE_COLUMNS),
        .partition_keys = thrift_get(object, TABLE_PARTITION_KEYS),
        .parameters = thrift_is(parameters, THRIFT_MAP) ? parameters : NULL,
        .serde_parameters = thrift_get(serde, SERDE_PARAMETERS),
        .serde = text_or_empty(thrift_get(serde, SERDE_LIBRARY)),
        .input_format = text_or_empty(thrift_get(storage, STORAGE_INPUT_FORMAT)),
        .provider = provider && strcasecmp(provider, "hive") != 0 ? provider : NULL,
        .original_text = unless_empty(thrift_get(object, TABLE_ORIGINAL_TEXT)),
    };
}

static uint32_t kind_of(const char *type, const stored_table *stored)
{
    if (text_equal(type, "VIRTUAL_VIEW"))
        return HCS_TABLE_VIEW;
    if (text_equal(type, "MATERIALIZED_VIEW"))
        return HCS_TABLE_MATERIALIZED_VIEW;
    if (text_equal(type, "INDEX_TABLE"))
        return HCS_TABLE_INDEX;
    /* The event that sets or clears EXTERNAL still has the type from before. */
    if (parameter_is(stored->parameters, "EXTERNAL", "true"))
        return HCS_TABLE_EXTERNAL;
    return text_equal(type, "EXTERNAL_TABLE") && !parameter_is(stored->parameters, "EXTERNAL", "false")
               ? HCS_TABLE_EXTERNAL
               : HCS_TABLE_MANAGED;
}

static uint32_t flags_of(const thrift *storage, const stored_table *stored)
{
    uint32_t flags = thrift_integer(thrift_get(storage, STORAGE_BUCKETS), 0) > 0 ? HCS_TABLE_BUCKETED : 0;
    if (!parameter_is(stored->parameters, "transactional", "true"))
        return flags;
    if (parameter_is(stored->parameters, "transactional_properties", "insert_only"))
        flags |= HCS_TABLE_INSERT_ONLY;
    return flags | HCS_TABLE_TRANSACTIONAL;
}

static const char *format_of_class(const char *class_name)
{
    static const char *const signs[][2] = {
        {"Iceberg", "iceberg"}, {"Paimon", "paimon"},
        {"Hoodie", "hudi"},     {"Delta", "delta"},
        {"HBase", "hbase"},     {"Kafka", "kafka"},
        {"Jdbc", "jdbc"},       {"Kudu", "kudu"},
        {"Druid", "druid"},     {"Parquet", "parquet"},
        {"Orc", "orc"},         {"Avro", "avro"},
        {"CSV", "csv"},         {"Json", "json"},
        {"RCFile", "rcfile"},   {"SequenceFile", "sequencefile"},
        {"TextInput", "text"},
    };
    const char *simple_name = strrchr(class_name, '.');
    for (size_t at = 0; *class_name && at < COUNT_OF(signs); at++)
        if (strstr(simple_name ? simple_name : class_name, signs[at][0]))
            return signs[at][1];
    return NULL;
}

static const char *format_of(void *scratch, const stored_table *stored)
{
    static const char *const table_types[] = {"iceberg", "paimon", "delta", "hudi"};
    const char *table_type = thrift_text(thrift_lookup(stored->parameters, "table_type"));
    for (size_t at = 0; table_type && at < COUNT_OF(table_types); at++)
        if (strcasecmp(table_type, table_types[at]) == 0)
            return table_types[at];
    if (stored->provider) { /* a short name, or a package such as org.apache.hudi */
        const char *dot = strrchr(stored->provider, '.');
        return text_lower(scratch, dot ? dot + 1 : stored->provider);
    }
    const char *handler = text_or_empty(thrift_lookup(stored->parameters, "storage_handler"));
    if (*handler)
        return format_of_class(handler);
    /* Text files may hold CSV or JSON, which only the serde tells. */
    const char *of_files = format_of_class(stored->input_format);
    const char *of_rows = of_files && !text_equal(of_files, "text") ? NULL : format_of_class(stored->serde);
    return of_rows ? of_rows : of_files;
}

static slice location_of(const thrift *storage, const stored_table *stored)
{
    const slice location = unless_empty(thrift_get(storage, STORAGE_LOCATION));
    if (location.data && !text_ends_with(location.data, "-__PLACEHOLDER__"))
        return location;
    return unless_empty(thrift_lookup(stored->serde_parameters, "path"));
}

bool table_decode(void *scratch, arena *model, const thrift *object, hcs_change *change, errbuf *error)
{
    const thrift *storage = thrift_get(object, TABLE_STORAGE);
    const stored_table stored = read_stored(object);
    if (!thrift_is(storage, THRIFT_STRUCT) && !stored.original_text.data)
        return error_set(error, "the table has no storage descriptor, and so no columns");
    raw_table raw = {
        .scratch = scratch,
        .kind = kind_of(thrift_text(thrift_get(object, TABLE_TYPE)), &stored),
        .flags = flags_of(storage, &stored),
        .comment = unless_empty(thrift_lookup(stored.parameters, "comment")),
        .owner = unless_empty(thrift_get(object, TABLE_OWNER)),
        .view_text = unless_empty(thrift_get(object, TABLE_EXPANDED_TEXT)),
    };
    if (!raw.view_text.data)
        raw.view_text = stored.original_text;
    if (raw.kind != HCS_TABLE_VIEW) {
        raw.location = location_of(storage, &stored);
        raw.format = slice_of_text(format_of(scratch, &stored));
    }
    return columns_find(&stored, &raw, error) && raw_table_finish(&raw, model, change, error);
}
