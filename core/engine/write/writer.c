#include "engine/write/writer.h"

#include <assert.h>

#include "engine/read/filter.h"
#include "engine/write/versions.h"
#include "model/change_json.h"

/* ---- The checkpoint, before and after a batch ---- */

static void mark_start(transaction *current, const delivery *order)
{
    const batch_marks *marks = &order->batch->marks;
    checkpoint *next = &current->checkpoint;
    if (marks->voids_versions) {
        next->epoch++;
        next->newest_version = NULL;
        next->scanned_through = NULL;
    }
    if (marks->voids_versions || marks->begins_scan) {
        next->stream = mem_text(current, order->stream);
        next->position = (stream_position){0};
    }
    if (marks->begins_scan)
        next->scanned_rules = "";
    if (marks->asks_for_scan)
        checkpoint_ask_for_scan(next);
}

static void mark_end(transaction *current, const delivery *order)
{
    const batch_marks *marks = &order->batch->marks;
    checkpoint *next = &current->checkpoint;
    /* A scan does not answer what was asked for after it began. */
    if (marks->scanned_rules && next->scan_asked_in <= order->scan_began)
        next->scanned_rules = mem_text(current, marks->scanned_rules);
    if (marks->scanned_through && version_is_news(marks->scanned_through, next->scanned_through))
        next->scanned_through = mem_text(current, marks->scanned_through);
    if (marks->position.text && !checkpoint_is_past(next, order->stream, marks->position.text)) {
        next->stream = mem_text(current, order->stream);
        next->position = marks->position;
        next->position.text = mem_text(current, marks->position.text);
    }
}

/* ---- One item ---- */

static bool takes(const instance *sink, const hcs_change *change)
{
    const uint32_t kinds = sink->plugin->sink->kinds;
    if (!filter_kinds_cover(kinds, change->kind))
        log_message(&sink->retry.logger, HCS_LOG_WARN,
                    "this sink takes no changes of the kind \"%s\"; they go only to the others",
                    change_kind_name(change->kind));
    return kinds & change->kind;
}

static void take_from_scan(transaction *current, versions *known, const delivery *order,
                           const batch_item *item)
{
    const session *sink = current->session;
    const hcs_change *change = item->change;
    if (item->type == ITEM_DROP_IF_KNOWN) {
        if (versions_has(known, change->name))
            filter_report_kept(sink->context, sink->sink->setup.instance, change);
    } else if (!versions_changed_after(known, change->name, order->scan_began)) {
        if ((change = versions_admit(known, item)))
            apply_add(current->apply, change, NULL);
    } else if (sink->context->policy->is_verbose && change->kind == HCS_CHANGE_TABLE) {
        apply_add_outcome(current->apply, change, HCS_OUTCOME_SKIP, "an event changed it meanwhile");
    }
}

static void take_from_source(transaction *current, versions *known, const batch_item *item,
                             disposition *result)
{
    checkpoint *next = &current->checkpoint;
    const bool has_metastore = current->session->context->config->metastore;
    const char *suspicion;
    const hcs_change *suspect = versions_suspect(known, item, &suspicion);
    if (suspect && has_metastore) {
        checkpoint_ask_for_scan(next);
        result->kind = RECORD_APPLIED;
        return;
    }
    if (suspect) {
        apply_add_suspect(current->apply, suspect, suspicion, result);
        return;
    }

    const hcs_change *news = versions_admit(known, item);
    if (!news) {
        apply_add_repeat(current->apply, item->change, result);
        return;
    }
    if ((news->kind & HCS_CATALOG_CHANGES) && news->version &&
        version_is_news(news->version, next->newest_version))
        next->newest_version = news->version;
    /* A scan has shown a later state than this record may, so only the metastore can have the last word. A
     * rename is applied all the same, as no scan would see it as one. */
    const bool is_overtaken = has_metastore && (news->kind & TABLE_CHANGES) &&
                              !version_is_news(news->version, next->scanned_through);
    if (is_overtaken)
        checkpoint_ask_for_scan(next);
    if (!is_overtaken || news->former)
        apply_add(current->apply, news, result);
}

/* ---- One transaction's part of a batch ---- */

static hcs_status deliver_part(transaction *current, void *argument)
{
    const delivery *order = argument;
    const batch *from = order->batch;
    const session *sink = current->session;
    const command_policy *policy = sink->context->policy;
    const size_t end = current->first + current->count;
    assert(end <= from->count);
    if (current->first == 0)
        mark_start(current, order);
    if (sink->context->config->metastore)
        current->checkpoint.imported_grants |= sink->wanted_grants | policy->for_sinks.grants;

    versions *known = versions_new(current->apply, sink->store, &current->checkpoint);
    for (size_t i = current->first; i < end; i++)
        versions_need(known, from->items[i].change);
    hcs_status status = versions_load(known);
    if (status != HCS_OK)
        return status;
    for (size_t i = current->first; i < end; i++)
        versions_recognize(known, &from->items[i]);

    for (size_t i = current->first; i < end; i++) {
        const batch_item *item = &from->items[i];
        order->results[i] = (disposition){RECORD_STALE, NULL};
        if (!takes(sink->sink, item->change))
            order->results[i].kind = RECORD_IGNORED;
        else if (from->is_from_scan)
            take_from_scan(current, known, order, item);
        else if (!checkpoint_is_past(&current->checkpoint, order->stream, item->position))
            take_from_source(current, known, item, &order->results[i]);
    }
    status = apply_run(current->apply);
    for (size_t i = current->first; i < end; i++)
        order->results[i].reason = mem_text(order->results, order->results[i].reason);
    current->checkpoint.newest_version = mem_text(current, current->checkpoint.newest_version);

    const bool can_undo = sink->sink->plugin->sink->flags & HCS_SINK_ATOMIC;
    if (order->is_trial || (policy->stops_at_error && can_undo && apply_had_refusal(current->apply))) {
        apply_keep_only_errors(current->apply);
        current->commits = false;
        return status;
    }
    /* A comparison changes nothing, and so need not remember each name. */
    if (!policy->compares)
        versions_save(known);
    if (end == from->count)
        mark_end(current, order);
    current->commits = true;
    return status;
}

hcs_status writer_deliver(session *sink, delivery *order)
{
    order->results = mem_array(NULL, disposition, order->batch->count + 1);
    return transaction_run_over(sink, order->batch->count, deliver_part, order);
}

/* ---- What it holds ---- */

static void note_name(void *names, const hcs_name *name)
{
    name_key key;
    map_put(names, name_key_of(&key, name), names);
}

static hcs_status ask_sink_for_names(instance *sink, map *names)
{
    instance_begin_call(sink, (listener){.self = names, .holds = note_name});
    return instance_end_call(sink, "list", sink->plugin->sink->list(sink->self));
}

static hcs_status list_names(transaction *current, void *names)
{
    const session *sink = current->session;
    map_clear(names);
    const hcs_status status = sink->sink->plugin->sink->list ? ask_sink_for_names(sink->sink, names)
                                                             : versions_list(sink->store, names);
    for (const parked_change *entry = parked_first(sink->parked); entry; entry = entry->next) {
        name_key key;
        name_key_of(&key, entry->change->name);
        if ((entry->change->kind & HCS_CATALOG_CHANGES) &&
            (entry->change->kind == HCS_CHANGE_DROP_TABLE || !map_has(names, key.text)))
            map_put(names, key.text, NULL);
    }
    return status;
}

hcs_status writer_list(session *sink, map *names)
{
    return transaction_run(sink, list_names, names);
}
