#include "common/sql/overlay/overlay.h"

#include "base/text.h"
#include "common/sql/overlay/store.h"
#include "common/sql/render.h"
#include "common/sql/standing.h"

typedef struct sql_overlay {
    sql_store *store;
    buffer script; /* of this transaction */
    bool has_printed;
} sql_overlay;

/* ---- Transactions, and the script ---- */

static hcs_status begin(void *self)
{
    const sql_target *target = self;
    return target->live ? target->live->begin(self) : HCS_OK;
}

static void rollback(void *self)
{
    const sql_target *target = self;
    sql_store_rollback(target->overlay->store);
    buffer_resize(&target->overlay->script, 0);
    if (target->live)
        target->live->rollback(self);
}

void sql_overlay_print(const sql_target *target, const char *text)
{
    if (text)
        buffer_add_text(&target->overlay->script, text);
}

static void print_statements(const sql_target *target, const sql_script *from)
{
    if (target->overlay->script.size == 0 && from->count > 0) {
        sql_overlay_print(target, target->overlay->has_printed ? NULL : target->dialect->script_start);
        sql_overlay_print(target, target->dialect->script_begin);
    }
    for (uint32_t i = 0; i < from->count; i++) {
        sql_overlay_print(target, from->statements[i]);
        sql_overlay_print(target, ";\n");
    }
}

static hcs_status commit(void *self)
{
    sql_target *target = self;
    sql_overlay *overlay = target->overlay;
    const hcs_host *host = target->settings.host;
    if (overlay->script.size > 0) {
        sql_overlay_print(target, target->dialect->script_commit);
        const hcs_status status = host->print(host, overlay->script.data, overlay->script.size);
        if (status != HCS_OK)
            return FAIL_WITH(status, &target->error, "cannot write to standard output");
        overlay->has_printed = true;
    }
    sql_store_commit(overlay->store);
    rollback(self);
    return HCS_OK;
}

/* ---- Reading ---- */

void sql_overlay_list(const sql_target *target)
{
    const hcs_host *host = target->settings.host;
    const sql_store *store = target->overlay->store;
    MAP_FOREACH(entry, store->entries) {
        AUTO_FREE const sql_object *object = sql_store_read(target, store, entry);
        if (object->record.state == SQL_STATE_SYNCED &&
            text_equal(object->record.prefix, target->settings.prefix))
            host->holds(host, object->record.hive.database, object->record.hive.table);
    }
}

void sql_overlay_survey(const sql_target *target)
{
    const sql_store *store = target->overlay->store;
    MAP_FOREACH(entry, store->entries) {
        AUTO_FREE const sql_object *object = sql_store_read(target, store, entry);
        if (text_equal(object->record.pipeline, target->settings.setup->pipeline))
            sql_report_standing(&target->settings, &object->record);
    }
}

bool sql_overlay_has(const sql_target *target, sql_name name)
{
    AUTO_FREE sql_object *object = sql_object_new(target, name, (hcs_name){0});
    return sql_store_get(target->overlay->store, object);
}

static hcs_status inspect(void *self, sql_object *const *objects, uint32_t count)
{
    const sql_target *target = self;
    sql_store *store = target->overlay->store;
    sql_object **unknown = mem_array(target->scratch, sql_object *, count);
    uint32_t unknown_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!objects[i]->name.table || !sql_store_get(store, objects[i]))
            unknown[unknown_count++] = objects[i];
    const hcs_status status =
        target->live && unknown_count > 0 ? target->live->inspect(self, unknown, unknown_count) : HCS_OK;

    for (uint32_t i = 0; i < count; i++) {
        sql_object *object = objects[i];
        if (object->name.table) {
            object->depended_on |= sql_is_table(object) && map_count(store->children) > 0;
            continue;
        }
        /* The live target answered first, since only it knows whether its own tables are in the schema. */
        const bool in_use = object->depended_on || map_has(store->table_counts, object->name.schema);
        sql_store_get(store, object);
        object->depended_on = in_use;
    }
    return status;
}

/* The name under which the live target holds the rows and dependents of a table; a NULL schema for none. */
static sql_name origin_of(const sql_target *target, sql_name name)
{
    if (!target->live)
        return (sql_name){0};
    sql_object *stored = sql_object_new(target->scratch, name, (hcs_name){0});
    return sql_store_get(target->overlay->store, stored) ? stored->origin : name;
}

/* Sets `found` to the live table behind `table`, unless there is none, or `column` is not yet in it. */
static hcs_status find_origin(sql_target *target, const sql_object *table, const char *column,
                              const sql_object **found)
{
    sql_object *origin = sql_object_new(target->scratch, origin_of(target, table->name), table->hive);
    const hcs_status status = origin->name.schema ? target->live->inspect(target, &origin, 1) : HCS_OK;
    if (status == HCS_OK && sql_is_table(origin) && (!column || sql_find_column(origin, column)))
        *found = origin;
    return status;
}

static hcs_status find_values(void *self, const sql_object *table, const char *column, bool *found)
{
    const sql_target *target = self;
    const sql_object *origin = NULL;
    const hcs_status status = find_origin(self, table, column, &origin);
    *found = false;
    return origin && origin->kind == SQL_TABLE ? target->live->find_values(self, origin, column, found)
                                               : status;
}

static hcs_status dependents(void *self, const sql_object *table, const char *column, sql_dependents *found)
{
    const sql_target *target = self;
    sql_store *store = target->overlay->store;
    const sql_object *origin = NULL;
    sql_dependents live = {found->owner};
    hcs_status status = find_origin(self, table, column, &origin);
    if (origin)
        status = target->live->dependents(self, origin, column, &live);

    /* Of a table that the plan has touched, the foreign keys in memory are the true ones. */
    for (uint32_t i = 0; i < live.count; i++) {
        const sql_dependent *item = &live.items[i];
        if (item->kind != SQL_DEPENDENT_REFERENCE ||
            !sql_store_get(store, sql_object_new(found->owner, item->table, (hcs_name){0})))
            sql_add_dependent(found, *item);
    }
    MAP_FOREACH(entry, store->children) {
        const sql_object *child = sql_store_read(found->owner, store, entry);
        const uint32_t before = found->count;
        if (!sql_same_name(child->name, table->name))
            sql_add_references(child, table->name, column, found);
        if (found->count == before)
            mem_free(child);
    }
    return status;
}

static hcs_status find_role(void *self, sql_role *role, const char *name, uint32_t kind)
{
    const sql_target *target = self;
    if (target->live)
        return target->live->find_role(self, role, name, kind);
    const bool folds_up = target->dialect->capabilities & SQL_FOLDS_UP;
    *role = (sql_role){.name = folds_up ? text_upper(role, name) : mem_text(role, name), .may_own = true};
    return HCS_OK;
}

/* ---- Writing ---- */

/* Follows a table back through the plan's steps, to the name that its rows had before. */
static sql_name name_before(const sql_plan *plan, sql_name name)
{
    for (uint32_t i = plan->step_count; i-- > 0;) {
        const sql_step *step = &plan->steps[i];
        const bool moves_rows = step->action == SQL_RENAME_TABLE || step->action == SQL_COPY_ROWS;
        if (moves_rows && sql_same_name(step->other->name, name))
            name = step->object->name;
    }
    return name;
}

static void keep_results(const sql_target *target, const sql_plan *plan, const void *scope)
{
    sql_object *kept = mem_array(scope, sql_object, plan->result_count);
    for (uint32_t i = 0; i < plan->result_count; i++) {
        kept[i] = *plan->results[i];
        kept[i].origin =
            sql_is_table(&kept[i]) ? origin_of(target, name_before(plan, kept[i].name)) : (sql_name){0};
    }
    for (uint32_t i = 0; i < plan->result_count; i++) {
        const bool hides_nothing = !target->live;
        if (kept[i].kind == SQL_ABSENT && kept[i].record.state == SQL_STATE_NONE && hides_nothing)
            sql_store_remove(target->overlay->store, kept[i].name);
        else
            sql_store_put(target->overlay->store, &kept[i]);
    }
}

/* Foreign keys follow a table that is renamed. */
static void follow_parent(sql_store *store, const sql_step *rename)
{
    MAP_FOREACH(entry, store->children) {
        AUTO_FREE const sql_object *child = sql_store_read(store, store, entry);
        for (uint32_t i = 0; i < child->constraint_count; i++)
            if (sql_refers_to(&child->constraints[i], rename->object->name, NULL)) {
                child->constraints[i].parent = rename->other->name;
                sql_store_put(store, child);
            }
    }
}

static hcs_status execute(void *self, sql_plan *const *plans, uint32_t count)
{
    enum {
        USUAL_PLAN_BYTES = 32 << 10
    };
    const sql_target *target = self;
    for (uint32_t i = 0; i < count; i++) {
        const sql_plan *plan = plans[i];
        sql_script script = {mem_pool(self, USUAL_PLAN_BYTES), target->dialect, &target->settings};
        for (const sql_step *step = plan->steps; step && step < plan->steps + plan->step_count; step++) {
            if (!target->dialect->render_plan)
                sql_render(step, &script);
            if (step->action == SQL_RENAME_TABLE)
                follow_parent(target->overlay->store, step);
        }
        if (target->dialect->render_plan)
            target->dialect->render_plan(plan, &script);
        print_statements(target, &script);
        keep_results(target, plan, script.owner);
        mem_free(script.owner);
    }
    return HCS_OK;
}

static hcs_status refresh(void *self, sql_object *const *tables, uint32_t count)
{
    const sql_target *target = self;
    if (!target->dialect->render_refresh)
        return HCS_OK;
    const hcs_status status = inspect(self, tables, count);
    sql_script script = {target->scratch, target->dialect, &target->settings};
    for (uint32_t i = 0; i < count; i++)
        if (sql_is_table(tables[i]))
            target->dialect->render_refresh(tables[i], &script);
    print_statements(target, &script);
    return status;
}

void sql_overlay_attach(sql_target *target)
{
    static const sql_driver driver = {
        .begin = begin,
        .commit = commit,
        .rollback = rollback,
        .inspect = inspect,
        .find_values = find_values,
        .dependents = dependents,
        .find_role = find_role,
        .execute = execute,
        .refresh = refresh,
    };
    target->driver = &driver;
    target->overlay = mem_new(target, sql_overlay);
    *target->overlay = (sql_overlay){sql_store_new(target), buffer_new(target)};
}
