/* Reads the files that a scan has found, and waits a bounded time for one that is cut off or unreadable. */
#include "event_files.h"

#include <string.h>
#include <sys/param.h>

#include "base/bounds.h"
#include "base/clock.h"
#include "base/text.h"

enum {
    RUN_FILES = 2000,
    RUN_BYTES = 8 << 20,
    WORK_MS = 500, /* it returns after this long, so that receipts get their turn */
    RETRY_MS = 1000
};

struct read_ahead {
    const spool *from;

    scan *queue;
    size_t read; /* of the queue */
    bool needs_scan;
    bool has_warned_of_case;
    int64_t scanned_at_ms;
    int64_t look_at_ms;   /* no scan, and no second look at a file, before this time */
    event_name last_read; /* a dry run deletes nothing, so its scans begin after this name */

    bool was_cut_off;         /* the next file of the queue, at an earlier look */
    bool has_failed;          /* the next file of the queue, while the storage worked */
    int64_t failing_since_ms; /* when the first file of this scan did so; 0 if none has */

    event_file *run[RUN_FILES];
    size_t run_count;
    size_t run_bytes;
    size_t taken; /* of the run */
    bool is_ready;
    bool is_in_doubt;
};

read_ahead *read_ahead_new(const void *owner, const spool *from)
{
    read_ahead *self = mem_new(owner, read_ahead);
    self->from = from;
    self->queue = mem_new(self, scan);
    self->needs_scan = true;
    return self;
}

static bool queue_is_empty(const read_ahead *self)
{
    return self->read == self->queue->count;
}

static bool is_waiting(const read_ahead *self)
{
    return clock_steady_ms() < self->look_at_ms;
}

/* ---- One file ---- */

/*
 * Finds the event's id, or waits for a file that is cut off. The wait counts from the scan, so that many such
 * files cost one wait, and no other machine's clock matters.
 */
static void examine(read_ahead *self, event_file *file)
{
    const buffer *content = &file->content;
    const size_t bom = text_bom_size(content->data, content->size);
    AUTO_FREE const json *tree = json_parse(NULL, content->data + bom, content->size - bom, &(errbuf){0});
    file->id = order_id_of(tree);
    const bool ends_in_bom = content->size < 3 && memcmp(content->data, "\xEF\xBB", content->size) == 0;
    if (tree || !(ends_in_bom || json_is_cut_off(content->data + bom, content->size - bom)))
        return;
    self->was_cut_off = true;
    if (clock_steady_ms() < self->scanned_at_ms + self->from->patience_ms)
        self->look_at_ms = clock_steady_ms() + REREAD_MS;
    else
        file->problem = mem_format(file, "the file is %s, and was not completed within wait_for_writer",
                                   content->size ? "cut off" : "empty");
}

/* For a file that fails while the storage works, as one with a lost block does. It gets two tries or more. */
static void retry_or_give_up(read_ahead *self, event_file *file, const errbuf *error)
{
    const hcs_host *host = self->from->host;
    const int64_t now = clock_steady_ms();
    if (!self->failing_since_ms)
        self->failing_since_ms = now;
    const int64_t left_ms = self->failing_since_ms + self->from->patience_ms - now;
    if (!self->has_failed)
        host->log(host, HCS_LOG_WARN, "%s; trying again", error->text);
    if (self->has_failed && left_ms <= 0)
        file->problem = mem_text(file, error->text);
    else
        self->look_at_ms = now + MAX(REREAD_MS, MIN(left_ms, RETRY_MS));
    self->has_failed = true;
}

/*
 * It asks for a writer first, since one that closes the file after the read may have added to it. A file that
 * was cut off counts as open in any case, since its writer may open it again between the two calls.
 */
static file_result read_file(read_ahead *self, event_file *file, errbuf *error)
{
    const spool *from = self->from;
    file_result result =
        from->consumes ? folder_is_open(from->place, file->name.text, &file->is_open, error) : FILE_OK;
    file->is_open |= from->consumes && self->was_cut_off;
    if (result == FILE_OK)
        result = folder_read(from->place, file->name.text, LIMIT_RECORD_BYTES, &file->content, error);

    if (result == FILE_OK)
        examine(self, file);
    else if (result == FILE_DENIED || result == FILE_TOO_LARGE)
        file->problem = mem_text(file, error->text);
    else if (result != FILE_MISSING && access_is_working(from))
        retry_or_give_up(self, file, error);
    else
        return result;
    return FILE_OK;
}

/* Adds the next file of the queue to the run, unless it is gone or must be waited for. */
static file_result read_next(read_ahead *self, errbuf *error)
{
    const listed_file *listed = &self->queue->files[self->read];
    event_file *file = mem_new(self, event_file);
    *file = (event_file){listed->name, listed->written_ms, buffer_new(file), .id = NO_ID};
    const int64_t look_at_ms = self->look_at_ms;
    const file_result result = read_file(self, file, error);
    const bool is_outage = result != FILE_OK && result != FILE_MISSING;
    if (is_outage) {
        self->has_failed = false;
        self->failing_since_ms = 0;
    }
    if (is_outage || self->look_at_ms != look_at_ms) {
        mem_free(file);
        return result;
    }

    self->read++;
    self->was_cut_off = self->has_failed = false;
    if (!self->from->consumes)
        self->last_read = file->name;
    if (result == FILE_OK) {
        self->run[self->run_count++] = file;
        self->run_bytes += file->content.size;
    } else {
        mem_free(file);
    }
    return FILE_OK;
}

/* ---- Runs ---- */

static file_result rescan(read_ahead *self, const map *skip, errbuf *error)
{
    const hcs_host *host = self->from->host;
    mem_free(self->queue);
    self->read = 0;
    const file_result result =
        scan_folder(self, self->from->place, self->last_read.text, skip, &self->queue, error);
    self->needs_scan = result != FILE_OK;
    self->scanned_at_ms = clock_steady_ms();
    self->failing_since_ms = 0;
    if (*self->queue->miscased.text && !self->has_warned_of_case) {
        host->log(host, HCS_LOG_WARN,
                  "%s is left alone, as are others like it: an event file's name has DDL in upper case, and "
                  "its UUID and .json in lower case",
                  self->queue->miscased.text);
        self->has_warned_of_case = true;
    }
    return result;
}

static bool can_add_to_run(const read_ahead *self)
{
    return !queue_is_empty(self) && !is_waiting(self) && self->run_count < RUN_FILES &&
           self->run_bytes < RUN_BYTES;
}

file_result read_ahead_work(read_ahead *self, const map *skip, uint32_t wait_ms, errbuf *error)
{
    if (self->is_ready)
        return FILE_OK;
    if (is_waiting(self) && !self->run_count) {
        clock_sleep(self->from->host->stop_fd, MIN(self->look_at_ms - clock_steady_ms(), (int64_t)wait_ms));
        return FILE_OK;
    }
    file_result result = queue_is_empty(self) ? rescan(self, skip, error) : FILE_OK;
    const int64_t deadline = clock_steady_ms() + WORK_MS;
    while (result == FILE_OK && can_add_to_run(self) && clock_steady_ms() < deadline)
        result = read_next(self, error);

    if (self->run_count && (result != FILE_OK || !can_add_to_run(self))) {
        self->is_in_doubt |= !order_files(self->run, self->run_count);
        self->is_ready = true;
    }
    if (result == FILE_OK && queue_is_empty(self) && !self->queue->beyond && !self->needs_scan)
        self->look_at_ms = self->scanned_at_ms + self->from->poll_ms;
    return result;
}

event_file *read_ahead_take(read_ahead *self)
{
    if (!self->is_ready)
        return NULL;
    event_file *file = self->run[self->taken++];
    if (self->taken == self->run_count) {
        self->taken = self->run_count = self->run_bytes = 0;
        self->is_ready = false;
    }
    return file;
}

bool read_ahead_take_doubt(read_ahead *self)
{
    if (self->is_ready || !self->is_in_doubt)
        return false;
    self->is_in_doubt = false;
    return true;
}

void read_ahead_look_again(read_ahead *self)
{
    self->needs_scan = true;
    self->look_at_ms = 0;
}

uint32_t read_ahead_state(const read_ahead *self)
{
    if (self->run_count || self->is_in_doubt)
        return HCS_POLL_MORE;
    if (!queue_is_empty(self))
        return is_waiting(self) ? HCS_POLL_IDLE : HCS_POLL_MORE;
    return self->queue->beyond ? HCS_POLL_MORE : self->needs_scan ? HCS_POLL_IDLE : HCS_POLL_CAUGHT_UP;
}
