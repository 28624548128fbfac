/* Sorting accesses by their stride, on a device and on the host. */
#include "compiler/features.h"

#include <stdlib.h>

/* Fields of a small structure are fetched together, though each is some way from the next. */
enum { LINE_BYTES = 64, SECTOR_BYTES = 32 };

enum stride { STRIDE_NONE, STRIDE_SHORT, STRIDE_LONG };

static enum stride stride_along(struct arena *arena, const struct access *access,
                                const struct loop *loop, long most_bytes)
{
    long bytes;
    if (!access->offset)
        return STRIDE_LONG;
    if (!loop || !loop->counter)
        return STRIDE_NONE;
    if (!access_step(arena, access, loop, &bytes))
        return STRIDE_LONG;
    return !bytes                                          ? STRIDE_NONE
           : labs(bytes) <= MAX(most_bytes, access->bytes) ? STRIDE_SHORT
                                                           : STRIDE_LONG;
}

/* The loop around `inner` in whose counter neighbouring device threads differ, or NULL. */
static const struct loop *adjacent_loop(const struct spread *spread, const struct loop *inner)
{
    for (int axis = 0; axis < spread->count; axis++)
        vec_each (lane, spread->axes[axis])
            if (spread->place[axis] == 0 && loop_within(inner, lane))
                return lane;
    return NULL;
}

static void count_access(struct arena *arena, const struct spread *spread,
                         const struct access *access)
{
    static const int on_device[] = { [STRIDE_NONE] = HM_RT_BROADCAST,
                                     [STRIDE_SHORT] = HM_RT_COALESCED,
                                     [STRIDE_LONG] = HM_RT_UNCOALESCED };
    double *features = access->loop->features;
    const struct loop *adjacent = adjacent_loop(spread, access->loop);
    features[on_device[stride_along(arena, access, adjacent, SECTOR_BYTES)]] += access->frequency;
    if (stride_along(arena, access, access->loop, LINE_BYTES) == STRIDE_LONG)
        features[HM_RT_STRIDED] += access->frequency;
}

/* Only an innermost loop of independent iterations, straight through and on adjacent data. gcc does
 * not reorder a floating-point reduction. */
static bool is_vectorisable(const struct kernel *kernel, const struct nest *nest,
                            const struct spread *spread, const struct loop *loop)
{
    const struct loop *lane;
    vec_each (inner, nest->loops)
        if (inner->parent == loop)
            return false;
    vec_each (entry, kernel->privates)
        if (entry->reduction && entry->var->type->kind == TYPE_FLOAT)
            return false;
    return (!loop->stmt || spread_axis_of(spread, loop->stmt, &lane)) && !loop->calls_library &&
           loop->features[HM_RT_BRANCH] == 0 && loop->features[HM_RT_STRIDED] == 0;
}

void features_complete(const struct kernel *kernel, struct nest *nest, const struct spread *spread,
                       bool host_vectorises)
{
    vec_each (access, nest->accesses)
        count_access(nest->arena, spread, &access);
    vec_each (loop, nest->loops) {
        bool vectorised = host_vectorises && is_vectorisable(kernel, nest, spread, loop);
        loop->features[HM_RT_BRANCH] += 1; /* the loop's own test */
        for (int kind = 0; !vectorised && kind < HM_RT_OPERATION_KINDS; kind++)
            loop->features[HM_RT_SCALAR] += loop->features[kind];
    }
}
