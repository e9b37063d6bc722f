/* The dry-run sink: prints the SQL for a target that starts empty, or the changes themselves as JSON. */
#include <string.h>

#include "common/sql/dialects/bigsql/dialect.h"
#include "common/sql/dialects/db2/dialect.h"
#include "common/sql/dialects/postgres/dialect.h"
#include "common/sql/dialects/sqlite/dialect.h"
#include "common/sql/overlay/overlay.h"
#include "common/sql/sink.h"

/* These two lists go together. */
static const char *const dialect_names[] = {"postgres", "sqlite", "db2", "bigsql", NULL};
static const sql_dialect *const dialects[] = {&sql_postgres_dialect, &sql_sqlite_dialect, &sql_db2_dialect,
                                              &sql_bigsql_dialect};
_Static_assert(COUNT_OF(dialect_names) == COUNT_OF(dialects) + 1, "each dialect has a name");

static const char *const format_names[] = {"sql", "json", NULL};

static const hcs_option options[] = {
    {.name = "format",
     .type = HCS_OPTION_CHOICE,
     .fallback = "sql",
     .choices = format_names,
     .help = "Print a script, or each change as a line of JSON that hcatsync can read again"},
    {.name = "dialect",
     .type = HCS_OPTION_CHOICE,
     .fallback = "postgres",
     .choices = dialect_names,
     .help = "Whose SQL to print"},
    {.name = "sql", .type = HCS_OPTION_INCLUDE, .members = sql_options},
    {.name = "postgres", .type = HCS_OPTION_INCLUDE, .members = sql_postgres_options},
    {0},
};

/* Of `format: json`. It puts nothing around the lines of a transaction. */
static const sql_dialect no_dialect = {0};

typedef struct printer {
    sql_target sql;
    bool has_seen_rows;
} printer;

static void print_json(const sql_target *target, const hcs_change *change)
{
    const hcs_host *host = target->settings.host;
    sql_overlay_print(target, host->change_json(host, change));
    sql_overlay_print(target, "\n");
    if (target->policy.flags & HCS_POLICY_VERBOSE)
        host->report(host, change, HCS_OUTCOME_OK, NULL, "printed");
}

static hcs_status apply(void *self, const hcs_change *const *changes, uint32_t count)
{
    printer *out = self;
    const hcs_host *host = out->sql.settings.host;
    if (out->sql.dialect == &no_dialect) {
        for (uint32_t i = 0; i < count; i++)
            print_json(&out->sql, changes[i]);
        return HCS_OK;
    }
    /* The changes of one call are of one class. */
    if (count > 0 && changes[0]->kind & HCS_CATALOG_CHANGES)
        return sql_sink_calls.apply(self, changes, count);
    if (count > 0 && !out->has_seen_rows) {
        host->log(host, HCS_LOG_WARN, "row changes are printed only with `format: json`");
        out->has_seen_rows = true;
    }
    return HCS_OK;
}

static const sql_dialect *dialect_of(const hcs_host *host, const hcs_setup *setup)
{
    return dialects[host->setting(setup->options, "dialect")->number];
}

static hcs_status check(const hcs_host *host, const hcs_setup *setup)
{
    const sql_dialect *dialect = dialect_of(host, setup);
    for (const hcs_option *option = sql_postgres_options; option->name; option++) {
        const hcs_setting *setting = host->setting(setup->options, option->name);
        if (setting->line && dialect != &sql_postgres_dialect)
            return host->reject(host, setting, "only `dialect: postgres` takes `%s`", option->name);
    }
    return sql_sink_check(host, setup, dialect);
}

static hcs_status open_sink(const hcs_host *host, const hcs_setup *setup, void **self)
{
    const bool is_json = strcmp(host->setting(setup->options, "format")->text, "json") == 0;
    *self = mem_new(NULL, printer);
    return sql_sink_open(*self, host, setup, is_json ? &no_dialect : dialect_of(host, setup), NULL);
}

const hcs_plugin *hcs_plugin_entry(void)
{
    static hcs_sink sink;
    static const hcs_plugin plugin = {
        .size = sizeof(hcs_plugin),
        .revision = HCS_REVISION,
        .name = "dry-run",
        .summary = "prints SQL, or changes as JSON, and touches no database",
        .options = options,
        .check = check,
        .open = open_sink,
        .close = mem_close,
        .sink = &sink,
    };
    if (sink.size == 0) {
        sink = sql_sink_calls;
        sink.flags = HCS_SINK_ATOMIC | HCS_SINK_PLANS | HCS_SINK_TRANSIENT;
        sink.kinds |= HCS_ROW_CHANGES;
        sink.apply = apply;
        sink.get = NULL;
        sink.put = NULL;
        sink.survey = NULL;
    }
    return &plugin;
}
