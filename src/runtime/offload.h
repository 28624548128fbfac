/* Running the rest of a launch on a device. All of it needs the lock. */
#pragma once
#include "runtime/loop.h"
#include "runtime/outcome.h"
#include "runtime/survey.h"

enum { MOST_OWED = 16 };

enum offload_manner {
    OFFLOAD_QUEUED,
    OFFLOAD_TIMED,
    /* Copies are queued too, and nothing is waited for before offload_join. The host must not write
     * to a block that the launch reads. Of other memory, it may write MOST_OWED pieces. */
    OFFLOAD_ALONGSIDE,
};

/* Needs a ready build. After a failure nothing has changed that the program can see. Under
 * verification the same holds after success, and launch->check has the device's answers. */
bool offload(struct hm_rt_launch *launch, const struct survey *survey, const struct build *build,
             enum offload_manner manner, struct outcome *outcome, struct error *error);
void offload_join(const struct hm_rt_kernel *kernel, int place, struct outcome *outcome);
