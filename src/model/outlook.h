/* How long a run will go on, judging by earlier runs of the program. */
#pragma once
#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* What a loop did in a whole run. */
struct course {
    uint64_t arguments; /* a hash of the command line */
    double first_work;  /* of its first launch, which stands for the run's size */
    /* All its work over that, in this run and the one before it with these arguments and size. */
    double steps, earlier_steps;
    /* What the host's touches of its data would cost on a device, over its time on the host; NaN if
     * the run did not tell. */
    double touch_share;
    double serial_s; /* outside loops, before its first launch */
};
typedef VEC(struct course) courses;

struct outlook {
    double steps;       /* that the loop can be relied on to take yet */
    double touch_share; /* as in a course */
    bool foreseen;      /* this very run has been seen, and will hardly go on longer */
    bool hinted;        /* others have been seen, and it has not outlasted what they suggest */
};

/* `so_far` is this run's course. */
struct outlook outlook_from(courses past, struct course so_far);
