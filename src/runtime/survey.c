/* From a root's pointer and subscripts to a range of addresses.
 *
 * Footprints ignore conditions, so they may overshoot. They are cut to the object that the pointer
 * belongs to. A root without a footprint gets all of its object. */
#include "runtime/survey.h"

#include "runtime/heap.h"
#include "runtime/module.h"

#include <fenv.h>
#include <limits.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

struct range {
    char *low, *high;
};

static bool overlap(struct range a, struct range b)
{
    return a.low < b.high && b.low < a.high;
}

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
           !overlap(range_of(other), bounds);
}

/* Whether a pointer that lies in or beside an object can be taken for that object's own. */
static bool belongs_to(const char *pointer, const struct range *wanted, struct object object)
{
    if (!wanted)
        return pointer <= object.end;
    return overlap(*wanted, range_of(object)) &&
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
    if (!segment_find(pointer, &segment))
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

static bool locate(const struct hm_rt_pointer *given, const struct range *wanted,
                   struct region *region)
{
    char *pointer = (char *)given->address;
    struct object object;
    struct range bounds;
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
    } else {
        return false;
    }
    region->low = wanted ? MAX(wanted->low, bounds.low) : bounds.low;
    region->high = wanted ? MIN(wanted->high, bounds.high) : bounds.high;
    return region->low < region->high;
}

static bool survey_root(const struct hm_rt_root *root, const struct hm_rt_pointer *given,
                        const struct hm_rt_span *touched, struct region *region,
                        struct error *error)
{
    uintptr_t pointer = (uintptr_t)given->address;
    *region = (struct region){ .writes = root->flags & HM_RT_WRITES };
    if (!pointer || !(root->flags & (HM_RT_READS | HM_RT_WRITES)) ||
        (touched && touched->low > touched->high))
        return true;
    if (pointer % (uintptr_t)root->alignment != 0)
        return fail(error, "'%s' is not aligned for its type", root->name);
    struct range wanted = { 0 };
    if (touched)
        wanted = (struct range){ (char *)(pointer + (uintptr_t)touched->low),
                                 (char *)(pointer + (uintptr_t)touched->high + 1) };
    return locate(given, wanted.low < wanted.high ? &wanted : NULL, region) ||
           fail(error, "cannot tell which memory '%s' reaches", root->name);
}

/* Whether a root with all of `flags` overlaps another that is written. */
static bool aliases_written(const struct hm_rt_kernel *kernel, const struct region *regions,
                            int flags)
{
    for (int i = 0; i < kernel->root_count; i++)
        for (int j = 0; regions[i].writes && j < kernel->root_count; j++)
            if (j != i && (kernel->roots[j].flags & flags) == flags &&
                overlap((struct range){ regions[i].low, regions[i].high },
                        (struct range){ regions[j].low, regions[j].high }))
                return true;
    return false;
}

static void find_shape(const struct hm_rt_launch *launch,
                       struct hm_rt_span touched[HM_RT_MAX_ROOTS], struct hm_rt_shape *shape)
{
    for (int i = 0; i < launch->kernel->root_count; i++)
        touched[i] = (struct hm_rt_span){ LONG_MAX, LONG_MIN };
    *shape = (struct hm_rt_shape){ .touched = touched };
    launch->kernel->shape(launch->values, launch->from, launch->count, shape);
}

static double length_of(struct hm_rt_span span)
{
    return MAX(0, (double)span.high - (double)span.low + 1);
}

static struct demand demand_of(const struct hm_rt_launch *launch, const struct hm_rt_shape *shape)
{
    enum { MOST_BYTES_AN_ACCESS = 64 }; /* a footprint may have gaps */
    const struct hm_rt_kernel *kernel = launch->kernel;
    double iterations = (double)(launch->count - launch->from), threads = 1, spanned = 0;
    for (int axis = 0; axis < HM_RT_AXES; axis++)
        threads *= length_of(shape->axes[axis]);
    for (int i = 0; shape->exact && i < kernel->root_count; i++)
        spanned += length_of(shape->touched[i]);
    const double *features = shape->features;
    double accesses =
        features[HM_RT_COALESCED] + features[HM_RT_BROADCAST] + features[HM_RT_UNCOALESCED];
    struct demand demand = { .work = shape->work,
                             .bytes = MIN(spanned, MOST_BYTES_AN_ACCESS * accesses),
                             .device_width = shape->independent ? threads : iterations,
                             .guessed = kernel->flags & HM_RT_WORK_GUESSED };
    demand.host_width = kernel->flags & HM_RT_COLLAPSED ? demand.device_width : iterations;
    memcpy(demand.features, features, sizeof demand.features);
    return demand;
}

struct demand survey_demand(const struct hm_rt_launch *launch)
{
    struct hm_rt_span touched[HM_RT_MAX_ROOTS];
    struct hm_rt_shape shape;
    find_shape(launch, touched, &shape);
    return demand_of(launch, &shape);
}

static void choose_variant(const struct hm_rt_launch *launch, const struct hm_rt_shape *shape,
                           struct survey *survey)
{
    bool spreads = shape->independent && !aliases_written(launch->kernel, survey->regions, 0);
    survey->variant = spreads ? HM_RT_SPREAD : HM_RT_PLAIN;
    if (!spreads)
        survey->demand.device_width = (double)(launch->count - launch->from);
    for (int axis = 0; axis < HM_RT_AXES; axis++) {
        struct hm_rt_span span = spreads ? shape->axes[axis]
                                 : axis == 0
                                     ? (struct hm_rt_span){ launch->from, launch->count - 1 }
                                     : (struct hm_rt_span){ 0, 0 };
        survey->firsts[axis] = span.low;
        survey->lengths[axis] = span.high - span.low + 1;
    }
}

bool survey_take(const struct hm_rt_launch *launch, struct survey *survey, struct error *error)
{
    const struct hm_rt_kernel *kernel = launch->kernel;
    struct hm_rt_span touched[HM_RT_MAX_ROOTS];
    struct hm_rt_shape shape;
    find_shape(launch, touched, &shape);
    survey->demand = demand_of(launch, &shape);
    if (!shape.allowed)
        return fail(
            error,
            "with these bounds, a firstprivate or lastprivate variable depends on the schedule");
    if (fegetround() != FE_TONEAREST)
        return fail(error, "the program has changed the rounding mode");

    /* A coroutine's stack may be a block, and a thread cannot take a fault on its own stack. */
    if (block_at(touched))
        objects_surrender((const char *)touched, 1);
    for (int i = 0; i < kernel->root_count; i++) {
        bool known = shape.exact && !(kernel->roots[i].flags & HM_RT_ANYWHERE);
        if (!survey_root(&kernel->roots[i], &launch->pointers[i], known ? &touched[i] : NULL,
                         &survey->regions[i], error))
            return false;
    }
    if (aliases_written(kernel, survey->regions, HM_RT_SNAPSHOT))
        return fail(error, "it writes to the original of a firstprivate variable");
    choose_variant(launch, &shape, survey);
    return true;
}
