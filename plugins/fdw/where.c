#include "where.h"

#include <catalog/pg_type.h>
#include <common/string.h>
#include <lib/stringinfo.h>
#include <miscadmin.h>
#include <nodes/nodeFuncs.h>
#include <utils/array.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/timestamp.h>

#include "family.h"
#include "literal.h"
#include "selection.h"
#include "skipping.h"

enum {
    /* Hive's compiler is slow on long conditions, and overflows its stack. What exceeds this stays local. */
    MAX_TESTS = 100,
    MAX_MEMBERS = 2000, /* of all lists together */
};

typedef struct budget {
    int tests;
    int members;
} budget;

/* These two are told from other texts by their addresses. */
static const char always[] = "TRUE";
static const char never[] = "FALSE";

static const char *const operators[] = {
    [CONDITION_LESS] = "<",      [CONDITION_AT_MOST] = "<=", [CONDITION_EQUAL] = "=",
    [CONDITION_AT_LEAST] = ">=", [CONDITION_GREATER] = ">",  [CONDITION_UNEQUAL] = "<>",
};

typedef struct writer {
    const source *from;
    budget left;
    bool is_wider;
} writer;

static const char *left_out(writer *self)
{
    self->is_wider = true;
    return always;
}

static bool can_spend(int *left, int cost)
{
    if (cost > *left)
        return false;
    *left -= cost;
    return true;
}

static bool is_lookup(condition_kind kind)
{
    return kind == CONDITION_EQUAL || kind == CONDITION_IN;
}

static bool has_list(condition_kind kind)
{
    return kind == CONDITION_IN || kind == CONDITION_NOT_IN;
}

/* ---- Tests of one column ---- */

static const char *operand(const source_column *column)
{
    switch (column->remote_type.id) {
    case HCS_TYPE_DOUBLE:
        /* The sum is 0 for -0. It also keeps Hive from skipping files by their range, which a NaN spoils. */
        return psprintf("(%s + 0D)", column->value);
    case HCS_TYPE_VOID:
    case HCS_TYPE_VARCHAR:
        /* Hive would cut the literal to the column's length. */
        return psprintf("CAST(%s AS STRING)", column->value);
    case HCS_TYPE_CHAR:
        return psprintf("rtrim(CAST(%s AS STRING))", column->value);
    default:
        return column->value;
    }
}

/* The same value, but Hive neither skips files by a test of it nor infers anything about the column. */
static const char *disguised(const char *value)
{
    return psprintf("greatest(%s, %s)", value, value);
}

/* Hive gives the metastore a test of a bare partition key as text, and escapes nothing in its strings. */
static bool has_quotes(const char *literals)
{
    return strstr(literals, "\\u0027") || strstr(literals, "\\u0022") || strstr(literals, "\\u005c");
}

static const char *operand_for(const source_column *column, condition_kind kind, const char *literals)
{
    if (could_skip_too_much(column, kind, literals) || has_quotes(literals))
        return disguised(operand(column));
    /*
     * Given a bare key, the metastore finds the partitions without listing them all. It compares by its own
     * database's collation, which can find too many equal ones, but never too few.
     */
    return is_lookup(kind) && column->remote_type.id == HCS_TYPE_STRING ? column->quoted : operand(column);
}

/* After a plain IS NULL, Hive 3.1 selects a constant for the column, and drops the cast around it. */
static const char *is_null(const source_column *column)
{
    const bool is_cast = selection_needs_description(column->type) && !column->is_hive_key;
    return psprintf("%s IS NULL", is_cast ? disguised(column->value) : column->value);
}

static const char *is_not_null(const source_column *column)
{
    return psprintf("%s IS NOT NULL", column->value);
}

static const char *compared(const source_column *column, condition_kind kind, const char *value)
{
    const char *test = psprintf("%s %s %s", operand_for(column, kind, value), operators[kind], value);
    /* In PostgreSQL, NaN is above all other values. In Hive that depends on the plan. */
    if (column->remote_type.id == HCS_TYPE_DOUBLE && passes_higher(kind))
        return psprintf("(%s OR CAST(%s AS STRING) = 'NaN')", test, column->value);
    return test;
}

/* No two clocks are two days apart. A bound that is so much wider is safe, and still skips most data. */
static Datum widened(Timestamp bound, bool is_upper)
{
    return TimestampGetDatum(bound + (is_upper ? 2 : -2) * USECS_PER_DAY);
}

/* Adds bounds on the bare column to a test of a timestamp, so that Hive can skip files after all. */
static const char *with_wide_bounds(const char *test, const source_column *column, condition_kind kind,
                                    Datum value, Oid type)
{
    const Timestamp time =
        DatumGetTimestamp(type == DATEOID ? DirectFunctionCall1(date_timestamp, value) : value);
    const literal lower = literal_for(widened(time, false), TIMESTAMPOID, column);
    const literal upper = literal_for(widened(time, true), TIMESTAMPOID, column);
    if (!passes_lower(kind) && lower.place == PLACED_AT && !has_julian_year(lower.text))
        test = psprintf("%s AND %s >= %s", test, column->value, lower.text);
    if (!passes_higher(kind) && upper.place == PLACED_AT && !has_julian_year(upper.text))
        test = psprintf("%s AND %s <= %s", test, column->value, upper.text);
    return psprintf("(%s)", test);
}

/*
 * Hive 4 joins two bounds into a BETWEEN, and lists its members if they are few. With a bound near either end
 * of bigint that count overflows, and HiveServer2 runs out of memory.
 */
static bool is_extreme_bigint(const source_column *column, const char *bound)
{
    const long long value = strtoll(bound + strspn(bound, "(-"), NULL, 10);
    return column->remote_type.id == HCS_TYPE_BIGINT && value >= PG_INT64_MAX / 2;
}

static const char *comparison(writer *self, const source_column *column, condition_kind kind, Datum value,
                              Oid type)
{
    const literal bound = literal_for(value, type, column);
    if (bound.text && is_range(kind) && is_extreme_bigint(column, bound.text))
        return left_out(self);
    switch (bound.place) {
    case PLACED_AT:
        /* Hive orders strings now by UTF-8 and now by UTF-16. Against ASCII, all encodings agree. */
        if (is_range(kind) && (!pg_is_ascii(bound.text) || has_high_characters(bound.text)))
            return left_out(self);
        if (column->remote_type.id == HCS_TYPE_TIMESTAMP && could_skip_too_much(column, kind, bound.text))
            return with_wide_bounds(compared(column, kind, bound.text), column, kind, value, type);
        return compared(column, kind, bound.text);
    case PLACED_AFTER:
        if (is_range(kind))
            return compared(column, passes_lower(kind) ? CONDITION_AT_MOST : CONDITION_GREATER, bound.text);
        return kind == CONDITION_UNEQUAL ? is_not_null(column) : never;
    case PLACED_BELOW_ALL:
        return passes_higher(kind) ? is_not_null(column) : never;
    case PLACED_ABOVE_ALL:
        return passes_lower(kind) ? is_not_null(column) : never;
    default:
        return left_out(self);
    }
}

/* To compare a column with an instant, PostgreSQL reads it in the session's time zone. */
static const char *comparison_with_instant(writer *self, const source_column *column, condition_kind kind,
                                           TimestampTz instant)
{
    if (!is_range(kind) || instant < MIN_TIMESTAMP / 2 || instant > END_TIMESTAMP / 2)
        return left_out(self);
    self->is_wider = true;
    const Datum local = DirectFunctionCall1(timestamptz_timestamp, TimestampTzGetDatum(instant));
    return comparison(self, column, kind, widened(DatumGetTimestamp(local), passes_lower(kind)),
                      TIMESTAMPOID);
}

static const char *listed(const source_column *column, condition_kind kind, const char *members)
{
    return psprintf("%s %s (%s)", operand_for(column, kind, members), kind == CONDITION_IN ? "IN" : "NOT IN",
                    members);
}

static const char *membership(writer *self, const source_column *column, condition_kind kind,
                              ArrayType *array)
{
    const bool is_in = kind == CONDITION_IN;
    const int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
    if (count == 0)
        return is_in ? never : always;
    if (!is_in && array_contains_nulls(array))
        return never;
    if (!can_spend(&self->left.members, count))
        return left_out(self);

    StringInfoData members;
    initStringInfo(&members);
    ArrayIterator each = array_create_iterator(array, 0, NULL);
    for (NullableDatum member; array_iterate(each, &member.value, &member.isnull);) {
        if (member.isnull)
            continue;
        const literal written = literal_for(member.value, ARR_ELEMTYPE(array), column);
        if (written.place == PLACED_NOWHERE)
            return left_out(self);
        if (written.place == PLACED_AT)
            appendStringInfo(&members, "%s%s", members.len ? ", " : "", written.text);
    }
    if (members.len == 0)
        return is_in ? never : is_not_null(column);
    return listed(column, kind, members.data);
}

/* Hive's own LIKE treats line breaks and backslashes differently. So only abc, abc% and %abc% are sent. */
static const char *pattern_match(writer *self, const source_column *column, const char *pattern)
{
    const char *start = pattern + strspn(pattern, "%");
    StringInfoData fixed;
    initStringInfo(&fixed);
    const char *rest = start;
    for (; *rest && *rest != '%'; rest++) {
        if (*rest == '_' || (*rest == '\\' && !*++rest))
            return left_out(self);
        appendStringInfoChar(&fixed, *rest);
    }
    if (rest[strspn(rest, "%")])
        return left_out(self);
    if (start == pattern && !*rest)
        return comparison(self, column, CONDITION_EQUAL, CStringGetTextDatum(fixed.data), TEXTOID);
    if (fixed.len == 0)
        return is_not_null(column);
    if (!*rest)
        self->is_wider = true;
    return psprintf("instr(%s, %s) %s", operand(column), string_literal(fixed.data),
                    start == pattern ? "= 1" : "> 0");
}

static const char *placeholder_test(writer *self, const source_column *column, const condition *test)
{
    const Oid type = exprType((const Node *)test->value);
    if ((has_list(test->kind) ? get_element_type(type) : type) == TIMESTAMPTZOID && !is_range(test->kind))
        return left_out(self);
    if (type == TIMESTAMPTZOID)
        self->is_wider = true;
    if (has_list(test->kind))
        return listed(column, test->kind, "?");
    if (test->kind == CONDITION_LIKE)
        return psprintf("instr(%s, ?) > 0", operand(column));
    return compared(column, test->kind, "?");
}

static const char *plain_test(writer *self, const source_column *column, const condition *test)
{
    if (test->kind == CONDITION_IS_NULL)
        return is_null(column);
    if (test->kind == CONDITION_IS_NOT_NULL)
        return is_not_null(column);

    NullableDatum value;
    if (!source_value(self->from, test->value, &value))
        return placeholder_test(self, column, test);
    if (value.isnull)
        return never;
    if (has_list(test->kind))
        return membership(self, column, test->kind, DatumGetArrayTypeP(value.value));
    if (test->kind == CONDITION_LIKE)
        return pattern_match(self, column, TextDatumGetCString(value.value));
    const Oid type = exprType((const Node *)test->value);
    if (type == TIMESTAMPTZOID)
        return comparison_with_instant(self, column, test->kind, DatumGetTimestampTz(value.value));
    return comparison(self, column, test->kind, value.value, type);
}

/* A view shows the default partition's key as its name, but Hive takes it for NULL when it prunes. */
static const char *test_of_hidden_key(writer *self, source_column column, const condition *test)
{
    if (!is_lookup(test->kind))
        column.value = disguised(column.value);
    const char *text = plain_test(self, &column, test);
    if (strstr(text, DEFAULT_PARTITION))
        return left_out(self);
    if (is_lookup(test->kind) || text == always || text == never || test->kind == CONDITION_IS_NULL)
        return text;
    self->is_wider = true;
    return psprintf("(%s OR %s IS NULL)", text, column.value);
}

static const char *column_test(writer *self, const condition *test)
{
    if (!can_spend(&self->left.tests, 1))
        return left_out(self);
    const source_column column = source_column_at(self->from, test->column);
    if (!(test->value ? compares_as_declared(self->from, &column) : tells_nulls(&column)))
        return left_out(self);
    return may_be_hidden_key(self->from, &column) ? test_of_hidden_key(self, column, test)
                                                  : plain_test(self, &column, test);
}

/* ---- Conditions ---- */

static const char *written(writer *self, const condition *part, bool is_nested);

/* It stops where PostgreSQL would, so that `$1 = 0 OR n = 10 / $1` does not divide by zero. */
static const char *junction(writer *self, const condition *whole, bool is_nested)
{
    const bool is_and = whole->kind == CONDITION_AND;
    const char *neutral = is_and ? always : never, *decisive = is_and ? never : always;
    const budget before = self->left;
    StringInfoData text;
    initStringInfo(&text);
    int count = 0;
    ListCell *cell;
    foreach(cell, whole->parts) {
        const char *part = written(self, lfirst(cell), true);
        if (part == decisive) {
            self->left = before;
            return decisive;
        }
        if (part != neutral)
            appendStringInfo(&text, "%s%s", count++ == 0 ? "" : is_and ? " AND " : " OR ", part);
    }
    return count == 0 ? neutral : count > 1 && is_nested ? psprintf("(%s)", text.data) : text.data;
}

static const char *written(writer *self, const condition *part, bool is_nested)
{
    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    NullableDatum value;
    switch (part->kind) {
    case CONDITION_LOCAL:
        return left_out(self);
    case CONDITION_AND:
    case CONDITION_OR:
        return junction(self, part, is_nested);
    case CONDITION_VALUE:
        if (!source_value(self->from, part->value, &value))
            return "?";
        return !value.isnull && DatumGetBool(value.value) ? always : never;
    default:
        return column_test(self, part);
    }
}

where_clause where_clause_for(const condition *where, const source *from)
{
    writer self = {.from = from, .left = {MAX_TESTS, MAX_MEMBERS}};
    const char *text = written(&self, where, false);
    return (where_clause){
        .text = text == always ? NULL : text,
        .passes_none = text == never,
        .is_wider = self.is_wider && text != never,
    };
}
