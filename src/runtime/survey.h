/* The memory that one launch will touch, and the kernel that suits it. */
#pragma once
#include "model/demand.h"
#include "runtime/block.h"

/* What one root reaches. It is empty if low == high. */
struct region {
    char *low, *high;
    struct block *block; /* if it can stay on a device; else it is copied around the launch */
    bool writes;
    bool guessed; /* its object's ends are not known, so it may hold other things too */
    bool foreign; /* in memory that the runtime knows nothing of, which may not all be there */
};

struct survey {
    struct region regions[HM_RT_MAX_ROOTS];
    int variant;
    long firsts[HM_RT_AXES], lengths[HM_RT_AXES];
    struct demand demand;
};

/* For the iterations from `launch->from` to the end. False, with the reason, if they must run on
 * the host; `survey->demand` is set regardless. Needs the lock. */
bool survey_take(const struct hm_rt_launch *launch, struct survey *survey, struct error *error);

/* The demand alone, without looking at memory. Needs no lock. */
struct demand survey_demand(const struct hm_rt_launch *launch);

/* Offsets into a region's block. */
static inline size_t region_start(const struct region *region)
{
    return (size_t)(region->low - region->block->start);
}

static inline size_t region_end(const struct region *region)
{
    return (size_t)(region->high - region->block->start);
}
