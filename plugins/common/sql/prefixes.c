/*
 * Two sinks may share a pipeline's name under different prefixes, so a prefix counts as given up only when
 * the very sink that had it comes back with another. Entries of the pipeline say so:
 *
 *     "sink NODE/INSTANCE"   the prefix that this sink last had
 *     "left PREFIX"          the prefix to which a sink has moved from that one
 *
 * Every sink of the later prefix then watches the tables of the earlier one, as a standby must. A sink that
 * finds its own prefix given up deletes that entry, and takes the tables back.
 */
#include "common/sql/prefixes.h"

#include <string.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/text.h"
#include "common/sql/planner/planner.h"
#include "common/sql/registry.h"

enum {
    UPDATE_EVERY_MS = 30000
};

static const char space[] = "prefixes";
static const char left[] = "left ";
static const char home[] = ""; /* the prefix under which the entries are kept, whatever ours is */

typedef struct update {
    sql_target *target;
    map *entries;
    const hcs_entry **changed;
    uint32_t changed_count;
} update;

static void read_entry(void *entries, sql_row row)
{
    map_put(entries, row[0], mem_text(entries, row[1]));
}

/* NULL deletes. */
static void set(update *self, const char *key, const char *value)
{
    if (text_equal(map_get(self->entries, key), value))
        return;
    hcs_entry *entry = mem_new(self, hcs_entry);
    *entry = (hcs_entry){mem_text(entry, key), value};
    mem_push(self, self->changed, self->changed_count, entry);
    map_put(self->entries, key, (void *)value);
}

/* The prefix that an entry says was left for `successor`, or NULL. */
static const char *left_for(const map_entry *entry, const char *successor)
{
    return text_starts_with(entry->key, left) && text_equal(entry->value, successor)
               ? entry->key + strlen(left)
               : NULL;
}

static char *key_of_left(const update *self, const char *prefix)
{
    return mem_format(self, "%s%s", left, prefix);
}

static void note_move(update *self, const char *from)
{
    const char *to = self->target->settings.prefix;
    MAP_FOREACH(entry, self->entries)
        if (left_for(entry, from))
            set(self, entry->key, to);
    set(self, key_of_left(self, from), to);
}

/* A writer forgets a prefix that has no table left. */
static hcs_status list_formers(update *self)
{
    sql_target *target = self->target;
    while (target->former_prefix_count > 0)
        mem_free(target->former_prefixes[--target->former_prefix_count]);
    hcs_status status = HCS_OK;
    MAP_FOREACH(entry, self->entries) {
        const char *prefix = left_for(entry, target->settings.prefix);
        bool has_tables = true;
        if (prefix && status == HCS_OK)
            status = sql_registry_has_tables(target, prefix, &has_tables);
        if (prefix && has_tables)
            mem_push(target, target->former_prefixes, target->former_prefix_count, mem_text(target, prefix));
        else if (prefix)
            set(self, entry->key, NULL);
    }
    return status;
}

static hcs_status store(const update *self, const char *moved_from, bool is_back)
{
    sql_target *target = self->target;
    hcs_status status = sql_registry_put_under(target, home, space, self->changed, self->changed_count);
    if (status == HCS_OK && moved_from)
        status = sql_retire_prefix(target, moved_from);
    if (status == HCS_OK && is_back)
        status = sql_resume_prefix(target);
    if (status == HCS_OK)
        status = target->driver->commit(target);
    if (status == HCS_OK && moved_from && target->former_prefix_count > 0)
        target->settings.host->log(
            target->settings.host, HCS_LOG_WARN,
            "`schema_prefix` was '%s': the tables under that one are now excluded, and "
            "`diff --fix --prune` removes them",
            moved_from);
    return status == HCS_OK ? target->driver->begin(target) : status;
}

hcs_status sql_prefixes_update(sql_target *self)
{
    if (!self->format || clock_steady_ms() < self->prefixes_due_ms)
        return HCS_OK;
    const sql_settings *settings = &self->settings;
    AUTO_FREE update *found = mem_new(NULL, update);
    *found = (update){self, map_new(found)};
    hcs_status status = sql_registry_get_under(self, home, space, read_entry, found->entries);
    if (status != HCS_OK)
        return status;

    const char *own_key = mem_format(found, "sink %s/%s", settings->setup->node, settings->setup->instance);
    const char *last = map_get(found->entries, own_key);
    const char *moved_from = text_equal(last, settings->prefix) ? NULL : last;
    const bool is_back = map_has(found->entries, key_of_left(found, settings->prefix));
    if (moved_from)
        note_move(found, moved_from);
    set(found, key_of_left(found, settings->prefix), NULL);
    set(found, own_key, settings->prefix);
    status = list_formers(found);
    if (status == HCS_OK && settings->writes && found->changed_count > 0)
        status = store(found, moved_from, is_back);
    if (status == HCS_OK)
        self->prefixes_due_ms = clock_steady_ms() + UPDATE_EVERY_MS;
    return status;
}
