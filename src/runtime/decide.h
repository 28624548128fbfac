/* Automatic mode: asking the policy about a launch, and telling it the outcome. Needs the lock. */
#pragma once
#include "runtime/tandem.h"

struct decision {
    int place;
    long slice;   /* for the host: how many iterations to run before asking again; 0 for all */
    bool settled; /* for the host: launches like this one need not ask for a while */
    bool timed;   /* for a device: even if that is not due */
    struct pairing pairing; /* if it has sides, they are tried first */
};

/* Starts devices and builds as they are earned. */
struct decision decide(struct loop *loop, const struct hm_rt_launch *launch,
                       const struct survey *survey, int threads);
/* After the launch that was last decided on has run on a device. */
void decide_observe(int place);
