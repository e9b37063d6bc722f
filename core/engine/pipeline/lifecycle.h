/*
 * The states of a pipeline, and which follows which. This is all of the control flow, and it does no I/O.
 * pipeline.c starts the work of a state on entering it, and asks for the next once that work is done.
 * docs/architecture.md has the diagram.
 */
#ifndef HCATSYNC_ENGINE_LIFECYCLE_H
#define HCATSYNC_ENGINE_LIFECYCLE_H

#include "engine/host/policy.h"

typedef enum lifecycle_state {
    STATE_NEW,
    STATE_LOCKING,  /* waits for the lock in the state folder */
    STATE_ELECTING, /* waits for the lease in the target */
    STATE_OPENING,  /* opens the sinks, and reads their checkpoints */

    STATE_ASKING_HEAD, /* asks the source where its stream ends */
    STATE_LOCATING,    /* works out which sinks have missed something */
    STATE_PLACING,     /* notes where each new sink starts */
    STATE_SEEKING,     /* moves the source to the lowest position of the sinks */
    STATE_FOLLOWING,   /* applies the source's records */
    STATE_FINISHING,   /* gives the parked changes a last turn */

    STATE_LISTING_SINKS, /* a scan begins: asks the sinks which tables they hold */
    STATE_LISTING_HIVE,  /* asks the metastore, and works out the drops */
    STATE_DRAINING,      /* follows the source until it has no more, so that a rename is seen as one */
    STATE_AWAITING,      /* a command waits for `run` to do that, where rows are at stake */
    STATE_COPYING,       /* sends the drops, the definitions and the constraints */
    STATE_SEALING,       /* only now do the sinks count as scanned, so an interrupted scan is done again */

    STATE_RETRYING,   /* tries the parked changes and dead letters that the user chose */
    STATE_FORGETTING, /* removes the dead letters that got through */

    STATE_CLOSING,   /* gives up the lease, and closes the plugins */
    STATE_REPORTING, /* writes the last status */
    STATE_ENDED,
} lifecycle_state;

typedef enum scan_purpose {
    SCAN_FOR_COMMAND, /* it is all that the command does */
    SCAN_TO_CHECK,    /* the sinks follow the source, and go on from where they are */
    SCAN_TO_CATCH_UP, /* they are new or have missed something, and go on from the source's head */
} scan_purpose;

typedef struct lifecycle {
    lifecycle_state state;
    scan_purpose purpose; /* of the present scan */
    bool is_complete;     /* it is closing because it has done all that it was asked to */
} lifecycle;

/* All that the next state may depend on, beside the policy. */
typedef struct lifecycle_facts {
    bool must_stop;      /* after a signal, a reload or a failure */
    bool has_gap;        /* the source has lost records, or has started over */
    bool is_drained;     /* it has no more records ready */
    bool is_at_end;      /* and no more are to be waited for */
    bool needs_catch_up; /* what STATE_LOCATING found */
    bool check_is_owed;  /* the settings have changed, or a record asked for it */
    bool check_is_scheduled;
    bool has_metastore;
} lifecycle_facts;

/* A state that reads the source follows itself for as long as it should go on reading. */
lifecycle lifecycle_next(lifecycle now, const command_policy *policy, const lifecycle_facts *facts);

#endif
