/*
 * Checks options as they are written, and that the role which writes them may. PostgreSQL passes all of an
 * object's options, also for ALTER, so a role cannot change an object while it has one that is a superuser's.
 */
#include "options.h"

#include <access/reloptions.h>
#include <catalog/pg_attribute.h>
#include <catalog/pg_foreign_server.h>
#include <catalog/pg_foreign_table.h>
#include <catalog/pg_user_mapping.h>
#include <commands/defrem.h>
#include <fmgr.h>
#include <lib/stringinfo.h>
#include <miscadmin.h>

typedef struct known_option {
    const char *name;
    Oid catalog;
    const char *privileged; /* why only a superuser may write it, or NULL */
    const char *hdfs_fdw_names[2];
} known_option;

#define NAMES_A_FILE "It names a file of the database server's."
#define PICKS_A_LOGIN "It decides how the database server's own credentials are used."

static const known_option known_options[] = {
    {"uri", ForeignServerRelationId, .hdfs_fdw_names = {"host", "port"}},
    {"auth", ForeignServerRelationId, .hdfs_fdw_names = {"auth_type"}},
    {"tls", ForeignServerRelationId, .privileged = NULL},
    {"ca_file", ForeignServerRelationId, .privileged = NAMES_A_FILE},
    {"keytab", ForeignServerRelationId, .privileged = NAMES_A_FILE},
    {"principal", ForeignServerRelationId, .privileged = PICKS_A_LOGIN},
    {"service", ForeignServerRelationId, .privileged = PICKS_A_LOGIN},
    {"proxy_role", ForeignServerRelationId, .privileged = PICKS_A_LOGIN},
    {"timeout", ForeignServerRelationId, .hdfs_fdw_names = {"connect_timeout", "query_timeout"}},
    {"fetch_size", ForeignServerRelationId, .privileged = NULL},
    {SESSION_PREFIX "NAME", ForeignServerRelationId,
     .privileged = "A Hive setting can change whom a query runs as."},
    {"user", UserMappingRelationId, .hdfs_fdw_names = {"username"}},
    {"password", UserMappingRelationId, .privileged = NULL},
    {"database", ForeignTableRelationId, .hdfs_fdw_names = {"dbname"}},
    {"table", ForeignTableRelationId, .hdfs_fdw_names = {"table_name"}},
    {"detached", ForeignTableRelationId, .privileged = NULL},
    {"column_name", AttributeRelationId, .privileged = NULL},
    {0},
};

static const char *kind_of_object(Oid catalog)
{
    switch (catalog) {
    case ForeignServerRelationId:
        return "a server";
    case UserMappingRelationId:
        return "a user mapping";
    case ForeignTableRelationId:
        return "a foreign table";
    case AttributeRelationId:
        return "a column";
    default:
        return "the wrapper";
    }
}

static const known_option *find_option(const char *name)
{
    const char *listed = option_hive_setting(name) ? SESSION_PREFIX "NAME" : name;
    for (const known_option *known = known_options; known->name; known++)
        if (strcmp(known->name, listed) == 0)
            return known;
    return NULL;
}

static const char *advice_on_unknown(const char *name, Oid catalog)
{
    StringInfoData valid;
    initStringInfo(&valid);
    for (const known_option *known = known_options; known->name; known++) {
        for (size_t i = 0; i < lengthof(known->hdfs_fdw_names) && known->hdfs_fdw_names[i]; i++)
            if (strcmp(known->hdfs_fdw_names[i], name) == 0)
                return psprintf("That is hdfs_fdw's name. Use the option \"%s\" of %s.", known->name,
                                kind_of_object(known->catalog));
        if (known->catalog == catalog)
            appendStringInfo(&valid, "%s%s", valid.len ? ", " : "", known->name);
    }
    return psprintf("The options of %s are: %s.", kind_of_object(catalog), valid.len ? valid.data : "none");
}

static void check_option(DefElem *option, Oid catalog)
{
    const char *name = option->defname;
    const known_option *known = find_option(name);
    if (!known || known->catalog != catalog)
        ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME), errmsg("invalid option \"%s\"", name),
                known ? errhint("It is an option of %s.", kind_of_object(known->catalog))
                      : errhint("%s", advice_on_unknown(name, catalog)));
    if (known->privileged && !superuser())
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("only a superuser may create or alter a server with the option \"%s\"", name),
                errdetail("%s", known->privileged));
    if (!*defGetString(option) && !option_hive_setting(name))
        ereport(ERROR, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE), errmsg("option \"%s\" is empty", name),
                errhint("Give it a value, or leave it out."));
}

/* The server is not known here, and may change. That Hive checks the password is seen to at each login. */
static void check_mapping(const List *options)
{
    if (option_value(options, "user") && !option_value(options, "password") && !superuser())
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("only a superuser may map a user without that user's password"),
                errhint("Add \"password\", or leave out \"user\" to be known to Hive by your role's name."));
}

PG_FUNCTION_INFO_V1(hcatsync_fdw_validator);

Datum hcatsync_fdw_validator(PG_FUNCTION_ARGS)
{
    const List *options = untransformRelOptions(PG_GETARG_DATUM(0));
    const Oid catalog = PG_GETARG_OID(1);
    ListCell *cell;
    foreach(cell, options)
        check_option(lfirst_node(DefElem, cell), catalog);
    if (catalog == ForeignServerRelationId) {
        (void)server_settings(options);
        (void)server_fetch_size(options);
    }
    if (catalog == UserMappingRelationId)
        check_mapping(options);
    PG_RETURN_VOID();
}
