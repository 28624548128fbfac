/* What a launch demands, which memory each of its roots reaches, and which kernel may run it. */
#include "runtime/survey.h"

#include "runtime/loop.h"
#include "runtime/openmp.h"
#include "runtime/reach.h"

#include <fenv.h>
#include <limits.h>

/* A device takes iterations in no useful order, so it might never come to the one that exits. */
static const long MOST_STOPPING_ITERATIONS = 1L << 36;
/* Any GPU has this much to spare. A launch that needs more has many iterations to go round. */
static const double MOST_POOLS_BYTES = 1 << 30;

static bool survey_root(const struct hm_rt_root *root, const struct hm_rt_pointer *given,
                        const struct hm_rt_span *touched, struct region *region,
                        struct error *error)
{
    uintptr_t pointer = (uintptr_t)given->address;
    *region = (struct region){ .origin = (char *)pointer, .writes = root->flags & HM_RT_WRITES };
    if (!pointer || !(root->flags & (HM_RT_READS | HM_RT_WRITES)) ||
        (touched && touched->low > touched->high))
        return true;
    if (pointer % (uintptr_t)root->alignment != 0)
        return fail(error, "'%s' is not aligned for its type", root->name);
    struct range wanted = { 0 };
    if (touched)
        wanted = (struct range){ (char *)(pointer + (uintptr_t)touched->low),
                                 (char *)(pointer + (uintptr_t)touched->high + 1) };
    return region_locate(given, wanted.low < wanted.high ? &wanted : NULL, region) ||
           fail(error, "cannot tell which memory '%s' reaches", root->name);
}

/* Whether a root with all of `flags` overlaps another, and one of the two is written. */
static bool aliases_written(const struct hm_rt_kernel *kernel, const struct region *regions,
                            int flags)
{
    for (int i = 0; i < kernel->root_count; i++)
        for (int j = 0; (kernel->roots[i].flags & flags) == flags && j < kernel->root_count; j++)
            if (j != i && (regions[i].writes || regions[j].writes) &&
                ranges_overlap((struct range){ regions[i].low, regions[i].high },
                               (struct range){ regions[j].low, regions[j].high }))
                return true;
    return false;
}

/* A device's atomics are atomic only among themselves. */
static bool check_atomics(const struct hm_rt_kernel *kernel, const struct region *regions,
                          struct error *error)
{
    for (int i = 0; i < kernel->root_count; i++)
        if ((kernel->roots[i].flags & HM_RT_ATOMIC) && (runtime.has_threads || regions[i].foreign))
            return fail(error, "another thread or process may be updating '%s' too",
                        kernel->roots[i].name);
    return true;
}

bool survey_is_nested(const struct hm_rt_kernel *kernel)
{
    return !(kernel->flags & HM_RT_TEAM) && omp_in_parallel && omp_in_parallel();
}

static void find_shape(const struct hm_rt_launch *launch,
                       struct hm_rt_span touched[HM_RT_MAX_ROOTS], struct hm_rt_shape *shape)
{
    for (int i = 0; i < launch->kernel->root_count; i++)
        touched[i] = (struct hm_rt_span){ LONG_MAX, LONG_MIN };
    *shape = (struct hm_rt_shape){ .touched = touched };
    launch->kernel->shape(launch->values, launch->pointers, launch->from, launch->count, shape);
}

/* Whether what an iteration touches of each written root lies to one side of what the next does. */
static bool clears_next(const struct hm_rt_launch *launch, long iteration)
{
    struct hm_rt_span touched[2][HM_RT_MAX_ROOTS];
    for (int side = 0; side < 2; side++) {
        struct hm_rt_launch one = *launch;
        struct hm_rt_shape shape;
        one.from = iteration + side;
        one.count = one.from + 1;
        find_shape(&one, touched[side], &shape);
    }
    for (int i = 0; i < launch->kernel->root_count; i++) {
        struct hm_rt_span a = touched[0][i], b = touched[1][i];
        if ((launch->kernel->roots[i].flags & HM_RT_WRITES) &&
            (a.low > a.high || b.low > b.high || (a.high >= b.low && b.high >= a.low)))
            return false;
    }
    return true;
}

/* A team of one shows nothing of what more threads would have had to themselves, or waited for. */
static bool is_safe_alone(const struct hm_rt_launch *launch, const struct hm_rt_shape *shape,
                          const struct region *regions)
{
    return (launch->kernel->flags & HM_RT_EVEN) && shape->exact &&
           !aliases_written(launch->kernel, regions, 0) &&
           (launch->count < 2 ||
            (clears_next(launch, 0) && clears_next(launch, launch->count - 2)));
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

/* Cores do best with the loops in the program's own order, as the host has them. */
static bool has_only_nodes_cores(void)
{
    for (int place = HOST + 1; place < place_count; place++)
        if (!places[place].remote || (places[place].found && !places[place].device.is_cpu))
            return false;
    return place_count > 1;
}

static void choose_variant(const struct hm_rt_launch *launch, const struct hm_rt_shape *shape,
                           struct survey *survey)
{
    double pools_bytes =
        (double)launch->kernel->pool_bytes * (double)(launch->count - launch->from);
    survey->independent =
        shape->independent && !aliases_written(launch->kernel, survey->regions, 0);
    bool spreads = survey->independent && pools_bytes <= MOST_POOLS_BYTES &&
                   ((launch->kernel->flags & HM_RT_COLLAPSED) || !has_only_nodes_cores());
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

static bool follows_pointers(const struct hm_rt_kernel *kernel)
{
    for (int i = 0; i < kernel->root_count; i++)
        if (kernel->roots[i].flags & (HM_RT_REACHED | HM_RT_JOINED))
            return true;
    return false;
}

bool survey_take(const struct hm_rt_launch *launch, double allowed_s, struct survey *survey,
                 struct error *error)
{
    static const struct hm_rt_pointer none;
    const struct hm_rt_kernel *kernel = launch->kernel;
    struct hm_rt_span touched[HM_RT_MAX_ROOTS];
    struct hm_rt_shape shape;
    find_shape(launch, touched, &shape);
    survey->demand = demand_of(launch, &shape);
    survey->certain_share = shape.certain_work / MAX(shape.work, 1);
    survey->following_s = 0;
    if (shape.hindrance)
        return fail(error, "%s", shape.hindrance);
    if (kernel->stop && launch->count > MOST_STOPPING_ITERATIONS)
        return fail(error, "it is so long that it may be meant to end by its exit");
    if (fegetround() != FE_TONEAREST)
        return fail(error, "the program has changed the rounding mode");

    /* A coroutine's stack may be a block, and a thread cannot take a fault on its own stack. */
    if (block_at(touched))
        objects_surrender((const char *)touched, 1);
    for (int i = 0; i < kernel->root_count; i++) {
        bool known = shape.exact && !(kernel->roots[i].flags & HM_RT_ANYWHERE);
        bool given = !(kernel->roots[i].flags & HM_RT_REACHED);
        if (!survey_root(&kernel->roots[i], given ? &launch->pointers[i] : &none,
                         known ? &touched[i] : NULL, &survey->regions[i], error))
            return false;
    }
    if (follows_pointers(kernel)) {
        double began_s = clock_seconds();
        bool followed = reach_follow(kernel, survey->regions, began_s + allowed_s, error);
        survey->following_s = clock_seconds() - began_s;
        if (!followed)
            return false;
    }
    bool nested = !(kernel->flags & HM_RT_DECLARED) && survey_is_nested(kernel);
    if ((kernel->flags & HM_RT_COMMON_SUM) && (nested || runtime.has_threads))
        return fail(error, "another thread may be reducing into the same variable");
    if ((nested || ((kernel->flags & HM_RT_TEAM) && launch->threads == 1)) &&
        !is_safe_alone(launch, &shape, survey->regions))
        return fail(error, "its team has one thread, and its iterations may share what they write");
    if (!check_atomics(kernel, survey->regions, error))
        return false;
    if (aliases_written(kernel, survey->regions, HM_RT_FOLDED))
        return fail(error, "it also reaches a reduction's array by another name");
    if (aliases_written(kernel, survey->regions, HM_RT_SNAPSHOT))
        return fail(error, "it writes to the original of a firstprivate variable");
    if (aliases_written(kernel, survey->regions, HM_RT_STEERS))
        return fail(error, "it may write, by another name, to numbers that its bounds come from");
    choose_variant(launch, &shape, survey);
    return true;
}
