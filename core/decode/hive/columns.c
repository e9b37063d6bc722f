/*
 * Finds a table's true columns. Those that Hive stores may be a placeholder or a stale copy of a schema that
 * Spark, Flink, Avro or Trino keeps in the table's parameters, or of one that only its serde can work out.
 */
#include "decode/hive/objects.h"

#include <stdlib.h>
#include <string.h>
#include <unicase.h>

#include "base/text.h"

enum {
    FIELD_NAME = 1,
    FIELD_TYPE = 2,
    FIELD_COMMENT = 3,
};

/* What Hive writes where a serde gave a column no comment, and where it does not store the serde's type. */
static const char filler_comment[] = "from deserializer";
static const char filler_type[] = "<derived from deserializer>";

bool parameter_is(const thrift *parameters, const char *key, const char *value)
{
    const char *text = thrift_text(thrift_lookup(parameters, key));
    return text && strcasecmp(text, value) == 0;
}

/* ---- Lists of columns ---- */

typedef struct index_entry {
    const char *key;
    raw_column *column;
} index_entry;

/* Finds columns by name, in any case. */
typedef struct column_index {
    void *scratch;
    index_entry *sorted;
    uint32_t count;
} column_index;

static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

/* Hive stores a name in lower case, by Unicode's full rules. ASCII is left to strcasecmp(). */
static const char *key_of(void *scratch, const raw_column *column)
{
    const char *name = column->name.data ? column->name.data : "";
    if (is_ascii(name))
        return name;
    size_t size;
    uint8_t *lower = u8_tolower((const uint8_t *)name, strlen(name), NULL, NULL, NULL, &size);
    const char *key = lower ? mem_bytes(scratch, lower, size) : name;
    free(lower);
    return key;
}

static int compare_keys(const void *left, const void *right)
{
    return strcasecmp(((const index_entry *)left)->key, ((const index_entry *)right)->key);
}

static column_index index_of(void *scratch, const column_list *list)
{
    const column_index index = {scratch, mem_array(scratch, index_entry, list->count), list->count};
    for (uint32_t at = 0; at < list->count; at++)
        index.sorted[at] = (index_entry){key_of(scratch, &list->items[at]), &list->items[at]};
    qsort(index.sorted, index.count, sizeof(*index.sorted), compare_keys);
    return index;
}

static raw_column *namesake(column_index index, const raw_column *column)
{
    const index_entry sought = {key_of(index.scratch, column)};
    const index_entry *found = bsearch(&sought, index.sorted, index.count, sizeof(sought), compare_keys);
    return found ? found->column : NULL;
}

/* Kafka Connect, crawlers, Spark and Flink list a partition key among the columns too. It goes last, once. */
static bool use_schema(raw_table *raw, table_schema schema)
{
    raw->columns = schema.columns;
    if (schema.keys.count == 0)
        return true;
    const column_index keys = index_of(raw->scratch, &schema.keys);
    raw->columns.count = 0;
    for (uint32_t at = 0; at < schema.columns.count; at++) {
        const raw_column column = schema.columns.items[at];
        raw_column *key = namesake(keys, &column);
        if (!key)
            raw->columns.items[raw->columns.count++] = column;
        else if (!key->type.data)
            *key = column;
        else if (!key->comment.data)
            key->comment = column.comment;
    }
    for (uint32_t at = 0; at < schema.keys.count; at++) {
        schema.keys.items[at].flags = HCS_COLUMN_PARTITION;
        column_list_add(raw->scratch, &raw->columns, schema.keys.items[at]);
    }
    return true;
}

/* ---- What Hive stores ---- */

static bool is_filler(slice text, const char *filler)
{
    return slice_equal(text, slice_of_text(filler));
}

static column_list read_fields(void *scratch, const thrift *fields)
{
    column_list list = {mem_array(scratch, raw_column, thrift_count(fields))};
    THRIFT_FOREACH(field, fields) {
        const slice comment = slice_of_thrift(thrift_get(field, FIELD_COMMENT));
        list.items[list.count++] = (raw_column){
            .name = slice_of_thrift(thrift_get(field, FIELD_NAME)),
            .type = slice_of_thrift(thrift_get(field, FIELD_TYPE)),
            .comment = comment.size && !is_filler(comment, filler_comment) ? comment : (slice){0},
        };
    }
    return list;
}

static bool begins_with(const thrift *fields, const char *name, const char *type)
{
    const thrift *field = thrift_first(fields);
    return text_equal(thrift_text(thrift_get(field, FIELD_NAME)), name) &&
           text_equal(thrift_text(thrift_get(field, FIELD_TYPE)), type);
}

/* These are the columns of an Avro table whose schema Hive could not load. */
static bool is_avro_error(const thrift *fields)
{
    return begins_with(fields, "error_error_error_error_error_error_error", "string");
}

static bool has_spark_schema(const stored_table *stored)
{
    return thrift_lookup(stored->parameters, "spark.sql.sources.schema") ||
           thrift_lookup(stored->parameters, "spark.sql.sources.schema.numParts");
}

/* A user may call a column `col` or `dummy` too, so it takes a second sign. */
static bool begins_with_placeholder(const stored_table *stored)
{
    const bool is_alone = thrift_count(stored->columns) == 1;
    if (is_alone && begins_with(stored->columns, "dummy", "string"))
        return parameter_is(stored->parameters, "presto_view", "true");
    if (!begins_with(stored->columns, "col", "array<string>"))
        return false;
    const thrift *comment = thrift_get(thrift_first(stored->columns), FIELD_COMMENT);
    const bool is_filled_in = is_filler(slice_of_thrift(comment), filler_comment);
    if (stored->provider || has_spark_schema(stored) ||
        parameter_is(stored->parameters, "table_type", "delta"))
        return is_alone || is_filled_in;
    return is_alone && (is_filled_in || !serde_takes_declared_columns(stored->serde));
}

static void drop_first(column_list *columns)
{
    memmove(columns->items, columns->items + 1, --columns->count * sizeof(raw_column));
}

/* Without any placeholder. */
static table_schema read_stored(void *scratch, const stored_table *stored)
{
    table_schema hive = {read_fields(scratch, stored->columns), read_fields(scratch, stored->partition_keys)};
    if (is_avro_error(stored->columns))
        hive.columns.count = 0;
    else if (begins_with_placeholder(stored))
        drop_first(&hive.columns);
    if (text_ends_with(stored->serde, "OpenCSVSerde")) /* it reads every column as a string */
        for (uint32_t at = 0; at < hive.columns.count; at++)
            if (is_filler(hive.columns.items[at].type, filler_type))
                hive.columns.items[at].type = slice_of_text("string");
    return hive;
}

static bool lacks_types(const column_list *columns)
{
    for (uint32_t at = 0; at < columns->count; at++)
        if (is_filler(columns->items[at].type, filler_type))
            return true;
    return false;
}

static slice setting(const stored_table *stored, const char *key)
{
    slice value = slice_of_thrift(thrift_lookup(stored->parameters, key));
    if (!value.data)
        value = slice_of_thrift(thrift_lookup(stored->serde_parameters, key));
    return value.size && !text_equal(value.data, "none") ? value : (slice){0};
}

static bool is_avro(const stored_table *stored)
{
    return !stored->provider && text_ends_with(stored->serde, "AvroSerDe");
}

/* Why the stored columns are not the whole truth, or NULL if there is no sign of that. */
static const char *doubt_about(const stored_table *stored, const raw_table *raw, const column_list *columns)
{
    if (is_avro(stored) && setting(stored, "avro.schema.url").data)
        return "its columns are in the file at avro.schema.url";
    if (columns->count > 0 && !lacks_types(columns) &&
        (serde_takes_declared_columns(stored->serde) || !setting(stored, "serialization.class").data))
        return NULL;
    const char *delta_error = setting(stored, "delta.catalogUpdateError").data;
    if (delta_error)
        return mem_format(raw->scratch, "Delta could not copy its columns to the metastore: %.200s",
                          delta_error);
    if (text_equal(raw->format.data, "delta"))
        return "the columns of this Delta table are only in its own log; Delta copies them to the metastore "
               "if Spark sets spark.databricks.delta.catalog.update.enabled to true";
    if (stored->provider)
        return "Spark stored no schema for this table";
    if (serde_is_native(stored->serde))
        return "the metastore does not hold its columns";
    return mem_format(raw->scratch, "only its serde, %.200s, knows its columns", stored->serde);
}

static bool use_stored(const stored_table *stored, raw_table *raw, table_schema hive)
{
    raw->incomplete = slice_of_text(doubt_about(stored, raw, &hive.columns));
    if (raw->incomplete.data ? !serde_is_native(stored->serde) : !serde_takes_declared_columns(stored->serde))
        raw->flags |= HCS_TABLE_SERDE_COLUMNS;
    return use_schema(raw, hive);
}

/* A schema that cannot be read is an error only where the stored columns are no use. */
static bool fall_back(const stored_table *stored, raw_table *raw, table_schema hive, const char *schema,
                      errbuf *error)
{
    if (hive.columns.count == 0)
        return error_wrap(error, "%s", schema);
    raw_table_warn(raw, "%s cannot be read (%s), so the columns are those that Hive stores", schema,
                   error->text);
    return use_stored(stored, raw, hive);
}

/* ---- Spark ---- */

static bool is_widened(arena *types, slice in_hive, slice in_spark)
{
    if (!in_hive.data || text_equal(in_hive.data, in_spark.data))
        return false;
    errbuf past_limit; /* it is reported when the table is finished */
    const hcs_type *wider = type_parse(types, in_hive.data, &past_limit);
    const hcs_type *than = type_parse(types, in_spark.data, &past_limit);
    return wider && than && type_is_wider(wider, than);
}

/*
 * Gives Hive's columns what Spark's copy adds: the case of the names, and for one of Spark's own tables the
 * types that Hive lacks, such as a timestamp for Hudi's bigint. Returns how many of them Spark lacks.
 */
static uint32_t refine(void *scratch, column_list *columns, column_index spark, bool is_sparks)
{
    arena types = model_arena(scratch);
    uint32_t strangers = 0;
    for (uint32_t at = 0; at < columns->count; at++) {
        raw_column *column = &columns->items[at];
        const raw_column *field = column->name.data ? namesake(spark, column) : NULL;
        strangers += !field;
        if (!field)
            continue;
        column->name = field->name;
        if (is_sparks ? !is_widened(&types, column->type, field->type) : is_filler(column->type, filler_type))
            column->type = field->type;
        if (is_sparks && field->comment.data)
            column->comment = field->comment;
    }
    return strangers;
}

static column_list joined(void *scratch, column_list first, column_list second)
{
    for (uint32_t at = 0; at < second.count; at++)
        column_list_add(scratch, &first, second.items[at]);
    return first;
}

/*
 * Hudi's sync and Hive's own ALTER TABLE leave Spark's copy as it was, so either side may have columns that
 * the other lacks. The order is Hive's, in which Hive answers, unless Spark's list is the only full one.
 */
static column_list unite(void *scratch, table_schema hive, column_list fields, bool hive_has_more)
{
    const column_index columns = index_of(scratch, &hive.columns);
    const column_index keys = index_of(scratch, &hive.keys);
    column_list in_spark_order = {0};
    column_list only_in_spark = {0};
    for (uint32_t at = 0; at < fields.count; at++) {
        const raw_column *field = &fields.items[at];
        const raw_column *column = namesake(columns, field);
        const bool is_shared = column && text_equal(column->name.data, field->name.data);
        if (namesake(keys, field))
            continue;
        column_list_add(scratch, &in_spark_order, is_shared ? *column : *field);
        if (!is_shared)
            column_list_add(scratch, &only_in_spark, *field);
    }
    if (only_in_spark.count > 0 && !hive_has_more)
        return in_spark_order;
    /* With none in common, Hive's are those that were added after a placeholder. */
    return only_in_spark.count == in_spark_order.count ? joined(scratch, only_in_spark, hive.columns)
                                                       : joined(scratch, hive.columns, only_in_spark);
}

static bool use_spark(const stored_table *stored, raw_table *raw, table_schema hive, table_schema spark)
{
    /* Of a table in one of Hive's formats, or Iceberg's, Spark's schema is a copy that may be stale. */
    const bool is_sparks =
        hive.columns.count == 0 || (stored->provider && !text_equal(raw->format.data, "iceberg"));
    const column_index fields = index_of(raw->scratch, &spark.columns);
    /* That Spark knows no such column is a sign of the placeholder too. */
    if (is_sparks && hive.columns.count == thrift_count(stored->columns) &&
        begins_with(stored->columns, "col", "array<string>") && !namesake(fields, hive.columns.items))
        drop_first(&hive.columns);
    const bool hive_has_more = refine(raw->scratch, &hive.columns, fields, is_sparks) > 0;
    refine(raw->scratch, &hive.keys, fields, is_sparks);
    if (!is_sparks)
        return use_stored(stored, raw, hive);
    /* Hive knows the partition keys only if it tracks the partitions. */
    const table_schema both = {unite(raw->scratch, hive, spark.columns, hive_has_more),
                               hive.keys.count ? hive.keys : spark.keys};
    return stored->provider ? use_schema(raw, both) : use_stored(stored, raw, both);
}

/* ---- Flink ---- */

static bool use_flink(const stored_table *stored, raw_table *raw, table_schema hive, table_schema flink)
{
    if (!raw->comment.data)
        raw->comment = setting(stored, "flink.comment");
    /* The storage descriptor is a filler too. */
    slice format = setting(stored, "flink.connector");
    if (text_equal(format.data, "filesystem"))
        format = setting(stored, "flink.format");
    arena texts = model_arena(raw->scratch);
    raw->format = slice_of_text(model_lower_text(&texts, format));
    return use_schema(raw, (table_schema){flink.columns, hive.keys.count ? hive.keys : flink.keys});
}

/* ---- The choice ---- */

bool columns_find(const stored_table *stored, raw_table *raw, errbuf *error)
{
    const table_schema hive = read_stored(raw->scratch, stored);
    if (parameter_is(stored->parameters, "presto_view", "true"))
        return trino_read_view(raw->scratch, stored->original_text, raw, error) ||
               fall_back(stored, raw, hive, "Trino's definition of the view", error);

    table_schema other = {0};
    if (is_avro(stored)) {
        const slice literal = setting(stored, "avro.schema.literal");
        if (literal.data && !avro_read_schema(raw->scratch, literal, &other.columns, error))
            return fall_back(stored, raw, hive, "avro.schema.literal", error);
        if (literal.data)
            return use_schema(raw, (table_schema){other.columns, hive.keys});
    }
    if (!spark_read_table(raw->scratch, stored->parameters, &other, error))
        return fall_back(stored, raw, hive, "Spark's schema", error);
    if (other.columns.count > 0)
        return use_spark(stored, raw, hive, other);
    if (hive.columns.count == 0 && !flink_read_table(raw->scratch, stored->parameters, &other, error))
        return error_wrap(error, "Flink's schema");
    return other.columns.count > 0 ? use_flink(stored, raw, hive, other) : use_stored(stored, raw, hive);
}

/* ---- What the serde says ---- */

bool columns_use_fields(void *scratch, arena *model, const thrift *fields, hcs_change *change, errbuf *error)
{
    const hcs_table *before = change->table;
    if (!before)
        return error_set(error, "the table's fields came without its definition");
    table_schema serde = {read_fields(scratch, fields)};
    if (serde.columns.count == 0 || lacks_types(&serde.columns) || is_avro_error(fields) ||
        (serde.columns.count == 1 && begins_with(fields, "col", "array<string>")))
        return error_set(error, "get_fields gave no true columns either");

    /* A serde knows nothing of the comments that were declared. */
    column_list declared = {0};
    for (uint32_t at = 0; at < before->column_count; at++) {
        const hcs_column *column = before->columns[at];
        column_list_add(scratch, column->flags & HCS_COLUMN_PARTITION ? &serde.keys : &declared,
                        (raw_column){slice_of_text(column->name), slice_of_text(column->type->text),
                                     slice_of_text(column->comment)});
    }
    const column_index known = index_of(scratch, &declared);
    for (uint32_t at = 0; at < serde.columns.count; at++) {
        raw_column *column = &serde.columns.items[at];
        const raw_column *same = namesake(known, column);
        if (same && !column->comment.data)
            column->comment = same->comment;
    }

    raw_table raw = {.scratch = scratch};
    hcs_change found = {0};
    if (!use_schema(&raw, serde) || !raw_table_finish(&raw, model, &found, error))
        return false;
    hcs_table *after = arena_copy(model, before, sizeof(*before));
    after->columns = found.table->columns;
    after->column_count = found.table->column_count;
    after->incomplete = NULL;
    change->table = after;
    change->known |= HCS_PART_FIELDS;
    return true;
}
