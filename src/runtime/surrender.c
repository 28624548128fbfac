/* Interposing on calls by which a program takes over the management of its pages. */
#include "runtime/block.h"
#include "runtime/interpose.h"
#include "runtime/mapping.h"

#include <aio.h>
#include <sys/mman.h>

/* Programs call mprotect from their fault handlers, on pages that they have protected before, so
 * only the first call takes the lock. */
static void surrender(const void *pages, size_t bytes)
{
    if (!runtime.tracks || in_runtime || !objects_need_surrender(pages, bytes))
        return;
    runtime_lock();
    objects_surrender(pages, bytes);
    runtime_unlock();
}

/* A thread cannot take a fault on its own stack. */
EXPORT int pthread_attr_setstack(pthread_attr_t *attributes, void *stack, size_t bytes)
{
    surrender(stack, bytes);
    return NEXT(pthread_attr_setstack)(attributes, stack, bytes);
}

/* Nothing tells when these transfers end. */
#define WRAP_ASYNCHRONOUS(name, type)                                                              \
    EXPORT int name(struct type *request)                                                          \
    {                                                                                              \
        surrender((const void *)request->aio_buf, request->aio_nbytes);                            \
        return NEXT(name)(request);                                                                \
    }
WRAP_ASYNCHRONOUS(aio_read, aiocb)
WRAP_ASYNCHRONOUS(aio_read64, aiocb64)
WRAP_ASYNCHRONOUS(aio_write, aiocb)
WRAP_ASYNCHRONOUS(aio_write64, aiocb64)

EXPORT int mprotect(void *pages, size_t bytes, int protection)
{
    surrender(pages, bytes);
    return NEXT(mprotect)(pages, bytes, protection);
}

EXPORT int madvise(void *pages, size_t bytes, int advice)
{
    if (advice == MADV_DONTNEED || advice == MADV_FREE)
        surrender(pages, bytes);
    return NEXT(madvise)(pages, bytes, advice);
}

EXPORT void *mmap(void *pages, size_t bytes, int protection, int flags, int fd, off_t at)
{
    if (flags & MAP_FIXED)
        surrender(pages, bytes);
    void *start = NEXT(mmap)(pages, bytes, protection, flags, fd, at);
    if (start != MAP_FAILED && runtime.started && !in_runtime)
        mapping_note(start, bytes);
    return start;
}

EXPORT void *mmap64(void *pages, size_t bytes, int protection, int flags, int fd, off_t at)
    __attribute__((alias("mmap")));
