#include "nested.h"

#include <catalog/pg_type_d.h>
#include <common/base64.h>
#include <mb/pg_wchar.h>
#include <miscadmin.h>
#include <utils/array.h>
#include <utils/builtins.h>
#include <utils/jsonb.h>
#include <utils/lsyscache.h>

#include "base/bounds.h"
#include "printed.h"
#include "utf8.h"

struct nested {
    converter *whole;
    printed_reader reader;
    converter element; /* if the column is an array */

    /* Of the value that is being read: */
    ArrayBuildState *array;
    JsonbParseState *json;
    JsonbValue *finished;
    int depth;
    int key_counts[LIMIT_NESTING + 2];
};

static Datum convert_token(converter *self, const token *scalar)
{
    if (scalar->layout == LAYOUT_INSTANT)
        return convert_instant(self, scalar->text, scalar->size);
    if (scalar->layout != LAYOUT_BASE64)
        return convert_printed(self, scalar->text, scalar->size);
    const int room = pg_b64_dec_len((int)scalar->size);
    void *bytes = palloc((size_t)room);
    const int size = pg_b64_decode(scalar->text, (int)scalar->size, bytes, room);
    if (size < 0)
        refuse_malformed(self);
    return convert_printed(self, bytes, (size_t)size);
}

/* ---- As an array ---- */

static void take_for_array(void *context, const token *taken)
{
    nested *self = context;
    CHECK_FOR_INTERRUPTS();
    const Oid type = self->element.domain != InvalidOid ? self->element.domain : self->element.type;
    if (taken->kind == TOKEN_OPEN) {
        self->array = initArrayResult(type, CurrentMemoryContext, false);
    } else if (taken->kind != TOKEN_CLOSE && self->array) {
        const bool is_null = taken->kind == TOKEN_NULL;
        const Datum value = is_null ? (Datum)0 : convert_token(&self->element, taken);
        check_domain(&self->element, value, is_null);
        accumArrayResult(self->array, value, is_null, type, CurrentMemoryContext);
    }
}

static Datum finish_array(const nested *self)
{
    int length = self->array->nelems;
    return makeMdArrayResult(self->array, length > 0, &length, (int[]){1}, CurrentMemoryContext, false);
}

/* ---- As jsonb, in the forms that to_jsonb() gives ---- */

static Datum convert_scalar(const nested *self, const token *scalar, Oid type)
{
    converter one = converter_for(self->whole->column, scalar->type->id, type, -1);
    return convert_token(&one, scalar);
}

static JsonbValue json_string(const nested *self, const token *scalar)
{
    const bool is_binary = scalar->type->id == HCS_TYPE_BINARY;
    struct varlena *value =
        (struct varlena *)DatumGetPointer(convert_scalar(self, scalar, is_binary ? BYTEAOID : TEXTOID));
    char *data = VARDATA(value);
    size_t size = VARSIZE(value) - VARHDRSZ;
    if (is_binary) {
        char *hex = palloc(2 * size + 2);
        hex[0] = '\\';
        hex[1] = 'x';
        size = hex_encode(data, size, hex + 2) + 2;
        data = hex;
    }
    return (JsonbValue){.type = jbvString, .val.string = {.len = (int)size, .val = data}};
}

static JsonbValue json_scalar(const nested *self, const token *scalar)
{
    const uint32_t id = scalar->type->id;
    if (id == HCS_TYPE_BOOLEAN)
        return (JsonbValue){.type = jbvBool,
                            .val.boolean = DatumGetBool(convert_scalar(self, scalar, BOOLOID))};
    if (id >= HCS_TYPE_TINYINT && id <= HCS_TYPE_DECIMAL) {
        Numeric number = DatumGetNumeric(convert_scalar(self, scalar, NUMERICOID));
        if (!numeric_is_nan(number) && !numeric_is_inf(number))
            return (JsonbValue){.type = jbvNumeric, .val.numeric = number};
    }
    return json_string(self, scalar);
}

static void open_json(nested *self, const hcs_type *type)
{
    pushJsonbValue(&self->json, type->id == HCS_TYPE_ARRAY ? WJB_BEGIN_ARRAY : WJB_BEGIN_OBJECT, NULL);
    self->key_counts[++self->depth] = 0;
}

static void close_json(nested *self, const hcs_type *type)
{
    const bool is_array = type->id == HCS_TYPE_ARRAY;
    self->finished = pushJsonbValue(&self->json, is_array ? WJB_END_ARRAY : WJB_END_OBJECT, NULL);
    if (!is_array && self->finished->val.object.nPairs != self->key_counts[self->depth])
        refuse_value(self->whole, ERRCODE_DUPLICATE_JSON_OBJECT_KEY_VALUE,
                     "It has the same key twice, and jsonb would keep only one.");
    self->depth--;
}

static void take_for_json(void *context, const token *taken)
{
    nested *self = context;
    CHECK_FOR_INTERRUPTS();
    JsonbValue value = {.type = jbvNull};
    if (taken->kind == TOKEN_OPEN) {
        open_json(self, taken->type);
    } else if (taken->kind == TOKEN_CLOSE) {
        close_json(self, taken->type);
    } else if (taken->kind == TOKEN_KEY) {
        value = json_string(self, taken);
        pushJsonbValue(&self->json, WJB_KEY, &value);
        self->key_counts[self->depth]++;
    } else if (self->depth > 0) {
        if (taken->kind == TOKEN_SCALAR)
            value = json_scalar(self, taken);
        pushJsonbValue(&self->json, self->key_counts[self->depth] > 0 ? WJB_VALUE : WJB_ELEM, &value);
    }
}

static Datum finish_json(const nested *self)
{
    Jsonb *json = JsonbValueToJsonb(self->finished);
    if (self->whole->type == JSONBOID)
        return JsonbPGetDatum(json);
    const char *print = in_utf8(JsonbToCString(NULL, &json->root, (int)VARSIZE(json)));
    return self->whole->from_text(self->whole, print, strlen(print));
}

/* ---- The column ---- */

static converter element_converter(const converter *whole, const hcs_type *source, bool is_on_spark, Oid type)
{
    if (source->id != HCS_TYPE_ARRAY || is_nested(source->members[0]))
        refuse_type(whole, hive_type_name(source));
    return converter_for(whole->column, source_for(source->members[0]->id, is_on_spark, type), type,
                         whole->typmod);
}

nested *nested_new(converter *whole, const char *column, const hcs_type *source, bool is_on_spark, Oid type,
                   int32 typmod)
{
    nested *self = palloc0(sizeof(*self));
    self->whole = whole;
    self->reader = (printed_reader){source, is_on_spark, take_for_json, self};
    *whole = converter_base(column, source->id, type, typmod);
    const Oid element = get_element_type(whole->type);
    if (element == InvalidOid) {
        *whole = converter_for(column, source->id, type, typmod);
    } else {
        self->element = element_converter(whole, source, is_on_spark, element);
        self->reader.take = take_for_array;
    }
    return self;
}

static void check_result(const converter *whole, printed_result result)
{
    switch (result) {
    case PRINTED_OK:
        return;
    case PRINTED_MALFORMED:
        refuse_malformed(whole);
    case PRINTED_NULL_KEY:
        refuse_value(whole, ERRCODE_NULL_VALUE_NOT_ALLOWED, "It has a map with a NULL key.");
    case PRINTED_TOO_LONG:
        refuse_value(
            whole, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
            "An array or a map that holds binary or timestamp with local time zone can have at most 100 "
            "elements, or 16 if one such is inside another.");
    case PRINTED_AMBIGUOUS:
        refuse_value(
            whole, ERRCODE_DATA_EXCEPTION,
            "Hive ran a job for the query, and the file in which a job leaves its result does not tell "
            "[] from [\"\"], or null from [null], and drops a NULL key.");
    case PRINTED_NOT_UTF8:
        refuse_value(whole, ERRCODE_CHARACTER_NOT_IN_REPERTOIRE, "It has bytes that are not UTF-8.");
    case PRINTED_PERHAPS_NOT_UTF8:
        refuse_value(
            whole, ERRCODE_CHARACTER_NOT_IN_REPERTOIRE,
            "It has the character U+FFFD, which the server also prints for bytes that are not UTF-8.");
    }
}

Datum nested_convert(nested *self, const char *data, size_t size, bool *is_null)
{
    self->array = NULL;
    self->json = NULL;
    self->finished = NULL;
    self->depth = 0;
    check_result(self->whole, printed_read(&self->reader, memcpy(palloc(size), data, size), size));
    *is_null = !self->array && !self->finished;
    return *is_null ? (Datum)0 : self->array ? finish_array(self) : finish_json(self);
}
