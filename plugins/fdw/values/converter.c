/* Which Hive types a PostgreSQL type can be read from, and by which functions. */
#include "converter.h"

#include <catalog/pg_proc_d.h>
#include <catalog/pg_type_d.h>
#include <common/shortest_dec.h>
#include <mb/pg_wchar.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>

#include "layout.h"

enum {
    LONGEST_TYPE_NAME = 200
};

#define FROM(name) (1U << HCS_TYPE_##name)
#define FROM_INTEGERS (FROM(TINYINT) | FROM(SMALLINT) | FROM(INT) | FROM(BIGINT))
#define FROM_FLOATS (FROM(FLOAT) | FROM(DOUBLE))
#define FROM_NUMBERS (FROM_INTEGERS | FROM_FLOATS | FROM(DECIMAL))
#define FROM_STRINGS (FROM(STRING) | FROM(VARCHAR) | FROM(CHAR) | FROM(VOID))
#define FROM_ANY UINT32_MAX

typedef struct conversion {
    Oid type;
    uint32_t sources; /* besides the strings, which any type can be read from */
    text_parser *from_text;
    /* Without these, a number is printed and then parsed. */
    Datum (*from_integer)(converter *self, int64 number);
    Datum (*from_double)(converter *self, double number);
} conversion;

static const conversion conversions[] = {
    {TEXTOID, FROM_ANY, text_from_text, NULL, NULL},
    {NUMERICOID, FROM_NUMBERS, numeric_from_text, NULL, NULL},
    {VARCHAROID, FROM_ANY, varchar_from_text, NULL, NULL},
    {BPCHAROID, FROM_ANY, bpchar_from_text, NULL, NULL},
    {BYTEAOID, FROM(BINARY), bytea_from_text, NULL, NULL},
    {BOOLOID, FROM(BOOLEAN), boolean_from_text, NULL, NULL},
    {INT2OID, FROM_NUMBERS, integer_from_text, integer_from_integer, integer_from_double},
    {INT4OID, FROM_NUMBERS, integer_from_text, integer_from_integer, integer_from_double},
    {INT8OID, FROM_NUMBERS, integer_from_text, integer_from_integer, integer_from_double},
    {FLOAT4OID, FROM_INTEGERS | FROM_FLOATS, float_from_text, float_from_integer, float_from_double},
    {FLOAT8OID, FROM_INTEGERS | FROM_FLOATS, float_from_text, float_from_integer, float_from_double},
    {DATEOID, FROM(DATE) | FROM(TIMESTAMP), date_from_text, NULL, NULL},
    {TIMESTAMPOID, FROM(DATE) | FROM(TIMESTAMP), timestamp_from_text, NULL, NULL},
    {TIMESTAMPTZOID, FROM(TIMESTAMP_LOCAL_ZONE), timestamptz_from_text, NULL, NULL},
    {TIMEOID, FROM(TIME), time_from_text, NULL, NULL},
    {INTERVALOID, FROM(INTERVAL_YEAR_MONTH) | FROM(INTERVAL_DAY_TIME), interval_from_text, NULL, NULL},
    {InvalidOid, FROM_ANY, other_from_text, NULL, NULL},
};

static const char *const source_names[] = {
    [HCS_TYPE_UNKNOWN] = "a type that hcatsync_fdw does not know",
    [HCS_TYPE_VOID] = "void",
    [HCS_TYPE_BOOLEAN] = "boolean",
    [HCS_TYPE_TINYINT] = "tinyint",
    [HCS_TYPE_SMALLINT] = "smallint",
    [HCS_TYPE_INT] = "int",
    [HCS_TYPE_BIGINT] = "bigint",
    [HCS_TYPE_FLOAT] = "float",
    [HCS_TYPE_DOUBLE] = "double",
    [HCS_TYPE_DECIMAL] = "decimal",
    [HCS_TYPE_STRING] = "string",
    [HCS_TYPE_VARCHAR] = "varchar",
    [HCS_TYPE_CHAR] = "char",
    [HCS_TYPE_BINARY] = "binary",
    [HCS_TYPE_DATE] = "date",
    [HCS_TYPE_TIMESTAMP] = "timestamp",
    [HCS_TYPE_TIMESTAMP_LOCAL_ZONE] = "timestamp with local time zone",
    [HCS_TYPE_INTERVAL_YEAR_MONTH] = "interval_year_month",
    [HCS_TYPE_INTERVAL_DAY_TIME] = "interval_day_time",
    [HCS_TYPE_VARIANT] = "variant",
    [HCS_TYPE_ARRAY] = "array",
    [HCS_TYPE_MAP] = "map",
    [HCS_TYPE_STRUCT] = "struct",
    [HCS_TYPE_UNION] = "uniontype",
    [HCS_TYPE_TIME] = "time",
};

/* ---- Errors ---- */

void refuse_value(const converter *self, int code, const char *detail)
{
    ereport(ERROR, errcode(code),
            errmsg("a value of column \"%s\" cannot be read as %s", self->column,
                   format_type_with_typemod(self->type, self->typmod)),
            errdetail_internal("%s", detail));
    pg_unreachable();
}

void refuse_malformed(const converter *self)
{
    refuse_value(self, ERRCODE_INVALID_TEXT_REPRESENTATION,
                 psprintf("Hive's %s is not in a form that this type takes.", source_names[self->source]));
}

void refuse_type(const converter *self, const char *hive_type)
{
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("column \"%s\" cannot be read as %s", self->column,
                   format_type_with_typemod(self->type, self->typmod)),
            errdetail("In Hive it is %s.", hive_type ? hive_type : source_names[self->source]),
            errhint("Give the column the type that corresponds to Hive's, or text."));
    pg_unreachable();
}

const char *hive_type_name(const hcs_type *type)
{
    const int size = pg_encoding_mbcliplen(PG_UTF8, type->text, (int)strlen(type->text), LONGEST_TYPE_NAME);
    return psprintf("%s%s", pg_any_to_server(pnstrdup(type->text, size), size, PG_UTF8),
                    type->text[size] ? "..." : "");
}

/* ---- By way of text ---- */

static Datum print_integer(converter *self, int64 number)
{
    char digits[MAXINT8LEN + 1];
    return self->from_text(self, digits, (size_t)pg_lltoa(number, digits));
}

static Datum print_double(converter *self, double number)
{
    char digits[DOUBLE_SHORTEST_DECIMAL_LEN];
    const int size = self->source == HCS_TYPE_FLOAT ? float_to_shortest_decimal_buf((float)number, digits)
                                                    : double_to_shortest_decimal_buf(number, digits);
    return self->from_text(self, digits, (size_t)size);
}

Datum convert_boolean(converter *self, bool value)
{
    if (self->type == BOOLOID)
        return BoolGetDatum(value);
    const char *word = value ? "true" : "false";
    return self->from_text(self, word, strlen(word));
}

Datum convert_printed(converter *self, const char *data, size_t size)
{
    switch (self->source) {
    case HCS_TYPE_TINYINT:
    case HCS_TYPE_SMALLINT:
    case HCS_TYPE_INT:
    case HCS_TYPE_BIGINT:
        return self->from_integer(self, parse_integer(self, data, size));
    case HCS_TYPE_FLOAT:
    case HCS_TYPE_DOUBLE:
        return self->from_double(self, parse_float(self, self->source == HCS_TYPE_FLOAT, data, size));
    case HCS_TYPE_CHAR: /* neither Hive nor PostgreSQL counts the padding as part of the value */
        while (size > 0 && data[size - 1] == ' ')
            size--;
        return self->from_text(self, data, size);
    case HCS_TYPE_VOID:
        refuse_malformed(self);
    default:
        return self->from_text(self, data, size);
    }
}

/* ---- Choosing ---- */

/*
 * An input function that is not immutable may heed the session's settings, as those of money and of a range
 * of dates do. Those of name and "char" cut what is too long.
 */
static bool has_exact_input(Oid type, Oid function)
{
    if (type == NAMEOID || type == CHAROID)
        return false;
    return func_volatile(function) == PROVOLATILE_IMMUTABLE || type_is_enum(type);
}

static void find_input(converter *self)
{
    Oid function;
    getTypeInputInfo(self->type, &function, &self->input_parameter);
    if (!has_exact_input(self->type, function) && self->source != HCS_TYPE_VOID)
        refuse_type(self, NULL);
    self->input = palloc(sizeof(*self->input));
    fmgr_info(function, self->input);
}

converter converter_base(const char *column, uint32_t source, Oid type, int32 typmod)
{
    /* A nested value makes a converter for each of its scalars, and these two need no look at the catalog. */
    const Oid base = type == TEXTOID || type == NUMERICOID ? type : getBaseTypeAndTypmod(type, &typmod);
    return (converter){
        .source = source,
        .type = base,
        .typmod = typmod,
        .column = column,
        .domain = base == type ? InvalidOid : type,
        .context = CurrentMemoryContext,
    };
}

converter converter_for(const char *column, uint32_t source, Oid type, int32 typmod)
{
    converter self = converter_base(column, source, type, typmod);
    const conversion *found = conversions;
    while (found->type != self.type && found->type != InvalidOid)
        found++;
    if (!((found->sources | FROM_STRINGS) >> source & 1))
        refuse_type(&self, NULL);
    if (found->type == InvalidOid)
        find_input(&self);
    self.from_text = found->from_text;
    self.from_integer = found->from_integer ? found->from_integer : print_integer;
    self.from_double = found->from_double ? found->from_double : print_double;
    return self;
}

uint32_t source_for(uint32_t id, bool is_on_spark, Oid type)
{
    return is_on_spark && id == HCS_TYPE_TIMESTAMP_LOCAL_ZONE && getBaseType(type) == TIMESTAMPOID
               ? HCS_TYPE_TIMESTAMP
               : id;
}

void check_domain(converter *self, Datum value, bool is_null)
{
    if (self->domain != InvalidOid)
        domain_check(value, is_null, self->domain, &self->domain_state, self->context);
}
