#include "catalogs/metastore/catalog.h"

#include "base/text.h"
#include "base/thrift/thrift.h"

enum {
    CAPABILITY_INSERT_ONLY_TABLES = 2, /* without it, one such table fails its whole batch */
    OBJECT_TABLE = 3,
    NO_SUCH_TABLE = 2, /* where get_table and get_table_req have their NoSuchObjectException */
};

/* Where a request struct has each part of a table's name. */
typedef struct table_request {
    const char *method;
    int16_t catalog;
    int16_t database;
    int16_t table;
} table_request;

static const table_request all_constraints = {"get_all_table_constraints", 3, 1, 2};
static const table_request each_constraint[CONSTRAINT_KINDS] = {
    {"get_primary_keys", 3, 1, 2},
    {"get_foreign_keys", 5, 3, 4},
    {"get_unique_constraints", 1, 2, 3},
    {"get_not_null_constraints", 1, 2, 3},
};

/* Where a struct in an answer names its table: in two fields, of itself or of its member `within`. */
typedef struct name_fields {
    int16_t database;
    int16_t table;
    int16_t within;
} name_fields;

static const name_fields table_names = {2, 1};
static const name_fields privilege_names = {2, 3, .within = 1};
/* The column follows the table. A foreign key has its parent's column too. */
static const name_fields constraint_names[CONSTRAINT_KINDS] = {{1, 2}, {4, 5}, {2, 3}, {2, 3}};
enum {
    FOREIGN_KEYS = HCS_FORMAT_FOREIGN_KEYS - HCS_FORMAT_PRIMARY_KEYS,
    PARENT_COLUMN = 3,
};

static const uint8_t empty_list_bytes[] = {THRIFT_STRUCT, 0, 0, 0, 0};
static const thrift empty_list = {
    .type = THRIFT_LIST, .raw = empty_list_bytes, .raw_size = sizeof(empty_list_bytes)};

static rpc_result call(catalog *self, const void *owner, const char *method, const buffer *arguments,
                       const thrift **value, errbuf *error)
{
    if (map_has(self->unknown_methods, method))
        return FAIL_WITH(RPC_UNKNOWN_METHOD, error, "the metastore has no method %s", method);
    const rpc_result result = metastore_call(self->metastore, owner, method, arguments, value, error);
    if (result == RPC_UNKNOWN_METHOD)
        map_put(self->unknown_methods, method, NULL);
    return result;
}

/* An answer of the wrong shape must not pass for an empty catalog. */
static rpc_result require_list(rpc_result result, const thrift *const *value, errbuf *error)
{
    if (result != RPC_OK || thrift_is(*value, THRIFT_LIST))
        return result;
    return FAIL_WITH(RPC_SERVER_ERROR, error, "the metastore's answer lacks the list that was asked for");
}

/* For the methods that take a request struct, and answer with a struct around one value. */
static rpc_result request(catalog *self, const void *owner, const char *method, buffer *arguments,
                          const thrift **value, errbuf *error)
{
    thrift_close_struct(arguments);
    const thrift *response = NULL;
    const rpc_result result = call(self, owner, method, arguments, &response, error);
    *value = result == RPC_OK ? thrift_get(response, 1) : response;
    return result;
}

/* Hive keeps its own names in lower case, but those of a REMOTE database are as that server has them. */
static bool is_name(const thrift *given, const char *name)
{
    if (!thrift_text(given) || !text_is_utf8(given->text, given->size))
        return false;
    AUTO_FREE char *lower = text_lower(NULL, given->text);
    return text_equal(lower, name) || text_equal(given->text, name);
}

static bool lists_name(const thrift *names, const char *name)
{
    THRIFT_FOREACH(each, names)
        if (is_name(each, name))
            return true;
    return false;
}

/*
 * Some calls take a name as a pattern, in which "." and "*" match other names too: asked for a table of the
 * database q.r, Hive 4 also gives its namesake in q_r. So no answer is believed without a look at its names.
 */
static bool is_about(const thrift *row, const name_fields *fields, const hcs_name *table)
{
    const thrift *named = fields->within ? thrift_get(row, fields->within) : row;
    return is_name(thrift_get(named, fields->database), table->database) &&
           is_name(thrift_get(named, fields->table), table->table);
}

/* A constraint or a privilege that names no table at all can only be of the one that was asked about. */
static bool belongs_to(const thrift *row, const name_fields *fields, const hcs_name *table)
{
    return !thrift_get(fields->within ? thrift_get(row, fields->within) : row, fields->table) ||
           is_about(row, fields, table);
}

/* Leaves in *rows only those about the table. */
static rpc_result keep_own_rows(const void *owner, const name_fields *fields, const hcs_name *table,
                                const thrift **rows, errbuf *error)
{
    uint32_t count = 0;
    THRIFT_FOREACH(row, *rows)
        count += belongs_to(row, fields, table);
    if (count == thrift_count(*rows))
        return RPC_OK;
    buffer own = buffer_new(owner);
    thrift_open_list(&own, THRIFT_ITEM, THRIFT_STRUCT, count);
    THRIFT_FOREACH(row, *rows)
        if (belongs_to(row, fields, table))
            thrift_put_raw(&own, THRIFT_ITEM, row);
    *rows = thrift_from_binary(owner, THRIFT_LIST, own.data, own.size, error);
    return *rows ? RPC_OK : RPC_SERVER_ERROR;
}

hcs_status catalog_open(const void *owner, const hcs_host *host, const hcs_setup *setup, catalog **opened)
{
    catalog *self = *opened = mem_new(owner, catalog);
    self->name = text_lower(self, setup->catalog);
    self->unknown_methods = map_new(self);
    const hcs_status status = metastore_open(self, host, setup->options, &self->metastore);
    if (status != HCS_OK)
        return status;

    /* A catalog that does not exist would look empty, and so like an order to drop everything. */
    AUTO_FREE void *scratch = mem_scope(NULL);
    const thrift *response = NULL;
    errbuf error;
    const rpc_result result = call(self, scratch, "get_catalogs", NULL, &response, &error);
    if (result != RPC_OK && result != RPC_UNKNOWN_METHOD)
        return host->fail(host, HCS_DISCONNECTED, "%s", error.text);
    self->is_named = result == RPC_OK;
    if (self->is_named ? lists_name(thrift_get(response, 1), self->name) : text_equal(self->name, "hive"))
        return HCS_OK;
    return host->fail(host, HCS_FATAL, "the metastore has no catalog \"%s\"%s", self->name,
                      self->is_named ? "" : ": catalogs came with Hive 3");
}

/*
 * The older methods take the catalog as a part of the database's name. Hive takes a "#" or "!" at the end of
 * that for "no database". A space after it prevents this, and is trimmed before the name is looked up.
 */
buffer catalog_database_argument(const catalog *self, const void *owner, const char *database)
{
    const char *guard = text_ends_with(database, "#") || text_ends_with(database, "!") ? " " : "";
    buffer arguments = buffer_new(owner);
    thrift_put_text(&arguments, 1,
                    self->is_named ? mem_format(owner, "@%s#%s%s", self->name, database, guard) : database);
    return arguments;
}

rpc_result catalog_databases(catalog *self, const void *owner, const thrift **names, errbuf *error)
{
    const buffer any = catalog_database_argument(self, owner, "");
    const rpc_result result = self->is_named ? call(self, owner, "get_databases", &any, names, error)
                                             : call(self, owner, "get_all_databases", NULL, names, error);
    return require_list(result, names, error);
}

/* Versions differ in what they raise for a database that was dropped, so this asks. */
static rpc_result allow_vanished(catalog *self, const void *owner, const char *database, rpc_result result,
                                 const thrift **list)
{
    const thrift *databases;
    errbuf ignored;
    if ((result != RPC_RAISED && result != RPC_SERVER_ERROR) ||
        catalog_databases(self, owner, &databases, &ignored) != RPC_OK || lists_name(databases, database))
        return result;
    *list = &empty_list;
    return RPC_OK;
}

/* Where a REMOTE database cannot be reached, get_all_tables gives no names, and only get_tables says why. */
static rpc_result confirm_empty(catalog *self, const void *owner, const char *database, errbuf *error)
{
    buffer arguments = catalog_database_argument(self, owner, database);
    thrift_put_text(&arguments, 2, ".*");
    const thrift *names;
    const rpc_result result = call(self, owner, "get_tables", &arguments, &names, error);
    return result == RPC_UNKNOWN_METHOD ? RPC_OK : require_list(result, &names, error);
}

rpc_result catalog_table_names(catalog *self, const void *owner, const char *database, const thrift **names,
                               errbuf *error)
{
    const buffer arguments = catalog_database_argument(self, owner, database);
    rpc_result result =
        require_list(call(self, owner, "get_all_tables", &arguments, names, error), names, error);
    if (result == RPC_OK && thrift_count(*names) == 0)
        result = confirm_empty(self, owner, database, error);
    return allow_vanished(self, owner, database, result, names);
}

/* The fields that follow the names, in a request for one table or for several. */
static void put_capabilities_and_catalog(const catalog *self, buffer *arguments)
{
    thrift_open_struct(arguments, 3);
    thrift_open_list(arguments, 1, THRIFT_I32, 1);
    thrift_put_integer(arguments, THRIFT_ITEM, THRIFT_I32, CAPABILITY_INSERT_ONLY_TABLES);
    thrift_close_struct(arguments);
    thrift_put_text(arguments, 4, self->is_named ? self->name : NULL);
}

rpc_result catalog_tables(catalog *self, const void *owner, const char *database, const char *const *names,
                          uint32_t count, const thrift **tables, errbuf *error)
{
    buffer arguments = rpc_open_request(owner);
    thrift_put_text(&arguments, 1, database);
    thrift_put_texts(&arguments, 2, names, count);
    put_capabilities_and_catalog(self, &arguments);
    const thrift *found;
    rpc_result result = request(self, owner, "get_table_objects_by_name_req", &arguments, &found, error);
    if (result == RPC_UNKNOWN_METHOD) { /* before Hive 2.3 */
        arguments = catalog_database_argument(self, owner, database);
        thrift_put_texts(&arguments, 2, names, count);
        result = call(self, owner, "get_table_objects_by_name", &arguments, &found, error);
    }
    result = require_list(allow_vanished(self, owner, database, result, &found), &found, error);
    for (uint32_t i = 0; i < count && result == RPC_OK; i++) {
        tables[i] = thrift_first(found);
        while (tables[i] && !is_about(tables[i], &table_names, &(hcs_name){database, names[i]}))
            tables[i] = thrift_next(found, tables[i]);
    }
    return result;
}

rpc_result catalog_table(catalog *self, const void *owner, const hcs_name *name, const thrift **table,
                         errbuf *error)
{
    buffer arguments = rpc_open_request(owner);
    thrift_put_text(&arguments, 1, name->database);
    thrift_put_text(&arguments, 2, name->table);
    put_capabilities_and_catalog(self, &arguments);
    const thrift *answer;
    rpc_result result = request(self, owner, "get_table_req", &arguments, &answer, error);
    if (result == RPC_UNKNOWN_METHOD) { /* before Hive 2.3 */
        arguments = catalog_database_argument(self, owner, name->database);
        thrift_put_text(&arguments, 2, name->table);
        result = call(self, owner, "get_table", &arguments, &answer, error);
    }
    if (result == RPC_UNKNOWN_METHOD) /* a service that only imitates Hive */
        return catalog_tables(self, owner, name->database, &name->table, 1, table, error);
    *table = result == RPC_OK ? answer : NULL;
    if (result == RPC_RAISED && answer->id == NO_SUCH_TABLE)
        return RPC_OK;
    if (result == RPC_OK && !is_about(answer, &table_names, name))
        return FAIL_WITH(RPC_SERVER_ERROR, error,
                         "the metastore's answer is not the table that was asked for");
    return result;
}

rpc_result catalog_privileges(catalog *self, const void *owner, const hcs_name *table,
                              const thrift **privileges, errbuf *error)
{
    buffer arguments = buffer_new(owner);
    thrift_open_struct(&arguments, 3); /* with no principal before it, everyone's */
    thrift_put_integer(&arguments, 1, THRIFT_I32, OBJECT_TABLE);
    thrift_put_text(&arguments, 2, table->database);
    thrift_put_text(&arguments, 3, table->table);
    thrift_put_text(&arguments, 6, self->is_named ? self->name : NULL);
    thrift_close_struct(&arguments);
    const rpc_result result =
        require_list(call(self, owner, "list_privileges", &arguments, privileges, error), privileges, error);
    return result == RPC_OK ? keep_own_rows(owner, &privilege_names, table, privileges, error) : result;
}

static rpc_result request_about(catalog *self, const void *owner, const table_request *shape,
                                const hcs_name *table, const thrift **value, errbuf *error)
{
    buffer arguments = rpc_open_request(owner);
    thrift_put_text(&arguments, shape->catalog, self->name);
    thrift_put_text(&arguments, shape->database, table->database);
    thrift_put_text(&arguments, shape->table, table->table);
    return request(self, owner, shape->method, &arguments, value, error);
}

rpc_result catalog_constraints(catalog *self, const void *owner, const hcs_name *table,
                               const thrift *lists[CONSTRAINT_KINDS], errbuf *error)
{
    const thrift *all;
    const rpc_result together = request_about(self, owner, &all_constraints, table, &all, error);
    if (together != RPC_OK && together != RPC_UNKNOWN_METHOD)
        return together;
    for (int kind = 0; kind < CONSTRAINT_KINDS; kind++) {
        const thrift *list = thrift_get(all, (int16_t)(kind + 1));
        rpc_result result = together == RPC_OK
                                ? RPC_OK
                                : request_about(self, owner, &each_constraint[kind], table, &list, error);
        if (result == RPC_OK)
            result = keep_own_rows(owner, &constraint_names[kind], table, &list, error);
        if (result == RPC_OK)
            lists[kind] = list ? list : &empty_list;
        else if (result != RPC_UNKNOWN_METHOD)
            return result;
    }
    return RPC_OK;
}

bool catalog_has_lost_columns(const thrift *const lists[CONSTRAINT_KINDS])
{
    for (int kind = 0; kind < CONSTRAINT_KINDS; kind++)
        THRIFT_FOREACH(row, lists[kind])
            if (!thrift_get(row, (int16_t)(constraint_names[kind].table + 1)) ||
                (kind == FOREIGN_KEYS && !thrift_get(row, PARENT_COLUMN)))
                return true;
    return false;
}
