/* Where guests' launches can run, and where each should. All of it needs the lock. */
#pragma once
#include "runtime/guest.h"
#include "runtime/loop.h"
#include "runtime/survey.h"

extern struct guest_places {
    struct guest_machine machine;
    int host_unit;     /* that works in the host's memory; HOST if there is none */
    copies candidates; /* places, the host among them */
    int last;          /* that ran the last launch */
} guests;

static inline int guest_unit_of(int place)
{
    return place == HOST ? guests.host_unit : place;
}

/* Lets go of the lock meanwhile. */
bool guest_await(int unit);

/* Among several places. Sets `trial` if the launch should be timed for the policy's sake. */
int guest_choose(struct loop *loop, const struct survey *survey, copies among, copies built,
                 bool *trial);
/* After the launch that was last chosen for has run. */
void guest_observe(int place);
