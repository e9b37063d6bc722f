/*
 * How a nested value is taken apart in a select list, so that Hive's print of it says all. Hive loses values
 * in three ways:
 *
 * - It prints binary as if it were text, and a timestamp with local time zone without its offset.
 * - It prints U+FFFD for bytes of a string that are not UTF-8.
 * - A job leaves its result in a delimited file. There [""] looks like [], and [null] like null.
 *
 * HiveQL can reach the fields of a struct, but has no way to apply a function to each element of an array.
 * Spark has one, and needs it, since its to_json() also prints U+FFFD, and a date that is a key as a number.
 *
 * This file knows nothing of PostgreSQL.
 */
#ifndef HCATSYNC_FDW_VALUES_LAYOUT_H
#define HCATSYNC_FDW_VALUES_LAYOUT_H

#include <hcatsync/plugin.h>
#include <stdbool.h>

typedef enum layout {
    LAYOUT_PLAIN,    /* x */
    LAYOUT_BASE64,   /* of a string or binary */
    LAYOUT_INSTANT,  /* milliseconds since 1970, a space, and Hive's print, for the rest of the fraction */
    LAYOUT_FIELDS,   /* struct(x IS NULL, x.a, x.b), with each field in its own layout */
    LAYOUT_CHECKED,  /* struct(size(x), hash(x), x) */
    LAYOUT_UNROLLED, /* struct(size(x), x[0], x[1], ...), with each element in its own layout */
    /* On Spark, in the place of the last two: */
    LAYOUT_ELEMENTS, /* transform(x, e -> e), with e in its own layout */
    LAYOUT_ENTRIES,  /* transform(map_entries(x), e -> struct(e.key, e.value)), likewise */
} layout;

layout layout_of(const hcs_type *type, bool is_on_spark);

/* How many elements LAYOUT_UNROLLED selects. `outer_count` is the product of that for those around it. */
uint32_t layout_unrolled_count(const hcs_type *type, uint32_t outer_count);

/* Why a type cannot be selected exactly, as a sentence, or NULL if it can. */
const char *layout_obstacle(const hcs_type *type, bool is_on_spark);

/*
 * Whether a job's file could change a value of this type unnoticed, in spite of its layout. Such a value is
 * selected as struct(array(''), x), and the first field tells whether it came through a file.
 */
bool layout_needs_probe(const hcs_type *type, bool is_on_spark);

/*
 * Whether HiveServer2 had better read the value itself. What a job's file may have changed is an error, and a
 * job of Hive 3.1 can take minutes for a thousand unrolled maps.
 */
bool layout_shuns_job(const hcs_type *type, bool is_on_spark);

/* What a job's file does to single values. */
bool file_may_write_as_nothing(const hcs_type *type);
bool file_may_write_as_null(const hcs_type *type);

static inline bool is_nested(const hcs_type *type)
{
    return type->id >= HCS_TYPE_ARRAY && type->id <= HCS_TYPE_UNION;
}

static inline bool is_string(uint32_t id)
{
    return id == HCS_TYPE_STRING || id == HCS_TYPE_VARCHAR || id == HCS_TYPE_CHAR;
}

#endif
