/* ANALYZE of a foreign table. Hive counts the rows and draws the sample. */
#ifndef HCATSYNC_FDW_ANALYZE_H
#define HCATSYNC_FDW_ANALYZE_H

#include <postgres.h>

#include <foreign/fdwapi.h>

/* The handler's AnalyzeForeignTable. */
bool analyze_foreign_table(Relation table, AcquireSampleRowsFunc *acquire, BlockNumber *pages);

#endif
