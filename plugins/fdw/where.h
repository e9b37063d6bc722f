/* A condition in HiveQL. It may let more rows pass than the condition does, and never fewer. */
#ifndef HCATSYNC_FDW_WHERE_H
#define HCATSYNC_FDW_WHERE_H

#include "query.h"
#include "source.h"

typedef struct where_clause {
    const char *text; /* NULL if every row passes */
    bool passes_none; /* the text is FALSE */
    bool is_wider;    /* than the condition, as far as is known. An unknown value stands as ? in the text */
} where_clause;

where_clause where_clause_for(const condition *where, const source *from);

#endif
