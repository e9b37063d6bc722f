/* The pipelines' figures in Prometheus's text format. */
#include "engine/pipeline/status.h"

#include <assert.h>

#include "base/text.h"

static const char *const metrics[][2] = {
    {"reload_failed", "1 if the last reload was refused, so that the file is not what runs."},
    {"pipeline_state", "1 for the state that the pipeline is in."},
    {"records_read_total", "Records read from the source."},
    {"records_total", "Records that every sink is done with, each under one outcome."},
    {"outcome_rows_total", "Outcome rows, as they are logged."},
    {"reconciles_total", "Snapshots and reconciles that were completed."},
    {"parked_records", "Unreadable records that are parked."},
    {"parked_changes", "Changes that are parked in a sink."},
    {"tables", "Tables of a sink that are not simply synced, by their state."},
    {"lag_events", "Records that the source has and the sink has not yet applied."},
    {"lag_seconds", "The age of the oldest record that was read and the sink has not yet applied."},
    {"part_up", "0 while a part of the pipeline waits out an outage."},
    {"outages_total", "Outages that began."},
};

/* The format wants the samples of one metric together, so each metric collects its own. */
typedef struct page {
    map *sections; /* buffers, by metric */
    const char *pipeline;
} page;

/* The configuration allows nothing in a pipeline's or a sink's name that would need an escape here. */
static void sample(page to, const char *metric, const char *label, const char *value, double number)
{
    buffer *out = map_get(to.sections, metric);
    assert(out);
    buffer_format(out, "hcatsync_%s{pipeline=\"%s\"", metric, to.pipeline);
    if (label)
        buffer_format(out, ",%s=\"%s\"", label, value);
    buffer_format(out, "} %.15g\n", number);
}

static void sample_states(page to, const sink_worker *sink)
{
    for (uint32_t each = HCS_STATE_BEHIND; sink->config->plugin->sink->survey && each <= HCS_STATE_KEPT;
         each++)
        buffer_format(map_get(to.sections, "tables"),
                      "hcatsync_tables{pipeline=\"%s\",sink=\"%s\",state=\"%s\"} %lld\n", to.pipeline,
                      sink->config->name, state_name(each), (long long)sink->tables.of[each]);
}

static void sample_pipeline(map *sections, const pipeline *of)
{
    const page to = {sections, of->context->config->name};
    for (phase each = PHASE_STARTING; each <= PHASE_FAILED; each++)
        sample(to, "pipeline_state", "state", status_phase_name(each), each == status_phase(of));
    sample(to, "records_read_total", NULL, NULL, (double)of->router->records_read);
    for (disposition_kind each = 0; each < DISPOSITION_COUNT; each++)
        sample(to, "records_total", "outcome", disposition_name(each),
               (double)of->router->dispositions[each]);
    for (uint32_t each = HCS_OUTCOME_OK; each <= HCS_OUTCOME_ERROR; each++)
        sample(to, "outcome_rows_total", "status", outcome_status_name(each),
               (double)of->context->counts->by_status[each]);
    sample(to, "reconciles_total", NULL, NULL, (double)of->reconcile->completed);
    sample(to, "parked_records", NULL, NULL, (double)of->router->dead_letter_count);
    SINK_FOREACH(sink, of->fanout) {
        sample(to, "parked_changes", "sink", sink->config->name, (double)sink->parked_count);
        sample_states(to, sink);
        sample(to, "lag_events", "sink", sink->config->name, (double)status_lag_events(of, sink));
        sample(to, "lag_seconds", "sink", sink->config->name, (double)status_lag_ms(sink) / 1000);
    }
    for (const pipeline_part *each = of->parts; each < of->parts + of->part_count; each++) {
        const health now = retry_health(each->retry);
        sample(to, "part_up", "part", each->name, !now.down);
        sample(to, "outages_total", "part", each->name, (double)now.outages);
    }
}

void metrics_write(buffer *out, const pipeline *const *pipelines, size_t count, bool reload_failed)
{
    AUTO_FREE map *by_name = map_new(NULL);
    buffer sections[COUNT_OF(metrics)];
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        const char *name = metrics[i][0];
        sections[i] = buffer_new(by_name);
        buffer_format(&sections[i], "# HELP hcatsync_%s %s\n# TYPE hcatsync_%s %s\n", name, metrics[i][1],
                      name, text_ends_with(name, "_total") ? "counter" : "gauge");
        map_put(by_name, name, &sections[i]);
    }
    buffer_format(map_get(by_name, "reload_failed"), "hcatsync_reload_failed %d\n", reload_failed);
    for (size_t i = 0; i < count; i++)
        sample_pipeline(by_name, pipelines[i]);
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        buffer_add(out, sections[i].data, sections[i].size);
}
