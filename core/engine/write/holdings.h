/* Work on all that a sink holds, on that sink's thread. Each function waits out outages. */
#ifndef HCATSYNC_ENGINE_HOLDINGS_H
#define HCATSYNC_ENGINE_HOLDINGS_H

#include "engine/write/transaction.h"

/* Fills a map with holdings_put(), for a scan: all that the sink holds, or for a retry, what the user chose
 * of the names that are behind with nothing parked. */
hcs_status holdings_list(session *sink, map *names);

/*
 * If the rules or the sink's options have changed, marks each table as included or excluded. That needs no
 * metastore, so the sink can take access away at once. `is_done` is false if the sink refused some of it.
 */
hcs_status holdings_review(session *sink, bool *is_done);

#endif
