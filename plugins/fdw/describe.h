/* The columns of a table as Hive has them now, which need not be what the foreign table declares. */
#ifndef HCATSYNC_FDW_DESCRIBE_H
#define HCATSYNC_FDW_DESCRIBE_H

#include "login.h"

#include <access/attnum.h>
#include <hcatsync/plugin.h>

typedef struct remote_column {
    const char *name;
    const hcs_type *type; /* Spark's timestamp is an instant, so it is one with local time zone here */
    bool is_on_spark; /* whose Thrift server has other functions than Hive, and prints values differently */
    bool is_partition_key;
} remote_column;

typedef struct remote_table remote_table;

/* Asks Hive, in one statement, about the table behind a foreign table. The result is in the current context.
 */
remote_table *describe_table(requester who, Oid table);

/* What stands behind a column of that foreign table. If Hive lacks it, that is an error that names it. */
const remote_column *described_column(const remote_table *self, AttrNumber column);

/* Each of these may have to ask Hive again, once. */

bool is_view(const remote_table *self);
/* Whether a compaction could take rows from a scan that lists the partitions as it goes. */
bool may_be_compacted_in_scan(const remote_table *self);
/* Hive 4 describes the columns of a CSV table by their declared types, but they are strings in a query. */
bool is_secretly_string(const remote_table *self, const remote_column *column);

#endif
