/*
 * Finds, creates and migrates the registry. A new one is made in format 1 and then migrated, so that it is
 * the same as an old one. The format's number is written last, and each step can be repeated, so that a
 * target whose DDL commits can finish what a kill has left.
 */
#include "common/sql/registry.h"

#include "base/map.h"
#include "base/text.h"
#include "common/sql/standing.h"

/* A step to each format after the first. It adds the sql_fields of that format, and then runs this
 * statement, if there is one. */
static const char *const migrations[] = {
    [2] = "UPDATE {names} SET gone_at = {now} WHERE state = 'gone' AND gone_at IS NULL",
    [3] = "UPDATE {names} SET reason = '" SQL_KEPT_REASON "' WHERE state = 'kept'",
};

enum {
    FORMAT = COUNT_OF(migrations) - 1
};

/* ---- Finding ---- */

static hcs_status damaged(sql_target *self, const char *table, const char *how)
{
    return FAIL_WITH(
        HCS_FATAL, &self->error,
        "the registry is damaged: %s %s; restore it from a backup, or drop what is left of it and set "
        "`adopt`",
        sql_registry_expand(self->scratch, self, table), how);
}

static void read_number(void *number, sql_row row)
{
    if (row[0])
        text_to_integer(row[0], number);
}

/* Leaves `format` 0 if none is stored. */
static hcs_status read_format(sql_target *self, int64_t *format)
{
    const hcs_status status = sql_registry_query(
        self, (sql_query){"SELECT max(version) FROM {format}", .read = read_number, .context = format});
    if (status == HCS_FATAL)
        error_wrap(&self->error, "cannot read the registry");
    if (status != HCS_OK || *format <= FORMAT)
        return status;
    return FAIL_WITH(
        HCS_FATAL, &self->error,
        "the registry has format %lld, from a newer hcatsync; this one reads up to %d: upgrade it",
        (long long)*format, FORMAT);
}

static void note_table(void *tables, sql_row row)
{
    map_put(tables, row[0], NULL);
}

static hcs_status require_columns(sql_target *self, const map *tables)
{
    static const char *const needed[] = {"entries", "names", "writers"};
    for (size_t i = 0; i < COUNT_OF(needed) - !self->live->registry->has_writers; i++)
        if (!map_has(tables, needed[i]))
            return damaged(self, mem_format(tables, "{%s}", needed[i]), "is missing");
    hcs_status status = sql_registry_query(
        self,
        (sql_query){"SELECT pipeline, schema_prefix, {space}, {key}, {value} FROM {entries} WHERE 1 = 0"});
    if (status == HCS_OK)
        status = sql_registry_query(self, (sql_query){"SELECT {columns} FROM {names} WHERE 1 = 0"});
    if (status == HCS_FATAL)
        error_wrap(&self->error, "the registry is damaged, or not ours to read");
    return status;
}

/* Tables without a format are damage, unless they can be those of a creation that was cut short. */
static hcs_status require_unused(sql_target *self, const map *tables)
{
    static const char *const with_rows[] = {"entries", "names"};
    int64_t is_used =
        !self->live->registry->commits_ddl && map_count(tables) > (size_t)map_has(tables, "schema");
    hcs_status status = HCS_OK;
    for (size_t i = 0; status == HCS_OK && !is_used && i < COUNT_OF(with_rows); i++) {
        const char *text = mem_format(tables, "SELECT 1 FROM {%s} {first 1}", with_rows[i]);
        if (map_has(tables, with_rows[i]))
            status = sql_registry_query(self, (sql_query){text, .read = read_number, .context = &is_used});
    }
    return is_used ? damaged(self, "{format}", "is missing or empty") : status;
}

/* A newer registry may well have other tables, so its format is read before they are judged. */
static hcs_status find(sql_target *self, map *tables)
{
    int64_t format = 0;
    map_clear(tables);
    hcs_status status = sql_registry_query(
        self, (sql_query){self->live->registry->find_tables, .read = note_table, .context = tables});
    if (status == HCS_OK && map_has(tables, "format"))
        status = read_format(self, &format);
    if (status != HCS_OK)
        return status;
    self->format = format > 0 ? (uint32_t)format : 0;
    return self->format ? require_columns(self, tables) : require_unused(self, tables);
}

/* ---- Creating and migrating ---- */

/* Statements that stop at the first failure. */
typedef struct script {
    sql_target *target;
    hcs_status status;
} script;

static void run(script *self, sql_query query)
{
    if (self->status == HCS_OK && query.text)
        self->status = sql_registry_query(self->target, query);
}

static void define(script *self, const char *text)
{
    run(self, (sql_query){text, .is_ddl = true});
}

/* Every key fits an index on Db2's smallest pages. */
static void create_first_format(script *self, bool has_schema)
{
#define PIPELINE "pipeline {indexed 255} NOT NULL, schema_prefix {indexed 255} NOT NULL"
    const sql_registry_dialect *dialect = self->target->live->registry;
    self->target->format = 1;
    if (!has_schema)
        define(self, "CREATE SCHEMA hcatsync");
    define(self, "CREATE TABLE {names} ({definitions}, PRIMARY KEY (target_schema, target_name)){storage}");
    define(self, mem_format(self->target->scratch,
                            "CREATE TABLE {entries} (" PIPELINE ", {space} {indexed 32} NOT NULL,%s"
                            " {key} {indexed 1000} NOT NULL, {value} {long_text} NOT NULL,"
                            " PRIMARY KEY (pipeline, schema_prefix, {space}, %s)){entries_storage}",
                            dialect->digests_keys ? " key_digest {indexed 64} NOT NULL," : "",
                            dialect->digests_keys ? "key_digest" : "{key}"));
    if (dialect->has_writers)
        define(self, "CREATE TABLE {writers} (" PIPELINE ", PRIMARY KEY (pipeline, schema_prefix)){storage}");
    define(self, "CREATE TABLE {format} (version INTEGER NOT NULL, PRIMARY KEY (version)){storage}");
}

/* Users grant on the view and build on it. So it is replaced only if it gains a column, and in place. */
static void migrate(script *self, bool is_new)
{
    bool needs_view = is_new;
    for (uint32_t format = self->target->format + 1; self->status == HCS_OK && format <= FORMAT; format++) {
        self->target->format = format;
        for (const sql_field *field = sql_fields; field->name; field++) {
            if (field->since != format)
                continue;
            define(self, mem_format(self->target->scratch, "ALTER TABLE {names} ADD COLUMN %s %s",
                                    field->name, field->type));
            needs_view |= !(field->flags & SQL_FIELD_HIDDEN);
        }
        run(self, (sql_query){migrations[format]});
    }
    if (needs_view)
        define(self, "{create_view} AS SELECT {shown_columns} FROM {names} WHERE {is_shown}");
    if (is_new)
        define(self, self->target->live->registry->after_create);
    run(self, (sql_query){
                  mem_format(self->target->scratch,
                             is_new ? "INSERT INTO {format} VALUES (%d)" : "UPDATE {format} SET version = %d",
                             FORMAT),
                  .is_ddl = is_new});
}

static hcs_status bring_up_to_date(sql_target *self, const map *tables)
{
    const hcs_host *host = self->settings.host;
    const uint32_t found = self->format;
    script steps = {self, HCS_OK};
    if (found)
        host->log(host, HCS_LOG_INFO, "migrating the registry from format %u to %d", found, FORMAT);
    else
        create_first_format(&steps, map_has(tables, "schema"));
    migrate(&steps, !found);
    if (steps.status != HCS_OK)
        error_wrap(&self->error, found ? "cannot migrate the registry" : "cannot create the registry");
    return steps.status;
}

hcs_status sql_registry_open(sql_target *self)
{
    map *tables = map_new(self->scratch);
    hcs_status status = find(self, tables);
    if (status == HCS_FATAL &&
        self->live->registry->commits_ddl) /* another writer may have been creating it */
        status = find(self, tables);
    if (status == HCS_OK && self->settings.writes && self->format < FORMAT)
        status = bring_up_to_date(self, tables);
    if (status != HCS_OK)
        self->format = 0;
    return status;
}

hcs_status sql_registry_check(sql_target *self)
{
    int64_t format = 0;
    const hcs_status status = read_format(self, &format);
    if (status != HCS_OK || format == self->format)
        return status;
    self->format = 0;
    return FAIL_WITH(HCS_RETRY, &self->error, "the registry's format has changed");
}
