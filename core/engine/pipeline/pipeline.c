#include "engine/pipeline/pipeline.h"

#include <assert.h>
#include <sys/eventfd.h>

#include "engine/pipeline/status.h"

/* ---- Ending ---- */

static void begin_ending(pipeline *self)
{
    self->is_ending = true;
    router_pause(self->router);
    eventfd_write(self->context->ending_fd, 1);
}

static void fail(pipeline *self, hcs_status failure)
{
    if (failure == HCS_OK)
        return;
    if (self->failure == HCS_OK || self->failure == STATUS_STOPPED)
        self->failure = failure;
    begin_ending(self);
}

static void close_parts(pipeline *self)
{
    const reader *source = self->router->reader;
    const int64_t unapplied = router_records_in_flight(self->router);
    if (unapplied > 0 && source && (source->calls->flags & HCS_SOURCE_NO_REPLAY))
        self->failure =
            retry_fail(&source->source->retry, "%lld records were read but not applied; feed the input again",
                       (long long)unapplied);
    begin_ending(self);
    self->is_broken = true;
    fanout_close(self->fanout);
    router_close(self->router);
}

/* ---- The work of each state ---- */

static void suit_sinks(const pipeline *self)
{
    uint32_t parts = self->context->policy->for_sinks.grants;
    uint32_t traits = 0;
    SINK_FOREACH(sink, self->fanout) {
        parts |= sink_session(sink)->wanted_grants;
        traits |= sink_session(sink)->traits;
    }
    batcher_suit_sinks(router_batcher(self->router), parts, traits);
    if (parts && !self->context->config->metastore)
        log_message(&self->context->logger, HCS_LOG_WARN,
                    "no grants are imported, as there is no `metastore` block");
}

static void enter(pipeline *self, lifecycle next)
{
    if (self->lifecycle.state == STATE_OPENING && next.state != STATE_CLOSING)
        suit_sinks(self);
    self->lifecycle = next;
    switch (next.state) {
    case STATE_NEW:
        break;
    case STATE_LOCKING:
        election_await_lock(self->election, self->folder_worker);
        break;
    case STATE_ELECTING:
        self->status_file = status_file_new(self, self->folder_worker);
        election_await_lease(self->election, self->fanout);
        break;
    case STATE_OPENING:
        fanout_open(self->fanout);
        router_count_dead_letters(self->router);
        break;
    case STATE_ASKING_HEAD:
        router_ask_head(self->router);
        break;
    case STATE_LOCATING:
        fail(self, placement_locate(&self->placement));
        break;
    case STATE_PLACING:
        placement_note_starts(&self->placement);
        break;
    case STATE_SEEKING:
        router_seek(self->router, placement_lowest_position(&self->placement));
        break;
    case STATE_FOLLOWING:
    case STATE_DRAINING:
        router_read(self->router);
        break;
    case STATE_FINISHING:
        fanout_finish(self->fanout);
        break;
    case STATE_LISTING_SINKS:
        reconcile_list_sinks(self->reconcile, next.purpose);
        break;
    case STATE_LISTING_HIVE:
        reconcile_list_hive(self->reconcile);
        break;
    case STATE_AWAITING:
        fanout_await_log(self->fanout);
        break;
    case STATE_COPYING:
        reconcile_copy(self->reconcile, &self->placement);
        break;
    case STATE_SEALING:
        reconcile_seal(self->reconcile);
        break;
    case STATE_RETRYING:
        fanout_retry(self->fanout);
        router_replay(self->router);
        break;
    case STATE_FORGETTING:
        router_end_replay(self->router);
        break;
    case STATE_CLOSING:
        close_parts(self);
        break;
    case STATE_REPORTING:
        status_publish(self->status_file);
        break;
    case STATE_ENDED:
        mem_free(self->election);
        self->election = NULL;
        uv_async_send(self->on_end);
        break;
    }
}

/* ---- From state to state ---- */

static lifecycle next_state(const pipeline *self)
{
    const command_policy *policy = self->context->policy;
    const router *source = self->router;
    const lifecycle_facts facts = {
        .must_stop = self->is_ending,
        .has_gap = source->gap != 0,
        .is_drained = source->has_polled && source->source_state != HCS_POLL_MORE,
        .is_at_end = source->source_state == HCS_POLL_END ||
                     (!policy->is_endless && source->source_state == HCS_POLL_CAUGHT_UP),
        .needs_catch_up = self->placement.needs_catch_up,
        .check_is_owed = reconcile_is_owed(self->reconcile),
        .check_is_scheduled = reconcile_is_scheduled(self->reconcile),
        .has_metastore = self->context->config->metastore != NULL,
    };
    return lifecycle_next(self->lifecycle, policy, &facts);
}

/* Starts whatever can start. When nothing is left of a state's work, it enters the next. */
static void advance(pipeline *self, bool is_tick)
{
    for (; !pipeline_has_ended(self); is_tick = false) {
        if (self->router->is_reading && next_state(self).state != self->lifecycle.state)
            router_pause(self->router);
        if (!self->is_broken)
            router_route(self->router, is_tick, self->is_ending);
        if (!router_is_idle(self->router) || !fanout_is_idle(self->fanout) ||
            worker_is_busy(self->folder_worker))
            return;
        assert(self->is_broken || self->fanout->in_flight_count == 0);
        enter(self, next_state(self));
    }
}

static void after_job(void *argument, hcs_status status)
{
    pipeline *self = argument;
    self->is_broken |= status != HCS_OK;
    fail(self, status);
    fail(self, self->router->source_failure);
    advance(self, false);
}

static void add_part(pipeline *self, const char *name, retry *its_retry)
{
    mem_push(self, self->parts, self->part_count, (pipeline_part){name, its_retry});
}

static void list_parts(pipeline *self)
{
    batcher *middle = self->router->batcher;
    if (self->router->reader)
        add_part(self, "source", &self->router->reader->source->retry);
    if (middle->decoder.metastore)
        add_part(self, "metastore", &middle->decoder.metastore->retry);
    add_part(self, "state", &middle->retry);
    SINK_FOREACH(sink, self->fanout)
        add_part(self, mem_format(self, "sink/%s", sink->config->name), sink->retry);
}

static int free_worker(pipeline *self)
{
    assert(pipeline_has_ended(self));
    worker_free(self->folder_worker);
    return 0;
}

pipeline *pipeline_start(pipeline_context *context, claim claim_as, uv_async_t *on_end)
{
    pipeline *self = mem_new(NULL, pipeline);
    const worker_home home = {on_end->loop, after_job, self};
    self->context = mem_move(self, context);
    self->on_end = on_end;
    self->fanout = fanout_new(self, context, &home);
    self->router = router_new(self, context, self->fanout, &home);
    self->placement = (placement){self->router};
    self->reconcile = reconcile_new(self, self->router);
    self->election = election_new(self, &self->router->batcher->retry, claim_as);
    self->folder_worker = worker_start(&home);
    talloc_set_destructor(self, free_worker);
    list_parts(self);
    if (self->fanout->count == 0)
        fail(self, retry_fail(&self->router->batcher->retry, "none of the sinks can do this"));
    advance(self, false);
    return self;
}

void pipeline_tick(pipeline *self)
{
    advance(self, true);
    if (self->lifecycle.state < STATE_REPORTING)
        status_publish(self->status_file);
}

void pipeline_stop(pipeline *self)
{
    begin_ending(self);
    advance(self, false);
}

void pipeline_abort(const pipeline *self)
{
    eventfd_write(self->context->stop_fd, 1);
}

bool pipeline_has_ended(const pipeline *self)
{
    return self->lifecycle.state == STATE_ENDED;
}
