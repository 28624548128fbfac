/* From a pointer and a footprint to a range of addresses.
 *
 * Footprints ignore conditions, so they may overshoot. They are cut to the object that the pointer
 * belongs to. A pointer without a footprint gets all of its object. */
#include "runtime/region.h"

#include "runtime/heap.h"
#include "runtime/module.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

/* The part of this thread's stack that is in use by the program. */
static struct range live_stack(void)
{
    static PER_THREAD struct range stack;
    pthread_attr_t attributes;
    if (!stack.high && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *low;
        size_t bytes;
        if (pthread_attr_getstack(&attributes, &low, &bytes) == 0)
            stack = (struct range){ low, (char *)low + bytes };
        pthread_attr_destroy(&attributes);
        /* glibc's idea of the main stack ends amid the arguments and the environment. The
         * program's name comes after them. */
        char *name = (char *)getauxval(AT_EXECFN);
        if (stack.high && gettid() == getpid() && !runtime.forked && name)
            stack.high = MAX(stack.high, name + strlen(name) + 1);
    }
    char *here = __builtin_frame_address(0);
    return here > stack.low && here < stack.high ? (struct range){ here, stack.high }
                                                 : (struct range){ 0 };
}

static bool holds(struct range outer, struct range inner)
{
    return inner.low >= outer.low && inner.high <= outer.high;
}

static struct range range_of(struct object object)
{
    return (struct range){ object.start, object.end };
}

/* Whether a footprint that overshoots `bounds` lies mostly in an object outside them. */
static bool centres_elsewhere(struct range wanted, struct range bounds)
{
    char *middle = wanted.low + (size_t)(wanted.high - wanted.low) / 2;
    struct object other;
    return (middle < bounds.low || middle >= bounds.high) && object_at(middle, &other) &&
           !ranges_overlap(range_of(other), bounds);
}

/* Whether a pointer that lies in or beside an object can be taken for that object's own. */
static bool belongs_to(const char *pointer, const struct range *wanted, struct object object)
{
    if (!wanted)
        return pointer <= object.end;
    return ranges_overlap(*wanted, range_of(object)) &&
           (pointer == object.start || !centres_elsewhere(*wanted, range_of(object)));
}

/* A pointer may have been shifted far out of its object, as in `a - first_index`. */
static bool find_object(const struct hm_rt_pointer *given, const struct range *wanted,
                        struct object *object)
{
    char *pointer = (char *)given->address;
    if (given->bytes) {
        struct block *block = block_at(pointer);
        *object =
            (struct object){ pointer, pointer + given->bytes, block, block && block->host_only };
        return true;
    }
    if (object_at(pointer, object) && belongs_to(pointer, wanted, *object))
        return true;
    return wanted && object_at(wanted->low, object) && holds(range_of(*object), *wanted);
}

/* The stretch of a stack or segment around a pointer to an object of unknown size. */
static bool find_surroundings(char *pointer, const struct range *wanted, struct range *around)
{
    struct segment segment;
    *around = live_stack();
    if (pointer >= around->low && pointer < around->high)
        return true;
    if (!segment_find(pointer, &segment) || (wanted && wanted->low >= segment.end))
        return false;
    *around = (struct range){ segment.start, segment.end };
    statics_exclude(pointer, &around->low, &around->high);
    /* Just below a large static, it may be that array's `a - 1`. */
    bool crosses = !wanted || wanted->high > around->high;
    if (pointer < around->low ||
        (crosses && around->high != segment.end && around->high - pointer <= PAGE_BYTES) ||
        (wanted && centres_elsewhere(*wanted, *around)))
        *around = (struct range){ 0 };
    return true;
}

/* There, only a footprint can tell the start of one array from the end of another. */
static bool is_between_mappings(const char *pointer)
{
    struct segment segment;
    if ((uintptr_t)pointer % PAGE_BYTES != 0 || (heap_owns(pointer) && pointer != heap_range.start))
        return false;
    bool within = segment_find(pointer, &segment) && pointer != segment.start;
    return (within ? pointer == segment.end : mapping_may_end_at(pointer)) &&
           mapping_exists(pointer);
}

bool region_locate(const struct hm_rt_pointer *given, const struct range *wanted,
                   struct region *region)
{
    char *pointer = (char *)given->address;
    struct object object;
    struct range bounds;
    if (!wanted && !given->bytes && is_between_mappings(pointer))
        return false;
    if (find_object(given, wanted, &object)) {
        bounds = range_of(object);
        region->block = runtime.protects && !object.managed ? object.block : NULL;
        region->foreign = object.managed;
        if (object.managed && !wanted && !given->bytes)
            return false;
        /* A pointer into the middle of a slot may be a neighbour's, shifted. */
        region->guessed = !object.block && !given->bytes && pointer != object.start;
        if (region->guessed && wanted) {
            const struct span *slab = span_at(object.start);
            bounds = (struct range){ slab->base, slab->base + slab->bytes };
        }
    } else if (!heap_owns(pointer) && find_surroundings(pointer, wanted, &bounds)) {
        region->guessed = true;
    } else if (wanted && !heap_owns(pointer) && !heap_owns(wanted->low) &&
               !heap_owns(wanted->high - 1) && !block_at(wanted->low) &&
               !block_at(wanted->high - 1)) {
        bounds = *wanted;
        region->foreign = true;
    } else if (!wanted && !heap_owns(pointer) && mapping_of_file(pointer, &bounds)) {
        region->foreign = true;
    } else {
        return false;
    }
    region->low = wanted ? MAX(wanted->low, bounds.low) : bounds.low;
    region->high = wanted ? MIN(wanted->high, bounds.high) : bounds.high;
    return region->low < region->high;
}

size_t region_bytes(const struct region *region)
{
    size_t bytes = region->pieces.count ? 0 : (size_t)(region->high - region->low);
    vec_each (piece, region->pieces)
        bytes += (size_t)(piece.high - piece.low);
    return bytes;
}
