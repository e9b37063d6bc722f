#include "options.h"

#include <commands/defrem.h>
#include <foreign/foreign.h>
#include <utils/builtins.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>

#include "owner.h"
#include "values/utf8.h"

#define DEFAULT_TIMEOUT "5m"
#define DEFAULT_FETCH_SIZE 1000
#define SETTING_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

const char *option_value(const List *options, const char *name)
{
    ListCell *cell;
    foreach(cell, options) {
        DefElem *option = lfirst_node(DefElem, cell);
        if (strcmp(option->defname, name) == 0)
            return defGetString(option);
    }
    return NULL;
}

const char *option_hive_setting(const char *name)
{
    return strncmp(name, SESSION_PREFIX, strlen(SESSION_PREFIX)) == 0 ? name + strlen(SESSION_PREFIX) : NULL;
}

/* ---- Servers ---- */

static _Noreturn void refuse_value(const char *name, const char *value, const char *hint)
{
    ereport(ERROR, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
            errmsg("invalid value for option \"%s\": \"%s\"", name, value), errhint("%s", hint));
}

static _Noreturn void refuse_without(const char *option, const char *needed)
{
    ereport(ERROR, errcode(ERRCODE_FDW_DYNAMIC_PARAMETER_VALUE_NEEDED),
            errmsg("option %s needs %s", option, needed));
}

static const char *read_uri(const List *options)
{
    const char *uri = option_value(options, "uri");
    errbuf error;
    if (!uri)
        error_set(&error, "it is missing");
    else if (hs2_check_uri(owner_in(CurrentMemoryContext), uri, &error))
        return uri;
    /* The value is not quoted, since a JDBC URL may hold a password. */
    ereport(ERROR, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
            errmsg("invalid option \"uri\": %s", error.text),
            errhint("Name HiveServer2's binary port, as in uri 'thrift://HOST:10000'."));
}

static hs2_auth read_auth(const List *options)
{
    const char *auth = option_value(options, "auth");
    if (!auth)
        return option_value(options, "keytab") ? HS2_AUTH_KERBEROS : HS2_AUTH_PLAIN;
    if (pg_strcasecmp(auth, "plain") == 0)
        return HS2_AUTH_PLAIN;
    if (pg_strcasecmp(auth, "nosasl") == 0)
        return HS2_AUTH_NOSASL;
    if (pg_strcasecmp(auth, "kerberos") == 0)
        return HS2_AUTH_KERBEROS;
    refuse_value("auth", auth, "Use plain (for Hive's NONE, LDAP, PAM and CUSTOM), nosasl or kerberos.");
}

/* A backend's ticket cache is never used: it holds whatever the postgres account or a client left there. */
static kerberos_settings read_kerberos(const List *options, hs2_auth auth)
{
    const kerberos_settings given = {
        .service = option_value(options, "service"),
        .principal = option_value(options, "principal"),
        .keytab = option_value(options, "keytab"),
    };
    if (given.keytab && auth != HS2_AUTH_KERBEROS)
        refuse_without("\"keytab\"", "auth 'kerberos'");
    if (!given.keytab && auth == HS2_AUTH_KERBEROS)
        refuse_without("auth 'kerberos'", "a \"keytab\"");
    if (!given.keytab && (given.principal || given.service))
        refuse_without(given.principal ? "\"principal\"" : "\"service\"", "a \"keytab\"");
    return given;
}

static bool read_tls(const List *options)
{
    const char *given = option_value(options, "tls");
    const bool has_ca_file = option_value(options, "ca_file") != NULL;
    bool tls = has_ca_file;
    if (given && !parse_bool(given, &tls))
        refuse_value("tls", given, "Use true or false.");
    if (has_ca_file && !tls)
        refuse_without("\"ca_file\"", "tls 'true'");
    return tls;
}

static int64_t read_timeout(const List *options)
{
    const char *given = option_value(options, "timeout");
    const clock_duration timeout = clock_parse_duration(given ? given : DEFAULT_TIMEOUT);
    if (timeout.fault)
        refuse_value("timeout", given, psprintf("It %s; %s.", timeout.fault, timeout.fix));
    if (timeout.ms == 0)
        refuse_value("timeout", given, "It must be more than 0.");
    return timeout.ms;
}

static void check_setting_name(const char *option, const char *setting)
{
    const char *hint = NULL;
    if (!*setting || setting[strspn(setting, SETTING_CHARACTERS)])
        hint = "Write a Hive setting after the dot, as in \"" SESSION_PREFIX "tez.queue.name\".";
    else if (strlen(option) >= NAMEDATALEN - 1)
        hint = "PostgreSQL cuts a name at this length. Put the setting in HiveServer2's configuration.";
    else if (pg_strcasecmp(setting, "hive.server2.proxy.user") == 0)
        hint = "Name the user in a user mapping.";
    if (hint)
        ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME), errmsg("invalid option \"%s\"", option),
                errhint("%s", hint));
}

static const hs2_property *read_properties(const List *options, size_t *count)
{
    hs2_property *properties = palloc(list_length(options) * sizeof(*properties));
    ListCell *cell;
    foreach(cell, options) {
        DefElem *option = lfirst_node(DefElem, cell);
        const char *setting = option_hive_setting(option->defname);
        if (!setting)
            continue;
        check_setting_name(option->defname, setting);
        properties[(*count)++] = (hs2_property){setting, in_utf8(defGetString(option))};
    }
    return properties;
}

hs2_settings server_settings(const List *options)
{
    hs2_settings settings = {.uri = read_uri(options), .ca_file = option_value(options, "ca_file")};
    settings.auth = read_auth(options);
    settings.kerberos = read_kerberos(options, settings.auth);
    settings.tls = read_tls(options);
    settings.timeout_ms = read_timeout(options);
    settings.properties = read_properties(options, &settings.property_count);
    return settings;
}

uint32_t server_fetch_size(const List *options)
{
    const char *given = option_value(options, "fetch_size");
    int rows = DEFAULT_FETCH_SIZE;
    if (given && (!parse_int(given, &rows, 0, NULL) || rows < 1))
        refuse_value("fetch_size", given, "Give a number of rows, from 1.");
    return (uint32_t)rows;
}

/* ---- Tables and columns ---- */

const char *remote_database_name(Oid table)
{
    const char *given = option_value(GetForeignTable(table)->options, "database");
    return given ? given : get_namespace_name(get_rel_namespace(table));
}

const char *remote_table_name(Oid table)
{
    const List *options = GetForeignTable(table)->options;
    const char *why_detached = option_value(options, "detached");
    if (why_detached)
        ereport(ERROR, errcode(ERRCODE_FDW_TABLE_NOT_FOUND),
                errmsg("foreign table \"%s\" is detached from Hive: %s", get_rel_name(table), why_detached),
                errhint("The view hcatsync.objects has the table's state."));
    const char *given = option_value(options, "table");
    return given ? given : get_rel_name(table);
}

const char *remote_column_name(Oid table, AttrNumber column)
{
    const char *given = option_value(GetForeignColumnOptions(table, column), "column_name");
    return given ? given : get_attname(table, column, false);
}
