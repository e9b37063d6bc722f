/* One statement that runs in Hive, and its result. Every failure is raised as an error. */
#ifndef HCATSYNC_FDW_CURSOR_H
#define HCATSYNC_FDW_CURSOR_H

#include "common/hiveserver2/batch.h"
#include "login.h"

typedef struct cursor cursor;

enum {
    CURSOR_IDENTIFIES_SERVER = 1 << 0, /* for cursor_is_on_spark() */
    CURSOR_MAY_BE_REFUSED = 1 << 1,    /* a statement that Hive refuses has no rows, and is no error */
    CURSOR_AVOIDS_JOB = 1 << 2,        /* HiveServer2 reads the table itself if it can, however large */
    CURSOR_AVOIDS_VECTORS = 1 << 3,    /* a job reads row by row */
    CURSOR_AVOIDS_METADATA = 1 << 4,   /* the answer comes from the rows */
};

/*
 * Returns when the result is ready. The cursor lives in the current memory context. If that goes first, as it
 * does after an error, the statement is cancelled in Hive. The statement is in the encoding of the database.
 */
cursor *cursor_open(requester who, const char *statement, int flags);
bool cursor_is_on_spark(const cursor *self);

uint32_t cursor_column_count(const cursor *self);
hs2_type cursor_column_type(const cursor *self, uint32_t column);

/* At least one row, of cursor_column_count() columns, which last until the next call. NULL at the end. */
hs2_batch *cursor_fetch(cursor *self);

/* At the end of the rows, or before it. */
void cursor_close(cursor *self);

#endif
