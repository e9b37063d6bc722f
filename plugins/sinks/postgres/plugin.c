/* The postgres sink: plain or foreign tables, through libpq. */
#include "common/sql/dialects/postgres/dialect.h"
#include "common/sql/sink.h"
#include "sinks/postgres/driver.h"

static hcs_status connect_server(void *self)
{
    pg *target = self;
    target->timeout_ms = sql_setting(&target->sql.settings, "timeout")->number;
    const hcs_status status = pg_connect(target, sql_setting(&target->sql.settings, "dsn")->text);
    return status == HCS_OK ? pg_get_ready(target) : status;
}

enum {
    LONGEST_TIMEOUT_MS = 7 * 24 * 3600 * 1000
};

static const hcs_option options[] = {
    {.name = "dsn",
     .type = HCS_OPTION_TEXT,
     .flags = HCS_OPTION_REQUIRED | HCS_OPTION_SECRET,
     .help = "libpq's connection string, or a postgresql:// URL"},
    {.name = "timeout",
     .type = HCS_OPTION_DURATION,
     .flags = HCS_OPTION_POSITIVE,
     .fallback = "60s",
     .help = "The longest that a statement may take, or that the server or a writer may be silent"},
    {.name = "postgres", .type = HCS_OPTION_INCLUDE, .members = sql_postgres_options},
    {.name = "sql", .type = HCS_OPTION_INCLUDE, .members = sql_options},
    {0},
};

static const sql_driver driver = {
    .registry = &pg_registry,
    .connect = connect_server,
    .query = pg_query,
    .begin = pg_begin,
    .commit = pg_commit,
    .rollback = pg_rollback,
    .inspect = pg_inspect,
    .find_values = pg_find_values,
    .dependents = pg_dependents,
    .find_role = pg_find_role,
    .find_access = pg_find_access,
    .execute = pg_execute,
};

static hcs_status check(const hcs_host *host, const hcs_setup *setup)
{
    const hcs_setting *dsn = host->setting(setup->options, "dsn");
    const hcs_setting *timeout = host->setting(setup->options, "timeout");
    errbuf error;
    if (!pg_check_dsn(dsn->text, &error))
        return host->reject(host, dsn, "%s", error.text);
    if (timeout->number > LONGEST_TIMEOUT_MS)
        return host->reject(host, timeout, "it can be at most 7d");
    return sql_sink_check(host, setup, &sql_postgres_dialect);
}

static hcs_status open_sink(const hcs_host *host, const hcs_setup *setup, void **self)
{
    *self = mem_new(NULL, pg);
    return sql_sink_open(*self, host, setup, &sql_postgres_dialect, &driver);
}

const hcs_plugin *hcs_plugin_entry(void)
{
    static const hcs_plugin plugin = {
        .size = sizeof(hcs_plugin),
        .revision = HCS_REVISION,
        .name = "postgres",
        .summary = "keeps plain or foreign tables in PostgreSQL",
        .options = options,
        .check = check,
        .open = open_sink,
        .close = mem_close,
        .sink = &sql_sink_calls,
    };
    return &plugin;
}
