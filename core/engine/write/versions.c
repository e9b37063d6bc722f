#include "engine/write/versions.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/json/writer.h"
#include "base/text.h"
#include "engine/read/listing.h"
#include "model/change.h"
#include "model/change_json.h"

static const char space[] = "version";
static const int64_t dropped_lifetime_ms = 30LL * 24 * 60 * 60 * 1000;

typedef enum presence {
    NEVER_SEEN,
    PRESENT,
    DROPPED
} presence;

/* The newest change of one kind that a name has had. */
typedef struct stamp {
    const char *version; /* optional */
    int64_t written_ms;  /* the latest at which a file up to that version was written; 0 if unknown */
} stamp;

/* Each kind has its own stamp, since a late definition must not lose to an earlier refresh or constraint. */
typedef struct history {
    presence presence;
    stamp definition;
    stamp refresh;
    stamp constraint;
    stamp sighted;      /* a later event that only led to a mark; `written_ms` is that event's own time */
    uint32_t digest;    /* of the change that has the version `definition`; 0 if unknown */
    int64_t time_ms;    /* the latest that its events gave as their own */
    int64_t applied_ms; /* while there is no such time: when it last got a version */

    const hcs_change *constraints;         /* optional: the set that the sink was last given */
    const hcs_change *suspect_constraints; /* optional: that set, with the edits that are parked as suspect */
    int64_t changed_in;                    /* the last transaction in which an event changed it */
    int64_t dropped_ms;
    bool is_parent; /* of a foreign key, at some time */
    bool is_bucketed;
    bool is_transactional;
    bool is_dirty;
} history;

struct versions {
    store *store;
    int64_t epoch;
    int64_t transaction;
    map *histories;
    const history **renamed;
    size_t renamed_count;
    const char *damaged_key;
};

versions *versions_new(const void *owner, store *from, const checkpoint *after)
{
    versions *self = mem_new(owner, versions);
    *self = (versions){from, after->epoch, after->transaction + 1, map_new(self)};
    return self;
}

static history *history_of(const versions *self, const hcs_name *name)
{
    name_key key;
    history *found = map_get(self->histories, name_key_of(&key, name));
    assert(found);
    return found;
}

/* ---- Loading and saving ---- */

static const history *need_name(versions *self, const hcs_name *name)
{
    name_key key;
    history *found = map_get(self->histories, name_key_of(&key, name));
    if (!found)
        map_put(self->histories, key.text, found = mem_new(self, history));
    return found;
}

void versions_need(versions *self, const hcs_change *change)
{
    if (change->kind & (HCS_CATALOG_CHANGES | HCS_CHANGE_MARK))
        need_name(self, change->name);
    if (change->former)
        mem_push(self, self->renamed, self->renamed_count, need_name(self, change->former));
    for (uint32_t i = 0; i < change->constraint_count; i++)
        if (change->constraints[i]->parent)
            need_name(self, change->constraints[i]->parent);
}

static bool read_change(const history *owner, const json *object, const hcs_change **out)
{
    *out = object ? change_from_json(owner, object, &(errbuf){0}) : NULL;
    return *out || !object;
}

static stamp read_stamp(const history *owner, const json *root, const char *version_key, const char *time_key)
{
    return (stamp){mem_text(owner, json_text(json_get(root, version_key))),
                   json_integer(json_get(root, time_key), 0)};
}

static bool parse_history(const versions *self, const json *root, history *out)
{
    out->dropped_ms = json_integer(json_get(root, "dropped"), 0);
    out->presence = out->dropped_ms ? DROPPED : PRESENT;
    out->changed_in = json_integer(json_get(root, "turn"), 0);
    out->is_parent = json_is(json_get(root, "parent"), JSON_TRUE);
    out->is_bucketed = json_is(json_get(root, "bucketed"), JSON_TRUE);
    out->is_transactional = json_is(json_get(root, "transactional"), JSON_TRUE);
    if (json_integer(json_get(root, "epoch"), 0) == self->epoch) {
        out->definition = read_stamp(out, root, "definition", "definition_written");
        out->refresh = read_stamp(out, root, "refresh", "refresh_written");
        out->constraint = read_stamp(out, root, "constraint", "constraint_written");
        out->sighted = read_stamp(out, root, "sighted", "sighted_time");
        out->digest = (uint32_t)json_integer(json_get(root, "digest"), 0);
        out->time_ms = json_integer(json_get(root, "time"), 0);
        out->applied_ms = json_integer(json_get(root, "changed"), 0);
    }
    return json_is(root, JSON_OBJECT) && read_change(out, json_get(root, "constraints"), &out->constraints) &&
           read_change(out, json_get(root, "suspect_constraints"), &out->suspect_constraints);
}

static void read_history(void *argument, const char *key, const char *value)
{
    versions *self = argument;
    history *out = map_get(self->histories, key);
    errbuf error;
    const json *root = json_parse(self, value, strlen(value), &error);
    if (!out || !parse_history(self, root, out))
        self->damaged_key = mem_text(self, key);
    mem_free(root);
}

static void read_if_child(void *argument, const char *key, const char *value)
{
    versions *self = argument;
    if (map_has(self->histories, key) || !strstr(value, "foreign_key"))
        return;
    map_put(self->histories, key, mem_new(self, history));
    read_history(self, key, value);
}

hcs_status versions_load(versions *self)
{
    const char **keys = NULL;
    size_t count = 0;
    MAP_FOREACH(entry, self->histories)
        mem_push(self, keys, count, entry->key);
    hcs_status status = keys ? store_get(self->store, space, keys, count, read_history, self) : HCS_OK;

    /* The foreign keys that point at a renamed table must follow it, and any table may have one. */
    bool renames_a_parent = false;
    for (size_t i = 0; i < self->renamed_count; i++)
        renames_a_parent |= self->renamed[i]->is_parent;
    if (status == HCS_OK && renames_a_parent)
        status = store_get(self->store, space, NULL, 0, read_if_child, self);
    return status == HCS_OK && self->damaged_key ? store_damaged(self->store, space, self->damaged_key)
                                                 : status;
}

static void put_unless_zero(json_writer *out, const char *key, int64_t number)
{
    if (number)
        json_put_integer(out, key, number);
}

static void put_stamp(json_writer *out, const char *version_key, const char *time_key, stamp newest)
{
    json_put_optional(out, version_key, newest.version);
    put_unless_zero(out, time_key, newest.written_ms);
}

static void put_change(json_writer *out, const char *key, const hcs_change *change)
{
    if (!change)
        return;
    buffer text = buffer_new(out);
    change_to_json(&text, change);
    json_put_raw(out, key, text.data);
}

static void write_history(const versions *self, const char *key, const history *from)
{
    AUTO_FREE void *scratch = mem_scope(self);
    buffer text = buffer_new(scratch);
    json_writer *out = json_writer_new(scratch, &text);
    json_open_object(out, NULL);
    put_stamp(out, "definition", "definition_written", from->definition);
    put_stamp(out, "refresh", "refresh_written", from->refresh);
    put_stamp(out, "constraint", "constraint_written", from->constraint);
    put_stamp(out, "sighted", "sighted_time", from->sighted);
    put_unless_zero(out, "digest", from->digest);
    put_unless_zero(out, "time", from->time_ms);
    put_unless_zero(out, "changed", from->time_ms ? 0 : from->applied_ms);
    put_unless_zero(out, "epoch", self->epoch);
    put_unless_zero(out, "turn", from->changed_in);
    put_unless_zero(out, "dropped", from->presence == DROPPED ? from->dropped_ms : 0);
    if (from->is_parent)
        json_put_boolean(out, "parent", true);
    if (from->is_bucketed)
        json_put_boolean(out, "bucketed", true);
    if (from->is_transactional)
        json_put_boolean(out, "transactional", true);
    put_change(out, "constraints", from->constraints);
    put_change(out, "suspect_constraints", from->suspect_constraints);
    json_close_object(out);
    store_put(self->store, space, key, text.data);
}

void versions_save(versions *self)
{
    MAP_FOREACH(entry, self->histories)
        if (((const history *)entry->value)->is_dirty)
            write_history(self, entry->key, entry->value);
}

/* ---- Is it what its version says? ---- */

/* A stored version may lack its file's time. If that file comes again, those before it can be told too. */
void versions_recognize(versions *self, const batch_item *item)
{
    const hcs_change *change = item->change;
    if (!item->written_ms || !(change->kind & HCS_CATALOG_CHANGES))
        return;
    CHANGE_NAME_FOREACH(name, change) {
        history *of = history_of(self, name);
        stamp *stamps[] = {&of->definition, &of->refresh, &of->constraint};
        for (size_t at = 0; at < COUNT_OF(stamps); at++)
            if (!stamps[at]->written_ms && version_equal(change->version, stamps[at]->version))
                stamps[at]->written_ms = item->written_ms;
    }
}

static bool differ_in_id(const char *version, const char *known)
{
    return text_starts_with(version, "event:") && text_starts_with(known, "event:") &&
           strncmp(version, known, strcspn(version, " ")) != 0;
}

/*
 * For a file that is older by its version. A name comes from its writer's clock, which may be wrong, so the
 * storage's clock must agree with it. A lower id needs no such witness if it has a time of its own, which
 * shows that the ids have not started over. But no later event makes up for an edit of the constraints.
 */
static bool is_late_file(const history *of, const stamp *known, const batch_item *item)
{
    const char *version = item->change->version;
    if (!item->written_ms ||
        (version_equal(version, known->version) && item->change->kind != HCS_CHANGE_REFRESH))
        return false;
    const bool is_written_later = item->written_ms > (known->written_ms ? known->written_ms : of->applied_ms);
    if (!differ_in_id(version, known->version))
        return is_written_later;
    const bool is_named_later = version_is_news(version_of_file(version), known->version);
    if (item->type != ITEM_CHANGE && of->presence != DROPPED)
        return is_written_later || is_named_later;
    return is_written_later && is_named_later && !(item->time_ms && of->time_ms);
}

/* No repeat is later, by its own time, than all that came before. Such an event is from another stream.
 * Where those had no time, it must at least have happened before they were applied. */
static bool is_later_though_older(const history *of, const stamp *known, const batch_item *item)
{
    const int64_t latest_ms = of->time_ms ? of->time_ms : of->applied_ms;
    return !version_is_news(item->change->version, known->version) &&
           ((latest_ms && item->time_ms > latest_ms) || is_late_file(of, known, item));
}

/* `digest` is that of what the item does to this name. */
static bool contradicts(history *of, const batch_item *item, uint32_t digest)
{
    const bool is_same_version = version_equal(item->change->version, of->definition.version);
    if (digest == of->digest && (is_same_version || !item->change->former))
        return false;
    if (!(is_same_version && of->digest) && !is_later_though_older(of, &of->definition, item))
        return false;
    of->digest = 0; /* to be like the last change is no longer to be harmless */
    of->is_dirty = true;
    return true;
}

const hcs_change *versions_suspect(versions *self, const batch_item *item, const char **reason)
{
    const hcs_change *change = item->change;
    if (!change->version || (change->kind & (HCS_ROW_CHANGES | HCS_CHANGE_REFRESH)) ||
        item->type == ITEM_DROP_IF_KNOWN)
        return NULL;
    history *of = history_of(self, change->name);
    const char *known = NULL;
    if (change->kind == HCS_CHANGE_CONSTRAINTS && is_later_though_older(of, &of->constraint, item)) {
        known = of->constraint.version;
        if (item->type != ITEM_CHANGE)
            change = constraints_edited(
                self, of->suspect_constraints ? of->suspect_constraints : of->constraints, item);
        of->suspect_constraints = change;
        of->is_dirty = true;
    } else if (change->kind != HCS_CHANGE_CONSTRAINTS) {
        history *former = change->former ? history_of(self, change->former) : NULL;
        if (former && contradicts(former, item, HCS_CHANGE_DROP_TABLE))
            known = former->definition.version;
        if (!version_is_news(change->version, of->definition.version) &&
            contradicts(of, item, change_digest(change)))
            known = of->definition.version;
    }
    if (known)
        *reason =
            mem_format(self,
                       "its version, %s, is no newer than %s, yet it is no repeat: has the source started "
                       "over%s? If so, `errors retry` applies it; if not, `errors discard` drops it",
                       change->version, known, item->written_ms ? ", or is a writer's clock wrong" : "");
    return known ? change : NULL;
}

/* ---- Is it news? ---- */

/* Moves one of a history's versions forward, if the item is news to it. */
static bool advance(history *of, stamp *known, const batch_item *item)
{
    const char *version = item->change->version;
    if (!version_is_news(version, known->version))
        return false;
    if (version_is_news(version, of->definition.version) && item->time_ms > of->time_ms)
        of->time_ms = item->time_ms;
    if (version) {
        *known = (stamp){version, MAX(known->written_ms, item->written_ms)};
        of->applied_ms = clock_wall_ms();
    }
    return true;
}

static void note_change(const versions *self, history *of, const hcs_change *change)
{
    of->is_dirty = true;
    if (!(change->flags & HCS_CHANGE_FROM_SNAPSHOT))
        of->changed_in = self->transaction;
}

static bool define(const versions *self, history *of, const batch_item *item)
{
    const hcs_change *change = item->change;
    if (!advance(of, &of->definition, item))
        return false;
    /* A scan that finds a table as it was writes nothing. */
    if (of->presence != PRESENT || !(change->flags & HCS_CHANGE_FROM_SNAPSHOT) ||
        of->is_bucketed != change_is_of_bucketed(change) ||
        of->is_transactional != change_is_of_transactional(change))
        note_change(self, of, change);
    of->digest = change->version ? change_digest(change) : of->digest;
    of->presence = PRESENT;
    of->is_bucketed = change_is_of_bucketed(change);
    of->is_transactional = change_is_of_transactional(change);
    return true;
}

static bool drop(const versions *self, history *of, const batch_item *item)
{
    const hcs_change *change = item->change;
    if (!advance(of, &of->definition, item))
        return false;
    advance(of, &of->refresh, item);
    advance(of, &of->constraint, item);
    if (change->version)
        of->digest = change->former ? HCS_CHANGE_DROP_TABLE : change_digest(change);
    of->presence = DROPPED;
    of->dropped_ms = clock_wall_ms();
    of->constraints = of->suspect_constraints = NULL;
    of->is_bucketed = of->is_transactional = false;
    note_change(self, of, change);
    return true;
}

static void follow_parents(const versions *self, const hcs_change *rename)
{
    MAP_FOREACH(entry, self->histories) {
        history *child = entry->value;
        const hcs_change *moved = constraints_following(child, child->constraints, rename);
        child->is_dirty |= moved != child->constraints;
        child->constraints = moved;
    }
}

/* Each of a rename's two names may have moved on since; what is left is a create, a drop or nothing. */
static const hcs_change *admit_rename(versions *self, history *to, const batch_item *item)
{
    const hcs_change *change = item->change;
    history *from = history_of(self, change->former);
    const history before = *from;
    const bool leaves = drop(self, from, item);
    const bool arrives = define(self, to, item);
    if (!arrives)
        return leaves ? change_new(self, HCS_CHANGE_DROP_TABLE, change->former, change->version) : NULL;
    if (leaves) {
        to->constraints = before.constraints;
        to->refresh = before.refresh;
        to->is_parent |= before.is_parent;
        if (before.is_parent)
            follow_parents(self, change);
        return change;
    }
    hcs_change *create = mem_new(self, hcs_change);
    *create = *change;
    create->former = NULL;
    return create;
}

static const hcs_change *admit_constraints(versions *self, history *of, const batch_item *next)
{
    const hcs_change *change =
        next->type == ITEM_CHANGE ? next->change : constraints_edited(self, of->constraints, next);
    const bool never_had_any = change->constraint_count == 0 && !of->constraints && !change->version;
    if (of->presence == DROPPED || never_had_any || !advance(of, &of->constraint, next))
        return NULL;
    for (uint32_t i = 0; i < next->change->constraint_count; i++) {
        const hcs_name *name = next->change->constraints[i]->parent;
        history *parent = name ? history_of(self, name) : NULL;
        if (parent && !parent->is_parent && parent->presence == PRESENT)
            parent->is_dirty = parent->is_parent = true;
    }
    of->constraints = change; /* an empty set too, which the sink may yet refuse */
    of->suspect_constraints = NULL;
    note_change(self, of, change);
    return change;
}

const hcs_change *versions_admit(versions *self, const batch_item *item)
{
    const hcs_change *change = item->change;
    if (change->kind & HCS_ROW_CHANGES)
        return change;
    history *of = history_of(self, change->name);
    /* It was synced with its buckets, so it is the rules that have changed, and those leave it in place. */
    if (item->type == ITEM_DROP_IF_KNOWN && of->is_bucketed)
        return NULL;

    switch (change->kind) {
    case HCS_CHANGE_REFRESH:
        /* One that may be no repeat is passed on too, as it can do no harm. */
        if (of->presence == DROPPED ||
            !(advance(of, &of->refresh, item) || is_later_though_older(of, &of->refresh, item)))
            return NULL;
        of->is_dirty = true;
        return change;
    case HCS_CHANGE_CONSTRAINTS:
        return admit_constraints(self, of, item);
    case HCS_CHANGE_DROP_TABLE:
    case HCS_CHANGE_DROP_DATABASE: {
        const bool is_needed = item->type != ITEM_DROP_IF_KNOWN || of->presence == PRESENT;
        return drop(self, of, item) && is_needed ? change : NULL;
    }
    default:
        if (change->former)
            return admit_rename(self, of, item);
        return define(self, of, item) ? change : NULL;
    }
}

/* ---- Marks, and other questions about one name ---- */

static bool is_older(const char *version, const char *than)
{
    return version_comparable(version, than) && version_is_news(than, version);
}

bool versions_sighted_after(versions *self, const hcs_name *name, const batch_item *item)
{
    const stamp *sighted = &history_of(self, name)->sighted;
    return is_older(item->change->version, sighted->version) && item->time_ms <= sighted->written_ms;
}

bool versions_admit_mark(versions *self, const batch_item *item)
{
    const hcs_change *mark = item->change;
    history *of = history_of(self, mark->name);
    if (mark->flags & HCS_CHANGE_OF_CONSTRAINTS)
        return of->presence != DROPPED && version_is_news(mark->version, of->constraint.version);
    if (versions_sighted_after(self, mark->name, item) ||
        !(version_is_news(mark->version, of->definition.version) ||
          is_later_though_older(of, &of->definition, item)))
        return false;
    of->sighted = (stamp){mark->version, item->time_ms};
    note_change(self, of, mark);
    return true;
}

bool versions_is_current(versions *self, const hcs_change *change)
{
    return !is_older(change->version, history_of(self, change->name)->definition.version);
}

void versions_accept(versions *self, const hcs_change *change)
{
    CHANGE_NAME_FOREACH(name, change) {
        history *of = history_of(self, name);
        of->definition.version = of->refresh.version = of->constraint.version = of->sighted.version = NULL;
    }
    versions_admit(self, &(batch_item){ITEM_CHANGE, change});
}

bool versions_has(versions *self, const hcs_name *name)
{
    return history_of(self, name)->presence == PRESENT;
}

bool versions_changed_after(versions *self, const hcs_name *name, int64_t transaction)
{
    return history_of(self, name)->changed_in > transaction;
}

/* ---- All the names ---- */

static int64_t dropped_at(const char *value)
{
    AUTO_FREE const json *root = json_parse(NULL, value, strlen(value), &(errbuf){0});
    return json_integer(json_get(root, "dropped"), 0);
}

static bool has_expired(const char *value)
{
    const int64_t dropped_ms = dropped_at(value);
    return dropped_ms && dropped_ms < clock_wall_ms() - dropped_lifetime_ms;
}

static void list_if_present(void *names, const char *key, const char *value)
{
    const hcs_name name = name_from_key(NULL, key);
    if (!dropped_at(value))
        holdings_put(names, &name, HOLDS_OBJECT);
    mem_free(name.database);
}

static void list_if_transactional(void *names, const char *key, const char *value)
{
    AUTO_FREE const json *root = json_parse(NULL, value, strlen(value), &(errbuf){0});
    if (json_is(json_get(root, "transactional"), JSON_TRUE))
        map_put(names, key, names);
}

static void list_if_expired(void *keys, const char *key, const char *value)
{
    if (has_expired(value))
        buffer_add(keys, key, strlen(key) + 1);
}

static void forget_if_expired(void *from, const char *key, const char *value)
{
    if (has_expired(value))
        store_put(from, space, key, NULL);
}

hcs_status versions_list(store *from, map *names)
{
    return store_get(from, space, NULL, 0, list_if_present, names);
}

hcs_status versions_list_transactional(store *from, map *names)
{
    return store_get(from, space, NULL, 0, list_if_transactional, names);
}

hcs_status versions_list_expired(store *from, buffer *keys)
{
    return store_get(from, space, NULL, 0, list_if_expired, keys);
}

hcs_status versions_forget(store *from, const char *const *keys, size_t count)
{
    return store_get(from, space, keys, count, forget_if_expired, from);
}
