/*
 * The parts of the hdfs-dir source. scan.c finds the files, read_ahead.c reads them, and order.c sorts them.
 * Once they are emitted, pending.c keeps track of them, and has disposal.c clear them away.
 */
#ifndef HCATSYNC_HDFS_DIR_EVENT_FILES_H
#define HCATSYNC_HDFS_DIR_EVENT_FILES_H

#include "base/json/json.h"
#include "base/map.h"
#include "common/files/folder.h"

#define ERRORS "errors"

enum {
    REREAD_MS = 200, /* how often to look at a file that is being written */
    NO_ID = -1
};

/* The folder of events, and what the user has set for it. */
typedef struct spool {
    const hcs_host *host;
    folder *place;
    bool consumes; /* false in a dry run */
    int64_t poll_ms;
    int64_t patience_ms;
} spool;

typedef struct event_name {
    char text[sizeof("DDL-20240301120000000-123e4567-e89b-12d3-a456-426614174000.json")];
} event_name;

typedef struct listed_file {
    event_name name;
    int64_t written_ms;
} listed_file;

/* One that has been read. */
typedef struct event_file {
    event_name name;
    int64_t written_ms;
    buffer content;
    const char *problem; /* optional: why it has no content */
    int64_t id;          /* its event's, or NO_ID */
    bool is_open;        /* its writer may yet add to it */
} event_file;

/* ---- scan.c finds the event files in a folder, in name order and in bounded memory ---- */

typedef struct scan {
    listed_file *files;
    size_t count;
    int64_t beyond;      /* about how many more there are, for a later scan */
    event_name miscased; /* "" unless some name would be an event file's but for its letter case */
} scan;

/* The first files that follow `after` and are not keys of `skip`. Free it with mem_free(). */
file_result scan_folder(const void *owner, folder *place, const char *after, const map *skip, scan **found,
                        errbuf *error);
/* Exact up to the size of one scan. */
file_result scan_count(folder *place, int64_t *count, errbuf *error);

/* ---- order.c puts files in the order of their events ---- */

/* The id of the event in a file, or NO_ID. `content` is optional. */
int64_t order_id_of(const json *content);
/* False if the order remains in doubt. */
bool order_files(event_file **files, size_t count);

/* ---- read_ahead.c reads files ahead, a run at a time, so that each run can be put in order ---- */

typedef struct read_ahead read_ahead;

read_ahead *read_ahead_new(const void *owner, const spool *from);
/* Unless a run is ready, reads or waits for a while. It passes over the keys of `skip`. */
file_result read_ahead_work(read_ahead *self, const map *skip, uint32_t wait_ms, errbuf *error);
/* The next file of a run that is ready, or NULL. Free it with mem_free(). */
event_file *read_ahead_take(read_ahead *self);
/* True once for each run whose order was in doubt, after its last file. */
bool read_ahead_take_doubt(read_ahead *self);
/* A file that it has given must be read again. */
void read_ahead_look_again(read_ahead *self);
/* HCS_POLL_* */
uint32_t read_ahead_state(const read_ahead *self);

/* ---- pending.c has the files that were emitted, and are still in the folder ---- */

typedef struct pending pending;

pending *pending_new(const void *owner, const spool *from);
const map *pending_names(const pending *self);
/* Returns the file's token. */
uint64_t pending_add(pending *self, const event_file *emitted);
void pending_acknowledge(pending *self, const hcs_receipt *const *receipts, uint32_t count);
/* Looks at the files that were open. True if it has forgotten one, which must be read again. */
bool pending_watch_writers(pending *self);
bool pending_has_writers(const pending *self);
/* Fails only in an outage. A file that will not go is reported, and tried again later. */
file_result pending_clear_away(pending *self, errbuf *error);

/* ---- disposal.c deletes a file, or moves it to errors/ with NAME.reason beside it ---- */

/* Set `place`, and zero the rest. */
typedef struct disposal {
    folder *place;
    char *last_in_errors; /* NULL until looked up. A file that follows it cannot have been moved back */
} disposal;

/* After a failure or a crash at any step, either of these can be repeated. */
file_result disposal_delete(disposal *self, const char *name, errbuf *error);
/* Clears *has_reason if there was no room for the reason. */
file_result disposal_set_aside(disposal *self, const char *name, const char *reason, bool *has_reason,
                               errbuf *error);

/* ---- access.c asks what the folder allows ---- */

/* For the start: whether files can be found and, unless it only `plans`, be cleared away. */
file_result access_check(folder *place, bool plans, errbuf *error);
/* After a file has failed: whether the storage works, so that the fault is that file's alone. */
bool access_is_working(const spool *to);

#endif
