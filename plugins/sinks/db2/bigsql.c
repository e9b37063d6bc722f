/* `dialect: bigsql`: Big SQL imports Hive's tables itself, and we see to all that it does not keep or do. */
#include <string.h>

#include "base/bisect.h"
#include "base/text.h"
#include "sinks/db2/driver.h"

/* Gives the last failure to the plan, unless it is an outage. */
static bool blame(db2 *self, sql_plan *plan, const sql_step *step)
{
    if (db2_is_outage(self)) {
        db2_note_outage(self, step);
        return false;
    }
    sql_plan_failed(plan, step, db2_class(self), self->error.message.text);
    return true;
}

static bool save(db2 *self, const sql_plan *plan, const sql_object *result)
{
    const bool is_defined = plan->exists > HCS_EXISTS_SKIP && result == sql_bigsql_subject(plan);
    const char *stamp = is_defined ? sql_bigsql_stamp(plan, plan->change->table) : NULL;
    return (result->kind != SQL_SCHEMA || db2_read_creation(self, result->name, &stamp)) &&
           db2_save_record(self, result, stamp);
}

/* ---- Refreshes ---- */

static bool flush_cache(db2 *self, sql_name table)
{
    const hcs_host *host = self->sql.settings.host;
    if (db2_run(self, "CALL SYSHADOOP.HCAT_CACHE_SYNC(?, ?)", SQL_VALUES(table.schema, table.table)))
        return sql_registry_refresh(&self->sql, &(sql_object *){&(sql_object){.name = table}}, 1) == HCS_OK;
    if (!db2_is_outage(self))
        host->log(host, HCS_LOG_WARN, "cannot refresh Big SQL's cache of %s: %s",
                  sql_shown(self->sql.scratch, table), self->error.message.text);
    return !db2_is_outage(self);
}

bool db2_refresh_bigsql(db2 *self, sql_object *const *tables, uint32_t count)
{
    if (db2_inspect(self, tables, count) != HCS_OK)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (sql_is_table(tables[i]) && !flush_cache(self, tables[i]->name))
            return false;
    return true;
}

/* ---- Plans that need no import: schemas, drops, grants ---- */

static const sql_step *drop_in(const sql_plan *plan)
{
    for (uint32_t i = 0; i < plan->step_count; i++)
        if (plan->steps[i].action == SQL_DROP_TABLE)
            return &plan->steps[i];
    return NULL;
}

/* A new location or format shows in no column, but the scheduler has cached the old one. */
static bool may_have_moved(const sql_plan *plan)
{
    const hcs_change *change = plan->change;
    return change->kind == HCS_CHANGE_TABLE && !(change->flags & HCS_CHANGE_FROM_SNAPSHOT) &&
           sql_bigsql_subject(plan);
}

static bool run_directly(db2 *self, sql_plan *plan)
{
    const sql_step *drop = drop_in(plan);
    if (drop && !(db2_journal_open(self, drop->object) && db2_commit(self)))
        return false;
    for (uint32_t i = 0; plan->status == HCS_OK && i < plan->step_count; i++)
        if (!db2_run_step(self, &plan->steps[i]) && !blame(self, plan, &plan->steps[i]))
            return false;
    for (uint32_t i = 0; plan->status == HCS_OK && i < plan->result_count; i++)
        if (!save(self, plan, plan->results[i]) && !blame(self, plan, NULL))
            return false;
    if (drop)
        return db2_journal_close(self, drop->object->name);
    return plan->status != HCS_OK || !may_have_moved(plan) ||
           flush_cache(self, sql_bigsql_subject(plan)->name);
}

/* ---- Calls of SYSHADOOP.HCAT_SYNC_OBJECTS, for many tables at a time ---- */

enum {
    PATTERN_BYTES = 1000, /* IBM states no limit; a call that is refused is made again in halves */
    TABLES_PER_CALL = 50,
};

enum {
    OBJSCHEMA,
    OBJNAME,
    OBJATTRIB,
    TYPE,
    STATUS,
    DETAILS,
    COLUMN_COUNT
};

/* The worst of what the procedure said of a table. */
typedef enum hcat_answer {
    HCAT_NO_ROW,
    HCAT_SKIP,
    HCAT_OK,
    HCAT_NOT_SYNCED, /* it passed the table over, with a warning */
    HCAT_ERROR,
    HCAT_DENIED, /* an error that is for want of access to the table's files or metadata */
} hcat_answer;

typedef struct import {
    const sql_object *table;
    sql_plan *plan; /* gets a note for each warning */
    sql_import need;
    hcat_answer answer;
    const char *details; /* from HCAT_NOT_SYNCED on */
    sql_object *found;   /* as Big SQL has it after the last call */
    bool replaced;
} import;

typedef struct call {
    db2 *session;
    import *const *imports;
    uint32_t count;
    const char *exists;
    const char *outage; /* a row says that Big SQL cannot reach Hive */
} call;

static bool mentions(const char *text, const char *const *signs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcasestr(text, signs[i]))
            return true;
    return false;
}

static bool tells_of_outage(const char *text)
{
    static const char *const signs[] = {"TTransportException", "ConnectException", "Connection refused",
                                        "Could not connect to meta store"};
    return mentions(text, signs, COUNT_OF(signs));
}

static hcat_answer kind_of_error(const char *text)
{
    static const char *const signs[] = {"AccessControlException", "Permission denied", "impersonate"};
    return mentions(text, signs, COUNT_OF(signs)) ? HCAT_DENIED : HCAT_ERROR;
}

static void answer(import *each, hcat_answer given, const char *details)
{
    if (given <= each->answer)
        return;
    each->answer = given;
    each->details = mem_text(each->plan, details);
}

/* Rows come in Big SQL's spelling, or in Hive's. */
static bool is_called(const void *scope, const char *name, const char *in_bigsql, const char *in_hive)
{
    const char *folded = text_upper(scope, db2_trimmed(scope, name));
    return text_equal(folded, text_upper(scope, in_bigsql)) || text_equal(folded, text_upper(scope, in_hive));
}

static import *import_for(const call *self, const void *scope, sql_row row)
{
    for (uint32_t i = 0; row[OBJSCHEMA] && row[OBJNAME] && i < self->count; i++) {
        const sql_object *table = self->imports[i]->table;
        if (is_called(scope, row[OBJNAME], table->name.table, table->hive.table) &&
            is_called(scope, row[OBJSCHEMA], table->name.schema, table->hive.database))
            return self->imports[i];
    }
    return NULL;
}

/* A row with an OBJATTRIB is about a constraint. A WARN of the TYPE ? is for a table that was not synced. */
static void take_status(import *each, const char *status, const char *details, sql_row row)
{
    const bool is_warning = text_equal(status, "WARN");
    const bool is_passed_over = text_equal(status, "SKIP_WARN") || (is_warning && text_equal(row[TYPE], "?"));
    if (text_is_any(status, "OK", "SKIP")) {
        answer(each, text_equal(status, "OK") ? HCAT_OK : HCAT_SKIP, NULL);
    } else if (is_passed_over && !row[OBJATTRIB]) {
        answer(each, HCAT_NOT_SYNCED, details);
    } else if (is_passed_over || is_warning) {
        answer(each, HCAT_OK, NULL);
        sql_plan_note(each->plan, is_warning ? HCS_OUTCOME_WARN : HCS_OUTCOME_SKIP_WARN,
                      mem_text(each->plan, row[OBJATTRIB]), "%s", details);
    } else {
        answer(each, kind_of_error(details), details);
    }
}

static bool read_row(void *context, const odbc_row *row)
{
    call *self = context;
    if (row->count < COLUMN_COUNT || !row->values[STATUS])
        return true;
    const hcs_host *host = self->session->sql.settings.host;
    const void *scope = self->session->sql.scratch;
    const char *status = db2_trimmed(scope, row->values[STATUS]);
    const char *details = row->values[DETAILS] ? row->values[DETAILS] : status;
    import *each = import_for(self, scope, row->values);
    if (text_equal(status, "ERROR") && tells_of_outage(details))
        self->outage = mem_text(self->imports[0]->plan, details);
    else if (each)
        take_status(each, status, details, row->values);
    else
        host->log(host, HCS_LOG_WARN, "HCAT_SYNC_OBJECTS reports on %s, which it was not asked for: %s",
                  row->values[OBJNAME] ? row->values[OBJNAME] : "an object", details);
    return true;
}

static bool run(call *self)
{
    db2 *session = self->session;
    const sql_object *first = self->imports[0]->table;
    const void *scope = session->sql.scratch;
    buffer names = buffer_new(scope);
    for (uint32_t i = 0; i < self->count; i++) {
        self->imports[i]->answer = HCAT_NO_ROW;
        buffer_format(&names, "%s%s", i ? "|" : "", sql_bigsql_table_pattern(scope, self->imports[i]->table));
    }
    const sql_values values = SQL_VALUES(sql_bigsql_schema_pattern(scope, first), names.data,
                                         sql_bigsql_object_type(first), self->exists);
    const odbc_statement statement = {"CALL SYSHADOOP.HCAT_SYNC_OBJECTS(?, ?, ?, ?, 'CONTINUE')",
                                      values.items, values.count};
    return db2_stay_out_of_hive(session) &&
           odbc_query(session->link, &statement, read_row, self, &session->error);
}

/* `all` share a schema and an object type. */
static bisect_result sync_together(void *all, size_t first, size_t count)
{
    call self = *(const call *)all;
    db2 *session = self.session;
    self.imports += first;
    self.count = (uint32_t)count;
    const bool done = run(&self);
    if (!done && db2_is_outage(session)) {
        for (size_t i = 0; i < count; i++)
            db2_note_if_busy(session, self.imports[i]->table->name);
        return BISECT_STOP;
    }
    const char *cause = session->error.message.text;
    if (self.outage || (!done && tells_of_outage(cause))) {
        db2_fail(session, "57000", "Big SQL cannot reach Hive: %s", self.outage ? self.outage : cause);
        return BISECT_STOP;
    }
    if (!done && count == 1)
        answer(self.imports[0], kind_of_error(cause), cause);
    return done || count == 1 ? BISECT_DONE : BISECT_SPLIT;
}

static bool go_together(const sql_object *left, const sql_object *right)
{
    return text_equal(left->name.schema, right->name.schema) &&
           text_equal(sql_bigsql_object_type(left), sql_bigsql_object_type(right));
}

/* `exists` is the procedure's exists-action. False is for an outage. */
static bool hcat_sync(db2 *self, import *const *imports, uint32_t count, const char *exists)
{
    bool *called = mem_array(self->sql.scratch, bool, count);
    bool done = true;
    for (uint32_t first = 0; done && first < count; first++) {
        import *some[TABLES_PER_CALL];
        uint32_t some_count = 0;
        size_t size = 0;
        for (uint32_t i = first; i < count && some_count < COUNT_OF(some); i++) {
            if (called[i] || !go_together(imports[first]->table, imports[i]->table))
                continue;
            size += strlen(sql_bigsql_table_pattern(called, imports[i]->table)) + 1;
            if (some_count > 0 && size > PATTERN_BYTES)
                break;
            called[i] = true;
            some[some_count++] = imports[i];
        }
        done = bisect(0, some_count, sync_together, &(call){self, some, some_count, exists});
    }
    return done;
}

/* ---- Imports ---- */

static bool creates(const sql_plan *plan)
{
    return plan->steps[0].action == SQL_CREATE_TABLE;
}

/* What is to be revoked goes first, since the journal only knows what is to stay. */
static bool prepare(db2 *self, const import *each)
{
    sql_plan *plan = each->plan;
    for (uint32_t i = 0; !creates(plan) && i < plan->step_count; i++) {
        const sql_step *step = &plan->steps[i];
        if (step->action == SQL_REVOKE && !db2_run_step(self, step))
            return blame(self, plan, step);
    }
    return db2_journal_open(self, each->table);
}

/* Calls the procedure for those whose `need` is from `least` to `most`, and reads what came of it. */
static bool call_for(db2 *self, import *all, uint32_t count, sql_import least, sql_import most,
                     const char *exists)
{
    import **due = mem_array(self->sql.scratch, import *, count);
    sql_object **found = mem_array(due, sql_object *, count);
    uint32_t due_count = 0;
    for (import *each = all; each < all + count; each++) {
        if (each->need < least || each->need > most || each->plan->status != HCS_OK)
            continue;
        each->found = found[due_count] = sql_object_new(each->plan, each->table->name, each->table->hive);
        due[due_count++] = each;
    }
    return hcat_sync(self, due, due_count, exists) && db2_inspect(self, found, due_count) == HCS_OK;
}

static bool has_same_columns(const sql_object *left, const sql_object *right)
{
    bool same = left->column_count == right->column_count;
    for (uint32_t i = 0; same && i < left->column_count; i++)
        same = text_equal(left->columns[i].name, right->columns[i].name);
    return same;
}

static bool modify_fell_short(const import *each)
{
    if (!each->found || !sql_is_table(each->found) || each->plan->exists == HCS_EXISTS_MODIFY)
        return false;
    const hcat_answer answer = each->answer;
    return answer == HCAT_ERROR ||
           (each->need == SQL_IMPORT_REORDER && (answer == HCAT_OK || answer == HCAT_SKIP) &&
            !has_same_columns(each->found, each->table));
}

/* The planner has looked at what is in the way only if it foresaw the REPLACE. */
static bool require_replaceable(db2 *self, const import *each)
{
    sql_plan *plan = each->plan;
    const sql_object *table = each->table;
    sql_dependents found = {plan};
    if (drop_in(plan))
        return true;
    if (db2_dependents(self, table, NULL, &found) != HCS_OK)
        return blame(self, plan, NULL);
    for (uint32_t i = 0; i < table->constraint_count; i++)
        if (!table->constraints[i].ours && table->constraints[i].kind != HCS_CONSTRAINT_NOT_NULL)
            sql_add_dependent(&found,
                              (sql_dependent){SQL_DEPENDENT_PART,
                                              mem_format(plan, "constraint %s", table->constraints[i].name)});
    sql_require_none(plan, &found, ~(uint32_t)SQL_VIEWS, "replace the table");
    return true;
}

static bool choose_replacements(db2 *self, import *all, uint32_t count)
{
    for (import *each = all; each < all + count; each++) {
        if (modify_fell_short(each))
            each->need = SQL_IMPORT_REPLACE;
        if (each->need != SQL_IMPORT_REPLACE || each->plan->status != HCS_OK)
            continue;
        if (!require_replaceable(self, each))
            return false;
        each->replaced = each->plan->status == HCS_OK;
    }
    return true;
}

/* Takes back the planner's word on what was done, or only on whether the table was rebuilt. */
static void retract_notes(sql_plan *plan, const char *only)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < plan->note_count; i++)
        if (plan->notes[i].outcome != HCS_OUTCOME_OK || (only && !text_equal(plan->notes[i].text, only)))
            plan->notes[kept++] = plan->notes[i];
    plan->note_count = kept;
}

/* The procedure reads Hive as it is now, so a name that a table only passed through gets no row. To park
 * that rename would hold back the very changes that settle it. */
static void judge_silence(sql_plan *plan)
{
    static const char silence[] =
        "HCAT_SYNC_OBJECTS has no row for it: Hive no longer has the table, or Big SQL cannot see it";
    if (plan->change->former)
        sql_plan_note(plan, HCS_OUTCOME_SKIP_WARN, NULL, silence);
    else
        sql_plan_refuse(plan, HCS_BLOCKED, silence);
}

/* Whether the table is now as Hive has it. If not, the plan says why. */
static bool judge(const db2 *self, const import *each)
{
    sql_plan *plan = each->plan;
    if (plan->status != HCS_OK)
        return false;
    if (each->answer == HCAT_NO_ROW)
        judge_silence(plan);
    else if (each->answer == HCAT_NOT_SYNCED)
        sql_plan_note(plan, HCS_OUTCOME_SKIP_WARN, NULL, "%s", each->details);
    else if (each->answer == HCAT_DENIED)
        sql_plan_refuse(
            plan, HCS_BLOCKED,
            "%s is denied access to %s.%s; with impersonation, that user must be able to read it in "
            "Hive and in HDFS: %s",
            self->sql.settings.user, each->table->hive.database, each->table->hive.table, each->details);
    else if (each->answer == HCAT_ERROR)
        sql_plan_refuse(plan, HCS_REFUSED, "%s", each->details);
    else if (!sql_is_table(each->found))
        sql_plan_refuse(plan, HCS_BLOCKED,
                        "HCAT_SYNC_OBJECTS reports success, but the catalog lacks the table");
    else
        return true;
    if (each->answer == HCAT_NOT_SYNCED)
        plan->shortfall = mem_format(plan, "Big SQL passes it over: %s", each->details);
    retract_notes(plan, NULL);
    return false;
}

/* The import cannot be taken back, so a view that no longer works can only be named. */
static bool probe_views(db2 *self, sql_plan *plan, const sql_object *table)
{
    sql_dependents found = {plan};
    if (table->depended_on && db2_dependents(self, table, NULL, &found) != HCS_OK)
        return !db2_is_outage(self);
    for (uint32_t i = 0; i < found.count; i++) {
        const sql_dependent *view = &found.items[i];
        if (view->restore_count == 0 || db2_run(self, view->restore[0], SQL_NO_VALUES))
            continue;
        if (db2_is_outage(self))
            return false;
        sql_plan_warn(plan, "%s cannot be read now: %s", view->description, self->error.message.text);
    }
    return true;
}

static bool record_success(db2 *self, const import *each)
{
    sql_plan *plan = each->plan;
    retract_notes(plan, SQL_NOTE_REBUILT);
    if (each->replaced || (plan->exists && !creates(plan) && plan->note_count == 0))
        sql_plan_did(plan, each->replaced ? "replaced" : "modified");
    /* In a schema that has a spelling of its own, the name is only known now. */
    sql_object table = *each->table;
    table.name = each->found->name;
    sql_plan_result(plan, &table);
    bool saved = true;
    for (uint32_t i = 0; saved && i < plan->result_count; i++)
        saved = plan->results[i] == each->table || save(self, plan, plan->results[i]);
    plan->result_count--;
    if (!saved)
        return blame(self, plan, NULL);
    return probe_views(self, plan, each->found);
}

/* Whatever went wrong, a table that is there gets its grants, and one that is not leaves them on record. */
static bool settle(db2 *self, const import *each)
{
    sql_plan *plan = each->plan;
    const sql_object *desired = each->table;
    if (!each->found) /* it was parked before any call */
        return db2_journal_close(self, desired->name);
    const bool synced = judge(self, each);
    bool done = true;
    if (!sql_is_table(each->found))
        done = db2_remember_grants(self, desired) || blame(self, plan, NULL);
    else if (synced || each->replaced)
        done =
            db2_restore_access(self, plan, each->found, desired) && (!synced || record_success(self, each));
    return done && db2_journal_close(self, desired->name);
}

static bool run_imports(db2 *self, import *all, uint32_t count)
{
    bool done = true;
    for (uint32_t i = 0; done && i < count; i++)
        done = prepare(self, &all[i]);
    done = done && db2_commit(self) &&
           call_for(self, all, count, SQL_IMPORT_MODIFY, SQL_IMPORT_REORDER, "MODIFY") &&
           choose_replacements(self, all, count) &&
           call_for(self, all, count, SQL_IMPORT_REPLACE, SQL_IMPORT_REPLACE, "REPLACE");
    for (uint32_t i = 0; done && i < count; i++)
        done = settle(self, &all[i]);
    return done;
}

/* No two of the plans concern one name, so the imports can all go last. The commit gives back the grants
 * that a REPLACE took, whatever becomes of the engine's transaction. */
bool db2_execute_bigsql(db2 *self, sql_plan *const *plans, uint32_t count)
{
    import *imports = mem_array(self->sql.scratch, import, count);
    uint32_t import_count = 0;
    bool done = true;
    for (uint32_t i = 0; done && i < count; i++) {
        const sql_import need = sql_bigsql_import(plans[i]);
        if (!db2_require_idle(self, plans[i]))
            continue;
        if (need == SQL_IMPORT_NOTHING)
            done = run_directly(self, plans[i]);
        else
            imports[import_count++] = (import){sql_bigsql_subject(plans[i]), plans[i], need};
    }
    return done && (import_count == 0 || run_imports(self, imports, import_count)) && db2_commit(self);
}
