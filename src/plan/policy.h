/* The online policy: where to run a launch, knowing only the past. It has no devices and no clock.
 *
 * A greedy choice never pays for the first copy. So each buffer has a lean towards each device: the
 * seconds that living there would lately have saved, less what the host's touches would have cost.
 * The lean is set against the cost of moving the buffer, and is bounded by that cost, so data moves
 * once the savings forgone have paid for it. Starting a device is paid for in much that way.
 *
 * Where earlier runs tell how many launches are to come, the savings that those promise count as
 * if they had been forgone already. */
#pragma once
#include "plan/coherence.h"

/* A run may be cut far shorter than earlier ones. So a promise is believed only up to this many
 * times the savings that this run has shown: 10 ms of them can start a GPU. */
enum { POLICY_CREDIT = 40 };

/* A count of steps multiplies an estimate by hundreds. So the run must have spent some time in
 * loops, and timed this one twice: the estimate is then the lesser, whatever one stall adds. */
static inline bool policy_trusts_count(long times, double busy_s)
{
    return times >= 2 && busy_s >= 0.04;
}

/* The state that the policy keeps. All of it starts zeroed. */
struct policy_buffer {
    double lean_s[MOST_PLACES];
    double touched_s[MOST_PLACES]; /* what the host's touches have cost since its last use */
    bool seen;
};
struct policy_kernel {
    double untried_s[MOST_PLACES]; /* its time elsewhere since it last ran in each place */
    double promised_s[MOST_PLACES];
    double uncounted_s[MOST_PLACES];       /* forgone since its steps were last counted */
    double host_s, touched_s[MOST_PLACES]; /* in all, had it always run on the host or a device */
};
struct policy_run {
    double promised_s[MOST_PLACES]; /* by all kernels */
    double forgone_s[MOST_PLACES];  /* by running elsewhere than in each place */
    double counted_s[MOST_PLACES];  /* the part of that in runs of steps that were counted */
};

struct policy_use {
    struct policy_buffer *buffer;
    bool writes;
    double fetch_s[MOST_PLACES]; /* to make it valid in each place, as things are */
    double up_s[MOST_PLACES], down_s[MOST_PLACES]; /* to copy all of it from and to the host */
    double touched_s[MOST_PLACES]; /* what unobserved host touches would have cost since its last
                                      use */
};

struct policy_option {
    bool possible;
    bool hopeless;    /* it is known to be slower, so it is never tried just to see */
    double run_s;     /* with its data in place */
    double startup_s; /* 0 once the device has been told to start */
    double wait_s;    /* until it could begin, for starting and compiling */
};

struct policy_launch {
    struct policy_kernel *kernel;
    struct policy_option options[MOST_PLACES]; /* the host is always possible */
    struct policy_use *uses;
    int use_count;
    bool measured;      /* the times rest on more than a model */
    double ahead;       /* launches like this that are expected after it */
    double touch_share; /* of the host's time, that touches would cost those on a device */
    bool foreseen;      /* there will hardly be more */
    bool counted; /* serial loops around it tell its steps, and have not been entered before */
    bool hinted;  /* `ahead` is from runs of another size, and has not been outrun */
};

struct policy_choice {
    int place;         /* run it here */
    int wanted;        /* would be best if it were ready */
    bool start;        /* `wanted` has earned its start */
    bool trial;        /* `place` is expected to lose, and is being timed again */
    double saving_s;   /* of `wanted` over the host */
    double promised_s; /* by the launches ahead, as far as that is believed */
};

struct policy_choice policy_choose(const struct policy_run *run,
                                   const struct policy_launch *launch);
/* Whether this launch shows that the run is a known one, whose other kernels promise enough to
 * start a device. */
bool policy_starts_ahead(const struct policy_run *run, const struct policy_launch *launch,
                         int place);
/* Sets what a kernel's launches to come would save in `place`. */
void policy_promise(struct policy_run *run, struct policy_kernel *kernel, int place,
                    double seconds);
/* Accounts for `times` launches like this one, which may be a fraction, having run in `place`. */
void policy_learn(struct policy_run *run, const struct policy_launch *launch, int place,
                  double times);
/* As in a launch, from what has been learnt; NaN if that is nothing. */
double policy_touch_share(const struct policy_kernel *kernel, int place);
/* Accounts for a touch by the host that cost `seconds` because the buffer was on `place`. */
void policy_touch(struct policy_buffer *buffer, int place, double seconds);
