/* Which roles Hive may know by their own names, on PostgreSQL's word and with no password. */
#ifndef HCATSYNC_FDW_PROXY_H
#define HCATSYNC_FDW_PROXY_H

#include <postgres.h>

#include <foreign/foreign.h>

/* The role's name, or an error. A server that logs in with a keytab must have a `proxy_role`. */
const char *proxied_name(const ForeignServer *server, Oid role);

#endif
