/*
 * How a value goes into a select list. HiveServer2 prints some values ambiguously, or changes them as it
 * does, so those are asked for in another form. rows.h reads that form.
 */
#ifndef HCATSYNC_FDW_SELECTION_H
#define HCATSYNC_FDW_SELECTION_H

#include "describe.h"

#include <lib/stringinfo.h>

/* One item of a select list, and what it is to become. */
typedef struct wanted_column {
    const char *name; /* for messages */
    Oid type;
    int32 typmod;
    bool not_null;
    /* The column that it is, or is the min or max of. Optional unless selection_needs_description(). */
    const remote_column *remote;
} wanted_column;

/* False only of booleans, numbers, date, time and interval. */
bool selection_needs_description(Oid type);

/*
 * Appends one item, without a comma or an alias. `expression` is a quoted column or an aggregate, and may be
 * written more than once. WHERE and GROUP BY take the bare column.
 *
 * Without a `remote` that is needed, it assumes the Hive type that the sink maps to the declared one. That is
 * good for EXPLAIN only: the statement that runs is written after describe_table().
 */
void append_selection(StringInfo out, const char *expression, const wanted_column *column);

/* What append_selection() makes of a column that it was given `remote` for. */
typedef enum selection_form {
    SELECTED_AS_IS,
    SELECTED_AS_BYTES,   /* a string, which Hive would otherwise print with U+FFFD for what is not UTF-8 */
    SELECTED_AS_INSTANT, /* in LAYOUT_INSTANT of values/layout.h */
    SELECTED_AS_NESTED,  /* in its layout */
} selection_form;

selection_form selection_form_of(const wanted_column *column);

#endif
