/* A connection to whichever of a Hive Metastore's servers answers. Every call may safely be repeated. */
#ifndef HCATSYNC_COMMON_METASTORE_H
#define HCATSYNC_COMMON_METASTORE_H

#include "common/rpc/rpc.h"

enum {
    DATABASE_LOCATION = 3 /* a field of a Database, from hive_metastore.thrift */
};

typedef struct metastore metastore;

/* For HCS_OPTION_INCLUDE: the members of a pipeline's `metastore` block that the calls below read. */
extern const hcs_option metastore_options[];

/* Whether the block has all of those. One that configures another type of plugin may not. */
bool metastore_can_read(const hcs_host *host, const hcs_setting *block);
hcs_status metastore_check(const hcs_host *host, const hcs_setting *block);
/* Fails through host->fail(). The connection belongs to `owner`. */
hcs_status metastore_open(const void *owner, const hcs_host *host, const hcs_setting *block,
                          metastore **connection);

/* It rises with each new connection, from 1. */
uint64_t metastore_connection_number(const metastore *self);
/* Of the server that answered last. */
const char *metastore_uri(const metastore *self);
/* Whom the server takes us for; NULL with a login, by Kerberos or a password. */
const char *metastore_user(const metastore *self);

/*
 * Like rpc_call(); `arguments` may be NULL. It connects again where that is needed, to another server if
 * need be, so that RPC_BROKEN means that none could be reached. It never gives RPC_MISMATCH.
 */
rpc_result metastore_call(metastore *self, const void *owner, const char *method, const buffer *arguments,
                          const thrift **value, errbuf *error);

/* Whether the server can read its own database. If so, a call that failed did so for a reason of its own. */
bool metastore_is_well(metastore *self);

#endif
