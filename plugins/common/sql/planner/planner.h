/* Compares what changes desire with what a target actually holds, and has the driver run the difference. */
#ifndef HCATSYNC_SQL_PLANNER_H
#define HCATSYNC_SQL_PLANNER_H

#include "common/sql/driver.h"

/* As hcs_sink.apply(). It tells the host what came of each change, so it only fails for an outage. */
hcs_status sql_apply(sql_target *target, const hcs_change *const *changes, uint32_t count);

/* ---- The tables under a schema_prefix that the sink has given up ---- */

/* Watches them for the changes that sql_apply() was given, or reports or prunes them as the policy says. */
hcs_status sql_apply_retired(sql_target *target, const hcs_change *const *changes, uint32_t count);
/* These mark each table of a prefix that the sink leaves, or of its own if it has come back to that. They
 * empty the target's `scratch`. */
hcs_status sql_retire_prefix(sql_target *target, const char *prefix);
hcs_status sql_resume_prefix(sql_target *target);

#endif
