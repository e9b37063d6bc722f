/* The sqlite sink: the shared planner, with a driver for one file. */
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

#include "common/sql/registry.h"
#include "common/sql/sink.h"
#include "sinks/sqlite/catalog.h"

enum {
    WAIT_FOR_WRITERS_MS = 5000,
    WAIT_FOR_READERS_MS = 200, /* short, since new readers are kept out meanwhile */
};

static const sql_registry_dialect registry_dialect = {
    .words =
        (const sql_word[]){
            {"format", "hcatsync_format"},
            {"entries", "hcatsync_entries"},
            {"names", "hcatsync_names"},
            {"objects", "hcatsync_objects"},
            {"create_view", "DROP VIEW IF EXISTS {objects}; CREATE VIEW {objects}"},
            {"is_there", "target_schema || '.' || target_name IN (SELECT lower(name) FROM sqlite_master)"},
            {"entries_storage", " WITHOUT ROWID"},
            {"now", "{ago 0}"},
            {"ago", "strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '-@ days')"},
            {"first", "LIMIT @"},
            {"stamp", "marked"},
            {"stamp_type", "BOOLEAN NOT NULL"},
            {0},
        },
    .find_tables =
        "SELECT column1 FROM (VALUES ('schema'), ('format'), ('entries'), ('names'))"
        " WHERE column1 = 'schema' OR EXISTS (SELECT 1 FROM pragma_table_info('hcatsync_' || column1))",
};

typedef struct file {
    sql_target sql;
    sqlite_db *db;
} file;

static sqlite_db *db_of(const void *self)
{
    return ((const file *)self)->db;
}

/* Collects the connection's failure, if it has one. */
static hcs_status result(file *self, hcs_status if_refused)
{
    return sqlite_result(self->db, if_refused, &self->sql.error);
}

static hcs_status query(void *self, const sql_query *statement)
{
    sqlite_db *db = db_of(self);
    if (statement->is_ddl) {
        sqlite_script(db, statement->text);
        return result(self, HCS_FATAL);
    }
    sqlite_value *values = mem_array(db, sqlite_value, statement->values.count);
    for (uint32_t i = 0; i < statement->values.count; i++)
        values[i] = AS_TEXT(statement->values.items[i]);
    const char **texts = NULL;
    ROW_FOREACH(row, db, statement->text, values, statement->values.count) {
        texts = mem_reserve(values, texts, sqlite3_column_count(row), sizeof *texts);
        for (int i = 0; i < sqlite3_column_count(row); i++)
            texts[i] = row_text(row, i);
        if (statement->read)
            statement->read(statement->context, texts);
    }
    mem_free(values);
    const bool is_duplicate = sqlite3_extended_errcode(db->handle) == SQLITE_CONSTRAINT_PRIMARYKEY;
    const hcs_status status = result(self, HCS_FATAL);
    if (status == HCS_OK || !is_duplicate || !statement->is_duplicate)
        return status;
    *statement->is_duplicate = true;
    return HCS_OK;
}

static void rollback(void *self)
{
    sqlite_rollback(db_of(self));
}

/* The registry is opened each time, since a rollback also takes back its creation or migration. */
static hcs_status begin(void *self)
{
    const bool writes = ((const sql_target *)self)->settings.writes;
    sqlite_begin(db_of(self), writes);
    if (writes)
        sqlite_script(db_of(self), sql_sqlite_dialect.script_start);
    const hcs_status status = result(self, HCS_FATAL);
    return status == HCS_OK ? sql_registry_open(self) : status;
}

static hcs_status commit(void *self)
{
    sqlite_commit(db_of(self));
    return result(self, HCS_RETRY);
}

static hcs_status inspect(void *self, sql_object *const *objects, uint32_t count)
{
    const hcs_status status = sql_registry_read(self, objects, count);
    if (status != HCS_OK)
        return status;
    sql_object **tables = mem_array(((const sql_target *)self)->scratch, sql_object *, count);
    uint32_t table_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (objects[i]->name.table) /* a database has at most a record */
            tables[table_count++] = objects[i];
    if (table_count > 0)
        inspect_tables(db_of(self), tables, table_count);
    return result(self, HCS_FATAL);
}

static hcs_status find_values(void *self, const sql_object *table, const char *column, bool *found)
{
    const void *scope = ((const sql_target *)self)->scratch;
    const char *name = sql_identifier(scope, sql_shown(scope, table->name));
    const char *value = column ? sql_identifier(scope, column) : "1";
    *found = sqlite_script(db_of(self),
                           mem_format(scope, "SELECT 1 FROM %s WHERE %s NOT NULL LIMIT 1", name, value));
    return result(self, HCS_REFUSED);
}

static hcs_status dependents(void *self, const sql_object *table, const char *column, sql_dependents *found)
{
    inspect_dependents(db_of(self), table, column, found);
    return result(self, HCS_REFUSED);
}

static void run_step(sqlite_db *db, const sql_step *step)
{
    sql_script script = {mem_scope(db), &sql_sqlite_dialect};
    /* A table that the user dropped has left its comments behind. */
    if (step->action == SQL_CREATE_TABLE)
        sqlite_run(db, "DELETE FROM hcatsync_comments WHERE table_name = ?1",
                   WITH(AS_TEXT(sql_shown(script.owner, step->object->name))));
    sql_render(step, &script);
    for (uint32_t i = 0; i < script.count; i++)
        sqlite_script(db, script.statements[i]);
    mem_free(script.owner);
}

static void run_plan(sqlite_db *db, sql_plan *plan)
{
    sqlite_script(db, "SAVEPOINT plan");
    for (uint32_t i = 0; i < plan->step_count && db->status == HCS_OK; i++) {
        const sql_step *step = &plan->steps[i];
        run_step(db, step);
        if (db->status != HCS_REFUSED)
            continue;
        /* SQLite renames nothing while any view or trigger in the file is broken. That may pass. */
        errbuf error;
        const hcs_status status = step->action == SQL_RENAME_TABLE ? HCS_BLOCKED : HCS_REFUSED;
        sql_plan_failed(plan, step, sqlite_result(db, status, &error), error.text);
        sqlite_script(db, "ROLLBACK TO plan; PRAGMA legacy_alter_table = OFF");
        break;
    }
    sqlite_script(db, "RELEASE plan");
}

static hcs_status execute(void *self, sql_plan *const *plans, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (plans[i]->step_count > 0)
            run_plan(db_of(self), plans[i]);
    uint32_t result_count;
    sql_object **results =
        sql_final_results(((const sql_target *)self)->scratch, plans, count, &result_count);
    inspect_stamps(db_of(self), results, result_count);
    const hcs_status status = result(self, HCS_FATAL);
    return status == HCS_OK ? sql_registry_save(self, results, result_count) : status;
}

static hcs_status check(const hcs_host *host, const hcs_setup *setup)
{
    return sql_sink_check(host, setup, &sql_sqlite_dialect);
}

/* SQLite would say only "unable to open database file", and of the folder only at the first write. */
static bool check_access(const void *owner, const char *path, bool exists, errbuf *error)
{
    const char *folder = dirname(mem_text(owner, path));
    if (access(folder, W_OK | X_OK) != 0)
        return error_set(error, "%s: cannot write to the folder %s: %s", path, folder, strerror(errno));
    return !exists || access(path, R_OK | W_OK) == 0 ||
           error_set(error, "%s: cannot write to the file: %s", path, strerror(errno));
}

static hcs_status connect_file(void *self)
{
    file *target = self;
    const sql_settings *settings = &target->sql.settings;
    const char *path = sql_setting(settings, "path")->text;
    const bool exists = access(path, F_OK) == 0 || errno != ENOENT;
    if (settings->setup->mode != HCS_MODE_PLAN && !check_access(self, path, exists, &target->sql.error))
        return HCS_FATAL;

    const sqlite_options how = {settings->writes, settings->host->stop_fd, WAIT_FOR_WRITERS_MS,
                                WAIT_FOR_READERS_MS};
    target->db = sqlite_open(self, exists || settings->writes ? path : ":memory:", how);
    /* With foreign keys on, dropping a table in a rebuild would delete the rows that refer to it. */
    sqlite_script(target->db, settings->writes ? "PRAGMA foreign_keys = OFF" : "PRAGMA query_only = ON");
    if (result(self, HCS_FATAL) != HCS_OK)
        return HCS_FATAL;
    return settings->setup->mode == HCS_MODE_CHECK ? sql_registry_open(self) : HCS_OK;
}

static hcs_status open_sink(const hcs_host *host, const hcs_setup *setup, void **self)
{
    static const sql_driver driver = {
        .registry = &registry_dialect,
        .connect = connect_file,
        .query = query,
        .begin = begin,
        .commit = commit,
        .rollback = rollback,
        .inspect = inspect,
        .find_values = find_values,
        .dependents = dependents,
        .execute = execute,
    };
    *self = mem_new(NULL, file);
    return sql_sink_open(*self, host, setup, &sql_sqlite_dialect, &driver);
}

static const hcs_option options[] = {
    {.name = "path",
     .type = HCS_OPTION_PATH,
     .flags = HCS_OPTION_REQUIRED,
     .help = "The database file, which is created if it is missing"},
    {.name = "sql", .type = HCS_OPTION_INCLUDE, .members = sql_options},
    {0},
};

const hcs_plugin *hcs_plugin_entry(void)
{
    static const hcs_plugin plugin = {
        .size = sizeof(hcs_plugin),
        .revision = HCS_REVISION,
        .name = "sqlite",
        .summary = "mirrors Hive's tables into an SQLite file",
        .options = options,
        .check = check,
        .open = open_sink,
        .close = mem_close,
        .sink = &sql_sink_calls,
    };
    return &plugin;
}
