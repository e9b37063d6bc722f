/* Which schema_prefixes a sink has given up. Its tables there are no longer followed, but still watched. */
#ifndef HCATSYNC_SQL_PREFIXES_H
#define HCATSYNC_SQL_PREFIXES_H

#include "common/sql/driver.h"

/* At the start of a transaction: brings `former_prefixes` up to date, if it is time to. A writer also retires
 * the tables of a prefix that it has just left, and takes back those of one that it returns to. It commits
 * that, and begins again. */
hcs_status sql_prefixes_update(sql_target *self);

#endif
