/* PostgreSQL's types and names, and the statements in which it departs from the standard. */
#include "common/sql/dialects/postgres/dialect.h"

#include <assert.h>
#include <string.h>

#include "base/text.h"
#include "common/sql/wrappers.h"

/* ---- Types, spelled as format_type() spells them, so that the catalog's compare equal ---- */

static sql_type_names names = {
    [HCS_TYPE_UNKNOWN] = "jsonb",
    [HCS_TYPE_VOID] = "text",
    [HCS_TYPE_BOOLEAN] = "boolean",
    [HCS_TYPE_TINYINT] = "smallint",
    [HCS_TYPE_SMALLINT] = "smallint",
    [HCS_TYPE_INT] = "integer",
    [HCS_TYPE_BIGINT] = "bigint",
    [HCS_TYPE_FLOAT] = "real",
    [HCS_TYPE_DOUBLE] = "double precision",
    [HCS_TYPE_STRING] = "text",
    [HCS_TYPE_BINARY] = "bytea",
    [HCS_TYPE_DATE] = "date",
    [HCS_TYPE_TIMESTAMP] = "timestamp without time zone",
    [HCS_TYPE_TIMESTAMP_LOCAL_ZONE] = "timestamp with time zone",
    [HCS_TYPE_TIME] = "time without time zone",
    [HCS_TYPE_INTERVAL_YEAR_MONTH] = "interval",
    [HCS_TYPE_INTERVAL_DAY_TIME] = "interval",
    [HCS_TYPE_DECIMAL] = "numeric(",
    [HCS_TYPE_VARCHAR] = "character varying(",
    [HCS_TYPE_CHAR] = "character(",
};

static const char *type_of(const void *owner, const sql_settings *settings, const hcs_type *type)
{
    const bool is_nested = type->id >= HCS_TYPE_VARIANT && type->id <= HCS_TYPE_UNION;
    const bool is_interval =
        type->id == HCS_TYPE_INTERVAL_YEAR_MONTH || type->id == HCS_TYPE_INTERVAL_DAY_TIME;
    if ((is_nested || is_interval || type->id == HCS_TYPE_TIME) &&
        sql_wrapper_named(settings->wrapper)->capabilities & SQL_WRAPPER_HAS_FEW_TYPES)
        return "text";
    const hcs_type *element = type->id == HCS_TYPE_ARRAY ? type->members[0] : NULL;
    if (element && sql_type_is_known(element) && names[element->id])
        return mem_format(owner, "%s[]", sql_type_from(owner, names, settings, element));
    return sql_type_from(owner, names, settings, type);
}

static bool widens(const char *from, const char *to)
{
    return text_ends_with(from, "[]") == text_ends_with(to, "[]") &&
           sql_shape_widens(sql_shape_of(names, from), sql_shape_of(names, to));
}

/* ---- The settings that shape the tables, and the options of a foreign table that follow from them ---- */

enum {
    LONGEST_VARCHAR = 10485760
};

static const hcs_option reader_options[] = {
    {.name = "match",
     .type = HCS_OPTION_TEXT,
     .flags = HCS_OPTION_REQUIRED,
     .help = "Hive's database.table, with the wildcards * and ?"},
    {.name = "role", .type = HCS_OPTION_TEXT, .flags = HCS_OPTION_REQUIRED, .help = "A role, or PUBLIC"},
    {0},
};

const hcs_option sql_postgres_options[] = {
    {.name = "server",
     .type = HCS_OPTION_TEXT,
     .help = "Make foreign tables on this server, not plain tables"},
    {.name = "wrapper",
     .type = HCS_OPTION_TEXT,
     .help = "The server's foreign data wrapper, where it cannot be looked up or has another name"},
    {.name = "options",
     .type = HCS_OPTION_MAP,
     .help = "Options of each foreign table, with {database}, {table}, {location} and {format} filled in"},
    {.name = "readers",
     .type = HCS_OPTION_LIST,
     .members = reader_options,
     .help = "Who gets SELECT on which tables, and USAGE on their schemas"},
    {0},
};

static const char *const placeholders[] = {"{database}", "{table}", "{location}", "{format}"};

/* The size of the {word} that `text` begins with, or 0. */
static size_t placeholder_size(const char *text)
{
    const size_t letters = *text == '{' ? strspn(text + 1, "abcdefghijklmnopqrstuvwxyz_") : 0;
    return letters > 0 && text[letters + 1] == '}' ? letters + 2 : 0;
}

static size_t placeholder_index(const char *text)
{
    size_t i = 0;
    while (i < COUNT_OF(placeholders) && !text_starts_with(text, placeholders[i]))
        i++;
    return i;
}

static const char *fill_in(const sql_object *table, const hcs_table *source, const char *pattern)
{
    const char *const values[] = {table->hive.database, table->hive.table, source->location, source->format};
    buffer out = buffer_new(table);
    while (*pattern) {
        const size_t index = placeholder_index(pattern);
        if (index == COUNT_OF(values)) {
            buffer_add_char(&out, *pattern++);
            continue;
        }
        buffer_add_text(&out, values[index] ? values[index] : "");
        pattern += strlen(placeholders[index]);
    }
    return out.data;
}

static void add_option(sql_object *table, const char *name, const char *value)
{
    if (!sql_find_option(table, name))
        mem_push(table, table->options, table->option_count, (sql_option){name, value});
}

static bool climbs(const char *path)
{
    return strstr(path, "/../") || text_starts_with(path, "../");
}

static bool fill_options(const sql_settings *settings, sql_object *table, sql_plan *plan)
{
    if (table->kind != SQL_FOREIGN_TABLE)
        return true;
    for (uint32_t i = 0; settings->table_options && i < settings->table_options->count; i++) {
        const hcs_setting *option = settings->table_options->items[i];
        const char *value = fill_in(table, plan->change->table, option->text);
        if (climbs(value) && !climbs(option->text))
            return sql_plan_refuse(plan, HCS_REFUSED, "the option %s would lead out of its folder: %s",
                                   option->name, value);
        add_option(table, option->name, value);
    }
    const sql_wrapper *wrapper = sql_wrapper_named(settings->wrapper);
    for (size_t i = 0; i < COUNT_OF(wrapper->options) && wrapper->options[i].name; i++)
        add_option(table, wrapper->options[i].name,
                   fill_in(table, plan->change->table, wrapper->options[i].value));
    return true;
}

/* Whether some wrapper runs an option of this name, in a shell or as SQL. */
static bool is_run(const char *name)
{
    AUTO_FREE char *words = text_lower(NULL, name);
    for (char *word, *rest = words; (word = strsep(&rest, "_"));)
        if (text_is_any(word, "program", "command", "cmd", "script", "shell", "exec", "query", "sql"))
            return true;
    return false;
}

static hcs_status check_option(const hcs_host *host, const hcs_setting *option)
{
    for (const char *next = option->text; *next; next++) {
        const size_t size = placeholder_size(next);
        if (size && placeholder_index(next) == COUNT_OF(placeholders))
            return host->reject(host, option,
                                "%.*s is no placeholder: use {database}, {table}, {location} or {format}",
                                (int)size, next);
        if (size && is_run(option->name))
            return host->reject(
                host, option,
                "`%s` is run as a command, so it takes no placeholder: whoever creates a Hive table "
                "would choose what is run",
                option->name);
    }
    return HCS_OK;
}

static hcs_status check(const sql_settings *settings)
{
    const hcs_host *host = settings->host;
    const hcs_setting *options = settings->table_options;
    if (settings->string_size > LONGEST_VARCHAR)
        return host->reject(host, sql_setting(settings, "string_size"),
                            "PostgreSQL's varchar holds at most %d characters", LONGEST_VARCHAR);
    if (!settings->server && (options || settings->wrapper))
        return host->reject(host, options ? options : sql_setting(settings, "wrapper"),
                            "this is for foreign tables: add `server`");
    hcs_status status = HCS_OK;
    for (uint32_t i = 0; options && status == HCS_OK && i < options->count; i++)
        status = check_option(host, options->items[i]);
    return status;
}

/* ---- Statements ---- */

/* With `actual`, as changes to its options. */
static char *option_list(const sql_script *out, const sql_object *table, const sql_object *actual)
{
    buffer text = buffer_new(out->owner);
    for (uint32_t i = 0; i < table->option_count; i++) {
        const sql_option *option = &table->options[i];
        const char *verb = !actual ? "" : sql_find_option(actual, option->name) ? "SET " : "ADD ";
        buffer_format(&text, "%s%s%s %s", text.size ? ", " : "", verb,
                      sql_render_identifier(out, option->name), sql_render_literal(out, option->value));
    }
    return text.data;
}

/* Either value may be NULL, where the option is not there. */
static char *option_change(const sql_script *out, const char *name, const char *from, const char *to)
{
    if (!to)
        return mem_format(out->owner, "OPTIONS (DROP %s)", name);
    return mem_format(out->owner, "OPTIONS (%s %s %s)", from ? "SET" : "ADD", name,
                      sql_render_literal(out, to));
}

static const char *column_options(const sql_script *out, const sql_column *column)
{
    if (!column->remote_name)
        return NULL;
    return mem_format(out->owner, " OPTIONS (" SQL_COLUMN_NAME_OPTION " %s)",
                      sql_render_literal(out, column->remote_name));
}

static void render_create(const sql_object *table, sql_script *out)
{
    buffer text = sql_render_create(out, table);
    if (table->kind == SQL_FOREIGN_TABLE)
        buffer_format(&text, " SERVER %s", sql_render_identifier(out, table->server));
    if (table->option_count > 0)
        buffer_format(&text, " OPTIONS (%s)", option_list(out, table, NULL));
    mem_push(out->owner, out->statements, out->count, text.data);
}

static void render_rename(const sql_step *step, sql_script *out)
{
    /* No folded name has a capital, so this one is free in both schemas. */
    static const char in_transit[] = "HCATSYNC_MOVING";
    sql_object table = {.name = step->object->name, .kind = step->object->kind};
    const sql_name goal = step->other->name;
    if (!text_equal(table.name.schema, goal.schema)) {
        if (!text_equal(table.name.table, goal.table)) {
            sql_script_alter(out, &table, "RENAME TO %s", sql_render_identifier(out, in_transit));
            table.name.table = in_transit;
        }
        sql_script_alter(out, &table, "SET SCHEMA %s", sql_render_identifier(out, goal.schema));
        table.name.schema = goal.schema;
    }
    if (!text_equal(table.name.table, goal.table))
        sql_script_alter(out, &table, "RENAME TO %s", sql_render_identifier(out, goal.table));
}

/*
 * A fence is a statistics object on a constant expression that cannot be evaluated. PostgreSQL simplifies the
 * expressions of a table's statistics whenever it plans a query of that table, before it asks the wrapper
 * anything. So every query fails, whoever runs it and through whatever view, with an error that quotes our
 * text. The table's options and grants stay as they are, the fence goes when the table is dropped, and the
 * lock that it takes conflicts with no reader.
 */
static void render_fence(const sql_step *step, sql_script *out)
{
    const sql_name table = step->object->name;
    const char *own_name =
        mem_format(out->owner, SQL_POSTGRES_FENCE "%s", sql_digest(out->owner, table.table));
    const char *name = sql_render_name(out, (sql_name){table.schema, own_name});
    sql_script_add(out, "DROP STATISTICS IF EXISTS %s", name);
    if (step->action == SQL_FENCE)
        sql_script_add(out, "CREATE STATISTICS %s ON (%s::text::boolean) FROM %s", name,
                       sql_render_literal(out, step->text), sql_render_name(out, table));
}

static void render_type(const sql_step *step, sql_script *out)
{
    const bool discards = step->action == SQL_RETYPE_COLUMN && step->object->kind == SQL_TABLE;
    const char *change =
        mem_format(out->owner, "ALTER COLUMN %s TYPE %s%s", sql_render_identifier(out, step->column->name),
                   step->column->type, discards ? " USING NULL" : "");
    if (!step->joins) {
        sql_script_alter(out, step->object, "%s", change);
        return;
    }
    assert(out->count > 0);
    AUTO_FREE const char *start = out->statements[out->count - 1];
    out->statements[out->count - 1] = mem_format(out->owner, "%s, %s", start, change);
}

/* Only PostgreSQL 18 and later have given us such a name. */
static bool is_named_not_null(const sql_constraint *constraint)
{
    return constraint->kind == HCS_CONSTRAINT_NOT_NULL && constraint->name;
}

static void render(const sql_step *step, sql_script *out)
{
    const sql_object *object = step->object;
    const sql_action action = step->action;
    if (action == SQL_CREATE_SCHEMA)
        sql_script_add(out, "CREATE SCHEMA IF NOT EXISTS %s", sql_render_name(out, object->name));
    else if (action == SQL_CREATE_TABLE)
        render_create(object, out);
    else if (action == SQL_RENAME_TABLE)
        render_rename(step, out);
    else if (action == SQL_WIDEN_COLUMN || action == SQL_RETYPE_COLUMN)
        render_type(step, out);
    else if (action == SQL_SET_OPTIONS)
        sql_script_alter(out, object, "OPTIONS (%s)", option_list(out, step->other, object));
    else if (action == SQL_SET_REMOTE_NAME)
        sql_script_alter(out, object, "ALTER COLUMN %s %s", sql_render_identifier(out, step->column->name),
                         option_change(out, SQL_COLUMN_NAME_OPTION, step->column->remote_name, step->text));
    else if (action == SQL_DETACH || action == SQL_ATTACH)
        sql_script_alter(
            out, object, "%s",
            option_change(out, SQL_DETACHED_OPTION, NULL, action == SQL_DETACH ? step->text : NULL));
    else if (action == SQL_FENCE || action == SQL_UNFENCE)
        render_fence(step, out);
    else if (action == SQL_AWAIT_READERS) /* it changes nothing, and LOCK TABLE takes no foreign table */
        sql_script_alter(out, object, "SET WITHOUT OIDS");
    else if (action == SQL_SET_OWNER)
        sql_script_alter(out, object, "OWNER TO %s", sql_render_identifier(out, step->text));
    else if (action == SQL_DROP_CONSTRAINT && step->constraint->kind != HCS_CONSTRAINT_NOT_NULL)
        sql_script_alter(out, object, "DROP CONSTRAINT IF EXISTS %s",
                         sql_render_identifier(out, step->constraint->name));
    else if (action == SQL_ADD_CONSTRAINT && is_named_not_null(step->constraint))
        sql_script_alter(out, object, "ADD CONSTRAINT %s NOT NULL %s",
                         sql_render_identifier(out, step->constraint->name),
                         sql_render_identifier(out, step->constraint->columns[0]));
    else if (action == SQL_RENAME_CONSTRAINT)
        sql_script_alter(out, object, "RENAME CONSTRAINT %s TO %s",
                         sql_render_identifier(out, step->constraint->name),
                         sql_render_identifier(out, step->text));
    else
        sql_render_standard(step, out);
}

static bool is_reserved(sql_name_use use, const char *name)
{
    if (use == SQL_NAME_OF_COLUMN)
        return text_is_any(name, "tableoid", "xmin", "cmin", "xmax", "cmax", "ctid");
    return use == SQL_NAME_OF_SCHEMA &&
           (text_starts_with(name, "pg_") || text_is_any(name, "hcatsync", "information_schema"));
}

const sql_dialect sql_postgres_dialect = {
    .name = "postgres",
    .capabilities = SQL_HAS_SCHEMAS | SQL_HAS_COMMENTS | SQL_HAS_GRANTS | SQL_HAS_EMPTY_TABLES |
                    SQL_CAN_WIDEN | SQL_CAN_RETYPE | SQL_CAN_DROP_COLUMN | SQL_CAN_MOVE |
                    SQL_CAN_ALTER_CONSTRAINTS | SQL_NEEDS_SCHEMA_GRANTS | SQL_KEYS_TAKE_NAMES |
                    SQL_HAS_ATOMIC_PLANS | SQL_HAS_TABLE_OPTIONS | SQL_CAN_FENCE,
    .name_bytes = 63,
    .column_limit = 1600,
    .syntax = {.name_escapes = SQL_ESCAPES_UNICODE, .text_escapes = SQL_ESCAPES_C, .lock_mode = ""},
    .is_reserved = is_reserved,
    .type = type_of,
    .widens = widens,
    .finish = fill_options,
    .column_clause = column_options,
    .render = render,
    .check = check,
    .script_start = "SET client_encoding = 'UTF8';\n",
    .script_begin = "BEGIN;\n",
    .script_commit = "COMMIT;\n",
};
