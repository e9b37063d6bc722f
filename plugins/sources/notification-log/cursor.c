#include "sources/notification-log/cursor.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

uint32_t checksum_of(const char *text)
{
    if (!text || !*text)
        return 0;
    const uint32_t sum = (uint32_t)crc32_z(0, (const Bytef *)text, strlen(text));
    return sum ? sum : 1;
}

/* Leaves the message out. Thrift and ODBC give the same, so that one can follow the other. */
static uint32_t mark_of(const event *marked)
{
    AUTO_FREE char *text =
        mem_format(NULL, "%" PRId64 " %s %s %s", marked->time, marked->type ? marked->type : "",
                   marked->database ? marked->database : "", marked->table ? marked->table : "");
    return checksum_of(text);
}

cursor cursor_at(int64_t id)
{
    return (cursor){.id = id, .floor = id};
}

bool cursor_parse(cursor *self, const char *position)
{
    char *end;
    *self = cursor_at(strtoll(position, &end, 10));
    uint32_t *const parts[] = {&self->twins, &self->mark, &self->metastore.uuid, &self->metastore.warehouse};
    for (size_t i = 0; i < COUNT_OF(parts) && *end == '.'; i++)
        *parts[i] = (uint32_t)strtoul(end + 1, &end, i == 0 ? 10 : 16);
    return self->id >= 0 && strcmp(cursor_position(self).text, position) == 0;
}

cursor_text cursor_position(const cursor *self)
{
    cursor_text out;
    const int size = snprintf(out.text, sizeof(out.text), "%020" PRId64 ".%03" PRIu32 ".%08" PRIx32, self->id,
                              self->twins, self->mark);
    if (self->metastore.uuid || self->metastore.warehouse)
        snprintf(out.text + size, sizeof(out.text) - (size_t)size, ".%08" PRIx32 ".%08" PRIx32,
                 self->metastore.uuid, self->metastore.warehouse);
    return out;
}

cursor_text cursor_version(const cursor *self, bool is_twin)
{
    cursor_text out;
    const int size = snprintf(out.text, sizeof(out.text), "event:%020" PRId64, self->id);
    if (is_twin)
        snprintf(out.text + size, sizeof(out.text) - (size_t)size, ".%03" PRIu32, self->twins);
    return out;
}

bool cursor_identify(cursor *self, identity current, cursor_standing standing)
{
    identity *known = &self->metastore;
    const bool has_moved = known->warehouse && current.warehouse && known->warehouse != current.warehouse;
    /* A warehouse can move, so the very event that was read last counts for more. */
    if (known->uuid && current.uuid ? known->uuid != current.uuid : has_moved && standing != CURSOR_CONFIRMED)
        return false;
    known->uuid = current.uuid ? current.uuid : known->uuid;
    known->warehouse = current.warehouse ? current.warehouse : known->warehouse;
    return true;
}

int64_t cursor_look_back(const cursor *self, int64_t ids)
{
    return self->id - ids > self->floor ? self->id - ids : self->floor;
}

static uint32_t count_at(const cursor *self, int64_t id, uint32_t among)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < among; i++)
        count += self->window[i].id == id;
    return count;
}

static uint32_t count_twins(const cursor *self)
{
    uint32_t twins = 0;
    for (uint32_t i = 0; i < self->window_size; i++)
        twins += count_at(self, self->window[i].id, i) > 0;
    return twins;
}

static void forget(cursor *self, uint32_t index)
{
    self->window_size--;
    memmove(&self->window[index], &self->window[index + 1], (self->window_size - index) * sizeof(sighting));
}

static void raise_floor(cursor *self, int64_t floor)
{
    if (floor > self->floor)
        self->floor = floor;
    for (uint32_t i = self->window_size; i-- > 0;)
        if (self->window[i].id <= self->floor)
            forget(self, i);
}

static void remember(cursor *self, const event *seen)
{
    if (self->window_size == WINDOW_EVENTS)
        raise_floor(self, self->window[0].id);
    assert(self->window_size < WINDOW_EVENTS);
    self->window[self->window_size++] = (sighting){seen->id, mark_of(seen), .matched = true};
}

/* Where the log has more twins than the position counts, the last of them came after it. */
static void forget_late_twins(cursor *self)
{
    uint32_t own = 0;
    while (own < self->window_size &&
           (self->window[own].id != self->id || self->window[own].mark != self->mark))
        own++;
    for (uint32_t i = self->window_size; i-- > 0 && count_twins(self) > self->twins;)
        if (i != own && count_at(self, self->window[i].id, self->window_size) > 1)
            forget(self, i);
}

void cursor_recall(cursor *self, const page *recent)
{
    self->floor = self->id > WINDOW_IDS ? self->id - WINDOW_IDS : 0;
    self->window_size = 0;
    for (size_t i = 0; i < recent->count && recent->events[i].id <= self->id; i++)
        remember(self, &recent->events[i]);
    forget_late_twins(self);
}

cursor cursor_past(int64_t id, const page *recent)
{
    cursor self = {.id = id, .twins = WINDOW_EVENTS};
    cursor_recall(&self, recent);
    self.twins = count_twins(&self);
    for (uint32_t i = 0; i < self.window_size && !self.mark; i++)
        if (self.window[i].id == id)
            self.mark = self.window[i].mark;
    return self;
}

cursor_standing cursor_begin_page(cursor *self, const page *events)
{
    for (uint32_t i = 0; i < self->window_size; i++)
        self->window[i].matched = false;
    cursor_standing standing = CURSOR_UNCONFIRMED;
    for (size_t i = 0; self->mark && i < events->count && standing != CURSOR_CONFIRMED; i++)
        if (events->events[i].id == self->id)
            standing = mark_of(&events->events[i]) == self->mark ? CURSOR_CONFIRMED : CURSOR_CONTRADICTED;
    return standing;
}

bool cursor_is_new(cursor *self, const event *next)
{
    if (next->id <= self->floor || next->id > self->id)
        return next->id > self->id;
    const uint32_t mark = mark_of(next);
    for (uint32_t i = 0; i < self->window_size; i++) {
        sighting *seen = &self->window[i];
        if (seen->id == next->id && seen->mark == mark && !seen->matched) {
            seen->matched = true;
            return false;
        }
    }
    return true;
}

bool cursor_has_new_twin(const cursor *self, const page *events, int64_t id)
{
    uint32_t logged = 0;
    for (size_t i = 0; i < events->count; i++)
        logged += events->events[i].id == id;
    const uint32_t read = count_at(self, id, self->window_size);
    return read > 0 && logged > read;
}

void cursor_take(cursor *self, const event *taken)
{
    remember(self, taken);
    if (taken->id <= self->id) {
        self->twins++;
        return;
    }
    self->id = taken->id;
    self->mark = mark_of(taken);
    raise_floor(self, self->id - WINDOW_IDS);
    self->twins = count_twins(self);
}
