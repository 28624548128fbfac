/* What a kernel hands back, and folding that into the program's variables. */
#pragma once
#include "runtime/abi.h"

#include <stddef.h>

struct outcome {
    char *results; /* as the ABI lays them out; the caller frees it */
    size_t groups;
    int seats; /* threads of the team that each have an equal run of the groups; else 1 */
    /* If it was timed: the kernel alone, and everything but moving blocks. Alongside the host, the
     * second has those copies too, but for the ones that are left until the host touches them. */
    double seconds, whole_s, deferred_s;
    double waiting_s; /* the part of the first two that only timing it has added */
};

/* Updates the variables of one thread of a team; only thread 0 has the shared ones. They may be on
 * protected pages, so this is done without the lock. */
void outcome_apply(const struct outcome *outcome, const struct hm_rt_kernel *kernel, int seat,
                   void *const *variables);
