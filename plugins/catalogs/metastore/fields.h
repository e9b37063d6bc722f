/* A table's columns as its serde reports them, which the metastore works out by running that serde. */
#ifndef HCATSYNC_METASTORE_FIELDS_H
#define HCATSYNC_METASTORE_FIELDS_H

#include "catalogs/metastore/catalog.h"

/* Fills in a record's format, and its data or its problem, which belong to `owner`. False in an outage. */
bool fields_fetch(catalog *self, const void *owner, const hcs_name *table, hcs_record *out, errbuf *error);

#endif
