/* Lists the event files of a folder. */
#include "event_files.h"

#include <string.h>

#include "base/text.h"

enum {
    SCAN_FILES = 10000
};

static const char SHAPE[] = "DDL-99999999999999999-xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx.json";
_Static_assert(sizeof(SHAPE) == sizeof(event_name), "a name of this shape fills an event_name");

static bool is_miscased(const char *name)
{
    AUTO_FREE const char *lower = text_lower(NULL, name);
    return strlen(lower) == strlen(name) && text_starts_with(lower, "ddl") &&
           text_starts_like(lower + strlen("DDL"), SHAPE + strlen("DDL"));
}

static void take_page(scan *self, const file_page *page, const map *skip)
{
    for (size_t i = 0; i < page->count; i++) {
        const file_status *file = &page->files[i];
        if (file->is_folder || strlen(file->name) != strlen(SHAPE) || (skip && map_has(skip, file->name)))
            continue;
        if (!text_starts_like(file->name, SHAPE)) {
            if (is_miscased(file->name))
                memcpy(self->miscased.text, file->name, sizeof(event_name));
            continue;
        }
        if (self->count == SCAN_FILES) {
            self->beyond++;
            continue;
        }
        listed_file listed = {.written_ms = file->modified_ms};
        memcpy(listed.name.text, file->name, sizeof(event_name));
        mem_push(self, self->files, self->count, listed);
    }
    if (self->count == SCAN_FILES)
        self->beyond += page->remaining;
}

static file_result list_events(scan *self, folder *place, const char *after, const map *skip, errbuf *error)
{
    self->count = 0;
    self->beyond = 0;
    file_result result = FILE_OK;
    char *cursor = mem_text(self, after);
    while (cursor && self->count < SCAN_FILES) {
        AUTO_FREE void *scope = mem_scope(self);
        file_page page;
        result = folder_list(place, scope, "", cursor, &page, error);
        take_page(self, &page, skip);
        mem_free(cursor);
        cursor = result == FILE_OK ? mem_text(self, page.next) : NULL;
    }
    return result;
}

/*
 * A listing is not atomic: of two files that arrive during it, it may show only the later. So the first
 * listing merely fixes the last name to take. All before that were there throughout the second.
 */
file_result scan_folder(const void *owner, folder *place, const char *after, const map *skip, scan **found,
                        errbuf *error)
{
    scan *self = *found = mem_new(owner, scan);
    file_result result = list_events(self, place, after, skip, error);
    if (result == FILE_OK && self->count) {
        const event_name last = self->files[self->count - 1].name;
        result = list_events(self, place, after, skip, error);
        while (self->count && strcmp(self->files[self->count - 1].name.text, last.text) > 0)
            self->count--;
    }
    if (result != FILE_OK)
        *self = (scan){0};
    return result;
}

file_result scan_count(folder *place, int64_t *count, errbuf *error)
{
    AUTO_FREE scan *self = mem_new(NULL, scan);
    const file_result result = list_events(self, place, "", NULL, error);
    *count = (int64_t)self->count + self->beyond;
    return result;
}
