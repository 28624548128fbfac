/* malloc and its family. */
#include "runtime/heap.h"

#include "runtime/interpose.h"
#include "runtime/module.h"
#include "runtime/residence.h"
#include "runtime/slab.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *old, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);
void __libc_free(void *pointer);

enum {
    PLAIN_ALIGNMENT = 16,
    MOST_ADOPTED = 32,
    /* Huge pages make a first touch 3 times faster and protection 180 times. Below two of them,
     * the memory that they waste counts for more. */
    HUGE_BYTES = 4 << 20,
    /* In huge pages, arrays of one round size would fall on the same cache sets. */
    COLOURS = 8,
    CLEARED_BY_KERNEL_BYTES = 32 << 20,
    /* realloc gives pages back in steps of this size, so it never holds a large block twice. */
    RELEASED_BYTES = 8 << 20,
};

#define CALLER ((uintptr_t)__builtin_return_address(0))

static struct {
    uintptr_t start, bytes;
} adopted[MOST_ADOPTED];
static atomic_int adopted_count;
static PER_THREAD volatile bool reached;

bool heap_is_reached(void)
{
    void *(*volatile first_malloc)(size_t) = malloc;
    reached = false;
    free(first_malloc(1));
    return reached;
}

bool heap_start(void)
{
    if (!heap_is_reached() || getauxval(AT_PAGESZ) != PAGE_BYTES || !spans_reserve())
        return false;
    slabs_start();
    struct segment program;
    if (segment_find((const void *)getauxval(AT_ENTRY), &program))
        heap_adopt_code(program.module_start, program.module_end);
    return true;
}

static bool is_adopted(uintptr_t code)
{
    for (int i = 0; i < atomic_load_explicit(&adopted_count, memory_order_acquire); i++)
        if (code - adopted[i].start < adopted[i].bytes)
            return true;
    return false;
}

void heap_adopt_code(uintptr_t start, uintptr_t end)
{
    int count = atomic_load(&adopted_count);
    if (count == MOST_ADOPTED || is_adopted(start))
        return;
    adopted[count].start = start;
    adopted[count].bytes = end - start;
    atomic_store(&adopted_count, count + 1);
}

struct block *heap_block_near(const void *address)
{
    struct span *span = span_at(address);
    return span && span->kind == SPAN_LARGE ? &span->block : NULL;
}

bool heap_object_at(const void *pointer, struct object *object)
{
    struct span *span = span_at(pointer);
    if (span && span->kind == SPAN_SLAB)
        *object = slab_object(span, pointer);
    else if (span)
        *object = (struct object){ span->block.start, span->block.start + span->block.bytes,
                                   &span->block, span->block.host_only };
    return span != NULL;
}

void heap_lock_all(void)
{
    slabs_lock();
    spans_lock();
}

void heap_unlock_all(void)
{
    spans_unlock();
    slabs_unlock();
}

/* A page before the block and a byte after it belong to its span, so that pointers just outside
 * it are still known to be its own. `room` is at least `bytes`. */
static void *allocate_large(size_t bytes, size_t room, size_t alignment, bool zeroed)
{
    static atomic_uint turn;
    size_t lead =
        (size_t)PAGE_BYTES * (bytes < HUGE_BYTES ? 1 : 1 + atomic_fetch_add(&turn, 1) % COLOURS);
    if (room > heap_range.bytes || alignment > heap_range.bytes)
        return NULL;
    struct span *span =
        span_allocate(lead + (alignment > PAGE_BYTES ? alignment : 0) + room + 1, SPAN_LARGE);
    if (!span)
        return NULL;
    char *start =
        span->base + (round_up((uintptr_t)span->base + lead, alignment) - (uintptr_t)span->base);
    span->block.start = start;
    span->block.bytes = bytes;
    int error_number = errno;
    if (room >= HUGE_BYTES)
        NEXT(madvise)(span->base, span->bytes, MADV_HUGEPAGE);
    if (zeroed && span->dirty &&
        (bytes < CLEARED_BY_KERNEL_BYTES ||
         NEXT(madvise)(span->base, span->bytes, MADV_DONTNEED) != 0))
        memset(start, 0, bytes);
    errno = error_number;
    return start;
}

/* NULL if the request is glibc's to serve. */
static inline void *allocate(size_t bytes, size_t alignment, bool zeroed, uintptr_t caller)
{
    if (!runtime.tracks || in_runtime)
        return NULL;
    if (bytes >= LARGE_BYTES)
        return allocate_large(bytes, bytes, alignment, zeroed);
    void *slot =
        alignment <= PAGE_BYTES && is_adopted(caller) ? slab_allocate(bytes, alignment) : NULL;
    return slot && zeroed ? memset(slot, 0, bytes) : slot;
}

static struct span *span_of_allocation(const char *action, void *pointer)
{
    struct span *span = span_at(pointer);
    if (!span || (span->kind == SPAN_LARGE && pointer != span->block.start))
        runtime_die("%s(): %p is not an allocation, or was freed already", action, pointer);
    return span;
}

static void leave_devices(struct block *block, bool keep_contents)
{
    if (!atomic_load(&block->guarded))
        return;
    runtime_lock();
    if (keep_contents)
        residence_evict(block);
    else
        residence_discard(block);
    runtime_unlock();
}

EXPORT void *malloc(size_t bytes)
{
    reached = true;
    void *own = allocate(bytes, PLAIN_ALIGNMENT, false, CALLER);
    return own ? own : __libc_malloc(bytes);
}

EXPORT void *calloc(size_t count, size_t bytes)
{
    size_t total;
    void *own = __builtin_mul_overflow(count, bytes, &total)
                    ? NULL
                    : allocate(total, PLAIN_ALIGNMENT, true, CALLER);
    return own ? own : __libc_calloc(count, bytes);
}

EXPORT void free(void *pointer)
{
    if (!heap_owns(pointer)) {
        __libc_free(pointer);
        return;
    }
    struct span *span = span_of_allocation("free", pointer);
    if (span->kind == SPAN_SLAB) {
        slab_free(span, pointer);
        return;
    }
    int error_number = errno;
    leave_devices(&span->block, false);
    if (!atomic_load(&span->block.host_only) || span_renew(span))
        span_free(span);
    errno = error_number;
}

EXPORT size_t malloc_usable_size(void *pointer)
{
    if (!heap_owns(pointer))
        return NEXT(malloc_usable_size)(pointer);
    const struct span *span = span_of_allocation("malloc_usable_size", pointer);
    return span->kind == SPAN_SLAB ? slab_usable_bytes(span) : span->block.bytes;
}

static void release_pages(char *pages, size_t bytes)
{
    int error_number = errno;
    NEXT(madvise)(pages, round_down(bytes, PAGE_BYTES), MADV_DONTNEED);
    errno = error_number;
}

static bool resize_in_place(void *pointer, size_t bytes)
{
    struct span *span = span_of_allocation("realloc", pointer);
    if (span->kind == SPAN_SLAB)
        return bytes <= slab_usable_bytes(span) && bytes >= slab_usable_bytes(span) / 2;
    size_t room = (size_t)(span->base + span->bytes - span->block.start) - 1;
    leave_devices(&span->block, true);
    if (bytes > room || bytes < MAX((size_t)LARGE_BYTES, room / 4))
        return false;
    size_t kept = round_up(bytes, PAGE_BYTES);
    if (span->block.bytes >= kept + RELEASED_BYTES)
        release_pages(span->block.start + kept, span->block.bytes - kept);
    span->block.bytes = bytes;
    return true;
}

static bool is_zero_page(const char *page)
{
    static const char zeroes[PAGE_BYTES];
    return memcmp(page, zeroes, PAGE_BYTES) == 0;
}

/* Copies from an allocation that is about to be freed. Pages that the program never touched stay
 * untouched in their new place. */
static void move_contents(char *to, char *from, size_t bytes)
{
    size_t moved = 0;
    for (; bytes - moved >= RELEASED_BYTES; moved += RELEASED_BYTES) {
        bool zeroed = heap_owns(to) && !span_at(to)->dirty;
        for (size_t at = moved; at < moved + RELEASED_BYTES; at += PAGE_BYTES)
            if (!zeroed || !is_zero_page(from + at))
                memcpy(to + at, from + at, PAGE_BYTES);
        if (heap_owns(from))
            release_pages(from + moved, RELEASED_BYTES);
    }
    memcpy(to + moved, from + moved, bytes - moved);
}

static void *reallocate(void *old, size_t bytes, uintptr_t caller)
{
    bool owned = heap_owns(old);
    if (!runtime.tracks || (!owned && (in_runtime || (old && bytes < LARGE_BYTES))))
        return __libc_realloc(old, bytes);
    if (old && bytes == 0) {
        free(old);
        return NULL;
    }
    if (owned && resize_in_place(old, bytes))
        return old;
    size_t old_bytes = old ? malloc_usable_size(old) : 0;
    /* Room to grow costs only addresses, and keeps repeated growth linear. */
    void *moved = old && bytes >= LARGE_BYTES && bytes > old_bytes && bytes < heap_range.bytes
                      ? allocate_large(bytes, bytes + bytes / 2, PLAIN_ALIGNMENT, false)
                      : NULL;
    moved = moved ? moved : allocate(bytes, PLAIN_ALIGNMENT, false, caller);
    moved = moved ? moved : __libc_malloc(bytes);
    if (moved && old) {
        move_contents(moved, old, MIN(old_bytes, bytes));
        free(old);
    }
    return moved;
}

EXPORT void *realloc(void *old, size_t bytes)
{
    return reallocate(old, bytes, CALLER);
}

EXPORT void *reallocarray(void *old, size_t count, size_t bytes)
{
    size_t total;
    if (!runtime.tracks) /* `old` may be from an allocator that has no reallocarray */
        return NEXT(reallocarray)(old, count, bytes);
    if (!__builtin_mul_overflow(count, bytes, &total))
        return reallocate(old, total, CALLER);
    errno = ENOMEM;
    return NULL;
}

static bool is_power_of_two(size_t value)
{
    return value && (value & (value - 1)) == 0;
}

static void *allocate_aligned(size_t alignment, size_t bytes, uintptr_t caller)
{
    return is_power_of_two(alignment) ? allocate(bytes, alignment, false, caller) : NULL;
}

EXPORT void *memalign(size_t alignment, size_t bytes)
{
    void *own = allocate_aligned(alignment, bytes, CALLER);
    return own ? own : __libc_memalign(alignment, bytes);
}

EXPORT void *aligned_alloc(size_t alignment, size_t bytes)
{
    void *own = allocate_aligned(alignment, bytes, CALLER);
    return own ? own : NEXT(aligned_alloc)(alignment, bytes);
}

EXPORT void *valloc(size_t bytes)
{
    void *own = allocate_aligned(PAGE_BYTES, bytes, CALLER);
    return own ? own : NEXT(valloc)(bytes);
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t bytes)
{
    void *own = alignment >= sizeof(void *) ? allocate_aligned(alignment, bytes, CALLER) : NULL;
    if (!own)
        return NEXT(posix_memalign)(result, alignment, bytes);
    *result = own;
    return 0;
}

/* The reserved range alone would exceed any limit on addresses, and leave no room for a thread. */
EXPORT EARLY int setrlimit(__rlimit_resource_t resource, const struct rlimit *limit)
{
    int status = NEXT(setrlimit)(resource, limit);
    if (status == 0 && resource == RLIMIT_AS && limit->rlim_cur != RLIM_INFINITY)
        spans_stop_growing();
    return status;
}

EXPORT int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *limit)
{
    return setrlimit(resource, (const struct rlimit *)limit);
}
