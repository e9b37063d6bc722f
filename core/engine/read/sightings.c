#include "engine/read/sightings.h"

#include "engine/read/filter.h"
#include "engine/read/lookup.h"
#include "model/change.h"

enum {
    OVERHEAD = 1024 /* of one event, beside its record */
};

struct sightings {
    const pipeline_context *context;
    map *events; /* by name. Each has its mark as its `change`, or else an envelope to decode */
    size_t bytes;
};

sightings *sightings_new(const void *owner, const pipeline_context *context)
{
    bool is_wanted = false;
    for (size_t i = 0; i < context->config->sink_count; i++)
        is_wanted |= context->config->sinks[i].plugin->sink->survey != NULL;
    if (!is_wanted || context->policy->input != INPUT_SOURCE)
        return NULL;
    sightings *self = mem_new(owner, sightings);
    *self = (sightings){context, map_new(self)};
    return self;
}

bool sightings_are_empty(const sightings *self)
{
    return !self || map_count(self->events) == 0;
}

size_t sightings_bytes(const sightings *self)
{
    return self ? self->bytes : 0;
}

/* ---- On the decoding thread ---- */

static size_t weight_of(const pending_event *event)
{
    return !event ? 0 : OVERHEAD + (event->record ? event->record->data_size : 0);
}

/* A fall-back is found to be unreadable after the events that followed it, and a relay may repeat one. */
static bool is_earlier(const pending_event *event, const pending_event *than)
{
    return event->receipt < than->receipt ||
           (!version_is_news(event->version, than->version) && event->time_ms <= than->time_ms);
}

static bool is_drop(const pending_event *event)
{
    return event->change ? event->change->flags & HCS_CHANGE_GONE
                         : event->envelope->kind == HCS_CHANGE_DROP_TABLE;
}

static void keep(sightings *self, const hcs_name *name, pending_event *event)
{
    name_key key;
    pending_event *last = map_get(self->events, name_key_of(&key, name));
    if (last && is_earlier(event, last)) {
        mem_free(event);
        return;
    }
    event->follows_drop = last && (last->follows_drop || is_drop(last));
    map_put(self->events, key.text, mem_move(self, event));
    self->bytes += weight_of(event) - weight_of(last);
    mem_free(last);
}

static void keep_mark(sightings *self, const hcs_name *name, const pending_event *like, hcs_change mark)
{
    pending_event *event = pending_event_beside(self, like);
    event->change = change_new_mark(event, name, mark);
    keep(self, name, event);
}

/* The table that a rename takes out of the rules is dropped. One that had its new name may be there still. */
static void keep_renamed_out(sightings *self, const pending_event *event)
{
    pending_event *copy = pending_event_beside(self, event);
    copy->envelope = mem_new(copy, envelope);
    copy->record = record_copy(copy, event->record);
    const decode_options options = context_decode_options(self->context);
    decode_envelope(copy->envelope, &options, copy->record, copy->envelope, &(errbuf){0});
    keep(self, &event->envelope->name, copy);
}

void sightings_take_excluded(sightings *self, pending_event *event)
{
    const envelope *about = event->envelope;
    if (!self || !(envelope_kind(about) & TABLE_CHANGES)) {
        mem_free(event);
        return;
    }
    name_key key;
    if (about->kind == HCS_CHANGE_DROP_TABLE && map_has(self->events, name_key_of(&key, &about->name))) {
        /* The data may outlive the table, with the columns of the event that this one replaces. */
        keep_mark(self, &about->name, event, filter_exclusion(HCS_CHANGE_GONE | HCS_CHANGE_UNREAD));
        mem_free(event);
        return;
    }
    if (about->former.database)
        keep_mark(self, &about->former, event, filter_exclusion(HCS_CHANGE_GONE));
    keep(self, &about->name, event);
}

void sightings_add_rename(sightings *self, const pending_event *event)
{
    const hcs_name *former = &event->envelope->former;
    if (self && filter_is_followed(self->context, former))
        keep_renamed_out(self, event);
    else if (self)
        keep_mark(self, former, event, filter_exclusion(HCS_CHANGE_GONE));
}

static void keep_doubt(sightings *self, const hcs_name *name, const pending_event *event, const char *reason)
{
    const hcs_change behind = {.mark = HCS_MARK_BEHIND, .flags = HCS_CHANGE_UNREAD, .reason = reason};
    keep_mark(self, name, event,
              filter_is_followed(self->context, name) ? behind : filter_exclusion(HCS_CHANGE_UNREAD));
}

void sightings_add_unreadable(sightings *self, const pending_event *event, const char *reason)
{
    const envelope *about = event->envelope;
    /* A record that is broken early may have a name, and no kind. */
    const uint32_t kind = envelope_kind(about) ? envelope_kind(about) : HCS_CHANGE_TABLE;
    if (!self || !about->name.table || !(kind & (TABLE_CHANGES | HCS_CHANGE_CONSTRAINTS)))
        return;
    AUTO_FREE const char *why = mem_format(self, "a change to it could not be read: %s", reason);
    name_key key;
    if (kind != HCS_CHANGE_CONSTRAINTS)
        keep_doubt(self, &about->name, event, why);
    else if (filter_is_followed(self->context, &about->name) &&
             !map_has(self->events, name_key_of(&key, &about->name)))
        keep_mark(self, &about->name, event,
                  (hcs_change){.mark = HCS_MARK_BEHIND, .flags = HCS_CHANGE_OF_CONSTRAINTS, .reason = why});
    if (about->former.database)
        keep_doubt(self, &about->former, event, why);
}

static bool is_doubt(const pending_event *event)
{
    return event && event->change && event->change->mark == HCS_MARK_BEHIND &&
           (event->change->flags & HCS_CHANGE_UNREAD);
}

void sightings_settle(sightings *self, const batch_item *item)
{
    if (sightings_are_empty(self))
        return;
    CHANGE_NAME_FOREACH(name, item->change) {
        name_key key;
        const pending_event *event = map_get(self->events, name_key_of(&key, name));
        if (is_doubt(event) && event->receipt < item->receipt &&
            !version_comparable(event->version, item->change->version))
            map_remove(self->events, key.text);
    }
}

hcs_status sightings_look_up(sightings *self, instance *metastore)
{
    if (sightings_are_empty(self))
        return HCS_OK;
    AUTO_FREE lookup *lookups = mem_array(NULL, lookup, map_count(self->events));
    size_t count = 0;
    MAP_FOREACH(entry, self->events)
        if (is_doubt(entry->value))
            lookups[count++].change = ((pending_event *)entry->value)->change;
    const hcs_status status = lookup_parts(metastore, lookups, count, HCS_PART_DEFINITION);
    for (size_t i = 0; i < count; i++)
        if (lookups[i].change->table)
            lookups[i].change->flags &= ~(uint32_t)HCS_CHANGE_UNREAD;
    return status;
}

/* ---- On a sink's thread ---- */

static hcs_change *decode_mark(const void *owner, const sightings *self, const envelope *about)
{
    hcs_change mark = filter_exclusion(about->kind == HCS_CHANGE_DROP_TABLE ? HCS_CHANGE_GONE : 0);
    if (about->kind == HCS_CHANGE_TABLE && about->type == ENVELOPE_CHANGE) {
        const decode_options options = context_decode_options(self->context);
        hcs_change *before;
        const hcs_change *change = decode_change(owner, &options, about, &before, &(errbuf){0});
        mark.table = change ? change->table : NULL;
        mark.flags = change ? 0 : HCS_CHANGE_UNREAD;
    }
    return change_new_mark(owner, &about->name, mark);
}

const batch_item *sightings_marks(const void *owner, const sightings *self, const map *held)
{
    batch_item *items = NULL;
    size_t count = 0;
    MAP_FOREACH(entry, self ? self->events : NULL) {
        const pending_event *event = entry->value;
        if ((!event->change || event->change->mark == HCS_MARK_EXCLUDED) && !map_has(held, entry->key))
            continue;
        hcs_change *mark = event->change ? change_new_mark(owner, event->change->name, *event->change)
                                         : decode_mark(owner, self, event->envelope);
        mark->version = event->version;
        mark->flags |= event->follows_drop && mark->table ? HCS_CHANGE_ANEW : 0;
        mem_push(owner, items, count, (batch_item){ITEM_MARK, mark, event->position, event->time_ms});
    }
    mem_push(owner, items, count, (batch_item){0});
    return items;
}
