#include "engine/write/history.h"

#include <string.h>

#include "base/clock.h"
#include "base/json/writer.h"
#include "engine/read/listing.h"
#include "model/change.h"
#include "model/change_json.h"

static const int64_t dropped_lifetime_ms = 30LL * 24 * 60 * 60 * 1000;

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

bool history_parse(history *out, const char *value, int64_t epoch)
{
    AUTO_FREE const json *root = json_parse(out, value, strlen(value), &(errbuf){0});
    out->dropped_ms = json_integer(json_get(root, "dropped"), 0);
    out->presence = out->dropped_ms ? DROPPED : PRESENT;
    out->changed_in = json_integer(json_get(root, "turn"), 0);
    out->is_parent = json_is(json_get(root, "parent"), JSON_TRUE);
    out->is_bucketed = json_is(json_get(root, "bucketed"), JSON_TRUE);
    out->is_transactional = json_is(json_get(root, "transactional"), JSON_TRUE);
    if (json_integer(json_get(root, "epoch"), 0) == epoch) {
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

void history_put(store *to, const char *key, const history *from, int64_t epoch)
{
    AUTO_FREE void *scratch = mem_scope(NULL);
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
    put_unless_zero(out, "epoch", epoch);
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
    store_put(to, HISTORY_SPACE, key, text.data);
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
        store_put(from, HISTORY_SPACE, key, NULL);
}

hcs_status history_list(store *from, map *names)
{
    return store_get(from, HISTORY_SPACE, NULL, 0, list_if_present, names);
}

hcs_status history_list_transactional(store *from, map *names)
{
    return store_get(from, HISTORY_SPACE, NULL, 0, list_if_transactional, names);
}

hcs_status history_list_expired(store *from, buffer *keys)
{
    return store_get(from, HISTORY_SPACE, NULL, 0, list_if_expired, keys);
}

hcs_status history_forget(store *from, const char *const *keys, size_t count)
{
    return store_get(from, HISTORY_SPACE, keys, count, forget_if_expired, from);
}
