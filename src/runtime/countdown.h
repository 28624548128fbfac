/* How much work a kernel has ahead of it, judging by the counted serial loops around
 * its launches. */
#pragma once
#include <stdbool.h>

/* What a kernel keeps. It starts zeroed. */
struct countdown {
    unsigned loop;     /* the outermost one */
    double trips_left; /* of that, when the kernel was first seen in it... */
    double work;       /* ...and all the kernel's work until then */
    int passes;        /* through counted loops, that the kernel has been seen in */
    bool known;
    double work_ahead;
};

/* At a launch's start, in the thread that has come to it. `work` is that of all
 * earlier launches. */
void countdown_update(struct countdown *countdown, double work);
/* How many launches of this work are to come after the present one, once that is known. */
double countdown_launches(const struct countdown *countdown, double work);

/* Whether the work ahead is all that there is. A second pass shows an uncounted loop around it. */
static inline bool countdown_tells_end(const struct countdown *countdown)
{
    return countdown->known && countdown->passes == 1;
}
