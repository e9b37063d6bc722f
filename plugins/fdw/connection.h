/*
 * The backend's sessions with Hive. A statement has a session to itself, so that scans can take turns, and
 * one that fails or is cancelled does no harm to the others. Between statements a session waits to be used
 * again.
 */
#ifndef HCATSYNC_FDW_CONNECTION_H
#define HCATSYNC_FDW_CONNECTION_H

#include "login.h"

typedef struct connection connection;

/* An idle one that was opened for this requester with these settings, or NULL. */
connection *connection_reuse(requester who, const hs2_settings *settings);
/* Its client is still to be opened. */
connection *connection_new(requester who, const hs2_settings *settings);

hs2 *connection_client(const connection *self);

/* One of these two ends its use. They raise no error. */
void connection_release(connection *self);
void connection_discard(connection *self);

#endif
