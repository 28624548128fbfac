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
     * to a block that the launch reads. Of other memory, it may write MOST_OWED pieces. The caller
     * begins the launch with residences_begin_launch. */
    OFFLOAD_ALONGSIDE,
    /* The same, for more of the launch that was last sent there. One offload_join serves both. */
    OFFLOAD_FOLLOWING,
};

/* Needs a ready build. After a failure nothing has changed that the program can see. Under
 * verification the same holds after success, and launch->check has the device's answers. */
bool offload(struct hm_rt_launch *launch, const struct survey *survey, const struct build *build,
             enum offload_manner manner, struct outcome *outcome, struct error *error);
void offload_join(const struct hm_rt_kernel *kernel, int place, struct outcome *outcome);
/* Whether a launch alongside would copy the region back at once. The host will probably touch again
 * what it has had since the last. */
bool offload_sends_back(const struct region *region);
