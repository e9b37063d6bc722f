/* The planner's callbacks. They never contact Hive. */
#ifndef HCATSYNC_FDW_PLANNER_H
#define HCATSYNC_FDW_PLANNER_H

#include <postgres.h>

#include <foreign/fdwapi.h>

void planner_estimate_size(PlannerInfo *root, RelOptInfo *rel, Oid table);
void planner_add_scan_path(PlannerInfo *root, RelOptInfo *rel, Oid table);
void planner_add_aggregate_path(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
                                RelOptInfo *grouped, void *extra);
ForeignScan *planner_make_plan(PlannerInfo *root, RelOptInfo *rel, Oid table, ForeignPath *path,
                               List *targets, List *clauses, Plan *outer);

#endif
