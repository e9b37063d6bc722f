/* Reads PostgreSQL's catalog. The queries answer in JSON, into which the results point. */
#include <stdlib.h>
#include <string.h>

#include "base/json/json.h"
#include "base/text.h"
#include "common/sql/dialects/postgres/dialect.h"
#include "common/sql/wrappers.h"
#include "sinks/postgres/driver.h"

/* ---- Pieces that more than one query needs ---- */

/* clang-format off */
/* With OFFSET, the server looks each row up, and never hashes a whole catalog instead. */
#define FINDS(rows) "EXISTS (SELECT FROM " rows " OFFSET 0)"

/* Rows of (grantee, privilege_type, attname, is_grantable) for the pg_class row `c`, but for its owner's. */
#define GRANTS \
    "(SELECT grantee, privilege_type, attname, bool_or(is_grantable) AS is_grantable" \
    " FROM (SELECT NULL::name, c.relacl UNION ALL SELECT attname, attacl FROM pg_attribute" \
    "       WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attacl IS NOT NULL)" \
    " AS lists(attname, acl), aclexplode(acl) WHERE grantee <> c.relowner GROUP BY 1, 2, 3 ORDER BY 1, 2, 3)"

/* Likewise, for what a table or a view gets when we create it in `schema`. */
#define DEFAULT_GRANTS(schema) \
    "(SELECT grantee, privilege_type, NULL::name AS attname, bool_or(is_grantable) AS is_grantable" \
    " FROM pg_default_acl, aclexplode(defaclacl) WHERE defaclobjtype = 'r' AND grantee <> defaclrole" \
    " AND defaclrole = (SELECT oid FROM pg_roles WHERE rolname = current_user)" \
    " AND defaclnamespace IN (0, " schema ") GROUP BY 1, 2 ORDER BY 1, 2)"

#define COLUMN_NAMES(table, numbers) \
    "ARRAY(SELECT (SELECT attname FROM pg_attribute WHERE attrelid = " table " AND attnum = number)" \
    " FROM unnest(" numbers ") WITH ORDINALITY AS listed(number, place) ORDER BY place)"

#define NAME_OF(table) \
    "(SELECT ARRAY[(SELECT nspname FROM pg_namespace WHERE oid = relnamespace), relname]" \
    " FROM pg_class WHERE oid = " table ")"

/* The pg_constraint row `k`, for read_key(). */
#define KEY \
    "json_build_object('type', k.contype, 'name', k.conname," \
    " 'table', " NAME_OF("k.conrelid") ", 'columns', " COLUMN_NAMES("k.conrelid", "k.conkey") "," \
    " 'parent', " NAME_OF("k.confrelid") "," \
    " 'parent_columns', " COLUMN_NAMES("k.confrelid", "k.confkey") ")"

/* We can give a grant only in the owner's name, and its true grantor could then no longer revoke it. */
#define HAS_FOREIGN_GRANTS \
    FINDS("(SELECT c.relacl UNION ALL SELECT attacl FROM pg_attribute" \
          " WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attacl IS NOT NULL)" \
          " AS lists(acl), aclexplode(acl) WHERE grantor <> c.relowner")

#define IS_NOT_DEFAULT(catalog, name, oid, setting) \
    "(SELECT " name " <> current_setting('" setting "') FROM " catalog " WHERE oid = " oid ")"

/* For a pg_attribute row. A new type resets all three. */
#define HAS_COLLATION "attcollation NOT IN (0, 100)"
#define HAS_STORAGE "attstorage <> (SELECT typstorage FROM pg_type WHERE oid = atttypid)"
#define HAS_COMPRESSION "attcompression <> ''"
/* Before PostgreSQL 14, pg_attribute lacks that column, so the name falls to this one of an outer query. */
#define OR_NO_COMPRESSION " CROSS JOIN (SELECT ''::\"char\") AS before_14(attcompression)"

/* For a pg_attribute row. */
#define REMOTE_NAME \
    "(SELECT option_value FROM pg_options_to_table(attfdwoptions)" \
    " WHERE option_name = '" SQL_COLUMN_NAME_OPTION "')"

/* Rows of (description, attnum): what a user has set on the pg_class row `c`, and pg_depend does not show.
 * Some builds keep notes of their own in attoptions; a user can set only n_distinct and its like there. A
 * tablespace or an access method is no setting if a new table gets it too, and where the table's wrapper
 * `maps_columns`, neither is the option that does so. */
#define TUNING(maps_columns) \
    "(SELECT description, 0 AS attnum FROM (VALUES" \
    "  ('its row security', c.relrowsecurity OR c.relforcerowsecurity)," \
    "  ('its storage settings', c.reloptions IS NOT NULL OR c.relpersistence <> 'p'" \
    "    OR (SELECT reloptions IS NOT NULL FROM pg_class WHERE oid = c.reltoastrelid)" \
    "    OR " IS_NOT_DEFAULT("pg_tablespace", "spcname", "c.reltablespace", "default_tablespace") \
    "    OR " IS_NOT_DEFAULT("pg_am", "amname", "c.relam", "default_table_access_method") ")," \
    "  ('the settings of an index', c.relhasindex AND " \
         FINDS("pg_index WHERE indrelid = c.oid AND (indisclustered OR" \
    "    (SELECT reloptions IS NOT NULL FROM pg_class WHERE oid = indexrelid) OR " \
         FINDS("pg_description WHERE objoid = indexrelid AND classoid = 'pg_class'::regclass") ")") ")," \
    "  ('its replica identity', c.relkind = 'r' AND c.relreplident <> 'd')," \
    "  ('its parent table', " FINDS("pg_inherits WHERE inhrelid = c.oid") ")," \
    "  ('its security label'," \
         FINDS("pg_seclabel WHERE objoid = c.oid AND classoid = 'pg_class'::regclass") ")" \
    " ) AS tuning(description, is_set) WHERE is_set" \
    " UNION ALL SELECT 'the settings of column ' || attname, attnum FROM pg_attribute" \
    " WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped" \
    " AND (attstattarget >= 0 OR attidentity <> '' OR attfdwoptions IS NOT NULL" \
    "  AND NOT (" maps_columns " AND cardinality(attfdwoptions) = 1 AND " REMOTE_NAME " IS NOT NULL)" \
    "  OR " HAS_COLLATION " OR attoptions::text LIKE '%n_distinct%'))"

/* The pg_statistic_ext rows that fence a table. */
#define FENCES "pg_statistic_ext WHERE starts_with(stxname, '" SQL_POSTGRES_FENCE "')"
/* For a row of pg_depend. */
#define IS_NO_FENCE "NOT (classid = 'pg_statistic_ext'::regclass AND " FINDS(FENCES " AND oid = objid") ")"

/* ---- Tables and schemas ---- */

#define GRANTS_JSON(rows) \
    "(SELECT json_agg(json_build_object('to', CASE WHEN grantee <> 0 THEN pg_get_userbyid(grantee) END," \
    " 'privilege', privilege_type, 'column', attname, 'grantable', is_grantable)) FROM " rows " AS grants)"

#define DEPENDED_ON(catalog, oid) \
    FINDS("pg_depend WHERE refclassid = '" catalog "'::regclass" \
              " AND refobjid = " oid " AND deptype <> 'i' AND " IS_NO_FENCE)

/* Whether a role has this name, and has "$user" on its search_path, as all do unless the role or the database
 * says otherwise. Of those settings, the most specific counts. */
#define IS_PERSONAL(schema) \
    FINDS("pg_roles r WHERE rolname = " schema " AND coalesce((" \
          " SELECT setting LIKE '%$user%' FROM pg_db_role_setting, unnest(setconfig) AS setting" \
          " WHERE setrole IN (0, r.oid) AND setting ILIKE 'search_path=%'" \
          " AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))" \
          " ORDER BY setrole DESC, setdatabase DESC LIMIT 1), true)")

/* From sql_names_json(). */
#define NAMES "json_to_recordset($1) AS wanted(i int, target_schema name, target_name name)"

/* Both give the index of a name, and JSON for read_object(). */
static const char find_tables[] =
    "SELECT i, json_build_object("
    " 'kind', c.relkind, 'stamp', c.oid::regclass, 'owner', pg_get_userbyid(c.relowner),"
    " 'comments', (SELECT json_object_agg(objsubid, description) FROM pg_description"
    "   WHERE objoid = c.oid AND classoid = 'pg_class'::regclass),"
    " 'columns', ARRAY(SELECT CASE WHEN attisdropped THEN ARRAY[NULL, NULL, NULL, NULL]"
    "     ELSE ARRAY[attname::text, format_type(atttypid, atttypmod), CASE WHEN attnotnull THEN coalesce("
    "      (SELECT conname::text FROM pg_constraint WHERE conrelid = c.oid AND contype = 'n'"
    "       AND conkey[1] = attnum), '') END,"
    "      CASE WHEN attfdwoptions IS NOT NULL THEN " REMOTE_NAME " END] END"
    "   FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum),"
    " 'needed', ARRAY(SELECT DISTINCT refobjsubid FROM pg_depend"
    "   WHERE refclassid = 'pg_class'::regclass AND refobjid = c.oid),"
    " 'tuned', ARRAY(SELECT attnum FROM " TUNING("false") " AS tuning"
    "   UNION ALL SELECT attnum FROM pg_attribute"
    "   WHERE c.relkind = 'r' AND attrelid = c.oid AND attnum > 0 AND NOT attisdropped"
    "   AND (" HAS_COMPRESSION " OR attlen < 0 AND " HAS_STORAGE ")),"
    " 'server', (SELECT srvname FROM pg_foreign_server WHERE oid = f.ftserver), 'options', f.ftoptions,"
    " 'wrapper', (SELECT fdwname FROM pg_foreign_data_wrapper"
    "   WHERE oid = (SELECT srvfdw FROM pg_foreign_server WHERE oid = f.ftserver)),"
    " 'fenced', c.relkind = 'f' AND " FINDS(FENCES " AND stxrelid = c.oid") ","
    " 'grants', " GRANTS_JSON(GRANTS) ","
    " 'keys', (SELECT json_agg(" KEY " ORDER BY k.oid) FROM pg_constraint k"
    "   WHERE k.conrelid = c.oid AND k.contype IN ('p', 'u', 'f')),"
    " 'depended_on', " DEPENDED_ON("pg_class", "c.oid")
    "   OR " DEPENDED_ON("pg_type", "c.reltype")
    "   OR " DEPENDED_ON("pg_type", "(SELECT typarray FROM pg_type WHERE oid = c.reltype)") ")"
    " FROM " NAMES OR_NO_COMPRESSION " CROSS JOIN LATERAL"
    "  (SELECT * FROM pg_class WHERE relname = target_name"
    "   AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = target_schema) LIMIT 1) c"
    " LEFT JOIN LATERAL (SELECT * FROM pg_foreign_table WHERE ftrelid = c.oid LIMIT 1) f ON true";

static const char find_schemas[] =
    "SELECT i, json_build_object("
    " 'kind', CASE WHEN n.oid IS NOT NULL THEN 'schema' END, 'owner', pg_get_userbyid(n.nspowner),"
    " 'grants', "
    GRANTS_JSON("(SELECT *, NULL AS attname FROM aclexplode(n.nspacl) WHERE grantee <> n.nspowner)") ","
    " 'is_personal', " IS_PERSONAL("target_schema") ","
    " 'default_grants', " GRANTS_JSON(DEFAULT_GRANTS("n.oid")) ","
    " 'depended_on', "
    DEPENDED_ON("pg_namespace", "n.oid") /* also by default privileges, which a drop would take along */
    " OR " FINDS("pg_description WHERE objoid = n.oid AND classoid = 'pg_namespace'::regclass")
    ") FROM " NAMES " LEFT JOIN pg_namespace n ON nspname = target_schema WHERE target_name = ''";
/* clang-format on */

static const char *const *read_texts(const void *owner, const json *array)
{
    const char **texts = mem_array(owner, const char *, array->size);
    for (uint32_t i = 0; i < array->size; i++)
        texts[i] = json_text(&array->items[i]);
    return texts;
}

static sql_constraint read_key(const void *owner, const json *key)
{
    const char *type = json_text(json_get(key, "type"));
    const json *columns = json_get(key, "columns");
    sql_constraint constraint = {
        .kind = *type == 'p' ? HCS_CONSTRAINT_PRIMARY_KEY : HCS_CONSTRAINT_UNIQUE,
        .name = json_text(json_get(key, "name")),
        .columns = read_texts(owner, columns),
        .column_count = columns->size,
    };
    if (*type == 'f') {
        const char *const *parent = read_texts(owner, json_get(key, "parent"));
        constraint.kind = HCS_CONSTRAINT_FOREIGN_KEY;
        constraint.parent = (sql_name){parent[0], parent[1]};
        constraint.parent_columns = read_texts(owner, json_get(key, "parent_columns"));
    }
    return constraint;
}

static sql_grant read_grant(const json *item)
{
    const char *grantee = json_text(json_get(item, "to"));
    return (sql_grant){
        .grantee = grantee ? grantee : "",
        .grantee_kind = grantee ? HCS_GRANTEE_ROLE : HCS_GRANTEE_PUBLIC,
        .privilege = json_text(json_get(item, "privilege")),
        .column = json_text(json_get(item, "column")),
        .grantable = json_is(json_get(item, "grantable"), JSON_TRUE),
    };
}

static void flag_numbers(bool *flags, uint32_t count, const json *numbers)
{
    JSON_FOREACH(item, numbers) {
        const uint64_t number = (uint64_t)json_integer(item, 0);
        if (number <= count)
            flags[number] = true;
    }
}

/* A column is [name, type, not null, remote name], in the place of its number, by which the other lists know
 * it. Its NOT NULL has a name since PostgreSQL 18. */
static void read_columns(const sql_settings *settings, sql_object *table, const json *found)
{
    const bool maps_columns = sql_wrapper_has(settings, table, SQL_WRAPPER_MAPS_COLUMNS);
    const json *columns = json_get(found, "columns");
    const json *comments = json_get(found, "comments");
    const json *tuned = json_get(found, "tuned");
    const uint32_t count = json_is(columns, JSON_ARRAY) ? columns->size : 0;
    const char **comment_at = mem_array(table, const char *, (size_t)count + 1);
    JSON_FOREACH(comment, comments) {
        const unsigned long number = strtoul(comment->key, NULL, 10);
        if (number <= count)
            comment_at[number] = json_text(comment);
    }
    bool *is_needed = mem_array(table, bool, (size_t)count + 1);
    flag_numbers(is_needed, count, json_get(found, "needed"));
    flag_numbers(is_needed, count, tuned);
    table->depended_on |= json_is(tuned, JSON_ARRAY) && tuned->size > 0;
    table->comment = comment_at[0];
    table->columns = mem_array(table, sql_column, count);
    for (uint32_t i = 0; i < count; i++) {
        const json *parts = columns->items[i].items;
        if (!json_text(&parts[0])) {
            table->dropped_column_count++;
            continue;
        }
        table->columns[table->column_count++] =
            (sql_column){.name = parts[0].text,
                         .type = parts[1].text,
                         .comment = comment_at[i + 1],
                         .is_free = !is_needed[i + 1],
                         .remote_name = maps_columns ? json_text(&parts[3]) : NULL};
        if (json_text(&parts[2]))
            sql_add_key_column(table, HCS_CONSTRAINT_NOT_NULL, true, parts[0].text, NULL)->name =
                *parts[2].text ? parts[2].text : NULL;
    }
}

static void add_option(const sql_settings *settings, sql_object *table, const char *setting)
{
    const size_t size = strcspn(setting, "=");
    const sql_option option = {mem_bytes(table, setting, size), setting + size + (setting[size] ? 1 : 0)};
    if (text_equal(option.name, SQL_DETACHED_OPTION) &&
        sql_wrapper_has(settings, table, SQL_WRAPPER_CAN_DETACH))
        table->detached = true;
    else
        mem_push(table, table->options, table->option_count, option);
}

static sql_kind read_kind(const char *kind)
{
    if (!kind)
        return SQL_ABSENT;
    if (text_equal(kind, "schema"))
        return SQL_SCHEMA;
    return *kind == 'r' ? SQL_TABLE : *kind == 'f' ? SQL_FOREIGN_TABLE : SQL_OTHER;
}

static void read_object(const sql_settings *settings, sql_object *object, const json *found)
{
    const json *options = json_get(found, "options");
    const json *grants = json_get(found, "grants");
    const json *default_grants = json_get(found, "default_grants");
    const json *keys = json_get(found, "keys");
    object->kind = read_kind(json_text(json_get(found, "kind")));
    object->owner = json_text(json_get(found, "owner"));
    object->server = json_text(json_get(found, "server"));
    object->wrapper = json_text(json_get(found, "wrapper"));
    object->depended_on = json_is(json_get(found, "depended_on"), JSON_TRUE);
    object->fenced = json_is(json_get(found, "fenced"), JSON_TRUE);
    object->is_personal = json_is(json_get(found, "is_personal"), JSON_TRUE);
    read_columns(settings, object, found);
    JSON_FOREACH(option, options)
        add_option(settings, object, option->text);
    JSON_FOREACH(grant, grants)
        mem_push(object, object->grants, object->grant_count, read_grant(grant));
    for (uint32_t i = 0; sql_is_table(object) && i < object->grant_count; i++)
        object->depended_on |= object->grants[i].grantable; /* its grantee may have passed it on */
    JSON_FOREACH(grant, default_grants)
        mem_push(object, object->default_grants, object->default_grant_count, read_grant(grant));
    JSON_FOREACH(key, keys)
        mem_push(object, object->constraints, object->constraint_count, read_key(object, key));
}

/* For the readers of rows that hold JSON. */
typedef struct reading {
    errbuf *error;
    sql_dependents *dependents;
    sql_object *const *objects;
    const char **stamps; /* of the tables that are there */
    const sql_settings *settings;
    bool is_unreadable;
} reading;

static void read_row(void *context, sql_row row)
{
    reading *self = context;
    const size_t index = strtoul(row[0], NULL, 10);
    sql_object *object = self->objects[index];
    const json *found = self->is_unreadable ? NULL : json_parse(object, row[1], strlen(row[1]), self->error);
    if (found)
        read_object(self->settings, object, found);
    else if (!self->is_unreadable)
        error_wrap(self->error, "cannot read the catalog's entries in %s", object->name.schema);
    self->is_unreadable = !found;
    self->stamps[index] = json_text(json_get(found, "stamp"));
}

/* It reads the catalog and the registry, under any number of names, in one round trip. */
hcs_status pg_inspect(void *self, sql_object *const *objects, uint32_t count)
{
    pg *target = self;
    reading found = {&target->sql.error, .objects = objects, .settings = &target->sql.settings,
                     .stamps = mem_array(target->sql.scratch, const char *, count)};
    const sql_values names = SQL_VALUES(sql_names_json(found.stamps, objects, count));
    bool has_tables = false;
    bool has_schemas = false;
    for (uint32_t i = 0; i < count; i++)
        *(objects[i]->name.table ? &has_tables : &has_schemas) = true;
    if (has_tables)
        pg_ask(target, (sql_query){find_tables, names, read_row, &found});
    if (has_schemas)
        pg_ask(target, (sql_query){find_schemas, names, read_row, &found});
    hcs_status status = sql_registry_read(self, objects, count);
    if (target->queued > 0) /* there is no registry, whose query would have taken these along */
        status = pg_run(target);

    for (uint32_t i = 0; i < count; i++) {
        const char *stamp = objects[i]->record.stamp;
        objects[i]->replaced = stamp && found.stamps[i] && !text_equal(stamp, found.stamps[i]);
    }
    return status == HCS_OK && found.is_unreadable ? HCS_FATAL : status;
}

/* ---- What is built on a table ---- */

/* clang-format off */
#define GRANTEE "CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE quote_ident(pg_get_userbyid(grantee)) END"

/* The statements that make the view `c` again. Its owner comes first, since one grant may be ours. */
#define VIEW_STATEMENTS \
    "ARRAY[format('CREATE VIEW %s%s AS %s', c.oid::regclass," \
    "   (SELECT ' WITH (' || string_agg(format('%I = %L', option_name, option_value), ', ') || ')'" \
    "    FROM pg_options_to_table(c.reloptions)), rtrim(pg_get_viewdef(c.oid), ';'))]" \
    " || ARRAY(SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', c.oid::regclass, " GRANTEE ")" \
    "   FROM " DEFAULT_GRANTS("c.relnamespace") " AS defaults)" \
    " || ARRAY(SELECT format('COMMENT ON %s %s%s IS %L'," \
    "     CASE objsubid WHEN 0 THEN 'VIEW' ELSE 'COLUMN' END," \
    "     c.oid::regclass, '.' || quote_ident(attname), description)" \
    "   FROM pg_description LEFT JOIN pg_attribute ON attrelid = objoid AND attnum = objsubid" \
    "   WHERE objoid = c.oid AND classoid = 'pg_class'::regclass)" \
    " || format('ALTER VIEW %s OWNER TO %I', c.oid::regclass, pg_get_userbyid(c.relowner))" \
    " || ARRAY(SELECT format('GRANT %s%s ON %s TO %s%s', privilege_type," \
    "     ' (' || quote_ident(attname) || ')', c.oid::regclass, " GRANTEE "," \
    "     CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)" \
    "   FROM " GRANTS " AS grants)"

/* Why we cannot do that, if we know beforehand. */
#define VIEW_OBSTACLE \
    "CASE WHEN NOT pg_has_role(c.relowner, 'MEMBER')" \
    "  THEN 'it belongs to another role (make the sink''s role a member of its owner)'" \
    " WHEN NOT (has_schema_privilege(c.relnamespace, 'CREATE')" \
    "  AND (has_schema_privilege(c.relowner, c.relnamespace, 'CREATE')" \
    "   OR current_setting('is_superuser')::boolean))" \
    "  THEN 'the sink''s role and its owner both need CREATE on its schema to make it again'" \
    " WHEN " HAS_FOREIGN_GRANTS " THEN 'it has a grant that another role than its owner gave' END"

/* Rows of (description, attnum, statement): the settings of the table `c` that we can make again. */
#define RESTORABLE \
    "(SELECT format('the %s of column %s', word, attname) AS description, attnum," \
    "  format('ALTER TABLE %s ALTER %I SET %s %s', c.oid::regclass, attname, word, value) AS statement" \
    " FROM pg_attribute, LATERAL (VALUES ('STORAGE', CASE WHEN " HAS_STORAGE " THEN CASE attstorage" \
    "    WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' ELSE 'EXTENDED' END END)," \
    "   ('COMPRESSION', CASE attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END))" \
    "  AS settings(word, value)" \
    " WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND value IS NOT NULL" \
    " UNION ALL SELECT 'the comment on constraint ' || conname, 0," \
    "  format('COMMENT ON CONSTRAINT %I ON %s IS %L', conname, c.oid::regclass, description)" \
    " FROM pg_constraint k JOIN pg_description ON objoid = k.oid AND classoid = 'pg_constraint'::regclass" \
    " WHERE conrelid = c.oid)"

/* The pg_depend rows of what needs the relation `c`, or its row type; at first, maybe only one column. */
#define DEPENDENCIES \
    "(SELECT * FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = c.oid" \
    "  AND (depth > 0 OR $3 IS NULL OR refobjsubid = (SELECT attnum FROM subject))" \
    " UNION ALL SELECT * FROM pg_depend WHERE refclassid = 'pg_type'::regclass" \
    "  AND refobjid = ANY (ARRAY[c.reltype, (SELECT typarray FROM pg_type WHERE oid = c.reltype)])" \
    "  AND (depth > 0 OR $3 IS NULL))"

/* The relation that the pg_depend row `d` speaks for, if any. A view's query is one of its rules. */
#define DEPENDENT_RELATION \
    "CASE d.classid WHEN 'pg_class'::regclass THEN d.objid WHEN 'pg_rewrite'::regclass" \
    " THEN (SELECT CASE rulename WHEN '_RETURN' THEN ev_class END FROM pg_rewrite WHERE oid = d.objid) END"

/*
 * Follows pg_depend from the table ($1, $2), or from its column $3, through the views that read it. What
 * hangs on such a view, as a trigger does, would be lost, so it is a reader. Gives read_dependent()'s JSON.
 */
static const char find_dependents[] =
    "WITH RECURSIVE subject AS ("
    "  SELECT c.oid, (SELECT attnum FROM pg_attribute WHERE attrelid = c.oid AND attname = $3) AS attnum"
    "  FROM pg_class c"
    "  WHERE relname = $2 AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $1)),"
    " reached(classid, objid, deptype, view, depth) AS ("
    "  SELECT 0::oid, 0::oid, 'i'::\"char\", oid, 0 FROM subject"
    "  UNION"
    "  SELECT CASE WHEN v.oid IS NULL THEN d.classid ELSE 'pg_class'::regclass::oid END,"
    "   coalesce(v.oid, d.objid), d.deptype,"
    "   CASE WHEN v.relkind = 'v' AND v.relpersistence = 'p' THEN v.oid END, depth + 1"
    "  FROM reached JOIN pg_class c ON c.oid = view CROSS JOIN LATERAL " DEPENDENCIES " d"
    "  LEFT JOIN pg_class v ON v.oid = " DEPENDENT_RELATION
    "  WHERE d.deptype <> 'i' AND v.oid IS DISTINCT FROM c.oid AND depth < 100),"
    " merged AS ("
    "  SELECT classid, objid, view, max(depth) AS depth, bool_or(depth = 1 AND deptype = 'a') AS is_part"
    "  FROM reached WHERE depth > 0 GROUP BY 1, 2, 3)"
    " SELECT json_build_object('description', pg_describe_object(classid, objid, 0), 'is_part', is_part,"
    "   'drop', 'DROP VIEW ' || view::regclass, 'key', CASE WHEN k.contype = 'f' THEN " KEY " END,"
    "   'view', " NAME_OF("view") ","
    "   'obstacle', (SELECT " VIEW_OBSTACLE " FROM pg_class c WHERE c.oid = view),"
    "   'restore', (SELECT " VIEW_STATEMENTS " FROM pg_class c WHERE c.oid = view)), depth, objid"
    " FROM merged LEFT JOIN pg_constraint k ON classid = 'pg_constraint'::regclass AND k.oid = objid"
    " WHERE (k.conrelid = (SELECT oid FROM subject) AND (k.contype IN ('p', 'u', 'f')"
    "  OR k.contype = 'n' AND k.convalidated AND NOT k.connoinherit)) IS NOT TRUE"
    "  AND " IS_NO_FENCE
    " UNION ALL"
    " SELECT json_build_object('description', description, 'is_part', true, 'guards',"
    "   description IN ('its row security', 'its parent table')), 0, 0"
    " FROM subject JOIN pg_class c USING (oid), LATERAL " TUNING("$4::boolean") " AS tuning"
    " WHERE $3 IS NULL OR tuning.attnum = subject.attnum"
    " UNION ALL"
    " SELECT json_build_object('description', description, 'is_part', true,"
    "   'restore', ARRAY[statement]), 0, 0"
    " FROM subject JOIN pg_class c USING (oid)" OR_NO_COMPRESSION ", LATERAL " RESTORABLE " AS setting"
    " WHERE $3 IS NULL OR setting.attnum = subject.attnum"
    " UNION ALL"
    " SELECT json_build_object('description', 'the collation of column ' || attname), 0, 0"
    " FROM subject JOIN pg_attribute a ON attrelid = oid AND a.attnum = subject.attnum WHERE " HAS_COLLATION
    " UNION ALL"
    " SELECT json_build_object('description', 'a grant that another role than its owner gave',"
    "   'is_part', true), 0, 0"
    " FROM subject JOIN pg_class c USING (oid) WHERE $3 IS NULL AND " HAS_FOREIGN_GRANTS
    " ORDER BY 2, 3";
/* clang-format on */

static sql_dependent read_dependent(const void *owner, const json *found)
{
    const json *restore = json_get(found, "restore");
    const json *view = json_get(found, "view");
    const json *key = json_get(found, "key");
    sql_dependent dependent = {
        .kind = json_is(json_get(found, "is_part"), JSON_TRUE) ? SQL_DEPENDENT_PART : SQL_DEPENDENT_READER,
        .description = json_text(json_get(found, "description")),
        .guards = json_is(json_get(found, "guards"), JSON_TRUE),
    };
    if (json_is(restore, JSON_ARRAY)) {
        dependent.restore = read_texts(owner, restore);
        dependent.restore_count = restore->size;
    }
    if (json_is(view, JSON_ARRAY)) {
        dependent.kind = SQL_DEPENDENT_VIEW;
        dependent.drop = json_text(json_get(found, "drop"));
        dependent.obstacle = json_text(json_get(found, "obstacle"));
        dependent.table = (sql_name){view->items[0].text, view->items[1].text};
    } else if (json_is(key, JSON_OBJECT)) {
        const char *const *table = read_texts(owner, json_get(key, "table"));
        dependent.kind = SQL_DEPENDENT_REFERENCE;
        dependent.table = (sql_name){table[0], table[1]};
        dependent.constraint = read_key(owner, key);
    }
    return dependent;
}

static void add_dependent(void *context, sql_row row)
{
    reading *self = context;
    const void *owner = self->dependents->owner;
    const json *item = json_parse(owner, row[0], strlen(row[0]), self->error);
    self->is_unreadable |= !item;
    if (json_text(json_get(item, "description"))) /* else it was dropped just now */
        sql_add_dependent(self->dependents, read_dependent(owner, item));
}

hcs_status pg_dependents(void *self, const sql_object *table, const char *column, sql_dependents *found)
{
    sql_target *target = self;
    const bool maps_columns = sql_wrapper_has(&target->settings, table, SQL_WRAPPER_MAPS_COLUMNS);
    reading result = {&target->error, found};
    const sql_query query = {
        find_dependents,
        SQL_VALUES(table->name.schema, table->name.table, column, maps_columns ? "true" : "false"),
        add_dependent, &result};
    const hcs_status status = pg_probe(self, table->name, query, PG_DEPENDENTS);
    return status == HCS_OK && result.is_unreadable ? HCS_REFUSED : status;
}

/* ---- Roles ---- */

/* A role that can become a superuser is as good as one. The exact name wins over the folded one. */
static const char find_role[] =
    "SELECT rolname, rolname ~ '^pg_'"
    " OR EXISTS (SELECT FROM pg_roles s WHERE s.rolsuper AND pg_has_role(r.oid, s.oid, 'MEMBER')),"
    " pg_has_role(oid, 'USAGE') FROM pg_roles r WHERE rolname::text IN ($1, lower($1))"
    " ORDER BY rolname::text = $1 DESC LIMIT 1";

static void read_role(void *role, sql_row row)
{
    *(sql_role *)role = (sql_role){mem_text(role, row[0]), text_equal(row[1], "t"), text_equal(row[2], "t")};
}

hcs_status pg_find_role(void *self, sql_role *role, const char *name, uint32_t kind)
{
    (void)kind;
    pg_ask(self, (sql_query){find_role, SQL_VALUES(name), read_role, role});
    return pg_run(self);
}

/* clang-format off */
/* No index of pg_class leads from a schema to its tables, but one of pg_depend does. */
static const char find_access[] =
    "SELECT EXISTS (SELECT FROM pg_depend d,"
    "  LATERAL (SELECT * FROM pg_class WHERE oid = d.objid LIMIT 1) c,"
    "  coalesce((SELECT oid FROM pg_roles WHERE rolname = $2), 0) AS holder"
    " WHERE refclassid = 'pg_namespace'::regclass AND classid = 'pg_class'::regclass"
    " AND refobjid = (SELECT oid FROM pg_namespace WHERE nspname = $1)"
    " AND (relowner = holder OR " FINDS(GRANTS " AS grants WHERE grantee = holder") "))";
/* clang-format on */

hcs_status pg_find_access(void *self, const sql_object *schema, const char *grantee, bool *found)
{
    pg_ask(self, (sql_query){find_access, SQL_VALUES(schema->name.schema, grantee), pg_read_flag, found});
    return pg_run(self);
}
