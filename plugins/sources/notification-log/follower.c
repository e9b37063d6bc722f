/* The source that follows Hive's notification log, and notices where it has lost events or started over. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/bounds.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/text.h"
#include "sources/notification-log/cursor.h"
#include "sources/notification-log/listener.h"

enum {
    FIRST_PAGE_EVENTS = 16,
    MOST_PAGE_EVENTS = 1000,
    LONGEST_REVIEW_PAUSE_MS = 5000,
};

typedef enum start {
    STARTED,
    START_AT_OLDEST,
    START_AT_CURSOR, /* whose window is still to be recalled */
} start;

typedef struct follower {
    const hcs_host *host;
    event_log *log;
    listener_watch *watch;
    cursor cursor;
    cursor_text position; /* the last that was sought or emitted; empty before the first */
    start start;
    bool behind;
    bool is_resuming;   /* no page has been read since seek() */
    bool can_reconcile; /* the pipeline has a `metastore` block */
    uint32_t page_events;
    int64_t active_at_ms; /* when an event last came */
    int64_t review_at_ms; /* when to look for late twins, even if no id has been given out */
    int64_t poll_ms;
    int64_t poll_at_ms;
    uint32_t new_sinks_start; /* HCS_START_* */
    cursor_text head_position;
    map *changed_at; /* while ids repeat: each table's latest event time, as an int64_t */
} follower;

/* ---- Reading --------------------------------------------------------------------------------------- */

static hcs_status read_newest(follower *self, int64_t *id)
{
    const hcs_status status = self->log->newest(self->log, id);
    return status == HCS_OK && *id == 0 ? listener_watch_look(self->watch) : status;
}

static hcs_status read_page(follower *self, int64_t after, uint32_t count, page **events)
{
    mem_free(*events);
    *events = mem_new(self, page);
    return self->log->read(self->log, after, count, *events);
}

/* Reads what the log has of the WINDOW_IDS up to `id`. If that is too much for one page, it gives none. */
static hcs_status read_window(follower *self, int64_t id, page **recent)
{
    const hcs_status status = read_page(self, id > WINDOW_IDS ? id - WINDOW_IDS : 0, 2 * WINDOW_IDS, recent);
    const page *got = *recent;
    if (got->too_large || (got->count && got->events[got->count - 1].id < id)) {
        mem_free(got);
        *recent = NULL;
    }
    return status;
}

static hcs_status begin(follower *self, int64_t newest)
{
    AUTO_FREE page *events = NULL;
    hcs_status status;
    if (self->start == START_AT_CURSOR) {
        status = read_window(self, self->cursor.id, &events);
        if (status == HCS_OK && events)
            cursor_recall(&self->cursor, events);
    } else {
        status = read_page(self, 0, 1, &events);
        self->cursor = cursor_at(events->count ? events->events[0].id - 1 : events->too_large ? 0 : newest);
    }
    if (status == HCS_OK)
        self->start = STARTED;
    return status;
}

/* Thrift takes a count and no size, so the count follows the sizes that the last page had. */
static void adjust_page_size(follower *self, const page *events)
{
    size_t bytes = 1;
    for (size_t i = 0; i < events->count; i++)
        bytes += events->events[i].message_size;
    if (bytes > PAGE_BYTES)
        self->page_events = (uint32_t)(events->count * PAGE_BYTES / bytes + 1);
    else if (bytes < PAGE_BYTES / 2 && events->count >= self->page_events)
        self->page_events *= 2;
    self->page_events = MIN(self->page_events, MOST_PAGE_EVENTS);
}

/* The page begins with the last `overlap` ids again, unless their size forbids that. */
static hcs_status read_on(follower *self, int64_t *overlap, uint32_t limit, page **events)
{
    for (;;) {
        const int64_t after = cursor_look_back(&self->cursor, *overlap);
        const uint32_t again =
            after < self->cursor.id ? (uint32_t)(self->cursor.id - after) + self->cursor.twins : 0;
        const uint32_t wanted = MIN(self->page_events, limit);
        const hcs_status status = read_page(self, after, again + wanted, events);
        if (status != HCS_OK || !(*events)->too_large)
            return status;
        if (wanted > 1)
            self->page_events = (wanted + 3) / 4;
        else if (again > 0)
            *overlap = 0;
        else
            return HCS_OK;
    }
}

/* ---- Emitting -------------------------------------------------------------------------------------- */

static void emit(follower *self, const event *next)
{
    const bool is_twin = next->id <= self->cursor.id;
    cursor_take(&self->cursor, next);
    const cursor_text version = cursor_version(&self->cursor, is_twin);
    self->position = cursor_position(&self->cursor);
    AUTO_FREE char *origin = mem_format(self, "event %" PRId64, next->id);
    hcs_record record = {
        .size = sizeof(record),
        .format = HCS_FORMAT_MESSAGE,
        .origin = origin,
        .version = version.text,
        .position = self->position.text,
        .sequence = self->cursor.id,
        .time_ms = next->time * 1000,
        .event_type = next->type,
        .message_format = next->format,
        .catalog = next->catalog,
        .database = next->database,
        .table = next->table,
    };
    if (next->message_size > LIMIT_RECORD_BYTES) {
        record.format = HCS_FORMAT_UNREADABLE;
        record.problem = mem_format(origin, "its message of %zu bytes is larger than the limit of %d",
                                    next->message_size, LIMIT_RECORD_BYTES);
    } else {
        record.data = (const uint8_t *)(next->message ? next->message : "");
        record.data_size = next->message_size;
    }
    self->host->emit(self->host, &record);
}

/*
 * A position that does not name its metastore yet may get no event for a long time. So a record that is
 * empty, which the host passes over, carries the fuller position to the sinks.
 */
static void emit_identity(follower *self)
{
    const cursor_text position = cursor_position(&self->cursor);
    if (!*self->position.text || strcmp(position.text, self->position.text) <= 0)
        return;
    self->position = position;
    self->host->emit(self->host, &(hcs_record){.size = sizeof(hcs_record),
                                               .format = HCS_FORMAT_JSON,
                                               .origin = "the metastore's identity",
                                               .position = position.text,
                                               .sequence = self->cursor.id});
}

static void forget_times(follower *self)
{
    mem_free(self->changed_at);
    self->changed_at = map_new(self);
}

/*
 * Where ids were given out twice, a table's later change may have the lower id, so that to follow the ids
 * would leave the table as it used to be. The events' times show that.
 */
static bool keeps_order(follower *self, const event *next)
{
    if (self->cursor.twins == 0 && map_count(self->changed_at) > 0)
        forget_times(self);
    if (self->cursor.twins == 0 || !next->database || !next->table ||
        !text_is_any(next->type, "CREATE_TABLE", "ALTER_TABLE", "DROP_TABLE"))
        return true;
    AUTO_FREE char *name = mem_format(self, "%s.%s", next->database, next->table);
    if (!map_has(self->changed_at, name))
        map_put(self->changed_at, name, mem_new(self->changed_at, int64_t));
    int64_t *latest = map_get(self->changed_at, name);
    if (next->time < *latest) {
        self->host->fail(self->host, HCS_OK,
                         "the notification log has given out ids a second time, and its event %" PRId64
                         " is older than the one before it on %s",
                         next->id, name);
        return false;
    }
    *latest = next->time;
    return true;
}

/* Stops at the limit, or before a hole. False if it stopped before an event that is out of order. */
static bool emit_page(follower *self, const page *events, uint32_t limit, uint32_t *emitted)
{
    *emitted = 0;
    for (size_t i = 0; i < events->count && *emitted < limit; i++) {
        const event *next = &events->events[i];
        if (next->id > self->cursor.id && next->id - self->cursor.id > 1)
            break;
        if (!cursor_is_new(&self->cursor, next))
            continue;
        if (!keeps_order(self, next))
            return false;
        emit(self, next);
        ++*emitted;
    }
    return true;
}

/* ---- Gaps ------------------------------------------------------------------------------------------ */

/*
 * With the event that was read last gone from the log, only the identity vouches for the metastore. It does
 * not if there is none, or if the warehouse has moved, since a copy of a metastore's database keeps the UUID.
 */
static bool may_be_another(const follower *self, cursor_standing standing)
{
    const identity known = self->cursor.metastore;
    const identity current = self->log->identity;
    if (standing != CURSOR_UNCONFIRMED)
        return false;
    if (!current.uuid && !current.warehouse)
        return self->is_resuming && self->cursor.mark;
    return known.warehouse && current.warehouse && known.warehouse != current.warehouse;
}

/* The commit of a late twin sets the newest id back a little, but leaves the events that were read. */
static bool started_over(follower *self, cursor_standing standing, int64_t newest)
{
    const hcs_host *host = self->host;
    const int64_t id = self->cursor.id;
    /* A mere doubt is worth a reconcile, but not a stop. */
    const bool is_in_doubt = self->can_reconcile && may_be_another(self, standing);
    self->is_resuming = false;
    if (!cursor_identify(&self->cursor, self->log->identity, standing))
        host->fail(host, HCS_OK,
                   "the notification log is another metastore's: event %" PRId64
                   " was read from one with another UUID or warehouse, and this one's newest is %" PRId64,
                   id, newest);
    else if (newest < id && (standing != CURSOR_CONFIRMED || newest < id - WINDOW_IDS))
        host->fail(host, HCS_OK,
                   "the notification log went backwards: event %" PRId64
                   " was read, but its newest is now %" PRId64,
                   id, newest);
    else if (standing == CURSOR_CONTRADICTED)
        host->fail(host, HCS_OK,
                   "the notification log started over: its event %" PRId64
                   " is not the one that was read, and its newest is %" PRId64,
                   id, newest);
    else if (is_in_doubt)
        host->fail(host, HCS_OK,
                   "the notification log may be another metastore's: it no longer has event %" PRId64
                   ", which was read last, and its warehouse is another or cannot be read",
                   id);
    else
        return false;
    return true;
}

/*
 * A twin that is committed too late for the window also sets the newest id back, so that each id after its
 * own is given out again. That shows as a new twin at the start of the window, with a pair just below it.
 */
static hcs_status find_lost_twins(follower *self, const page *events, bool *are_lost)
{
    const int64_t floor = self->cursor.floor;
    *are_lost = false;
    if (floor == 0 || !cursor_has_new_twin(&self->cursor, events, floor + 1))
        return HCS_OK;
    AUTO_FREE page *below = NULL;
    const hcs_status status = read_page(self, floor - 1, 2, &below);
    *are_lost = status == HCS_OK && below->count >= 2 && below->events[1].id == floor;
    if (*are_lost)
        self->host->fail(self->host, HCS_OK,
                         "the notification log has given out ids a second time, from %" PRId64
                         " or before, after event %" PRId64 " was read",
                         floor, self->cursor.id);
    return status;
}

/* `events` is all that follows the cursor. It was read after `newest`, so no commit can have come between. */
static void report_gap(const follower *self, const page *events, int64_t newest)
{
    const hcs_host *host = self->host;
    const int64_t id = self->cursor.id;
    if (events->too_large)
        host->fail(host, HCS_OK, "the event after %" PRId64 " is too large to be read from the metastore",
                   id);
    else
        host->fail(host, HCS_OK,
                   "the notification log has lost events that were not read: the last one read is %" PRId64
                   ", and %s %" PRId64,
                   id, events->count ? "the next that it has is" : "it has none of those up to",
                   events->count ? events->events[0].id : newest);
}

/* Reads one page and emits what is new in it, or says through `state` why that cannot be done. */
static hcs_status advance(follower *self, int64_t newest, uint32_t limit, page **events, uint32_t *state)
{
    /* Twins come late only at the head of the log. Further back, a page may still end between two. */
    for (int64_t overlap = self->behind ? 1 : WINDOW_IDS;; overlap = 0) {
        bool has_lost_twins = false;
        hcs_status status = read_on(self, &overlap, limit, events);
        if (status == HCS_OK)
            status = find_lost_twins(self, *events, &has_lost_twins);
        if (status != HCS_OK)
            return status;
        if (started_over(self, cursor_begin_page(&self->cursor, *events), newest) || has_lost_twins) {
            /* To read a restored log again from its oldest event would repeat its drops, so with nothing to
             * reconcile from it is a gap, which stops the pipeline. */
            *state = self->can_reconcile ? HCS_POLL_RESET : HCS_POLL_GAP;
            return HCS_OK;
        }
        uint32_t emitted;
        if (!emit_page(self, *events, limit, &emitted)) {
            *state = HCS_POLL_GAP;
            return HCS_OK;
        }
        if (emitted > 0) {
            self->active_at_ms = clock_steady_ms();
            self->behind = self->cursor.id < newest;
            /* A page that is full may have ended just before a twin. */
            if (self->behind || emitted >= MIN(self->page_events, limit))
                *state = HCS_POLL_MORE;
            adjust_page_size(self, *events);
            return HCS_OK;
        }
        self->behind = false;
        if (self->cursor.id >= newest) {
            emit_identity(self);
            return HCS_OK;
        }
        if (overlap == 0) {
            report_gap(self, *events, newest);
            *state = HCS_POLL_GAP;
            return HCS_OK;
        }
    }
}

/* One poll, which never waits. */
static hcs_status step(follower *self, uint32_t limit, uint32_t *state)
{
    *state = HCS_POLL_CAUGHT_UP;
    int64_t newest;
    hcs_status status = read_newest(self, &newest);
    if (status == HCS_OK && self->start != STARTED)
        status = begin(self, newest);
    const int64_t now = clock_steady_ms();
    if (status != HCS_OK || (newest == self->cursor.id && now < self->review_at_ms))
        return status;

    AUTO_FREE page *events = NULL;
    status = advance(self, newest, limit, &events, state);
    /* Before Hive 4 a page costs a scan of the whole log, so the longer it is quiet, the less it is read. */
    const int64_t quiet_ms = now - self->active_at_ms;
    self->review_at_ms = now + MIN(quiet_ms, LONGEST_REVIEW_PAUSE_MS);
    return status;
}

/* ---- The source ------------------------------------------------------------------------------------ */

static hcs_status poll_log(void *instance, uint32_t limit, uint32_t wait_ms, uint32_t *state)
{
    follower *self = instance;
    const int64_t due_in_ms = self->poll_at_ms - clock_steady_ms();
    if (limit == 0 || due_in_ms > wait_ms) {
        clock_sleep(self->host->stop_fd, wait_ms);
        *state = due_in_ms > 0 ? HCS_POLL_CAUGHT_UP : HCS_POLL_IDLE;
        return HCS_OK;
    }
    if (due_in_ms > 0)
        clock_sleep(self->host->stop_fd, due_in_ms);
    const hcs_status status = step(self, limit, state);
    if (status == HCS_OK && *state == HCS_POLL_CAUGHT_UP)
        self->poll_at_ms = clock_steady_ms() + self->poll_ms;
    return status;
}

static hcs_status seek(void *instance, const char *position)
{
    follower *self = instance;
    self->start = position ? START_AT_CURSOR : START_AT_OLDEST;
    self->cursor = cursor_at(0);
    self->behind = false;
    self->is_resuming = true;
    forget_times(self);
    self->active_at_ms = clock_steady_ms();
    self->review_at_ms = self->poll_at_ms = 0;
    if (position && !cursor_parse(&self->cursor, position))
        return self->host->fail(self->host, HCS_FATAL, "the stored position \"%s\" is damaged", position);
    self->position = position ? cursor_position(&self->cursor) : (cursor_text){""};
    return HCS_OK;
}

static hcs_status head(void *instance, hcs_head *out)
{
    follower *self = instance;
    int64_t id = 0;
    AUTO_FREE page *recent = NULL;
    hcs_status status = read_newest(self, &id);
    if (status == HCS_OK)
        status = read_window(self, id, &recent);
    cursor newest = recent ? cursor_past(id, recent) : cursor_at(id);
    newest.metastore = self->log->identity;
    self->head_position = cursor_position(&newest);
    out->stream = "notification-log";
    out->position = self->head_position.text;
    out->sequence = newest.id;
    out->start = self->new_sinks_start;
    return status;
}

/* In the order of HCS_START_*. */
static const char *const starts[] = {"snapshot", "earliest", "latest", NULL};

static const hcs_option options[] = {
    {.name = "start",
     .type = HCS_OPTION_CHOICE,
     .help = "where a new sink begins; by default snapshot with a metastore block, else earliest",
     .choices = starts},
    {.name = "poll",
     .type = HCS_OPTION_DURATION,
     .flags = HCS_OPTION_POSITIVE,
     .fallback = "100ms",
     .help = "the pause between polls, once caught up"},
    {.name = "odbc",
     .flags = HCS_OPTION_SECRET,
     .help = "a connection string: read the metastore's own database instead of calling it"},
    {.name = "timeout",
     .type = HCS_OPTION_DURATION,
     .flags = HCS_OPTION_POSITIVE,
     .fallback = "60s",
     .help = "with odbc: how long connecting, or one query, may take"},
    {0},
};

static hcs_status check(const hcs_host *host, const hcs_setup *setup)
{
    const hcs_setting *first = host->setting(setup->options, "start");
    const hcs_setting *timeout = host->setting(setup->options, "timeout");
    const bool has_odbc = host->setting(setup->options, "odbc")->text;
    if (!setup->metastore && !has_odbc)
        return host->reject(host, setup->options, "needs the pipeline's `metastore` block, or `odbc`");
    if (!has_odbc && !metastore_can_read(host, setup->metastore))
        return host->reject(host, setup->options,
                            "the `metastore` block is of a type that gives no way to Hive's log; leave out "
                            "its `type`, or set `odbc`");
    if (!setup->metastore && first->text && first->number == HCS_START_SNAPSHOT)
        return host->reject(host, first, "a snapshot needs the pipeline's `metastore` block");
    if (timeout->line && !has_odbc)
        return host->reject(host, timeout, "is for `odbc`; the `metastore` block has its own");
    return HCS_OK;
}

static hcs_status open_log(follower *self, const hcs_setup *setup)
{
    const hcs_host *host = self->host;
    if (!host->setting(setup->options, "odbc")->text)
        return thrift_log_open(self, host, setup->metastore, &self->log);
#ifdef HAVE_ODBC
    return odbc_log_open(self, host, setup->options, &self->log);
#else
    return host->fail(host, HCS_FATAL, "this build cannot use `odbc`: install unixodbc-dev, and build again");
#endif
}

static hcs_status open_source(const hcs_host *host, const hcs_setup *setup, void **instance)
{
    const hcs_setting *first = host->setting(setup->options, "start");
    const uint32_t usual = setup->metastore ? HCS_START_SNAPSHOT : HCS_START_EARLIEST;
    follower *self = *instance = mem_new(NULL, follower);
    *self = (follower){
        .host = host,
        .start = START_AT_OLDEST,
        .changed_at = map_new(self),
        .can_reconcile = setup->metastore != NULL,
        .page_events = FIRST_PAGE_EVENTS,
        .poll_ms = host->setting(setup->options, "poll")->number,
        .new_sinks_start = first->text ? (uint32_t)first->number : usual,
    };
    const hcs_status status = open_log(self, setup);
    if (status != HCS_OK)
        return status;
    self->watch = listener_watch_new(self, host, setup, self->log);
    int64_t newest;
    return setup->mode == HCS_MODE_CHECK ? read_newest(self, &newest) : HCS_OK;
}

const hcs_plugin *hcs_plugin_entry(void)
{
    static const hcs_source calls = {.size = sizeof(calls), .poll = poll_log, .seek = seek, .head = head};
    static const hcs_plugin plugin = {
        .size = sizeof(plugin),
        .revision = HCS_REVISION,
        .name = "notification-log",
        .summary = "follows the events of Hive's DbNotificationListener",
        .options = options,
        .check = check,
        .open = open_source,
        .close = mem_close,
        .source = &calls,
    };
    return &plugin;
}
