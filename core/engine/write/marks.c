#include "engine/write/marks.h"

#include "engine/read/filter.h"
#include "model/change.h"

/* A table can be behind in either, and each is mended by itself. */
typedef enum aspect {
    DEFINITION,
    CONSTRAINTS,
    ASPECT_COUNT
} aspect;

typedef struct touched_name {
    const hcs_name *name;
    /* What is due if nothing is parked; with no `mark`, nothing. A change that is applied needs none. */
    hcs_change otherwise[ASPECT_COUNT];
    bool is_answered[ASPECT_COUNT];
    hcs_change added;
    bool missed_definition;
    bool is_dropped; /* by the last change that was answered */
} touched_name;

struct marks {
    const pipeline_context *context;
    const parked_list *parked;
    map *names;
};

marks *marks_new(const void *owner, instance *sink, const parked_list *parked)
{
    if (!sink->plugin->sink->survey)
        return NULL;
    marks *self = mem_new(owner, marks);
    *self = (marks){sink->retry.context, parked, map_new(self)};
    return self;
}

static bool bears_on_state(const hcs_change *change)
{
    return change->kind & (TABLE_CHANGES | DATABASE_CHANGES | HCS_CHANGE_CONSTRAINTS);
}

static aspect aspect_of(const hcs_change *change)
{
    return change->kind == HCS_CHANGE_CONSTRAINTS || (change->flags & HCS_CHANGE_OF_CONSTRAINTS) ? CONSTRAINTS
                                                                                                 : DEFINITION;
}

static touched_name *touch(marks *self, const hcs_name *name)
{
    name_key key;
    touched_name *found = map_get(self->names, name_key_of(&key, name));
    if (!found) {
        found = mem_new(self, touched_name);
        found->name = name_copy(found, name);
        map_put(self->names, key.text, found);
    }
    return found;
}

/* What a change that was not applied says of one of its names. */
static hcs_change mark_for(const hcs_change *change, const hcs_name *name, uint32_t mark, const char *reason)
{
    const bool is_former = !name_equal(name, change->name);
    hcs_change made = {.mark = mark, .reason = reason};
    if (change->kind == HCS_CHANGE_CONSTRAINTS) {
        made.flags = HCS_CHANGE_OF_CONSTRAINTS;
    } else if (is_former || (change->kind & (HCS_CHANGE_DROP_TABLE | HCS_CHANGE_DROP_DATABASE))) {
        made.flags = HCS_CHANGE_GONE;
    } else {
        made.table = change->table;
    }
    /* The grants are for the former name too, which holds the table until its rename is applied. */
    if (change->kind == HCS_CHANGE_TABLE) {
        made.known = is_former ? change->known & GRANT_PARTS : change->known;
        made.grants = change->grants;
        made.grant_count = change->grant_count;
    }
    return made;
}

static void answer(marks *self, const hcs_change *change, const hcs_name *name, uint32_t mark,
                   const char *reason)
{
    touched_name *about = touch(self, name);
    about->is_answered[aspect_of(change)] = true;
    if (change->kind & TABLE_CHANGES)
        about->is_dropped = change->kind == HCS_CHANGE_DROP_TABLE;
    about->otherwise[aspect_of(change)] = mark_for(change, name, mark, reason);
    if (mark == HCS_MARK_BEHIND)
        about->otherwise[aspect_of(change)].flags |= HCS_CHANGE_REPORTED;
}

/* ---- During the transaction ---- */

void marks_add(marks *self, const hcs_name *name, hcs_change mark)
{
    if (!self)
        return;
    touched_name *about = touch(self, name);
    mark.reason = mem_text(about, mark.reason);
    *(mark.mark == HCS_MARK_SETTLED ? &about->otherwise[aspect_of(&mark)] : &about->added) = mark;
}

void marks_withdraw(marks *self, const hcs_change *change)
{
    if (!self || !(change->kind & TABLE_CHANGES) || map_count(self->names) == 0)
        return;
    CHANGE_NAME_FOREACH(name, change) {
        name_key key;
        touched_name *about = map_get(self->names, name_key_of(&key, name));
        if (about)
            about->added.mark = 0;
    }
}

void marks_note_answer(marks *self, const attempt *done, bool unparked)
{
    const hcs_change *change = &done->change;
    const char *whole = done->refusals[HCS_UNDONE_ALL].reason;
    const char *of_name = whole ? whole : done->refusals[HCS_UNDONE_DEFINITION].reason;
    const char *of_former = whole ? whole : done->refusals[HCS_UNDONE_FORMER].reason;
    if (!self || !bears_on_state(change) ||
        (!of_name && !of_former && map_count(self->names) + parked_count(self->parked) == 0 &&
         !parked_was_touched(self->parked)))
        return;
    /* That a table exists says nothing against it, and one that is not followed is not behind. */
    const bool is_behind = unparked && self->context->policy->for_sinks.exists != HCS_EXISTS_ERROR &&
                           filter_is_followed(self->context, change->name);
    CHANGE_NAME_FOREACH(name, change) {
        const char *reason = name == change->name ? of_name : of_former;
        answer(self, change, name, is_behind && reason ? HCS_MARK_BEHIND : 0, reason);
    }
    if (change->kind == HCS_CHANGE_TABLE && of_name)
        marks_note_missed(self, change->name);
}

void marks_note_missed(marks *self, const hcs_name *name)
{
    if (self)
        touch(self, name)->missed_definition = true;
}

void marks_note_vacated(marks *self, const hcs_name *name)
{
    if (self)
        answer(self, &(hcs_change){.kind = HCS_CHANGE_DROP_TABLE, .name = name}, name, HCS_MARK_SETTLED,
               NULL);
}

void marks_note_discard(marks *self, const parked_change *entry, bool is_excluded)
{
    const hcs_change *change = entry->change;
    /* To discard a suspect change is to say that it is not true. */
    if (!self || !bears_on_state(change) || entry->cause == PARKED_SUSPECT ||
        (is_excluded && !change->name->table))
        return;
    CHANGE_NAME_FOREACH(name, change)
        if (is_excluded && (!filter_is_followed(self->context, name) || !change->former))
            answer(self, change, name, HCS_MARK_EXCLUDED, filter_exclusion(0).reason);
        else
            answer(self, change, name, HCS_MARK_DISCARDED, entry->reason);
}

/* ---- At its end ---- */

/* A change that merged with another has left its name, and nobody has answered for that. */
static void settle_removed(marks *self)
{
    for (const parked_change *entry = parked_first_removed(self->parked); entry; entry = entry->next) {
        if (!bears_on_state(entry->change))
            continue;
        CHANGE_NAME_FOREACH(name, entry->change)
            if (!touch(self, name)->is_answered[aspect_of(entry->change)])
                answer(self, entry->change, name, HCS_MARK_SETTLED, NULL);
    }
}

static hcs_change mark_due(const marks *self, const char *key, const touched_name *about, aspect which)
{
    hcs_change due = about->otherwise[which];
    bool was_vacated = false; /* by an earlier one of the parked changes */
    for (parked_change **entry = parked_about(about, self->parked, key); *entry; entry++) {
        if (!bears_on_state((*entry)->change) || aspect_of((*entry)->change) != which)
            continue;
        due = mark_for((*entry)->change, about->name, HCS_MARK_BEHIND, (*entry)->reason);
        if ((*entry)->cause == PARKED_SUSPECT) /* only its definition is of use, as the worst case */
            due = (hcs_change){.mark = due.mark,
                               .reason = due.reason,
                               .table = due.table,
                               .flags = due.flags & HCS_CHANGE_OF_CONSTRAINTS};
        due.flags |= was_vacated && due.table ? HCS_CHANGE_ANEW : 0;
        was_vacated |= (due.flags & HCS_CHANGE_GONE) != 0;
    }
    return due;
}

/* A sink may keep a dropped table, whose data in the source has columns that the sink never got. */
static hcs_change mark_for_remains(const touched_name *about)
{
    return (hcs_change){.mark = about->is_dropped && about->missed_definition ? HCS_MARK_SETTLED : 0,
                        .flags = HCS_CHANGE_GONE | HCS_CHANGE_UNREAD};
}

group marks_take(marks *self, bool bare)
{
    group all = {0};
    if (!self)
        return all;
    settle_removed(self);
    MAP_FOREACH(entry, self->names) {
        const touched_name *about = entry->value;
        hcs_change due[] = {mark_for_remains(about), mark_due(self, entry->key, about, DEFINITION),
                            mark_due(self, entry->key, about, CONSTRAINTS), about->added};
        for (hcs_change *each = due; each < due + COUNT_OF(due); each++) {
            if (!each->mark)
                continue;
            if (bare || each->mark == HCS_MARK_SETTLED)
                *each = (hcs_change){.mark = each->mark, .flags = each->flags, .reason = each->reason};
            attempt *next = mem_new(self, attempt);
            *next = (attempt){*change_new_mark(next, about->name, *each), mem_text(next, entry->key)};
            mem_push(self, all.attempts, all.count, next);
        }
    }
    map_clear(self->names);
    return all;
}
