/*
 * PostgreSQL's values in HiveQL. A literal always has the type of the column that it is compared with, and
 * fits it. Hive then has nothing to convert, which is where it rounds, truncates or refuses.
 */
#ifndef HCATSYNC_FDW_LITERAL_H
#define HCATSYNC_FDW_LITERAL_H

#include "source.h"

/* Where a value lies among those that a column can hold. */
typedef enum placement {
    PLACED_AT,    /* it is the literal */
    PLACED_AFTER, /* between the literal and the next value, as 1.5 is among integers */
    PLACED_BELOW_ALL,
    PLACED_ABOVE_ALL,
    PLACED_NOWHERE, /* it cannot be written for Hive */
} placement;

typedef struct literal {
    placement place;
    const char *text; /* for the first two */
} literal;

/* `type` is one that a built-in operator compares with a column of that family. The value is not NULL. */
literal literal_for(Datum value, Oid type, const source_column *column);

/* Hive reads it back as the same characters, whatever they are. */
const char *string_literal(const char *string);

#endif
