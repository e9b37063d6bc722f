/* S3 has keys, not folders: a "folder" is what lies between two slashes. Requests are signed by libcurl. */
#include "common/files/backend.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

typedef struct s3 {
    folder base;
    http *web;
    const char *bucket_url;
    const char *token_header; /* optional */
    buffer answer;
} s3;

/* ---- Answers are XML, of which only a few leaves matter ---- */

typedef struct s3_answer {
    const void *owner;
    buffer text; /* of the innermost element */
    bool in_common_prefixes;
    bool is_listing; /* and a whole one */
    bool truncated;
    const char *code; /* optional, as is the next: of an error */
    const char *message;
    file_page keys; /* whole keys; a folder's ends in "/" */
} s3_answer;

static void on_start(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    s3_answer *self = context;
    buffer_resize(&self->text, 0);
    self->in_common_prefixes |= text_equal(name, "CommonPrefixes");
}

static void on_text(void *context, const char *text, int size)
{
    buffer_add(&((s3_answer *)context)->text, text, (size_t)size);
}

static void on_end(void *context, const char *name)
{
    s3_answer *self = context;
    if (text_equal(name, self->in_common_prefixes ? "Prefix" : "Key"))
        mem_push(self->owner, self->keys.files, self->keys.count,
                 (file_status){mem_text(self->owner, self->text.data), self->in_common_prefixes});
    else if (text_equal(name, "CommonPrefixes"))
        self->in_common_prefixes = false;
    else if (text_equal(name, "ListBucketResult"))
        self->is_listing = true;
    else if (text_equal(name, "IsTruncated"))
        self->truncated = text_equal(self->text.data, "true");
    else if (text_equal(name, "Code"))
        self->code = mem_text(self->owner, self->text.data);
    else if (text_equal(name, "Message"))
        self->message = mem_text(self->owner, self->text.data);
}

static s3_answer read_answer(const void *owner, const buffer *xml)
{
    s3_answer answer = {.owner = owner, .text = buffer_new(owner)};
    XML_Parser parser = XML_ParserCreate(NULL);
    if (!parser)
        mem_exhausted();
    XML_SetUserData(parser, &answer);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_Parse(parser, xml->data, (int)xml->size, XML_TRUE);
    XML_ParserFree(parser);
    return answer;
}

static file_result classify(const void *scope, long status, const buffer *xml, errbuf *error)
{
    if (status == 200 || status == 204)
        return FILE_OK;
    const s3_answer answer = read_answer(scope, xml);
    file_result result = FILE_MISCONFIGURED;
    if (status >= 500 || status == 429 || text_equal(answer.code, "RequestTimeout"))
        result = FILE_UNAVAILABLE;
    else if (text_equal(answer.code, "NoSuchKey"))
        result = FILE_MISSING;
    else if (text_equal(answer.code, "AccessDenied"))
        result = FILE_DENIED;
    if (!answer.code || !answer.message)
        return FAIL_WITH(result, error, "the server answered with HTTP status %ld", status);
    return FAIL_WITH(result, error, "%s (%s)", answer.message, answer.code);
}

/* ---- Requests ---- */

static file_result send_request(s3 *self, http_request request, errbuf *error)
{
    AUTO_FREE void *scope = mem_scope(self);
    /* S3 wants it, and libcurl adds it only from version 8. */
    const char *digest =
        mem_format(scope, "x-amz-content-sha256: %s", text_sha256(request.body, request.body_size).hex);
    const char *const headers[] = {digest, self->token_header, NULL};
    request.headers = headers;
    if (!request.answer) {
        request.answer = &self->answer;
        request.answer_limit = HTTP_ANSWER_BYTES;
    }
    http_reply reply;
    const file_result result = file_send(self->web, &request, &reply, error);
    return result == FILE_OK ? classify(scope, reply.status, request.answer, error) : result;
}

static file_result send_for_object(s3 *self, const char *path, http_request request, errbuf *error)
{
    AUTO_FREE void *scope = mem_scope(self);
    buffer url = buffer_new(scope);
    buffer_add_text(&url, self->bucket_url);
    url_add_path(&url, location_join(scope, self->base.where, path));
    request.url = url.data;
    return send_request(self, request, error);
}

/* The parameters are in the order in which they are signed. */
static file_result list_keys(s3 *self, const void *owner, const char *prefix, const char *after,
                             s3_answer *answer, errbuf *error)
{
    buffer url = buffer_new(owner);
    buffer_format(&url, "%s?delimiter=%%2F&list-type=2&prefix=", self->bucket_url);
    url_add_text(&url, prefix);
    if (*after) {
        buffer_add_text(&url, "&start-after=");
        url_add_text(&url, mem_format(owner, "%s%s", prefix, after));
    }
    const file_result result = send_request(self, (http_request){.method = "GET", .url = url.data}, error);
    *answer = read_answer(owner, &self->answer);
    if (result == FILE_OK && !answer->is_listing)
        return FAIL_WITH(FILE_MISCONFIGURED, error, "the server's answer is not S3's");
    return result;
}

static file_result s3_list(folder *base, const void *owner, const char *path, const char *after,
                           file_page *page, errbuf *error)
{
    const char *key = location_join(owner, base->where, path) + 1;
    const char *prefix = *key ? mem_format(owner, "%s/", key) : "";
    s3_answer answer;
    const file_result result = list_keys((s3 *)base, owner, prefix, after, &answer, error);
    if (result != FILE_OK || !answer.keys.count)
        return result;

    qsort(answer.keys.files, answer.keys.count, sizeof(file_status), file_compare);
    for (size_t i = 0; i < answer.keys.count; i++) {
        const file_status *file = &answer.keys.files[i];
        const char *name = text_starts_with(file->name, prefix) ? file->name + strlen(prefix) : "";
        if (strcmp(name, after) <= 0)
            continue;
        mem_push(owner, page->files, page->count,
                 (file_status){mem_bytes(owner, name, strcspn(name, "/")), file->is_folder});
        page->next = answer.truncated ? name : NULL;
    }
    page->remaining = answer.truncated;
    return FILE_OK;
}

/* Nothing short of a write would tell whether we may write. */
static file_result s3_probe(folder *base, const char *path, errbuf *error)
{
    AUTO_FREE void *scope = mem_scope(base);
    file_page page = {0};
    return s3_list(base, scope, path, "", &page, error);
}

static file_result s3_read(folder *base, const char *path, size_t limit, buffer *content, errbuf *error)
{
    const http_request request = {.method = "GET", .answer = content, .answer_limit = limit};
    return send_for_object((s3 *)base, path, request, error);
}

static file_result s3_write(folder *base, const char *path, const void *data, size_t size, errbuf *error)
{
    return send_for_object((s3 *)base, path, (http_request){.method = "PUT", .body = data, .body_size = size},
                           error);
}

static file_result s3_remove(folder *base, const char *path, errbuf *error)
{
    if (!*path && !*base->where->path) /* that would be the bucket */
        return FILE_OK;
    return send_for_object((s3 *)base, path, (http_request){.method = "DELETE"}, error);
}

folder *s3_open(const void *owner, const hcs_host *host, const hcs_setting *options, const location *where)
{
    static const folder_backend backend = {
        .list = s3_list, .probe = s3_probe, .read = s3_read, .write = s3_write, .remove = s3_remove};
    s3 *self = mem_new(owner, s3);
    self->base.backend = &backend;
    self->web = http_new(self, host, options);
    self->answer = buffer_new(self);

    const char *region = host->setting(options, "region")->text;
    const char *token = host->setting(options, "session_token")->text;
    const char *endpoint = host->setting(options, "endpoint")->text;
    if (!endpoint)
        endpoint = mem_format(self, "https://s3.%s.amazonaws.com", region);
    self->bucket_url =
        mem_format(self, "%s%s%s", endpoint, text_ends_with(endpoint, "/") ? "" : "/", where->servers[0]);
    self->token_header = token ? mem_format(self, "x-amz-security-token: %s", token) : NULL;

    CURL *curl = http_handle(self->web);
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, mem_format(self, "aws:amz:%s:s3", region));
    curl_easy_setopt(curl, CURLOPT_USERNAME, host->setting(options, "access_key")->text);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, host->setting(options, "secret_key")->text);
    return &self->base;
}
