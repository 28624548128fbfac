/* Putting numbers on a nest before its sizes are known. */
#include "compiler/candidate.h"

#include <math.h>
#include <stdlib.h>

static long constant_iterations(struct arena *arena, const struct worksharing *loop)
{
    const struct header *header = &loop->header;
    long first, bound, span;
    if (!loop->step || !cursor_integer(arena, header->first, &first) ||
        !cursor_integer(arena, header->bound, &bound) ||
        __builtin_sub_overflow(loop->step > 0 ? bound : first, loop->step > 0 ? first : bound,
                               &span))
        return -1;
    bool inclusive = header_is_inclusive(header);
    return span < !inclusive ? 0 : (span - !inclusive) / labs(loop->step) + 1;
}

double constant_trips(struct arena *arena, const struct loop *loop)
{
    long length, stride;
    if (!loop->counter || !poly_is_constant(loop_length(arena, loop), &length) ||
        !poly_is_constant(loop->stride, &stride) || stride <= 0)
        return -1;
    return length < 0 ? 0 : floor((double)length / (double)stride) + 1;
}

static double trips_of(struct arena *arena, const struct loop *loop, struct candidate *candidate)
{
    if (!loop->parent)
        return candidate->iterations < 0 ? NOMINAL_TRIPS : (double)MAX(candidate->iterations, 1);
    double trips = constant_trips(arena, loop);
    candidate->nominal |= trips < 0;
    return trips < 0 ? NOMINAL_TRIPS : trips;
}

/* An access reaches new bytes in each trip of the loops whose counters are in its subscripts,
 * unless their constant steps overlap, as in a[i + k]. */
static double bytes_reached(struct arena *arena, const struct access *access,
                            struct candidate *candidate)
{
    double each_new = (double)access->bytes, spanned = each_new;
    for (const struct loop *loop = access->loop; loop; loop = loop->parent) {
        if (access->offset && !(loop->counter && poly_uses(access->offset, loop->counter)))
            continue;
        double trips = trips_of(arena, loop, candidate);
        long step = 0;
        bool constant = access_step(arena, access, loop, &step);
        each_new *= trips;
        spanned += constant ? fabs((double)step) * fmax(0, trips - 1) : INFINITY;
    }
    return fmin(each_new, spanned);
}

static double bytes_touched(const struct verdict *loop, struct candidate *candidate)
{
    double total = 0;
    vec_each (root, loop->kernel->roots) {
        double most = 0;
        vec_each (access, loop->nest->accesses)
            if (access.root == root)
                most = fmax(most, bytes_reached(loop->nest->arena, &access, candidate));
        total += most;
    }
    return total;
}

static strings needs_of(const struct verdict *loop, const struct candidate *candidate)
{
    struct arena *arena = loop->nest->arena;
    strings needs = { 0 };
    bool library = false, reduces = false;
    vec_each (inner, loop->nest->loops)
        library |= inner->calls_library;
    vec_each (entry, loop->kernel->privates)
        reduces |= entry->reduction != 0;
    if (candidate->features[HM_RT_DOUBLE] > 0)
        vec_push(arena, &needs, "double precision");
    if (library)
        vec_push(arena, &needs, "math functions");
    if (reduces)
        vec_push(arena, &needs, "reductions");
    return needs;
}

struct candidate candidate_of(const struct verdict *loop)
{
    struct arena *arena = loop->nest->arena;
    struct candidate candidate = { .iterations = constant_iterations(arena, &loop->loop) };
    vec_each (inner, loop->nest->loops) {
        double runs = 1;
        for (const struct loop *around = inner; around->parent; around = around->parent)
            runs *= trips_of(arena, around, &candidate);
        candidate.operations += runs * (floor(inner->operations) + 1);
        for (int feature = 0; feature < HM_RT_FEATURES; feature++)
            candidate.features[feature] += runs * inner->features[feature];
    }
    double bytes = bytes_touched(loop, &candidate);
    double all = candidate.operations * trips_of(arena, loop->nest->loops.items[0], &candidate);
    candidate.operations_per_byte = bytes > 0 ? all / bytes : INFINITY;
    candidate.needs = needs_of(loop, &candidate);
    return candidate;
}
