/* SQLite has no schemas and no comments, and alters little: most changes rebuild the table. */
#include "common/sql/dialects/sqlite/dialect.h"

#include <string.h>

#include "base/json/writer.h"
#include "base/text.h"

/* ---- Types. SQLite takes any word; these keep Hive's shape, and give each column the right affinity ---- */

static sql_type_names names = {
    [HCS_TYPE_UNKNOWN] = "TEXT",
    [HCS_TYPE_BOOLEAN] = "BOOLEAN",
    [HCS_TYPE_TINYINT] = "TINYINT",
    [HCS_TYPE_SMALLINT] = "SMALLINT",
    [HCS_TYPE_INT] = "INT", /* as a primary key, an INTEGER would turn NULL into a number */
    [HCS_TYPE_BIGINT] = "BIGINT",
    [HCS_TYPE_FLOAT] = "FLOAT",
    [HCS_TYPE_DOUBLE] = "DOUBLE",
    [HCS_TYPE_STRING] = "TEXT",
    [HCS_TYPE_BINARY] = "BLOB",
    [HCS_TYPE_DATE] = "DATE",
    [HCS_TYPE_TIMESTAMP] = "TIMESTAMP",
    [HCS_TYPE_TIMESTAMP_LOCAL_ZONE] = "TIMESTAMPTZ",
    [HCS_TYPE_TIME] = "TIME",
    [HCS_TYPE_DECIMAL] = "DECIMAL(",
    [HCS_TYPE_VARCHAR] = "VARCHAR(",
    [HCS_TYPE_CHAR] = "CHAR(",
};

static const char *type_of(const void *owner, const sql_settings *settings, const hcs_type *hive)
{
    return sql_type_from(owner, names, settings, hive);
}

/* We write neither of these two, but a table that is adopted may have them. */
static sql_shape shape_of(const char *type)
{
    return sql_shape_of(names, text_equal(type, "INTEGER") ? "BIGINT"
                               : text_equal(type, "REAL")  ? "FLOAT"
                                                           : type);
}

static bool widens(const char *from, const char *to)
{
    const sql_shape before = shape_of(from);
    const sql_shape after = shape_of(to);
    /* SQLite rounds a float to 15 digits when it turns it into text. */
    const bool rounds = before.family == HCS_TYPE_FLOAT && after.family == HCS_TYPE_STRING;
    return !rounds && sql_shape_widens(before, after);
}

static bool is_compatible(const char *actual, const char *desired)
{
    return strcmp(actual, "INTEGER") == 0 && text_ends_with(desired, "INT");
}

/* ---- Names and text ---- */

static bool is_printable(const char *text)
{
    AUTO_FREE char *printable = text_printable(NULL, text);
    return strcmp(printable, text) == 0;
}

/* SQLite has no escape in a name, so a control character in one would reach the user's terminal. */
static bool is_reserved(sql_name_use use, const char *name)
{
    return !is_printable(name) ||
           (use == SQL_NAME_OF_SCHEMA && (text_starts_with(name, "sqlite_") || strchr(name, '.')));
}

sql_name sql_sqlite_parts(const void *owner, const char *name)
{
    const size_t size = strcspn(name, ".");
    return (sql_name){mem_bytes(owner, name, size), name[size] ? mem_text(owner, name + size + 1) : NULL};
}

static const char *table_literal(const sql_script *out, const sql_object *table)
{
    return sql_render_literal(out, sql_shown(out->owner, table->name));
}

/* Nor has it one in a literal, but its JSON has. */
static const char *text_expression(const sql_script *out, const char *text)
{
    if (is_printable(text))
        return sql_render_literal(out, text);
    buffer json = buffer_new(out->owner);
    json_put_text(json_writer_new(out->owner, &json), NULL, text);
    return mem_format(out->owner, "json_extract(%s, '$')",
                      sql_render_literal(out, text_printable(out->owner, json.data)));
}

/* ---- Statements ---- */

static void create_table(const sql_object *table, sql_script *out)
{
    buffer parts = buffer_new(out->owner);
    sql_render_columns(out, table, ",\n    ", &parts);
    for (uint32_t i = 0; i < table->constraint_count; i++)
        if (table->constraints[i].kind != HCS_CONSTRAINT_NOT_NULL)
            buffer_format(&parts, ",\n    %s", sql_render_key(out, &table->constraints[i]));
    sql_script_add(out, "CREATE TABLE %s ( " SQL_SQLITE_MARK "\n    %s\n)", sql_render_name(out, table->name),
                   parts.data);
}

/* Views, triggers and foreign keys follow a real rename. Through a rebuild they must keep the name. */
static void rename_table(const sql_step *step, sql_script *out)
{
    const bool is_temporary = step->text;
    if (is_temporary)
        sql_script_add(out, "PRAGMA legacy_alter_table = ON");
    sql_script_alter(out, step->object, "RENAME TO %s", sql_render_name(out, step->other->name));
    if (is_temporary)
        sql_script_add(out, "PRAGMA legacy_alter_table = OFF");
    sql_script_add(out, "UPDATE OR REPLACE hcatsync_comments SET table_name = %s WHERE table_name = %s",
                   table_literal(out, step->other), table_literal(out, step->object));
}

static void comment(const sql_step *step, sql_script *out)
{
    const char *table = table_literal(out, step->object);
    const char *column = sql_render_literal(out, step->column ? step->column->name : "");
    if (step->text)
        sql_script_add(out, "REPLACE INTO hcatsync_comments VALUES (%s, %s, %s)", table, column,
                       text_expression(out, step->text));
    else
        sql_script_add(out, "DELETE FROM hcatsync_comments WHERE table_name = %s AND column_name = %s", table,
                       column);
}

static void render(const sql_step *step, sql_script *out)
{
    if (step->action == SQL_CREATE_TABLE)
        create_table(step->object, out);
    else if (step->action == SQL_RENAME_TABLE)
        rename_table(step, out);
    else if (step->action == SQL_COMMENT)
        comment(step, out);
    else
        sql_render_standard(step, out);
    if (step->action == SQL_DROP_TABLE)
        sql_script_add(out, "DELETE FROM hcatsync_comments WHERE table_name = %s",
                       table_literal(out, step->object));
}

const sql_dialect sql_sqlite_dialect = {
    .name = "sqlite",
    .capabilities = SQL_HAS_COMMENTS | SQL_CAN_MOVE | SQL_HAS_ATOMIC_PLANS,
    .column_limit = 2000,
    .syntax = {.flat_name = sql_shown},
    .script_start =
        "PRAGMA foreign_keys = OFF;\n"
        "CREATE TABLE IF NOT EXISTS hcatsync_comments (\n"
        "    table_name TEXT, column_name TEXT, comment TEXT, PRIMARY KEY (table_name, column_name)\n"
        ");\n",
    .script_begin = "BEGIN;\n",
    .script_commit = "COMMIT;\n",
    .is_reserved = is_reserved,
    .type = type_of,
    .widens = widens,
    .is_compatible = is_compatible,
    .render = render,
};
