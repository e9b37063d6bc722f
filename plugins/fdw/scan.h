/* The executor's callbacks. */
#ifndef HCATSYNC_FDW_SCAN_H
#define HCATSYNC_FDW_SCAN_H

#include <postgres.h>

#include <commands/explain.h>
#include <foreign/fdwapi.h>

void scan_begin(ForeignScanState *node, int flags);
TupleTableSlot *scan_next(ForeignScanState *node);
bool scan_recheck(ForeignScanState *node, TupleTableSlot *slot);
void scan_rewind(ForeignScanState *node);
void scan_end(ForeignScanState *node);
void scan_explain(ForeignScanState *node, struct ExplainState *explain);

#endif
