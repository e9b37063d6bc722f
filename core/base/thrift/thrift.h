/* A Thrift value as a tree, whichever protocol it came in. */
#ifndef HCATSYNC_BASE_THRIFT_THRIFT_H
#define HCATSYNC_BASE_THRIFT_THRIFT_H

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

/* The numbers are those of the binary protocol. */
typedef enum thrift_type {
    THRIFT_STOP = 0,
    THRIFT_BOOL = 2,
    THRIFT_BYTE = 3,
    THRIFT_DOUBLE = 4, /* read past, but its value is not kept */
    THRIFT_I16 = 6,
    THRIFT_I32 = 8,
    THRIFT_I64 = 10,
    THRIFT_STRING = 11,
    THRIFT_STRUCT = 12,
    THRIFT_MAP = 13,
    THRIFT_SET = 14,
    THRIFT_LIST = 15,
} thrift_type;

typedef struct thrift {
    uint8_t type;  /* a thrift_type */
    int16_t id;    /* in a struct */
    uint32_t size; /* bytes of `text`, or the count of `items` */
    union {
        int64_t integer;
        const char *text;     /* any bytes, with a NUL after them */
        struct thrift *items; /* fields, elements, or a map's keys and values by turns */
    };
    const uint8_t *raw; /* binary protocol only: the value's own bytes, to pass it on untouched */
    size_t raw_size;
} thrift;

/*
 * Each reads exactly one value, within LIMIT_NESTING and LIMIT_VALUES. The tree belongs to `owner`, and
 * mem_free() of the root frees it. Only `raw` points into `data`.
 */
const thrift *thrift_from_binary(const void *owner, thrift_type type, const void *data, size_t size,
                                 errbuf *error);
/* A struct in TJSONProtocol. A map whose keys are containers, which is not JSON, reads as empty. */
const thrift *thrift_from_json(const void *owner, const void *data, size_t size, errbuf *error);

/* These take NULL, or a value of another type, for "not there". */
bool thrift_is(const thrift *value, thrift_type type);
const thrift *thrift_get(const thrift *structure, int16_t id);
const thrift *thrift_lookup(const thrift *map, const char *key);
const char *thrift_text(const thrift *string);
/* Of a boolean, or an integer of any width. */
int64_t thrift_integer(const thrift *number, int64_t otherwise);
/* How many items THRIFT_FOREACH visits. */
uint32_t thrift_count(const thrift *container);

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare */
#define THRIFT_FOREACH(item, container)                                                                      \
    for (const thrift *item = thrift_first(container); item; item = thrift_next(container, item))
/* NOLINTEND(bugprone-macro-parentheses) */

const thrift *thrift_first(const thrift *container);
const thrift *thrift_next(const thrift *container, const thrift *item);

/* ---- Calls and replies, in the binary protocol ---- */

typedef enum thrift_message_type {
    THRIFT_CALL = 1,
    THRIFT_REPLY = 2,
    THRIFT_EXCEPTION = 3,
    THRIFT_ONEWAY = 4,
} thrift_message_type;

typedef struct thrift_message {
    thrift_message_type type;
    int32_t sequence;
    const char *name;
    const thrift *body; /* a struct */
} thrift_message;

typedef struct thrift_stream {
    /* Waits for at least one byte, and gives as many as have come and fit. 0 is a failure. */
    size_t (*pull)(void *context, void *data, size_t room, errbuf *error);
    void *context;
    size_t max_bytes;  /* of one message */
    size_t max_values; /* in one message; 0 means LIMIT_VALUES */
    bool *too_large;   /* optional: set when one of those two limits refuses a message */
    bool packs_lists;  /* a list of numbers or strings gets no items: see thrift_packed() */
} thrift_stream;

/* Pulls the one message that is due. It holds its own bytes; free it with mem_free(). */
const thrift_message *thrift_read_message(const void *owner, const thrift_stream *stream, errbuf *error);

/* A list of the binary protocol, as it came. All its items are there, and their lengths are right. */
typedef struct thrift_packed_list {
    thrift_type type; /* of the items; THRIFT_STOP if the value is no list */
    uint32_t count;
    const uint8_t *items;
} thrift_packed_list;

thrift_packed_list thrift_packed(const thrift *list);

/*
 * Writes Thrift's binary protocol. Each call takes the field's id, or THRIFT_ITEM in a container and at the
 * top. Only structs are closed: a container ends after the count of items that it was opened with.
 */

enum {
    THRIFT_ITEM = INT16_MIN
};

/* Writes the header and opens the struct of arguments; end it with thrift_close_struct(). */
void thrift_open_message(buffer *out, thrift_message_type type, const char *name, int32_t sequence);
void thrift_open_struct(buffer *out, int16_t id);
void thrift_close_struct(buffer *out);
void thrift_open_list(buffer *out, int16_t id, thrift_type items, uint32_t count);
/* Put its keys and values by turns. */
void thrift_open_map(buffer *out, int16_t id, thrift_type keys, thrift_type values, uint32_t count);

/* A boolean, or an integer of the width that `type` says. */
void thrift_put_integer(buffer *out, int16_t id, thrift_type type, int64_t value);
void thrift_put_string(buffer *out, int16_t id, const void *data, size_t size);
/* NULL leaves the field out. */
void thrift_put_text(buffer *out, int16_t id, const char *text);
void thrift_put_texts(buffer *out, int16_t id, const char *const *texts, uint32_t count);
/* A value that was read from the binary protocol, as it was. */
void thrift_put_raw(buffer *out, int16_t id, const thrift *value);

#endif
