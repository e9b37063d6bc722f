/* The result of a statement, as Datums. A value that its column cannot hold exactly is an error. */
#ifndef HCATSYNC_FDW_ROWS_H
#define HCATSYNC_FDW_ROWS_H

#include "selection.h"

typedef struct rows rows;

/*
 * Runs a statement whose select list append_selection() wrote for `columns`. With a `count` of 0 it may
 * select anything, such as 1, and only the rows count. The result lives in the current memory context, as a
 * cursor does, and `columns` must last as long. The flags are a cursor's.
 */
rows *rows_open(requester who, const char *statement, int flags, const wanted_column *columns, int count);

/*
 * False at the end. Column i goes to values[places[i]] and nulls[places[i]], or to [i] if `places` is NULL.
 * The values are in memory of its own, which the next call reuses.
 */
bool rows_next(rows *self, const int *places, Datum *values, bool *nulls);

/* At the end of the rows, or before it. It frees all that rows_open() took. */
void rows_close(rows *self);

#endif
