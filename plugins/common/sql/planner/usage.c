/* USAGE on a schema: given to whoever we give a table in it, and taken back once they have none there. */
#include "common/sql/planner/internal.h"

static sql_grant usage_for(const sql_grant *grant)
{
    return (sql_grant){grant->grantee, grant->grantee_kind, "USAGE", .origin = SQL_ORIGIN_TABLES};
}

/* The schema, if it is there and the grantee needs USAGE of their own. What we gave PUBLIC may go one day. */
static const sql_object *guarded_schema(const sql_planner *planner, const sql_object *table,
                                        const sql_grant *usage)
{
    const sql_object *schema = sql_schema_of(planner, table);
    if (!schema || schema->kind != SQL_SCHEMA || !sql_can(planner, SQL_NEEDS_SCHEMA_GRANTS) ||
        sql_is_for_owner(schema, usage))
        return NULL;
    const sql_grant *for_all = sql_find_grant(schema, &(sql_grant){"", HCS_GRANTEE_PUBLIC, "USAGE"});
    return for_all && !for_all->origin && !sql_find_grant(schema, usage) ? NULL : schema;
}

/* Runs the plan now, and records `after`. A schema that is not ours gets a row that does not claim it. */
static bool save(sql_planner *planner, sql_plan *plan, const sql_object *before, sql_object *after)
{
    if (after->record.state == SQL_STATE_NONE || after->replaced) {
        sql_claim(planner->settings, after, NULL);
        after->record.state = SQL_STATE_GONE;
    }
    if (after->record.state == SQL_STATE_GONE && !sql_has_access_to_keep(after))
        after->record.state = SQL_STATE_NONE;
    sql_conclude(plan, before, after);
    const bool done = sql_run(planner, plan);
    if (done)
        map_put(planner->schemas, after->hive.database, after);
    return done;
}

static void watch(sql_planner *planner, const sql_plan *plan, const sql_object *schema,
                  const sql_grant *usage, uint32_t origin)
{
    sql_plan *noting = sql_plan_new(planner, plan->change);
    sql_object *after = sql_object_draft(noting, schema);
    sql_grant *actual = sql_find_grant(after, usage);
    if (actual) {
        actual->watched = true;
        actual->origin = origin;
    } else {
        sql_note_revoked(after, usage);
    }
    save(planner, noting, schema, after);
}

static bool is_recorded(const sql_object *schema, const sql_grant *usage)
{
    const sql_grant *actual = sql_find_grant(schema, usage);
    return actual ? actual->origin || actual->watched : sql_find_revoked(schema, usage) != NULL;
}

/* Version 0.1.0 gave USAGE with each grant, so if that is missing it was revoked. If it is there, it is ours
 * in a schema that we made. */
void sql_recall_usage(sql_planner *planner, const sql_plan *plan, sql_object *table)
{
    for (sql_grant *grant = table->grants; grant && grant < table->grants + table->grant_count; grant++) {
        const sql_grant usage = usage_for(grant);
        const sql_object *schema =
            grant->predates_usage && !plan->change->former ? guarded_schema(planner, table, &usage) : NULL;
        grant->predates_usage = false;
        if (schema && !is_recorded(schema, &usage))
            watch(planner, plan, schema, &usage, sql_is_ours(planner->settings, schema) ? usage.origin : 0);
    }
}

const char *sql_why_personal(const void *owner, const sql_object *schema)
{
    return mem_format(owner,
                      "the role %s looks for its own tables in the schema of that name, where Hive's would "
                      "take their place; set `schema_prefix`, or give that role a search_path without "
                      "\"$user\"",
                      schema->name.schema);
}

void sql_admit(sql_planner *planner, sql_plan *plan, const sql_object *table, const sql_grant *grant)
{
    const sql_grant usage = usage_for(grant);
    const sql_object *schema = guarded_schema(planner, table, &usage);
    if (!schema)
        return;
    if (sql_find_grant(schema, &usage)) {
        if (!is_recorded(schema, &usage))
            watch(planner, plan, schema, &usage, 0);
        return;
    }
    if (!sql_may_give(planner, plan, schema, &usage, "USAGE on the schema"))
        return;
    const char *grantee = sql_grantee(&usage);
    if (schema->is_personal) { /* that role may be the grantee, or a member of it */
        sql_plan_warn(plan, "cannot grant USAGE on the schema to %s: %s", grantee,
                      sql_why_personal(plan, schema));
        return;
    }
    sql_plan *admission = sql_plan_new(planner, plan->change);
    sql_object *after = sql_object_draft(admission, schema);
    sql_give(admission, after, usage);
    if (save(planner, admission, schema, after))
        sql_plan_did(plan, "granted USAGE on the schema to %s", grantee);
    else if (!planner->outage)
        sql_plan_warn(plan, "cannot grant USAGE on the schema to %s: %s", grantee, admission->reason);
}

/* ---- Taking it back ---- */

/* Only the real catalog can tell who has a table left, so a plan that is not run cannot. */
void sql_doubt_usage(sql_planner *planner, const hcs_change *change)
{
    if (!sql_can(planner, SQL_NEEDS_SCHEMA_GRANTS) || !planner->settings->writes)
        return;
    map_put(planner->usage_in_doubt, change->name->database, (void *)change);
    if (change->former)
        map_put(planner->usage_in_doubt, change->former->database, (void *)change);
}

/* A table of the user's counts too, since its grant may rely on the USAGE that was there. */
static bool is_idle(sql_planner *planner, const sql_object *schema, const sql_grant *grant)
{
    bool has_table = true;
    if (grant->origin == SQL_ORIGIN_TABLES && !planner->outage)
        planner->outage =
            planner->target->driver->find_access(planner->target, schema, grant->grantee, &has_table);
    return !has_table && !planner->outage;
}

static void revoke_idle(sql_planner *planner, const hcs_change *change, const sql_object *schema)
{
    sql_plan *plan = sql_plan_new(planner, change);
    sql_object *after = sql_object_draft(plan, schema);
    for (uint32_t i = after->grant_count; i-- > 0;)
        if (is_idle(planner, after, &after->grants[i])) {
            sql_plan_did(plan, "revoked USAGE on the schema from %s", sql_grantee(&after->grants[i]));
            sql_take(plan, after, &after->grants[i]);
        }
    if (plan->step_count == 0)
        return;
    const hcs_host *host = planner->settings->host;
    if (save(planner, plan, schema, after))
        sql_settle(planner, plan, HCS_UNDONE_ALL);
    else if (!planner->outage)
        host->log(host, HCS_LOG_WARN, "cannot revoke USAGE on the schema %s: %s", schema->name.schema,
                  plan->reason);
}

void sql_revoke_idle_usage(sql_planner *planner)
{
    const uint32_t count = (uint32_t)map_count(planner->usage_in_doubt);
    sql_object **schemas = mem_array(planner, sql_object *, count);
    uint32_t found = 0;
    MAP_FOREACH(entry, planner->usage_in_doubt)
        schemas[found++] = sql_object_for(planner, &(hcs_name){.database = entry->key});
    if (count == 0 || !sql_inspect(planner, schemas, count))
        return;
    for (uint32_t i = 0; i < count; i++)
        revoke_idle(planner, map_get(planner->usage_in_doubt, schemas[i]->hive.database), schemas[i]);
}
