/* Interposing on calls that hand the program's memory to the kernel, which would answer a protected
 * page with EFAULT instead of a fault. stdio calls the kernel directly, so it is covered too. */
#include "runtime/fault.h"
#include "runtime/hold.h"
#include "runtime/interpose.h"
#include "runtime/residence.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* gcc takes finding a target's block for reading the target. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#undef fread_unlocked
#undef fwrite_unlocked

enum { SOURCE = false, TARGET = true };

static bool within(uint64_t pages, size_t start, size_t end)
{
    return start / PAGE_BYTES >= pages >> 32 && (end - 1) / PAGE_BYTES < (pages & UINT32_MAX);
}

static struct block *protectable(const void *data, size_t bytes)
{
    return runtime.protects && !in_runtime && bytes ? block_at(data) : NULL;
}

/* Makes the bytes accessible, and keeps their block on the host until let_go. */
static void hold(const void *data, size_t bytes, bool writes)
{
    struct block *block = protectable(data, bytes);
    if (!block)
        return;
    atomic_fetch_add(&block->system_calls, 1);
    size_t start = (size_t)((const char *)data - block->start),
           end = start + MIN(bytes, block->bytes);
    if (block->residence && !within(block->writable_pages, start, end) &&
        (writes || !within(block->readable_pages, start, end)))
        service_touch(data, bytes, writes);
}

static void let_go(const void *data, size_t bytes)
{
    struct block *block = protectable(data, bytes);
    if (block)
        atomic_fetch_sub(&block->system_calls, 1);
}

bool hm_rt_array_at(const void *data, const char **start, size_t *bytes)
{
    const struct block *block = protectable(data, 1);
    *start = block ? block->start : NULL;
    *bytes = block ? block->bytes : 0;
    return block != NULL;
}

void hm_rt_hold(const void *data, size_t bytes, bool writes)
{
    hold(data, bytes, writes);
}

void hm_rt_let_go(const void *data, size_t bytes)
{
    let_go(data, bytes);
}

static void hold_vector(const struct iovec *parts, size_t count, bool writes)
{
    if (!runtime.protects || !parts || count > UIO_MAXIOV)
        return;
    for (size_t i = 0; i < count; i++)
        hold(parts[i].iov_base, parts[i].iov_len, writes);
}

static void let_go_vector(const struct iovec *parts, size_t count)
{
    if (!runtime.protects || !parts || count > UIO_MAXIOV)
        return;
    for (size_t i = 0; i < count; i++)
        let_go(parts[i].iov_base, parts[i].iov_len);
}

/* A file's name may share a structure, and so a page, with an array. */
static size_t name_bytes(const char *name)
{
    return protectable(name, 1) ? strlen(name) + 1 : 0;
}

#define WRAP_WITH(suffix, type, name, parameters, arguments, start, count, role)                   \
    type name parameters;                                                                          \
    EXPORT type name parameters                                                                    \
    {                                                                                              \
        hold##suffix(start, count, role);                                                          \
        type result = NEXT(name) arguments;                                                        \
        let_go##suffix(start, count);                                                              \
        return result;                                                                             \
    }
#define WRAP(name, parameters, arguments, role)                                                    \
    WRAP_WITH(, ssize_t, name, parameters, arguments, data, bytes, role)
#define WRAP_STREAM(name, parameters, arguments, role)                                             \
    WRAP_WITH(, size_t, name, parameters, arguments, data, (size * count), role)
#define WRAP_VECTOR(name, parameters, arguments, role)                                             \
    WRAP_WITH(_vector, ssize_t, name, parameters, arguments, parts, (size_t)count, role)
#define WRAP_MESSAGE(name, parameters, arguments, role)                                            \
    WRAP_WITH(_vector, ssize_t, name, parameters, arguments, message ? message->msg_iov : NULL,    \
              message ? message->msg_iovlen : 0, role)
#define WRAP_NAME(type, name, parameters, arguments)                                               \
    WRAP_WITH(, type, name, parameters, arguments, path, name_bytes(path), SOURCE)

/* clang-format off */
WRAP(read, (int fd, void *data, size_t bytes), (fd, data, bytes), TARGET)
WRAP(pread, (int fd, void *data, size_t bytes, off_t at), (fd, data, bytes, at), TARGET)
WRAP(pread64, (int fd, void *data, size_t bytes, off_t at), (fd, data, bytes, at), TARGET)
WRAP(recv, (int fd, void *data, size_t bytes, int flags), (fd, data, bytes, flags), TARGET)
WRAP(recvfrom, (int fd, void *data, size_t bytes, int flags, __SOCKADDR_ARG from, socklen_t *length),
     (fd, data, bytes, flags, from, length), TARGET)
WRAP(getrandom, (void *data, size_t bytes, unsigned flags), (data, bytes, flags), TARGET)
WRAP_WITH(, int, getentropy, (void *data, size_t bytes), (data, bytes), data, bytes, TARGET)
WRAP_WITH(, int, mlock, (const void *data, size_t bytes), (data, bytes), data, bytes, TARGET)
WRAP(write, (int fd, const void *data, size_t bytes), (fd, data, bytes), SOURCE)
WRAP(pwrite, (int fd, const void *data, size_t bytes, off_t at), (fd, data, bytes, at), SOURCE)
WRAP(pwrite64, (int fd, const void *data, size_t bytes, off_t at), (fd, data, bytes, at), SOURCE)
WRAP(send, (int fd, const void *data, size_t bytes, int flags), (fd, data, bytes, flags), SOURCE)
WRAP(sendto, (int fd, const void *data, size_t bytes, int flags, __CONST_SOCKADDR_ARG to, socklen_t length),
     (fd, data, bytes, flags, to, length), SOURCE)

WRAP_VECTOR(readv, (int fd, const struct iovec *parts, int count), (fd, parts, count), TARGET)
WRAP_VECTOR(preadv, (int fd, const struct iovec *parts, int count, off_t at), (fd, parts, count, at), TARGET)
WRAP_VECTOR(preadv64, (int fd, const struct iovec *parts, int count, off_t at), (fd, parts, count, at), TARGET)
WRAP_VECTOR(writev, (int fd, const struct iovec *parts, int count), (fd, parts, count), SOURCE)
WRAP_VECTOR(pwritev, (int fd, const struct iovec *parts, int count, off_t at), (fd, parts, count, at), SOURCE)
WRAP_VECTOR(pwritev64, (int fd, const struct iovec *parts, int count, off_t at), (fd, parts, count, at), SOURCE)
WRAP_VECTOR(preadv2, (int fd, const struct iovec *parts, int count, off_t at, int flags),
            (fd, parts, count, at, flags), TARGET)
WRAP_VECTOR(preadv64v2, (int fd, const struct iovec *parts, int count, off_t at, int flags),
            (fd, parts, count, at, flags), TARGET)
WRAP_VECTOR(pwritev2, (int fd, const struct iovec *parts, int count, off_t at, int flags),
            (fd, parts, count, at, flags), SOURCE)
WRAP_VECTOR(pwritev64v2, (int fd, const struct iovec *parts, int count, off_t at, int flags),
            (fd, parts, count, at, flags), SOURCE)
WRAP_MESSAGE(recvmsg, (int fd, struct msghdr *message, int flags), (fd, message, flags), TARGET)
WRAP_MESSAGE(sendmsg, (int fd, const struct msghdr *message, int flags), (fd, message, flags), SOURCE)

WRAP_STREAM(fread, (void *data, size_t size, size_t count, FILE *file), (data, size, count, file), TARGET)
WRAP_STREAM(fread_unlocked, (void *data, size_t size, size_t count, FILE *file), (data, size, count, file), TARGET)
WRAP_STREAM(fwrite, (const void *data, size_t size, size_t count, FILE *file), (data, size, count, file), SOURCE)
WRAP_STREAM(fwrite_unlocked, (const void *data, size_t size, size_t count, FILE *file),
            (data, size, count, file), SOURCE)

WRAP_NAME(FILE *, fopen, (const char *path, const char *mode), (path, mode))
WRAP_NAME(FILE *, fopen64, (const char *path, const char *mode), (path, mode))
WRAP_NAME(FILE *, freopen, (const char *path, const char *mode, FILE *file), (path, mode, file))
WRAP_NAME(FILE *, freopen64, (const char *path, const char *mode, FILE *file), (path, mode, file))
WRAP_NAME(FILE *, popen, (const char *path, const char *mode), (path, mode))
WRAP_NAME(int, system, (const char *path), (path))
WRAP_NAME(int, creat, (const char *path, mode_t mode), (path, mode))
WRAP_NAME(int, creat64, (const char *path, mode_t mode), (path, mode))
WRAP_NAME(int, mkdir, (const char *path, mode_t mode), (path, mode))
WRAP_NAME(int, access, (const char *path, int mode), (path, mode))
WRAP_NAME(int, stat, (const char *path, struct stat *status), (path, status))
WRAP_NAME(int, stat64, (const char *path, struct stat64 *status), (path, status))
WRAP_NAME(int, chdir, (const char *path), (path))
WRAP_NAME(int, remove, (const char *path), (path))
WRAP_NAME(int, unlink, (const char *path), (path))

/* What _FORTIFY_SOURCE turns the reading calls into. */
WRAP(__read_chk, (int fd, void *data, size_t bytes, size_t room), (fd, data, bytes, room), TARGET)
WRAP(__pread_chk, (int fd, void *data, size_t bytes, off_t at, size_t room), (fd, data, bytes, at, room), TARGET)
WRAP(__pread64_chk, (int fd, void *data, size_t bytes, off_t at, size_t room), (fd, data, bytes, at, room), TARGET)
WRAP(__recv_chk, (int fd, void *data, size_t bytes, size_t room, int flags), (fd, data, bytes, room, flags), TARGET)
WRAP(__recvfrom_chk, (int fd, void *data, size_t bytes, size_t room, int flags, struct sockaddr *from, socklen_t *length),
     (fd, data, bytes, room, flags, from, length), TARGET)
WRAP_STREAM(__fread_chk, (void *data, size_t room, size_t size, size_t count, FILE *file),
            (data, room, size, count, file), TARGET)
WRAP_STREAM(__fread_unlocked_chk, (void *data, size_t room, size_t size, size_t count, FILE *file),
            (data, room, size, count, file), TARGET)
WRAP_NAME(int, __open_2, (const char *path, int flags), (path, flags))
WRAP_NAME(int, __open64_2, (const char *path, int flags), (path, flags))
/* clang-format on */

EXPORT int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    hold(path, name_bytes(path), SOURCE);
    int fd = NEXT(open)(path, flags, mode);
    let_go(path, name_bytes(path));
    return fd;
}

EXPORT int open64(const char *path, int flags, ...) __attribute__((alias("open")));

EXPORT int rename(const char *from, const char *to)
{
    const struct iovec names[] = { { (void *)from, name_bytes(from) },
                                   { (void *)to, name_bytes(to) } };
    hold_vector(names, COUNT_OF(names), SOURCE);
    int status = NEXT(rename)(from, to);
    let_go_vector(names, COUNT_OF(names));
    return status;
}
