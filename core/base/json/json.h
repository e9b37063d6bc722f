/* JSON as a tree. Unlike yajl's own, it keeps NULs and numbers whole, and bounds depth and size. */
#ifndef HCATSYNC_BASE_JSON_JSON_H
#define HCATSYNC_BASE_JSON_JSON_H

#include <stdint.h>

#include "base/error.h"

typedef enum json_type {
    JSON_NULL,
    JSON_FALSE,
    JSON_TRUE,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT
} json_type;

typedef struct json {
    json_type type;
    uint32_t size;      /* bytes of `text`, or the count of `items` */
    const char *key;    /* in an object; a NUL in it reads as U+2400 */
    const char *text;   /* a string, which is valid UTF-8 but may hold NULs, or a number as written */
    struct json *items; /* of an array or an object */
} json;

/* Exactly one value. The tree belongs to `owner`; mem_free() of the root frees it. */
const json *json_parse(const void *owner, const void *data, size_t size, errbuf *error);
/* The same, but it passes over comments of both of C's kinds. */
const json *json_parse_commented(const void *owner, const void *data, size_t size, errbuf *error);
/* Whether it is not JSON yet, but more bytes could still make it so. */
bool json_is_cut_off(const void *data, size_t size);
/* For the scanners in this folder: ends and frees a yajl parser, given the status of its last piece. */
struct yajl_handle_t;
bool json_finish(struct yajl_handle_t *parser, int status, errbuf *error);

/* These take NULL, or a value of another type, for "not there". */
const json *json_get(const json *object, const char *key);
const char *json_text(const json *string);
int64_t json_integer(const json *number, int64_t otherwise);
bool json_is(const json *value, json_type type);

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare */
#define JSON_FOREACH(item, container)                                                                        \
    for (const json *item = json_first(container); item; item = json_next(container, item))
/* NOLINTEND(bugprone-macro-parentheses) */

const json *json_first(const json *container);
const json *json_next(const json *container, const json *item);

#endif
