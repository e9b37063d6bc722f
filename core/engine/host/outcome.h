/* What became of an object, as the user is told: a line of the log, or a row of a command's results. */
#ifndef HCATSYNC_ENGINE_OUTCOME_H
#define HCATSYNC_ENGINE_OUTCOME_H

#include <hcatsync/plugin.h>

#include "base/memory.h"

enum {
    OUTCOME_STATUS_COUNT = HCS_OUTCOME_DIFFERENT + 1
};

typedef struct outcome {
    const char *pipeline;
    const char *sink; /* NULL where it holds for all of them */
    const char *schema;
    const char *name;      /* NULL for a schema */
    const char *attribute; /* optional */
    const char *type;
    uint32_t status;     /* HCS_OUTCOME_* */
    const char *details; /* optional */
    bool is_unparked;    /* a sink's error for which nothing is parked */
} outcome;

/* Copies what it needs of its arguments. The caller fills in the pipeline and the sink. */
outcome outcome_of(const void *owner, const hcs_change *change, uint32_t status, const char *attribute,
                   const char *details);
const char *outcome_status_name(uint32_t status);

#endif
