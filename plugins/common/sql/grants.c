#include "common/sql/grants.h"

#include <string.h>

#include "base/text.h"

static void read_grant(sql_object *object, const json *item)
{
    const sql_grant grant = {
        .grantee = json_text(json_get(item, "to")),
        .grantee_kind = (uint32_t)json_integer(json_get(item, "kind"), HCS_GRANTEE_ROLE),
        .privilege = json_text(json_get(item, "privilege")),
        .column = json_text(json_get(item, "column")),
        .grantable = json_is(json_get(item, "grantable"), JSON_TRUE),
        .origin = (uint32_t)json_integer(json_get(item, "origin"), 0),
    };
    if (!grant.grantee || !grant.privilege ||
        grant.privilege[strspn(grant.privilege, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")])
        return;
    sql_grant *actual = sql_find_grant(object, &grant);
    if (actual)
        actual->origin = grant.origin;
    else if (object->kind == SQL_ABSENT)
        mem_push(object, object->grants, object->grant_count, grant);
}

void sql_read_access(sql_object *object, const json *metadata)
{
    if (object->kind == SQL_ABSENT)
        object->owner = json_text(json_get(metadata, "owner"));
    const json *grants = json_get(metadata, "grants");
    JSON_FOREACH(item, grants)
        read_grant(object, item);
}

/* A table that is there shows its own grants. `readers` are given anew to one that comes back. */
static bool belongs_in_metadata(const sql_object *object, const sql_grant *grant)
{
    return object->kind == SQL_ABSENT ? grant->origin != SQL_ORIGIN_READERS : grant->origin != 0;
}

static void write_grant(json_writer *writer, const sql_grant *grant)
{
    json_open_object(writer, NULL);
    json_put_text(writer, "to", grant->grantee);
    json_put_integer(writer, "kind", grant->grantee_kind);
    json_put_text(writer, "privilege", grant->privilege);
    json_put_optional(writer, "column", grant->column);
    json_put_boolean(writer, "grantable", grant->grantable);
    json_put_integer(writer, "origin", grant->origin);
    json_close_object(writer);
}

bool sql_has_access_to_keep(const sql_object *object)
{
    for (uint32_t i = 0; i < object->grant_count; i++)
        if (belongs_in_metadata(object, &object->grants[i]))
            return true;
    return object->kind == SQL_ABSENT && object->owner;
}

void sql_write_access(json_writer *writer, const sql_object *object)
{
    json_open_array(writer, "grants");
    for (uint32_t i = 0; i < object->grant_count; i++)
        if (belongs_in_metadata(object, &object->grants[i]))
            write_grant(writer, &object->grants[i]);
    json_close_array(writer);
    json_put_optional(writer, "owner", object->kind == SQL_ABSENT ? object->owner : NULL);
}

sql_object *sql_access_to_remember(const void *owner, const sql_settings *settings, const sql_object *object)
{
    /* An owner that the sink would choose anyway is not worth a row. */
    const bool was_given_away =
        sql_is_table(object) && !settings->owner && !text_equal(object->owner, settings->user);
    return sql_object_draft(owner, &(sql_object){.owner = was_given_away ? object->owner : NULL,
                                                 .grants = object->grants,
                                                 .grant_count = object->grant_count});
}
