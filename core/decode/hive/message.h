/* A notification's message, kept as it came and unpacked no further than is needed. */
#ifndef HCATSYNC_DECODE_HIVE_MESSAGE_H
#define HCATSYNC_DECODE_HIVE_MESSAGE_H

#include "model/model.h"

enum {
    MAX_NUMBER_BYTES = 24
};

/* The keys of a notification event, in any case and with or without underscores, and of Hive's messages. */
typedef enum outline_key {
    KEY_EVENT_ID,
    KEY_EVENT_TIME,
    KEY_EVENT_TYPE,
    KEY_CATALOG_NAME,
    KEY_DATABASE_NAME,
    KEY_TABLE_NAME,
    KEY_MESSAGE,
    KEY_MESSAGE_FORMAT,

    KEY_SERVICE_PRINCIPAL,
    KEY_TIMESTAMP,
    KEY_DB,
    KEY_TABLE,
    KEY_TABLE_OBJECT,
    KEY_TABLE_BEFORE,
    KEY_TABLE_AFTER,
    KEY_DATABASE_AFTER,
    KEY_FILES,
    KEY_MOVED_DATA, /* any key that only partition, insert and reload messages have */
    KEY_PRIMARY_KEYS,
    KEY_FOREIGN_KEYS,
    KEY_UNIQUE_CONSTRAINTS,
    KEY_NOT_NULL_CONSTRAINTS,
    KEY_CONSTRAINT_NAME,
    KEY_TRUNCATES,
    KEY_TRANSACTIONS, /* an id, or a list of them */
    KEY_WRITE_IDS,
    KEY_OLD_DATABASE, /* these four are Apiary's */
    KEY_OLD_TABLE,
    KEY_LOCATION,
    KEY_OLD_LOCATION,
    KEY_OTHER_OBJECT, /* any key that only messages of no concern have */
    KEY_COUNT,
} outline_key;

/* Each value is JSON as it was written. A null is not there. */
typedef struct outline {
    slice values[KEY_COUNT];
} outline;

/* KEY_COUNT for a key that is none of ours. */
outline_key outline_key_named(slice key);
/* Finds those keys in `text`, as json_outline() does. */
bool outline_read(slice text, outline *out, errbuf *error);
/* Like json_unquote(), for what can only be a string. `what` names it in the error. */
bool outline_text(void *scratch, slice value, const char *what, slice *out, errbuf *error);
/* A whole number from 0 up, in quotes or not. */
bool outline_integer(slice value, int64_t *number);

/* In any case. */
bool slice_is_word(slice text, const char *word);

typedef struct message {
    slice bytes;
    bool is_quoted; /* it is still a JSON string, with its escapes */
    bool says_gzip; /* its format does; the bytes have the last word */
} message;

/* Its bytes, without the quotes around them. */
slice message_inside(const message *self);
/* The same message, without its gzip if it has any. */
bool message_unpack(void *scratch, const message *self, message *out, errbuf *error);
/* The outline points into the message, or into memory that belongs to `scratch`. */
bool message_open(void *scratch, const message *self, outline *out, errbuf *error);
/* Outlines only the members before the first table object. False if that is not quickly done. */
bool message_peek(void *scratch, const message *self, outline *out);
/* True only if it can be seen at a glance. */
bool message_lists_no_partitions(const message *self);

#endif
