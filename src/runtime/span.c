/* Allocating spans: first fit within bins by size, with neighbours merged. */
#include "runtime/span.h"

#include "runtime/interpose.h"

#include <sys/mman.h>
#include <sys/resource.h>

static const size_t RANGE_BYTES = (size_t)4 << 40;
enum {
    GROWTH_BYTES = 4 << 20,
    BINS = 40,
    MOST_PROBES = 16, /* in the bin whose spans may be too small */
    DESCRIPTORS_AT_ONCE = 256,
    DOUBTFUL_BYTES = 256 << 20, /* no machine refuses less for being more than it has */
    /* As in glibc, a freed span this large goes back to the system, and the bar then rises to
     * its size, so that a program that reuses one size pays for fresh pages only once. */
    FIRST_PURGE_BYTES = 128 << 10,
    LAST_PURGE_BYTES = 32 << 20,
    MOST_DIRTY_BYTES = 256 << 20,
};

struct heap_range heap_range;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct span *_Atomic *map; /* by granule: all of a span in use, the ends of a free one */
static char *top;
static struct span *bins[2][BINS]; /* by dirtiness, then size */
static struct span *unused; /* descriptors are never unmapped, so stale ones are safe to read */
static size_t dirty_bytes, purge_bytes = FIRST_PURGE_BYTES;

static void *map_pages(size_t bytes, int protection, int flags)
{
    void *pages = NEXT(mmap)(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static bool is_unlimited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

bool addresses_are_unlimited(void)
{
    return is_unlimited(RLIMIT_AS) && is_unlimited(RLIMIT_DATA);
}

/* The pages of the map that describe so much of the range. */
static size_t map_bytes_for(size_t bytes)
{
    return round_up(bytes / GRANULE_BYTES * sizeof *map, PAGE_BYTES);
}

/* The range is not charged to the process, or fork would be refused for spans freed long ago. */
bool spans_reserve(void)
{
    if (!addresses_are_unlimited())
        return false;
    map = map_pages(map_bytes_for(RANGE_BYTES), PROT_READ, MAP_NORESERVE);
    top = map ? map_pages(RANGE_BYTES, PROT_NONE, MAP_NORESERVE) : NULL;
    if (!top)
        return false;
    heap_range.start = top;
    heap_range.bytes = RANGE_BYTES;
    return true;
}

void spans_stop_growing(void)
{
    pthread_mutex_lock(&lock);
    size_t reserved = heap_range.bytes, used = (size_t)(top - heap_range.start);
    heap_range.bytes = used;
    if (used < reserved) {
        munmap(top, reserved - used);
        munmap((char *)map + map_bytes_for(used), map_bytes_for(reserved) - map_bytes_for(used));
    }
    pthread_mutex_unlock(&lock);
}

static struct span *_Atomic *entry(const char *address)
{
    return &map[(size_t)(address - heap_range.start) / GRANULE_BYTES];
}

static struct span *span_holding(const char *address)
{
    struct span *span = atomic_load_explicit(entry(address), memory_order_acquire);
    return span && (size_t)(address - span->base) < span->bytes ? span : NULL;
}

struct span *span_at(const void *address)
{
    struct span *span = span_holding(address);
    return span && span->kind >= SPAN_SLAB ? span : NULL;
}

void span_link(struct span **list, struct span *span)
{
    span->previous = NULL;
    span->next = *list;
    if (*list)
        (*list)->previous = span;
    *list = span;
}

void span_unlink(struct span **list, struct span *span)
{
    *(span->previous ? &span->previous->next : list) = span->next;
    if (span->next)
        span->next->previous = span->previous;
}

static int bin_of(size_t bytes)
{
    return 63 - __builtin_clzl(bytes / GRANULE_BYTES);
}

/* Makes sure of the two descriptors that an allocation can need. */
static bool stock_descriptors(void)
{
    if (unused && unused->next)
        return true;
    struct span *fresh = map_pages(DESCRIPTORS_AT_ONCE * sizeof *fresh, PROT_READ | PROT_WRITE, 0);
    for (int i = 0; fresh && i < DESCRIPTORS_AT_ONCE; i++)
        span_link(&unused, &fresh[i]);
    return fresh != NULL;
}

static struct span *describe(char *base, size_t bytes, bool dirty)
{
    struct span *span = unused;
    span_unlink(&unused, span);
    span->base = base;
    span->bytes = bytes;
    span->dirty = dirty;
    return span;
}

static void take(struct span *span)
{
    span_unlink(&bins[span->dirty][bin_of(span->bytes)], span);
    dirty_bytes -= span->dirty ? span->bytes : 0;
}

static void absorb(struct span *span, struct span *neighbour)
{
    if (!neighbour || neighbour->kind != SPAN_FREE || neighbour->dirty != span->dirty)
        return;
    take(neighbour);
    span->base = MIN(span->base, neighbour->base);
    span->bytes += neighbour->bytes;
    neighbour->kind = SPAN_UNUSED;
    span_link(&unused, neighbour);
}

static void shelve(struct span *span)
{
    span->kind = SPAN_UNUSED;
    absorb(span, span->base > heap_range.start ? span_holding(span->base - 1) : NULL);
    absorb(span, span->base + span->bytes < top ? span_holding(span->base + span->bytes) : NULL);
    span->kind = SPAN_FREE;
    atomic_store(entry(span->base), span);
    atomic_store(entry(span->base + span->bytes - 1), span);
    span_link(&bins[span->dirty][bin_of(span->bytes)], span);
    dirty_bytes += span->dirty ? span->bytes : 0;
}

static struct span *find_free(size_t bytes)
{
    for (int dirty = 1; dirty >= 0; dirty--)
        for (int bin = bin_of(bytes); bin < BINS; bin++) {
            int probes = 0;
            for (struct span *span = bins[dirty][bin]; span && probes++ < MOST_PROBES;
                 span = span->next)
                if (span->bytes >= bytes)
                    return span;
        }
    return NULL;
}

static struct span *grow(size_t bytes)
{
    bytes = round_up(bytes, GROWTH_BYTES);
    size_t used = (size_t)(top - heap_range.start);
    if (bytes > heap_range.bytes - used ||
        NEXT(mprotect)((void *)map, map_bytes_for(used + bytes), PROT_READ | PROT_WRITE) != 0 ||
        NEXT(mprotect)(top, bytes, PROT_READ | PROT_WRITE) != 0)
        return NULL;
    struct span *span = describe(top, bytes, false);
    top += bytes;
    shelve(span);
    return span;
}

/* Whether the kernel would give glibc this much at once. */
static bool would_be_granted(size_t bytes)
{
    if (bytes < DOUBTFUL_BYTES)
        return true;
    void *trial = map_pages(bytes, PROT_READ | PROT_WRITE, 0);
    return trial && munmap(trial, bytes) == 0;
}

struct span *span_allocate(size_t bytes, enum span_kind kind)
{
    if (bytes > heap_range.bytes || !would_be_granted(bytes))
        return NULL;
    bytes = round_up(bytes, GRANULE_BYTES);
    pthread_mutex_lock(&lock);
    struct span *span = stock_descriptors() ? find_free(bytes) : NULL;
    if (!span && stock_descriptors())
        span = grow(bytes);
    if (span) {
        take(span);
        size_t spare = span->bytes - bytes;
        span->bytes = bytes;
        memset(&span->block, 0, sizeof span->block);
        span->kind = kind;
        for (size_t at = 0; at < bytes; at += GRANULE_BYTES)
            atomic_store_explicit(entry(span->base + at), span, memory_order_release);
        if (spare)
            shelve(describe(span->base + bytes, spare, span->dirty));
    }
    pthread_mutex_unlock(&lock);
    return span;
}

bool span_renew(const struct span *span)
{
    return NEXT(mmap)(span->base, span->bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != MAP_FAILED;
}

void span_free(struct span *span)
{
    pthread_mutex_lock(&lock);
    span->dirty = span->bytes < purge_bytes && dirty_bytes < MOST_DIRTY_BYTES;
    if (!span->dirty) {
        if (span->bytes < LAST_PURGE_BYTES)
            purge_bytes = MAX(purge_bytes, span->bytes + 1);
        pthread_mutex_unlock(&lock);
        span->dirty = NEXT(madvise)(span->base, span->bytes, MADV_DONTNEED) != 0;
        pthread_mutex_lock(&lock);
    }
    shelve(span);
    pthread_mutex_unlock(&lock);
}

void spans_lock(void)
{
    pthread_mutex_lock(&lock);
}

void spans_unlock(void)
{
    pthread_mutex_unlock(&lock);
}
