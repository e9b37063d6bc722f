/* The marks that follow from applied changes: each clears what it mended, and notes where it fell short. */
#include "common/sql/planner/internal.h"

/* One name of a change. */
typedef struct subject {
    const hcs_change *change;
    const sql_disposition *disposition;
    bool is_former;
} subject;

/* The former name of a renamed table is as good as dropped. */
static uint32_t kind_of(const subject *self)
{
    return self->is_former ? HCS_CHANGE_DROP_TABLE : self->change->kind;
}

static void mend_definition(sql_planner *planner, const subject *self, sql_object *table)
{
    const sql_marks before = table->marks;
    const sql_disposition *disposition = self->disposition;
    const char *shortfall = sql_bounded_reason(table, disposition->shortfall);
    if (table->kind == SQL_ABSENT) {
        /* A table that the target has lost is behind. One that it could never hold lacks all its columns. */
        const bool is_lost = self->change->former || before.differs;
        const char *lack = sql_bounded_reason(table, self->change->table->incomplete);
        table->marks =
            (sql_marks){.differs = is_lost ? shortfall : NULL, .incomplete = lack ? lack : shortfall};
        return;
    }
    table->marks = (sql_marks){.differs = shortfall,
                               .incomplete = sql_bounded_reason(table, disposition->incomplete),
                               .constraints = before.constraints,
                               .constraints_known = before.constraints_known,
                               .unfinished = before.unfinished};
    /* Only then, since a target that reads Hive itself may have a later definition than the change's. */
    if (shortfall || disposition->incomplete)
        sql_check_alignment(planner, self->change, table);
    else if (table->kind == SQL_FOREIGN_TABLE)
        table->accepted_order = NULL;
}

static void mend(sql_planner *planner, const subject *self, sql_object *object)
{
    const uint32_t kind = kind_of(self);
    if (kind == HCS_CHANGE_TABLE) {
        mend_definition(planner, self, object);
    } else if (kind == HCS_CHANGE_CONSTRAINTS) {
        object->marks.constraints = NULL;
        object->marks.constraints_known = false;
    } else if (object->record.state == SQL_STATE_KEPT) {
        sql_mark_kept(object, NULL);
    } else {
        object->marks = (sql_marks){0};
    }
}

/* So that `diff` finds what `status` shows, and its repair clears the mark. */
static void compare_marks(sql_planner *planner, const subject *self, const sql_object *actual)
{
    const sql_marks *marks = &actual->marks;
    const char *behind = kind_of(self) == HCS_CHANGE_CONSTRAINTS
                             ? marks->constraints
                             : sql_why_behind(marks, actual->record.state);
    /* A command was refused a table that is not ours. That says nothing of a run that may adopt it. */
    const bool is_moot = marks->known && actual->record.state == SQL_STATE_GONE;
    const bool is_cut_off = actual->detached && kind_of(self) == HCS_CHANGE_TABLE;
    if (!(behind || is_cut_off) || is_moot || self->disposition->differs ||
        !sql_has_our_record(planner->settings, actual))
        return;
    sql_plan *plan = sql_plan_new(planner, self->change);
    if (behind)
        sql_plan_note(plan, HCS_OUTCOME_DIFFERENT, NULL, "it is marked as behind: %s", behind);
    else
        sql_plan_note(plan, HCS_OUTCOME_DIFFERENT, NULL, "it is detached, though Hive has the table");
    sql_submit(planner, plan);
}

/* Nearly every change leaves an object that had no marks and needs none, which costs nothing here. */
static bool may_need_mending(const sql_planner *planner, const subject *self, const sql_object *before)
{
    const sql_disposition *disposition = self->disposition;
    if (self->is_former ? disposition->former_undone : disposition->undone)
        return false;
    const bool is_orphaned = kind_of(self) == HCS_CHANGE_DROP_TABLE && planner->settings->keep_dropped &&
                             sql_can_detach(planner, before);
    return is_orphaned || before->record.standing || before->fenced || before->detached ||
           sql_has_marks(&before->marks) ||
           (!self->is_former && (disposition->shortfall || disposition->incomplete));
}

void sql_mend_marks(sql_planner *planner, const hcs_change *const *changes, sql_object *const *objects,
                    sql_object *const *formers, uint32_t count)
{
    subject *subjects = NULL;
    sql_object **again = NULL;
    uint32_t due = 0;
    sql_flush(planner);
    for (uint32_t i = 0; i < count * 2; i++) {
        const bool is_former = i % 2;
        const sql_object *before = (is_former ? formers : objects)[i / 2];
        const subject each = {changes[i / 2], sql_disposition_of(planner, changes[i / 2]), is_former};
        if (!before || !may_need_mending(planner, &each, before))
            continue;
        if (planner->compare) {
            compare_marks(planner, &each, before);
            continue;
        }
        uint32_t place = due;
        mem_push(planner, again, place, sql_object_new(planner, before->name, before->hive));
        mem_push(planner, subjects, due, each);
    }
    const bool is_known = sql_inspect(planner, again, due);
    sql_marked *marked = mem_array(planner, sql_marked, due);
    uint32_t drafted = 0;
    for (uint32_t i = 0; is_known && i < due; i++) {
        sql_object *draft = sql_draft_for_marks(planner, again[i]);
        if (!draft)
            continue;
        mend(planner, &subjects[i], draft);
        marked[drafted++] = (sql_marked){subjects[i].change, again[i], draft};
    }
    sql_save_marks(planner, marked, drafted);
}
