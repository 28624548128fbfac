/* The memory that one launch will touch, and the kernel that suits it. */
#pragma once
#include "model/demand.h"
#include "runtime/region.h"

struct survey {
    struct region regions[HM_RT_MAX_ROOTS];
    int variant;
    bool independent; /* the compiler's guard holds, and no root overlaps a written one */
    long firsts[HM_RT_AXES], lengths[HM_RT_AXES];
    struct demand demand;
    double certain_share; /* of its work, that does not depend on the data */
    double following_s;   /* spent on stored pointers, as each launch on a device would */
};

/* For the iterations from `launch->from` to the end. False, with the reason, if they must run on
 * the host; `survey->demand` is set regardless. Following stored pointers may take `allowed_s`.
 * Needs the lock, and ends the life of any earlier survey. */
bool survey_take(const struct hm_rt_launch *launch, double allowed_s, struct survey *survey,
                 struct error *error);

/* The demand alone, without looking at memory. Needs no lock. */
struct demand survey_demand(const struct hm_rt_launch *launch);
/* Whether this thread has come to a combined loop from within a team, and so runs it alone. */
bool survey_is_nested(const struct hm_rt_kernel *kernel);
