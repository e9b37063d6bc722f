/*
 * Moves the foreign tables to the server that `server` now names, as soon as the host reviews them. No
 * definition comes with that, and a pipeline without a metastore may never get one. So the new table is made
 * from the old one and its originals. Only a wrapper that reads by name is trusted with such a table.
 */
#include "common/sql/planner/internal.h"

bool sql_fill_options(const sql_planner *planner, sql_plan *plan, sql_object *table, const sql_record *record)
{
    const hcs_table source = {.location = record->location, .format = record->format};
    AUTO_FREE sql_plan *trial = sql_plan_new(plan, &(hcs_change){.name = &table->hive, .table = &source});
    return planner->dialect->finish(planner->settings, table, trial) ||
           sql_plan_refuse(plan, trial->status, "%s", trial->reason);
}

static bool may_move(const sql_planner *planner, const sql_object *table)
{
    const sql_settings *settings = planner->settings;
    const bool may_rebuild =
        planner->exists == HCS_EXISTS_MODIFY_REPLACE || planner->exists == HCS_EXISTS_REPLACE;
    /* That change has the newer definition, and moves the table when it is tried again. */
    const bool has_parked_change = table->marks.behind && !table->marks.known;
    return table->kind == SQL_FOREIGN_TABLE && !text_equal(table->server, settings->server) &&
           sql_wrapper_named(settings->wrapper)->capabilities & SQL_WRAPPER_READS_BY_NAME && may_rebuild &&
           sql_is_ours(settings, table) && table->provenance && !sql_is_dropped(table) && !has_parked_change;
}

static sql_object *moved_table(const sql_planner *planner, sql_plan *plan, const sql_object *actual)
{
    sql_object *table = sql_object_draft(plan, actual);
    table->server = planner->settings->server;
    table->option_count = table->constraint_count = table->original_count = 0;
    table->fenced = table->marks.misaligned = false;
    table->accepted_order = NULL;
    if (text_equal(table->marks.differs, SQL_ORDER_REASON))
        table->marks.differs = NULL;
    if (text_equal(table->marks.incomplete, sql_why_unreadable(plan, actual)))
        table->marks.incomplete = NULL;

    for (uint32_t i = 0; i < actual->original_count; i++) {
        const sql_original *original = &actual->originals[i];
        const sql_column *found = sql_find_column(table, original->column);
        if (!found)
            continue;
        sql_column *column = &table->columns[found - table->columns];
        column->remote_name = original->name;
        column->type = original->type ? original->type : column->type;
    }
    return table;
}

static void plan_move(sql_planner *planner, sql_plan *plan, const sql_object *actual)
{
    sql_object *table = moved_table(planner, plan, actual);
    sql_plan_did(plan, "moved to the server %s", table->server);
    sql_carry_constraints(planner, plan, table, actual);
    if (sql_fill_options(planner, plan, table, &actual->record) &&
        sql_rebuild(planner, plan, actual, table, false))
        sql_conclude(plan, actual, table);
}

bool sql_move_tables(sql_planner *planner, const hcs_change *const *marks, sql_object *const *tables,
                     sql_plan **plans, uint32_t count)
{
    bool is_any = false;
    for (uint32_t i = 0; i < count; i++) {
        if (marks[i]->mark != HCS_MARK_INCLUDED || !may_move(planner, tables[i]))
            continue;
        plans[i] = sql_plan_new(planner, marks[i]);
        plan_move(planner, plans[i], tables[i]);
        sql_submit(planner, plans[i]);
        is_any = true;
    }
    return is_any;
}
