/*
 * The fence. Many wrappers read a row by position, so a foreign table whose columns are not its source's
 * would show values under the wrong names. A fence makes each query of it fail, until it matches again.
 */
#include "common/sql/planner/internal.h"

#include <stdlib.h>
#include <string.h>

/* Whether some `string_size` gives the column the type that it has. Hive's values then read as they did. */
static bool has_a_mapped_type(const sql_planner *planner, const sql_column *actual, const sql_column *desired)
{
    AUTO_FREE void *scope = mem_scope(planner);
    const char *size = strchr(actual->type, '(');
    sql_settings settings = *planner->settings;
    settings.string_size = size ? (uint32_t)strtoul(size + 1, NULL, 10) : 0;
    const hcs_type *type = sql_type_or_substitute(&settings, desired->source->type);
    return text_equal(actual->type, planner->dialect->type(scope, &settings, type));
}

bool sql_is_aligned(const sql_planner *planner, const sql_object *table, const sql_object *desired)
{
    uint32_t place = 0;
    for (uint32_t i = 0; i < desired->column_count; i++) {
        const sql_column *column = &desired->columns[i];
        if (!column->source)
            continue;
        if (place == table->column_count || !text_equal(table->columns[place].name, column->name) ||
            !(sql_same_type(planner, &table->columns[place], column) ||
              has_a_mapped_type(planner, &table->columns[place], column)))
            return false;
        place++;
    }
    for (; place < table->column_count; place++)
        if (!sql_find_column(desired, table->columns[place].name))
            return false;
    return true;
}

/* Then the files of a name that Hive has given up may be those of a renamed table, which goes on changing. */
static bool reads_by_location(const sql_settings *settings)
{
    for (uint32_t i = 0; settings->table_options && i < settings->table_options->count; i++)
        if (strstr(settings->table_options->items[i]->text, "{location}"))
            return true;
    return false;
}

static bool may_misread(const sql_planner *planner, const sql_object *table)
{
    const sql_settings *settings = planner->settings;
    const bool reads_by_name =
        text_equal(table->server, settings->server) && text_equal(settings->wrapper, "hcatsync_fdw");
    return table->kind == SQL_FOREIGN_TABLE && !reads_by_name &&
           (table->marks.misaligned || table->marks.unread ||
            (table->marks.gone && reads_by_location(settings)));
}

static const char *fence_message(const sql_object *table)
{
    const char *behind = sql_why_behind(&table->marks, table->record.state);
    const char *why = behind ? behind : table->marks.incomplete;
    return mem_format(table, "hcatsync has fenced %s, which could show values under the wrong columns: %s",
                      sql_shown(table, table->name), why ? why : "they are not those of Hive's table");
}

/* Runs one step by itself. If it fails, the table's marks say what is left `undone`. */
static bool try_step(sql_planner *planner, const hcs_change *change, sql_object *table, sql_action action,
                     const char *undone)
{
    sql_plan *plan = sql_plan_new(planner, change);
    SQL_ADD_STEP(plan, action, .object = table, .text = fence_message(table));
    const bool done = sql_run(planner, plan);
    if (!done && plan->reason)
        table->marks.unfinished =
            sql_bounded_reason(table, mem_format(table, "%s: %s", undone, plan->reason));
    return done;
}

void sql_adjust_fence(sql_planner *planner, const hcs_change *change, const sql_object *before,
                      sql_object *table)
{
    const bool is_needed = may_misread(planner, table);
    const bool was_unfinished = before->marks.unfinished;
    const bool is_same =
        is_needed == may_misread(planner, before) && text_equal(fence_message(before), fence_message(table));
    /* The host repeats such a mark with each retry, and asks apart from that for another try. */
    if (was_unfinished && is_same && change->mark == HCS_MARK_BEHIND)
        return;
    table->marks.unfinished = NULL;
    if (!sql_can(planner, SQL_CAN_FENCE))
        return;
    if (!is_needed) {
        if (table->fenced)
            table->fenced = !try_step(planner, change, table, SQL_UNFENCE, "its fence is not yet lifted");
        return;
    }
    if (!table->fenced || !is_same)
        table->fenced |= try_step(planner, change, table, SQL_FENCE, "it is not yet fenced");
    if (table->fenced && (!before->fenced || was_unfinished)) {
        table->marks.unfinished = NULL;
        try_step(planner, change, table, SQL_AWAIT_READERS,
                 "it is not yet fenced for a transaction that has read it already");
    }
}
