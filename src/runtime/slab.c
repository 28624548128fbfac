/* Size classes, each with slabs under a lock and a short list of free slots in every thread. */
#include "runtime/slab.h"

#include <pthread.h>

enum {
    SLAB_BYTES = 256 << 10,
    LEAD_BYTES = PAGE_BYTES, /* so that `a - 1` still points into a's slab */
    SLACK_BYTES = 8,         /* so that the end of one object is not the start of the next */
    STEP_BYTES = 16,
    EVEN_CLASSES = 8, /* one for each step; after them, four for each doubling */
    CLASSES = 42,
    CACHED_BYTES = 64 << 10, /* for each thread and class */
    MOST_CACHED = 128,
};

static struct size_class {
    _Alignas(64) pthread_mutex_t lock;
    struct span *with_room;
} classes[CLASSES];

struct slot {
    struct slot *next;
};

struct cache {
    struct slot *slots;
    int count, limit; /* a limit of 0 means that the thread has not used the class, or has ended */
};
static PER_THREAD struct cache caches[CLASSES];
static PER_THREAD bool thread_ended;
static pthread_key_t thread_key;

static size_t class_bytes(int rank)
{
    if (rank < EVEN_CLASSES)
        return (size_t)(rank + 1) * STEP_BYTES;
    int beyond = rank - EVEN_CLASSES;
    return (size_t)(5 + beyond % 4) * (EVEN_CLASSES * STEP_BYTES / 4) << beyond / 4;
}

static int class_for(size_t bytes)
{
    size_t last = bytes + SLACK_BYTES - 1;
    if (last < (size_t)EVEN_CLASSES * STEP_BYTES)
        return (int)(last / STEP_BYTES);
    int magnitude = 63 - __builtin_clzl(last);
    return EVEN_CLASSES + 4 * (magnitude - __builtin_ctz(EVEN_CLASSES * STEP_BYTES)) +
           (int)(last >> (magnitude - 2) & 3);
}

static bool has_room(const struct span *slab)
{
    return slab->freed || slab->fresh + class_bytes(slab->rank) <= slab->base + slab->bytes;
}

static void give_back(int rank, struct cache *cache, int keep)
{
    struct size_class *shared = &classes[rank];
    pthread_mutex_lock(&shared->lock);
    for (; cache->count > keep; cache->count--) {
        struct slot *slot = cache->slots;
        struct span *slab = span_at(slot);
        cache->slots = slot->next;
        if (!has_room(slab))
            span_link(&shared->with_room, slab);
        slot->next = slab->freed;
        slab->freed = slot;
        if (--slab->used == 0 && (slab->next || slab->previous)) {
            span_unlink(&shared->with_room, slab);
            if (!slab->managed || span_renew(slab))
                span_free(slab);
        }
    }
    pthread_mutex_unlock(&shared->lock);
}

static void end_thread(void *unused)
{
    (void)unused;
    thread_ended = true;
    for (int rank = 0; rank < CLASSES; rank++) {
        caches[rank].limit = 0;
        give_back(rank, &caches[rank], 0);
    }
}

static void open_cache(int rank)
{
    if (caches[rank].limit || thread_ended)
        return;
    caches[rank].limit = (int)MAX(2, MIN((size_t)MOST_CACHED, CACHED_BYTES / class_bytes(rank)));
    pthread_setspecific(thread_key, caches);
}

/* In order of address, so that objects made one after another lie one after another. */
static void refill(int rank, struct cache *cache)
{
    struct size_class *shared = &classes[rank];
    open_cache(rank);
    pthread_mutex_lock(&shared->lock);
    for (struct slot **end = &cache->slots; cache->count <= cache->limit / 2; cache->count++) {
        struct span *slab = shared->with_room;
        if (!slab) {
            if (!(slab = span_allocate(SLAB_BYTES, SPAN_SLAB)))
                break;
            slab->rank = rank;
            slab->fresh = slab->base + LEAD_BYTES;
            span_link(&shared->with_room, slab);
        }
        struct slot *slot = slab->freed ? slab->freed : (void *)slab->fresh;
        if (slab->freed)
            slab->freed = slot->next;
        else
            slab->fresh += class_bytes(rank);
        slab->used++;
        if (!has_room(slab))
            span_unlink(&shared->with_room, slab);
        slot->next = NULL;
        *end = slot;
        end = &slot->next;
    }
    pthread_mutex_unlock(&shared->lock);
}

void *slab_allocate(size_t bytes, size_t alignment)
{
    int rank = class_for(bytes);
    while (alignment > STEP_BYTES && class_bytes(rank) % alignment != 0)
        rank++;
    struct cache *cache = &caches[rank];
    if (!cache->slots)
        refill(rank, cache);
    struct slot *slot = cache->slots;
    if (slot) {
        cache->slots = slot->next;
        cache->count--;
        slot->next = NULL; /* programs get away with counting on fresh memory being zero */
    }
    return slot;
}

void slab_free(const struct span *slab, void *slot)
{
    int rank = slab->rank;
    struct cache *cache = &caches[rank];
    if (cache->slots == slot)
        runtime_die("free(): %p was freed twice", slot);
    ((struct slot *)slot)->next = cache->slots;
    cache->slots = slot;
    if (++cache->count <= cache->limit)
        return;
    open_cache(rank);
    give_back(rank, cache, cache->limit / 2);
}

size_t slab_usable_bytes(const struct span *slab)
{
    return class_bytes(slab->rank) - SLACK_BYTES;
}

/* A pointer near the end of a slot may be an `a - 1` for the next, so it gets both. */
struct object slab_object(const struct span *slab, const char *pointer)
{
    size_t bytes = class_bytes(slab->rank);
    char *first = slab->base + LEAD_BYTES;
    size_t offset = pointer < first ? 0 : (size_t)(pointer - first);
    char *start = first + offset - offset % bytes;
    char *end =
        start + (bytes - offset % bytes <= STEP_BYTES && offset % bytes ? 2 * bytes : bytes);
    return (struct object){ .start = start,
                            .end = MIN(end, slab->base + slab->bytes),
                            .managed = slab->managed };
}

void slabs_start(void)
{
    pthread_key_create(&thread_key, end_thread);
    for (int rank = 0; rank < CLASSES; rank++)
        pthread_mutex_init(&classes[rank].lock, NULL);
}

void slabs_lock(void)
{
    for (int rank = 0; rank < CLASSES; rank++)
        pthread_mutex_lock(&classes[rank].lock);
}

void slabs_unlock(void)
{
    for (int rank = 0; rank < CLASSES; rank++)
        pthread_mutex_unlock(&classes[rank].lock);
}
