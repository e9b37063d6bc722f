/*
 * The writer gets a copy of the batch with the refreshes put in. The open writes are saved with the batch's
 * last transaction, as the position is. So a batch that comes again after a crash meets the same open writes,
 * and gives the same refreshes, which their versions then tell as repeats.
 */
#include "engine/write/refreshes.h"

#include <assert.h>

#include "engine/read/filter.h"
#include "engine/write/history.h"
#include "engine/write/open_writes.h"
#include "model/change.h"

struct refreshes {
    session *sink;
    open_writes *writes; /* NULL until they are needed, and after a failure */
};

/* One batch, on its way to the copy. */
typedef struct expansion {
    refreshes *refreshes;
    const delivery *order;
    batch copy;
    size_t *places; /* in the copy, of each of the batch's own items */
    size_t next_sign;
    map *due; /* by name, the sign for which a table is still to be refreshed */

    const batch_sign *blind_commit; /* optional: the last whose tables are not known */
} expansion;

refreshes *refreshes_new(const void *owner, session *sink)
{
    refreshes *self = mem_new(owner, refreshes);
    self->sink = sink;
    return self;
}

/* The rules may have changed since the name was stored. */
static void add_refresh(const void *owner, batch *to, const session *sink, const char *key,
                        const batch_sign *cause)
{
    const hcs_name name = name_from_key(owner, key);
    if (name.table &&
        filter_names(sink->context, HCS_CHANGE_REFRESH, &name, NULL, &(errbuf){0}) == FILTER_PASS)
        mem_push(owner, to->items, to->count,
                 (batch_item){.change = change_new(owner, HCS_CHANGE_REFRESH, &name, cause->version),
                              .position = cause->position,
                              .time_ms = cause->time_ms,
                              .receipt = cause->receipt});
    mem_free(name.database);
}

/* ---- A gap ---- */

static hcs_status list_all(transaction *current, void *names)
{
    return history_list(current->session->store, names);
}

/* Any table may have been written to in what was missed. This commits before the sink gives up its position,
 * so a crash cannot lose it. */
static hcs_status refresh_all(session *sink, const delivery *order)
{
    AUTO_FREE batch *all = mem_new(NULL, batch);
    map *names = map_new(all);
    hcs_status status = transaction_run(sink, list_all, names);
    MAP_FOREACH(entry, names)
        add_refresh(all, all, sink, entry->key, &(batch_sign){0});
    delivery refreshing = {.batch = all, .stream = order->stream};
    if (status == HCS_OK && all->count > 0)
        status = writer_deliver(sink, &refreshing);
    mem_free(refreshing.results);
    return status;
}

static bool has_followed(const checkpoint *stored)
{
    return stored->position.text || (stored->scanned_settings && *stored->scanned_settings);
}

/* ---- Commits ---- */

static void note_due(expansion *self, const char *key, const batch_sign *cause)
{
    const batch_sign *known = map_get(self->due, key);
    if (!known || version_is_news(cause->version, known->version))
        map_put(self->due, key, (void *)cause);
}

static void on_moved(void *self, const hcs_name *name, const batch_sign *cause)
{
    name_key key;
    note_due(self, name_key_of(&key, name), cause);
}

static hcs_status list_transactional(transaction *current, void *names)
{
    return history_list_transactional(current->session->store, names);
}

static bool is_new(const expansion *self, const char *position)
{
    return !checkpoint_is_past(&self->refreshes->sink->checkpoint, self->order->stream, position);
}

/* Takes the signs of the records before this one. A transaction whose allocations may have been missed could
 * have written to any transactional table. */
static void take_signs_before(expansion *self, size_t record)
{
    open_writes *writes = self->refreshes->writes;
    const batch *from = self->order->batch;
    for (; self->next_sign < from->sign_count && from->signs[self->next_sign].receipt < record;
         self->next_sign++) {
        const batch_sign *next = &from->signs[self->next_sign];
        if (!is_new(self, next->position))
            continue;
        if (next->sign.kind == SIGN_COMMITTED && open_writes_may_lack(writes, next->sign.transaction))
            self->blind_commit = next;
        open_writes_take(writes, next, on_moved, self);
    }
}

static void add_if_due(expansion *self, const hcs_name *name)
{
    name_key key;
    const batch_sign *cause = name ? map_remove(self->due, name_key_of(&key, name)) : NULL;
    if (cause)
        add_refresh(self, &self->copy, self->refreshes->sink, key.text, cause);
}

static void add_all_due(expansion *self)
{
    MAP_FOREACH(entry, self->due)
        add_refresh(self, &self->copy, self->refreshes->sink, entry->key, entry->value);
    map_clear(self->due);
}

static bool ends_a_name(const batch_item *item)
{
    return item->type == ITEM_CHANGE &&
           (item->change->former ||
            (item->change->kind & (HCS_CHANGE_DROP_TABLE | HCS_CHANGE_DROP_DATABASE)));
}

/* The stored names are those from before the batch. Those that it defines may be among the written too. */
static hcs_status note_all_transactional(expansion *self)
{
    map *names = map_new(self);
    const hcs_status status = transaction_run(self->refreshes->sink, list_transactional, names);
    const batch *from = self->order->batch;
    for (size_t i = 0; i < from->count; i++) {
        name_key key;
        if (change_is_of_transactional(from->items[i].change))
            map_put(names, name_key_of(&key, from->items[i].change->name), NULL);
    }
    MAP_FOREACH(entry, names)
        note_due(self, entry->key, self->blind_commit);
    return status;
}

/* Refreshes go last, where a sink can take them together, unless their name ends before that. The fold keeps
 * renames and drops in the order of their records, so the signs can be merged with them. */
static hcs_status expand(expansion *self)
{
    const batch *from = self->order->batch;
    for (size_t i = 0; i < from->count; i++) {
        const batch_item *item = &from->items[i];
        if (ends_a_name(item) && is_new(self, item->position)) {
            take_signs_before(self, item->receipt);
            if (!item->change->name->table)
                add_all_due(self);
            add_if_due(self, item->change->former);
            add_if_due(self, item->change->name);
            open_writes_follow(self->refreshes->writes, item->change);
        }
        self->places[i] = self->copy.count;
        mem_push(self, self->copy.items, self->copy.count, *item);
    }
    take_signs_before(self, SIZE_MAX);
    const hcs_status status = self->blind_commit ? note_all_transactional(self) : HCS_OK;
    add_all_due(self);
    return status;
}

/* ---- The whole ---- */

static hcs_status load(transaction *current, void *writes)
{
    return open_writes_load(writes, current->session->store);
}

static hcs_status save(transaction *current, void *writes)
{
    open_writes_save(writes, current->session->store);
    current->checkpoint.writes_saved_in = current->checkpoint.transaction + 1;
    return HCS_OK;
}

static hcs_status deliver_expanded(refreshes *self, delivery *order)
{
    const batch *from = order->batch;
    AUTO_FREE expansion *work = mem_new(NULL, expansion);
    *work = (expansion){self, order, *from, mem_array(work, size_t, from->count + 1), .due = map_new(work)};
    work->copy.items = NULL;
    work->copy.count = work->copy.sign_count = 0;
    hcs_status status = expand(work);

    delivery expanded = *order;
    expanded.batch = &work->copy;
    expanded.at_end = open_writes_have_changed(self->writes) ? save : NULL;
    expanded.at_end_argument = self->writes;
    if (status == HCS_OK && (expanded.at_end || !batch_is_empty(&work->copy)))
        status = writer_deliver(self->sink, &expanded);
    order->results = expanded.results;
    for (size_t i = 0; i < from->count && status == HCS_OK; i++)
        order->results[i] = expanded.results[work->places[i]];
    return status;
}

/* Only the process that has the lease changes the open writes, and its session ends with the lease. So they
 * are read once. */
static hcs_status need_writes(refreshes *self)
{
    if (self->writes)
        return HCS_OK;
    self->writes = open_writes_new(self);
    return self->sink->checkpoint.writes_saved_in ? transaction_run(self->sink, load, self->writes) : HCS_OK;
}

hcs_status refreshes_deliver(refreshes *self, delivery *order)
{
    session *sink = self->sink;
    const batch_progress *progress = &order->batch->progress;
    if (sink->context->policy->input != INPUT_SOURCE || order->batch->is_from_scan ||
        !(sink->sink->plugin->sink->kinds & HCS_CHANGE_REFRESH))
        return writer_deliver(sink, order);
    assert(!order->is_trial);

    hcs_status status = need_writes(self);
    if (status == HCS_OK && progress->begins_scan && has_followed(&sink->checkpoint))
        status = refresh_all(sink, order);
    /* A snapshot leaps to the end of the log. A source without positions still gives all that it has. */
    const bool leaps = progress->begins_scan && context_has_positions(sink->context);
    if (leaps || progress->voids_versions)
        open_writes_start_over(self->writes, leaps);
    if (status == HCS_OK)
        status = deliver_expanded(self, order);

    if (status == HCS_OK) {
        open_writes_note_saved(self->writes);
    } else {
        mem_free(self->writes);
        self->writes = NULL;
    }
    return status;
}
