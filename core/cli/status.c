#include "base/clock.h"
#include "cli/command.h"
#include "cli/table.h"
#include "engine/admin.h"

static exit_status add_pipeline(const call *self, const pipeline_config *pipeline, table *rows)
{
    AUTO_FREE admin *opened = admin_open(self, self->settings, pipeline, HCS_MODE_PLAN);
    const sink_status *sinks = opened ? admin_status(opened) : NULL;
    exit_status status = sinks ? EXIT_DONE : EXIT_UNFINISHED;
    for (size_t i = 0; sinks && i < pipeline->sink_count; i++) {
        const sink_status *sink = &sinks[i];
        const clock_text error_time = clock_format(sink->last_error_ms);
        table_add(rows, (cell[]){text_cell(pipeline->name), text_cell(pipeline->sinks[i].name),
                                 text_cell(sink->state), number_cell(sink->position),
                                 number_cell(sink->lag_events), number_cell(sink->lag_seconds),
                                 number_cell(sink->parked), number_cell(sink->tables[HCS_STATE_BEHIND]),
                                 number_cell(sink->tables[HCS_STATE_INCOMPLETE]),
                                 number_cell(sink->tables[HCS_STATE_EXCLUDED]),
                                 number_cell(sink->tables[HCS_STATE_KEPT]),
                                 text_cell(sink->last_error ? error_time.text : NULL),
                                 text_cell(sink->last_error)});
        if (sink->parked > 0 || sink->tables[HCS_STATE_BEHIND] > 0 || !sink->is_reachable)
            status = EXIT_LEFT_SOMETHING;
    }
    return status;
}

static exit_status status(call *self)
{
    static const char *const columns[] = {
        "pipeline", "sink",       "state",    "position", "lag_events",    "lag_seconds", "parked",
        "behind",   "incomplete", "excluded", "kept",     "last_error_at", "last_error",  NULL};
    table *rows = table_new(self, columns, self->as_json);
    exit_status worst = EXIT_DONE;
    for (size_t i = 0; i < self->pipeline_count; i++)
        worst = exit_worse_of(worst, add_pipeline(self, &self->pipelines[i], rows));
    table_finish(rows);
    return worst;
}

const command status_command = {
    .name = "status",
    .words = "",
    .summary = "show where each sink stands, whether or not `run` is running",
    .run = status,
};
