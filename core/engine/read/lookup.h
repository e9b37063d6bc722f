/* Questions to the pipeline's metastore. Each waits out outages. */
#ifndef HCATSYNC_ENGINE_LOOKUP_H
#define HCATSYNC_ENGINE_LOOKUP_H

#include <string.h>

#include "base/buffer.h"
#include "engine/host/instance.h"

/* Names in lower case, each after the NUL of the one before: there may be hundreds of thousands. */
typedef buffer name_list;

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare */
#define NAME_FOREACH(name, list)                                                                             \
    for (const char *name = (list).data; (name) < (list).data + (list).size; (name) += strlen(name) + 1)
/* NOLINTEND(bugprone-macro-parentheses) */

void name_list_add(name_list *to, const char *name);

/* Of the databases if `database` is NULL. Sets `problem` if the metastore is well but cannot list them. */
hcs_status lookup_names(instance *metastore, const char *database, name_list *out, errbuf *problem);

typedef struct lookup {
    hcs_change *change;  /* gains the parts that were found, and owns them */
    const char *problem; /* set if one of them was unreadable */
} lookup;

/* Fetches `parts` (HCS_PART_*) for each, in as few calls as their order allows. */
hcs_status lookup_parts(instance *metastore, lookup *lookups, size_t count, uint32_t parts);
/* Asks for the columns of a table whose serde decides on them, as lookup_parts() does. It costs nothing for
 * any other change. Without an answer, the table stays as it is, which may be incomplete. */
hcs_status lookup_fields(instance *metastore, hcs_change *change);
/* If it cannot, the instance's `retry.error` has the reason. */
hcs_status lookup_is_possible(instance *metastore, uint32_t parts, bool *can);

#endif
