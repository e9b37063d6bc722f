#include "selection.h"

#include <catalog/pg_type_d.h>
#include <mb/pg_wchar.h>
#include <miscadmin.h>
#include <utils/lsyscache.h>

#include "quote.h"
#include "values/converter.h"
#include "values/layout.h"

/* By default it leaves out a NULL field, and cuts a timestamp to milliseconds. */
#define SPARK_JSON_OPTIONS                                                                                   \
    "map('ignoreNullFields', 'false', 'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')"

bool selection_needs_description(Oid type)
{
    switch (getBaseType(type)) {
    case BOOLOID:
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case FLOAT4OID:
    case FLOAT8OID:
    case NUMERICOID:
    case DATEOID:
    case TIMEOID:
    case INTERVALOID:
        return false;
    default:
        return true;
    }
}

selection_form selection_form_of(const wanted_column *column)
{
    if (!selection_needs_description(column->type))
        return SELECTED_AS_IS;
    if (!column->remote)
        elog(ERROR, "column \"%s\" was not described", column->name);
    const hcs_type *type = column->remote->type;
    if (is_nested(type))
        return SELECTED_AS_NESTED;
    if (is_string(type->id))
        return SELECTED_AS_BYTES;
    return type->id == HCS_TYPE_TIMESTAMP_LOCAL_ZONE ? SELECTED_AS_INSTANT : SELECTED_AS_IS;
}

static void append_instant(StringInfo out, const char *value, bool is_on_spark)
{
    appendStringInfo(out, "concat(CAST(%s(%s) AS STRING), ' ', CAST(%s AS STRING))",
                     is_on_spark ? "unix_millis" : "to_epoch_milli", value, value);
}

/* ---- Nested values ---- */

typedef struct writer {
    StringInfo out;
    bool is_on_spark;
    uint32_t outer_count; /* for layout_unrolled_count() */
} writer;

static void append_laid_out(writer to, const char *value, const hcs_type *type);

static void append_slot(writer to, char *value, const hcs_type *type)
{
    appendStringInfoString(to.out, ", ");
    append_laid_out(to, value, type);
    pfree(value);
}

/*
 * The planner of Hive 3.1 takes a struct for NOT NULL, and replaces IS NULL with FALSE. So Hive is asked
 * whether [x] is [NULL]. The element past the end of an array is a NULL of the right type.
 */
static void append_is_null(writer to, const char *value)
{
    if (to.is_on_spark)
        appendStringInfo(to.out, "%s IS NULL", value);
    else
        appendStringInfo(to.out, "array(%s) IN (array(array(%s)[1]))", value, value);
}

static void append_fields(writer to, const char *value, const hcs_type *type)
{
    appendStringInfoString(to.out, "struct(");
    append_is_null(to, value);
    for (uint32_t i = 0; i < type->member_count; i++) {
        const char *name = type->member_names[i];
        StringInfoData field;
        initStringInfo(&field);
        appendStringInfo(&field, "%s.", value);
        append_identifier(&field, pg_any_to_server(name, (int)strlen(name), PG_UTF8));
        append_slot(to, field.data, type->members[i]);
    }
    appendStringInfoChar(to.out, ')');
}

static void append_unrolled(writer to, const char *value, const hcs_type *type)
{
    const uint32_t count = layout_unrolled_count(type, to.outer_count);
    to.outer_count *= count;
    appendStringInfo(to.out, "struct(size(%s)", value);
    for (uint32_t i = 0; i < count; i++) {
        if (type->id == HCS_TYPE_ARRAY) {
            append_slot(to, psprintf("%s[%u]", value, i), type->members[0]);
        } else {
            append_slot(to, psprintf("map_keys(%s)[%u]", value, i), type->members[0]);
            append_slot(to, psprintf("map_values(%s)[%u]", value, i), type->members[1]);
        }
    }
    appendStringInfoChar(to.out, ')');
}

/* An inner `e` hides the outer one, which it has no use for. */
static void append_transformed(writer to, const char *value, const hcs_type *type)
{
    if (type->id == HCS_TYPE_ARRAY) {
        appendStringInfo(to.out, "transform(%s, e -> ", value);
        append_laid_out(to, "e", type->members[0]);
    } else {
        appendStringInfo(to.out, "transform(map_entries(%s), e -> struct(", value);
        append_laid_out(to, "e.key", type->members[0]);
        append_slot(to, pstrdup("e.value"), type->members[1]);
        appendStringInfoChar(to.out, ')');
    }
    appendStringInfoChar(to.out, ')');
}

/* Spark prints an interval as a literal, such as INTERVAL '2' YEAR. With all its fields, the part in quotes
 * is Hive's print. */
static void append_plain(writer to, const char *value, const hcs_type *type)
{
    const char *fields = type->id == HCS_TYPE_INTERVAL_YEAR_MONTH ? "YEAR TO MONTH"
                         : type->id == HCS_TYPE_INTERVAL_DAY_TIME ? "DAY TO SECOND"
                                                                  : NULL;
    if (to.is_on_spark && fields)
        appendStringInfo(to.out, "split(CAST(CAST(%s AS INTERVAL %s) AS STRING), chr(39))[1]", value, fields);
    else
        appendStringInfoString(to.out, value);
}

static void append_laid_out(writer to, const char *value, const hcs_type *type)
{
    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    switch (layout_of(type, to.is_on_spark)) {
    case LAYOUT_PLAIN:
        append_plain(to, value, type);
        break;
    case LAYOUT_BASE64: /* Spark's base64() breaks lines, and its to_json() encodes binary without that. */
        appendStringInfo(to.out,
                         to.is_on_spark                ? "CAST(%s AS BINARY)"
                         : type->id == HCS_TYPE_BINARY ? "base64(%s)"
                                                       : "base64(CAST(%s AS BINARY))",
                         value);
        break;
    case LAYOUT_INSTANT:
        append_instant(to.out, value, to.is_on_spark);
        break;
    case LAYOUT_FIELDS:
        append_fields(to, value, type);
        break;
    case LAYOUT_CHECKED:
        appendStringInfo(to.out, "struct(size(%s), hash(%s), %s)", value, value, value);
        break;
    case LAYOUT_UNROLLED:
        append_unrolled(to, value, type);
        break;
    case LAYOUT_ELEMENTS:
    case LAYOUT_ENTRIES:
        append_transformed(to, value, type);
        break;
    }
}

static void append_nested(StringInfo out, const char *value, const wanted_column *column)
{
    const hcs_type *type = column->remote->type;
    const bool is_on_spark = column->remote->is_on_spark;
    const char *obstacle = layout_obstacle(type, is_on_spark);
    if (obstacle)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("column \"%s\" cannot be read exactly", column->name),
                errdetail("In Hive it is %s. %s", hive_type_name(type), obstacle),
                errhint("Read it through a view in Hive that gives it another type."));
    const bool is_probed = layout_needs_probe(type, is_on_spark);
    appendStringInfoString(out, is_on_spark ? "to_json(" : is_probed ? "struct(array(''), " : "");
    append_laid_out((writer){out, is_on_spark, 1}, value, type);
    appendStringInfoString(out, is_on_spark ? ", " SPARK_JSON_OPTIONS ")" : is_probed ? ")" : "");
}

/* ---- Any value ---- */

/* As much of Hive's type as decides the form. What jsonb stands for cannot be guessed. */
static const hcs_type *type_for_explain(Oid type)
{
    static const hcs_type string = {.id = HCS_TYPE_STRING};
    static const hcs_type instant = {.id = HCS_TYPE_TIMESTAMP_LOCAL_ZONE};
    static const hcs_type other = {.id = HCS_TYPE_UNKNOWN};
    static const hcs_type array = {.id = HCS_TYPE_ARRAY};
    const Oid base = getBaseType(type);
    if (base == BYTEAOID || base == TIMESTAMPOID || base == JSONBOID)
        return &other;
    return type_is_array(base) ? &array : base == TIMESTAMPTZOID ? &instant : &string;
}

void append_selection(StringInfo out, const char *expression, const wanted_column *column)
{
    const remote_column assumed = {.type = type_for_explain(column->type)};
    wanted_column known = *column;
    known.remote = column->remote ? column->remote : &assumed;
    switch (selection_form_of(&known)) {
    case SELECTED_AS_IS:
        appendStringInfoString(out, expression);
        break;
    case SELECTED_AS_BYTES:
        appendStringInfo(out, "CAST(%s AS BINARY)", expression);
        break;
    case SELECTED_AS_INSTANT:
        append_instant(out, expression, known.remote->is_on_spark);
        break;
    case SELECTED_AS_NESTED:
        append_nested(out, expression, &known);
        break;
    }
}
