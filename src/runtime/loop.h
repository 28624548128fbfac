/* What the runtime keeps for each worksharing loop. It outlives the library that the loop is in. */
#pragma once
#include "plan/policy.h"
#include "runtime/countdown.h"
#include "runtime/place.h"
#include "runtime/timing.h"

/* Whether a team meets at its loop. Every thread reads this, so it has a cache line to itself. */
struct meetings {
    char before[64];
    _Atomic double least_work; /* launches of less pass by, until a device runs something */
    atomic_ulong epoch;
    _Atomic double next_s; /* after one that failed */
    atomic_int failures;
    char after[64];
};

/* Beside the compiler's flags of a kernel. */
enum { HM_RT_GUEST = 1 << 30, HM_RT_DECLARED = 1 << 29 /* its author vouches for it */ };

/* What launches in tandem have shown. */
struct tandem_state {
    copies last;                                     /* the places that ran the last launch */
    double shares[MOST_PLACES];                      /* of the last that was one */
    struct correction moving[MOST_PLACES], overhead; /* seconds for a unit of work; for a launch */
    double resting_until_work;
    long launches;
    double host_shares; /* summed over those */
};

static inline bool tandem_is_running(const struct tandem_state *state)
{
    return copies_are_several(state->last);
}

/* A record counts a loop's steps for itself, since a forced run makes no decisions. */
struct recorded_steps {
    struct countdown countdown;
    double work;  /* of the launches recorded */
    double ahead; /* as the record's reader will believe */
};

struct loop {
    struct loop *next;                 /* in order of loading */
    const struct hm_rt_kernel *kernel; /* NULL once unloaded */
    char *name;
    bool guest; /* a kernel of an OpenCL program */
    atomic_long launches[MOST_PLACES];
    char *hindrance; /* why it first ran on the host when a device was chosen */

    const struct route *route; /* from the plan, or NULL */
    atomic_long routed;        /* launches that have consulted it */

    struct build *builds[MOST_PLACES][HM_RT_VARIANTS];
    int variant;  /* that it last needed */
    bool repeats; /* it has been launched more than once */
    enum objective objective;
    struct policy_kernel policy;
    struct tandem_state tandem;
    struct timing_state timings[MOST_PLACES];
    struct sample announced;             /* the launch that the tally is of */
    double host_s;                       /* all that it has been seen to take there */
    double work;                         /* of all its launches so far */
    _Atomic double first_work, serial_s; /* as in its course */
    struct countdown countdown;
    struct recorded_steps recorded;

    uint64_t identity; /* the kernel's; 0 if it stays on the host */
    bool recalled;     /* the history has been asked about it */
    courses courses;

    /* While no device has run anything since, launches of up to this work stay on the
     * host unasked. */
    _Atomic double quick_work;
    atomic_ulong quick_epoch;
    struct tally tally;
    double following_s;      /* spent on stored pointers for launches that stayed on the host */
    double last_following_s; /* that the next attempt is expected to need */
    atomic_bool wanted_away; /* its latest decision was for a device, or for a slice */
    struct meetings meetings;
    atomic_bool maybe_loading; /* in a library, and not yet seen to run outside the loader */
    atomic_int inside;         /* threads of a farm that are in a launch of it */
    atomic_bool differs;       /* verification has reported it */
};

static inline bool loop_is_to_come(const struct loop *loop)
{
    return PEEK(loop->first_work) == 0;
}

/* In an earlier run, by the history. */
static inline bool loop_has_run_before(const struct loop *loop, int place)
{
    return loop->timings[place].experience.samples.count > 0;
}

/* These need the lock. */
struct loop *loops_first(void);
/* Gives each kernel its loop. `maybe_loading` if a library's constructor might launch them. */
void loops_add(struct hm_rt_kernel *const *kernels, int count, bool maybe_loading);
struct build *loop_build(struct loop *loop, int place, int variant);
/* What it has done in this run so far. */
struct course loop_course(const struct loop *loop);
/* How many whole launches like its first that comes to. */
double loop_launches(const struct loop *loop);
void loop_hindered(struct loop *loop, const struct error *cause);

/* These do not. */
void loop_note_launch(struct loop *loop, double work);
void loop_hindered_by(struct loop *loop, const char *cause);
/* A team passes launches of about this work by from now on. With 0, it meets at all of them. */
void loop_settle_meetings(struct loop *loop, double work);

/* Time in loops and in the runtime. In the rest, the host may be touching data. */
extern _Atomic double busy_s;
