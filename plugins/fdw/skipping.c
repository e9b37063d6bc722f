#include "skipping.h"

#include "values/utf8.h"

enum {
    LAST_JULIAN_YEAR = 1582,
};

bool has_high_characters(const char *literals)
{
    for (const char *next = in_utf8(literals); *next; next++)
        if ((unsigned char)*next >= 0xee || strncmp(next, "\\uf", 3) == 0)
            return true;
    return false;
}

bool has_julian_year(const char *literals)
{
    for (const char *next = literals; (next = strstr(next, " '")); next++)
        if (strtol(next + 2, NULL, 10) <= LAST_JULIAN_YEAR)
            return true;
    return false;
}

/* Whether a test of a bigint may be one that every int passes. */
static bool may_pass_every_int(condition_kind kind, const char *literals)
{
    if (!is_range(kind))
        return kind == CONDITION_UNEQUAL || kind == CONDITION_NOT_IN;
    const long long bound = strtoll(literals + strspn(literals, "("), NULL, 10);
    return passes_lower(kind) ? bound > PG_INT32_MAX : bound < PG_INT32_MIN;
}

bool could_skip_too_much(const source_column *column, condition_kind kind, const char *literals)
{
    const bool is_on_hive = !column->remote || !column->remote->is_on_spark;
    if (column->is_hive_key)
        return false;
    switch (column->remote_type.id) {
    case HCS_TYPE_TIMESTAMP:
        /* Hive 3 shifts ORC's range by its own time zone, and rounds it down. */
        return is_on_hive;
    case HCS_TYPE_DATE:
        return is_on_hive && has_julian_year(literals);
    case HCS_TYPE_BIGINT:
        /* For a Parquet file from a time when the column was an int, the literal is cut to 32 bits. */
        return is_on_hive && may_pass_every_int(kind, literals);
    default:
        /* ORC's range of strings is taken in the order of UTF-8, and tested in that of UTF-16. */
        return has_high_characters(literals);
    }
}
