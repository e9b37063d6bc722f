/* PostgreSQL's words for the registry, and its bulk statements. */
#include "base/buffer.h"
#include "sinks/postgres/driver.h"

/* clang-format off */
#define OUR_SPACE "pipeline = $1 AND schema_prefix = $2 AND space = $3"
#define ENTRIES "json_to_recordset($4) AS given(key text, value text)"
#define NAMES(rows) "json_to_recordset(" rows ") AS given(i int, target_schema text, target_name text)"
#define IS_GIVEN "target_schema = given.target_schema AND target_name = given.target_name"

/* A join would go through the whole registry for each name, once its statistics are out of date. */
#define ROWS_NAMED(rows) "ctid = ANY (ARRAY(SELECT (SELECT ctid FROM {names} WHERE " IS_GIVEN ") FROM " rows "))"

static const sql_bulk bulk = {
    .get =
        "SELECT e.* FROM " ENTRIES ","
        " LATERAL (SELECT key, value FROM {entries} WHERE " OUR_SPACE " AND key = given.key LIMIT 1) e",
    .put =
        "WITH given AS (SELECT * FROM " ENTRIES "),"
        " deleted AS (DELETE FROM {entries} WHERE ctid = ANY (ARRAY("
        "  SELECT (SELECT ctid FROM {entries} WHERE " OUR_SPACE " AND key = given.key)"
        "  FROM given WHERE value IS NULL)))"
        " INSERT INTO {entries} SELECT $1, $2, $3, key, value FROM given WHERE value IS NOT NULL"
        " ON CONFLICT (pipeline, schema_prefix, space, key) DO UPDATE SET value = excluded.value",
    .read =
        "SELECT i, r.* FROM " NAMES("$1") ","
        " LATERAL (SELECT {columns} FROM {names} WHERE " IS_GIVEN " LIMIT 1) r",
    .save =
        "WITH given AS (SELECT * FROM json_populate_recordset(NULL::{names}, $1)),"
        " deleted AS (DELETE FROM {names} WHERE " ROWS_NAMED("given WHERE given.state = 'none'") ")"
        " INSERT INTO {names} ({columns}) SELECT {values} FROM given WHERE state <> 'none'"
        " ON CONFLICT (target_schema, target_name) DO UPDATE SET {excluded_assignments}"
        /* Another pipeline may have made the table since we found the name free and marked it as missing. */
        " WHERE excluded.state <> 'gone' OR excluded.standing IS NULL OR names.state = 'gone'"
        "  OR (names.pipeline, names.schema_prefix) = (excluded.pipeline, excluded.schema_prefix)",
    .refresh =
        "WITH stamped AS (UPDATE {names} SET refreshed_at = now() WHERE " ROWS_NAMED(NAMES("$3"))
        "  AND pipeline = $1 AND schema_prefix = $2 AND state = 'synced'"
        "  RETURNING hive_database, hive_table, target_schema, target_name)"
        " SELECT count(pg_notify('hcatsync', row_to_json(stamped)::text)) FROM stamped",
};
/* clang-format on */

/* A table's stamp is its regclass, which comes through a dump and restore. */
static const sql_word words[] = {
    {"indexed", "text COLLATE \"C\""},
    {"time", "timestamptz"},
    {"ago", "{now} - interval '@ days'"},
    {"is_there", "(EXISTS (SELECT FROM pg_class WHERE oid = relation) OR target_name = ''"
                 " AND EXISTS (SELECT FROM pg_namespace WHERE nspname = target_schema::name))"},
    {"stamp", "relation"},
    {"stamp_type", "regclass"},
    {"new_stamp", "(SELECT oid FROM pg_class WHERE state <> 'gone' AND relname = target_name::name"
                  " AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = target_schema::name))"},
    {"new_state", "state"},
    {"kept_time", "synced_at"},
    {0},
};

const sql_registry_dialect pg_registry = {
    .words = words,
    .find_tables =
        "SELECT coalesce(relname, 'schema') FROM pg_namespace n, LATERAL (SELECT NULL UNION ALL"
        " SELECT relname FROM pg_class WHERE relnamespace = n.oid"
        " AND relname IN ('format', 'writers', 'entries', 'names')) c(relname) WHERE nspname = 'hcatsync'",
    .after_create = "COMMENT ON VIEW {objects} IS 'The tables that hcatsync keeps in step with Hive'",
    .bulk = &bulk,
    .shows_stamp = true,
    .has_writers = true,
};

/* What is queued already travels with it. */
hcs_status pg_query(void *self, const sql_query *query)
{
    buffer text = buffer_new(((const pg *)self)->sql.scratch);
    unsigned markers = 0;
    for (const char *at = query->text; *at; at++)
        if (*at == '?')
            buffer_format(&text, "$%u", ++markers);
        else
            buffer_add_char(&text, *at);
    pg_ask(self, (sql_query){text.data, query->values, query->read, query->context});
    return pg_run(self);
}
