/*
 * Acts on what records say of their tables' data. An alter that has moved data gets a refresh beside it. What
 * depends on one of Hive's transactions is noted in the batch, since each sink keeps the open writes with its
 * position (write/refreshes.c).
 */
#ifndef HCATSYNC_ENGINE_SIGNS_H
#define HCATSYNC_ENGINE_SIGNS_H

#include "decode/sign.h"
#include "engine/host/batch.h"
#include "engine/host/context.h"
#include "engine/read/fold.h"

/* A sign in a batch. The rest is as in a batch_item, and `receipt` gives its place among those. */
typedef struct batch_sign {
    data_sign sign;
    const hcs_name *name; /* NULL if it is about the whole transaction */
    const char *version;
    const char *position;
    int64_t time_ms;
    size_t receipt;
} batch_sign;

/* For a change of the kind HCS_CHANGE_TABLE, which the fold has just taken. */
void signs_add_alter(batch *to, fold *pending, const pending_event *event);
/* For an ENVELOPE_TRANSACTION. Returns what became of the record. */
disposition_kind signs_add_transaction(batch *to, const pipeline_context *context, const pending_event *event,
                                       errbuf *error);

#endif
