/* A folder on this machine. */
#include "common/files/backend.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PAGE_FILES = 10000
};

typedef struct full_path {
    char text[PATH_MAX + 1]; /* so that one which was cut short is too long for the kernel */
} full_path;

static full_path resolve(const folder *self, const char *path)
{
    full_path full;
    snprintf(full.text, sizeof(full.text), "%s/%s", self->where->path, path);
    return full;
}

/* The result of a system call that has just returned. */
static file_result outcome(bool succeeded, errbuf *error)
{
    const int code = errno;
    if (succeeded)
        return FILE_OK;
    error_set(error, "%s", strerror(code));
    if (code == ENOENT || code == EEXIST)
        return code == ENOENT ? FILE_MISSING : FILE_EXISTS;
    if (code == ENOSPC || code == EDQUOT)
        return FILE_FULL;
    const bool is_denied = code == EACCES || code == EPERM || code == EROFS || code == EISDIR ||
                           code == ENOTDIR || code == ENAMETOOLONG;
    return is_denied ? FILE_DENIED : FILE_UNAVAILABLE;
}

static void keep_first_page(file_page *page)
{
    if (page->count)
        qsort(page->files, page->count, sizeof(*page->files), file_compare);
    for (; page->count > PAGE_FILES; page->remaining++)
        mem_free(page->files[--page->count].name);
}

static void describe(DIR *directory, file_status *file)
{
    struct stat about;
    if (fstatat(dirfd(directory), file->name, &about, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    file->is_folder = S_ISDIR(about.st_mode);
    file->modified_ms = (int64_t)about.st_mtim.tv_sec * 1000 + about.st_mtim.tv_nsec / 1000000;
}

static file_result local_list(folder *self, const void *owner, const char *path, const char *after,
                              file_page *page, errbuf *error)
{
    DIR *directory = opendir(resolve(self, path).text);
    if (!directory)
        return outcome(false, error);
    for (const struct dirent *entry; (errno = 0, entry = readdir(directory));) {
        const char *name = entry->d_name;
        if (strcmp(name, after) <= 0 || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        if (page->remaining && strcmp(name, page->files[PAGE_FILES - 1].name) > 0) {
            page->remaining++;
            continue;
        }
        mem_push(owner, page->files, page->count, (file_status){.name = mem_text(owner, name)});
        if (page->count == 2 * PAGE_FILES)
            keep_first_page(page);
    }
    const file_result result = outcome(errno == 0, error);
    keep_first_page(page);
    for (size_t i = 0; i < page->count; i++)
        describe(directory, &page->files[i]);
    closedir(directory);
    return result;
}

static file_result local_status(folder *self, const char *path, buffer *answer, errbuf *error)
{
    (void)answer;
    return outcome(lstat(resolve(self, path).text, &(struct stat){0}) == 0, error);
}

static file_result local_probe(folder *self, const char *path, errbuf *error)
{
    return outcome(eaccess(resolve(self, path).text, R_OK | W_OK | X_OK) == 0, error);
}

/* Linux checks the right to remove a name before it notices that a file is no folder. */
static file_result local_probe_removal(folder *self, const char *path, errbuf *error)
{
    struct stat about;
    const full_path full = resolve(self, path);
    if (lstat(full.text, &about) != 0 || S_ISDIR(about.st_mode) || rmdir(full.text) == 0 || errno != EPERM)
        return FILE_OK;
    return FAIL_WITH(FILE_DENIED, error, "%s; is the folder sticky, and the file another user's?",
                     strerror(EPERM));
}

/*
 * Linux refuses a read lease on a file that is open for writing, but tells only the file's owner. If a writer
 * comes in the moment that we hold the lease, we get a signal, so it must be one that does nothing.
 */
static file_result local_is_open(folder *self, const char *path, bool *is_open, errbuf *error)
{
    (void)error;
    const int fd = open(resolve(self, path).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (fd < 0)
        return FILE_OK;
    *is_open = fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
    close(fd);
    return FILE_OK;
}

/* Whoever may write in the folder must not make us wait on a pipe, or read elsewhere through a link. */
static file_result local_read(folder *self, const char *path, size_t limit, buffer *content, errbuf *error)
{
    const int fd = open(resolve(self, path).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (fd < 0 && errno != ELOOP && errno != ENXIO)
        return outcome(false, error);
    struct stat about;
    const bool is_regular = fd >= 0 && fstat(fd, &about) == 0 && S_ISREG(about.st_mode);
    const file_result result = is_regular ? outcome(buffer_read(content, fd, limit), error)
                                          : FAIL_WITH(FILE_DENIED, error, "it is not a regular file");
    if (fd >= 0)
        close(fd);
    return content->size > limit ? FILE_TOO_LARGE : result;
}

static bool make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        const bool there = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
        if (!there)
            return false;
    }
    return true;
}

static file_result local_write(folder *self, const char *path, const void *data, size_t size, errbuf *error)
{
    full_path full = resolve(self, path);
    const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW;
    const int fd = make_parents(full.text) ? open(full.text, flags, 0666) : -1;
    if (fd < 0)
        return outcome(false, error);
    const file_result result = outcome(buffer_write(&(buffer){(char *)data, size}, fd), error);
    const bool closed = close(fd) == 0;
    return result == FILE_OK ? outcome(closed, error) : result;
}

/* RENAME_NOREPLACE would close the gap between these two steps, but NFS does not have it. */
static file_result local_rename(folder *self, const char *path, const char *new_path, errbuf *error)
{
    struct stat about;
    if (lstat(resolve(self, new_path).text, &about) == 0)
        return FAIL_WITH(FILE_EXISTS, error, "%s is there already", new_path);
    return outcome(rename(resolve(self, path).text, resolve(self, new_path).text) == 0, error);
}

static file_result local_remove(folder *self, const char *path, errbuf *error)
{
    return outcome(remove(resolve(self, path).text) == 0, error);
}

folder *local_open(const void *owner)
{
    static const folder_backend backend = {
        .list = local_list,
        .probe = local_probe,
        .read = local_read,
        .write = local_write,
        .remove = local_remove,
        .status = local_status,
        .rename = local_rename,
        .is_open = local_is_open,
        .probe_removal = local_probe_removal,
    };
    folder *self = mem_new(owner, folder);
    self->backend = &backend;
    return self;
}
