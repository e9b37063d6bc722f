/* The postgres sink: plain or foreign tables, through libpq. */
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "common/sql/dialects/postgres/dialect.h"
#include "common/sql/sink.h"
#include "sinks/postgres/driver.h"

/* ---- Whether this role, on this database, can do what the settings ask ---- */

enum {
    USER,
    DATABASE,
    MAY_CREATE,
    IS_READ_ONLY,
    WRAPPER,
    MAY_USE_SERVER,
    HAS_USER_MAPPING,
    HAS_REGISTRY_SCHEMA,
    MAY_WRITE_REGISTRY,
    MAY_MIGRATE,
    HAS_EVENT_TRIGGERS,
    FACT_COUNT
};

static const char find_facts[] =
    "SELECT current_user, current_database(), has_database_privilege(current_database(), 'CREATE'),"
    " pg_is_in_recovery() OR current_setting('default_transaction_read_only')::boolean,"
    " w.fdwname, has_server_privilege(s.oid, 'USAGE'),"
    " EXISTS (SELECT FROM pg_user_mappings WHERE srvid = s.oid), has_schema_privilege(n.oid, 'CREATE'),"
    " (SELECT bool_and(has_table_privilege(c.oid, privilege))"
    "  FROM pg_class c, unnest('{INSERT,UPDATE,DELETE}'::text[]) privilege"
    "  WHERE relname IN ('writers', 'entries', 'names') AND relnamespace = n.oid),"
    " (SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE relname = 'names' AND relnamespace = n.oid),"
    " " PG_HAS_EVENT_TRIGGERS " FROM (SELECT) one LEFT JOIN pg_namespace n ON nspname = 'hcatsync'"
    " LEFT JOIN pg_foreign_server s ON srvname = $1 LEFT JOIN pg_foreign_data_wrapper w ON w.oid = srvfdw";

/* Each complaint begins with "; ". */
#define COMPLAIN(lacks, ...) buffer_format(lacks, "; " __VA_ARGS__)

static void check_server(const pg *self, sql_row facts, buffer *lacks)
{
    const char *server = self->sql.settings.server;
    if (server && !facts[WRAPPER])
        COMPLAIN(lacks, "there is no foreign server %s: make it with CREATE SERVER, or leave `server` out",
                 server);
    else if (server && !text_equal(facts[MAY_USE_SERVER], "t") &&
             self->sql.settings.setup->mode != HCS_MODE_PLAN)
        COMPLAIN(lacks, "%s may not use the server: GRANT USAGE ON FOREIGN SERVER %s TO %s",
                 self->sql.settings.user, sql_identifier(facts, server),
                 sql_identifier(facts, self->sql.settings.user));
}

/* The catalog does not say whether a wrapper needs a user mapping, so we go by the names of those that do. */
static void check_user_mapping(const pg *self, sql_row facts, buffer *lacks)
{
    const sql_settings *settings = &self->sql.settings;
    if (!facts[WRAPPER] || text_equal(facts[HAS_USER_MAPPING], "t"))
        return;
    if (text_ends_with(settings->wrapper, "pxf_fdw") ||
        text_is_any(settings->wrapper, "hdfs_fdw", "postgres_fdw", "jdbc_fdw", "odbc_fdw", "mysql_fdw",
                    "oracle_fdw", "tds_fdw", "mongo_fdw"))
        COMPLAIN(lacks,
                 "nobody can query the tables, since %s needs a user mapping: CREATE USER MAPPING FOR ... "
                 "SERVER %s",
                 settings->wrapper, sql_identifier(facts, settings->server));
}

/* Only running an event trigger shows whether it works with our search_path. Nothing of this is committed. */
static hcs_status try_event_triggers(pg *self, sql_row facts, const char *server, buffer *lacks)
{
    const char *noun = server ? "FOREIGN TABLE" : "TABLE";
    const char *const statements[] = {
        mem_format(facts, "CREATE %s hcatsync.trial (a int)%s%s", noun, server ? " SERVER " : "",
                   server ? sql_identifier(facts, server) : ""),
        mem_format(facts, "ALTER %s hcatsync.trial ALTER a TYPE bigint", noun),
        mem_format(facts, "COMMENT ON %s hcatsync.trial IS 'trial'", noun),
        "GRANT SELECT ON hcatsync.trial TO PUBLIC",
        mem_format(facts, "DROP %s hcatsync.trial", noun),
    };
    pg_rollback(self);
    pg_send_begin(self, true);
    pg_send_patience(self);
    if (!facts[HAS_REGISTRY_SCHEMA])
        pg_send(self, "CREATE SCHEMA hcatsync");
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        pg_send(self, statements[i]);
    const hcs_status status = pg_finish(self);
    if (self->reply.is_triggers_fault) {
        COMPLAIN(lacks, "no table can be made: %s", self->sql.error.text);
    } else if (server && (status == HCS_BLOCKED || status == HCS_REFUSED)) {
        /* A wrapper may refuse a table that has no options, before a trigger has seen it. */
        return try_event_triggers(self, facts, NULL, lacks);
    } else if (status == HCS_BLOCKED || status == HCS_REFUSED) { /* it may object to that name alone */
        const hcs_host *host = self->sql.settings.host;
        host->log(host, HCS_LOG_WARN, "a trial of the event triggers failed: %s", self->sql.error.text);
    }
    return status == HCS_BLOCKED || status == HCS_REFUSED ? HCS_OK : status;
}

static void check_privileges(const pg *self, sql_row facts, buffer *lacks)
{
    const hcs_host *host = self->sql.settings.host;
    const char *user = self->sql.settings.user;
    if (text_equal(facts[IS_READ_ONLY], "t"))
        COMPLAIN(lacks, "the database is read-only, or a standby");
    /* An administrator may prefer to make each schema by hand, the registry's first. */
    if (!text_equal(facts[MAY_CREATE], "t") && text_equal(facts[HAS_REGISTRY_SCHEMA], "t"))
        host->log(host, HCS_LOG_WARN, "%s may not create schemas, so each must exist before its tables come",
                  user);
    else if (!text_equal(facts[MAY_CREATE], "t"))
        COMPLAIN(lacks, "%s may not create schemas: GRANT CREATE ON DATABASE %s TO %s", user,
                 sql_identifier(facts, facts[DATABASE]), sql_identifier(facts, user));
    if (text_equal(facts[MAY_WRITE_REGISTRY], "f"))
        COMPLAIN(lacks, "%s may not write the registry: GRANT ALL ON ALL TABLES IN SCHEMA hcatsync TO %s",
                 user, sql_identifier(facts, user));
    else if (text_equal(facts[MAY_MIGRATE], "f"))
        host->log(host, HCS_LOG_WARN,
                  "%s does not own hcatsync.names, so it cannot migrate the registry to a new format", user);
}

static hcs_status check_role(pg *self, const char *name, const char *option, buffer *lacks)
{
    sql_role *role = mem_new(self, sql_role);
    const hcs_status status = pg_find_role(self, role, name, HCS_GRANTEE_ROLE);
    if (!role->name)
        COMPLAIN(lacks, "there is no role %s, which `%s` names", name, option);
    else if (text_equal(option, "owner") && !role->may_own)
        COMPLAIN(lacks, "%s cannot give tables to their `owner`: GRANT %s TO %s", self->sql.settings.user,
                 sql_identifier(self, role->name), sql_identifier(self, self->sql.settings.user));
    return status;
}

static hcs_status check_roles(pg *self, buffer *lacks)
{
    const sql_settings *settings = &self->sql.settings;
    hcs_status status = HCS_OK;
    if (settings->owner && strcasecmp(settings->owner, "HIVEOWNER") != 0)
        status = check_role(self, settings->owner, "owner", lacks);
    for (uint32_t i = 0; status == HCS_OK && settings->readers && i < settings->readers->count; i++) {
        const char *reader = settings->host->setting(settings->readers->items[i], "role")->text;
        if (strcasecmp(reader, "public") != 0)
            status = check_role(self, reader, "readers", lacks);
    }
    for (uint32_t i = 0; status == HCS_OK && settings->roles && i < settings->roles->count; i++)
        status = check_role(self, settings->roles->items[i]->text, "roles", lacks);
    return status;
}

static hcs_status learn(pg *self, sql_row facts)
{
    sql_settings *settings = &self->sql.settings;
    settings->user = mem_text(self, facts[USER]);
    if (!settings->wrapper)
        settings->wrapper = mem_text(self, facts[WRAPPER]);

    buffer lacks = buffer_new(facts);
    hcs_status status = HCS_OK;
    check_server(self, facts, &lacks);
    if (settings->setup->mode == HCS_MODE_CHECK) {
        check_privileges(self, facts, &lacks);
        status = check_roles(self, &lacks);
        if (status == HCS_OK && lacks.size == 0 && text_equal(facts[HAS_EVENT_TRIGGERS], "t"))
            status = try_event_triggers(self, facts, settings->server, &lacks);
        check_user_mapping(self, facts, &lacks);
    }
    if (status != HCS_OK || lacks.size == 0)
        return status;
    return FAIL_WITH(HCS_FATAL, &self->sql.error, "%s", lacks.data + strlen("; "));
}

static void read_facts(void *facts, sql_row row)
{
    for (size_t i = 0; i < FACT_COUNT; i++)
        ((const char **)facts)[i] = mem_text(facts, row[i]);
}

/* It learns our role and the server's wrapper. In HCS_MODE_CHECK, it tries all that applying needs. */
static hcs_status get_ready(pg *self)
{
    const char **facts = mem_array(self->sql.scratch, const char *, FACT_COUNT);
    pg_send_begin(self, self->sql.settings.writes);
    pg_ask(self, (sql_query){find_facts, SQL_VALUES(self->sql.settings.server), read_facts, (void *)facts});
    hcs_status status = pg_run(self);
    if (status == HCS_OK)
        status = learn(self, facts);
    pg_rollback(self);
    return status == HCS_OK ? pg_open_registry(self) : status;
}

/* ---- The plugin ---- */

static hcs_status connect_server(void *self)
{
    pg *target = self;
    target->timeout_ms = sql_setting(&target->sql.settings, "timeout")->number;
    const hcs_status status = pg_connect(target, sql_setting(&target->sql.settings, "dsn")->text);
    return status == HCS_OK ? get_ready(target) : status;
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
