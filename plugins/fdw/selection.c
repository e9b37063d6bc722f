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
    "map('ignoreNullFields', 'false', 'timeZone', 'UTC', 'timestampFormat', "                                \
    "'yyyy-MM-dd HH:mm:ss.SSSSSSx', 'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')"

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

static void append_laid_out(StringInfo out, const char *value, const hcs_type *type, uint32_t outer_count);

static void append_slot(StringInfo out, char *value, const hcs_type *type, uint32_t outer_count)
{
    appendStringInfoString(out, ", ");
    append_laid_out(out, value, type, outer_count);
    pfree(value);
}

static void append_fields(StringInfo out, const char *value, const hcs_type *type, uint32_t outer_count)
{
    appendStringInfo(out, "struct(%s IS NULL", value);
    for (uint32_t i = 0; i < type->member_count; i++) {
        const char *name = type->member_names[i];
        StringInfoData field;
        initStringInfo(&field);
        appendStringInfo(&field, "%s.", value);
        append_identifier(&field, pg_any_to_server(name, (int)strlen(name), PG_UTF8));
        append_slot(out, field.data, type->members[i], outer_count);
    }
    appendStringInfoChar(out, ')');
}

static void append_unrolled(StringInfo out, const char *value, const hcs_type *type, uint32_t outer_count)
{
    const uint32_t count = layout_unrolled_count(type, outer_count);
    appendStringInfo(out, "struct(size(%s)", value);
    for (uint32_t i = 0; i < count; i++) {
        if (type->id == HCS_TYPE_ARRAY) {
            append_slot(out, psprintf("%s[%u]", value, i), type->members[0], outer_count * count);
        } else {
            append_slot(out, psprintf("map_keys(%s)[%u]", value, i), type->members[0], outer_count * count);
            append_slot(out, psprintf("map_values(%s)[%u]", value, i), type->members[1], outer_count * count);
        }
    }
    appendStringInfoChar(out, ')');
}

static void append_laid_out(StringInfo out, const char *value, const hcs_type *type, uint32_t outer_count)
{
    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    switch (layout_of(type)) {
    case LAYOUT_PLAIN:
        appendStringInfoString(out, value);
        break;
    case LAYOUT_BASE64:
        appendStringInfo(out, type->id == HCS_TYPE_BINARY ? "base64(%s)" : "base64(CAST(%s AS BINARY))",
                         value);
        break;
    case LAYOUT_INSTANT:
        append_instant(out, value, false);
        break;
    case LAYOUT_FIELDS:
        append_fields(out, value, type, outer_count);
        break;
    case LAYOUT_CHECKED:
        appendStringInfo(out, "struct(size(%s), hash(%s), %s)", value, value, value);
        break;
    case LAYOUT_UNROLLED:
        append_unrolled(out, value, type, outer_count);
        break;
    }
}

static void append_nested(StringInfo out, const char *value, const wanted_column *column)
{
    const hcs_type *type = column->remote->type;
    const char *obstacle = layout_obstacle(type, column->remote->is_on_spark);
    if (obstacle)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("column \"%s\" cannot be read exactly", column->name),
                errdetail("In Hive it is %s. %s", hive_type_name(type), obstacle),
                errhint("Read it through a view in Hive that gives it another type."));
    if (column->remote->is_on_spark) {
        appendStringInfo(out, "to_json(%s, " SPARK_JSON_OPTIONS ")", value);
        return;
    }
    const bool is_probed = layout_needs_probe(type);
    appendStringInfoString(out, is_probed ? "struct(array(''), " : "");
    append_laid_out(out, value, type, 1);
    appendStringInfoString(out, is_probed ? ")" : "");
}

/* ---- Any value ---- */

/* As much of Hive's type as decides the form. What jsonb stands for cannot be guessed. */
static const hcs_type *assumed_type(Oid type)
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
    const remote_column assumed = {.type = assumed_type(column->type)};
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
