#include "engine/write/backlog.h"

#include "base/clock.h"
#include "base/json/json.h"
#include "base/text.h"
#include "engine/read/reader.h"
#include "engine/state/folder.h"

enum {
    PATIENCE_MS = 30000, /* for a `run` that makes no progress */
    PAUSE_MS = 100,
};

/* To ask a source that has no positions may mean to join its readers, so the process that has it is asked. */
static int64_t reported_lag(const session *sink)
{
    AUTO_FREE void *scratch = mem_scope(NULL);
    const json *file = folder_read_status(scratch, sink->context);
    const json *told = json_get(json_get(file, "sinks"), sink->sink->setup.instance);
    return json_integer(json_get(told, "lag_events"), 1);
}

/* A sink that has no position in this stream has nothing waiting for it: `run` would begin with a scan. */
static int64_t records_waiting(const session *sink, const hcs_head *head)
{
    const checkpoint *stored = &sink->checkpoint;
    if (!head)
        return reported_lag(sink);
    if (!head->stream)
        return stored->scanned_settings ? head->backlog : 0;
    const bool follows = stored->position.text && text_equal(stored->stream, head->stream);
    return follows ? head->sequence - stored->position.sequence : 0;
}

static hcs_status await(session *sink, const hcs_head *head)
{
    int64_t least = INT64_MAX;
    for (int64_t deadline_ms = 0;;) {
        const hcs_status status = transaction_run(sink, NULL, NULL);
        const int64_t waiting = records_waiting(sink, head);
        if (status != HCS_OK || waiting <= 0)
            return status;
        if (waiting < least) {
            least = waiting;
            deadline_ms = clock_steady_ms() + PATIENCE_MS;
        }
        const bool is_running = sink->checkpoint.lease.holder || folder_is_locked(sink->context);
        if (!is_running || clock_steady_ms() >= deadline_ms)
            return retry_fail(
                &sink->sink->retry,
                "the source has %lld records that this sink has not applied. A rename among them "
                "would look like a drop, and `allow_data_loss` would let its rows go. Nothing was "
                "changed: let `hcatsync run` catch up first",
                (long long)waiting);
        if (!clock_sleep(sink->context->ending_fd, PAUSE_MS))
            return STATUS_STOPPED;
    }
}

hcs_status backlog_await(session *sink)
{
    const plugin_config *configured = sink->context->config->source;
    const hcs_source *calls = configured ? configured->plugin->source : NULL;
    if (!calls || !calls->head || !sink->context->policy->writes || !(sink->traits & HCS_TRAIT_LOSES_VALUES))
        return HCS_OK;
    if (!calls->seek && folder_is_locked(sink->context))
        return await(sink, NULL);

    AUTO_FREE reader *source = reader_new(sink->context);
    source->source->setup.mode = HCS_MODE_PLAN;
    const hcs_status status = reader_ask_head(source);
    instance_close(source->source);
    return status == HCS_OK ? await(sink, &source->head) : status;
}
