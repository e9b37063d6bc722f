/* The files that were emitted and are still in the folder. One that cannot go yet holds back no other. */
#include "event_files.h"

#include <string.h>

#include "base/bounds.h"
#include "base/clock.h"
#include "base/text.h"

enum {
    POLLS_BETWEEN_RETRIES = 10
};

typedef struct pending_file {
    uint64_t token;
    bool acknowledged;   /* its receipt has come */
    const char *refusal; /* optional */
    file_result failure; /* of the last attempt to clear it away */

    int64_t open_until_ms; /* 0 unless it waits for its writer, whose close() would fail if it were gone */
    sha256_text digest;    /* then: of what was emitted */
} pending_file;

struct pending {
    const spool *from;
    disposal disposal;
    map *files; /* by name, in the order of their tokens */
    uint64_t last_token;
    size_t open_count;
    int64_t watch_at_ms;
    int64_t retry_at_ms;
};

pending *pending_new(const void *owner, const spool *from)
{
    pending *self = mem_new(owner, pending);
    *self = (pending){from, {from->place}, map_new(self)};
    return self;
}

const map *pending_names(const pending *self)
{
    return self->files;
}

uint64_t pending_add(pending *self, const event_file *emitted)
{
    pending_file *file = mem_new(self, pending_file);
    file->token = ++self->last_token;
    if (emitted->is_open && !emitted->problem) {
        file->open_until_ms = clock_steady_ms() + self->from->patience_ms;
        file->digest = text_sha256(emitted->content.data, emitted->content.size);
        self->open_count++;
    }
    map_put(self->files, emitted->name.text, file);
    return file->token;
}

void pending_acknowledge(pending *self, const hcs_receipt *const *receipts, uint32_t count)
{
    const map_entry *entry = map_first(self->files);
    for (uint32_t i = 0; i < count; i++) {
        while (entry && ((pending_file *)entry->value)->token < receipts[i]->token)
            entry = map_next(entry);
        pending_file *file = entry ? entry->value : NULL;
        if (file && file->token == receipts[i]->token && !file->acknowledged) {
            file->acknowledged = true;
            file->refusal = mem_text(file, receipts[i]->refusal);
        }
    }
}

/* ---- Files that are still open ---- */

static bool awaits_writer(const pending *self, const char *name, const pending_file *file)
{
    bool is_open;
    return clock_steady_ms() < file->open_until_ms &&
           (folder_is_open(self->from->place, name, &is_open, &(errbuf){0}) == FILE_UNAVAILABLE || is_open);
}

static bool is_as_emitted(const pending *self, const char *name, const pending_file *file)
{
    AUTO_FREE buffer content = buffer_new(self);
    return folder_read(self->from->place, name, LIMIT_RECORD_BYTES, &content, &(errbuf){0}) == FILE_OK &&
           strcmp(text_sha256(content.data, content.size).hex, file->digest.hex) == 0;
}

bool pending_watch_writers(pending *self)
{
    if (!self->open_count || clock_steady_ms() < self->watch_at_ms)
        return false;
    bool has_forgotten = false;
    for (const map_entry *entry = map_first(self->files), *next; entry; entry = next) {
        next = map_next(entry);
        pending_file *file = entry->value;
        if (!file->open_until_ms || awaits_writer(self, entry->key, file))
            continue;
        file->open_until_ms = 0;
        self->open_count--;
        if (!is_as_emitted(self, entry->key, file)) {
            mem_free(map_remove(self->files, entry->key));
            has_forgotten = true;
        }
    }
    self->watch_at_ms = clock_steady_ms() + REREAD_MS;
    return has_forgotten;
}

bool pending_has_writers(const pending *self)
{
    return self->open_count > 0;
}

/* ---- Clearing away ---- */

static file_result clear_file(pending *self, const char *name, const pending_file *file, errbuf *error)
{
    const hcs_host *host = self->from->host;
    if (!self->from->consumes)
        return FILE_OK;
    if (!file->refusal)
        return disposal_delete(&self->disposal, name, error);
    bool has_reason = true;
    const file_result result = disposal_set_aside(&self->disposal, name, file->refusal, &has_reason, error);
    if (result == FILE_OK && has_reason)
        host->log(host, HCS_LOG_WARN, "moved %s to errors/", name);
    else if (result == FILE_OK)
        host->log(host, HCS_LOG_WARN, "moved %s to errors/, where there is no room for its reason: %s", name,
                  file->refusal);
    return result;
}

/* One pass over the files, for either those that were applied or those that were refused. */
typedef struct sweep {
    bool takes_refused;
    bool retries;
    bool has_made_room;
} sweep;

static bool is_due(const pending_file *file, const sweep *pass)
{
    return file->acknowledged && !file->open_until_ms && (file->refusal != NULL) == pass->takes_refused &&
           (file->failure == FILE_OK || pass->retries || (file->failure == FILE_FULL && pass->has_made_room));
}

static file_result sweep_files(pending *self, sweep *pass, errbuf *error)
{
    const hcs_host *host = self->from->host;
    for (const map_entry *entry = map_first(self->files), *next; entry; entry = next) {
        next = map_next(entry);
        pending_file *file = entry->value;
        if (!is_due(file, pass))
            continue;
        const file_result result = clear_file(self, entry->key, file, error);
        if (result == FILE_OK) {
            pass->has_made_room |= !file->refusal;
            mem_free(map_remove(self->files, entry->key));
            continue;
        }
        if (result != FILE_DENIED && result != FILE_FULL && !access_is_working(self->from))
            return result;
        if (file->failure == FILE_OK)
            host->log(host, HCS_LOG_ERROR, "%s; %s stays in the folder for now", error->text, entry->key);
        file->failure = result;
    }
    return FILE_OK;
}

/* Deleting comes first, since it frees the quota that a reason needs. */
file_result pending_clear_away(pending *self, errbuf *error)
{
    sweep pass = {.retries = clock_steady_ms() >= self->retry_at_ms};
    file_result result = sweep_files(self, &pass, error);
    pass.takes_refused = true;
    if (result == FILE_OK)
        result = sweep_files(self, &pass, error);
    if (pass.retries)
        self->retry_at_ms = clock_steady_ms() + POLLS_BETWEEN_RETRIES * self->from->poll_ms;
    return result;
}
