/* What moving a launch's data would cost, in seconds. Needs the lock. */
#pragma once
#include "plan/policy.h"
#include "runtime/survey.h"

/* Copying around costs the same at every launch, so it is part of running. */
struct copying {
    double seconds;
    bool awaited; /* something comes back, so the host waits for the kernel */
};
struct copying price_copying(const struct hm_rt_kernel *kernel, const struct survey *survey,
                             int place);

/* Fills in a use for each block, and returns their number. `launches` have run since last time. */
int price_uses(const struct hm_rt_kernel *kernel, const struct survey *survey, double launches,
               struct policy_use uses[HM_RT_MAX_ROOTS]);
