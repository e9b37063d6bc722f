/*
 * Today's state of the metastore as batches: a first snapshot, a reconcile, `sync` and `diff`. It lists the
 * names first. Then it sends the drops, the definitions, the constraints and the marks, in that order.
 */
#ifndef HCATSYNC_ENGINE_SCAN_H
#define HCATSYNC_ENGINE_SCAN_H

#include "engine/host/batch.h"
#include "engine/read/listing.h"

typedef struct scan scan;

/* It has no owner, as it moves between threads, and takes over `names`, whose sinks are added.
 * `wanted_grants` (HCS_PART_*) must be read. `former_grants` were once imported, and are read if they can be,
 * so that the sinks can take back what Hive has revoked. */
scan *scan_new(listing *names, uint32_t wanted_grants, uint32_t former_grants);

/* Lists Hive's names. HCS_REFUSED, with the reason logged, if too much would be dropped: then its batches
 * only mark those tables. */
hcs_status scan_list(scan *self);
/* Whether the list has few enough tables for one transaction, in which case one batch has them all. */
bool scan_fits_one_batch(const scan *self);
/* The next batch, with no owner; NULL after the last. */
hcs_status scan_step(scan *self, batch **out);

#endif
