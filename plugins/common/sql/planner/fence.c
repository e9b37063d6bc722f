/*
 * The fence. Many wrappers read a row by position, so a foreign table whose columns are not its source's
 * would show values under the wrong names. A fence makes each query of it fail, until it matches again.
 */
#include "common/sql/planner/internal.h"

#include <stdlib.h>
#include <string.h>

/*
 * Whether some `string_size` gives the column the type that it has, with the wrapper that the table has.
 * Hive's values then read as they did.
 */
static bool has_a_mapped_type(const sql_planner *planner, const sql_object *table, const sql_column *actual,
                              const sql_column *desired)
{
    AUTO_FREE void *scope = mem_scope(planner);
    const char *size = strchr(actual->type, '(');
    sql_settings settings = *planner->settings;
    settings.string_size = size ? (uint32_t)strtoul(size + 1, NULL, 10) : 0;
    settings.wrapper = sql_wrapper_of(planner->settings, table)->name;
    const hcs_type *type = sql_type_or_substitute(&settings, desired->source->type);
    return text_equal(actual->type, planner->dialect->type(scope, &settings, type));
}

bool sql_is_aligned(const sql_planner *planner, const sql_object *table, const sql_object *desired)
{
    const bool is_by_name = sql_reads_by_name(planner, table);
    uint32_t place = 0;
    for (uint32_t i = 0; i < desired->column_count; i++) {
        const sql_column *column = &desired->columns[i];
        if (!column->source)
            continue;
        if (place == table->column_count)
            return false;
        const sql_column *actual =
            is_by_name ? sql_find_column(table, column->name) : &table->columns[place++];
        if (!actual || !text_equal(actual->name, column->name) ||
            !(sql_same_type(planner, actual, column) || has_a_mapped_type(planner, table, actual, column)))
            return false;
    }
    for (; place < table->column_count; place++)
        if (!sql_find_column(desired, table->columns[place].name))
            return false;
    return true;
}

/* Partition keys come last, so columns that are not known take their places in a row. */
static bool hides_columns_before_keys(const hcs_table *source)
{
    return source->incomplete && source->column_count > 0 &&
           (source->columns[source->column_count - 1]->flags & HCS_COLUMN_PARTITION);
}

bool sql_check_alignment(sql_planner *planner, const hcs_change *change, sql_object *table)
{
    const sql_object *desired = sql_desired_table(planner, sql_plan_new(planner, change), table);
    const bool is_usurped = sql_is_usurped(change, table);
    const bool is_aligned = desired && sql_is_aligned(planner, table, desired) && !is_usurped;
    table->marks.orphaned = table->kind == SQL_FOREIGN_TABLE && is_usurped;
    if (is_aligned)
        table->accepted_order = NULL;
    table->marks.misaligned =
        table->kind == SQL_FOREIGN_TABLE && (!is_aligned || hides_columns_before_keys(change->table));
    return is_aligned;
}

/* Then the files of a name that Hive has given up may be those of a renamed table, which goes on changing. */
static bool reads_by_location(const sql_object *table)
{
    const char *location = table->record.location;
    for (uint32_t i = 0; location && *location && i < table->option_count; i++)
        if (table->options[i].value && strstr(table->options[i].value, location))
            return true;
    return false;
}

static bool may_misread(const sql_planner *planner, const sql_object *table)
{
    return table->kind == SQL_FOREIGN_TABLE && !sql_reads_by_name(planner, table) &&
           (table->marks.misaligned || table->marks.unread ||
            (table->marks.gone && reads_by_location(table)));
}

static const char *fence_message(const sql_object *table)
{
    const char *behind = sql_why_behind(&table->marks, table->record.state);
    const char *why = behind ? behind : table->marks.incomplete;
    return mem_format(table, "hcatsync has fenced %s, which could show values under the wrong columns: %s",
                      sql_shown(table, table->name), why ? why : "they are not those of Hive's table");
}

sql_plan *sql_submit_safeguard(sql_planner *planner, const sql_marked *marked, sql_action action,
                               const char *text)
{
    sql_plan *plan = sql_plan_new(planner, marked->change);
    plan->fails_quietly = true;
    SQL_ADD_STEP(plan, action, .object = marked->after, .text = text);
    sql_submit(planner, plan);
    return plan;
}

static sql_plan *submit_step(sql_planner *planner, const sql_marked *marked, sql_action action)
{
    return sql_submit_safeguard(planner, marked, action, fence_message(marked->after));
}

bool sql_safeguard_succeeded(const sql_plan *plan, sql_object *table, const char *undone)
{
    if (plan->status != HCS_OK)
        table->marks.unfinished =
            sql_bounded_reason(table, mem_format(table, "%s: %s", undone, plan->reason));
    return plan->status == HCS_OK;
}

/* What is under way for one table. Each plan is optional. */
typedef struct adjustment {
    const sql_plan *lifting;
    const sql_plan *raising;
    const sql_plan *awaiting;
    bool is_wanted; /* the table is to end up fenced, also for those who are reading it */
} adjustment;

static adjustment begin(sql_planner *planner, const sql_marked *marked)
{
    const sql_object *before = marked->before;
    sql_object *table = marked->after;
    const bool is_needed = may_misread(planner, table);
    const bool is_same =
        is_needed == may_misread(planner, before) && text_equal(fence_message(before), fence_message(table));
    /* The host repeats such a mark with each retry, and asks apart from that for another try. */
    if (table->kind == SQL_ABSENT ||
        (before->marks.unfinished && is_same && marked->change->mark == HCS_MARK_BEHIND))
        return (adjustment){0};
    table->marks.unfinished = NULL;
    if (!sql_can(planner, SQL_CAN_FENCE))
        return (adjustment){0};
    if (!is_needed)
        return (adjustment){.lifting = table->fenced ? submit_step(planner, marked, SQL_UNFENCE) : NULL};
    /* A discard is one transaction, and PostgreSQL has too few locks to reword thousands of fences in it. */
    const bool stays = table->fenced && (is_same || marked->change->mark == HCS_MARK_DISCARDED);
    return (adjustment){.raising = stays ? NULL : submit_step(planner, marked, SQL_FENCE), .is_wanted = true};
}

static void proceed(sql_planner *planner, const sql_marked *marked, adjustment *work)
{
    sql_object *table = marked->after;
    if (work->lifting)
        table->fenced = !sql_safeguard_succeeded(work->lifting, table, "its fence is not yet lifted");
    if (work->raising)
        table->fenced |= sql_safeguard_succeeded(work->raising, table, "it is not yet fenced");
    if (work->is_wanted && table->fenced && (!marked->before->fenced || marked->before->marks.unfinished)) {
        table->marks.unfinished = NULL;
        work->awaiting = submit_step(planner, marked, SQL_AWAIT_READERS);
    }
}

/* The plans of each stage travel together, since one change of the rules may concern thousands of tables. */
void sql_adjust_fences(sql_planner *planner, const sql_marked *marked, uint32_t count)
{
    adjustment *work = mem_array(planner, adjustment, count);
    for (uint32_t i = 0; i < count; i++)
        work[i] = begin(planner, &marked[i]);
    sql_flush(planner);
    for (uint32_t i = 0; i < count; i++)
        proceed(planner, &marked[i], &work[i]);
    sql_flush(planner);
    for (uint32_t i = 0; i < count; i++)
        if (work[i].awaiting)
            sql_safeguard_succeeded(work[i].awaiting, marked[i].after,
                                    "it is not yet fenced for a transaction that has read it already");
}
