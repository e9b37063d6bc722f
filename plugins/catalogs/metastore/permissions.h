/* The `webhdfs` block: reads the permissions of a table's directory, and of those above it. */
#ifndef HCATSYNC_METASTORE_PERMISSIONS_H
#define HCATSYNC_METASTORE_PERMISSIONS_H

#include "catalogs/metastore/catalog.h"

typedef struct permissions permissions;

extern const hcs_option permissions_options[];

hcs_status permissions_check(const hcs_host *host, const hcs_setting *block);
/* Reaches no server yet. The result belongs to `owner`. */
hcs_status permissions_open(const void *owner, const hcs_host *host, const hcs_setting *block, catalog *hive,
                            permissions **opened);
/* Tables share their ancestors, so each is read once until this is called. */
void permissions_forget(permissions *self);
/* Sets `data` to that of the table's HCS_FORMAT_FILE_STATUS. A `location` (optional) whose permissions cannot
 * be known gets those that allow nothing. Fails through host->fail(). */
hcs_status permissions_read(permissions *self, const void *owner, const hcs_name *table, const char *location,
                            const char **data);

#endif
