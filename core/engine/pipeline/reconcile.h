/*
 * The steps of a scan, from the loop's side, and when the next check is due. A scan stores no versions. It
 * yields only to an event that was applied after it began, which lets `sync` work beside `run`.
 */
#ifndef HCATSYNC_ENGINE_RECONCILE_H
#define HCATSYNC_ENGINE_RECONCILE_H

#include "engine/pipeline/lifecycle.h"
#include "engine/pipeline/placement.h"

/* Only reconcile.c writes to it. */
typedef struct reconcile {
    router *router;
    scan_purpose purpose;
    scan *scan;
    bool was_refused;     /* it would drop too much, so it only marks those tables */
    bool can_undo_all;    /* at the first error */
    int64_t scheduled_ms; /* of the next check; 0 for none */
    int64_t paused_until_ms;
    int64_t completed;
} reconcile;

reconcile *reconcile_new(const void *owner, router *through);
bool reconcile_is_owed(const reconcile *self);
bool reconcile_is_scheduled(const reconcile *self);

/* In this order, each when the pipeline is idle. */
void reconcile_list_sinks(reconcile *self, scan_purpose purpose);
void reconcile_list_hive(reconcile *self);
void reconcile_copy(reconcile *self, const placement *places);
void reconcile_seal(reconcile *self);

#endif
