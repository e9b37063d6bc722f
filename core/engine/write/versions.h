/*
 * What a sink was last told of each Hive name. A version is an event's id, a file's name or both. A change
 * whose version is not newer is passed over as a repeat. Without this, a repeated swap would swap back.
 */
#ifndef HCATSYNC_ENGINE_VERSIONS_H
#define HCATSYNC_ENGINE_VERSIONS_H

#include "engine/write/checkpoint.h"

typedef struct versions versions;

/* For the transaction that follows `after`. Name each change with versions_need(), and then load them. */
versions *versions_new(const void *owner, store *from, const checkpoint *after);
void versions_need(versions *self, const hcs_change *change);
hcs_status versions_load(versions *self);
void versions_save(versions *self);
/* Call it for each item before judging any. An item that is known by its version may date that version. */
void versions_recognize(versions *self, const batch_item *item);

/* The item's change and a reason if its version calls it a repeat, and it cannot be one. Else NULL. */
const hcs_change *versions_suspect(versions *self, const batch_item *item, const char **reason);
/* As much of the item as is news, or NULL. It notes that the sink is given that much. */
const hcs_change *versions_admit(versions *self, const batch_item *item);
/* Whether an event's mark is news. If so its version is noted, but apart, so that the event still applies if
 * it is mended or admitted, and comes again. */
bool versions_admit_mark(versions *self, const batch_item *item);
/* Whether no later definition or drop of its name is known. */
bool versions_is_current(versions *self, const hcs_change *change);
/* Whether a later event for `name` than this item has only led to a mark. */
bool versions_sighted_after(versions *self, const hcs_name *name, const batch_item *item);
/* The user vouches for a suspect change, so its version replaces those that its names have. */
void versions_accept(versions *self, const hcs_change *change);

/* Whether the sink was given the name, and no drop since. */
bool versions_has(versions *self, const hcs_name *name);
/* Whether an event changed the name in a later transaction than this one. */
bool versions_changed_after(versions *self, const hcs_name *name, int64_t transaction);

/* In constraints.c: the set after an event, from the set that was `known`, which is optional. */
const hcs_change *constraints_edited(const void *owner, const hcs_change *known, const batch_item *edit);
/* With its foreign keys to the renamed table under the new name; `known` itself if it has none. */
const hcs_change *constraints_following(const void *owner, const hcs_change *known, const hcs_change *rename);

#endif
