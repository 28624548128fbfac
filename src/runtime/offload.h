/* Running the rest of a launch on a device. */
#pragma once
#include "runtime/loop.h"
#include "runtime/survey.h"

/* What a kernel handed back, before it is folded into the program's variables. */
struct outcome {
    char *results; /* as the ABI lays them out; the caller frees it */
    size_t groups;
    /* If it was timed: the kernel alone, and everything but moving blocks. */
    double seconds, whole_s;
};

/* Needs the lock and a ready build. After a failure nothing has changed that the program can see.
 * Under verification the same holds after success, and launch->check has the device's answers. */
bool offload(struct hm_rt_launch *launch, const struct survey *survey, const struct build *build,
             bool timed, struct outcome *outcome, struct error *error);
/* Updates the variable of one result. It may be on a protected page, so this is done without the
 * lock. */
void outcome_apply(const struct outcome *outcome, const struct hm_rt_kernel *kernel, int index,
                   void *variable);
