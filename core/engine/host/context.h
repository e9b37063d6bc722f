/* What all the parts of one pipeline share. Only its counts change, so any thread may use it. */
#ifndef HCATSYNC_ENGINE_CONTEXT_H
#define HCATSYNC_ENGINE_CONTEXT_H

#include <stdatomic.h>

#include "config/config.h"
#include "decode/decode.h"
#include "engine/host/log.h"
#include "engine/host/policy.h"

/* The engine's own statuses, beside those that plugins return. */
enum {
    STATUS_STOPPED = 100,   /* cut short by a shutdown */
    STATUS_DISPLACED = 101, /* another process has the lease */
    STATUS_REWOUND = 102,   /* the target has gone back to an earlier state */
    STATUS_TOO_LARGE = 103, /* a transaction keeps failing, and should be tried in halves */
};

/* The outcomes that were reported so far. */
typedef struct outcome_counts {
    atomic_llong by_status[OUTCOME_STATUS_COUNT];
    atomic_llong unparked_errors; /* those that left nothing parked */
} outcome_counts;

typedef struct pipeline_context {
    const pipeline_config *config;
    const command_policy *policy;
    const char *state_folder;
    const char *node;
    logger logger;
    outcome_counts *counts;
    int ending_fd; /* readable once the pipeline is to end: nothing waits out an outage any more */
    int stop_fd;   /* readable once even work in hand is to be given up */
} pipeline_context;

pipeline_context *context_new(const void *owner, const pipeline_config *settings,
                              const command_policy *policy, const char *state_folder, const char *node);

/* Counts an outcome, and shows it to the user. `sink` is NULL where it holds for all of them. */
void context_report(const pipeline_context *context, const char *sink, outcome reported);
void context_report_on(const pipeline_context *context, const char *sink, const hcs_change *change,
                       uint32_t status, const char *details);
/* Whether the command ends at its first error, and there has been one. */
bool context_stopped_at_error(const pipeline_context *context);
decode_options context_decode_options(const pipeline_context *context);
/* Whether it follows a source that can go on from a stored position. */
bool context_has_positions(const pipeline_context *context);

#endif
