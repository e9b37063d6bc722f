/*
 * Stores each object's marks, which say why it is not simply synced, and takes those that the host sends. The
 * host sends what only it knows, such as that a change is parked. The rest is in mending.c.
 *
 * A name that should have an object of ours, and has none, is marked on its tombstone, which owns nothing.
 */
#include "common/sql/planner/internal.h"

#define MEND_ADVICE "`diff --fix` mends that"

/* ---- Where the marks of a name are kept ---- */

sql_object *sql_draft_for_marks(sql_planner *planner, const sql_object *actual)
{
    const sql_settings *settings = planner->settings;
    const sql_record *record = &actual->record;
    const bool is_borrowed =
        actual->kind == SQL_SCHEMA && sql_has_our_record(settings, actual) && sql_has_access_to_keep(actual);
    if (sql_is_ours(settings, actual) || is_borrowed)
        return sql_object_draft(planner, actual);
    sql_object *missing = sql_object_new(planner, actual->name, actual->hive);
    if (sql_has_our_record(settings, actual)) {
        missing->record = *record;
        sql_read_metadata(missing);
    } else if (record->state != SQL_STATE_NONE && (record->state != SQL_STATE_GONE || record->standing)) {
        return NULL;
    }
    sql_claim(settings, missing, NULL);
    missing->record.state = SQL_STATE_GONE;
    return missing;
}

/* The fence stays, since the data that a dropped table leaves behind has its last columns. */
void sql_mark_kept(sql_object *object, const char *reason)
{
    const sql_marks marks = object->marks;
    object->record.state = SQL_STATE_KEPT;
    object->drop_pending = true;
    object->marks = (sql_marks){.kept = reason,
                                .retired = marks.retired,
                                .unfinished = marks.unfinished,
                                .orphaned = object->kind == SQL_FOREIGN_TABLE,
                                .misaligned = marks.misaligned || marks.unread};
}

void sql_save_marks(sql_planner *planner, const sql_marked *marked, uint32_t count)
{
    sql_adjust_fences(planner, marked, count);
    sql_adjust_detachments(planner, marked, count);
    for (uint32_t i = 0; i < count; i++) {
        if (!marked[i].after->marks.unfinished)
            marked[i].after->marks.unfinished = marked[i].unrevoked;
        sql_plan *plan = sql_plan_new(planner, marked[i].change);
        if (marked[i].after->kind == SQL_ABSENT)
            sql_conclude_missing(planner->settings, plan, marked[i].before, marked[i].after);
        else
            sql_conclude(plan, marked[i].before, marked[i].after);
        if (plan->result_count > 0)
            sql_submit(planner, plan);
    }
    sql_flush(planner);
}

/* ---- The host's marks ---- */

static bool has_present_options(sql_planner *planner, const sql_object *table)
{
    AUTO_FREE sql_plan *trial = sql_plan_new(planner, NULL);
    sql_object *desired = sql_object_new(trial, table->name, table->hive);
    desired->kind = table->kind;
    return !sql_can(planner, SQL_HAS_TABLE_OPTIONS) ||
           (sql_fill_options(planner, trial, desired, &table->record) && sql_same_options(table, desired));
}

static const char *why_misplaced(sql_planner *planner, const sql_object *table)
{
    const char *server = planner->settings->server;
    if (!sql_is_table(table) || table->record.state == SQL_STATE_KEPT ||
        sql_can(planner, SQL_ONLY_FOREIGN_TABLES))
        return NULL;
    if (text_equal(table->server, server))
        return has_present_options(planner, table)
                   ? NULL
                   : "its options are not those that `options` gives; " MEND_ADVICE;
    return server
               ? mem_format(table, "it is not on the server %s, which `server` names; " MEND_ADVICE, server)
               : "it is a foreign table, though `server` is not set; " MEND_ADVICE;
}

static const char *reason_of(const sql_object *object, const hcs_change *mark, const char *otherwise)
{
    return mark->reason ? sql_bounded_reason(object, mark->reason) : otherwise;
}

/* Whether the mark tells of a definition that the source has given the name, be it readable or not. */
static bool is_defined(const hcs_change *mark)
{
    return mark->table || (mark->flags & HCS_CHANGE_UNREAD);
}

static void mark_behind(sql_planner *planner, const hcs_change *mark, sql_object *object)
{
    /* REPLACE rebuilds even a table that matches, and its failure leaves such a one as right as it was. */
    if ((mark->flags & HCS_CHANGE_REPORTED) && planner->exists == HCS_EXISTS_REPLACE && mark->table &&
        sql_is_table(object) && !sql_why_different(planner, mark, object))
        return;
    sql_marks *marks = &object->marks;
    const char *reason = reason_of(object, mark, "a change to it is not applied");
    if (mark->flags & HCS_CHANGE_REPORTED)
        reason = sql_bounded_reason(
            object,
            mem_format(object, "%s; nothing is parked, so run `diff --fix` once the cause is gone", reason));
    if (mark->flags & HCS_CHANGE_OF_CONSTRAINTS) {
        marks->constraints = reason;
        marks->constraints_known = mark->flags & HCS_CHANGE_REPORTED;
        return;
    }
    marks->behind = reason;
    marks->known = mark->flags & HCS_CHANGE_REPORTED;
    marks->unread |= (mark->flags & HCS_CHANGE_UNREAD) != 0;
    marks->gone = (mark->flags & HCS_CHANGE_GONE) || (marks->gone && !is_defined(mark));
    if (mark->table && sql_is_table(object))
        marks->differs = sql_check_alignment(planner, mark, object) || object->kind == SQL_TABLE
                             ? NULL
                             : "its columns are not those of Hive's table; " MEND_ADVICE;
}

/* Takes the flags of a mark. Once its name is gone again, a kept table is simply kept. */
static void note_flags(const hcs_change *mark, sql_object *object)
{
    object->marks.unread |= (mark->flags & HCS_CHANGE_UNREAD) != 0;
    if ((mark->flags & HCS_CHANGE_GONE) && object->record.state == SQL_STATE_KEPT)
        sql_mark_kept(object, object->marks.kept);
    else if (mark->flags & HCS_CHANGE_GONE)
        object->marks.gone = true;
}

/* What is known to differ, and so its fence, outlasts the change that told of it. */
static void mark_settled(const hcs_change *mark, sql_object *object)
{
    sql_marks *marks = &object->marks;
    if (mark->flags & HCS_CHANGE_OF_CONSTRAINTS) {
        marks->constraints = NULL;
        marks->constraints_known = false;
        return;
    }
    marks->behind = NULL;
    marks->known = false;
    marks->gone &= marks->excluded != NULL;
    marks->orphaned &= marks->gone || object->drop_pending;
    marks->unread &= object->kind != SQL_ABSENT;
    if (object->kind != SQL_ABSENT)
        note_flags(mark, object);
}

static void mark_discarded(const hcs_change *mark, sql_object *object)
{
    sql_marks *marks = &object->marks;
    if (mark->flags & HCS_CHANGE_OF_CONSTRAINTS) {
        marks->constraints_known = object->kind != SQL_ABSENT;
        marks->constraints =
            marks->constraints_known ? "a change to its constraints was discarded; " MEND_ADVICE : NULL;
    } else if (object->kind == SQL_ABSENT) {
        *marks = (sql_marks){0};
    } else if ((mark->flags & HCS_CHANGE_GONE) && (marks->gone || !marks->behind)) {
        sql_mark_kept(object, "Hive has dropped it, and that change was discarded");
    } else {
        marks->behind = "a change to it was discarded; " MEND_ADVICE;
        marks->known = true;
    }
}

/* `diff --fix` passes over a table that is outside the rules, and no command writes under a former prefix. */
static const char *why_unfollowed(const sql_object *table, const char *difference)
{
    const char *advice =
        table->marks.retired ? "" : "; a `sync` of it with `--exists MODIFY_REPLACE` mends that";
    return sql_bounded_reason(
        table, mem_format(table, "it changed in Hive while it was not followed (%s)%s", difference, advice));
}

void sql_observe(sql_planner *planner, const hcs_change *mark, sql_object *object)
{
    sql_marks *marks = &object->marks;
    const bool is_kept = object->record.state == SQL_STATE_KEPT;
    if (mark->table && sql_is_table(object)) {
        const char *difference = sql_is_usurped(mark, object)
                                     ? "its name has gone to a table that has another owner"
                                 : is_kept ? "Hive has a table of its name again"
                                           : sql_why_different(planner, mark, object);
        sql_check_alignment(planner, mark, object);
        marks->differs = difference ? why_unfollowed(object, difference) : NULL;
        marks->behind = NULL;
        marks->known = marks->unread = marks->gone = false;
    }
    note_flags(mark, object);
}

static void mark_excluded(sql_planner *planner, const hcs_change *mark, sql_object *object)
{
    const sql_state state = object->record.state;
    if (object->kind == SQL_ABSENT) {
        object->marks = (sql_marks){0};
    } else if (state != SQL_STATE_KEPT || is_defined(mark) || object->marks.excluded ||
               sql_why_behind(&object->marks, state)) {
        object->marks.excluded = reason_of(object, mark, "the rules do not admit it");
        sql_observe(planner, mark, object);
    }
}

/* A record from before there were marks has only this to tell that the columns are in another order. */
static void recall_order(sql_object *table)
{
    if (table->kind != SQL_FOREIGN_TABLE || !table->accepted_order || table->marks.misaligned)
        return;
    table->marks.misaligned = true;
    if (table->record.state != SQL_STATE_KEPT)
        table->marks.differs = SQL_ORDER_REASON;
}

void sql_take_mark(sql_planner *planner, const hcs_change *mark, sql_object *object)
{
    recall_order(object);
    switch (mark->mark) {
    case HCS_MARK_BEHIND:
        mark_behind(planner, mark, object);
        break;
    case HCS_MARK_SETTLED:
        mark_settled(mark, object);
        break;
    case HCS_MARK_DISCARDED:
        mark_discarded(mark, object);
        break;
    case HCS_MARK_EXCLUDED:
        mark_excluded(planner, mark, object);
        break;
    case HCS_MARK_INCLUDED:
        object->marks.excluded = NULL;
        object->marks.misplaced = why_misplaced(planner, object);
        break;
    default: /* HCS_MARK_AGAIN: saving the marks tries the fence again */
        break;
    }
}

/* A revoke does not wait for the parked change that tells of it. */
static bool concerns_readers(const hcs_change *mark)
{
    const bool is_behind = mark->mark == HCS_MARK_BEHIND && !(mark->flags & HCS_CHANGE_OF_CONSTRAINTS);
    return mark->name->table &&
           (is_behind || mark->mark == HCS_MARK_EXCLUDED || mark->mark == HCS_MARK_INCLUDED);
}

/* NULL after an outage. */
static sql_object **inspect_marked(sql_planner *planner, const hcs_change *const *marks, uint32_t count)
{
    sql_object **objects = mem_array(planner, sql_object *, (size_t)count * 2);
    uint32_t total = count;
    for (uint32_t i = 0; i < count; i++) {
        objects[i] = sql_object_for(planner, marks[i]->name);
        sql_object *schema =
            marks[i]->name->table ? sql_need_schema(planner, marks[i]->name->database) : NULL;
        if (schema)
            objects[total++] = schema;
    }
    return sql_inspect(planner, objects, total) ? objects : NULL;
}

/*
 * In plans of their own, so that a table is marked even if its grants fail. Any mark is an occasion to try
 * again, in silence, what was left unfinished. Returns whether any changed.
 */
static bool follow_readers(sql_planner *planner, const hcs_change *const *marks, sql_object *const *objects,
                           sql_plan **plans, uint32_t count)
{
    bool changed = false;
    for (uint32_t i = 0; sql_can(planner, SQL_HAS_GRANTS) && i < count; i++) {
        const bool is_retry = !concerns_readers(marks[i]);
        if ((is_retry && !objects[i]->marks.unfinished) || !sql_is_ours(planner->settings, objects[i]))
            continue;
        sql_plan *plan = plans[i] = sql_plan_new(planner, marks[i]);
        plan->fails_quietly = is_retry;
        sql_object *table = sql_object_draft(plan, objects[i]);
        sql_plan_grants(planner, plan, table);
        sql_conclude(plan, objects[i], table);
        changed |= plan->result_count + plan->note_count > 0;
        sql_submit(planner, plan);
    }
    return changed;
}

/* `plan` is optional. */
static const char *why_unrevoked(const sql_plan *plan)
{
    for (uint32_t i = 0; plan && plan->status != HCS_OK && i < plan->step_count; i++)
        if (plan->steps[i].action == SQL_REVOKE || plan->steps[i].action == SQL_SET_OWNER)
            return sql_bounded_reason(plan,
                                      mem_format(plan, "access to it is not yet revoked: %s", plan->reason));
    return NULL;
}

static const char *why_unmoved(const sql_planner *planner, const sql_plan *plan)
{
    return sql_bounded_reason(plan,
                              mem_format(plan, "it is not yet on the server %s, which `server` names: %s",
                                         planner->settings->server, plan->reason));
}

static void compare_mark(sql_planner *planner, const hcs_change *mark, const sql_object *actual)
{
    const bool is_merely_kept =
        actual->record.state == SQL_STATE_KEPT && !mark->table && !actual->marks.excluded;
    if (mark->mark != HCS_MARK_EXCLUDED || !sql_is_table(actual) || !sql_is_ours(planner->settings, actual) ||
        is_merely_kept)
        return;
    sql_plan *plan = sql_plan_new(planner, mark);
    sql_plan_note(plan, HCS_OUTCOME_LEFT_OVER, NULL,
                  "the table is outside the rules; `diff --fix --prune` removes it");
    sql_submit(planner, plan);
}

void sql_apply_marks(sql_planner *planner, const hcs_change *const *marks, uint32_t count, sql_marker *take)
{
    sql_object **objects = inspect_marked(planner, marks, count);
    sql_plan **grants = mem_array(planner, sql_plan *, count);
    if (objects && !planner->compare && follow_readers(planner, marks, objects, grants, count))
        objects = inspect_marked(planner, marks, count);
    sql_plan **moves = mem_array(planner, sql_plan *, count);
    if (objects && !planner->compare && sql_move_tables(planner, marks, objects, moves, count))
        objects = inspect_marked(planner, marks, count);
    sql_marked *marked = mem_array(planner, sql_marked, count);
    uint32_t drafted = 0;
    for (uint32_t i = 0; objects && !planner->outage && i < count; i++) {
        if (planner->compare) {
            compare_mark(planner, marks[i], objects[i]);
            continue;
        }
        sql_object *draft = sql_draft_for_marks(planner, objects[i]);
        if (!draft)
            continue;
        take(planner, marks[i], draft);
        draft->marks.orphaned |= draft->marks.gone && draft->kind == SQL_FOREIGN_TABLE;
        if (moves[i] && moves[i]->status != HCS_OK)
            draft->marks.misplaced = why_unmoved(planner, moves[i]);
        marked[drafted++] = (sql_marked){marks[i], objects[i], draft, why_unrevoked(grants[i])};
    }
    sql_save_marks(planner, marked, drafted);
}
