/* Whether this role, on this database, can do what the settings ask; and if not, the SQL that lets it. */
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "common/sql/dialects/postgres/dialect.h"
#include "common/sql/wrappers.h"
#include "sinks/postgres/driver.h"

enum {
    USER,
    DATABASE,
    MAY_CREATE,
    IS_READ_ONLY,
    WRAPPER,
    MAY_USE_SERVER,
    HAS_ANY_MAPPING,
    HAS_OUR_MAPPING,
    IS_EXTENSION_INSTALLED,
    IS_EXTENSION_CREATED,
    MAY_CREATE_TEMPORARY,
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
    " EXISTS (SELECT FROM pg_user_mappings WHERE srvid = s.oid),"
    " EXISTS (SELECT FROM pg_user_mappings WHERE srvid = s.oid AND (umuser = 0 OR usename = current_user)),"
    " CASE WHEN s.oid IS NULL AND $1 IS NOT NULL"
    "  THEN EXISTS (SELECT FROM pg_available_extensions WHERE name = $2) END,"
    " EXISTS (SELECT FROM pg_foreign_data_wrapper WHERE fdwname = $2),"
    " has_database_privilege(current_database(), 'TEMPORARY'), has_schema_privilege(n.oid, 'CREATE'),"
    " (SELECT bool_and(has_table_privilege(c.oid, privilege))"
    "  FROM pg_class c, unnest('{INSERT,UPDATE,DELETE}'::text[]) privilege"
    "  WHERE relname IN ('writers', 'entries', 'names') AND relnamespace = n.oid),"
    " (SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE relname = 'names' AND relnamespace = n.oid),"
    " " PG_HAS_EVENT_TRIGGERS " FROM (SELECT) one LEFT JOIN pg_namespace n ON nspname = 'hcatsync'"
    " LEFT JOIN pg_foreign_server s ON srvname = $1 LEFT JOIN pg_foreign_data_wrapper w ON w.oid = srvfdw";

typedef struct findings {
    buffer complaints; /* each begins with "; " */
    buffer remedy;     /* statements that a superuser can run, each after a space */
} findings;

#define COMPLAIN(found, ...) buffer_format(&(found)->complaints, "; " __VA_ARGS__)
#define PRESCRIBE(found, format, ...) buffer_format(&(found)->remedy, " " format ";", __VA_ARGS__)

/* ---- The foreign server ---- */

static void prescribe_usage(const pg *self, sql_row facts, findings *found)
{
    PRESCRIBE(found, "GRANT USAGE ON FOREIGN SERVER %s TO %s",
              sql_identifier(facts, self->sql.settings.server), sql_identifier(facts, facts[USER]));
}

static void explain_missing_server(const pg *self, sql_row facts, findings *found)
{
    const sql_settings *settings = &self->sql.settings;
    const char *server = sql_identifier(facts, settings->server);
    if (settings->wrapper && !text_equal(settings->wrapper, SQL_OWN_WRAPPER)) {
        COMPLAIN(found, "there is no foreign server %s: make it with CREATE SERVER, or leave `server` out",
                 settings->server);
        return;
    }
    COMPLAIN(found,
             "there is no foreign server %s: in the SQL below, replace HOST with your HiveServer2, and "
             "plain with nosasl if its authentication is NOSASL",
             settings->server);
    if (!text_equal(facts[IS_EXTENSION_CREATED], "t")) {
        if (!text_equal(facts[IS_EXTENSION_INSTALLED], "t"))
            COMPLAIN(found, "first install the extension " SQL_OWN_WRAPPER " on the database's machine");
        PRESCRIBE(found, "CREATE EXTENSION %s", SQL_OWN_WRAPPER);
    }
    PRESCRIBE(found,
              "CREATE SERVER %s FOREIGN DATA WRAPPER %s OPTIONS (uri 'thrift://HOST:10000', auth 'plain')",
              server, SQL_OWN_WRAPPER);
    prescribe_usage(self, facts, found);
    PRESCRIBE(found, "CREATE USER MAPPING FOR PUBLIC SERVER %s", server);
}

static void check_server(const pg *self, sql_row facts, findings *found)
{
    const sql_settings *settings = &self->sql.settings;
    if (!facts[WRAPPER]) {
        explain_missing_server(self, facts, found);
        return;
    }
    if (text_equal(facts[WRAPPER], SQL_OWN_WRAPPER) && !text_equal(settings->wrapper, SQL_OWN_WRAPPER))
        COMPLAIN(found, "the wrapper of the server %s is %s, not %s: remove `wrapper`", settings->server,
                 facts[WRAPPER], settings->wrapper);
    if (!text_equal(facts[MAY_USE_SERVER], "t") && settings->setup->mode != HCS_MODE_PLAN) {
        COMPLAIN(found, "%s may not use the server %s", settings->user, settings->server);
        prescribe_usage(self, facts, found);
    }
}

static void check_user_mapping(const pg *self, sql_row facts, findings *found)
{
    const sql_settings *settings = &self->sql.settings;
    const uint32_t can = sql_wrapper_named(settings->wrapper)->capabilities;
    const char *server = sql_identifier(facts, settings->server);
    if (can & SQL_WRAPPER_NEEDS_MAPPING && !text_equal(facts[HAS_ANY_MAPPING], "t")) {
        COMPLAIN(found, "nobody can query the tables, since %s needs a user mapping", settings->wrapper);
        PRESCRIBE(found, "CREATE USER MAPPING FOR PUBLIC SERVER %s", server);
    } else if (can & SQL_WRAPPER_CAN_BE_TRIED && !text_equal(facts[HAS_OUR_MAPPING], "t")) {
        COMPLAIN(found, "%s cannot try a query, since it has no user mapping", settings->user);
        PRESCRIBE(found, "CREATE USER MAPPING FOR %s SERVER %s", sql_identifier(facts, settings->user),
                  server);
    }
}

/* ---- Trials, on a table that is never committed ---- */

static void begin_trial(pg *self, bool needs_schema)
{
    pg_rollback(self);
    pg_send_begin(self, true);
    pg_send_patience(self);
    if (needs_schema)
        pg_send(self, "CREATE SCHEMA hcatsync");
}

/* With the options that any table would get, so that the wrapper judges those too. */
static const char *trial_definition(const pg *self, sql_row facts, sql_name name, hcs_name hive)
{
    const sql_target *target = &self->sql;
    sql_object *table = sql_object_new(facts, name, hive);
    table->kind = SQL_FOREIGN_TABLE;
    table->server = target->settings.server;
    const hcs_change change = {.table = &(hcs_table){.location = "/", .format = "text"}};
    target->dialect->finish(&target->settings, table, sql_plan_new(table, &change));
    sql_script script = {table, target->dialect, &target->settings};
    sql_render(&(sql_step){SQL_CREATE_TABLE, table}, &script);
    return script.statements[0];
}

static void explain_failed_query(const pg *self, sql_row facts, findings *found)
{
    const char *hint = self->reply.hint.text;
    const char *error = self->sql.error.text;
    COMPLAIN(found, "a query through the server %s failed: %s%s%s%s", self->sql.settings.server, error,
             *hint ? " (" : "", hint, *hint ? ")" : "");
    if (!strstr(error, "refused the login") || !strstr(error, "`password`"))
        return;
    const char *mapping = mem_format(facts, "FOR %s SERVER %s", sql_identifier(facts, facts[USER]),
                                     sql_identifier(facts, self->sql.settings.server));
    COMPLAIN(found, "put a login of Hive's for USER and PASSWORD");
    PRESCRIBE(found, "DROP USER MAPPING IF EXISTS %s", mapping);
    PRESCRIBE(found, "CREATE USER MAPPING %s OPTIONS (user 'USER', password 'PASSWORD')", mapping);
}

/* Every Hive has this table of one row, which a SELECT with no FROM reads. */
static const hcs_name one_row = {"_dummy_database", "_dummy_table"};

/*
 * Spark lacks that table, and an authorizer may deny it. A server that says so has let us in, and has parsed
 * our query. The name alone is no sign of that, since a job that fails names its input too.
 */
static bool objects_to_table(const pg *self)
{
    const char *error = self->sql.error.text;
    return text_starts_with(self->reply.state, "HV") && strstr(error, one_row.database) &&
           (strstr(error, "AnalysisException") || strstr(error, "HiveAccessControlException"));
}

static hcs_status try_query(pg *self, sql_row facts, findings *found)
{
    const hcs_host *host = self->sql.settings.host;
    const bool is_temporary = text_equal(facts[MAY_CREATE_TEMPORARY], "t");
    const sql_name name = {is_temporary ? "pg_temp" : "hcatsync", "trial"};
    begin_trial(self, !is_temporary && !facts[HAS_REGISTRY_SCHEMA]);
    pg_send(self, trial_definition(self, facts, name, one_row));
    pg_send(self, mem_format(facts, "SELECT FROM %s LIMIT 1", sql_qualified(facts, name)));
    const hcs_status status = pg_finish(self);
    if (status == HCS_OK || self->broken)
        return status;
    if (objects_to_table(self))
        host->log(host, HCS_LOG_WARN,
                  "the login through the server %s works, but no row was read: it lacks or denies %s.%s",
                  self->sql.settings.server, one_row.database, one_row.table);
    else
        explain_failed_query(self, facts, found);
    return HCS_OK;
}

/* Only running an event trigger shows whether it works with our search_path. */
static hcs_status try_event_triggers(pg *self, sql_row facts, const char *server, findings *found)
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
    begin_trial(self, !facts[HAS_REGISTRY_SCHEMA]);
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        pg_send(self, statements[i]);
    const hcs_status status = pg_finish(self);
    if (self->reply.is_triggers_fault) {
        COMPLAIN(found, "no table can be made: %s", self->sql.error.text);
    } else if (server && (status == HCS_BLOCKED || status == HCS_REFUSED)) {
        /* A wrapper may refuse a table that has no options, before a trigger has seen it. */
        return try_event_triggers(self, facts, NULL, found);
    } else if (status == HCS_BLOCKED || status == HCS_REFUSED) { /* it may object to that name alone */
        const hcs_host *host = self->sql.settings.host;
        host->log(host, HCS_LOG_WARN, "a trial of the event triggers failed: %s", self->sql.error.text);
    }
    return status == HCS_BLOCKED || status == HCS_REFUSED ? HCS_OK : status;
}

/* ---- The sink's role, and those that the settings name ---- */

static void check_privileges(const pg *self, sql_row facts, findings *found)
{
    const hcs_host *host = self->sql.settings.host;
    const char *user = self->sql.settings.user;
    if (text_equal(facts[IS_READ_ONLY], "t"))
        COMPLAIN(found, "the database is read-only, or a standby");
    /* An administrator may prefer to make each schema by hand, the registry's first. */
    if (!text_equal(facts[MAY_CREATE], "t") && text_equal(facts[HAS_REGISTRY_SCHEMA], "t")) {
        host->log(host, HCS_LOG_WARN, "%s may not create schemas, so each must exist before its tables come",
                  user);
    } else if (!text_equal(facts[MAY_CREATE], "t")) {
        COMPLAIN(found, "%s may not create schemas", user);
        PRESCRIBE(found, "GRANT CREATE ON DATABASE %s TO %s", sql_identifier(facts, facts[DATABASE]),
                  sql_identifier(facts, user));
    }
    if (text_equal(facts[MAY_WRITE_REGISTRY], "f")) {
        COMPLAIN(found, "%s may not write the registry", user);
        PRESCRIBE(found, "GRANT ALL ON ALL TABLES IN SCHEMA hcatsync TO %s", sql_identifier(facts, user));
    } else if (text_equal(facts[MAY_MIGRATE], "f")) {
        host->log(host, HCS_LOG_WARN,
                  "%s does not own hcatsync.names, so it cannot migrate the registry to a new format", user);
    }
}

static hcs_status check_role(pg *self, const char *name, const char *option, findings *found)
{
    sql_role *role = mem_new(self, sql_role);
    const hcs_status status = pg_find_role(self, role, name, HCS_GRANTEE_ROLE);
    if (!role->name) {
        COMPLAIN(found, "there is no role %s, which `%s` names", name, option);
    } else if (text_equal(option, "owner") && !role->may_own) {
        COMPLAIN(found, "%s cannot give tables to their `owner`", self->sql.settings.user);
        PRESCRIBE(found, "GRANT %s TO %s", sql_identifier(self, role->name),
                  sql_identifier(self, self->sql.settings.user));
    }
    return status;
}

static hcs_status check_roles(pg *self, findings *found)
{
    const sql_settings *settings = &self->sql.settings;
    hcs_status status = HCS_OK;
    if (settings->owner && strcasecmp(settings->owner, "HIVEOWNER") != 0)
        status = check_role(self, settings->owner, "owner", found);
    for (uint32_t i = 0; status == HCS_OK && settings->readers && i < settings->readers->count; i++) {
        const char *reader = settings->host->setting(settings->readers->items[i], "role")->text;
        if (strcasecmp(reader, "public") != 0)
            status = check_role(self, reader, "readers", found);
    }
    for (uint32_t i = 0; status == HCS_OK && settings->roles && i < settings->roles->count; i++)
        status = check_role(self, settings->roles->items[i]->text, "roles", found);
    return status;
}

/* ---- The whole ---- */

static hcs_status check_all(pg *self, sql_row facts, findings *found)
{
    const sql_settings *settings = &self->sql.settings;
    check_privileges(self, facts, found);
    hcs_status status = check_roles(self, found);
    if (status == HCS_OK && found->complaints.size == 0 && text_equal(facts[HAS_EVENT_TRIGGERS], "t"))
        status = try_event_triggers(self, facts, settings->server, found);
    if (facts[WRAPPER])
        check_user_mapping(self, facts, found);
    if (status == HCS_OK && found->complaints.size == 0 &&
        sql_wrapper_named(settings->wrapper)->capabilities & SQL_WRAPPER_CAN_BE_TRIED)
        status = try_query(self, facts, found);
    return status;
}

static hcs_status learn(pg *self, sql_row facts)
{
    sql_settings *settings = &self->sql.settings;
    settings->user = mem_text(self, facts[USER]);
    if (!settings->wrapper)
        settings->wrapper = mem_text(self, facts[WRAPPER]);

    findings found = {buffer_new(facts), buffer_new(facts)};
    if (settings->server)
        check_server(self, facts, &found);
    const hcs_status status =
        settings->setup->mode == HCS_MODE_CHECK ? check_all(self, facts, &found) : HCS_OK;
    if (status != HCS_OK || found.complaints.size == 0)
        return status;
    return FAIL_WITH(HCS_FATAL, &self->sql.error, "%s%s%s", found.complaints.data + strlen("; "),
                     found.remedy.size ? "; as a superuser, run:" : "", found.remedy.data);
}

static void read_facts(void *facts, sql_row row)
{
    for (size_t i = 0; i < FACT_COUNT; i++)
        ((const char **)facts)[i] = mem_text(facts, row[i]);
}

hcs_status pg_get_ready(pg *self)
{
    const char **facts = mem_array(self->sql.scratch, const char *, FACT_COUNT);
    pg_send_begin(self, self->sql.settings.writes);
    pg_ask(self, (sql_query){find_facts, SQL_VALUES(self->sql.settings.server, SQL_OWN_WRAPPER), read_facts,
                             (void *)facts});
    hcs_status status = pg_run(self);
    if (status == HCS_OK)
        status = learn(self, facts);
    pg_rollback(self);
    return status == HCS_OK ? pg_open_registry(self) : status;
}
