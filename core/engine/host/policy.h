/*
 * A command, as the engine sees it. Each command is worked out here, once, into what it may do. The rest of
 * the engine asks "may I park?", and never "is this `sync`?".
 */
#ifndef HCATSYNC_ENGINE_POLICY_H
#define HCATSYNC_ENGINE_POLICY_H

#include "base/pattern.h"
#include "engine/host/outcome.h"

typedef enum exit_status {
    EXIT_DONE = 0,
    EXIT_UNFINISHED = 1,
    EXIT_WRONG_CALL = 2,
    EXIT_LEFT_SOMETHING = 3, /* it failed, differs or is parked */
} exit_status;

/* Where the changes come from. */
typedef enum input_kind {
    INPUT_NONE, /* no pipeline runs: the command only opens its parts */
    INPUT_SOURCE,
    INPUT_CATALOG,
    INPUT_PARKED,
} input_kind;

/* What a scan takes. */
typedef struct selection {
    const pattern *databases; /* both or neither; without them the rules decide */
    const pattern *tables;
    bool without_tables;
    bool without_views;
    bool without_constraints;
} selection;

typedef struct command_policy {
    input_kind input;
    uint32_t mode;          /* HCS_MODE_* */
    hcs_policy for_sinks;   /* what their begin() is given */
    bool writes;            /* else it changes nothing, anywhere */
    bool leads;             /* it needs the pipeline's lock and lease */
    bool is_endless;        /* it never gives up on an outage, and goes on when it has caught up */
    bool waits_out_outages; /* else the first failure ends it */
    bool may_park;          /* else it only reports a refusal */
    bool mirrors;           /* a scan also drops what Hive lacks, and makes schemas that have no tables */
    bool reviews;           /* it brings the sinks in line with the rules and their options before all else */
    bool releases_waiting;  /* it applies the changes that waited behind a parked one, once that is gone */
    bool compares;          /* it lists how the target differs, and plans nothing */
    bool lists_kept;        /* it reports the tables that a sink holds outside the rules */
    bool is_verbose;        /* it reports each table, also one that needed nothing */

    /* The command's own arguments. */
    const char *pipeline; /* optional: only this one */
    bool stops_at_error;
    bool allows_mass_drop;
    bool prunes;        /* a scan also drops the tables that the rules exclude */
    bool trusts_target; /* a sink whose settings have changed still writes to the same place */
    selection selection;
    const char *const *choices; /* of parked things: ids or objects, ending with NULL; none means all */
    void (*report)(void *listener, const outcome *reported); /* from any thread; by default, the log */
    void *listener;
} command_policy;

command_policy policy_for_run(bool once, bool is_dry);
command_policy policy_for_sync(bool is_dry);
command_policy policy_for_diff(bool fixes, bool is_dry);
command_policy policy_for_retry(const char *const *choices);
/* For `status`, `validate`, and the rest of `errors`. */
command_policy policy_for_admin(uint32_t mode);

exit_status exit_worse_of(exit_status left, exit_status right);
/* Whether `choices` take in this id or this object, which is optional. */
bool choices_include(const char *const *choices, const char *id, const char *object);

#endif
