#include "engine/read/decoder.h"

#include <assert.h>

#include "engine/read/filter.h"
#include "engine/read/lookup.h"
#include "engine/read/sightings.h"
#include "model/change.h"

/* One survivor, or a fall-back that has taken its place. */
typedef struct decoded {
    pending_event *event;
    hcs_change *change; /* NULL if nothing is to come of it */
} decoded;

void decoder_reject(const decoder *self, batch *to, pending_event *event, const char *reason)
{
    const pipeline_context *context = self->context;
    const envelope *about = event->envelope;
    const dead_letter letter = {
        .record = event->record,
        .reason = mem_format(to, "%s: %s", event->record->origin, reason),
        .object = about->name.database ? name_text(to, &about->name) : NULL,
        .version = event->version,
        .is_definition = event->is_definition,
    };
    const bool source_keeps_it = context->policy->input == INPUT_SOURCE &&
                                 (context->config->source->plugin->source->flags & HCS_SOURCE_KEEPS_REFUSED);
    to->receipts[event->receipt].disposition = (disposition){RECORD_INVALID, letter.reason};
    log_message(&context->logger, HCS_LOG_ERROR, "%s%s%s; %s", letter.object ? letter.object : "",
                letter.object ? ", " : "", letter.reason, source_keeps_it ? "set aside" : "parked");
    sightings_add_unreadable(to->sightings, event, letter.reason);
    if (!source_keeps_it)
        dead_letters_add(self->dead_letters, letter);
}

static bool lacks_definition(const hcs_change *change)
{
    return change && change->kind == HCS_CHANGE_TABLE && !change->table;
}

static hcs_change *decode_event(const decoder *self, const void *owner, pending_event *event, errbuf *error)
{
    if (!event->envelope) {
        event->envelope = mem_new(event, envelope);
        if (!decode_envelope(event->envelope, &self->options, event->record, event->envelope, error))
            return NULL;
        /* No rename is superseded, unless the filter had made a create of it. */
        event->envelope->former = (hcs_name){0};
    }
    const envelope *about = event->envelope;
    hcs_change *before;
    hcs_change *change = about->body && about->type != ENVELOPE_LOOK_UP
                             ? decode_change(owner, &self->options, about, &before, error)
                             : change_new(owner, envelope_kind(about), &about->name, NULL);
    if (!change)
        return NULL;
    if (lacks_definition(change) && !self->metastore) {
        error_set(error,
                  "it has only the table's name, and there is no `metastore` block to look up the rest");
        mem_free(change);
        return NULL;
    }
    /* The batcher, the filter and the fold may each have changed these since the record was written. */
    change->version = mem_text(change, event->version);
    change->former = about->former.database ? name_copy(change, &about->former) : NULL;
    if (!name_equal(change->name, &about->name))
        change->name = name_copy(change, &about->name);
    return change;
}

bool decoder_can_read(void *self, pending_event *survivor)
{
    AUTO_FREE const hcs_change *change = decode_event(self, NULL, survivor, &(errbuf){0});
    return change && !lacks_definition(change);
}

static decoded decode_newest_readable(const decoder *self, batch *to, pending_event *event)
{
    for (; event; event = event->older) {
        errbuf error;
        hcs_change *change =
            event->change ? mem_move(to, event->change) : decode_event(self, to, event, &error);
        if (change)
            return (decoded){event, change};
        decoder_reject(self, to, event, error.text);
    }
    return (decoded){0};
}

/* The metastore gave no definition for a table that an event only named. */
static decoded without_definition(const decoder *self, batch *to, decoded named, const char *problem)
{
    const hcs_change *change = named.change;
    /* A table that is gone has a later event to say where it went, unless all that we get is cues. */
    const hcs_name *gone = named.event->envelope->type == ENVELOPE_LOOK_UP ? change->name : change->former;
    if (problem)
        decoder_reject(self, to, named.event, problem);
    else if (gone)
        return (decoded){named.event, change_new(to, HCS_CHANGE_DROP_TABLE, gone, change->version)};

    /* The metastore would say the same of any fall-back that has only the name. */
    do
        named = decode_newest_readable(self, to, named.event->older);
    while (lacks_definition(named.change));
    return named;
}

static hcs_status look_up(const decoder *self, batch *to, decoded *all, size_t count, uint32_t parts)
{
    lookup *lookups = mem_array(all, lookup, count + 1);
    size_t *askers = mem_array(all, size_t, count + 1);
    size_t wanted = 0;
    for (size_t i = 0; i < count; i++)
        if (all[i].change && all[i].change->kind == HCS_CHANGE_TABLE && !(all[i].change->known & parts)) {
            lookups[wanted].change = all[i].change;
            askers[wanted++] = i;
        }
    const hcs_status status = lookup_parts(self->metastore, lookups, wanted, parts);

    for (size_t i = 0; i < wanted && status == HCS_OK; i++) {
        decoded *asker = &all[askers[i]];
        if (lacks_definition(asker->change))
            *asker = without_definition(self, to, *asker, lookups[i].problem);
        else if (lookups[i].problem)
            log_message(&self->metastore->retry.logger, HCS_LOG_WARN, "cannot read the grants of %s: %s",
                        name_text(all, asker->change->name), lookups[i].problem);
    }
    return status;
}

static item_type item_type_of(const pending_event *event)
{
    if (event->envelope && event->envelope->type == ENVELOPE_ADD_CONSTRAINTS)
        return ITEM_ADD_CONSTRAINTS;
    if (event->envelope && event->envelope->type == ENVELOPE_DROP_CONSTRAINT)
        return ITEM_DROP_CONSTRAINT;
    return ITEM_CHANGE;
}

static void add_item(const decoder *self, batch *to, const pending_event *event, const hcs_change *change)
{
    assert(!lacks_definition(change));
    const batch_item item = {item_type_of(event), change,         mem_text(change, event->position),
                             event->time_ms,      event->receipt, event->written_ms};
    if (!filter_into(to, self->context, item))
        to->receipts[event->receipt].disposition.kind = RECORD_EXCLUDED;
    if (change->kind & TABLE_CHANGES) {
        dead_letters_settle(self->dead_letters, event->version, change->name);
        sightings_settle(to->sightings, &item);
    }
}

hcs_status decoder_fill(const decoder *self, batch *to, pending_event *const *survivors)
{
    size_t count = 0;
    while (survivors[count])
        count++;
    AUTO_FREE decoded *all = mem_array(NULL, decoded, count + 1);
    for (size_t i = 0; i < count; i++)
        all[i] = decode_newest_readable(self, to, survivors[i]);

    hcs_status status = HCS_OK;
    for (size_t i = 0; self->metastore && i < count && status == HCS_OK; i++)
        status = lookup_fields(self->metastore, all[i].change);
    if (self->metastore && status == HCS_OK)
        status = look_up(self, to, all, count, HCS_PART_DEFINITION);
    if (self->metastore && self->grant_parts && status == HCS_OK)
        status = look_up(self, to, all, count, self->grant_parts);
    for (size_t i = 0; i < count && status == HCS_OK; i++)
        if (all[i].change)
            add_item(self, to, all[i].event, all[i].change);
    return self->metastore && status == HCS_OK ? sightings_look_up(to->sightings, self->metastore) : status;
}
