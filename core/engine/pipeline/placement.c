#include "engine/pipeline/placement.h"

#include <string.h>

#include "base/text.h"
#include "model/model.h"

const char *placement_lowest_position(const placement *self)
{
    const char *lowest = NULL;
    SINK_FOREACH(sink, self->router->fanout) {
        if (!sink->position.text)
            return NULL;
        if (!lowest || strcmp(sink->position.text, lowest) < 0)
            lowest = sink->position.text;
    }
    return lowest;
}

static bool skips_backlog(const router *source)
{
    return source->start == HCS_START_LATEST ||
           (source->start == HCS_START_SNAPSHOT && source->context->config->metastore);
}

bool placement_voids_versions(const placement *self, const sink_worker *sink)
{
    const router *source = self->router;
    const checkpoint *stored = &sink_session(sink)->checkpoint;
    if (self->starts_over)
        return true;
    if (!source->stream || text_equal(stored->stream, source->stream))
        return false;
    /* Whatever comes after the head is news. So is all of a stream that is not the one that the sink knew. */
    if (skips_backlog(source) || stored->stream)
        return true;
    /* The sink was fed events with no position. They were of another log if this one has not got that far. */
    AUTO_FREE const char *past_head = model_event_version(NULL, source->head.sequence + 1);
    return version_comparable(stored->newest_version, past_head) &&
           strcmp(stored->newest_version, past_head) >= 0;
}

/* ---- A gap ---- */

static bool has_missed_something(const sink_worker *sink, const void *argument)
{
    const placement *self = argument;
    const char *lowest = placement_lowest_position(self);
    return self->starts_over || !sink->position.text || text_equal(sink->position.text, lowest);
}

static bool can_scan_all(const fanout *sinks)
{
    SINK_FOREACH(sink, sinks)
        if (!sink_can_be_scanned(sink))
            return false;
    return true;
}

static hcs_status close_gap(placement *self, const char *reason, bool can_read_anew)
{
    router *source = self->router;
    retry *part = &source->reader->source->retry;
    router_clear_gap(source);
    if (self->starts_over)
        batcher_forget_versions(router_batcher(source));
    if (can_scan_all(source->fanout)) {
        retry_note_error(part, reason);
        log_message(&part->logger, HCS_LOG_WARN, "%s; reconciling from the metastore", reason);
        self->needs_catch_up = fanout_choose(source->fanout, has_missed_something, self);
        return HCS_OK;
    }
    if (!can_read_anew)
        return retry_fail(part, "%s; %s", reason,
                          source->context->config->metastore
                              ? "what was missed cannot be had from the metastore"
                              : "with a `metastore` block, the pipeline would reconcile and go on");

    errbuf loss;
    error_set(&loss, "%s; going on from its oldest record, without what the old stream still held", reason);
    router_note_loss(source, loss.text);
    return HCS_OK;
}

/* ---- A start ---- */

static bool needs_a_snapshot(const sink_worker *sink, const void *argument)
{
    const router *source = argument;
    const checkpoint *stored = &sink_session(sink)->checkpoint;
    if (!source->stream)
        return !stored->scanned_settings;
    return !sink->position.text && (source->start == HCS_START_SNAPSHOT || checkpoint_missed_events(stored));
}

hcs_status placement_locate(placement *self)
{
    router *source = self->router;
    const pipeline_config *settings = source->context->config;
    *self = (placement){source, .starts_over = source->gap == HCS_POLL_RESET};
    fanout_set_stream(source->fanout, source->stream);
    if (source->gap)
        return close_gap(self, source->gap_reason.text, self->starts_over && source->stream);

    SINK_FOREACH(sink, source->fanout) {
        if (!sink->position.text || sink->position.sequence <= source->head.sequence)
            continue;
        errbuf reason;
        error_set(&reason, "the log went backwards: its newest id is %lld, but the sink %s has applied %lld",
                  (long long)source->head.sequence, sink->config->name, (long long)sink->position.sequence);
        self->starts_over = true;
        return close_gap(self, reason.text, false);
    }
    if (source->stream && source->start == HCS_START_SNAPSHOT && !settings->metastore &&
        source->head.sequence > 0 && !placement_lowest_position(self))
        return retry_fail(
            &source->reader->source->retry,
            "the plugin %s has a bug: its head() left `start` at HCS_START_SNAPSHOT, which needs a "
            "`metastore` block; without one it must say HCS_START_EARLIEST or HCS_START_LATEST",
            settings->source->plugin->name);

    self->needs_catch_up = fanout_choose(source->fanout, needs_a_snapshot, source);
    if (self->needs_catch_up)
        log_message(&source->context->logger, HCS_LOG_INFO, "taking a snapshot of the metastore");
    return HCS_OK;
}

void placement_note_starts(const placement *self)
{
    const router *source = self->router;
    const bool reads_anew = self->starts_over && !self->needs_catch_up;
    SINK_FOREACH(sink, source->fanout) {
        if (!source->stream || (sink->position.text && !reads_anew))
            continue;
        batch_progress start = {.voids_versions = placement_voids_versions(self, sink)};
        if (skips_backlog(source) && !reads_anew)
            start.position = source->head;
        start.ends_scan = sink_can_be_scanned(sink) && !sink_session(sink)->checkpoint.scanned_settings;
        fanout_dispatch_to(sink, batch_of_progress(start));
    }
}
