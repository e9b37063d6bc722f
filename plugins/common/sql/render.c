#include "common/sql/render.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* ---- Quoting ---- */

void sql_add_quoted(buffer *out, char quote, const char *text)
{
    buffer_add_char(out, quote);
    for (const char *next = strchr(text, quote); next; next = strchr(text, quote)) {
        buffer_add(out, text, (size_t)(next - text) + 1);
        buffer_add_char(out, quote);
        text = next + 1;
    }
    buffer_add_text(out, text);
    buffer_add_char(out, quote);
}

static void add_escaped(buffer *out, sql_escapes escapes, char quote, const char *text)
{
    const bool is_c = escapes == SQL_ESCAPES_C;
    const bool is_escaped =
        escapes != SQL_ESCAPES_NONE && (text_has_control(text) || (is_c && strchr(text, '\\')));
    if (!is_escaped) {
        sql_add_quoted(out, quote, text);
        return;
    }
    buffer_format(out, "%s%c", is_c ? "E" : "U&", quote);
    for (; *text; text++) {
        const size_t size = text_control_size(text);
        if (size) {
            text += size - 1;
            buffer_format(out, "\\%s%04X", is_c ? "u" : "", (unsigned char)*text);
            continue;
        }
        if (*text == quote || *text == '\\')
            buffer_add_char(out, *text);
        buffer_add_char(out, *text);
    }
    buffer_add_char(out, quote);
}

static char *join(const void *owner, sql_escapes escapes, const char *const *names, uint32_t count,
                  const char *between)
{
    buffer out = buffer_new(owner);
    for (uint32_t i = 0; i < count; i++) {
        buffer_add_text(&out, i > 0 ? between : "");
        add_escaped(&out, escapes, '"', names[i]);
    }
    return out.data;
}

char *sql_identifier(const void *owner, const char *name)
{
    return sql_identifiers(owner, &name, 1);
}

char *sql_identifiers(const void *owner, const char *const *names, uint32_t count)
{
    return join(owner, SQL_ESCAPES_NONE, names, count, ", ");
}

char *sql_qualified(const void *owner, sql_name name)
{
    return join(owner, SQL_ESCAPES_NONE, (const char *[]){name.schema, name.table}, name.table ? 2 : 1, ".");
}

char *sql_repeat(const void *owner, const char *item, uint32_t count)
{
    buffer out = buffer_new(owner);
    for (uint32_t i = 0; i < count; i++) {
        buffer_add_text(&out, i > 0 ? ", " : "");
        buffer_add_text(&out, item);
    }
    return out.data;
}

/* ---- Parts of statements ---- */

static char *render_list(const sql_script *out, const char *const *names, uint32_t count)
{
    return join(out->owner, out->dialect->syntax.name_escapes, names, count, ", ");
}

char *sql_render_identifier(const sql_script *out, const char *name)
{
    return render_list(out, &name, 1);
}

char *sql_render_literal(const sql_script *out, const char *text)
{
    buffer literal = buffer_new(out->owner);
    add_escaped(&literal, out->dialect->syntax.text_escapes, '\'', text);
    return literal.data;
}

char *sql_render_name(const sql_script *out, sql_name name)
{
    const sql_syntax *syntax = &out->dialect->syntax;
    if (syntax->flat_name)
        return sql_render_identifier(out, syntax->flat_name(out->owner, name));
    return join(out->owner, syntax->name_escapes, (const char *[]){name.schema, name.table},
                name.table ? 2 : 1, ".");
}

static const char *noun(const sql_object *table)
{
    return table->kind == SQL_FOREIGN_TABLE ? "FOREIGN TABLE" : "TABLE";
}

static const char *or_nothing(const char *clause)
{
    return clause ? clause : "";
}

static const char *column_clause(const sql_script *out, const sql_column *column)
{
    return or_nothing(out->dialect->column_clause ? out->dialect->column_clause(out, column) : NULL);
}

void sql_render_columns(const sql_script *out, const sql_object *table, const char *between, buffer *text)
{
    const uint32_t can = out->dialect->capabilities;
    const bool with_not_null = !(can & SQL_CAN_ALTER_CONSTRAINTS) || (can & SQL_NEEDS_REORG);
    for (uint32_t i = 0; i < table->column_count; i++) {
        const sql_column *column = &table->columns[i];
        buffer_add_text(text, i > 0 ? between : "");
        add_escaped(text, out->dialect->syntax.name_escapes, '"', column->name);
        buffer_add_char(text, ' ');
        buffer_add_text(text, column->type);
        buffer_add_text(text, column_clause(out, column));
        if (with_not_null && sql_is_not_null(table, column->name))
            buffer_add_text(text, " NOT NULL");
    }
}

buffer sql_render_create(const sql_script *out, const sql_object *table)
{
    buffer text = buffer_new(out->owner);
    buffer_format(&text, "CREATE %s %s (", noun(table), sql_render_name(out, table->name));
    sql_render_columns(out, table, ", ", &text);
    buffer_add_char(&text, ')');
    return text;
}

char *sql_render_key(const sql_script *out, const sql_constraint *key)
{
    buffer text = buffer_new(out->owner);
    if (key->name)
        buffer_format(&text, "CONSTRAINT %s ", sql_render_identifier(out, key->name));
    const char *columns = render_list(out, key->columns, key->column_count);
    if (key->kind == HCS_CONSTRAINT_FOREIGN_KEY)
        buffer_format(&text, "FOREIGN KEY (%s) REFERENCES %s (%s)", columns,
                      sql_render_name(out, key->parent),
                      render_list(out, key->parent_columns, key->column_count));
    else
        buffer_format(&text, "%s (%s)", key->kind == HCS_CONSTRAINT_UNIQUE ? "UNIQUE" : "PRIMARY KEY",
                      columns);
    return text.data;
}

/* ---- Statements ---- */

void sql_script_add(sql_script *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *statement = mem_vformat(out->owner, format, arguments);
    va_end(arguments);
    mem_push(out->owner, out->statements, out->count, statement);
}

void sql_script_alter(sql_script *out, const sql_object *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *action = mem_vformat(out->owner, format, arguments);
    va_end(arguments);
    sql_script_add(out, "ALTER %s %s %s", noun(table), sql_render_name(out, table->name), action);
}

static void render_copy(const sql_step *step, sql_script *out)
{
    const char *from = sql_render_name(out, step->object->name);
    const char *columns = render_list(out, step->names, step->name_count);
    if (out->dialect->syntax.lock_mode) /* a row that came between the copy and the drop would be lost */
        sql_script_add(out, "LOCK TABLE %s%s", from, out->dialect->syntax.lock_mode);
    sql_script_add(out, "INSERT INTO %s (%s) SELECT %s FROM %s", sql_render_name(out, step->other->name),
                   columns, columns, from);
}

static void render_comment(const sql_step *step, sql_script *out)
{
    const char *none = out->dialect->syntax.no_comment;
    const char *table = sql_render_name(out, step->object->name);
    const char *text = step->text ? sql_render_literal(out, step->text) : none ? none : "NULL";
    if (step->column)
        sql_script_add(out, "COMMENT ON COLUMN %s.%s IS %s", table,
                       sql_render_identifier(out, step->column->name), text);
    else
        sql_script_add(out, "COMMENT ON %s %s IS %s", noun(step->object), table, text);
}

static void render_grant(const sql_step *step, sql_script *out)
{
    static const char *const kinds[] = {"USER ", "GROUP ", "ROLE "}; /* by HCS_GRANTEE_* */
    const sql_grant *grant = step->grant;
    const sql_name name = step->object->name;
    const char *grantee = "PUBLIC";
    if (grant->grantee_kind < COUNT_OF(kinds))
        grantee =
            mem_format(out->owner, "%s%s",
                       out->dialect->capabilities & SQL_HAS_GRANTEE_KINDS ? kinds[grant->grantee_kind] : "",
                       sql_render_identifier(out, grant->grantee));
    const char *column =
        grant->column ? mem_format(out->owner, " (%s)", sql_render_identifier(out, grant->column)) : "";
    const char *what = mem_format(out->owner, "%s%s ON %s %s", grant->privilege, column,
                                  name.table ? "TABLE" : "SCHEMA", sql_render_name(out, name));
    if (step->action == SQL_REVOKE)
        sql_script_add(out, "REVOKE %s FROM %s", what, grantee);
    else
        sql_script_add(out, "GRANT %s TO %s%s", what, grantee, grant->grantable ? " WITH GRANT OPTION" : "");
}

static void render_constraint(const sql_step *step, sql_script *out)
{
    const sql_syntax *syntax = &out->dialect->syntax;
    const sql_constraint *key = step->constraint;
    const bool adds = step->action == SQL_ADD_CONSTRAINT;
    if (key->kind == HCS_CONSTRAINT_NOT_NULL)
        sql_script_alter(out, step->object, "ALTER COLUMN %s %s NOT NULL",
                         sql_render_identifier(out, key->columns[0]), adds ? "SET" : "DROP");
    else if (adds)
        sql_script_alter(out, step->object, "ADD %s%s", sql_render_key(out, key),
                         or_nothing(sql_is_key(key) ? syntax->key_clause : syntax->reference_clause));
    else
        sql_script_alter(out, step->object, "DROP CONSTRAINT %s", sql_render_identifier(out, key->name));
}

void sql_render_standard(const sql_step *step, sql_script *out)
{
    const sql_object *object = step->object;
    const char *restricted = or_nothing(out->dialect->syntax.restrict_clause);
    const char *column = step->column ? sql_render_identifier(out, step->column->name) : NULL;
    switch (step->action) {
    case SQL_CREATE_SCHEMA:
        sql_script_add(out, "CREATE SCHEMA %s", sql_render_name(out, object->name));
        break;
    case SQL_DROP_SCHEMA:
        sql_script_add(out, "DROP SCHEMA %s%s", sql_render_name(out, object->name), restricted);
        break;
    case SQL_DROP_TABLE:
        sql_script_add(out, "DROP %s %s", noun(object), sql_render_name(out, object->name));
        break;
    case SQL_COPY_ROWS:
        render_copy(step, out);
        break;
    case SQL_ADD_COLUMN:
        assert(step->column);
        sql_script_alter(out, object, "ADD COLUMN %s %s%s", column, step->column->type,
                         column_clause(out, step->column));
        break;
    case SQL_DROP_COLUMN:
        sql_script_alter(out, object, "DROP COLUMN %s%s", column, restricted);
        break;
    case SQL_WIDEN_COLUMN:
        assert(step->column);
        sql_script_alter(out, object, "ALTER COLUMN %s SET DATA TYPE %s", column, step->column->type);
        break;
    case SQL_COMMENT:
        render_comment(step, out);
        break;
    case SQL_GRANT:
    case SQL_REVOKE:
        render_grant(step, out);
        break;
    case SQL_ADD_CONSTRAINT:
    case SQL_DROP_CONSTRAINT:
        render_constraint(step, out);
        break;
    default:
        abort(); /* the dialect renders this step itself, or its capabilities rule it out */
    }
}

void sql_render(const sql_step *step, sql_script *out)
{
    if (step->action == SQL_DEPENDENT)
        sql_script_add(out, "%s", step->text);
    else
        out->dialect->render(step, out);
}
