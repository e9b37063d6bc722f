#include "engine/read/signs.h"

#include "engine/read/filter.h"
#include "model/change.h"

static batch_sign place_of(const batch *owner, const pending_event *event)
{
    const hcs_name *name = &event->envelope->name;
    return (batch_sign){
        .name = name->table ? name_copy(owner, name) : NULL,
        .version = mem_text(owner, event->version),
        .position = mem_text(owner, event->position),
        .time_ms = event->time_ms,
        .receipt = event->receipt,
    };
}

/* It is an event of its own, so it outlasts the alter if a later one supersedes that. */
static pending_event *refresh_beside(const pending_event *alter)
{
    pending_event *refresh = pending_event_beside(NULL, alter);
    refresh->envelope = mem_new(refresh, envelope);
    refresh->envelope->kind = HCS_CHANGE_REFRESH;
    refresh->envelope->name = *name_copy(refresh, &alter->envelope->name);
    return refresh;
}

void signs_add_alter(batch *to, fold *pending, const pending_event *event)
{
    const data_sign sign = decode_alter_sign(event->envelope);
    if (sign.kind == SIGN_MOVED) {
        fold_add(pending, refresh_beside(event));
    } else if (sign.kind != SIGN_NONE) {
        batch_sign noted = place_of(to, event);
        noted.sign = sign;
        mem_push(to, to->signs, to->sign_count, noted);
    }
}

disposition_kind signs_add_transaction(batch *to, const pipeline_context *context, const pending_event *event,
                                       errbuf *error)
{
    const envelope *about = event->envelope;
    const filter_result ruled = about->name.table
                                    ? filter_names(context, HCS_CHANGE_REFRESH, &about->name, NULL, error)
                                    : FILTER_PASS;
    if (ruled != FILTER_PASS)
        return ruled == FILTER_FAILED ? RECORD_INVALID : RECORD_EXCLUDED;
    const data_sign *sign = decode_transaction_signs(event, about, error);
    if (!sign)
        return RECORD_INVALID;
    for (batch_sign noted = place_of(to, event); sign->kind != SIGN_NONE; sign++) {
        noted.sign = *sign;
        mem_push(to, to->signs, to->sign_count, noted);
    }
    return RECORD_IGNORED;
}
