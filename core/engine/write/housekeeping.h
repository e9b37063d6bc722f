/*
 * What a sink's thread does between batches: it retries parked changes, renews the lease, surveys the
 * tables' states, and forgets old drops. Retries go in passes over the parked changes, so that each gets its
 * turn, and a pass goes in short steps, so that new changes need not wait for it.
 */
#ifndef HCATSYNC_ENGINE_HOUSEKEEPING_H
#define HCATSYNC_ENGINE_HOUSEKEEPING_H

#include "engine/write/transaction.h"

enum {
    RENEWALS_PER_LEASE = 3
};

typedef struct housekeeping housekeeping;

housekeeping *housekeeping_new(const void *owner, session *sink);

/* Runs holdings_review(). What the sink refuses of it is tried again in later steps. */
hcs_status housekeeping_review(housekeeping *self);
/* Begins a pass over all that is parked, since its obstacle may have gone with the last process. */
hcs_status housekeeping_start(housekeeping *self);
/* When the next step is due, on the steady clock. Never, unless it was started. */
int64_t housekeeping_due_ms(const housekeeping *self);
hcs_status housekeeping_step(housekeeping *self);
/* Ends the pass. Then retries the blocked changes, due or not, for as long as some get through. */
hcs_status housekeeping_finish(housekeeping *self);

/* Retries the parked changes that the user chose. */
hcs_status housekeeping_retry_chosen(housekeeping *self);

#endif
