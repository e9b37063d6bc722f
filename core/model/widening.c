/* Which of two types is the later one, where a table's schema is kept twice and one copy may be stale. */
#include "model/model.h"

static bool is_number(const hcs_type *type)
{
    return type->id >= HCS_TYPE_TINYINT && type->id <= HCS_TYPE_DECIMAL;
}

static bool is_bounded_text(const hcs_type *type)
{
    return type->id == HCS_TYPE_VARCHAR || type->id == HCS_TYPE_CHAR;
}

static bool has_wider_members(const hcs_type *wider, const hcs_type *than)
{
    if (wider->member_count != than->member_count)
        return wider->member_count > than->member_count;
    for (uint32_t at = 0; at < wider->member_count; at++)
        if (type_is_wider(wider->members[at], than->members[at]))
            return true;
    return false;
}

bool type_is_wider(const hcs_type *wider, const hcs_type *than)
{
    if (wider->id == than->id)
        return wider->length > than->length || has_wider_members(wider, than);
    if (than->id == HCS_TYPE_VOID)
        return wider->id != HCS_TYPE_UNKNOWN;
    switch (wider->id) {
    case HCS_TYPE_STRING:
        return is_number(than) || is_bounded_text(than) || than->id == HCS_TYPE_DATE;
    case HCS_TYPE_VARCHAR:
        return than->id == HCS_TYPE_CHAR && wider->length >= than->length;
    case HCS_TYPE_TIMESTAMP:
        return than->id == HCS_TYPE_DATE;
    default: /* the ids of numbers rise from tinyint to decimal */
        return is_number(wider) && is_number(than) && wider->id > than->id;
    }
}
