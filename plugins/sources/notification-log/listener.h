/*
 * Hive writes its log only if it has been given a listener, and a log that is not written looks just like a
 * quiet one. Most servers tell us their listeners. Where that settles nothing, and there has never been an
 * event, the tables are watched: if they change and the log stays empty, the listener is missing.
 */
#ifndef HCATSYNC_NOTIFICATION_LOG_LISTENER_H
#define HCATSYNC_NOTIFICATION_LOG_LISTENER_H

#include "common/metastore/metastore.h"
#include "sources/notification-log/event_log.h"

/* Fails if the server says that it has no listener at all. *is_known: it names one that writes the log. */
hcs_status listener_require(const hcs_host *host, metastore *server, bool *is_known);

typedef struct listener_watch listener_watch;

listener_watch *listener_watch_new(const void *owner, const hcs_host *host, const hcs_setup *setup,
                                   event_log *log);
/* Call it whenever the log has just said that it never had an event. It fails through host->fail(). */
hcs_status listener_watch_look(listener_watch *self);

#endif
