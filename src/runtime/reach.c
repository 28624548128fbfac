/* A walk over the pointers that the kernel's leads describe.
 *
 * It follows more than the loop will, so it meets pointers that are stale or were never set. It
 * therefore reads nothing that it has not found to be a live object. */
#include "runtime/reach.h"

#include "runtime/heap.h"
#include "runtime/residence.h"

#include <stdlib.h>

enum {
    POINTERS_BETWEEN_CLOCKS = 512,
    /* Asking the kernel about an address takes a microsecond. */
    MOST_STRAYS = 256,
    FIRST_CAPACITY = 256,
};
/* Pieces keep their distances on a device. The heap, stacks and statics are further apart. */
static const size_t MOST_EXTENT_BYTES = (size_t)256 << 30;
static const uintptr_t LEAST_ADDRESS = 64 << 10, END_OF_ADDRESSES = (uintptr_t)1 << 48;

/* The elements of one object, to be searched by one lead. */
struct search {
    const struct hm_rt_lead *lead;
    struct piece object;
    uintptr_t element; /* the first, which may start before the object */
};

/* Something that has been seen: a search, by its lead; or a root's piece of a slab or object. */
struct mark {
    const void *owner;
    uintptr_t address;
    int piece;
};

struct walk {
    const struct hm_rt_kernel *kernel;
    struct region *regions;
    VEC(struct search) searches;
    struct mark *marks;
    size_t mark_count, capacity;
    struct piece outside; /* the latest object that is not the heap's */
    bool outside_is_foreign;
    long pointers, strays;
    double deadline_s;
    struct error *error;
};

static struct arena arena;

static struct mark *slot_for(struct mark *marks, size_t capacity, struct mark wanted)
{
    size_t at = (wanted.address + (uintptr_t)wanted.owner) * 0x9e3779b97f4a7c15 >> 32;
    for (;; at++) {
        struct mark *mark = &marks[at & (capacity - 1)];
        if (!mark->owner || (mark->owner == wanted.owner && mark->address == wanted.address))
            return mark;
    }
}

/* Returns the mark that was there already, or NULL. */
static const struct mark *add_mark(struct walk *w, struct mark wanted)
{
    if (2 * w->mark_count >= w->capacity) {
        size_t capacity = MAX(4 * w->capacity, (size_t)FIRST_CAPACITY);
        struct mark *marks = arena_allocate(&arena, capacity * sizeof *marks);
        for (size_t i = 0; i < w->capacity; i++)
            if (w->marks[i].owner)
                *slot_for(marks, capacity, w->marks[i]) = w->marks[i];
        w->marks = marks;
        w->capacity = capacity;
    }
    struct mark *mark = slot_for(w->marks, w->capacity, wanted);
    if (mark->owner)
        return mark;
    *mark = wanted;
    w->mark_count++;
    return NULL;
}

/* The small objects of one slab make one piece. */
static void add_piece(struct walk *w, struct region *region, struct piece object)
{
    bool small = !object.block && heap_owns(object.low);
    struct mark wanted = { region, (uintptr_t)(small ? span_at(object.low)->base : object.low),
                           region->pieces.count };
    const struct mark *old = add_mark(w, wanted);
    if (!old) {
        vec_push(&arena, &region->pieces, object);
        return;
    }
    struct piece *piece = &region->pieces.items[old->piece];
    piece->low = MIN(piece->low, object.low);
    piece->high = MAX(piece->high, object.high);
}

/* `root` can point to `pointer`, in `object`. */
static void reach(struct walk *w, int root, uintptr_t pointer, struct piece object, bool foreign)
{
    const struct hm_rt_kernel *kernel = w->kernel;
    int flags = kernel->roots[root].flags;
    if ((flags & HM_RT_REACHED) && (flags & (HM_RT_READS | HM_RT_WRITES))) {
        add_piece(w, &w->regions[root], object);
        w->regions[root].foreign |= foreign;
    }
    for (const struct hm_rt_lead *lead = kernel->leads; lead < kernel->leads + kernel->lead_count;
         lead++) {
        if (lead->from != root)
            continue;
        long beyond = (long)((uintptr_t)object.low - pointer) % lead->period;
        uintptr_t element =
            (uintptr_t)object.low - (uintptr_t)(beyond < 0 ? beyond + lead->period : beyond);
        if (add_mark(w, (struct mark){ lead, lead->count ? element : pointer, 0 }))
            continue;
        if (lead->count)
            vec_push(&arena, &w->searches, (struct search){ lead, object, element });
        else
            reach(w, lead->to, pointer, object, foreign);
    }
}

static bool locate_outside(struct walk *w, const char *pointer)
{
    struct region region = { 0 };
    if (pointer >= w->outside.low && pointer < w->outside.high)
        return true;
    if (!region_locate(&(struct hm_rt_pointer){ .address = pointer }, NULL, &region) ||
        (region.foreign && !mapping_covers((struct range){ region.low, region.high }, false)))
        return false;
    w->outside = (struct piece){ region.low, region.high, region.block };
    w->outside_is_foreign = region.foreign;
    return true;
}

/* A pointer to where nothing is mapped is one that the loop cannot be using. */
static bool follow(struct walk *w, int root, uintptr_t pointer)
{
    struct object object;
    char *target = (char *)pointer;
    if (pointer < LEAST_ADDRESS || pointer >= END_OF_ADDRESSES)
        return true;
    if (heap_owns(target)) {
        if (!heap_object_at(target, &object))
            return true;
        if (!object.managed) {
            reach(w, root, pointer, (struct piece){ object.start, object.end, object.block },
                  false);
            return true;
        }
    } else if ((target < w->outside.low || target >= w->outside.high) && !mapping_exists(target)) {
        if (++w->strays <= MOST_STRAYS)
            return true;
    } else if (locate_outside(w, target)) {
        reach(w, root, pointer, w->outside, w->outside_is_foreign);
        return true;
    }
    return fail(w->error, "cannot tell which memory '%s' reaches", w->kernel->roots[root].name);
}

/* It reads a sanitizer's red zones too. */
__attribute__((no_sanitize("address", "thread", "alignment"))) static bool
run_search(struct walk *w, struct search search)
{
    const struct hm_rt_lead *lead = search.lead;
    struct piece object = search.object;
    if (object.block)
        residence_fetch_at(object.block, object.low, object.high, false);
    for (char *element = (char *)search.element; element < object.high; element += lead->period) {
        const uintptr_t *first = (const void *)(element + lead->offset);
        for (const uintptr_t *slot = first; slot < first + lead->count; slot++) {
            if ((const char *)slot < object.low || (const char *)(slot + 1) > object.high)
                continue;
            if (++w->pointers % POINTERS_BETWEEN_CLOCKS == 0 && clock_seconds() > w->deadline_s)
                return fail(w->error, "following its stored pointers takes too long to pay");
            if (!follow(w, lead->to, *slot))
                return false;
        }
    }
    return true;
}

static void cover(struct region *region, const struct piece *piece)
{
    bool empty = region->low == region->high;
    region->low = empty ? piece->low : MIN(region->low, piece->low);
    region->high = empty ? piece->high : MAX(region->high, piece->high);
}

static void take_shape(struct region *region)
{
    vec_each (piece, region->pieces)
        cover(region, &piece);
    region->origin = region->low;
    region->guessed = true;
    if (region->pieces.count == 1 && runtime.protects)
        region->block = region->pieces.items[0].block;
    if (region->block)
        region->pieces.count = 0;
}

static void take_apart(struct region *region)
{
    if (region->pieces.count == 0 && region->low < region->high)
        vec_push(&arena, &region->pieces,
                 (struct piece){ region->low, region->high, region->block });
    region->block = NULL;
}

/* Regions that overlap share a buffer. */
static void join(const struct hm_rt_kernel *kernel, struct region *regions)
{
    struct region all = { 0 };
    bool together = true;
    for (int i = 0; i < kernel->root_count; i++) {
        const struct region *region = &regions[i];
        if (!(kernel->roots[i].flags & HM_RT_JOINED) || region->low == region->high)
            continue;
        together &= region->block && (!all.block || all.block == region->block);
        all.block = region->block;
        cover(&all, &(struct piece){ .low = region->low, .high = region->high });
    }
    for (int i = 0; i < kernel->root_count; i++) {
        struct region *region = &regions[i];
        if (!(kernel->roots[i].flags & HM_RT_JOINED) || region->low == region->high || together)
            continue;
        take_apart(region);
        region->low = all.low;
        region->high = all.high;
    }
}

static bool is_in_pieces(const struct block *block, const struct region *regions, int count)
{
    for (int i = 0; i < count; i++)
        vec_each (piece, regions[i].pieces)
            if (piece.block == block)
                return true;
    return false;
}

static bool settle(const struct hm_rt_kernel *kernel, struct region *regions, struct error *error)
{
    for (int i = 0; i < kernel->root_count; i++)
        if (kernel->roots[i].flags & HM_RT_REACHED)
            take_shape(&regions[i]);
    join(kernel, regions);
    for (int i = 0; i < kernel->root_count; i++) {
        if (regions[i].block && is_in_pieces(regions[i].block, regions, kernel->root_count))
            take_apart(&regions[i]);
        if ((size_t)(regions[i].high - regions[i].low) > MOST_EXTENT_BYTES)
            return fail(error, "'%s' reaches more than one of the heap, the stack and static data",
                        kernel->roots[i].name);
    }
    return true;
}

bool reach_follow(const struct hm_rt_kernel *kernel, struct region *regions, double deadline_s,
                  struct error *error)
{
    struct walk w = {
        .kernel = kernel, .regions = regions, .deadline_s = deadline_s, .error = error
    };
    arena_reset(&arena);
    if (clock_seconds() > deadline_s)
        return fail(error, "following its stored pointers takes too long to pay");
    for (int i = 0; i < kernel->root_count; i++) {
        const struct region *region = &regions[i];
        if ((kernel->roots[i].flags & HM_RT_REACHED) || region->low == region->high)
            continue;
        if (region->foreign && !mapping_covers((struct range){ region->low, region->high }, false))
            return fail(error, "its subscripts may reach memory that is not there");
        reach(&w, i, (uintptr_t)region->origin,
              (struct piece){ region->low, region->high, region->block }, region->foreign);
    }
    while (w.searches.count > 0)
        if (!run_search(&w, w.searches.items[--w.searches.count]))
            return false;
    return settle(kernel, regions, error);
}
