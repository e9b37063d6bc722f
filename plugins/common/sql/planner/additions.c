/*
 * The columns and comments that a user has added to one of our tables. They become part of the desired table,
 * so every later step keeps them as it keeps Hive's, and `diff` does not list them.
 */
#include "common/sql/planner/internal.h"

#include <string.h>

#include "common/sql/provenance.h"

/* ---- Columns ---- */

/* A target that has only foreign tables shares their columns with Hive, so it has no others. */
static bool is_added(const sql_planner *planner, const sql_object *table, const sql_column *column)
{
    return !sql_can(planner, SQL_ONLY_FOREIGN_TABLES) && sql_is_added_column(table, column->name);
}

static void insert_column(const sql_planner *planner, sql_object *desired, uint32_t place,
                          const sql_column *added)
{
    sql_column column = {.name = added->name, .type = added->type};
    if (sql_wrapper_has(planner->settings, desired, SQL_WRAPPER_MAPS_COLUMNS))
        column.remote_name = added->remote_name;
    mem_push(desired, desired->columns, desired->column_count, column);
    memmove(&desired->columns[place + 1], &desired->columns[place],
            (desired->column_count - 1 - place) * sizeof column);
    desired->columns[place] = column;
}

/*
 * In a plain table, such a column stays behind the one that it follows now, so that it is never the reason
 * for a rebuild. In a foreign table it comes after all of Hive's, since a wrapper may read by position.
 */
static void keep_columns(const sql_planner *planner, sql_object *desired, const sql_object *table)
{
    uint32_t place = 0;
    for (uint32_t i = 0; table->provenance && i < table->column_count; i++) {
        const sql_column *column = &table->columns[i];
        const sql_column *found = sql_find_column(desired, column->name);
        if (found)
            place = (uint32_t)(found - desired->columns) + 1;
        else if (is_added(planner, table, column))
            insert_column(planner, desired, desired->kind == SQL_TABLE ? place++ : desired->column_count,
                          column);
    }
}

bool sql_has_added_columns(const sql_object *desired)
{
    for (uint32_t i = 0; i < desired->column_count; i++)
        if (!desired->columns[i].source)
            return true;
    return false;
}

void sql_list_added_columns(const sql_planner *planner, const sql_object *table, sql_dependents *found)
{
    for (uint32_t i = 0; i < table->column_count; i++)
        if (is_added(planner, table, &table->columns[i]))
            sql_add_dependent(found, (sql_dependent){SQL_DEPENDENT_PART, mem_format(found->owner, "column %s",
                                                                                    table->columns[i].name)});
}

/* ---- Comments ---- */

/* Where the desired table has the comment of `column`, or its own. NULL if it has no such column. */
static const char **comment_place(sql_object *desired, const char *column)
{
    if (!column)
        return &desired->comment;
    const sql_column *found = sql_find_column(desired, column);
    return found ? &desired->columns[found - desired->columns].comment : NULL;
}

/*
 * A comment of the user's in the place of Hive's is a difference, which only a person's repair undoes.
 * Without provenance, it is far more likely an older one of Hive's, since the release that stored none erased
 * the user's at each change.
 */
static void keep_comment(const sql_planner *planner, sql_plan *plan, sql_object *desired,
                         const sql_object *table, const char *column, const char *comment)
{
    const char **place = comment ? comment_place(desired, column) : NULL;
    if (!place || text_equal(*place, comment) || sql_is_hives_comment(table, column, comment))
        return;
    const char *hives = *place;
    if (hives && !sql_is_hives_comment(desired, column, hives)) /* the user's, from another table */
        return;
    const bool gives_way =
        planner->compare || planner->repairs || (sql_is_table(table) && !table->provenance);
    if (hives && gives_way) {
        sql_plan_note(plan, HCS_OUTCOME_WARN, column, "Hive's comment replaces this one: %s", comment);
        return;
    }
    *place = comment;
    if (hives && table->provenance && !sql_is_hives_comment(table, column, hives))
        sql_plan_note(plan, HCS_OUTCOME_WARN, column, "your comment stays, though Hive's is now: %s", hives);
}

/* As with grants, a dropped name's comments come back only with the same owner in Hive. */
static void restore_comments(const sql_planner *planner, sql_plan *plan, sql_object *desired,
                             const sql_object *earlier)
{
    if (!sql_has_our_record(planner->settings, earlier) ||
        (!sql_is_table(earlier) && !text_equal(earlier->record.hive_owner, plan->change->table->owner)))
        return;
    for (uint32_t i = 0; i < earlier->former_comment_count; i++) {
        const sql_option *former = &earlier->former_comments[i];
        keep_comment(planner, plan, desired, earlier, *former->name ? former->name : NULL, former->value);
    }
}

void sql_keep_additions(const sql_planner *planner, sql_plan *plan, sql_object *desired,
                        const sql_object *table)
{
    restore_comments(planner, plan, desired, table);
    if (!sql_is_table(table))
        return;
    keep_columns(planner, desired, table);
    keep_comment(planner, plan, desired, table, NULL, table->comment);
    for (uint32_t i = 0; i < table->column_count; i++)
        keep_comment(planner, plan, desired, table, table->columns[i].name, table->columns[i].comment);
}
