/*
 * Events that change nothing in a sink, and yet bear on a table that it may hold: those of a table outside
 * the rules, and those that cannot be read. Such a table may now differ from its source, and a wrapper that
 * reads by position would give wrong values. So a batch keeps the last of these events for each name.
 *
 * Only a sink knows which excluded tables it holds, and they are few. So the event of one is decoded late, on
 * the sink's thread.
 */
#ifndef HCATSYNC_ENGINE_SIGHTINGS_H
#define HCATSYNC_ENGINE_SIGHTINGS_H

#include "engine/host/batch.h"
#include "engine/host/instance.h"
#include "engine/read/fold.h"

typedef struct sightings sightings;

/* NULL if no sink takes marks, or the command follows no source. All that follow take NULL. */
sightings *sightings_new(const void *owner, const pipeline_context *context);
bool sightings_are_empty(const sightings *self);
/* Roughly the memory that they hold. */
size_t sightings_bytes(const sightings *self);

/* Takes over an event that the rules exclude, and frees it unless it defines or drops a table. */
void sightings_take_excluded(sightings *self, pending_event *event);
/* For a rename of which the rules exclude one name. */
void sightings_add_rename(sightings *self, const pending_event *event);
void sightings_add_unreadable(sightings *self, const pending_event *event, const char *reason);
/* A definition or a drop ends the doubt that an earlier record of its batch has cast. */
void sightings_settle(sightings *self, const batch_item *item);
/* Asks for the definitions that could not be read, so that a table that still matches is not fenced. */
hcs_status sightings_look_up(sightings *self, instance *metastore);

/* The marks for a sink, ending with one that has no change. `held` has the keys of the excluded names that
 * matter to it. A mark that has neither a table nor a flag is for an event that gave only the name. */
const batch_item *sightings_marks(const void *owner, const sightings *self, const map *held);

#endif
