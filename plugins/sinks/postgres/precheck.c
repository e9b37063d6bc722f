/*
 * Finds out, with no exclusive lock, whether a change can go through. A parked change is tried again and
 * again, and must not hold up its table's users each time.
 */
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "common/sql/ownership.h"
#include "common/sql/render.h"
#include "sinks/postgres/driver.h"

/* ---- Values. A "no" is found without a lock, so it is confirmed before anything is discarded ---- */

/* What the planner was told that a table lacks. */
typedef struct vacancy {
    buffer condition;     /* true for a row that it must not have */
    const sql_plan *plan; /* the last that confirmed it, and at which step */
    const sql_step *step;
} vacancy;

static int forget_vacancies(pg **self)
{
    (*self)->vacancies = NULL;
    return 0;
}

/* It lasts as long as the plans do. */
static void note_vacancy(pg *self, const char *table, const char *condition)
{
    if (!self->vacancies) {
        pg **owner = mem_new(self->sql.scratch, pg *);
        *owner = self;
        talloc_set_destructor(owner, forget_vacancies);
        self->vacancies = map_new(owner);
    }
    vacancy *known = map_get(self->vacancies, table);
    if (!known || known->plan) {
        known = mem_new(self->vacancies, vacancy);
        known->condition = buffer_new(known);
        map_put(self->vacancies, table, known);
    }
    buffer_format(&known->condition, "%s%s", known->condition.size ? " OR " : "", condition);
}

hcs_status pg_find_values(void *self, const sql_object *table, const char *column, bool *found)
{
    const sql_target *target = self;
    const void *scratch = target->scratch;
    const char *name = sql_qualified(scratch, table->name);
    const char *condition =
        column ? mem_format(scratch, "%s IS DISTINCT FROM NULL", sql_identifier(scratch, column)) : "true";
    const sql_query question = {
        mem_format(scratch, "SELECT EXISTS (SELECT FROM %s WHERE %s)", name, condition), .read = pg_read_flag,
        .context = found};
    *found = false;
    const hcs_status status = pg_probe(self, table->name, question, PG_ROWS);
    if (status == HCS_OK && !*found && target->settings.writes)
        note_vacancy(self, name, condition);
    return status;
}

void pg_confirm_vacancy(pg *self, const sql_plan *plan, const sql_step *step, void *context)
{
    const sql_action action = step->action;
    if (!self->vacancies ||
        (action != SQL_DROP_TABLE && action != SQL_DROP_COLUMN && action != SQL_RETYPE_COLUMN))
        return;
    AUTO_FREE char *name = sql_qualified(self, step->object->name);
    vacancy *known = map_get(self->vacancies, name);
    /* Once an earlier step has run, the name and its columns are no longer those that were asked about. */
    if (!known || (known->plan && known->step != step && known->plan->status == HCS_OK))
        return;
    known->plan = plan;
    known->step = step;
    pg_ask(self, (sql_query){mem_format(name, PG_FAIL("another session has written") " FROM %s WHERE %s",
                                        name, known->condition.data),
                             .context = context});
}

/* ---- Constraints that the stored rows violate ---- */

/* A query that has a row if the table cannot take the constraint. */
static const char *find_violation(const void *owner, const sql_step *step)
{
    const sql_constraint *key = step->constraint;
    const char *table = sql_qualified(owner, step->object->name);
    const char *columns = sql_identifiers(owner, key->columns, key->column_count);
    if (key->kind == HCS_CONSTRAINT_NOT_NULL)
        return mem_format(owner, "SELECT FROM ONLY %s WHERE num_nulls(%s) > 0", table, columns);
    if (sql_is_key(key))
        return mem_format(owner,
                          "SELECT FROM ONLY %s WHERE num_nulls(%s) = 0 GROUP BY %s HAVING count(*) > 1",
                          table, columns, columns);
    return mem_format(owner, "SELECT %s FROM ONLY %s WHERE num_nulls(%s) = 0 EXCEPT SELECT %s FROM ONLY %s",
                      columns, table, columns, sql_identifiers(owner, key->parent_columns, key->column_count),
                      sql_qualified(owner, key->parent));
}

static hcs_status check_constraint(pg *self, sql_plan *plan, const sql_step *step)
{
    bool is_violated = false;
    const sql_query question = {mem_format(plan, "SELECT EXISTS (%s)", find_violation(plan, step)),
                                .read = pg_read_flag, .context = &is_violated};
    const hcs_status status = pg_probe(self, step->object->name, question, PG_ROWS);
    if (is_violated)
        sql_plan_refuse(plan, HCS_REFUSED, "the stored rows violate the constraint %s",
                        sql_signature(plan, step->constraint));
    /* If the question cannot be answered, the statement itself gives the better reason. */
    return status == HCS_BLOCKED || status == HCS_REFUSED ? HCS_OK : status;
}

/* ---- Views that do not compile on the changed table. Only trying tells, so the answer is kept ---- */

enum {
    FAILURE_MEMORY_MS = 3600 * 1000 /* a new function or cast may mend a view without changing its text */
};

typedef struct failure {
    sha256_text statements;
    const char *reason;
    int64_t expires_ms;
} failure;

static sha256_text digest_statements(const pg *self, const sql_plan *plan)
{
    AUTO_FREE void *scope = mem_scope(self);
    sql_script script = {scope, self->sql.dialect, &self->sql.settings};
    for (uint32_t i = 0; i < plan->step_count; i++)
        sql_render(&plan->steps[i], &script);
    buffer text = buffer_new(scope);
    for (uint32_t i = 0; i < script.count; i++)
        buffer_format(&text, "%s;", script.statements[i]);
    return text_sha256(text.data, text.size);
}

static const char *failure_key(const sql_plan *plan)
{
    return sql_name_key(plan, plan->steps[0].object->name);
}

void pg_remember_failure(pg *self, const sql_plan *plan)
{
    if (!self->failures)
        self->failures = map_new(self);
    failure *known = mem_new(self->failures, failure);
    *known = (failure){digest_statements(self, plan), mem_text(known, plan->reason),
                       clock_steady_ms() + FAILURE_MEMORY_MS};
    mem_free(map_put(self->failures, failure_key(plan), known));
}

static void recall_failure(pg *self, sql_plan *plan)
{
    const failure *known =
        self->failures && plan->step_count > 0 ? map_get(self->failures, failure_key(plan)) : NULL;
    if (known && clock_steady_ms() >= known->expires_ms)
        mem_free(map_remove(self->failures, failure_key(plan)));
    else if (known && strcmp(known->statements.hex, digest_statements(self, plan).hex) == 0)
        sql_plan_refuse(plan, HCS_BLOCKED, "%s", known->reason);
}

hcs_status pg_precheck(pg *self, sql_plan *plan)
{
    recall_failure(self, plan);
    /* Any other plan only carries over constraints that the rows have met. */
    if (!plan->change || plan->change->kind != HCS_CHANGE_CONSTRAINTS)
        return HCS_OK;
    hcs_status status = HCS_OK;
    for (uint32_t i = 0; status == HCS_OK && plan->status == HCS_OK && i < plan->step_count; i++)
        if (plan->steps[i].action == SQL_ADD_CONSTRAINT && plan->steps[i].object->kind == SQL_TABLE)
            status = check_constraint(self, plan, &plan->steps[i]);
    return status;
}
