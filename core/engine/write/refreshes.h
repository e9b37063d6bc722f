/*
 * Adds to a sink's batches the refreshes that only its stored state can tell: those of Hive's commits, and
 * those for a part of the log that it has missed. It runs on the sink's thread, around the writer.
 */
#ifndef HCATSYNC_ENGINE_REFRESHES_H
#define HCATSYNC_ENGINE_REFRESHES_H

#include "engine/write/writer.h"

typedef struct refreshes refreshes;

refreshes *refreshes_new(const void *owner, session *sink);
/* Does what writer_deliver() does, and the results are those of the batch's own items. */
hcs_status refreshes_deliver(refreshes *self, delivery *order);

#endif
