/*
 * One source, catalog or sink at work: the plugin's state, and the host that serves it. The host also holds
 * the plugin to plugin.h. A mistake stops the pipeline with an error, and is never taken for success.
 */
#ifndef HCATSYNC_ENGINE_INSTANCE_H
#define HCATSYNC_ENGINE_INSTANCE_H

#include "base/buffer.h"
#include "engine/host/retry.h"

/* Where the plugin's callbacks go during the current call. To make one that is NULL here is a mistake. */
typedef struct listener {
    void *self;
    void (*emit)(void *self, const hcs_record *record);
    void (*refuse)(void *self, const hcs_change *change, hcs_status status, uint32_t undone,
                   const char *reason);
    void (*report)(void *self, const hcs_change *change, uint32_t status, const char *attribute,
                   const char *details);
    void (*found)(void *self, const char *key, const char *value);
    void (*holds)(void *self, const hcs_name *name);
    void (*stands)(void *self, const hcs_standing *standing);
} listener;

typedef struct instance {
    hcs_host host; /* first, so that a host leads back to its instance */
    const hcs_plugin *plugin;
    hcs_setup setup;
    void *self;
    bool is_open;
    pthread_t thread;    /* that opened it; no other may call it */
    uint32_t generation; /* how many times it was opened */
    retry retry;
    buffer json;

    /* Of the current call. */
    listener listener;
    bool has_failed;
    const char *mistake; /* the first */
} instance;

instance *instance_new(const void *owner, const pipeline_context *context, const plugin_config *configured);
/* Makes attempts under retry_run(), and opens the plugin before each if need be. `attempt` may be NULL. */
hcs_status instance_run(instance *self, attempt_fn *attempt, void *argument);
void instance_close(instance *self);

/* Every call into the plugin that returns a status stands between these two. The second gives the status to
 * go on with: the plugin's own, or HCS_FATAL after a mistake. `call` is the function's name. */
void instance_begin_call(instance *self, listener callbacks);
hcs_status instance_end_call(instance *self, const char *call, hcs_status status);
/* In between: the plugin has just done what plugin.h forbids. */
void instance_note_mistake(instance *self, const char *format, ...) PRINTF_LIKE(2);
/* In between: a poll that tells of a gap gives the reason through fail(), and yet succeeds. */
void instance_excuse_failure(instance *self);

#endif
