#include "catalogs/metastore/permissions.h"

#include <string.h>
#include <strings.h>

#include "base/address.h"
#include "base/json/json.h"
#include "common/files/folder.h"

enum {
    MOST_ANCESTORS = 1000, /* as in HDFS */
    ANY_PORT = 1,
};

static const char NO_ACCESS[] = "{\"FileStatus\":{\"owner\":\"\",\"group\":\"\",\"permission\":\"0\"}}";

struct permissions {
    const hcs_host *host;
    catalog *hive;
    folder *root;
    const char *name_nodes;          /* those of `url`, with commas between */
    const hcs_setting *file_systems; /* may be empty */
    const char *warehouse;           /* the server in the location of `default`, or empty; NULL until asked */
    map *ancestors;                  /* what describe() gave, by path */
};

/* ---- URLs ---- */

static bool is_webhdfs(const char *url)
{
    return url && (text_starts_with(url, "webhdfs://") || text_starts_with(url, "swebhdfs://"));
}

static bool is_in_hdfs(const char *url)
{
    return url && (text_starts_with(url, "hdfs://") || is_webhdfs(url));
}

static char *server_of(const void *owner, const char *url)
{
    const char *server = strstr(url, "//") + 2;
    return mem_bytes(owner, server, strcspn(server, "/"));
}

/* What follows the server and its slashes. */
static const char *path_of(const char *url)
{
    const char *path = strchrnul(strstr(url, "//") + 2, '/');
    return path + strspn(path, "/");
}

/* ---- Whether a location is in the file system that `url` serves ---- */

/* A location has a NameNode's RPC port, and `url` its web port. */
static bool is_on_a_name_node(const permissions *self, const void *scratch, const char *server)
{
    server_address wanted;
    server_address each;
    errbuf ignored;
    char *list = mem_text(scratch, self->name_nodes);
    if (!address_parse(scratch, server, ANY_PORT, &wanted, &ignored))
        return false;
    for (const char *text; (text = strsep(&list, ", "));)
        if (address_parse(scratch, text, ANY_PORT, &each, &ignored) &&
            strcasecmp(each.host, wanted.host) == 0)
            return true;
    return false;
}

static hcs_status find_warehouse(permissions *self, const void *scratch)
{
    const buffer arguments = catalog_database_argument(self->hive, scratch, "default");
    const thrift *database = NULL;
    errbuf error;
    metastore *hive = self->hive->metastore;
    const rpc_result result = metastore_call(hive, scratch, "get_database", &arguments, &database, &error);
    if (result == RPC_BROKEN || (result != RPC_OK && !metastore_is_well(hive)))
        return self->host->fail(self->host, HCS_DISCONNECTED, "%s", error.text);
    const char *location = result == RPC_OK ? thrift_text(thrift_get(database, DATABASE_LOCATION)) : NULL;
    if (!location || !is_in_hdfs(location)) {
        self->warehouse = "";
        return HCS_OK;
    }
    buffer status = buffer_new(scratch);
    const file_result found = folder_status(self->root, path_of(location), &status, &error);
    if (found == FILE_UNAVAILABLE)
        return self->host->fail(self->host, HCS_DISCONNECTED, "%s", error.text);
    self->warehouse = found == FILE_OK || found == FILE_DENIED ? server_of(self, location) : "";
    return HCS_OK;
}

/* WebHDFS does not tell the name of its name service. Unless the user does, it is taken to be the one that
 * holds Hive's warehouse, if that directory is here. Any other name may be another cluster's. */
static hcs_status check_server(permissions *self, const void *scratch, const char *server, bool *is_ours)
{
    *is_ours = !*server;
    for (uint32_t i = 0; i < self->file_systems->count; i++)
        *is_ours |= strcasecmp(server_of(scratch, self->file_systems->items[i]->text), server) == 0;
    if (*is_ours || self->file_systems->count > 0)
        return HCS_OK;
    *is_ours = is_on_a_name_node(self, scratch, server);
    const hcs_status status = *is_ours || self->warehouse ? HCS_OK : find_warehouse(self, scratch);
    *is_ours |= self->warehouse && strcasecmp(self->warehouse, server) == 0;
    return status;
}

/* ---- Reading ---- */

/* What is between the braces of a JSON object. */
static const char *members_of(const void *owner, const buffer *object)
{
    const char *first = strchr(object->data, '{') + 1;
    return mem_bytes(owner, first, (size_t)(strrchr(first, '}') - first));
}

/* Gives the members "FileStatus" and, if it has an ACL that we may read, "AclStatus". */
static file_result describe(permissions *self, const void *owner, const char *path, const char **members,
                            errbuf *error)
{
    AUTO_FREE void *scratch = mem_scope(self);
    buffer status = buffer_new(scratch);
    file_result result = folder_status(self->root, path, &status, error);
    if (result != FILE_OK)
        return result;
    const json *parsed = json_get(json_parse(scratch, status.data, status.size, error), "FileStatus");
    buffer acl = buffer_new(scratch);
    result = json_is(json_get(parsed, "aclBit"), JSON_TRUE) ? folder_acl(self->root, path, &acl, error)
                                                            : FILE_DENIED;
    *members = result == FILE_OK
                   ? mem_format(owner, "%s,%s", members_of(scratch, &status), members_of(scratch, &acl))
                   : members_of(owner, &status);
    return result == FILE_DENIED ? FILE_OK : result;
}

static file_result add_ancestor(permissions *self, const char *path, buffer *out, errbuf *error)
{
    const char *members = map_get(self->ancestors, path);
    if (!members) {
        const file_result result = describe(self, self->ancestors, path, &members, error);
        if (result != FILE_OK)
            return result;
        map_put(self->ancestors, path, (void *)members);
    }
    buffer_format(out, "%s{%s}", *path ? "," : "", members);
    return FILE_OK;
}

/* The directory itself goes first, since HDFS refuses a path that is too deep or leads nowhere. */
static file_result read_path(permissions *self, const void *scratch, const char *path, buffer *out,
                             errbuf *error)
{
    const char *members = NULL;
    file_result result = describe(self, scratch, path, &members, error);
    if (result != FILE_OK)
        return result;
    buffer_format(out, "{%s,\"Ancestors\":[", members);
    buffer above = buffer_new(scratch);
    uint32_t count = 0;
    for (const char *rest = path; *rest && result == FILE_OK; rest += strspn(rest, "/")) {
        if (++count > MOST_ANCESTORS)
            return FAIL_WITH(FILE_DENIED, error, "its path is deeper than %d", MOST_ANCESTORS);
        result = add_ancestor(self, above.data, out, error);
        const int size = (int)strcspn(rest, "/");
        buffer_format(&above, "/%.*s", size, rest);
        rest += size;
    }
    buffer_add_text(out, "]}");
    return result;
}

hcs_status permissions_read(permissions *self, const void *owner, const hcs_name *table, const char *location,
                            const char **data)
{
    const hcs_host *host = self->host;
    *data = NO_ACCESS;
    if (!is_in_hdfs(location)) /* a view, or stored elsewhere */
        return HCS_OK;
    const char *server = server_of(owner, location);
    bool is_ours = false;
    const hcs_status status = check_server(self, owner, server, &is_ours);
    if (status != HCS_OK)
        return status;

    buffer out = buffer_new(owner);
    errbuf error;
    const file_result result =
        is_ours ? read_path(self, owner, path_of(location), &out, &error)
                : FAIL_WITH(FILE_MISSING, &error,
                            "it is in hdfs://%s; if `webhdfs` serves that, list it in `webhdfs.file_systems`",
                            server);
    if (result == FILE_MISCONFIGURED || result == FILE_UNAVAILABLE)
        return host->fail(host, result == FILE_MISCONFIGURED ? HCS_FATAL : HCS_DISCONNECTED, "%s",
                          error.text);
    if (result == FILE_OK)
        *data = out.data;
    else
        host->log(host, HCS_LOG_WARN, "%s.%s: nobody gets a grant from its directory: %s", table->database,
                  table->table, error.text);
    return HCS_OK;
}

void permissions_forget(permissions *self)
{
    mem_free(self->ancestors);
    self->ancestors = map_new(self);
}

/* ---- The block ---- */

const hcs_option permissions_options[] = {
    {.name = "url", .help = "webhdfs://HOST:PORT or swebhdfs://HOST:PORT; NameNodes with commas between"},
    {.name = "file_systems",
     .type = HCS_OPTION_LIST,
     .help = "how tables' locations name this HDFS, such as hdfs://nameservice1"},
    {.type = HCS_OPTION_INCLUDE, .members = folder_options},
    {0},
};

hcs_status permissions_check(const hcs_host *host, const hcs_setting *block)
{
    const hcs_setting *url = host->setting(block, "url");
    if (!is_webhdfs(url->text) || *path_of(url->text))
        return host->reject(host, url->text ? url : block,
                            "expected a `url` of the form webhdfs://HOST:PORT, with no path");
    const hcs_setting *file_systems = host->setting(block, "file_systems");
    for (uint32_t i = 0; i < file_systems->count; i++)
        if (!is_in_hdfs(file_systems->items[i]->text) || *path_of(file_systems->items[i]->text))
            return host->reject(host, file_systems->items[i],
                                "expected hdfs://NAMESERVICE or hdfs://HOST:PORT, with no path");
    return folder_check(host, block, url);
}

hcs_status permissions_open(const void *owner, const hcs_host *host, const hcs_setting *block, catalog *hive,
                            permissions **opened)
{
    const char *url = host->setting(block, "url")->text;
    permissions *self = *opened = mem_new(owner, permissions);
    errbuf error;
    *self = (permissions){
        .host = host,
        .hive = hive,
        .root = folder_open(self, host, block, url, &error),
        .name_nodes = server_of(self, url),
        .file_systems = host->setting(block, "file_systems"),
        .ancestors = map_new(self),
    };
    return self->root ? HCS_OK : host->fail(host, HCS_FATAL, "%s", error.text);
}
