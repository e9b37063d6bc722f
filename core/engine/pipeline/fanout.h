/*
 * The sinks' side of a pipeline, on the loop's thread. Each sink has a worker. A batch is dispatched to all
 * of them, or to those that were chosen, and is in flight until the last has completed it.
 */
#ifndef HCATSYNC_ENGINE_FANOUT_H
#define HCATSYNC_ENGINE_FANOUT_H

#include "engine/worker.h"
#include "engine/write/housekeeping.h"
#include "engine/write/refreshes.h"
#include "engine/write/standings.h"
#include "engine/write/writer.h"

typedef struct fanout fanout;
typedef struct batch_in_flight batch_in_flight;

/* Only fanout.c writes to it. */
typedef struct sink_worker {
    const plugin_config *config;
    retry *retry;   /* for its health and its logger */
    bool is_chosen; /* for the present scan */

    /* As of its last job, so that they can be read while it works. */
    stream_position position; /* none if it has none in the source's stream */
    bool is_scanned;          /* by today's settings, with no scan owed */
    size_t parked_count;
    state_counts tables;
    int64_t housekeeping_due_ms;

    /* Its thread's, while that is busy. */
    session *session;
    housekeeping *housekeeping;
    refreshes *refreshes;
    delivery delivery;
    map *names;

    fanout *fanout;
    worker *worker;
    batch_in_flight *delivering;
    int64_t scan_began;
    int64_t housekeeping_began_ms;
    int64_t rests_until_ms; /* from housekeeping, while there is other work */
} sink_worker;

struct fanout {
    const pipeline_context *context;
    sink_worker *sinks;
    size_t count;
    const char *stream; /* of the source's positions, once it has said */
    batch_in_flight *in_flight;
    size_t in_flight_count;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare */
#define SINK_FOREACH(sink, of) for (sink_worker *sink = (of)->sinks; sink < (of)->sinks + (of)->count; sink++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* It leaves out the sinks that cannot do what the command asks. */
fanout *fanout_new(const void *owner, const pipeline_context *context, const worker_home *home);
bool fanout_is_idle(const fanout *self);

/* Each of these gives the idle sinks a job. */
void fanout_open(fanout *self);
void fanout_list_chosen(fanout *self);
void fanout_await_log(fanout *self);
void fanout_retry(fanout *self);
void fanout_finish(fanout *self);
void fanout_close(fanout *self);

/* The next three are for idle sinks. */
void fanout_set_stream(fanout *self, const char *stream);
const session *sink_session(const sink_worker *sink);
/* What fanout_list_chosen() found; NULL if it was not asked. */
map *sink_take_names(sink_worker *sink);

/* Whether a scan can bring it up to date. */
bool sink_can_be_scanned(const sink_worker *sink);
/* Chooses those that can be scanned and, unless that is NULL, that `needs` it. Says whether there are any. */
bool fanout_choose(fanout *self, bool (*needs)(const sink_worker *sink, const void *argument),
                   const void *argument);

typedef enum destination {
    TO_ALL,
    TO_CHOSEN,
    TO_TRIAL, /* to the chosen that can undo it; if none refuses anything, it then goes to them in earnest */
} destination;

/* Both take over a batch that has no owner. */
void fanout_dispatch(fanout *self, batch *next, destination to);
void fanout_dispatch_to(sink_worker *sink, batch *next);
/* The oldest batch, with no owner, if every sink has completed it. Else NULL. */
batch *fanout_take_completed(fanout *self);

typedef enum load {
    LOAD_BUSY,  /* batches may come at any moment */
    LOAD_TICK,  /* likewise, but it is time to look for chores */
    LOAD_QUIET, /* the source has nothing, and nothing is on its way */
} load;

/* Gives each idle sink its next batch, or a step of housekeeping. */
void fanout_feed(fanout *self, load now, bool is_ending);
/* When the oldest record that the sink has yet to apply happened, on the wall clock; 0 if there is none. */
int64_t sink_waiting_since_ms(const sink_worker *sink);

#endif
