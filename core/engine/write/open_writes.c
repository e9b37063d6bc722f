#include "engine/write/open_writes.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json/json.h"
#include "base/json/writer.h"
#include "base/text.h"
#include "model/model.h"

/* Hive 3 logs nothing when a transaction times out, so some writes stay open for ever. */
enum {
    MOST_WRITES = 10000,
    KEY_BYTES = 24,
};

/* It has an entry for each transaction, under its id, and one for the whole. */
static const char space[] = "write";
static const char whole_key[] = "all";

static const int64_t none_known = INT64_MAX;

typedef struct open_write {
    int64_t transaction;
    int64_t write_id;
    const hcs_name *name;
    const char *version; /* optional: of the event that gave it this name */
    bool only_defines;
} open_write;

struct open_writes {
    open_write **writes; /* by rising transaction */
    size_t count;
    int64_t known_from;     /* the first transaction of which no allocation can have been missed */
    const char *last_abort; /* optional: the version of the last that ended a write */

    map *changed; /* by key; the value is not NULL if the store has that entry */
    const char *damaged_key;
};

open_writes *open_writes_new(const void *owner)
{
    open_writes *self = mem_new(owner, open_writes);
    self->changed = map_new(self);
    return self;
}

/* ---- The list ---- */

/* Where the transaction's writes begin, or would. */
static size_t place_of(const open_writes *self, int64_t transaction)
{
    size_t low = 0;
    for (size_t high = self->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (self->writes[middle]->transaction < transaction)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static open_write *write_at(const open_writes *self, size_t place, int64_t transaction)
{
    return place < self->count && self->writes[place]->transaction == transaction ? self->writes[place]
                                                                                  : NULL;
}

static bool has_writes(const open_writes *self, int64_t transaction)
{
    return write_at(self, place_of(self, transaction), transaction) != NULL;
}

/* Comes before any change to the transaction's writes. */
static void note_change(open_writes *self, int64_t transaction)
{
    char key[KEY_BYTES];
    snprintf(key, sizeof(key), "%" PRId64, transaction);
    if (!map_has(self->changed, key))
        map_put(self->changed, key, has_writes(self, transaction) ? self : NULL);
}

static void insert(open_writes *self, open_write wanted)
{
    open_write *write = mem_new(self, open_write);
    *write = wanted;
    write->name = name_copy(write, wanted.name);
    write->version = mem_text(write, wanted.version);
    const size_t place = place_of(self, wanted.transaction);
    mem_push(self, self->writes, self->count, write);
    memmove((void *)&self->writes[place + 1], (void *)&self->writes[place],
            (self->count - 1 - place) * sizeof(*self->writes));
    self->writes[place] = write;
}

static void remove_at(open_writes *self, size_t place)
{
    assert(place < self->count);
    note_change(self, self->writes[place]->transaction);
    mem_free(self->writes[place]);
    self->count--;
    memmove((void *)&self->writes[place], (void *)&self->writes[place + 1],
            (self->count - place) * sizeof(*self->writes));
}

static void set_known_from(open_writes *self, int64_t transaction)
{
    if (transaction != self->known_from)
        map_put(self->changed, whole_key, self);
    self->known_from = transaction;
}

static void set_last_abort(open_writes *self, const char *version)
{
    if (!text_equal(version, self->last_abort))
        map_put(self->changed, whole_key, self);
    mem_free(self->last_abort);
    self->last_abort = mem_text(self, version);
}

void open_writes_start_over(open_writes *self, bool has_skipped)
{
    while (self->count > 0)
        remove_at(self, self->count - 1);
    set_known_from(self, has_skipped ? none_known : 0);
    set_last_abort(self, NULL);
}

bool open_writes_may_lack(const open_writes *self, int64_t transaction)
{
    return transaction < self->known_from && !has_writes(self, transaction);
}

/* ---- Loading and saving ---- */

static bool read_write(open_writes *self, int64_t transaction, const json *object)
{
    const hcs_name name = {json_text(json_get(object, "database")), json_text(json_get(object, "table"))};
    if (!name.database || !name.table || strlen(name.database) > LIMIT_NAME_BYTES ||
        strlen(name.table) > LIMIT_NAME_BYTES)
        return false;
    insert(self, (open_write){transaction, json_integer(json_get(object, "write_id"), 0), &name,
                              json_text(json_get(object, "version")),
                              json_is(json_get(object, "only_defines"), JSON_TRUE)});
    return true;
}

static void read_entry(void *argument, const char *key, const char *value)
{
    open_writes *self = argument;
    AUTO_FREE const json *root = json_parse(NULL, value, strlen(value), &(errbuf){0});
    if (text_equal(key, whole_key) && json_is(root, JSON_OBJECT)) {
        self->known_from = json_integer(json_get(root, "known_from"), none_known);
        set_last_abort(self, json_text(json_get(root, "last_abort")));
        return;
    }
    int64_t transaction;
    bool is_sound = text_to_integer(key, &transaction) && json_is(root, JSON_ARRAY);
    JSON_FOREACH(object, root)
        is_sound = is_sound && read_write(self, transaction, object);
    if (!is_sound)
        self->damaged_key = mem_text(self, key);
}

hcs_status open_writes_load(open_writes *self, store *from)
{
    open_writes_start_over(self, false);
    const hcs_status status = store_get(from, space, NULL, 0, read_entry, self);
    open_writes_note_saved(self);
    return status == HCS_OK && self->damaged_key ? store_damaged(from, space, self->damaged_key) : status;
}

static void write_whole(const open_writes *self, json_writer *out)
{
    json_open_object(out, NULL);
    if (self->known_from != none_known)
        json_put_integer(out, "known_from", self->known_from);
    json_put_optional(out, "last_abort", self->last_abort);
    json_close_object(out);
}

static void write_transaction(const open_writes *self, int64_t transaction, json_writer *out)
{
    json_open_array(out, NULL);
    const open_write *write;
    for (size_t i = place_of(self, transaction); (write = write_at(self, i, transaction)); i++) {
        json_open_object(out, NULL);
        json_put_text(out, "database", write->name->database);
        json_put_text(out, "table", write->name->table);
        json_put_integer(out, "write_id", write->write_id);
        json_put_optional(out, "version", write->version);
        if (write->only_defines)
            json_put_boolean(out, "only_defines", true);
        json_close_object(out);
    }
    json_close_array(out);
}

static void save_entry(const open_writes *self, store *to, const map_entry *changed)
{
    int64_t transaction;
    const bool is_whole = !text_to_integer(changed->key, &transaction);
    if (!is_whole && !has_writes(self, transaction)) {
        if (changed->value)
            store_put(to, space, changed->key, NULL);
        return;
    }
    AUTO_FREE void *scratch = mem_scope(NULL);
    buffer text = buffer_new(scratch);
    if (is_whole)
        write_whole(self, json_writer_new(scratch, &text));
    else
        write_transaction(self, transaction, json_writer_new(scratch, &text));
    store_put(to, space, changed->key, text.data);
}

void open_writes_save(const open_writes *self, store *to)
{
    MAP_FOREACH(entry, self->changed)
        save_entry(self, to, entry);
}

bool open_writes_have_changed(const open_writes *self)
{
    return map_count(self->changed) > 0;
}

void open_writes_note_saved(open_writes *self)
{
    map_clear(self->changed);
}

/* ---- Signs ---- */

static void end_transaction(open_writes *self, int64_t transaction)
{
    for (const size_t place = place_of(self, transaction); write_at(self, place, transaction);)
        remove_at(self, place);
}

static void allocate(open_writes *self, const batch_sign *allocation)
{
    const int64_t transaction = allocation->sign.transaction;
    const open_write *write;
    for (size_t i = place_of(self, transaction); (write = write_at(self, i, transaction)); i++)
        if (name_equal(write->name, allocation->name))
            return;
    note_change(self, transaction);
    insert(self, (open_write){transaction, allocation->sign.write_id, allocation->name, allocation->version});
    if (self->count <= MOST_WRITES)
        return;
    /* Should the oldest commit after all, it counts as one that was open across a snapshot. */
    const int64_t oldest = self->writes[0]->transaction;
    end_transaction(self, oldest);
    if (oldest >= self->known_from && oldest < none_known)
        set_known_from(self, oldest + 1);
}

static void commit(open_writes *self, const batch_sign *cause, moved_fn *moved, void *argument)
{
    const int64_t transaction = cause->sign.transaction;
    const open_write *write;
    for (size_t i = place_of(self, transaction); (write = write_at(self, i, transaction)); i++)
        if (!write->only_defines)
            moved(argument, write->name, cause);
    end_transaction(self, transaction);
}

/* Notes what an alter did in the table's open writes, and says whether it has any. */
static bool note_alter(open_writes *self, const batch_sign *alter)
{
    const bool only_defines = alter->sign.kind == SIGN_ONLY_DEFINED;
    bool is_open = false;
    for (size_t i = 0; i < self->count; i++) {
        open_write *write = self->writes[i];
        if (!name_equal(write->name, alter->name))
            continue;
        is_open = true;
        if (write->only_defines != only_defines &&
            (!only_defines || write->write_id == alter->sign.write_id)) {
            note_change(self, write->transaction);
            write->only_defines = only_defines;
        }
    }
    return is_open;
}

void open_writes_take(open_writes *self, const batch_sign *next, moved_fn *moved, void *argument)
{
    const int64_t transaction = next->sign.transaction;
    switch (next->sign.kind) {
    case SIGN_OPENED:
        if (self->known_from == none_known)
            set_known_from(self, transaction);
        break;
    case SIGN_ALLOCATED:
        allocate(self, next);
        break;
    case SIGN_COMMITTED:
        commit(self, next, moved, argument);
        break;
    case SIGN_ABORTED:
        if (has_writes(self, transaction) && version_is_news(next->version, self->last_abort))
            set_last_abort(self, next->version);
        end_transaction(self, transaction);
        break;
    case SIGN_WRITTEN:
        /* No commit will follow in Hive 2, which logs none, or after a compaction. But an alter from before
         * an abort is a repeat, and its write may be the one that was aborted. */
        if (!note_alter(self, next) && version_is_news(next->version, self->last_abort))
            moved(argument, next->name, next);
        break;
    case SIGN_ONLY_DEFINED:
        note_alter(self, next);
        break;
    case SIGN_NONE:
    case SIGN_MOVED:
        abort(); /* a batch has no such signs */
    }
}

/* ---- Renames and drops ---- */

static bool is_affected(const open_write *write, const hcs_change *change)
{
    const hcs_name *name = change->former ? change->former : change->name;
    return (name->table ? name_equal(write->name, name)
                        : text_equal(write->name->database, name->database)) &&
           version_is_news(change->version, write->version);
}

void open_writes_follow(open_writes *self, const hcs_change *change)
{
    for (size_t i = self->count; i-- > 0;) {
        open_write *write = self->writes[i];
        if (!is_affected(write, change))
            continue;
        if (!change->former) {
            remove_at(self, i);
            continue;
        }
        note_change(self, write->transaction);
        mem_free(write->name);
        mem_free(write->version);
        write->name = name_copy(write, change->name);
        write->version = mem_text(write, change->version);
    }
}
