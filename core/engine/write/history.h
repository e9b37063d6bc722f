/* The record that a sink's store keeps of each Hive name. versions.h judges changes by it. */
#ifndef HCATSYNC_ENGINE_HISTORY_H
#define HCATSYNC_ENGINE_HISTORY_H

#include "base/buffer.h"
#include "engine/write/store.h"

#define HISTORY_SPACE "version"

typedef enum presence {
    NEVER_SEEN,
    PRESENT,
    DROPPED
} presence;

/* The newest change of one kind that a name has had. */
typedef struct stamp {
    const char *version; /* optional */
    int64_t written_ms;  /* the latest at which a file up to that version was written; 0 if unknown */
} stamp;

/* Each kind has its own stamp, since a late definition must not lose to an earlier refresh or constraint. */
typedef struct history {
    presence presence;
    stamp definition;
    stamp refresh;
    stamp constraint;
    stamp sighted;      /* a later event that only led to a mark; `written_ms` is that event's own time */
    uint32_t digest;    /* of the change that has the version `definition`; 0 if unknown */
    int64_t time_ms;    /* the latest that its events gave as their own */
    int64_t applied_ms; /* while there is no such time: when it last got a version */

    const hcs_change *constraints;         /* optional: the set that the sink was last given */
    const hcs_change *suspect_constraints; /* optional: that set, with the edits that are parked as suspect */
    int64_t changed_in;                    /* the last transaction in which an event changed it */
    int64_t dropped_ms;
    bool is_parent; /* of a foreign key, at some time */
    bool is_bucketed;
    bool is_transactional;
    bool is_dirty;
} history;

/* `out` owns what is read. Versions of another epoch are left out. False if the value is damaged. */
bool history_parse(history *out, const char *value, int64_t epoch);
void history_put(store *to, const char *key, const history *from, int64_t epoch);

/* Adds the key of each name that was not dropped. */
hcs_status history_list(store *from, map *names);
/* Likewise, of each transactional table. */
hcs_status history_list_transactional(store *from, map *names);
/* Appends the key of each name that was dropped long ago, with its NUL. */
hcs_status history_list_expired(store *from, buffer *keys);
/* Forgets those of them that have not come back meanwhile. */
hcs_status history_forget(store *from, const char *const *keys, size_t count);

#endif
