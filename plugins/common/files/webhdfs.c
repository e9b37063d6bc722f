/* A folder in HDFS, through WebHDFS. */
#include "common/files/backend.h"

#include <string.h>

#include "base/json/json.h"
#include "base/text.h"
#include "common/kerberos/kerberos.h"

typedef struct webhdfs {
    folder base;
    http *web;
    kerberos *identity; /* optional */
    const char *user;   /* optional */
    size_t active;      /* the last NameNode to answer */
    buffer answer;
    const json *parsed; /* optional: the last answer */
} webhdfs;

/* ---- A call: logging in, finding the active NameNode, following it to a DataNode, and its errors ---- */

typedef struct webhdfs_call {
    const char *method;
    const char *path;
    const char *operation; /* with any parameters that need no escaping: "CREATE&overwrite=true" */
    const char *parameter; /* optional: one more, with its value */
    const char *value;
    const void *data; /* optional: for the DataNode */
    size_t data_size;
    buffer *answer;
    size_t answer_limit;
} webhdfs_call;

/* Any other, such as StandbyException or SafeModeException, is an outage. */
static file_result classify_exception(const char *name)
{
    if (text_equal(name, "FileNotFoundException"))
        return FILE_MISSING;
    if (text_equal(name, "FileAlreadyExistsException"))
        return FILE_EXISTS;
    if (text_is_any(name, "AccessControlException", "AclException", "InvalidPathException",
                    "ParentNotDirectoryException", "PathIsNotEmptyDirectoryException"))
        return FILE_DENIED;
    return text_is_any(name, "AuthorizationException", "IllegalArgumentException", "SecurityException")
               ? FILE_MISCONFIGURED
               : FILE_UNAVAILABLE;
}

static file_result classify(const webhdfs *self, const void *scope, long status, const buffer *answer,
                            errbuf *error)
{
    if (status == 200 || status == 201)
        return FILE_OK;
    const json *exception = json_get(json_parse(scope, answer->data, answer->size, error), "RemoteException");
    const char *name = json_text(json_get(exception, "exception"));
    const char *message =
        text_equal(name, "StandbyException") ? "it is a standby" : json_text(json_get(exception, "message"));
    if (name && message) /* a stack trace may follow its first line */
        return FAIL_WITH(classify_exception(name), error, "%.*s", (int)strcspn(message, "\n"), message);
    if (name)
        return FAIL_WITH(classify_exception(name), error, "%s", name);
    if (status >= 500 || status == 429)
        return FAIL_WITH(FILE_UNAVAILABLE, error, "it answered with HTTP status %ld", status);
    if (status != 401 && status != 403)
        return FAIL_WITH(FILE_MISCONFIGURED, error, "it answered with HTTP status %ld; is this WebHDFS?",
                         status);
    return FAIL_WITH(FILE_MISCONFIGURED, error, "it refused us with HTTP status %ld; %s", status,
                     self->identity ? "is the host named as in its Kerberos principal?"
                                    : "if the cluster uses Kerberos, set `kerberos`");
}

/* A DataNode finds a token in its URL, and has no use for our ticket. */
static file_result send_request(webhdfs *self, const http_request *request, bool log_in, http_reply *reply,
                                errbuf *error)
{
    kerberos *identity = log_in ? self->identity : NULL;
    const hcs_status status = kerberos_enter(identity, error);
    if (status != HCS_OK)
        return status == HCS_FATAL ? FILE_MISCONFIGURED : FILE_UNAVAILABLE;
    curl_easy_setopt(http_handle(self->web), CURLOPT_HTTPAUTH,
                     identity ? CURLAUTH_NEGOTIATE : CURLAUTH_BASIC);
    curl_easy_setopt(http_handle(self->web), CURLOPT_USERPWD, identity ? ":" : NULL);
    const file_result result = file_send(self->web, request, reply, error);
    kerberos_leave(identity);
    return result;
}

static void add_parameter(buffer *url, const char *name, const char *value)
{
    if (!value)
        return;
    buffer_format(url, "&%s=", name);
    url_add_text(url, value);
}

static file_result call_one(webhdfs *self, const void *scope, const char *server, const webhdfs_call *call,
                            errbuf *error)
{
    const char *origin = mem_format(scope, "%s://%s/", self->base.where->secure ? "https" : "http", server);
    buffer url = buffer_new(scope);
    buffer_format(&url, "%swebhdfs/v1", origin);
    url_add_path(&url, location_join(scope, self->base.where, call->path));
    buffer_format(&url, "?op=%s", call->operation);
    add_parameter(&url, call->parameter, call->value);
    add_parameter(&url, "user.name", self->user);

    http_request request = {
        .method = call->method, .url = url.data, .answer = call->answer, .answer_limit = call->answer_limit};
    http_reply reply = {0};
    file_result result = send_request(self, &request, true, &reply, error);
    if (result == FILE_OK && reply.redirect) {
        request.url = mem_text(scope, reply.redirect);
        request.body = call->data;
        request.body_size = call->data_size;
        result = send_request(self, &request, text_starts_with(request.url, origin), &reply, error);
        if (result != FILE_OK)
            error_wrap(error, "the DataNode that it named");
    } else if (result == FILE_OK && call->data && reply.status < 300) {
        return FAIL_WITH(FILE_MISCONFIGURED, error, "it named no DataNode to write to; is this WebHDFS?");
    }
    return result == FILE_OK ? classify(self, scope, reply.status, call->answer, error) : result;
}

/* Tries each NameNode in turn, from the one that answered last. */
static file_result call_active(webhdfs *self, const webhdfs_call *call, errbuf *error)
{
    AUTO_FREE void *scope = mem_scope(self);
    buffer failures = buffer_new(scope);
    file_result result = FILE_MISCONFIGURED;
    for (size_t tried = 0; tried < self->base.where->server_count; tried++) {
        const char *server = self->base.where->servers[self->active];
        const file_result answer = call_one(self, scope, server, call, error);
        if (answer != FILE_UNAVAILABLE && answer != FILE_MISCONFIGURED)
            return answer;
        if (answer == FILE_UNAVAILABLE)
            result = answer;
        buffer_format(&failures, "%s%s: %s", tried ? "; " : "", server, error->text);
        self->active = (self->active + 1) % self->base.where->server_count;
    }
    return FAIL_WITH(result, error, "%s", failures.data);
}

/* ---- The operations ---- */

/* Leaves the answer in `parsed`. */
static file_result call_for_json(webhdfs *self, webhdfs_call call, errbuf *error)
{
    call.answer = &self->answer;
    call.answer_limit = HTTP_ANSWER_BYTES;
    const file_result result = call_active(self, &call, error);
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
    const webhdfs_call call = {.method = "GET",
                               .path = path,
                               .operation = "LISTSTATUS_BATCH",
                               .parameter = "startAfter",
                               .value = *after ? after : NULL};
    const file_result result = call_for_json(self, call, error);
    if (result != FILE_OK)
        return result;
    const json *listing = json_get(self->parsed, "DirectoryListing");
    const json *files = json_get(json_get(json_get(listing, "partialListing"), "FileStatuses"), "FileStatus");
    if (!json_is(files, JSON_ARRAY))
        return not_understood(error);
    JSON_FOREACH(file, files) {
        const char *name = json_text(json_get(file, "pathSuffix"));
        if (!name || !*name)
            return FAIL_WITH(FILE_DENIED, error, "it is not a folder");
        mem_push(owner, page->files, page->count,
                 (file_status){.name = mem_text(owner, name),
                               .is_folder = text_equal(json_text(json_get(file, "type")), "DIRECTORY")});
    }
    page->remaining = json_integer(json_get(listing, "remainingEntries"), 0);
    return FILE_OK;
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

static file_result webhdfs_probe(folder *base, errbuf *error)
{
    const webhdfs_call call = {.method = "GET", .path = "", .operation = "CHECKACCESS&fsaction=rwx"};
    return call_for_json((webhdfs *)base, call, error);
}

static file_result webhdfs_read(folder *base, const char *path, size_t limit, buffer *content, errbuf *error)
{
    const webhdfs_call call = {
        .method = "GET", .path = path, .operation = "OPEN", .answer = content, .answer_limit = limit};
    return call_active((webhdfs *)base, &call, error);
}

static file_result webhdfs_write(folder *base, const char *path, const void *data, size_t size, errbuf *error)
{
    const webhdfs_call call = {
        .method = "PUT", .path = path, .operation = "CREATE&overwrite=true", .data = data, .data_size = size};
    return call_for_json((webhdfs *)base, call, error);
}

/* With `renameoptions`, a failure is an exception that says why, not a bare "false". */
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
    if (json_is(json_get(self->parsed, "boolean"), JSON_FALSE))
        return FAIL_WITH(FILE_DENIED, error, "the server declined");
    return result;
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
    };
    webhdfs *self = mem_new(owner, webhdfs);
    self->base.backend = &backend;
    self->answer = buffer_new(self);
    self->web = http_new(self, host, options);
    self->identity = kerberos_new(self, host, host->setting(options, "kerberos"));

    CURL *curl = http_handle(self->web);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");      /* as Hadoop's own client ignores http_proxy */
    curl_easy_setopt(curl, CURLOPT_COOKIEFILE, ""); /* keeps the cookie that stands for a login */
    if (where->secure)
        curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "https");
    if (self->identity) {
        curl_easy_setopt(curl, CURLOPT_SERVICE_NAME, kerberos_service(self->identity, "HTTP"));
    } else {
        const char *user = host->setting(options, "user")->text;
        self->user = user ? user : account_name(self, NULL);
    }
    return &self->base;
}
