/*
 * Reads a nested value as the server printed it. Hive's print resembles JSON, but keys, NaN and intervals
 * have no quotes, and it is in the layout of layout.h. This file knows nothing of PostgreSQL, and allocates
 * nothing.
 */
#ifndef HCATSYNC_FDW_VALUES_PRINTED_H
#define HCATSYNC_FDW_VALUES_PRINTED_H

#include <stddef.h>

#include "layout.h"

typedef enum token_kind {
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_KEY, /* of a map; also a field's name and a union's tag, as strings */
    TOKEN_SCALAR,
    TOKEN_NULL,
} token_kind;

typedef struct token {
    token_kind kind;
    const hcs_type *type;
    /* Of a key or a scalar: */
    layout layout;
    const char *text; /* without quotes and escapes, and not checked against the type */
    size_t size;
} token;

typedef enum printed_result {
    PRINTED_OK,
    PRINTED_MALFORMED,
    PRINTED_NULL_KEY,
    PRINTED_TOO_LONG,  /* more elements than were unrolled */
    PRINTED_AMBIGUOUS, /* a job's file may have changed it */
    PRINTED_NOT_UTF8,
    PRINTED_PERHAPS_NOT_UTF8, /* it has U+FFFD, and nothing tells whether Hive put that there */
} printed_result;

typedef struct printed_reader {
    const hcs_type *type; /* which has no layout_obstacle() */
    bool is_on_spark;     /* then the text is what to_json() gives of the layout */
    void (*take)(void *context, const token *taken);
    void *context;
} printed_reader;

/* Overwrites `text`. After a failure, the tokens that were taken are worthless. */
printed_result printed_read(const printed_reader *reader, char *text, size_t size);

#endif
