/*
 * A foreign table reads whichever table has its name in Hive. Once Hive has dropped or renamed the one that
 * it stood for, anybody may create another under that name, which the old readers and views must not see.
 * So a table that stays here is detached from the name, until Hive gives it to a table of the same owner or
 * the new table takes its place.
 */
#include "common/sql/planner/internal.h"

bool sql_can_detach(const sql_planner *planner, const sql_object *table)
{
    return sql_wrapper_has(planner->settings, table, SQL_WRAPPER_CAN_DETACH);
}

static bool is_due(const sql_planner *planner, const sql_marked *marked)
{
    const sql_object *table = marked->after;
    /* The host repeats such a mark with each retry, and asks apart from that for another try. */
    const bool is_repeat = marked->change->mark == HCS_MARK_BEHIND && table->marks.unfinished &&
                           table->marks.orphaned == marked->before->marks.orphaned;
    return sql_can_detach(planner, table) && table->marks.orphaned != table->detached && !is_repeat;
}

void sql_adjust_detachments(sql_planner *planner, const sql_marked *marked, uint32_t count)
{
    const sql_plan **plans = mem_array(planner, const sql_plan *, count);
    for (uint32_t i = 0; i < count; i++)
        if (is_due(planner, &marked[i]))
            plans[i] =
                sql_submit_safeguard(planner, &marked[i], marked[i].after->detached ? SQL_ATTACH : SQL_DETACH,
                                     "Hive has dropped or renamed the table that it stood for");
    sql_flush(planner);
    for (uint32_t i = 0; i < count; i++) {
        sql_object *table = marked[i].after;
        const char *undone = table->detached ? "it is not yet attached again" : "it is not yet detached";
        if (plans[i] && sql_safeguard_succeeded(plans[i], table, undone))
            table->detached = !table->detached;
    }
}
