/* Co-execution: one launch, whose first iterations the host runs while devices run the rest. */
#pragma once
#include "runtime/loop.h"
#include "runtime/survey.h"

/* What each side would take for the whole launch. */
struct pairing {
    copies sides;               /* those that take part */
    double shares[MOST_PLACES]; /* of the work */
    double run_s[MOST_PLACES], moving_s[MOST_PLACES];
    int unproven;  /* a device that has never been timed, and runs a sample first; or HOST */
    bool guessed;  /* it would begin a series, and a device's copies have yet to be measured */
    double gain_s; /* over the best side alone, as the objective weighs it */
};

/* These need the lock. */
/* Whether a launch of this kind can be divided at all. */
bool tandem_is_possible(const struct hm_rt_launch *launch);
/* Whether this one, which is possible, can be cut into such shares. If not, its loop rests. */
bool tandem_can_cut(const struct hm_rt_launch *launch, struct loop *loop,
                    const struct pairing *pairing);
/* Sets the devices going. If it returns false, it has changed nothing; else tandem_step follows. */
bool tandem_begin(const struct hm_rt_launch *launch, struct loop *loop, struct pairing pairing,
                  int threads);

/* Says what the stub does next. */
int tandem_step(struct hm_rt_launch *launch, struct loop *loop);
