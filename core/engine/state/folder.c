#include "engine/state/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#include "base/json/json.h"

enum {
    SMALL_FILE_BYTES = 1 << 18
};

static bool failed(errbuf *error, const char *verb, const char *path)
{
    return error_set(error, "cannot %s %s: %s", verb, path, strerror(errno));
}

char *folder_new_id(const void *owner)
{
    uint64_t id = 0;
    uv_random(NULL, NULL, &id, sizeof(id), 0, NULL);
    return mem_format(owner, "%016" PRIx64, id);
}

char *folder_file(const void *owner, const pipeline_context *context, const char *suffix)
{
    return mem_format(owner, "%s/%s%s", context->state_folder, context->config->name, suffix);
}

/* The start of a small file; NULL, with errno, if it cannot be read. */
static char *read_file(const void *owner, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *content = mem_array(owner, char, SMALL_FILE_BYTES + 1);
    content[fread(content, 1, SMALL_FILE_BYTES, file)] = '\0';
    fclose(file);
    return content;
}

const json *folder_read_status(const void *owner, const pipeline_context *context)
{
    const char *text = read_file(owner, folder_file(owner, context, STATUS_FILE_SUFFIX));
    return text ? json_parse(owner, text, strlen(text), &(errbuf){0}) : NULL;
}

static bool write_file(const char *path, const char *content, errbuf *error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return failed(error, "create", path);
    const bool written = fputs(content, file) >= 0;
    return (fclose(file) == 0 && written) || failed(error, "write", path);
}

bool folder_replace_file(const char *path, const char *content, errbuf *error)
{
    AUTO_FREE char *draft = mem_format(NULL, "%s.draft", path);
    return write_file(draft, content, error) && (rename(draft, path) == 0 || failed(error, "replace", path));
}

bool folder_publish(const char *draft, const char *path, errbuf *error)
{
    const int fd = open(draft, O_RDONLY | O_CLOEXEC);
    const bool done = (fd >= 0 && fsync(fd) == 0 && (link(draft, path) == 0 || errno == EEXIST)) ||
                      failed(error, "create", path);
    if (fd >= 0)
        close(fd);
    unlink(draft);
    return done;
}

static bool make_folders(char *path, errbuf *error)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        const bool made = mkdir(path, 0750) == 0 || errno == EEXIST;
        *slash = '/';
        if (!made)
            return failed(error, "create the folder of", path);
    }
    return true;
}

static bool create(const void *scratch, char *path, errbuf *error)
{
    const char *node = folder_new_id(scratch);
    const char *draft = mem_format(scratch, "%s.%s", path, node);
    const char *content = mem_format(scratch, "{\"format\": %d, \"node\": \"%s\"}\n", STATE_FORMAT, node);
    return make_folders(path, error) && write_file(draft, content, error) &&
           folder_publish(draft, path, error);
}

static const char *read_node(const void *scratch, const char *path, errbuf *error)
{
    const char *content = read_file(scratch, path);
    if (!content) {
        failed(error, "read", path);
        return NULL;
    }
    const json *root = json_parse(scratch, content, strlen(content), error);
    const int64_t format = json_integer(json_get(root, "format"), 0);
    const char *node = json_text(json_get(root, "node"));
    if (format > STATE_FORMAT)
        error_set(error, "%s has format %lld, which needs a newer hcatsync", path, (long long)format);
    else if (format < 1 || !node || !*node || node[strspn(node, "0123456789abcdef")])
        error_set(error, "%s is damaged; restore it, or remove it to go on under a new identity", path);
    else
        return node;
    return NULL;
}

char *folder_open(const void *owner, const char *folder, bool may_create)
{
    errbuf error;
    AUTO_FREE void *scratch = mem_scope(NULL);
    char *path = mem_format(scratch, "%s/format.json", folder);
    const bool is_missing = access(path, F_OK) != 0 && errno == ENOENT;
    const char *node = NULL;
    if (is_missing && !may_create)
        node = folder_new_id(scratch);
    else if (!is_missing || create(scratch, path, &error))
        node = read_node(scratch, path, &error);
    if (!node)
        log_message(NULL, HCS_LOG_ERROR, "the state folder (`state`): %s", error.text);
    return mem_text(owner, node);
}

/* A lock of the open file, which `status` can ask about without taking it. */
static int lock_file(const pipeline_context *context, int flags, int command, struct flock *lock)
{
    char *path = folder_file(NULL, context, ".lock");
    int fd = open(path, flags | O_CLOEXEC, 0640);
    mem_free(path);
    *lock = (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fd >= 0 && fcntl(fd, command, lock) != 0) {
        const int cause = errno;
        close(fd);
        errno = cause;
        fd = -1;
    }
    return fd;
}

hcs_status folder_lock(const pipeline_context *context, int *fd, errbuf *error)
{
    struct flock lock;
    *fd = lock_file(context, O_RDWR | O_CREAT, F_OFD_SETLK, &lock);
    if (*fd >= 0)
        return HCS_OK;
    if (errno == EAGAIN)
        return HCS_BLOCKED;
    failed(error, "lock the pipeline in", context->state_folder);
    return HCS_FATAL;
}

bool folder_is_locked(const pipeline_context *context)
{
    struct flock lock;
    const int fd = lock_file(context, O_RDONLY, F_OFD_GETLK, &lock);
    if (fd >= 0)
        close(fd);
    return fd >= 0 && lock.l_type != F_UNLCK;
}
