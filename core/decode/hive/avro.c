/*
 * Avro's types as Hive's AvroSerDe presents them. Two are read as Avro means them, where Hive gives only how
 * they are stored: a decimal in a `fixed`, and in older versions timestamp-micros.
 */
#include "decode/hive/objects.h"

#include <inttypes.h>
#include <string.h>

#include "base/bounds.h"
#include "base/map.h"
#include "base/text.h"

enum {
    MAX_NAME_BYTES = 1000,
    MAX_STEPS = 2 * LIMIT_VALUES,
};

typedef struct named_type {
    const json *definition;
    const char *space; /* its namespace */
    bool is_open;      /* it is being rendered, so a reference to it is a cycle */
} named_type;

typedef struct renderer {
    void *scratch;
    map *named; /* by full name */
    buffer out;
    buffer full_name;
    /* References let a small schema stand for a vast type, so the work is bounded as well as the input. */
    size_t steps;
    errbuf *error;
} renderer;

static bool add(renderer *self, const char *text)
{
    buffer_add_text(&self->out, text);
    return true;
}

static bool spend(renderer *self, size_t steps)
{
    self->steps += steps;
    return (self->steps <= MAX_STEPS && self->out.size <= LIMIT_TYPE_BYTES) ||
           error_set(self->error, "its types are too large once their names are expanded");
}

/* Lasts until the next call. NULL if it is too long to be anyone's. */
static const char *full_name(renderer *self, const char *space, const char *name)
{
    if (strnlen(space, MAX_NAME_BYTES) + strnlen(name, MAX_NAME_BYTES) >= MAX_NAME_BYTES)
        return NULL;
    buffer_resize(&self->full_name, 0);
    buffer_format(&self->full_name, "%s.%s", space, name);
    return *space && !strchr(name, '.') ? self->full_name.data : name;
}

/* Notes a record, an enum or a fixed, and moves *space to the namespace inside it. */
static named_type *define(renderer *self, const json *type, const char **space)
{
    const char *name = json_text(json_get(type, "name"));
    const char *own_space = json_text(json_get(type, "namespace"));
    name = full_name(self, own_space ? own_space : *space, name ? name : "");
    if (!name)
        return FAIL_WITH(NULL, self->error, "a name is longer than %d bytes", MAX_NAME_BYTES);
    named_type *named = map_get(self->named, name);
    if (!named) {
        const char *dot = strrchr(name, '.');
        named = mem_new(self->scratch, named_type);
        named->definition = type;
        named->space = mem_bytes(named, name, dot ? (size_t)(dot - name) : 0);
        map_put(self->named, name, named);
    }
    *space = named->space;
    return named;
}

static bool render(renderer *self, const json *type, const char *space, int depth);

static bool render_name(renderer *self, const char *name, const char *space, int depth)
{
    static const char *const primitives[][2] = {
        {"null", "void"},   {"boolean", "boolean"}, {"int", "int"},      {"long", "bigint"},
        {"float", "float"}, {"double", "double"},   {"bytes", "binary"}, {"string", "string"},
    };
    for (size_t at = 0; at < COUNT_OF(primitives); at++)
        if (text_equal(name, primitives[at][0]))
            return add(self, primitives[at][1]);

    const char *full = full_name(self, space, name);
    const named_type *named = full ? map_get(self->named, full) : NULL;
    if (full && !named)
        named = map_get(self->named, name);
    if (!named)
        return error_set(self->error, "the type \"%.60s\" is not defined", name);
    return named->is_open ? add(self, "recursive record")
                          : render(self, named->definition, named->space, depth);
}

static bool is_null(const json *type)
{
    return text_equal(json_text(json_is(type, JSON_OBJECT) ? json_get(type, "type") : type), "null");
}

static bool render_union(renderer *self, const json *branches, const char *space, int depth)
{
    uint32_t count = 0;
    JSON_FOREACH(branch, branches) {
        if (!spend(self, json_is(branch, JSON_OBJECT) ? branch->size : 0))
            return false;
        count += !is_null(branch);
    }
    if (count == 0)
        return add(self, "void");
    const char *separator = count > 1 ? "uniontype<" : "";
    JSON_FOREACH(branch, branches) {
        if (is_null(branch))
            continue;
        if (!add(self, separator) || !render(self, branch, space, depth))
            return false;
        separator = ",";
    }
    return add(self, count > 1 ? ">" : "");
}

static const json *fields_of(renderer *self, const json *record)
{
    const json *fields = json_get(record, "fields");
    bool is_whole = json_is(fields, JSON_ARRAY);
    JSON_FOREACH(field, fields)
        is_whole = is_whole && spend(self, field->size) && json_text(json_get(field, "name"));
    if (!is_whole && spend(self, 0))
        error_set(self->error, "a record has no list of fields with names");
    return is_whole ? fields : NULL;
}

static bool render_record(renderer *self, const json *record, const char *space, int depth)
{
    const json *fields = fields_of(self, record);
    named_type *named = fields ? define(self, record, &space) : NULL;
    if (!named)
        return false;
    named->is_open = true;
    add(self, "struct<");
    JSON_FOREACH(field, fields) {
        const json *name = json_get(field, "name");
        add(self, field == fields->items ? "" : ",");
        type_add_member_name(&self->out, name->text, name->size);
        if (!render(self, json_get(field, "type"), space, depth))
            return false;
    }
    named->is_open = false;
    return add(self, ">");
}

/* Hive's own schemas put some numbers in quotes. */
static int64_t property(const json *type, const char *key)
{
    const json *value = json_get(type, key);
    int64_t number;
    return value && value->text && value->size < 20 && text_to_integer(value->text, &number) ? number : 0;
}

/* False if there is no logical type that Hive has a type for. One on the wrong `kind` counts for nothing. */
static bool render_logical(renderer *self, const json *type, const char *kind)
{
    const char *logical = json_text(json_get(type, "logicalType"));
    if (text_is_any(logical, "decimal", "DECIMAL") && text_is_any(kind, "bytes", "fixed"))
        buffer_format(&self->out, "decimal(%" PRId64 ",%" PRId64 ")", property(type, "precision"),
                      property(type, "scale"));
    else if (text_is_any(logical, "char", "varchar", "CHAR", "VARCHAR") && text_equal(kind, "string"))
        buffer_format(&self->out, "%s(%" PRId64 ")", logical, property(type, "maxLength"));
    else if (text_equal(logical, "date") && text_equal(kind, "int"))
        add(self, "date");
    else if (text_is_any(logical, "timestamp-millis", "timestamp-micros") && text_equal(kind, "long"))
        add(self, "timestamp");
    else
        return false;
    return true;
}

static bool render(renderer *self, const json *type, const char *space, int depth)
{
    if (!type)
        return error_set(self->error, "a type is missing");
    if (++depth > LIMIT_NESTING)
        return error_set(self->error, "a type is nested more than %d deep", LIMIT_NESTING);
    if (!spend(self, type->type == JSON_STRING ? 1 : 1 + type->size))
        return false;
    if (type->type == JSON_STRING)
        return render_name(self, type->text, space, depth);
    if (type->type == JSON_ARRAY)
        return render_union(self, type, space, depth);

    const char *kind = json_text(json_get(type, "type"));
    if (text_equal(kind, "record") || text_equal(kind, "error"))
        return render_record(self, type, space, depth);
    if (text_equal(kind, "array"))
        return add(self, "array<") && render(self, json_get(type, "items"), space, depth) && add(self, ">");
    if (text_equal(kind, "map"))
        return add(self, "map<string,") && render(self, json_get(type, "values"), space, depth) &&
               add(self, ">");
    if (text_equal(kind, "enum"))
        return define(self, type, &space) && add(self, "string");
    if (text_equal(kind, "fixed"))
        return define(self, type, &space) && (render_logical(self, type, kind) || add(self, "binary"));
    return render_logical(self, type, kind) || render(self, json_get(type, "type"), space, depth);
}

bool avro_read_schema(void *scratch, slice schema, column_list *out, errbuf *error)
{
    renderer self = {scratch, map_new(scratch), buffer_new(scratch), buffer_new(scratch), .error = error};
    const char *space = "";
    const json *root = json_parse_commented(scratch, schema.data, schema.size, error);
    const json *fields = root ? fields_of(&self, root) : NULL;
    named_type *named = fields ? define(&self, root, &space) : NULL;
    if (!named)
        return false;
    named->is_open = true;

    arena texts = model_arena(scratch);
    JSON_FOREACH(field, fields) {
        const slice name = slice_of_json(json_get(field, "name"));
        buffer_resize(&self.out, 0);
        if (!render(&self, json_get(field, "type"), space, 0) || !spend(&self, self.out.size / 16))
            return error_wrap(error, "field \"%.60s\"", name.data);
        column_list_add(scratch, out,
                        (raw_column){
                            .name = name,
                            .type = {arena_copy(&texts, self.out.data, self.out.size), self.out.size},
                            .comment = slice_of_json(json_get(field, "doc")),
                        });
    }
    return true;
}
