#include "literal.h"

#include <catalog/pg_type.h>
#include <common/shortest_dec.h>
#include <lib/stringinfo.h>
#include <math.h>
#include <mb/pg_wchar.h>
#include <miscadmin.h>
#include <utils/builtins.h>
#include <utils/date.h>
#include <utils/datetime.h>
#include <utils/numeric.h>

static literal at(const char *text)
{
    return (literal){PLACED_AT, text};
}

static literal unwritten(placement place)
{
    return (literal){place, NULL};
}

/* ---- Numbers ---- */

static Datum number(const char *digits)
{
    return DirectFunctionCall3(numeric_in, CStringGetDatum(digits), ObjectIdGetDatum(InvalidOid),
                               Int32GetDatum(-1));
}

static int compare_numbers(Datum left, Datum right)
{
    return DatumGetInt32(DirectFunctionCall2(numeric_cmp, left, right));
}

static Datum as_numeric(Datum value, Oid type)
{
    if (type == NUMERICOID)
        return value;
    return NumericGetDatum(int64_to_numeric(type == INT2OID   ? DatumGetInt16(value)
                                            : type == INT4OID ? DatumGetInt32(value)
                                                              : DatumGetInt64(value)));
}

static Datum highest_number(const hcs_type *column)
{
    if (column->id == HCS_TYPE_DECIMAL)
        return DirectFunctionCall2(numeric_sub, number(psprintf("1e%u", column->length - column->scale)),
                                   number(psprintf("1e-%u", column->scale)));
    return NumericGetDatum(int64_to_numeric(column->id == HCS_TYPE_TINYINT    ? PG_INT8_MAX
                                            : column->id == HCS_TYPE_SMALLINT ? PG_INT16_MAX
                                            : column->id == HCS_TYPE_INT      ? PG_INT32_MAX
                                                                              : PG_INT64_MAX));
}

static const char *number_text(Datum value, const hcs_type *column)
{
    const char *digits = DatumGetCString(DirectFunctionCall1(numeric_out, value));
    if (column->id == HCS_TYPE_DECIMAL)
        return psprintf("%sBD", digits);
    /* Hive reads the digits before it applies the sign. */
    if (strcmp(digits, "-9223372036854775808") == 0)
        return "(-9223372036854775807L - 1L)";
    return column->id == HCS_TYPE_BIGINT ? psprintf("%sL", digits) : digits;
}

/* NaN is above every other number in PostgreSQL, so it needs no case of its own. */
static literal number_literal(Datum value, const hcs_type *column)
{
    const bool is_decimal = column->id == HCS_TYPE_DECIMAL;
    const uint32_t scale = is_decimal ? column->scale : 0;
    const Datum highest = highest_number(column);
    const Datum lowest = DirectFunctionCall2(numeric_sub, number(is_decimal ? "0" : "-1"), highest);
    if (compare_numbers(value, highest) > 0)
        return unwritten(PLACED_ABOVE_ALL);
    if (compare_numbers(value, lowest) < 0)
        return unwritten(PLACED_BELOW_ALL);

    Datum rounded = DirectFunctionCall2(numeric_trunc, value, Int32GetDatum((int32)scale));
    const int excess = compare_numbers(rounded, value);
    if (excess > 0)
        rounded = DirectFunctionCall2(numeric_sub, rounded, number(psprintf("1e-%u", scale)));
    return (literal){excess == 0 ? PLACED_AT : PLACED_AFTER, number_text(rounded, column)};
}

static literal double_literal(double value)
{
    if (!isfinite(value))
        return unwritten(PLACED_NOWHERE);
    return at(psprintf("%sD", double_to_shortest_decimal(value == 0 ? 0 : value)));
}

/* ---- Strings ---- */

/*
 * Before Hive parses a statement, it replaces ${...} and strips comments, by rules of its own for what is
 * within quotes. So no character that could matter to either is written as itself. Nor is one that XML
 * forbids, since the statement goes into a job's configuration.
 */
static bool needs_escape(pg_wchar code)
{
    if (code > 0x7f)
        return GetDatabaseEncoding() == PG_UTF8 && (code == 0xfffe || code == 0xffff);
    return code < ' ' || strchr("\\'\"`$;", (int)code);
}

const char *string_literal(const char *string)
{
    pg_wchar *codes = palloc((strlen(string) + 1) * sizeof(*codes));
    pg_mb2wchar(string, codes);
    StringInfoData out;
    initStringInfo(&out);
    appendStringInfoChar(&out, '\'');
    for (const pg_wchar *code = codes; *code; code++) {
        CHECK_FOR_INTERRUPTS();
        const int size = pg_mblen(string);
        if (needs_escape(*code))
            appendStringInfo(&out, "\\u%04x", *code);
        else
            appendBinaryStringInfo(&out, string, size);
        string += size;
    }
    appendStringInfoChar(&out, '\'');
    return out.data;
}

/* No key has the name of the default partition, and Hive would take a test for that name as one for NULL. */
static literal text_literal(const char *string, const source_column *column)
{
    const bool is_reserved = column->is_hive_key && strcmp(string, DEFAULT_PARTITION) == 0;
    return (literal){is_reserved ? PLACED_AFTER : PLACED_AT, string_literal(string)};
}

static const char *as_string(Datum value, Oid type)
{
    if (type == NAMEOID)
        return NameStr(*DatumGetName(value));
    char *string = TextDatumGetCString(value);
    if (type == BPCHAROID)
        string[bpchartruelen(string, (int)strlen(string))] = '\0';
    return string;
}

/* ---- Dates and timestamps ---- */

/* `day` and `time` are the parts of a finite timestamp. A literal has a year of four digits. */
static literal calendar_literal(int64 day, int64 time, const source_column *column)
{
    const int64 julian = day + POSTGRES_EPOCH_JDATE;
    if (julian < date2j(1, 1, 1) || julian > date2j(9999, 12, 31))
        return unwritten(PLACED_NOWHERE);
    struct pg_tm parts;
    fsec_t microseconds;
    j2date((int)julian, &parts.tm_year, &parts.tm_mon, &parts.tm_mday);
    dt2time(time, &parts.tm_hour, &parts.tm_min, &parts.tm_sec, &microseconds);

    const char *date = psprintf("%04d-%02d-%02d", parts.tm_year, parts.tm_mon, parts.tm_mday);
    if (column->remote_type.id == HCS_TYPE_DATE)
        return (literal){time == 0 ? PLACED_AT : PLACED_AFTER, psprintf("DATE '%s'", date)};
    const char *text = psprintf("%s %02d:%02d:%02d%s", date, parts.tm_hour, parts.tm_min, parts.tm_sec,
                                microseconds ? psprintf(".%06d", microseconds) : "");
    if (!column->remote || !column->remote->is_on_spark)
        return at(psprintf("TIMESTAMP '%s'", text));
    /* Spark's own timestamp is an instant, which is read as its time in UTC. */
    const bool is_instant = column->remote->type->id == HCS_TYPE_TIMESTAMP_LOCAL_ZONE;
    return at(psprintf(is_instant ? "TIMESTAMP '%sZ'" : "TIMESTAMP_NTZ '%s'", text));
}

static literal date_literal(DateADT value, const source_column *column)
{
    if (DATE_NOT_FINITE(value))
        return unwritten(value < 0 ? PLACED_BELOW_ALL : PLACED_ABOVE_ALL);
    return calendar_literal(value, 0, column);
}

static literal timestamp_literal(Timestamp value, const source_column *column)
{
    if (TIMESTAMP_NOT_FINITE(value))
        return unwritten(value < 0 ? PLACED_BELOW_ALL : PLACED_ABOVE_ALL);
    const int64 time = (value % USECS_PER_DAY + USECS_PER_DAY) % USECS_PER_DAY;
    return calendar_literal((value - time) / USECS_PER_DAY, time, column);
}

literal literal_for(Datum value, Oid type, const source_column *column)
{
    switch (type) {
    case BOOLOID:
        return at(DatumGetBool(value) ? "TRUE" : "FALSE");
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case NUMERICOID:
        return number_literal(as_numeric(value, type), &column->remote_type);
    case FLOAT4OID:
        return double_literal(DatumGetFloat4(value));
    case FLOAT8OID:
        return double_literal(DatumGetFloat8(value));
    case TEXTOID:
    case BPCHAROID:
    case NAMEOID:
        return text_literal(as_string(value, type), column);
    case DATEOID:
        return date_literal(DatumGetDateADT(value), column);
    case TIMESTAMPOID:
        return timestamp_literal(DatumGetTimestamp(value), column);
    default:
        return unwritten(PLACED_NOWHERE);
    }
}
