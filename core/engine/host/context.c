#include "engine/host/context.h"

#include <sys/eventfd.h>
#include <unistd.h>

static int close_descriptors(pipeline_context *context)
{
    close(context->ending_fd);
    close(context->stop_fd);
    return 0;
}

pipeline_context *context_new(const void *owner, const pipeline_config *settings,
                              const command_policy *policy, const char *state_folder, const char *node)
{
    pipeline_context *context = mem_new(owner, pipeline_context);
    *context = (pipeline_context){
        .config = settings,
        .policy = policy,
        .state_folder = state_folder,
        .node = node,
        .logger = {settings->name, NULL},
        .counts = mem_new(context, outcome_counts),
        .ending_fd = eventfd(0, EFD_CLOEXEC),
        .stop_fd = eventfd(0, EFD_CLOEXEC),
    };
    talloc_set_destructor(context, close_descriptors);
    return context;
}

void context_report(const pipeline_context *context, const char *sink, outcome reported)
{
    reported.pipeline = context->config->name;
    reported.sink = sink;
    context->counts->by_status[reported.status]++;
    context->counts->unparked_errors +=
        reported.status == HCS_OUTCOME_ERROR && (!sink || reported.is_unparked);
    if (context->policy->report)
        context->policy->report(context->policy->listener, &reported);
    else
        log_outcome(&reported);
}

void context_report_on(const pipeline_context *context, const char *sink, const hcs_change *change,
                       uint32_t status, const char *details)
{
    AUTO_FREE void *scratch = mem_scope(NULL);
    context_report(context, sink, outcome_of(scratch, change, status, NULL, details));
}

bool context_stopped_at_error(const pipeline_context *context)
{
    return context->policy->stops_at_error && context->counts->by_status[HCS_OUTCOME_ERROR] > 0;
}

decode_options context_decode_options(const pipeline_context *context)
{
    const pipeline_config *settings = context->config;
    return (decode_options){settings->catalog, settings->database_field, settings->table_field,
                            settings->row_keys};
}

bool context_has_positions(const pipeline_context *context)
{
    return context->policy->input == INPUT_SOURCE && context->config->source->plugin->source->seek;
}
