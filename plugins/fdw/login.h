/* Who a query runs as in Hive, and whether the role that asks may have that. */
#ifndef HCATSYNC_FDW_LOGIN_H
#define HCATSYNC_FDW_LOGIN_H

#include <postgres.h>

#include "common/hiveserver2/hiveserver2.h"

typedef struct requester {
    Oid server;
    Oid role; /* whose user mapping counts: the owner of a view, or else the current user */
} requester;

/*
 * Reads the catalog, and raises an error if the role may not log in. It is called for every statement, and a
 * connection is reused only for the same requester and equal settings. The result is in the current context.
 */
hs2_settings login_for(requester who);

/* Call it before a new session's first statement. It raises an error if the session must not be used. */
hs2_result login_confirm(requester who, const hs2_settings *settings, hs2 *client, errbuf *error);

#endif
