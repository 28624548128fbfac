/* Reading and writing whole files; finding hetmap's folders. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_path(const char *path, int flags, int standard)
{
    return same(path, "-") ? dup(standard) : open(path, flags | O_CLOEXEC, 0666);
}

bool file_read(const char *path, struct text *text, struct error *error)
{
    int fd = open_path(path, O_RDONLY, STDIN_FILENO);
    ssize_t got = -1;
    if (fd >= 0) {
        char piece[1 << 14];
        while ((got = TEMP_FAILURE_RETRY(read(fd, piece, sizeof piece))) > 0)
            text_append(text, piece, (size_t)got);
    }
    if (got < 0)
        fail(error, "cannot read %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return got == 0;
}

static bool write_and_close(int fd, const char *data, size_t bytes)
{
    while (bytes > 0) {
        ssize_t put = TEMP_FAILURE_RETRY(write(fd, data, bytes));
        if (put < 0)
            break;
        data += put;
        bytes -= (size_t)put;
    }
    return close(fd) == 0 && bytes == 0;
}

void file_peek(const char *path, char *start, size_t capacity)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, start, capacity - 1);
    start[MAX(length, 0)] = '\0';
    if (fd >= 0)
        close(fd);
}

/* Opening the file behind standard output or error again would erase what has been printed. */
static int open_for_writing(const char *path)
{
    struct stat named, open;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && stat(path, &named) == 0; fd++)
        if (fstat(fd, &open) == 0 && named.st_dev == open.st_dev && named.st_ino == open.st_ino)
            return fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return open_path(path, O_WRONLY | O_CREAT | O_TRUNC, STDOUT_FILENO);
}

bool file_write(const char *path, const void *data, size_t bytes, struct error *error)
{
    int fd = open_for_writing(path);
    if (fd >= 0 && write_and_close(fd, data, bytes))
        return true;
    return fail(error, "cannot write %s: %s", path, strerror(errno));
}

bool file_replace(const char *path, const void *data, size_t bytes, struct error *error)
{
    char draft[PATH_MAX];
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd >= 0 && write_and_close(fd, data, bytes) && rename(draft, path) == 0)
        return true;
    fail(error, "cannot write %s: %s", path, strerror(errno));
    if (fd >= 0)
        unlink(draft);
    return false;
}

bool file_save(const char *path, void (*write)(FILE *, const void *), const void *context,
               struct error *error)
{
    struct stat status;
    bool in_place = same(path, "-") || (lstat(path, &status) == 0 && !S_ISREG(status.st_mode));
    char draft[PATH_MAX];
    snprintf(draft, sizeof draft, "%s.%d.new", path, (int)getpid());
    int fd = in_place ? open_for_writing(path)
                      : open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
    if (!out)
        return fail(error, "cannot write %s: %s", path, strerror(errno));
    write(out, context);
    bool written = !ferror(out);
    if (fclose(out) == 0 && written && (in_place || rename(draft, path) == 0))
        return true;
    fail(error, "cannot write %s: %s", path, strerror(errno));
    if (!in_place)
        unlink(draft);
    return false;
}

bool file_can_save(const char *path, struct error *error)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    if (file_is_folder(path))
        return fail(error, "cannot write %s: %s", path, strerror(EISDIR));
    return access(path, W_OK) == 0 || access(dirname(copy), W_OK) == 0 ||
           fail(error, "cannot write %s: %s", path, strerror(errno));
}

bool file_is_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_is_same(const char *a, const char *b)
{
    struct stat one, other;
    return stat(a, &one) == 0 && stat(b, &other) == 0 && S_ISREG(one.st_mode) &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *scratch_file(struct arena *arena)
{
    int fd = memfd_create("hetmap", 0);
    if (fd >= 0 && fd <= STDERR_FILENO) /* a standard stream was closed */
        fd = fcntl(fd, F_DUPFD, STDERR_FILENO + 1);
    return arena_format(arena, "/proc/self/fd/%d", fd);
}

void scratch_close(const char *path)
{
    close((int)strtol(base_name(path), NULL, 10));
}

const char *path_absolute(struct arena *arena, const char *path)
{
    char here[PATH_MAX];
    if (path[0] == '/' || !getcwd(here, sizeof here))
        return arena_format(arena, "%s", path);
    return arena_format(arena, "%s/%s", here, path);
}

const char *path_installed(struct arena *arena, int depth, const char *relative)
{
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return relative;
    for (int level = 0; level <= depth; level++) {
        char *slash = strrchr(self, '/');
        if (slash)
            *slash = '\0';
    }
    return arena_format(arena, "%s/%s", self, relative);
}

static struct {
    const char *cache, *data; /* NULL if there is none */
    bool settled;
} roots;

static const char *root(struct arena *arena, const char *xdg_variable, const char *in_home)
{
    const char *own = getenv("HETMAP_HOME"), *xdg = getenv(xdg_variable), *home = getenv("HOME");
    if (own && *own)
        return path_absolute(arena, own);
    if (xdg && *xdg == '/')
        return arena_format(arena, "%s/hetmap", xdg);
    return home && *home ? arena_format(arena, "%s/%s/hetmap", home, in_home) : NULL;
}

static const char *cache_root(struct arena *arena)
{
    return roots.settled ? roots.cache : root(arena, "XDG_CACHE_HOME", ".cache");
}

static const char *data_root(struct arena *arena)
{
    return roots.settled ? roots.data : root(arena, "XDG_DATA_HOME", ".local/share");
}

void paths_settle(struct arena *arena)
{
    roots.cache = cache_root(arena);
    roots.data = data_root(arena);
    roots.settled = true;
}

static const char *user_folder(struct arena *arena, const char *parent, const char *name,
                               bool create)
{
    if (!parent)
        return NULL;
    char *path = arena_format(arena, "%s/%s/", parent, name);
    for (char *slash = path; create && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = slash[1] ? '/' : '\0';
    }
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    errno = EPERM;
    return status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH)) ? path : NULL;
}

const char *path_cache(struct arena *arena, const char *name)
{
    return user_folder(arena, cache_root(arena), name, true);
}

const char *path_data(struct arena *arena, const char *name, bool create)
{
    return user_folder(arena, data_root(arena), name, create);
}
