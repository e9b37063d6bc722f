/*
 * Keeps `sync` and `diff --fix` from overtaking the source. To a scan, a rename that is still in the log is a
 * drop and a create; and older events that are applied after it may drop a column that it has added. Either
 * costs rows where the sink may discard them.
 */
#ifndef HCATSYNC_ENGINE_BACKLOG_H
#define HCATSYNC_ENGINE_BACKLOG_H

#include "engine/write/transaction.h"

/* On the sink's thread, after Hive was listed: waits a while for `run` to apply what the source has by now.
 * HCS_FATAL, with the reason logged, if it does not. */
hcs_status backlog_await(session *sink);

#endif
