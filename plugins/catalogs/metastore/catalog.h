/* Reads one Hive catalog, with whichever methods the server's version has. */
#ifndef HCATSYNC_METASTORE_CATALOG_H
#define HCATSYNC_METASTORE_CATALOG_H

#include "base/map.h"
#include "common/metastore/metastore.h"

typedef struct catalog {
    metastore *metastore;
    const char *name;
    bool is_named; /* the server has catalogs, as from Hive 3 */
    map *unknown_methods;
} catalog;

/* The kinds of constraint, in the order of HCS_FORMAT_PRIMARY_KEYS and the three formats after it. */
enum {
    CONSTRAINT_KINDS = 4
};

/* Fails through host->fail(). The catalog belongs to `owner`. */
hcs_status catalog_open(const void *owner, const hcs_host *host, const hcs_setup *setup, catalog **opened);

/* The arguments of a call whose first is a database's name, for the caller to add to. */
buffer catalog_database_argument(const catalog *self, const void *owner, const char *database);

/* What these give belongs to `owner`. It is a list, where nothing else is said. */
rpc_result catalog_databases(catalog *self, const void *owner, const thrift **names, errbuf *error);
/* A database that does not exist has no tables. */
rpc_result catalog_table_names(catalog *self, const void *owner, const char *database, const thrift **names,
                               errbuf *error);
/* Gives a Table for each name, or NULL where Hive left it out, which does not show that it is gone. */
rpc_result catalog_tables(catalog *self, const void *owner, const char *database, const char *const *names,
                          uint32_t count, const thrift **tables, errbuf *error);
/* Gives the Table, or NULL if Hive says that it does not exist. */
rpc_result catalog_table(catalog *self, const void *owner, const hcs_name *name, const thrift **table,
                         errbuf *error);
rpc_result catalog_privileges(catalog *self, const void *owner, const hcs_name *table,
                              const thrift **privileges, errbuf *error);
/* A kind that the server does not have stays NULL. */
rpc_result catalog_constraints(catalog *self, const void *owner, const hcs_name *table,
                               const thrift *lists[CONSTRAINT_KINDS], errbuf *error);

/* Whether a constraint names no column. Hive 3 gives it so, once its table's columns have been changed. */
bool catalog_has_lost_columns(const thrift *const lists[CONSTRAINT_KINDS]);

#endif
