/* A condition in HiveQL. It may let more rows pass than the condition does, and never fewer. */
#ifndef HCATSYNC_FDW_WHERE_H
#define HCATSYNC_FDW_WHERE_H

#include "query.h"
#include "source.h"

typedef enum fidelity {
    FIDELITY_EXACT,
    FIDELITY_DEPENDS, /* on values that are not known yet, and stand as ? in the text */
    FIDELITY_WIDER,
} fidelity;

typedef struct where_clause {
    const char *text; /* NULL if every row passes */
    bool passes_none; /* the text is FALSE */
    fidelity fidelity;
    AttrNumber mismatch; /* a column that was left out for its type in Hive, if any */
} where_clause;

where_clause where_clause_for(const condition *where, const source *from);

#endif
