/* The way in: inspects all that the changes name, and hands each change to the file for its kind. */
#include "common/sql/planner/internal.h"

#include "common/sql/registry.h"

/* Inspects, at one go, the object of each change, and then each former name and schema that is needed. */
static sql_object **inspect_all(sql_planner *planner, const hcs_change *const *changes, uint32_t count,
                                sql_object **formers)
{
    sql_object **objects = mem_array(planner, sql_object *, (size_t)count * 4);
    uint32_t total = count;
    for (uint32_t i = 0; i < count; i++) {
        const hcs_change *change = changes[i];
        objects[i] = sql_object_for(planner, change->name);
        const char *database = sql_database_left(change);
        sql_object *left = database ? sql_need_schema(planner, database) : NULL;
        if (left)
            objects[total++] = left;
        if (change->kind != HCS_CHANGE_TABLE)
            continue;
        sql_object *former = change->former ? sql_object_for(planner, change->former) : NULL;
        if (former && !sql_same_name(former->name, objects[i]->name))
            objects[total++] = formers[i] = former;
        sql_object *schema = sql_need_schema(planner, change->name->database);
        if (schema)
            objects[total++] = schema;
    }
    return sql_inspect(planner, objects, total) ? objects : NULL;
}

static void apply_one(sql_planner *planner, const hcs_change *change, const sql_object *actual,
                      const sql_object *former)
{
    if (!change->name->table) {
        if (sql_can(planner, SQL_HAS_SCHEMAS))
            sql_apply_database(planner, change, actual);
        return;
    }
    actual = sql_current(planner, actual);
    if (former) {
        sql_apply_rename(planner, change, sql_current(planner, former), actual);
        return;
    }
    sql_plan *plan = sql_plan_new(planner, change);
    if (change->kind == HCS_CHANGE_TABLE)
        sql_plan_table(planner, plan, actual, NULL);
    else
        sql_plan_drop(planner, plan, actual);
    sql_submit(planner, plan);
}

/* A simple rename is first tried as one plan, among the others. If that fails, it is planned in parts. */
static void apply_definitions(sql_planner *planner, const hcs_change *const *changes,
                              sql_object *const *objects, sql_object *const *formers, uint32_t count)
{
    const sql_plan **shortcuts = mem_array(planner, const sql_plan *, count);
    for (uint32_t i = 0; !planner->outage && i < count; i++) {
        shortcuts[i] =
            formers[i] ? sql_submit_simple_rename(planner, changes[i], formers[i], objects[i]) : NULL;
        if (!shortcuts[i])
            apply_one(planner, changes[i], objects[i], formers[i]);
    }
    sql_flush(planner);
    for (uint32_t i = 0; !planner->outage && i < count; i++)
        if (shortcuts[i] && shortcuts[i]->status != HCS_OK)
            apply_one(planner, changes[i], objects[i], formers[i]);
    sql_flush(planner);
}

static void apply_changes(sql_planner *planner, const hcs_change *const *changes, uint32_t count)
{
    sql_object **formers = mem_array(planner, sql_object *, count);
    sql_object **objects = inspect_all(planner, changes, count, formers);
    if (!objects)
        return;
    if (changes[0]->kind == HCS_CHANGE_CONSTRAINTS)
        sql_apply_constraints(planner, changes, objects, count);
    else
        apply_definitions(planner, changes, objects, formers, count);
    sql_mend_marks(planner, changes, objects, formers, count);
    if (!planner->compare)
        sql_drop_emptied_schemas(planner, changes, count);
}

static void apply_refreshes(sql_planner *planner, const hcs_change *const *changes, uint32_t count)
{
    sql_object **tables = mem_array(planner, sql_object *, count);
    for (uint32_t i = 0; i < count; i++)
        tables[i] = sql_object_for(planner, changes[i]->name);
    const sql_driver *driver = planner->target->driver;
    if (!planner->compare)
        planner->outage = driver->refresh ? driver->refresh(planner->target, tables, count)
                                          : sql_registry_refresh(planner->target, tables, count);
}

sql_planner *sql_planner_new(sql_target *target, const sql_settings *settings)
{
    const hcs_policy *policy = &target->policy;
    sql_planner *planner = mem_new(target->scratch, sql_planner);
    *planner = (sql_planner){
        .target = target,
        .settings = settings,
        .dialect = target->dialect,
        .exists = policy->exists == HCS_EXISTS_AS_CONFIGURED ? settings->exists : policy->exists,
        .owner = policy->owner ? policy->owner : settings->owner,
        .imports = policy->grants | settings->imports,
        .exists_is_configured = policy->exists == HCS_EXISTS_AS_CONFIGURED,
        .compare = policy->flags & HCS_POLICY_COMPARE,
        .verbose = policy->flags & HCS_POLICY_VERBOSE,
        .repairs = policy->flags & HCS_POLICY_REPAIR,
        .schemas = map_new(planner),
        .roles = map_new(planner),
        .dispositions = map_new(planner),
        .usage_in_doubt = map_new(planner),
    };
    return planner;
}

hcs_status sql_planner_end(sql_planner *planner)
{
    sql_flush(planner);
    sql_revoke_idle_usage(planner);
    return planner->outage;
}

hcs_status sql_apply(sql_target *target, const hcs_change *const *changes, uint32_t count)
{
    if (count == 0)
        return HCS_OK;
    sql_planner *planner = sql_planner_new(target, &target->settings);
    if (changes[0]->kind == HCS_CHANGE_MARK)
        sql_apply_marks(planner, changes, count, sql_take_mark);
    else if (changes[0]->kind == HCS_CHANGE_REFRESH)
        apply_refreshes(planner, changes, count);
    else
        apply_changes(planner, changes, count);
    return sql_planner_end(planner);
}
