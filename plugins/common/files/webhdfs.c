/* A folder in HDFS, through WebHDFS or HttpFS. */
#include "common/files/cluster.h"

#include <string.h>

#include "base/json/json.h"

enum {
    LISTING_BYTES = 512 << 20, /* HttpFS lists a folder whole, and HDFS lets one have a million entries */
    SMALL_BLOCK = 1 << 20,     /* the smallest that HDFS allows by default */
};

typedef struct webhdfs {
    folder base;
    cluster *servers;
    bool hides_blocks; /* as HttpFS does */
    buffer answer;
    const json *parsed; /* optional: the last answer */
} webhdfs;

/* Leaves the answer in `parsed`. */
static file_result call_for_json(webhdfs *self, webhdfs_call call, errbuf *error)
{
    call.answer = &self->answer;
    call.answer_limit = HTTP_ANSWER_BYTES;
    const file_result result = cluster_call(self->servers, &call, error);
    mem_free(self->parsed);
    self->parsed = result == FILE_OK ? json_parse(self, self->answer.data, self->answer.size, error) : NULL;
    return result;
}

static file_result not_understood(errbuf *error)
{
    return FAIL_WITH(FILE_MISCONFIGURED, error, "the server's answer is not WebHDFS's");
}

static file_result webhdfs_list(folder *base, const void *owner, const char *path, const char *after,
                                file_page *page, errbuf *error)
{
    webhdfs *self = (webhdfs *)base;
    AUTO_FREE buffer answer = buffer_new(self);
    const webhdfs_call call = {.method = "GET",
                               .path = path,
                               .operation = "LISTSTATUS_BATCH",
                               .parameter = "startAfter",
                               .value = *after ? after : NULL,
                               .needs_active = true,
                               .answer = &answer,
                               .answer_limit = LISTING_BYTES};
    file_result result = cluster_call(self->servers, &call, error);
    if (result == FILE_OK && !listing_read(owner, &answer, after, page))
        result = not_understood(error);
    if (result == FILE_OK && page->count && !*page->files[0].name)
        result = FAIL_WITH(FILE_DENIED, error, "it is not a folder");
    if (result != FILE_OK)
        *page = (file_page){0};
    return result;
}

static file_result webhdfs_acl(folder *base, const char *path, buffer *answer, errbuf *error)
{
    webhdfs *self = (webhdfs *)base;
    const file_result result = call_for_json(
        self, (webhdfs_call){.method = "GET", .path = path, .operation = "GETACLSTATUS"}, error);
    buffer_add(answer, self->answer.data, self->answer.size);
    return result != FILE_OK || json_get(self->parsed, "AclStatus") ? result : not_understood(error);
}

static file_result webhdfs_status(folder *base, const char *path, buffer *answer, errbuf *error)
{
    webhdfs *self = (webhdfs *)base;
    const file_result result = call_for_json(
        self, (webhdfs_call){.method = "GET", .path = path, .operation = "GETFILESTATUS"}, error);
    if (answer)
        buffer_add(answer, self->answer.data, self->answer.size);
    return result != FILE_OK || json_get(self->parsed, "FileStatus") ? result : not_understood(error);
}

static file_result webhdfs_probe(folder *base, const char *path, errbuf *error)
{
    const webhdfs_call call = {.method = "GET", .path = path, .operation = "CHECKACCESS&fsaction=rwx"};
    return call_for_json((webhdfs *)base, call, error);
}

/* HttpFS shows no blocks, but it says why it has no checksum for an open file. */
static file_result webhdfs_is_open(folder *base, const char *path, bool *is_open, errbuf *error)
{
    webhdfs *self = (webhdfs *)base;
    if (!self->hides_blocks) {
        const webhdfs_call call = {
            .method = "GET", .path = path, .operation = "GET_BLOCK_LOCATIONS", .needs_active = true};
        const file_result result = call_for_json(self, call, error);
        *is_open =
            json_is(json_get(json_get(self->parsed, "LocatedBlocks"), "isUnderConstruction"), JSON_TRUE);
        if (result != FILE_MISCONFIGURED)
            return result;
    }
    const file_result result = call_for_json(
        self, (webhdfs_call){.method = "GET", .path = path, .operation = "GETFILECHECKSUM"}, error);
    *is_open = result != FILE_OK && strstr(error->text, "under construction");
    self->hides_blocks |= result == FILE_OK;
    return FILE_OK;
}

static file_result webhdfs_read(folder *base, const char *path, size_t limit, buffer *content, errbuf *error)
{
    const webhdfs_call call = {.method = "GET",
                               .path = path,
                               .operation = "OPEN",
                               .moves_data = true,
                               .needs_active = true,
                               .answer = content,
                               .answer_limit = limit};
    return cluster_call(((webhdfs *)base)->servers, &call, error);
}

/* An open file's whole block counts against the quota, so a small file may still fit with a small block. */
static file_result webhdfs_write(folder *base, const char *path, const void *data, size_t size, errbuf *error)
{
    webhdfs *self = (webhdfs *)base;
    webhdfs_call call = {.method = "PUT",
                         .path = path,
                         .operation = "CREATE&overwrite=true",
                         .data = data,
                         .data_size = size,
                         .moves_data = true};
    const file_result result = call_for_json(self, call, error);
    if (result != FILE_FULL || size > SMALL_BLOCK)
        return result;
    AUTO_FREE char *block_size = mem_format(self, "%d", SMALL_BLOCK);
    call.parameter = "blocksize";
    call.value = block_size;
    return call_for_json(self, call, &(errbuf){0}) == FILE_OK ? FILE_OK : result;
}

static file_result explain_refused_rename(folder *base, const char *path, const char *new_path, errbuf *error)
{
    file_result result = webhdfs_status(base, path, NULL, error);
    if (result != FILE_OK)
        return result;
    result = webhdfs_status(base, new_path, NULL, error);
    if (result == FILE_OK)
        return FAIL_WITH(FILE_EXISTS, error, "%s is there already", new_path);
    return result == FILE_MISSING ? FAIL_WITH(FILE_DENIED, error, "the server declined") : result;
}

/* With `renameoptions`, a failure is an exception that says why. HttpFS answers a bare "false" even so. */
static file_result webhdfs_rename(folder *base, const char *path, const char *new_path, errbuf *error)
{
    webhdfs *self = (webhdfs *)base;
    AUTO_FREE char *destination = location_join(self, base->where, new_path);
    const webhdfs_call call = {.method = "PUT",
                               .path = path,
                               .operation = "RENAME&renameoptions=NONE",
                               .parameter = "destination",
                               .value = destination};
    const file_result result = call_for_json(self, call, error);
    return json_is(json_get(self->parsed, "boolean"), JSON_FALSE)
               ? explain_refused_rename(base, path, new_path, error)
               : result;
}

/* HDFS checks a rename as it does a deletion, before it notices that the two names are the same. */
static file_result webhdfs_probe_removal(folder *base, const char *path, errbuf *error)
{
    const file_result result = webhdfs_rename(base, path, path, error);
    return result == FILE_DENIED ? result : FILE_OK;
}

static file_result webhdfs_remove(folder *base, const char *path, errbuf *error)
{
    webhdfs *self = (webhdfs *)base;
    const file_result result =
        call_for_json(self, (webhdfs_call){.method = "DELETE", .path = path, .operation = "DELETE"}, error);
    const json *answer = json_get(self->parsed, "boolean");
    if (result != FILE_OK || json_is(answer, JSON_TRUE))
        return result;
    return answer ? FAIL_WITH(FILE_MISSING, error, "the NameNode declined") : not_understood(error);
}

folder *webhdfs_open(const void *owner, const hcs_host *host, const hcs_setting *options,
                     const location *where)
{
    static const folder_backend backend = {
        .list = webhdfs_list,
        .probe = webhdfs_probe,
        .read = webhdfs_read,
        .write = webhdfs_write,
        .remove = webhdfs_remove,
        .status = webhdfs_status,
        .acl = webhdfs_acl,
        .rename = webhdfs_rename,
        .is_open = webhdfs_is_open,
        .probe_removal = webhdfs_probe_removal,
    };
    webhdfs *self = mem_new(owner, webhdfs);
    self->base.backend = &backend;
    self->answer = buffer_new(self);
    self->servers = cluster_new(self, host, options, where);
    return &self->base;
}
