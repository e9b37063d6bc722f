#include "engine/pipeline/reconcile.h"

#include "base/clock.h"

enum {
    PAUSE_AFTER_REFUSAL_MS = 600000
};

static int drop_scan(reconcile *self)
{
    mem_free(self->scan);
    self->scan = NULL;
    return 0;
}

static void schedule_next(reconcile *self)
{
    const int64_t every_ms = self->router->context->config->reconcile_every_ms;
    self->scheduled_ms = every_ms ? clock_steady_ms() + every_ms : 0;
    drop_scan(self);
}

reconcile *reconcile_new(const void *owner, router *through)
{
    reconcile *self = mem_new(owner, reconcile);
    self->router = through;
    talloc_set_destructor(self, drop_scan);
    schedule_next(self);
    return self;
}

/* ---- When a check is due ---- */

static bool any_can_be_checked(const reconcile *self, bool only_if_owed)
{
    SINK_FOREACH(sink, self->router->fanout)
        if (sink_can_be_scanned(sink) && !(only_if_owed && sink->is_scanned))
            return clock_steady_ms() >= self->paused_until_ms;
    return false;
}

bool reconcile_is_owed(const reconcile *self)
{
    return any_can_be_checked(self, true);
}

bool reconcile_is_scheduled(const reconcile *self)
{
    return self->scheduled_ms && clock_steady_ms() >= self->scheduled_ms && any_can_be_checked(self, false);
}

static bool is_due_for_a_check(const sink_worker *sink, const void *self)
{
    return !sink->is_scanned || reconcile_is_scheduled(self);
}

/* ---- The steps ---- */

void reconcile_list_sinks(reconcile *self, scan_purpose purpose)
{
    drop_scan(self);
    self->purpose = purpose;
    self->was_refused = false;
    if (purpose == SCAN_TO_CHECK)
        log_message(&self->router->context->logger, HCS_LOG_INFO, "reconciling from the metastore");
    if (purpose != SCAN_TO_CATCH_UP) /* for which the placement has chosen */
        fanout_choose(self->router->fanout, purpose == SCAN_TO_CHECK ? is_due_for_a_check : NULL, self);
    fanout_list_chosen(self->router->fanout);
}

static hcs_status list_hive(void *self)
{
    return scan_list(((reconcile *)self)->scan);
}

static hcs_status on_hive_listed(void *argument, hcs_status status)
{
    reconcile *self = argument;
    if (status != HCS_REFUSED)
        return status;
    /* Sinks that miss nothing are better off following on than stopped. */
    if (self->purpose != SCAN_TO_CHECK || !self->router->context->policy->is_endless)
        return HCS_FATAL;
    self->was_refused = true;
    self->paused_until_ms = clock_steady_ms() + PAUSE_AFTER_REFUSAL_MS;
    return HCS_OK;
}

/* Whether the sinks have heard of every drop. Only a source with positions can tell that it lost nothing. */
static bool can_trust_log(const reconcile *self)
{
    const pipeline_context *context = self->router->context;
    bool is_whole = self->purpose == SCAN_TO_CHECK && context_has_positions(context) &&
                    !context->policy->allows_mass_drop;
    SINK_FOREACH(sink, self->router->fanout)
        is_whole &= !(sink->is_chosen && checkpoint_missed_events(&sink_session(sink)->checkpoint));
    return is_whole;
}

void reconcile_list_hive(reconcile *self)
{
    const decoder *tools = &router_batcher(self->router)->decoder;
    listing *names = listing_new(NULL, tools->metastore, can_trust_log(self));
    uint32_t former_grants = 0;
    SINK_FOREACH(sink, self->router->fanout) {
        former_grants |= sink_session(sink)->checkpoint.imported_grants;
        if (sink->is_chosen)
            listing_add_sink(names, sink->config, sink_take_names(sink));
    }
    self->scan = scan_new(names, tools->grant_parts, former_grants);
    worker_post(self->router->batcher_worker, list_hive, on_hive_listed, self);
}

static void warn_if_stop_is_weak(reconcile *self)
{
    self->can_undo_all = scan_fits_one_batch(self->scan);
    SINK_FOREACH(sink, self->router->fanout) {
        const bool is_atomic = sink->config->plugin->sink->flags & HCS_SINK_ATOMIC;
        self->can_undo_all &= is_atomic;
        if (!is_atomic)
            log_message(&sink->retry->logger, HCS_LOG_WARN,
                        "this sink cannot roll back: STOP will end at the first error, and what was done by "
                        "then stays");
        else if (!scan_fits_one_batch(self->scan))
            log_message(
                &sink->retry->logger, HCS_LOG_WARN,
                "too many objects for one transaction: STOP will end at the first error, but cannot roll "
                "back the transactions before it");
    }
}

void reconcile_copy(reconcile *self, const placement *places)
{
    if (self->router->context->policy->stops_at_error)
        warn_if_stop_is_weak(self);
    SINK_FOREACH(sink, self->router->fanout)
        if (sink->is_chosen && self->purpose == SCAN_TO_CATCH_UP)
            fanout_dispatch_to(sink, batch_of_progress((batch_progress){
                                         placement_voids_versions(places, sink), .begins_scan = true}));
    router_copy(self->router, self->scan);
}

void reconcile_seal(reconcile *self)
{
    router *through = self->router;
    const buffer *newest = &router_batcher(through)->newest;
    const batch_progress seal = {
        .position = self->purpose == SCAN_TO_CATCH_UP ? through->head : (stream_position){0},
        .ends_scan = true,
        .scanned_through = newest->size ? newest->data : NULL,
    };
    if (self->purpose != SCAN_FOR_COMMAND && !self->was_refused)
        fanout_dispatch(through->fanout, batch_of_progress(seal), TO_CHOSEN);
    self->completed += !self->was_refused;
    schedule_next(self);
}
