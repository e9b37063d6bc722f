/*
 * Puts files in the order of their events. A name has only its writer's clock, to the millisecond, so an
 * event's id comes first. The host's versions still catch what is out of order, but a rename or a drop that
 * comes late can only be passed over, and would not take a table's rows and grants with it.
 */
#include "event_files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/text.h"

enum {
    TIME_AT = sizeof("DDL-") - 1,
    TIME_SIZE = sizeof("yyyyMMddHHmmssSSS") - 1,
    SLACK_MS = 2000,   /* by how much one writer may overtake another */
    FURTHEST_ID = 1000 /* likewise, in events */
};

/* Rows keep their files' names as versions, which is what a sink has stored for them. */
static const char *id_as_text(const json *content)
{
    const char *kind = json_text(json_get(content, "change"));
    const json *id = json_get(content, kind ? "version" : "eventId");
    if (!id || !id->text || text_is_any(kind, "row", "drop_row", "truncate"))
        return "";
    return id->text + (kind && text_starts_with(id->text, "event:") ? strlen("event:") : 0);
}

int64_t order_id_of(const json *content)
{
    int64_t id;
    return text_to_integer(id_as_text(content), &id) && id >= 0 ? id : NO_ID;
}

/* ---- By time ---- */

typedef struct time_digits {
    char text[TIME_SIZE + 16];
} time_digits;

/* The time in its name, unless that is after the file was written: then its writer's clock is ahead. */
static time_digits time_of(const event_file *file)
{
    time_digits time;
    struct tm parts = {0};
    gmtime_r(&(time_t){file->written_ms / 1000}, &parts);
    const size_t size = strftime(time.text, sizeof(time.text), "%Y%m%d%H%M%S", &parts);
    snprintf(time.text + size, sizeof(time.text) - size, "%03" PRId64, file->written_ms % 1000);
    if (file->written_ms <= 0 || strncmp(file->name.text + TIME_AT, time.text, TIME_SIZE) < 0)
        snprintf(time.text, sizeof(time.text), "%.*s", TIME_SIZE, file->name.text + TIME_AT);
    return time;
}

static int compare_times(const event_file *left, const event_file *right)
{
    const int order = strcmp(time_of(left).text, time_of(right).text);
    return order ? order : (left->written_ms > right->written_ms) - (left->written_ms < right->written_ms);
}

static int compare_files(const void *left_at, const void *right_at)
{
    const event_file *left = *(event_file *const *)left_at;
    const event_file *right = *(event_file *const *)right_at;
    const int order = compare_times(left, right);
    return order ? order : strcmp(left->name.text, right->name.text);
}

/* ---- By id ---- */

/* An id that comes twice, or falls far or late, may be one of a metastore that has started over. */
static bool is_of_same_stream(const event_file *file, const event_file *ahead)
{
    return file->id != NO_ID && file->id != ahead->id && ahead->id - file->id <= FURTHEST_ID &&
           file->written_ms <= ahead->written_ms + SLACK_MS;
}

/* An insertion sort, as the files are nearly in order. No file passes one that its id could not place. */
static void sort_by_id(event_file **files, size_t count)
{
    for (size_t first = 0, next = 0; next < count; next++) {
        event_file *file = files[next];
        size_t place = next;
        while (place > first && files[place - 1]->id > file->id && is_of_same_stream(file, files[place - 1]))
            place--;
        if (place > first && files[place - 1]->id >= file->id)
            first = place = next;
        memmove((void *)&files[place + 1], (void *)&files[place], (next - place) * sizeof(*files));
        files[place] = file;
    }
}

static bool surely_follows(const event_file *file, const event_file *ahead)
{
    if (file->id != NO_ID && ahead->id != NO_ID && file->id != ahead->id)
        return true;
    return file->written_ms + SLACK_MS >= ahead->written_ms && compare_times(ahead, file) != 0;
}

bool order_files(event_file **files, size_t count)
{
    if (count > 1)
        qsort((void *)files, count, sizeof(*files), compare_files);
    sort_by_id(files, count);
    for (size_t i = 1; i < count; i++)
        if (!surely_follows(files[i], files[i - 1]))
            return false;
    return true;
}
