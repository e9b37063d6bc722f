#include "engine/read/listing.h"

#include "engine/read/filter.h"
#include "model/change.h"

enum {
    HARMLESS_DROPS = 2, /* so few are never a large share, unless the metastore is empty */
    ASKED_AT_ONCE = 100,
};

/* Each name that is accounted for is taken out, which leaves the drops. */
typedef struct sink_holdings {
    const plugin_config *sink;
    map *names;
    size_t table_count; /* before that */
} sink_holdings;

void holdings_put(map *names, const hcs_name *name, holding what)
{
    static holding kinds[] = {HOLDS_OBJECT, HOLDS_NAME, HOLDS_DROPPED};
    name_key key;
    map_put(names, name_key_of(&key, name), &kinds[what]);
}

static bool is_held_as(const holding *held, holding what)
{
    return held && *held == what;
}

static bool is_of_table(const char *key)
{
    return strchr(key, '\t') != NULL;
}

listing *listing_new(const void *owner, instance *metastore, bool trusts_log)
{
    listing *self = mem_new(owner, listing);
    *self = (listing){
        .chosen = buffer_new(self),
        .outsiders = buffer_new(self),
        .drops = buffer_new(self),
        .hidden = map_new(self),
        .doubts = map_new(self),
        .metastore = metastore,
        .context = metastore->retry.context,
        .trusts_log = trusts_log,
        .their_databases = map_new(self),
        .unlistable = map_new(self),
    };
    return self;
}

void listing_add_sink(listing *self, const plugin_config *sink, map *names)
{
    sink_holdings added = {sink, mem_move(self, names)};
    MAP_FOREACH(entry, names) {
        const hcs_name name = name_from_key(self, entry->key);
        map_put(self->their_databases, name.database, NULL);
        added.table_count += name.table && is_held_as(entry->value, HOLDS_OBJECT);
        mem_free(name.database);
    }
    mem_push(self, self->sinks, self->sink_count, added);
}

/* The keys that any sink still has. */
static map *unaccounted(const void *owner, const listing *self)
{
    map *keys = map_new(owner);
    for (size_t i = 0; i < self->sink_count; i++)
        MAP_FOREACH(entry, self->sinks[i].names)
            if (!is_held_as(map_get(keys, entry->key), HOLDS_DROPPED))
                map_put(keys, entry->key, entry->value);
    return keys;
}

/* Says whether any sink had it. */
static bool account_for(listing *self, const char *key)
{
    bool was_held = false;
    for (size_t i = 0; i < self->sink_count; i++)
        was_held |= map_remove(self->sinks[i].names, key) != NULL;
    return was_held;
}

/* ---- What Hive lists ---- */

static bool is_chosen(const listing *self, const hcs_name *name)
{
    errbuf error;
    filter_result result = FILTER_FAILED;
    if (strlen(name->database) > LIMIT_NAME_BYTES || (name->table && strlen(name->table) > LIMIT_NAME_BYTES))
        error_set(&error, "the name is longer than the limit of %d bytes", LIMIT_NAME_BYTES);
    else if (strchr(name->database, '\t'))
        error_set(&error, "the name has a control character");
    else
        result = filter_names(self->context, name->table ? HCS_CHANGE_TABLE : HCS_CHANGE_DATABASE, name, NULL,
                              &error);
    if (result == FILTER_FAILED)
        context_report_on(self->context, NULL, &(hcs_change){.name = name}, HCS_OUTCOME_ERROR, error.text);
    return result == FILTER_PASS;
}

static void note_table(listing *self, const hcs_name *name)
{
    name_key key;
    name_key_of(&key, name);
    if (is_chosen(self, name)) {
        account_for(self, key.text);
        name_list_add(&self->chosen, key.text);
        self->table_count++;
    } else if (filter_is_followed(self->context, name)) {
        if (account_for(self, key.text))
            map_put(self->doubts, key.text,
                    (void *)"the rules cannot decide on it, since a pattern runs past its limit");
    } else if (!self->context->policy->prunes) {
        for (size_t i = 0; i < self->sink_count; i++)
            if (map_has(self->sinks[i].names, key.text))
                filter_report_kept(self->context, self->sinks[i].sink, &(hcs_change){.name = name});
        if (account_for(self, key.text))
            name_list_add(&self->outsiders, key.text);
    }
}

static void note_unlistable(listing *self, const char *database, const char *problem)
{
    const char *reason =
        mem_format(self, "its tables cannot be listed, so they are left as they are: %s", problem);
    const bool matters = filter_may_admit(self->context, database);
    context_report_on(self->context, NULL, &(hcs_change){.name = &(hcs_name){database}},
                      matters ? HCS_OUTCOME_ERROR : HCS_OUTCOME_WARN, reason);
    if (matters)
        map_put(self->doubts, database, (void *)reason);
    map_put(self->unlistable, database, NULL);
}

static hcs_status list_database(listing *self, const char *database)
{
    const bool was_held = account_for(self, database);
    if (is_chosen(self, &(hcs_name){database}) && self->context->policy->mirrors)
        name_list_add(&self->chosen, database);
    else if (was_held)
        map_put(self->doubts, database, NULL);
    if (!filter_may_admit(self->context, database) && !map_has(self->their_databases, database))
        return HCS_OK;

    AUTO_FREE name_list tables = buffer_new(NULL);
    errbuf problem = {0};
    const hcs_status status = lookup_names(self->metastore, database, &tables, &problem);
    self->hive_has_tables |= tables.size > 0;
    NAME_FOREACH(table, tables)
        note_table(self, &(hcs_name){database, table});
    if (status == HCS_OK && *problem.text)
        note_unlistable(self, database, problem.text);
    return status;
}

static hcs_status list_hive(listing *self)
{
    AUTO_FREE name_list databases = buffer_new(NULL);
    errbuf problem = {0};
    hcs_status status = lookup_names(self->metastore, NULL, &databases, &problem);
    if (status == HCS_OK && *problem.text)
        return retry_fail(&self->metastore->retry, "the databases cannot be listed: %s", problem.text);
    NAME_FOREACH(database, databases)
        if (status == HCS_OK)
            status = list_database(self, database);

    /* What the sinks hold of a database that cannot be listed stays, unless it is known to be dropped. */
    AUTO_FREE map *keys = map_count(self->unlistable) > 0 ? unaccounted(NULL, self) : NULL;
    MAP_FOREACH(entry, keys)
        if (map_has(self->unlistable, name_from_key(keys, entry->key).database) &&
            !is_held_as(entry->value, HOLDS_DROPPED))
            account_for(self, entry->key);
    return status;
}

/* ---- What it does not list ---- */

/* A table that stays keeps its schema. */
static void spare(listing *self, const hcs_name *name)
{
    name_key key;
    account_for(self, name_key_of(&key, name));
    account_for(self, name->database);
}

static hcs_status ask_directly(listing *self, lookup *lookups, size_t count)
{
    const hcs_status status = lookup_parts(self->metastore, lookups, count, HCS_PART_DEFINITION);
    for (const lookup *each = lookups; each < lookups + count; each++) {
        if (each->change->table || each->problem) {
            self->hive_has_tables = true;
            account_for(self, each->change->name->database);
            note_table(self, each->change->name);
        }
        mem_free(each->change);
    }
    return status;
}

static hcs_status judge_unlisted(listing *self)
{
    AUTO_FREE map *keys = unaccounted(NULL, self);
    lookup lookups[ASKED_AT_ONCE];
    size_t count = 0;
    hcs_status status = HCS_OK;
    MAP_FOREACH(entry, keys) {
        const hcs_name name = name_from_key(keys, entry->key);
        const bool is_followed = name.table && filter_is_followed(self->context, &name);
        if (!name.table || (self->context->policy->prunes && !is_followed))
            continue;
        if (self->trusts_log && !is_held_as(entry->value, HOLDS_DROPPED)) {
            spare(self, &name);
            if (is_followed)
                map_put(self->hidden, entry->key, NULL);
            continue;
        }
        lookups[count++] = (lookup){change_new(keys, HCS_CHANGE_TABLE, &name, NULL)};
        if (count < ASKED_AT_ONCE)
            continue;
        if ((status = ask_directly(self, lookups, count)) != HCS_OK)
            return status;
        count = 0;
    }
    return ask_directly(self, lookups, count);
}

/* ---- The drops ---- */

static bool is_safe_to_drop(const listing *self, const sink_holdings *sink)
{
    const command_policy *policy = self->context->policy;
    size_t drops = 0;
    MAP_FOREACH(entry, sink->names)
        drops += is_held_as(entry->value, HOLDS_OBJECT) && is_of_table(entry->key);
    const size_t tables = sink->table_count;
    const uint32_t percent = self->context->config->max_drop_percent;
    if (drops * 100 <= tables * percent ||
        (drops <= HARMLESS_DROPS && self->hive_has_tables && percent > 0) || policy->allows_mass_drop ||
        policy->compares)
        return true;
    retry_fail(
        &self->metastore->retry,
        "refusing to drop %zu of the %zu tables that the sink %s holds: is this the right metastore? If so, "
        "run once with --allow-mass-drop, or raise max_drop_percent (now %u)",
        drops, tables, sink->sink->name, percent);
    return false;
}

/* Nothing that this metastore says is believed, but the user is told which tables it lacks. */
static void doubt_all(listing *self, const map *keys)
{
    static const char reason[] = "the metastore lacks it, and too many others to drop them unasked; if it is "
                                 "the right one, run `hcatsync diff --fix --allow-mass-drop`";
    buffer_resize(&self->chosen, 0);
    buffer_resize(&self->outsiders, 0);
    map_clear(self->doubts);
    MAP_FOREACH(entry, keys) {
        const hcs_name name = name_from_key(keys, entry->key);
        if (name.table && is_held_as(entry->value, HOLDS_OBJECT) && filter_is_followed(self->context, &name))
            map_put(self->doubts, entry->key, (void *)reason);
    }
}

static void list_drops(listing *self, const map *keys, bool of_tables)
{
    MAP_FOREACH(entry, keys)
        if (is_of_table(entry->key) == of_tables)
            name_list_add(&self->drops, entry->key);
}

static void forget_holdings(listing *self)
{
    while (self->sink_count > 0)
        mem_free(self->sinks[--self->sink_count].names);
    map_clear(self->their_databases);
}

hcs_status listing_compare(listing *self)
{
    hcs_status status = list_hive(self);
    /* With a whole log none of them is dropped anyway, but the user should hear that they are so many. */
    for (size_t i = 0; i < self->sink_count && status == HCS_OK && self->trusts_log; i++)
        is_safe_to_drop(self, &self->sinks[i]);
    if (status == HCS_OK)
        status = judge_unlisted(self);
    if (status == HCS_OK && self->context->policy->selection.databases && self->table_count == 0)
        log_message(&self->context->logger, HCS_LOG_WARN,
                    "no table or view matches; SCHEMA and OBJECT are regular expressions for whole names");
    for (size_t i = 0; i < self->sink_count && status == HCS_OK; i++)
        if (!is_safe_to_drop(self, &self->sinks[i]))
            status = HCS_REFUSED;

    AUTO_FREE map *keys = unaccounted(NULL, self);
    if (status == HCS_REFUSED) {
        doubt_all(self, keys);
    } else {
        list_drops(self, keys, true);
        list_drops(self, keys, false);
    }
    forget_holdings(self);
    return status;
}

hcs_status listing_take_holdings(listing *self)
{
    AUTO_FREE map *keys = unaccounted(NULL, self);
    forget_holdings(self);
    hcs_status status = HCS_OK;
    MAP_FOREACH(entry, keys) {
        const hcs_name name = name_from_key(keys, entry->key);
        if (name.table && !map_has(keys, name.database)) {
            note_table(self, &name);
        } else if (!name.table && status == HCS_OK) {
            map_put(self->doubts, name.database, NULL);
            status = list_database(self, name.database);
        }
    }
    return status;
}
