#include "engine/read/scan.h"

#include "engine/read/filter.h"
#include "model/change.h"

enum {
    BATCH_TABLES = 500
};

typedef enum pass {
    PASS_DROPS,
    PASS_DEFINITIONS,
    PASS_CONSTRAINTS, /* after all tables, so that a foreign key finds its parent */
    PASS_OUTSIDERS,   /* to be compared, since a table outside the rules may have changed unwatched */
    PASS_DOUBTS,      /* after the databases, whose changes would end them */
    PASS_DONE
} pass;

struct scan {
    const pipeline_context *context;
    const command_policy *policy;
    listing *listed;
    uint32_t grant_parts;
    uint32_t former_grants;

    name_list defined; /* the tables whose constraints are due */
    pass pass;
    size_t offset; /* in the pass's list */
    size_t steps_done;
};

scan *scan_new(listing *names, uint32_t wanted_grants, uint32_t former_grants)
{
    scan *self = mem_new(NULL, scan);
    *self = (scan){
        .context = names->context,
        .policy = names->context->policy,
        .listed = mem_move(self, names),
        .grant_parts = wanted_grants,
        .former_grants = former_grants & ~wanted_grants,
        .defined = buffer_new(self),
    };
    return self;
}

/* Grants that nobody asks for any more are no reason to fail. */
static hcs_status add_former_grants(scan *self, uint32_t part)
{
    instance *metastore = self->listed->metastore;
    bool is_possible = true;
    const hcs_status status =
        self->former_grants & part ? lookup_is_possible(metastore, part, &is_possible) : HCS_OK;
    if (is_possible)
        self->grant_parts |= self->former_grants & part;
    else if (status == HCS_OK)
        log_message(&self->context->logger, HCS_LOG_WARN,
                    "grants that were once imported are not checked: %s", metastore->retry.error.text);
    return status;
}

hcs_status scan_list(scan *self)
{
    if (self->policy->input == INPUT_PARKED)
        return listing_take_holdings(self->listed);
    hcs_status status = add_former_grants(self, HCS_PART_HIVE_GRANTS);
    if (status == HCS_OK)
        status = add_former_grants(self, HCS_PART_FILE_GRANTS);
    return status == HCS_OK ? listing_compare(self->listed) : status;
}

bool scan_fits_one_batch(const scan *self)
{
    return self->listed->table_count <= BATCH_TABLES;
}

/* ---- Marks ---- */

static void add_mark(batch *to, item_type type, const hcs_name *name, hcs_change mark)
{
    mark.flags |= HCS_CHANGE_FROM_SNAPSHOT;
    mem_push(to, to->items, to->count, (batch_item){type, change_new_mark(to, name, mark)});
}

static void add_exclusion(batch *to, const hcs_change *fetched)
{
    hcs_change mark = filter_exclusion(0);
    mark.table = fetched->table;
    add_mark(to, ITEM_MARK, fetched->name, mark);
}

/* Takes them out of the map, until the batch is full. Says whether none is left. */
static bool add_doubts(batch *to, item_type type, map *doubts, const char *default_reason)
{
    for (const map_entry *entry; to->count < BATCH_TABLES && (entry = map_first(doubts));) {
        const hcs_name name = name_from_key(to, entry->key);
        const char *reason = entry->value ? entry->value : default_reason;
        add_mark(to, type, &name,
                 (hcs_change){.mark = reason ? HCS_MARK_BEHIND : HCS_MARK_SETTLED, .reason = reason});
        map_remove(doubts, entry->key);
    }
    return map_count(doubts) == 0;
}

static bool add_all_doubts(const scan *self, batch *to)
{
    static const char hidden[] =
        "the metastore does not list it, and its log shows no drop, so it may be hidden "
        "from this user; if it is really gone, `hcatsync diff --fix` drops it";
    return add_doubts(to, ITEM_MARK, self->listed->doubts, NULL) &&
           add_doubts(to, ITEM_HIDDEN, self->listed->hidden, hidden);
}

static void add_unreadable(const scan *self, batch *to, const lookup *found)
{
    const hcs_change *change = found->change;
    const bool is_definition = change->kind == HCS_CHANGE_TABLE;
    context_report_on(self->context, NULL, &(hcs_change){.name = change->name}, HCS_OUTCOME_ERROR,
                      found->problem);
    const hcs_change mark = {
        .mark = HCS_MARK_BEHIND,
        .flags = is_definition ? 0 : HCS_CHANGE_OF_CONSTRAINTS,
        .reason = mem_format(to, "its %s could not be read: %s", is_definition ? "definition" : "constraints",
                             found->problem),
    };
    if (filter_is_followed(self->context, change->name))
        add_mark(to, ITEM_MARK, change->name, mark);
}

/* ---- The passes ---- */

static const name_list *names_of_pass(const scan *self)
{
    const listing *listed = self->listed;
    return (const name_list *[]){&listed->drops, &listed->chosen, &self->defined,
                                 &listed->outsiders}[self->pass];
}

static hcs_change *next_change(scan *self, batch *owner)
{
    static const uint32_t kinds[][2] = {
        [PASS_DROPS] = {HCS_CHANGE_DROP_DATABASE, HCS_CHANGE_DROP_TABLE},
        [PASS_DEFINITIONS] = {HCS_CHANGE_DATABASE, HCS_CHANGE_TABLE},
        [PASS_CONSTRAINTS] = {0, HCS_CHANGE_CONSTRAINTS},
        [PASS_OUTSIDERS] = {0, HCS_CHANGE_TABLE},
    };
    const name_list *names = names_of_pass(self);
    if (self->offset == names->size)
        return NULL;
    const char *key = names->data + self->offset;
    self->offset += strlen(key) + 1;
    const hcs_name name = name_from_key(self, key);
    hcs_change *change = change_new(owner, kinds[self->pass][name.table != NULL], &name, NULL);
    change->flags = HCS_CHANGE_FROM_SNAPSHOT;
    mem_free(name.database);
    return change;
}

static void add_definition(scan *self, batch *to, const hcs_change *change)
{
    const selection *types = &self->policy->selection;
    if ((change_is_of_view(change) ? types->without_views : types->without_tables) ||
        !filter_into(to, self->context, (batch_item){.change = change}))
        return;
    name_key key;
    name_key_of(&key, change->name);
    if (!change_is_of_view(change) && !types->without_constraints)
        name_list_add(&self->defined, key.text);
    /* A table that is synced by hand is watched from the moment that it is marked. It is then read once more,
     * for an event that came just before. */
    if (types->databases && self->policy->writes && !filter_is_followed(self->context, change->name)) {
        add_exclusion(to, change);
        name_list_add(&self->listed->outsiders, key.text);
    }
}

static void add_fetched(scan *self, batch *to, const lookup *found)
{
    const hcs_change *change = found->change;
    if (self->pass == PASS_OUTSIDERS) {
        add_exclusion(to, change);
    } else if (change->table) {
        if (found->problem)
            context_report_on(self->context, NULL, &(hcs_change){.name = change->name}, HCS_OUTCOME_WARN,
                              found->problem);
        add_definition(self, to, change);
    } else if (found->problem) {
        add_unreadable(self, to, found);
    } else if (change->known & HCS_PART_CONSTRAINTS) {
        filter_into(to, self->context, (batch_item){.change = change});
    } else if (self->policy->input == INPUT_PARKED && self->pass == PASS_DEFINITIONS) {
        /* In any other scan it was listed a moment ago, so an event will say where it went. */
        context_report_on(self->context, NULL, change, HCS_OUTCOME_ERROR,
                          "the metastore has no such table; `hcatsync diff --fix` drops it");
    }
}

static hcs_status continue_pass(scan *self, batch *to)
{
    lookup lookups[BATCH_TABLES] = {0};
    size_t count = 0;
    hcs_change *change;
    while (count < BATCH_TABLES && to->count < BATCH_TABLES * 2 && (change = next_change(self, to)))
        if (change->kind & (HCS_CHANGE_TABLE | HCS_CHANGE_CONSTRAINTS))
            lookups[count++].change = change;
        else
            mem_push(to, to->items, to->count, (batch_item){.change = change});

    const uint32_t parts = self->pass == PASS_CONSTRAINTS ? HCS_PART_CONSTRAINTS
                           : self->pass == PASS_OUTSIDERS ? HCS_PART_DEFINITION
                                                          : HCS_PART_DEFINITION | self->grant_parts;
    const hcs_status status = lookup_parts(self->listed->metastore, lookups, count, parts);
    for (size_t i = 0; i < count && status == HCS_OK; i++)
        add_fetched(self, to, &lookups[i]);
    self->steps_done += self->pass == PASS_OUTSIDERS ? 0 : count;
    if (self->offset == names_of_pass(self)->size) {
        self->pass++;
        self->offset = 0;
    }
    return status;
}

hcs_status scan_step(scan *self, batch **out)
{
    const size_t steps = self->listed->table_count * (self->policy->selection.without_constraints ? 1 : 2);
    const bool all_at_once = self->policy->stops_at_error && scan_fits_one_batch(self);
    batch *next = mem_new(NULL, batch);
    next->is_from_scan = true;
    hcs_status status = HCS_OK;
    while (status == HCS_OK && self->pass < PASS_DOUBTS && (next->count == 0 || all_at_once)) {
        log_progress(&self->context->logger, self->steps_done, steps);
        status = continue_pass(self, next);
    }
    if (self->pass == PASS_DOUBTS && next->count == 0 && add_all_doubts(self, next))
        self->pass = PASS_DONE;
    *out = status == HCS_OK && next->count > 0 ? next : NULL;
    if (!*out) {
        log_progress(&self->context->logger, steps, steps);
        mem_free(next);
    }
    return status;
}
