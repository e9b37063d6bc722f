/* What PostgreSQL loads. There is no callback that writes, so PostgreSQL itself refuses to. */
#include "analyze.h"
#include "planner.h"
#include "scan.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(hcatsync_fdw_handler);

Datum hcatsync_fdw_handler(PG_FUNCTION_ARGS)
{
    (void)fcinfo;
    FdwRoutine *routine = makeNode(FdwRoutine);
    routine->GetForeignRelSize = planner_estimate_size;
    routine->GetForeignPaths = planner_add_scan_path;
    routine->GetForeignUpperPaths = planner_add_aggregate_path;
    routine->GetForeignPlan = planner_make_plan;
    routine->BeginForeignScan = scan_begin;
    routine->IterateForeignScan = scan_next;
    routine->RecheckForeignScan = scan_recheck;
    routine->ReScanForeignScan = scan_rewind;
    routine->EndForeignScan = scan_end;
    routine->ExplainForeignScan = scan_explain;
    routine->AnalyzeForeignTable = analyze_foreign_table;
    PG_RETURN_POINTER(routine);
}
