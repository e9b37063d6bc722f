/* Hive's notification log, read through the metastore or straight from its table. */
#ifndef HCATSYNC_NOTIFICATION_LOG_EVENT_LOG_H
#define HCATSYNC_NOTIFICATION_LOG_EVENT_LOG_H

#include <hcatsync/plugin.h>

#include "base/error.h"

enum {
    PAGE_BYTES = 4 << 20 /* what the messages of a page should come to */
};

typedef struct event {
    int64_t id;
    int64_t time;     /* in seconds */
    const char *type; /* every text is optional */
    const char *catalog;
    const char *database;
    const char *table;
    const char *format;
    const char *message; /* may be left out if it is larger than LIMIT_RECORD_BYTES */
    size_t message_size;
} event;

/* Everything in it belongs to it; make it with mem_new(). */
typedef struct page {
    event *events; /* by id */
    size_t count;
    bool too_large; /* nothing was read, since that many events do not fit in one reply */
} page;

/*
 * What tells one metastore from another, as checksums that are 0 if unknown. Hive 3 gave each a UUID. Where
 * there is none, the location of the `default` database serves, since it names the cluster's warehouse.
 */
typedef struct identity {
    uint32_t uuid;
    uint32_t warehouse;
} identity;

/* Never 0, except for NULL or an empty text. */
uint32_t checksum_of(const char *text);

/* A summary of the metastore's tables, by which to tell that they have changed. */
typedef struct table_summary {
    bool is_empty; /* false if that is not known */
    uint32_t checksum;
} table_summary;

/* The calls fail through host->fail(). */
typedef struct event_log event_log;
struct event_log {
    identity identity;           /* of the metastore that answered last */
    bool is_known_to_be_written; /* that metastore names the listener that writes it */
    /* The id that was given out last; 0 before the first. */
    hcs_status (*newest)(event_log *self, int64_t *id);
    /* The oldest events with ids above `after`: about `count` of them, and at least one if there is any. */
    hcs_status (*read)(event_log *self, int64_t after, uint32_t count, page *out);
    /* Only a log that is read over ODBC has this. */
    hcs_status (*summarize)(event_log *self, table_summary *out);
};

hcs_status thrift_log_open(const void *owner, const hcs_host *host, const hcs_setting *block,
                           event_log **log);
hcs_status odbc_log_open(const void *owner, const hcs_host *host, const hcs_setting *options,
                         event_log **log);

#endif
