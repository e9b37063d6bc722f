/*
 * Leaves out of a batch what a later record makes needless: a table's alters merge, as do its refreshes and
 * the changes of one row. The fold must be invisible. Whatever a sink would make of the records one by one,
 * it makes of the survivors too, so nothing merges across a change that could tell the two apart.
 */
#ifndef HCATSYNC_ENGINE_FOLD_H
#define HCATSYNC_ENGINE_FOLD_H

#include "decode/decode.h"

/* A record that the rules admit, on its way into a batch. It owns what it points to. */
typedef struct pending_event {
    envelope *envelope;   /* NULL for a row, and once it is superseded */
    hcs_record *record;   /* NULL where nothing more can go wrong in decoding it */
    hcs_change *change;   /* a row's, which is decoded before the fold */
    const char *version;  /* optional */
    const char *position; /* optional */
    int64_t time_ms;      /* as in batch_item */
    int64_t written_ms;   /* likewise */
    size_t receipt;
    bool is_definition;          /* it defines a table, and does not rename it */
    bool follows_drop;           /* of a sighting: one that it replaced told that the table was gone */
    struct pending_event *older; /* what it superseded: the fall-back, should it turn out to be unreadable */
} pending_event;

/* An empty one with the version, the position, the time and the receipt of `event`. */
pending_event *pending_event_beside(const void *owner, const pending_event *event);

typedef struct fold fold;

/* What some sink's settings make visible, so that it must not be left out. */
enum {
    FOLD_KEEPS_STEPS = 1U << 0, /* every definition; and no refresh crosses another change of its table */
    FOLD_KEEPS_LAST_REFRESH = 1U << 1, /* of a table that is then dropped */
};

fold *fold_new(const void *owner, uint32_t keeps);
/* Takes the event over. */
void fold_add(fold *self, pending_event *event);

/* Makes room by forgetting the fall-backs of survivors that prove readable. It may not get that far. */
typedef bool fold_test(void *argument, pending_event *survivor);
void fold_shed(fold *self, size_t bytes_to_keep, fold_test *is_readable, void *argument);

/* Roughly the memory that it holds. */
size_t fold_bytes(const fold *self);
size_t fold_definitions(const fold *self);

/* The survivors in order, ending with NULL. They belong to the fold, which takes no more events. */
pending_event **fold_survivors(fold *self);

#endif
