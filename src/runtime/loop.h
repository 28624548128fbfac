/* What the runtime keeps for each worksharing loop. It outlives the library that the loop is in. */
#pragma once
#include "plan/policy.h"
#include "runtime/place.h"

/* Launches on the host since the policy last looked. Threads add to it without the lock, and a
 * lost update only blurs an estimate. */
struct tally {
    _Atomic double seconds, work, launches;
};

struct loop {
    struct loop *next;                 /* in order of loading */
    const struct hm_rt_kernel *kernel; /* NULL once unloaded */
    char *name;
    atomic_long launches[MOST_PLACES];
    char *hindrance; /* why it first ran on the host when a device was chosen */

    const struct route *route; /* from the plan, or NULL */
    atomic_long routed;        /* launches that have consulted it */

    struct build *builds[MOST_PLACES][HM_RT_VARIANTS];
    int variant;  /* that it last needed */
    bool repeats; /* it has been launched more than once */
    struct policy_kernel policy;
    struct correction corrections[MOST_PLACES];
    double host_s; /* all that it has been seen to take there */
    double host_width;
    double timed_work[MOST_PLACES];
    int untimed[MOST_PLACES]; /* launches since the last that was timed */

    /* While no device has run anything since, launches of up to this work stay on the host unasked.
     */
    _Atomic double quick_work;
    atomic_ulong quick_epoch;
    struct tally tally;
    atomic_bool maybe_loading; /* in a library, and not yet seen to run outside the loader */
    atomic_bool differs;       /* verification has reported it */
};

/* These need the lock. */
struct loop *loops_first(void);
struct build *loop_build(struct loop *loop, int place, int variant);
void loop_hindered(struct loop *loop, const struct error *cause);

#define PEEK(atomic) atomic_load_explicit(&(atomic), memory_order_relaxed)
#define POKE(atomic, value) atomic_store_explicit(&(atomic), value, memory_order_relaxed)

static inline void tally_clear(struct tally *tally)
{
    POKE(tally->seconds, 0);
    POKE(tally->work, 0);
    POKE(tally->launches, 0);
}
