/* Where a sink stands, and who may write to it. Every transaction reads this first and writes it last. */
#ifndef HCATSYNC_ENGINE_CHECKPOINT_H
#define HCATSYNC_ENGINE_CHECKPOINT_H

#include "engine/host/batch.h"
#include "engine/write/store.h"

typedef struct lease {
    const char *holder;  /* one `run`; NULL while the lease is free */
    const char *node;    /* its state folder */
    int64_t transaction; /* its last */
} lease;

/* Transactions are numbered, and those numbers give the order of things. No clock does. */
typedef struct checkpoint {
    int64_t transaction; /* the number of the last that committed */
    const char *writer;  /* of that one */
    lease lease;
    const char *target; /* optional: target_describe(), if this is not kept in the target */

    const char *stream; /* optional: what `position` counts in */
    stream_position position;
    const char *newest_version; /* optional */
    int64_t epoch;              /* versions of earlier epochs are void */

    /* Of the last whole scan, or NULL. While one is asked for: "" if events were missed, else "owed". */
    const char *scanned_settings;
    const char *scanned_through; /* optional: a version whose effect that scan has seen */
    int64_t scan_asked_in;       /* the last transaction that asked for a scan */

    const char *catalog;           /* optional: the one that the pipeline last followed */
    const char *reviewed_settings; /* optional: those of the last whole review */
    int64_t changed_in;            /* the last transaction that gave the sink anything */
    int64_t excluded_in;           /* the last that may have made a table excluded */

    int64_t parked_changed_in; /* the last transaction that touched the parked changes */
    int64_t writes_saved_in;   /* and the open writes; 0 if there have never been any */
    int64_t swept_ms;
    uint32_t imported_grants; /* HCS_PART_* that ever were */
} checkpoint;

/* A sink that has none gets a zeroed one. Its texts belong to `owner`. */
hcs_status checkpoint_read(const void *owner, store *from, checkpoint *out, errbuf *error);
void checkpoint_write(store *to, const checkpoint *self);

/* Whether the sink has dealt with the record at this position, which is optional. */
bool checkpoint_is_past(const checkpoint *self, const char *stream, const char *position);
/* With `missed_events`, the source may have dropped tables without a word, so the scan may drop them too. */
void checkpoint_ask_for_scan(checkpoint *self, bool missed_events);
bool checkpoint_missed_events(const checkpoint *self);

/* In target.c: the plugin's name, and a checksum of the settings that may say where it writes. Those are the
 * required ones, paths and plain texts. Secrets are left out, since a new password is no new target. */
char *target_describe(const void *owner, const plugin_config *sink);
/* Likewise: a text that differs whenever the sink may want other tables, or may make them otherwise. */
char *target_describe_settings(const void *owner, const pipeline_context *context, const plugin_config *sink);

#endif
