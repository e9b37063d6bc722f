/* A pipeline's `metastore` block: lists what Hive holds today, and fetches it. */
#include <string.h>

#include "base/bisect.h"
#include "base/bounds.h"
#include "base/text.h"
#include "catalogs/metastore/catalog.h"
#include "catalogs/metastore/fields.h"
#include "catalogs/metastore/permissions.h"

typedef struct scanner {
    const hcs_host *host;
    catalog *catalog;
    permissions *hdfs; /* optional */
} scanner;

/* ---- Emitting -------------------------------------------------------------------------------------- */

static void emit(const scanner *self, const hcs_name *name, hcs_record record)
{
    AUTO_FREE char *origin = name->table
                                 ? mem_format(self, "metastore table %s.%s", name->database, name->table)
                                 : mem_format(self, "metastore database %s", name->database);
    record.size = sizeof(record);
    record.origin = origin;
    record.database = name->database;
    record.table = name->table;
    self->host->emit(self->host, &record);
}

static void emit_value(const scanner *self, const hcs_name *name, uint32_t format, const thrift *value)
{
    emit(self, name, (hcs_record){.format = format, .data = value->raw, .data_size = value->raw_size});
}

static hcs_status outage(const scanner *self, const errbuf *error)
{
    return self->host->fail(self->host, HCS_DISCONNECTED, "%s", error->text);
}

static hcs_status outage_at(const scanner *self, const hcs_name *name, errbuf *error)
{
    error_wrap(error, "reading %s%s%s", name->database, name->table ? "." : "",
               name->table ? name->table : "");
    return outage(self, error);
}

/*
 * A metastore whose database is down raises the same exception as one that cannot read a table, or list a
 * database. So a name is blamed only if it fails a second time, between two signs that the metastore is well.
 */
static bool is_own_fault(const scanner *self, rpc_result result)
{
    return result != RPC_OK && result != RPC_BROKEN && metastore_is_well(self->catalog->metastore);
}

/* Ends a second try that failed. */
static hcs_status blame(const scanner *self, const hcs_name *name, rpc_result result, errbuf *error)
{
    if (!is_own_fault(self, result))
        return outage_at(self, name, error);
    emit(self, name, (hcs_record){.format = HCS_FORMAT_UNREADABLE, .problem = error->text});
    return HCS_OK;
}

/* NULL for what cannot be a name. */
static const char *name_in(const thrift *string)
{
    const char *text = thrift_text(string);
    return text && strlen(text) == string->size && text_is_utf8(text, string->size) ? text : NULL;
}

/* ---- Listing --------------------------------------------------------------------------------------- */

static hcs_status emit_names(const scanner *self, const char *database, const thrift *names)
{
    THRIFT_FOREACH(each, names) {
        const char *name = name_in(each);
        if (name)
            emit(self, database ? &(hcs_name){database, name} : &(hcs_name){name, NULL},
                 (hcs_record){.format = HCS_FORMAT_NAME});
        else
            self->host->log(self->host, HCS_LOG_WARN, "passing over a name in %s that is not text",
                            database ? database : "the metastore");
    }
    return HCS_OK;
}

static hcs_status list(void *instance, const char *database)
{
    scanner *self = instance;
    AUTO_FREE void *scratch = mem_scope(self);
    const thrift *names;
    errbuf error;
    if (!database)
        return catalog_databases(self->catalog, scratch, &names, &error) == RPC_OK
                   ? emit_names(self, NULL, names)
                   : outage(self, &error);

    const hcs_name name = {database, NULL};
    rpc_result result = catalog_table_names(self->catalog, scratch, database, &names, &error);
    if (is_own_fault(self, result))
        result = catalog_table_names(self->catalog, scratch, database, &names, &error);
    else if (result != RPC_OK)
        return outage_at(self, &name, &error);
    return result == RPC_OK ? emit_names(self, database, names) : blame(self, &name, result, &error);
}

/* ---- Fetching -------------------------------------------------------------------------------------- */

/* All that was asked of one table. None of it is emitted unless all could be read. */
typedef struct table_parts {
    hcs_name name;
    const thrift *definition;
    const thrift *constraints[CONSTRAINT_KINDS];
    const thrift *privileges;
} table_parts;

static hcs_status emit_file_status(scanner *self, const void *scratch, const table_parts *table)
{
    const char *location = name_in(thrift_get(thrift_get(table->definition, 7), 2));
    const char *data = NULL;
    const hcs_status status = permissions_read(self->hdfs, scratch, &table->name, location, &data);
    if (status == HCS_OK)
        emit(self, &table->name,
             (hcs_record){
                 .format = HCS_FORMAT_FILE_STATUS, .data = (const uint8_t *)data, .data_size = strlen(data)});
    return status;
}

/* To give only those that are whole would tell the sinks to drop the others. */
static void leave_constraints_unknown(const scanner *self, table_parts *table)
{
    self->host->log(
        self->host, HCS_LOG_WARN,
        "%s.%s: its constraints are left as they are, since Hive has lost the columns of one, as "
        "Hive 3 does when columns are added or replaced; drop that constraint in Hive, and add it again",
        table->name.database, table->name.table);
    for (uint32_t kind = 0; kind < CONSTRAINT_KINDS; kind++)
        table->constraints[kind] = NULL;
}

static rpc_result read_parts(scanner *self, const void *scratch, uint32_t parts, table_parts *table,
                             errbuf *error)
{
    if (table->definition->raw_size > LIMIT_RECORD_BYTES)
        return FAIL_WITH(RPC_TOO_LARGE, error, "its definition is larger than the limit of %d bytes",
                         LIMIT_RECORD_BYTES);
    rpc_result result = RPC_OK;
    if (parts & HCS_PART_CONSTRAINTS)
        result = catalog_constraints(self->catalog, scratch, &table->name, table->constraints, error);
    if (result == RPC_OK && catalog_has_lost_columns(table->constraints))
        leave_constraints_unknown(self, table);
    if (result == RPC_OK && (parts & HCS_PART_HIVE_GRANTS))
        result = catalog_privileges(self->catalog, scratch, &table->name, &table->privileges, error);
    return result;
}

static hcs_status emit_fields(scanner *self, const void *scratch, const hcs_name *name)
{
    hcs_record record;
    errbuf error;
    if (!fields_fetch(self->catalog, scratch, name, &record, &error))
        return outage(self, &error);
    emit(self, name, record);
    return HCS_OK;
}

static hcs_status emit_parts(scanner *self, const void *scratch, uint32_t parts, const table_parts *table)
{
    if (parts & HCS_PART_DEFINITION)
        emit_value(self, &table->name, HCS_FORMAT_TABLE, table->definition);
    const hcs_status status = parts & HCS_PART_FIELDS ? emit_fields(self, scratch, &table->name) : HCS_OK;
    if (status != HCS_OK)
        return status;
    for (uint32_t kind = 0; kind < CONSTRAINT_KINDS; kind++)
        if (table->constraints[kind])
            emit_value(self, &table->name, HCS_FORMAT_PRIMARY_KEYS + kind, table->constraints[kind]);
    if (table->privileges)
        emit_value(self, &table->name, HCS_FORMAT_PRIVILEGES, table->privileges);
    return parts & HCS_PART_FILE_GRANTS ? emit_file_status(self, scratch, table) : HCS_OK;
}

typedef struct fetch_request {
    scanner *scanner;
    const char *database;
    const char *const *tables;
    uint32_t parts;
    hcs_status status;
    void *scratch;
    map *listed; /* the database's names as Hive spells them, by their lower case; once a table is missed */
} fetch_request;

static rpc_result read_listing(fetch_request *request, errbuf *error)
{
    const thrift *names;
    const rpc_result result =
        catalog_table_names(request->scanner->catalog, request->scratch, request->database, &names, error);
    if (result != RPC_OK && !is_own_fault(request->scanner, result))
        return RPC_BROKEN;
    request->listed = map_new(request->scratch);
    THRIFT_FOREACH(each, result == RPC_OK ? names : NULL)
        if (name_in(each))
            map_put(request->listed, text_lower(request->scratch, each->text), (void *)each->text);
    return RPC_OK;
}

/*
 * A table that is said not to exist is not gone while it is listed. A REMOTE database may know it only in
 * the letter case in which it lists it, whereas the host has every name in lower case.
 */
static rpc_result find_as_listed(fetch_request *request, const void *scratch, table_parts *table,
                                 errbuf *error)
{
    rpc_result result = request->listed ? RPC_OK : read_listing(request, error);
    if (result != RPC_OK || !map_has(request->listed, table->name.table))
        return result;
    const hcs_name listed = {request->database, map_get(request->listed, table->name.table)};
    result = catalog_table(request->scanner->catalog, scratch, &listed, &table->definition, error);
    if (result == RPC_OK && !table->definition)
        return FAIL_WITH(RPC_RAISED, error, "the metastore lists it, but says that it does not exist");
    return result;
}

/* Asks for the table by itself, unless a batch gave its definition. That stays NULL if it does not exist. */
static rpc_result read_table(fetch_request *request, const void *scratch, table_parts *table, errbuf *error)
{
    scanner *self = request->scanner;
    rpc_result result = RPC_OK;
    if (!table->definition)
        result = catalog_table(self->catalog, scratch, &table->name, &table->definition, error);
    if (result == RPC_OK && !table->definition)
        result = find_as_listed(request, scratch, table, error);
    return result == RPC_OK && table->definition ? read_parts(self, scratch, request->parts, table, error)
                                                 : result;
}

/* `definition` is optional. */
static hcs_status fetch_table(fetch_request *request, size_t index, const thrift *definition)
{
    scanner *self = request->scanner;
    const hcs_name name = {request->database, request->tables[index]};
    AUTO_FREE void *scratch = mem_scope(self);
    table_parts table = {.name = name, .definition = definition};
    errbuf error;
    rpc_result result = read_table(request, scratch, &table, &error);
    if (is_own_fault(self, result)) {
        table = (table_parts){.name = name};
        result = read_table(request, scratch, &table, &error);
    } else if (result != RPC_OK) {
        return outage_at(self, &name, &error);
    }
    if (result != RPC_OK)
        return blame(self, &name, result, &error);
    return table.definition ? emit_parts(self, scratch, request->parts, &table) : HCS_OK;
}

/* A batch that fails, or is too large, is halved until the table at fault stands alone. */
static bisect_result fetch_batch(void *context, size_t first, size_t count)
{
    fetch_request *request = context;
    scanner *self = request->scanner;
    AUTO_FREE const thrift **found = mem_array(self, const thrift *, count);
    errbuf error;
    const rpc_result result = catalog_tables(self->catalog, found, request->database, request->tables + first,
                                             (uint32_t)count, found, &error);
    if (result == RPC_BROKEN)
        request->status = outage_at(self, &(hcs_name){request->database, NULL}, &error);
    else if (result != RPC_OK && count > 1)
        return BISECT_SPLIT;
    for (size_t i = 0; i < count && request->status == HCS_OK; i++)
        request->status = fetch_table(request, first + i, found[i]);
    return request->status == HCS_OK ? BISECT_DONE : BISECT_STOP;
}

static hcs_status fetch(void *instance, const char *database, const char *const *tables, uint32_t count,
                        uint32_t parts)
{
    scanner *self = instance;
    if ((parts & HCS_PART_FILE_GRANTS) && !self->hdfs)
        return self->host->fail(
            self->host, HCS_FATAL,
            "importing HDFS authorizations needs `webhdfs: {url: ...}` in the metastore block");
    if (self->hdfs)
        permissions_forget(self->hdfs);
    AUTO_FREE void *scratch = mem_scope(self);
    fetch_request request = {self, database, tables, parts, HCS_OK, scratch};
    bisect(0, count, fetch_batch, &request);
    return request.status;
}

/* ---- The plugin ------------------------------------------------------------------------------------ */

static const hcs_option options[] = {
    {.type = HCS_OPTION_INCLUDE, .members = metastore_options},
    {.name = "webhdfs",
     .type = HCS_OPTION_SECTION,
     .help = "where to read the permissions of tables' directories",
     .members = permissions_options},
    {0},
};

static hcs_status check(const hcs_host *host, const hcs_setup *setup)
{
    const hcs_status status = metastore_check(host, setup->options);
    const hcs_setting *webhdfs = host->setting(setup->options, "webhdfs");
    return status == HCS_OK && webhdfs->line ? permissions_check(host, webhdfs) : status;
}

static hcs_status open_scanner(const hcs_host *host, const hcs_setup *setup, void **instance)
{
    scanner *self = mem_new(NULL, scanner);
    self->host = host;
    *instance = self;
    const hcs_setting *webhdfs = host->setting(setup->options, "webhdfs");
    const hcs_status status = catalog_open(self, host, setup, &self->catalog);
    if (status != HCS_OK || !webhdfs->line)
        return status;
    return permissions_open(self, host, webhdfs, self->catalog, &self->hdfs);
}

const hcs_plugin *hcs_plugin_entry(void)
{
    static const hcs_source source = {
        .size = sizeof(source), .flags = HCS_SOURCE_HAS_FIELDS, .list = list, .fetch = fetch};
    static const hcs_plugin plugin = {
        .size = sizeof(plugin),
        .revision = HCS_REVISION,
        .name = "metastore",
        .summary = "a pipeline's `metastore` block: reads today's tables from a Hive Metastore",
        .options = options,
        .check = check,
        .open = open_scanner,
        .close = mem_close,
        .source = &source,
    };
    return &plugin;
}
