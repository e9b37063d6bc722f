/*
 * How far the log has been read. An id alone cannot say that: before Hive 3, statements that run at once can
 * give one id to two events (twins), and the second may be committed after we have read on. So the cursor
 * remembers the events of the last few ids, and those ids are read again.
 *
 * A position is "ID.TWINS.MARK": the highest id read, how many twins were read among the last WINDOW_IDS, and
 * a checksum of the event at ID, which tells it from its twin, or from the event of a log that started over.
 * If anything is known of the metastore's identity, ".UUID.WAREHOUSE" follows. That comes last, so positions
 * with and without it are in order by strcmp().
 */
#ifndef HCATSYNC_NOTIFICATION_LOG_CURSOR_H
#define HCATSYNC_NOTIFICATION_LOG_CURSOR_H

#include "sources/notification-log/event_log.h"

enum {
    WINDOW_IDS = 8,
    WINDOW_EVENTS = 64,
};

typedef struct sighting {
    int64_t id;
    uint32_t mark;
    bool matched; /* with an event of the page at hand */
} sighting;

typedef struct cursor {
    int64_t id;
    uint32_t twins;
    uint32_t mark; /* 0 if it is not known */
    identity metastore;
    int64_t floor; /* nothing is known of the events up to this id, which all count as read */
    sighting window[WINDOW_EVENTS];
    uint32_t window_size;
} cursor;

typedef struct cursor_text {
    char text[64];
} cursor_text;

cursor cursor_at(int64_t id);
bool cursor_parse(cursor *self, const char *position);
cursor_text cursor_position(const cursor *self);
/* Of the event that was taken last. A twin's is above that of every event before it. */
cursor_text cursor_version(const cursor *self, bool is_twin);

/* The id after which a page must begin in order to hold the last `ids` of the window. */
int64_t cursor_look_back(const cursor *self, int64_t ids);
/* Works out which events a position stood for. The page holds all that the log has of the last WINDOW_IDS. */
void cursor_recall(cursor *self, const page *recent);
/* A cursor that has read everything up to `id`, given such a page. */
cursor cursor_past(int64_t id, const page *recent);

typedef enum cursor_standing {
    CURSOR_CONFIRMED, /* the page holds the event that the cursor is at */
    CURSOR_UNCONFIRMED,
    CURSOR_CONTRADICTED, /* it holds only others under that id */
} cursor_standing;

/* Call it for each page, before cursor_is_new() for each of its events, in order. */
cursor_standing cursor_begin_page(cursor *self, const page *events);
bool cursor_is_new(cursor *self, const event *next);
/* Whether the page has more events under that id of the window than were read, and some were. */
bool cursor_has_new_twin(const cursor *self, const page *events, int64_t id);
/* False if `current` is another metastore. Otherwise the cursor notes what is known of it. */
bool cursor_identify(cursor *self, identity current, cursor_standing standing);
/* Takes a new event: a twin, or one with a higher id. */
void cursor_take(cursor *self, const event *taken);

#endif
