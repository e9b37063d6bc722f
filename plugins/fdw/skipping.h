/*
 * Hive skips a file of ORC or Parquet if the range of its values seems to rule out a test of a bare column.
 * For some tests it is mistaken, and rows go missing. `literals` is one, or several with commas between them.
 */
#ifndef HCATSYNC_FDW_SKIPPING_H
#define HCATSYNC_FDW_SKIPPING_H

#include "query.h"
#include "source.h"

bool could_skip_too_much(const source_column *column, condition_kind kind, const char *literals);

/* Whether strings have a character from U+E000 on, where the orders of UTF-8 and UTF-16 part. */
bool has_high_characters(const char *literals);

/* Whether dates or timestamps go back to the Julian calendar, by which Hive 3 tests ORC's range of them. */
bool has_julian_year(const char *literals);

#endif
