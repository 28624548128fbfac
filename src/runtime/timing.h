/* How long a loop's launches take in each place: from this run's measurements, else from the
 * history's, else from the models. All but the tally needs the lock. */
#pragma once
#include "model/estimate.h"
#include "runtime/runtime.h"

struct loop;

/* Launches on the host since the runtime last looked. Threads add to it without the lock, and a
 * lost update only blurs an estimate. */
struct tally {
    _Atomic double seconds, work, launches;
    /* Those among them that had just the work of the last one announced. */
    _Atomic double alike_work, alike_launches, alike_s, alike_most_s;
};

static inline void tally_add(struct tally *tally, double work, double seconds)
{
    POKE(tally->seconds, PEEK(tally->seconds) + seconds);
    POKE(tally->work, PEEK(tally->work) + work);
    POKE(tally->launches, PEEK(tally->launches) + 1);
    if (work != PEEK(tally->alike_work))
        return;
    POKE(tally->alike_launches, PEEK(tally->alike_launches) + 1);
    POKE(tally->alike_s, PEEK(tally->alike_s) + seconds);
    POKE(tally->alike_most_s, MAX(PEEK(tally->alike_most_s), seconds));
}

/* What a launch may count as without being timed, or 0: the mean of those like it, without the
 * slowest. The first few are timed, and a few of the rest, in case they grow. */
static inline double tally_usual_s(const struct tally *tally, double work)
{
    enum { ONE_IN = 16 };
    long alike = (long)PEEK(tally->alike_launches);
    if (work != PEEK(tally->alike_work) || alike < ONE_IN || alike % ONE_IN == 0)
        return 0;
    return MAX(0, PEEK(tally->alike_s) - PEEK(tally->alike_most_s)) / (double)(alike - 1);
}

/* This run's launches in one bin, on their way to the history. */
struct measure {
    int bin;
    struct sample sample; /* with the sum of their times */
    double most_s;
};

/* Of one loop in one place. */
struct timing_state {
    struct experience experience;
    struct correction correction;
    VEC(struct measure) measures;
    struct power_sample draw; /* this run's latest; zeroed until there is one */
    double timed_work, timed_s;
    int untimed;   /* launches since the last that was timed */
    bool on_trial; /* the next time is a second opinion */
};

/* By this run or an earlier one. */
static inline bool timing_is_known(const struct timing_state *state)
{
    return state->correction.count > 0 || state->experience.samples.count > 0;
}

/* Says what the host is about to run, so that the tally can be understood. */
void timing_announce(struct loop *loop, const struct demand *demand, int threads);
struct tallied {
    double seconds, work, launches;
};
/* Learns from the tally, empties it, and returns what it held. */
struct tallied timing_take_tally(struct loop *loop);

/* Timing a launch on a device means waiting for it, so only some are. */
bool timing_is_due(const struct loop *loop, int place, const struct demand *demand);
/* After any launch on a device, and any of a guest's. `seconds` is 0 if it was not timed. */
void timing_observe(struct loop *loop, int place, const struct demand *demand, double seconds);
/* Drops this run's measurements. */
void timing_forget(struct loop *loop, int place);

/* With the data in place, and under the present outside load and power cap. */
double timing_on_host(const struct loop *loop, const struct demand *demand, int threads);
double timing_on_device(const struct loop *loop, int place, const struct demand *demand,
                        int threads, bool awaited);
/* What a device saved on all of a loop's launches, in an earlier run of this very command. */
double timing_saved_before(const struct loop *loop, int place, int threads);

/* The mean leaves out the slowest launch, which is usually the first. */
struct sample measure_sample(const struct measure *measure);
