/*
 * The tables under a schema_prefix that the sink no longer has. They are treated as excluded ones are. The
 * host knows nothing of prefixes, so what it says of a name is repeated here as a mark on the former table.
 */
#include "common/sql/planner/internal.h"

#include "common/sql/registry.h"

enum {
    NAMES_AT_ONCE = 500
};

static sql_planner *planner_under(sql_target *target, const char *prefix)
{
    sql_settings *settings = mem_new(target->scratch, sql_settings);
    *settings = target->settings;
    settings->prefix = prefix;
    return sql_planner_new(target, settings);
}

/* The marks are our own, so the host is told nothing of them. */
static hcs_status apply_own_marks(sql_target *target, const char *prefix, const hcs_change *const *marks,
                                  uint32_t count, sql_marker *take)
{
    sql_planner *planner = planner_under(target, prefix);
    planner->compare = false;
    planner->is_unasked = true;
    sql_apply_marks(planner, marks, count, take);
    return sql_planner_end(planner);
}

/* A table that is merely kept stays so. */
static void retire(sql_planner *planner, const hcs_change *mark, sql_object *object)
{
    if (object->kind == SQL_ABSENT || !object->name.table) {
        object->marks = (sql_marks){0};
    } else if (object->record.state != SQL_STATE_KEPT || mark->table || object->marks.retired) {
        object->marks.retired = SQL_RETIRED_REASON;
        sql_observe(planner, mark, object);
    }
}

static void resume(sql_planner *planner, const hcs_change *mark, sql_object *object)
{
    (void)planner;
    (void)mark;
    object->marks.retired = NULL;
}

/* ---- Leaving a prefix, and returning to it ---- */

typedef struct mark_list {
    const hcs_change **items;
    uint32_t count;
    bool is_followed; /* the prefix is */
} mark_list;

static void add_mark(void *context, sql_row row)
{
    mark_list *list = context;
    hcs_change *mark = mem_new(list, hcs_change);
    hcs_name *name = mem_new(mark, hcs_name);
    *name = (hcs_name){mem_text(mark, row[0]), mem_text(mark, row[1])};
    AUTO_FREE void *scope = mem_scope(list);
    const bool is_followed = list->is_followed && !sql_parse_marks(scope, row[2]).excluded;
    *mark = (hcs_change){HCS_CHANGE_MARK, .name = name,
                         .mark = is_followed ? HCS_MARK_INCLUDED : HCS_MARK_EXCLUDED};
    mem_push(list, list->items, list->count, mark);
}

static hcs_status mark_all(sql_target *target, const char *prefix, sql_marker *take)
{
    AUTO_FREE mark_list *list = mem_new(NULL, mark_list);
    list->is_followed = text_equal(prefix, target->settings.prefix);
    hcs_status status = sql_registry_list_all(target, prefix, add_mark, list);
    for (uint32_t first = 0; status == HCS_OK && first < list->count; first += NAMES_AT_ONCE) {
        const uint32_t count = list->count - first < NAMES_AT_ONCE ? list->count - first : NAMES_AT_ONCE;
        status = apply_own_marks(target, prefix, list->items + first, count, take);
        talloc_free_children(target->scratch);
    }
    return status;
}

hcs_status sql_retire_prefix(sql_target *target, const char *prefix)
{
    return mark_all(target, prefix, retire);
}

hcs_status sql_resume_prefix(sql_target *target)
{
    return mark_all(target, target->settings.prefix, resume);
}

/* ---- Watching ---- */

static bool tells_of_definition(const hcs_change *change)
{
    if (change->kind != HCS_CHANGE_MARK)
        return change->kind & (HCS_CHANGE_TABLE | HCS_CHANGE_DROP_TABLE);
    return change->name->table && !(change->flags & HCS_CHANGE_OF_CONSTRAINTS) &&
           change->mark != HCS_MARK_SETTLED && change->mark != HCS_MARK_DISCARDED;
}

static void add_news(mark_list *list, hcs_change news)
{
    hcs_change *mark = mem_new(list, hcs_change);
    *mark = news;
    mark->kind = HCS_CHANGE_MARK;
    mark->mark = HCS_MARK_EXCLUDED;
    mark->former = NULL;
    mark->flags |= news.kind == HCS_CHANGE_DROP_TABLE ? HCS_CHANGE_GONE : 0;
    mem_push(list, list->items, list->count, mark);
}

static hcs_status watch(sql_target *target, const char *prefix, const hcs_change *const *changes,
                        uint32_t count)
{
    mark_list *list = mem_new(target->scratch, mark_list);
    for (uint32_t i = 0; i < count; i++) {
        const hcs_change *change = changes[i];
        if (!tells_of_definition(change))
            continue;
        if (change->former && change->kind == HCS_CHANGE_TABLE)
            add_news(list, (hcs_change){HCS_CHANGE_DROP_TABLE, .name = change->former});
        add_news(list, *change);
    }
    return apply_own_marks(target, prefix, list->items, list->count, retire);
}

/* ---- Reporting and pruning ---- */

/* A table that cannot go is no fault of the change, which is for the table of today's prefix. */
static void prune(sql_planner *planner, const hcs_change *change, const sql_object *table)
{
    const char *name = sql_shown(planner, table->name);
    sql_plan *plan = sql_plan_new(planner, change);
    sql_plan_did(plan, "dropped %s, of a former `schema_prefix`", name);
    sql_plan_removal(planner, plan, table);
    if (!sql_run(planner, plan) && plan->reason) {
        const char *reason = plan->reason;
        plan = sql_plan_new(planner, change);
        sql_plan_note(plan, HCS_OUTCOME_SKIP_WARN, NULL, "%s, of a former `schema_prefix`, stays: %s", name,
                      reason);
    }
    sql_settle(planner, plan, HCS_UNDONE_ALL);
}

static void report(sql_planner *planner, const hcs_change *change, const sql_object *table)
{
    sql_plan *plan = sql_plan_new(planner, change);
    sql_plan_note(plan, HCS_OUTCOME_LEFT_OVER, NULL,
                  "%s is left from a former `schema_prefix`; `diff --fix --prune` removes it",
                  sql_shown(plan, table->name));
    sql_settle(planner, plan, HCS_UNDONE_ALL);
}

static hcs_status report_or_prune(sql_target *target, const char *prefix, const hcs_change *const *changes,
                                  uint32_t count)
{
    sql_planner *planner = planner_under(target, prefix);
    sql_object **objects = mem_array(planner, sql_object *, count);
    for (uint32_t i = 0; i < count; i++)
        objects[i] = sql_object_for(planner, changes[i]->name);
    sql_inspect(planner, objects, count);
    for (uint32_t i = 0; !planner->outage && i < count; i++) {
        const sql_object *table = sql_current(planner, objects[i]);
        const bool is_named = changes[i]->kind == HCS_CHANGE_MARK ? changes[i]->mark == HCS_MARK_EXCLUDED
                                                                  : tells_of_definition(changes[i]);
        if (is_named && sql_is_table(table) && sql_is_ours(planner->settings, table) &&
            (table->record.state != SQL_STATE_KEPT || table->marks.retired))
            (planner->compare ? report : prune)(planner, changes[i], table);
    }
    if (!planner->compare)
        sql_drop_emptied_schemas(planner, changes, count);
    return sql_planner_end(planner);
}

hcs_status sql_apply_retired(sql_target *target, const hcs_change *const *changes, uint32_t count)
{
    const bool compares = target->policy.flags & HCS_POLICY_COMPARE;
    const bool prunes = target->policy.flags & HCS_POLICY_PRUNE;
    if (count == 0 || (changes[0]->kind & (HCS_CHANGE_REFRESH | HCS_CHANGE_CONSTRAINTS)))
        return HCS_OK;
    hcs_status status = HCS_OK;
    for (uint32_t i = 0; status == HCS_OK && i < target->former_prefix_count; i++) {
        if (compares || prunes)
            status = report_or_prune(target, target->former_prefixes[i], changes, count);
        if (!compares && status == HCS_OK)
            status = watch(target, target->former_prefixes[i], changes, count);
    }
    return status;
}
