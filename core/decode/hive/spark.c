/* Spark's schema, which it keeps as JSON in a table's parameters, with its types as Hive writes them. */
#include "decode/hive/objects.h"

#include <string.h>

#include "base/text.h"

#define SCHEMA "spark.sql.sources.schema"

static bool render_type(buffer *out, const json *type, errbuf *error);

/*
 * Spark reads char and varchar as strings. What was declared is in the metadata, under Spark 3's key or 2's.
 * Metadata can outlive the type that it was written for, so it counts only where it can give a length.
 */
static bool render_field_type(buffer *out, const json *field, errbuf *error)
{
    const json *metadata = json_get(field, "metadata");
    const json *declared = json_get(metadata, "__CHAR_VARCHAR_TYPE_STRING");
    if (!declared)
        declared = json_get(metadata, "HIVE_TYPE_STRING");
    const json *type = json_get(field, "type");
    const bool may_hold_text = !json_text(type) || text_starts_with(type->text, "string");
    const bool gives_length = may_hold_text && json_text(declared) && strcasestr(declared->text, "char");
    return render_type(out, gives_length ? declared : type, error);
}

static const json *fields_of(const json *structure, errbuf *error)
{
    const json *fields = json_get(structure, "fields");
    if (!json_is(fields, JSON_ARRAY))
        return FAIL_WITH(NULL, error, "a struct has no list of fields");
    JSON_FOREACH(field, fields)
        if (!json_text(json_get(field, "name")))
            return FAIL_WITH(NULL, error, "a field has no name");
    return fields;
}

static bool render_members(buffer *out, const char *kind, const json *type, errbuf *error)
{
    if (text_equal(kind, "array"))
        return render_type(out, json_get(type, "elementType"), error);
    if (text_equal(kind, "map")) {
        const bool has_key = render_type(out, json_get(type, "keyType"), error);
        buffer_add_char(out, ',');
        return has_key && render_type(out, json_get(type, "valueType"), error);
    }
    const json *fields = fields_of(type, error);
    JSON_FOREACH(field, fields) {
        const json *name = json_get(field, "name");
        if (field != fields->items)
            buffer_add_char(out, ',');
        type_add_member_name(out, name->text, name->size);
        if (!render_field_type(out, field, error))
            return false;
    }
    return fields != NULL;
}

static bool render_type(buffer *out, const json *type, errbuf *error)
{
    if (json_is(type, JSON_STRING)) {
        buffer_add(out, type->text, type->size);
        return true;
    }
    const char *kind = json_text(json_get(type, "type"));
    if (!kind)
        return error_set(error, "a type is missing");
    if (text_equal(kind, "udt") && json_get(type, "sqlType"))
        return render_type(out, json_get(type, "sqlType"), error);

    buffer_add_text(out, kind);
    if (!text_is_any(kind, "struct", "array", "map"))
        return true;
    buffer_add_char(out, '<');
    const bool is_rendered = render_members(out, kind, type, error);
    buffer_add_char(out, '>');
    return is_rendered;
}

bool spark_read_schema(void *scratch, slice schema, column_list *out, errbuf *error)
{
    const json *root = json_parse(scratch, schema.data, schema.size, error);
    const json *fields = root ? fields_of(root, error) : NULL;
    arena texts = model_arena(scratch);
    buffer type = buffer_new(scratch);
    JSON_FOREACH(field, fields) {
        const slice name = slice_of_json(json_get(field, "name"));
        buffer_resize(&type, 0);
        if (!render_field_type(&type, field, error))
            return error_wrap(error, "field \"%.60s\"", name.data);
        column_list_add(scratch, out,
                        (raw_column){
                            .name = name,
                            .type = {arena_copy(&texts, type.data, type.size), type.size},
                            .comment = slice_of_json(json_get(json_get(field, "metadata"), "comment")),
                        });
    }
    return fields != NULL;
}

/* ---- The parameters. Spark cuts a long schema into parts, to fit the metastore's columns ---- */

/* The values of PREFIX0, PREFIX1 and so on, as many as the parameter `count_key` says. */
static slice *numbered(void *scratch, const thrift *parameters, const char *count_key, const char *prefix,
                       uint32_t *count, errbuf *error)
{
    const char *count_text = thrift_text(thrift_lookup(parameters, count_key));
    int64_t number = 0;
    if (count_text && (!text_to_integer(count_text, &number) || number < 0 || number > parameters->size))
        return FAIL_WITH(NULL, error, "%s is \"%.20s\", which is not how many there are", count_key,
                         count_text);
    *count = (uint32_t)number;
    slice *values = mem_array(scratch, slice, *count);
    for (uint32_t at = 0; at < thrift_count(parameters); at += 2) {
        const char *key = thrift_text(&parameters->items[at]);
        if (key && text_starts_with(key, prefix) && text_to_integer(key + strlen(prefix), &number) &&
            number >= 0 && number < *count)
            values[number] = slice_of_thrift(&parameters->items[at + 1]);
    }
    for (uint32_t at = 0; at < *count; at++)
        if (!values[at].data)
            return FAIL_WITH(NULL, error, "%s%u is missing", prefix, at);
    return values;
}

static bool read_fields(void *scratch, const thrift *parameters, column_list *out, errbuf *error)
{
    const slice whole = slice_of_thrift(thrift_lookup(parameters, SCHEMA));
    if (whole.data)
        return spark_read_schema(scratch, whole, out, error);
    if (!thrift_lookup(parameters, SCHEMA ".numParts"))
        return true;
    uint32_t count;
    const slice *parts = numbered(scratch, parameters, SCHEMA ".numParts", SCHEMA ".part.", &count, error);
    if (!parts)
        return false;
    buffer joined = buffer_new(scratch);
    for (uint32_t at = 0; at < count; at++)
        buffer_add(&joined, parts[at].data, parts[at].size);
    return spark_read_schema(scratch, (slice){joined.data, joined.size}, out, error);
}

bool spark_read_table(void *scratch, const thrift *parameters, table_schema *out, errbuf *error)
{
    if (!read_fields(scratch, parameters, &out->columns, error))
        return false;
    if (out->columns.count == 0)
        return true;
    uint32_t count;
    const slice *names =
        numbered(scratch, parameters, SCHEMA ".numPartCols", SCHEMA ".partCol.", &count, error);
    for (uint32_t at = 0; names && at < count; at++)
        column_list_add(scratch, &out->keys, (raw_column){.name = names[at]});
    return names != NULL;
}
