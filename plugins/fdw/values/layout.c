#include "layout.h"

#include <stddef.h>

enum {
    /* Hive compiles and prints every unrolled element, also those past the end of the array. */
    UNROLLED_ALONE = 100,
    UNROLLED_WITH_OTHERS = 16,
    MAX_UNROLLED_DEPTH = 2,
};

typedef bool type_test(const hcs_type *type);

static bool holds(const hcs_type *type, type_test *test);

static bool members_hold(const hcs_type *type, type_test *test)
{
    for (uint32_t i = 0; i < type->member_count; i++)
        if (holds(type->members[i], test))
            return true;
    return false;
}

static bool holds(const hcs_type *type, type_test *test)
{
    return test(type) || members_hold(type, test);
}

static bool is_misprinted(const hcs_type *type)
{
    return type->id == HCS_TYPE_BINARY || type->id == HCS_TYPE_TIMESTAMP_LOCAL_ZONE;
}

static bool is_unrolled(const hcs_type *type)
{
    return (type->id == HCS_TYPE_ARRAY || type->id == HCS_TYPE_MAP) && members_hold(type, is_misprinted);
}

layout layout_of(const hcs_type *type, bool is_on_spark)
{
    if (is_string(type->id) || type->id == HCS_TYPE_BINARY)
        return LAYOUT_BASE64;
    if (type->id == HCS_TYPE_TIMESTAMP_LOCAL_ZONE)
        return LAYOUT_INSTANT;
    if (type->id == HCS_TYPE_STRUCT)
        return LAYOUT_FIELDS;
    if (is_on_spark)
        return type->id == HCS_TYPE_ARRAY ? LAYOUT_ELEMENTS
               : type->id == HCS_TYPE_MAP ? LAYOUT_ENTRIES
                                          : LAYOUT_PLAIN;
    if (type->id == HCS_TYPE_ARRAY || type->id == HCS_TYPE_MAP)
        return is_unrolled(type) ? LAYOUT_UNROLLED : LAYOUT_CHECKED;
    return LAYOUT_PLAIN;
}

uint32_t layout_unrolled_count(const hcs_type *type, uint32_t outer_count)
{
    return outer_count > 1 || members_hold(type, is_unrolled) ? UNROLLED_WITH_OTHERS : UNROLLED_ALONE;
}

/* ---- Types that cannot be selected ---- */

static uint32_t unrolled_depth(const hcs_type *type)
{
    uint32_t deepest = 0;
    for (uint32_t i = 0; i < type->member_count; i++) {
        const uint32_t depth = unrolled_depth(type->members[i]);
        deepest = depth > deepest ? depth : deepest;
    }
    return deepest + is_unrolled(type);
}

static bool is_unknown(const hcs_type *type)
{
    return type->id == HCS_TYPE_UNKNOWN || type->id == HCS_TYPE_VARIANT;
}

static bool has_nested_keys(const hcs_type *type)
{
    return type->id == HCS_TYPE_MAP && is_nested(type->members[0]);
}

static bool is_misprinted_union(const hcs_type *type)
{
    return type->id == HCS_TYPE_UNION && members_hold(type, is_misprinted);
}

const char *layout_obstacle(const hcs_type *type, bool is_on_spark)
{
    if (members_hold(type, is_unknown))
        return "It holds a type that hcatsync_fdw does not know.";
    if (holds(type, has_nested_keys))
        return "It holds a map whose keys are nested values.";
    if (is_on_spark)
        return NULL;
    if (holds(type, is_misprinted_union))
        return "Hive misprints binary and timestamp with local time zone in a uniontype.";
    if (unrolled_depth(type) > MAX_UNROLLED_DEPTH)
        return "It holds binary or timestamp with local time zone under more than two arrays or maps.";
    return NULL;
}

/* ---- A job's file ---- */

static bool is_lone_field(const hcs_type *type)
{
    return type->id == HCS_TYPE_STRUCT && type->member_count == 1;
}

bool file_may_write_as_nothing(const hcs_type *type)
{
    if (is_lone_field(type))
        return file_may_write_as_nothing(type->members[0]);
    return is_string(type->id) || type->id == HCS_TYPE_ARRAY || type->id == HCS_TYPE_MAP;
}

bool file_may_write_as_null(const hcs_type *type)
{
    return type->id == HCS_TYPE_ARRAY || is_lone_field(type);
}

bool layout_needs_probe(const hcs_type *type, bool is_on_spark)
{
    const layout own = layout_of(type, is_on_spark);
    if (own == LAYOUT_CHECKED || own == LAYOUT_PLAIN)
        return members_hold(type, file_may_write_as_null);
    for (uint32_t i = 0; i < type->member_count; i++)
        if (layout_needs_probe(type->members[i], is_on_spark))
            return true;
    return false;
}

bool layout_shuns_job(const hcs_type *type, bool is_on_spark)
{
    return !is_on_spark && (layout_needs_probe(type, false) || holds(type, is_unrolled));
}
