#include "statement.h"

#include <catalog/pg_type.h>
#include <miscadmin.h>
#include <utils/lsyscache.h>

#include "family.h"
#include "quote.h"
#include "where.h"

enum {
    SUM_PRECISION = 38,
};

static bool tests_columns(const condition *where)
{
    check_stack_depth();
    ListCell *cell;
    foreach(cell, where->parts)
        if (tests_columns(lfirst(cell)))
            return true;
    return where->column;
}

bool statement_needs_description(const remote_query *query)
{
    ListCell *cell;
    foreach(cell, query->outputs) {
        const output *each = lfirst(cell);
        if (each->column &&
            (query->is_grouped || selection_needs_description(get_atttype(query->table, each->column))))
            return true;
    }
    return tests_columns(query->where);
}

/* ---- The select list ---- */

/* Whether every value of the column in Hive is one of the declared type, so that its sum cannot overflow. */
static bool fits_declared_number(const source_column *column)
{
    const hcs_type declared = assumed_type(column->type, column->typmod), *remote = &column->remote_type;
    if (declared.id != HCS_TYPE_DECIMAL)
        return remote->id >= HCS_TYPE_TINYINT && remote->id <= declared.id;
    return remote->id == HCS_TYPE_DECIMAL && remote->scale <= declared.scale &&
           remote->length - remote->scale <= declared.length - declared.scale;
}

/* Hive's sum of bigints wraps around, and that of decimals has only ten digits to spare. */
static const char *sum_of(const source_column *column, wanted_column *wanted)
{
    if (column->type == INT2OID || column->type == INT4OID) {
        *wanted = (wanted_column){.name = column->name, .type = INT8OID, .typmod = -1};
        return psprintf("sum(%s)", column->value);
    }
    const int scale = (int)assumed_type(column->type, column->typmod).scale;
    const int32 typmod = (SUM_PRECISION << 16 | scale) + VARHDRSZ;
    *wanted = (wanted_column){.name = column->name, .type = NUMERICOID, .typmod = typmod};
    return psprintf("sum(CAST(%s AS DECIMAL(%d,%d)))", column->value, SUM_PRECISION, scale);
}

static const char *count_of(AttrNumber number, const source *from)
{
    if (!number)
        return "count(*)";
    const source_column column = source_column_at(from, number);
    if (!tells_nulls(&column))
        report_mismatch(from, &column);
    return psprintf("count(%s)", column.value);
}

static const char *expression_for(const output *item, bool is_grouped, const source *from,
                                  wanted_column *wanted)
{
    if (item->kind == OUTPUT_COUNT) {
        *wanted = (wanted_column){.name = "count", .type = INT8OID, .typmod = -1};
        return count_of(item->column, from);
    }
    const source_column column = source_column_at(from, item->column);
    if (is_grouped && !(item->kind == OUTPUT_SUM ? fits_declared_number : compares_as_declared)(&column))
        report_mismatch(from, &column);
    if (item->kind == OUTPUT_SUM)
        return sum_of(&column, wanted);

    *wanted = (wanted_column){
        .name = column.name,
        .type = column.type,
        .typmod = column.typmod,
        .not_null = column.not_null && item->kind == OUTPUT_COLUMN,
        .remote = column.remote,
    };
    if (item->kind == OUTPUT_COLUMN)
        return column.value;
    /* Hive 3.1's vectorized min and max pass over the keys that follow a NULL one, except with DISTINCT. */
    const bool is_distinct = column.is_hive_key && family_of(column.type) == FAMILY_STRING;
    return psprintf("%s(%s%s)", item->kind == OUTPUT_MIN ? "min" : "max", is_distinct ? "DISTINCT " : "",
                    column.value);
}

static wanted_column *append_outputs(StringInfo out, const remote_query *query, const source *from)
{
    wanted_column *columns = palloc(list_length(query->outputs) * sizeof(*columns));
    ListCell *cell;
    foreach(cell, query->outputs) {
        wanted_column *wanted = &columns[foreach_current_index(cell)];
        const char *expression = expression_for(lfirst(cell), query->is_grouped, from, wanted);
        appendStringInfoString(out, wanted == columns ? "" : ", ");
        append_selection(out, expression, wanted);
    }
    if (!query->outputs)
        appendStringInfoChar(out, '1');
    return columns;
}

/* ---- The clauses after WHERE ---- */

static void append_grouping(StringInfo out, const remote_query *query, const source *from)
{
    const char *separator = " GROUP BY ";
    ListCell *cell;
    foreach(cell, query->outputs) {
        const output *item = lfirst(cell);
        if (item->kind != OUTPUT_COLUMN)
            continue;
        appendStringInfo(out, "%s%s", separator, source_column_at(from, item->column).value);
        separator = ", ";
    }
    /*
     * This makes Hive read the rows. It could otherwise answer from statistics, which may be stale, or from
     * the names of partitions, which may be empty.
     */
    appendStringInfoString(out, " HAVING count(*) >= 0");
}

/* PostgreSQL still skips the offset and stops at the limit, so Hive is asked for their sum. */
static bool append_limit(StringInfo out, const remote_query *query, const source *from)
{
    NullableDatum limit, offset = {.isnull = true};
    if (!source_value(from, query->limit, &limit) ||
        (query->offset && !source_value(from, query->offset, &offset))) {
        appendStringInfoString(out, " LIMIT ?");
        return true;
    }
    if (limit.isnull)
        return false;
    const int64 kept = DatumGetInt64(limit.value), skipped = offset.isnull ? 0 : DatumGetInt64(offset.value);
    if (kept < 0 || skipped < 0 || kept > PG_INT32_MAX - skipped)
        return false;
    appendStringInfo(out, " LIMIT %d", (int)(kept + skipped));
    return true;
}

/* PostgreSQL does not see the rows of an aggregate, so it cannot check what Hive did not. */
static void require_exact(const where_clause *where, const source *from)
{
    if (where->fidelity == FIDELITY_EXACT)
        return;
    if (where->mismatch) {
        const source_column column = source_column_at(from, where->mismatch);
        report_mismatch(from, &column);
    }
    ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
            errmsg("a condition on foreign table \"%s\" has a date that is out of range for Hive",
                   get_rel_name(from->table)),
            errdetail("Hive computes the aggregate, and takes only dates in the years 1 to 9999."),
            errhint("Use infinity or -infinity for a range that has no end."));
}

statement statement_for(const remote_query *query, const source *from)
{
    const where_clause where = where_clause_for(query->where, from);
    statement result = {.has_no_rows = where.passes_none && !query->is_grouped};
    StringInfoData out;
    initStringInfo(&out);
    appendStringInfoString(&out, "SELECT ");
    result.columns = append_outputs(&out, query, from);
    appendStringInfoString(&out, " FROM ");
    append_table_name(&out, query->table);
    if (where.text)
        appendStringInfo(&out, " WHERE %s", where.text);
    if (query->is_grouped) {
        require_exact(&where, from);
        append_grouping(&out, query, from);
    }
    if (query->limit && where.fidelity != FIDELITY_WIDER)
        result.has_limit = append_limit(&out, query, from);
    result.text = out.data;
    return result;
}
