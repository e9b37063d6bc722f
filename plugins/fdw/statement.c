#include "statement.h"

#include <catalog/pg_type.h>
#include <miscadmin.h>
#include <utils/lsyscache.h>

#include "cursor.h"
#include "family.h"
#include "quote.h"
#include "values/layout.h"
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

/* ---- Aggregates ---- */

/* Whether every value of the column in Hive is one of the declared type, so that its sum cannot overflow. */
static bool fits_declared_number(const source_column *column)
{
    const hcs_type declared = assumed_type(column->type, column->typmod), *remote = &column->remote_type;
    if (declared.id != HCS_TYPE_DECIMAL)
        return remote->id >= HCS_TYPE_TINYINT && remote->id <= declared.id;
    return remote->id == HCS_TYPE_DECIMAL && remote->scale <= declared.scale &&
           remote->length - remote->scale <= declared.length - declared.scale;
}

static bool is_exact_in_hive(const output *item, const source *from)
{
    if (!item->column)
        return true;
    const source_column column = source_column_at(from, item->column);
    if (item->kind == OUTPUT_COUNT)
        return tells_nulls(&column);
    return compares_as_declared(from, &column) && (item->kind != OUTPUT_SUM || fits_declared_number(&column));
}

/* PostgreSQL does not see the rows of an aggregate, so it cannot check what Hive did not. */
bool statement_can_aggregate(const remote_query *query, const source *from)
{
    ListCell *cell;
    foreach(cell, query->outputs)
        if (!is_exact_in_hive(lfirst(cell), from))
            return false;
    const where_clause where = where_clause_for(query->where, from);
    return !where.is_wider && !where.passes_none;
}

/* ---- The select list ---- */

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

static const char *expression_for(const output *item, const source *from, wanted_column *wanted)
{
    if (item->kind == OUTPUT_COUNT) {
        *wanted = (wanted_column){.name = "count", .type = INT8OID, .typmod = -1};
        return psprintf("count(%s)", item->column ? source_column_at(from, item->column).value : "*");
    }
    const source_column column = source_column_at(from, item->column);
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
    const bool is_distinct =
        family_of(column.type) == FAMILY_STRING && (column.is_hive_key || may_be_hidden_key(from, &column));
    return psprintf("%s(%s%s)", item->kind == OUTPUT_MIN ? "min" : "max", is_distinct ? "DISTINCT " : "",
                    column.value);
}

static wanted_column *append_outputs(StringInfo out, const remote_query *query, const source *from)
{
    wanted_column *columns = palloc(list_length(query->outputs) * sizeof(*columns));
    ListCell *cell;
    foreach(cell, query->outputs) {
        wanted_column *wanted = &columns[foreach_current_index(cell)];
        const char *expression = expression_for(lfirst(cell), from, wanted);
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

/* ---- The statement ---- */

/*
 * Hive's vectorized readers take a NULL in a nested value for 0, or fail, and a job's file blurs some nested
 * values. But without a job, Hive gives up its snapshot before the first row, so that a compaction could
 * take rows from the scan.
 */
static int flags_for(const wanted_column *column, const source *from)
{
    if (!column->remote || !is_nested(column->remote->type))
        return 0;
    const bool avoids_job = layout_shuns_job(column->remote->type, column->remote->is_on_spark) &&
                            !may_be_compacted_in_scan(from->description);
    return CURSOR_AVOIDS_VECTORS | (avoids_job ? CURSOR_AVOIDS_JOB : 0);
}

statement statement_for(const remote_query *query, const source *from)
{
    const where_clause where = where_clause_for(query->where, from);
    /* Statistics may be stale, and a partition may have no rows. */
    statement result = {.has_no_rows = where.passes_none,
                        .flags = query->is_grouped ? CURSOR_AVOIDS_METADATA : 0};
    StringInfoData out;
    initStringInfo(&out);
    appendStringInfoString(&out, "SELECT ");
    result.columns = append_outputs(&out, query, from);
    for (int i = 0; i < list_length(query->outputs); i++)
        result.flags |= flags_for(&result.columns[i], from);
    appendStringInfoString(&out, " FROM ");
    append_table_name(&out, query->table);
    const bool selects_nested = result.flags & CURSOR_AVOIDS_VECTORS;
    if (selects_nested)
        appendStringInfoString(&out, " " TABLE_ALIAS);
    if (where.text)
        appendStringInfo(&out, " WHERE %s", where.text);
    if (query->is_grouped)
        append_grouping(&out, query, from);
    if (query->limit && !where.is_wider)
        result.has_limit = append_limit(&out, query, from);
    result.text = out.data;
    return result;
}
