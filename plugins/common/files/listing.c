/*
 * Reads an answer to LISTSTATUS_BATCH. HttpFS ignores `startAfter` and sends the whole folder, which may be
 * too much for a tree. So this takes the entries as they come, and keeps only what it needs.
 */
#include "common/files/cluster.h"

#include <string.h>
#include <yajl/yajl_parse.h>

#include "base/text.h"

/* {"DirectoryListing": {"partialListing": {"FileStatuses": {"FileStatus": [{"pathSuffix": ... */
enum {
    LISTING_DEPTH = 2,
    STATUSES_DEPTH = 4,
    ENTRY_DEPTH = 5
};

typedef struct listing {
    const void *owner;
    const char *after;
    file_page *page;
    int depth; /* in objects */
    buffer key;
    buffer name;
    file_status entry;
    bool has_entries;
} listing;

static bool is_at(const listing *self, int depth, const char *key)
{
    return self->depth == depth && strcmp(self->key.data, key) == 0;
}

/* HDFS orders names by their bytes, taken as signed. */
static bool follows(const char *name, const char *after)
{
    for (; *name && *name == *after; name++)
        after++;
    return *name && (!*after || (signed char)*name > (signed char)*after);
}

static int on_key(void *context, const unsigned char *text, size_t size)
{
    listing *self = context;
    buffer_resize(&self->key, 0);
    buffer_add(&self->key, text, size);
    return true;
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    listing *self = context;
    if (is_at(self, ENTRY_DEPTH, "pathSuffix"))
        buffer_add(&self->name, text, size);
    else if (is_at(self, ENTRY_DEPTH, "type"))
        self->entry.is_folder = size == strlen("DIRECTORY") && memcmp(text, "DIRECTORY", size) == 0;
    return true;
}

static int on_number(void *context, const char *text, size_t size)
{
    listing *self = context;
    const bool is_time = is_at(self, ENTRY_DEPTH, "modificationTime");
    if (!is_time && !is_at(self, LISTING_DEPTH, "remainingEntries"))
        return true;
    AUTO_FREE const char *digits = mem_bytes(NULL, text, size);
    int64_t number;
    if (!text_to_integer(digits, &number))
        return false;
    if (is_time)
        self->entry.modified_ms = number;
    else
        self->page->remaining = number;
    return true;
}

static int on_array(void *context)
{
    listing *self = context;
    self->has_entries |= is_at(self, STATUSES_DEPTH, "FileStatus");
    return true;
}

static int on_object(void *context)
{
    listing *self = context;
    if (++self->depth == ENTRY_DEPTH) {
        self->entry = (file_status){0};
        buffer_resize(&self->name, 0);
    }
    return true;
}

/* The listing of a file is one entry with no name, which is kept for the caller to see. */
static int on_object_end(void *context)
{
    listing *self = context;
    file_page *page = self->page;
    if (self->depth-- != ENTRY_DEPTH || (self->name.size && !follows(self->name.data, self->after)))
        return true;
    self->entry.name = mem_text(self->owner, self->name.data);
    mem_push(self->owner, page->files, page->count, self->entry);
    return true;
}

bool listing_read(const void *owner, const buffer *answer, const char *after, file_page *page)
{
    static const yajl_callbacks callbacks = {
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_object_end,
        .yajl_start_array = on_array,
    };
    AUTO_FREE void *scope = mem_scope(NULL);
    listing self = {owner, after, page, .key = buffer_new(scope), .name = buffer_new(scope)};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &self);
    if (!parser)
        mem_exhausted();
    const bool is_json =
        yajl_parse(parser, (const unsigned char *)answer->data, answer->size) == yajl_status_ok &&
        yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    return is_json && self.has_entries;
}
