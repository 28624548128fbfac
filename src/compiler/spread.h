/* Choosing the inner loops that device threads divide among themselves.
 *
 * An axis is a set of sibling loops with one counter name. Thread t runs the t-th iteration of
 * each, and all the code around them; so that code may not write anything shared. */
#pragma once
#include "compiler/gang.h"

/* A C condition on the nest's symbols, with the variables that it needs. */
struct guard {
    strings definitions; /* statements */
    strings conditions;  /* all must hold */
};

struct spread {
    int count;                /* of axes; the first is the worksharing loop */
    loops axes[HM_RT_AXES];   /* outermost first */
    int place[HM_RT_AXES];    /* of each axis in the launch: threads are adjacent along place 0 */
    bool uniform[HM_RT_AXES]; /* its loops always have just as many trips as it has threads */
    struct guard guard;
    const struct gang *gang; /* if there is one axis; or NULL */
};

struct spread *spread_choose(struct kernel *kernel, const struct nest *nest);
/* The axis that `stmt` is a loop of, and that loop; or 0. */
int spread_axis_of(const struct spread *spread, const struct stmt *stmt, const struct loop **loop);

/* Whether the iterations of `lanes` are independent within one thread of the axes so far, for
 * launches of ordinary sizes. If so, adds to the guard what a launch must satisfy. */
bool lanes_independent(const struct nest *nest, struct spread *spread, loops lanes);
