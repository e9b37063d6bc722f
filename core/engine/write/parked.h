/* A sink's parked changes, in the order in which they came, and found by what they concern. */
#ifndef HCATSYNC_ENGINE_PARKED_H
#define HCATSYNC_ENGINE_PARKED_H

#include "engine/write/store.h"

typedef enum parked_cause {
    PARKED_REFUSED, /* tried again at a start, by a newer change, or when asked */
    PARKED_BLOCKED, /* also with backoff */
    PARKED_WAITING, /* not tried yet: it is behind a parked rename or truncate */
    PARKED_SUSPECT, /* its version cannot be trusted, so it is tried only when the user asks */
} parked_cause;

typedef struct parked_change {
    int64_t order; /* even for a whole change; what is left of a rename may take the odd number after it */
    const hcs_change *change;
    parked_cause cause;
    const char *reason;
    int64_t attempts;
    int64_t since_ms; /* these two are on the wall clock */
    int64_t tried_ms;
    int64_t due_ms; /* when it is next tried unasked, on the steady clock; INT64_MAX for never */
    bool is_new;    /* it was parked since the list was loaded */
    bool is_removed;
    struct parked_change *prev, *next;
} parked_change;

typedef struct parked_list parked_list;

parked_list *parked_new(const void *owner, store *in);
hcs_status parked_load(parked_list *self);
size_t parked_count(const parked_list *self);
parked_change *parked_first(const parked_list *self);
int64_t parked_next_order(const parked_list *self);

/* Those of one identity (change_identity(); a rename has two), oldest first. Ends with NULL. */
parked_change **parked_about(const void *owner, const parked_list *self, const char *identity);

/* The one that has the version of `change`, under either of its names, or NULL. */
parked_change *parked_of_version(const parked_list *self, const hcs_change *change);

/* Both write to the store. What is removed stays readable until parked_tidy(). */
parked_change *parked_add(parked_list *self, parked_change like);
void parked_remove(parked_list *self, parked_change *entry);
/* Whether anything was added or removed since the last parked_tidy(). */
bool parked_was_touched(const parked_list *self);
const parked_change *parked_first_removed(const parked_list *self);
bool parked_has_removed(const parked_list *self, bool (*is_of_interest)(const hcs_change *change));
void parked_tidy(parked_list *self);

int64_t parked_first_due_ms(const parked_list *self);
/* "PIPELINE/SINK/ORDER" */
char *parked_id(const void *owner, const logger *sink, const parked_change *entry);

#endif
