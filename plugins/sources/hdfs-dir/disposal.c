/* Deletes an event file, or moves it to errors/ with its reason. */
#include "event_files.h"

#include <string.h>

#include "base/text.h"

#define REASON ".reason"

static void note_in_errors(disposal *self, const char *name)
{
    if (self->last_in_errors && strcmp(name, self->last_in_errors) <= 0)
        return;
    mem_free(self->last_in_errors);
    self->last_in_errors = mem_text(self->place, name);
}

static file_result look_into_errors(disposal *self, const void *scope, errbuf *error)
{
    if (self->last_in_errors)
        return FILE_OK;
    file_result result = FILE_OK;
    const char *last = "";
    for (file_page page = {.next = ""}; page.next && result == FILE_OK;) {
        result = folder_list(self->place, scope, ERRORS, page.next, &page, error);
        for (size_t i = 0; i < page.count; i++)
            if (text_ends_with(page.files[i].name, REASON))
                last = page.files[i].name;
    }
    if (result == FILE_UNAVAILABLE)
        return result;
    note_in_errors(self, last);
    return FILE_OK;
}

/* A file that was moved back has left its reason behind. If it was copied back, the two stay together. */
file_result disposal_delete(disposal *self, const char *name, errbuf *error)
{
    AUTO_FREE void *scope = mem_scope(NULL);
    file_result result = look_into_errors(self, scope, error);
    if (result == FILE_OK && strcmp(name, self->last_in_errors) <= 0)
        result = folder_status(self->place, mem_format(scope, ERRORS "/%s", name), NULL, error);
    if (result == FILE_MISSING) /* if this fails, tidiness is not worth keeping the file */
        folder_delete(self->place, mem_format(scope, ERRORS "/%s" REASON, name), error);
    return folder_delete(self->place, name, error);
}

/* The newest file keeps the name, so that it can be moved back. An older one becomes NAME.1, NAME.2... */
static file_result make_room(const disposal *self, const void *scope, const char *path, errbuf *error)
{
    const char *numbered = NULL;
    file_result result = FILE_EXISTS;
    for (unsigned number = 1; result == FILE_EXISTS; number++) {
        numbered = mem_format(scope, "%s.%u", path, number);
        result = folder_rename(self->place, path, numbered, error);
    }
    if (result == FILE_OK)
        result = folder_rename(self->place, mem_format(scope, "%s" REASON, path),
                               mem_format(scope, "%s" REASON, numbered), error);
    return result == FILE_MISSING || result == FILE_EXISTS ? FILE_OK : result;
}

/* The reason goes first, so that a file is in errors/ without one only if there was no room for it. */
file_result disposal_set_aside(disposal *self, const char *name, const char *reason, bool *has_reason,
                               errbuf *error)
{
    file_result result = folder_status(self->place, name, NULL, error);
    if (result != FILE_OK)
        return result == FILE_MISSING ? FILE_OK : result;
    AUTO_FREE void *scope = mem_scope(NULL);
    const char *path = mem_format(scope, ERRORS "/%s", name);
    const char *reason_path = mem_format(scope, "%s" REASON, path);
    const char *line = mem_format(scope, "%s\n", text_printable(scope, reason));
    result = look_into_errors(self, scope, error);
    if (result == FILE_OK)
        result = make_room(self, scope, path, error);
    if (result == FILE_OK)
        result = folder_write(self->place, reason_path, line, strlen(line), error);
    if (result == FILE_FULL) {
        errbuf other;
        *has_reason = false;
        folder_delete(self->place, reason_path, &other);
        return folder_rename(self->place, name, path, &other) == FILE_OK ? FILE_OK : FILE_FULL;
    }
    if (result != FILE_OK)
        return result;
    note_in_errors(self, name);
    return folder_rename(self->place, name, path, error);
}
