/* One thread's steps through a launch. Each returns what the stub does next. */
#pragma once
#include "runtime/loop.h"
#include "runtime/survey.h"

/* Who else is in a launch. */
enum company {
    COMPANY_NONE,  /* a combined loop, or a team of one */
    COMPANY_MET,   /* the rest of the team is waiting for the answer */
    COMPANY_AHEAD, /* the rest of the team is running it on the host already */
    COMPANY_FARM,  /* the rest of the team is running other jobs */
};

enum stage {
    STAGE_NEW,
    STAGE_TIMING,
    STAGE_TANDEM,
    STAGE_VERIFYING, /* plus the place */
};

int launch_step(struct hm_rt_launch *launch, struct loop *loop);
/* Counts it, and leaves all of it to the host. */
int launch_on_host(struct hm_rt_launch *launch);
/* Of its next so many iterations. */
double launch_work(const struct hm_rt_launch *launch, long iterations);
/* Brings home what the host is about to use: in one copy each, rather than fault by fault from
 * every thread. Needs the lock. */
void launch_fetch(const struct survey *survey, const struct hm_rt_kernel *kernel);
