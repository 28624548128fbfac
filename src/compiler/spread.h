/* Choosing the inner loops that device threads divide among themselves.
 *
 * An axis is a set of sibling loops with one counter name. Thread t runs the t-th iteration of
 * each, and all the code around them; so that code may not write anything shared.
 *
 * Each thread has its own private objects, but for those that are pooled: large arrays, of which
 * the threads of one iteration use different parts. */
#pragma once
#include "compiler/gang.h"
#include "compiler/tile.h"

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
    vars pooled;
    const struct gang *gang; /* if there is one axis; or NULL */
    const struct tile *tile; /* if there are two; or NULL */
};

struct spread *spread_choose(struct kernel *kernel, const struct nest *nest);
/* The axis that `stmt` is a loop of, and that loop; or 0. */
int spread_axis_of(const struct spread *spread, const struct stmt *stmt, const struct loop **loop);

/* These take `all` the accesses to one object, and judge launches of ordinary sizes. If the answer
 * is yes, they add to the guard what a launch must satisfy. */
/* Whether the trips of `lanes` are independent within one thread of the axes so far. */
bool lanes_independent(const struct nest *nest, struct spread *spread, loops lanes, accesses all);
/* Whether each trip writes all that it reads, beforehand, and nothing else reads the object. */
bool lanes_write_first(const struct nest *nest, struct spread *spread, loops lanes, accesses all);

/* The scratch memory that the objects before `end`, or all if it is NULL, take in each iteration's
 * pool or in each thread's own part. `spread` is NULL for the plain kernel. */
long scratch_bytes(const struct kernel *kernel, const struct spread *spread, bool pooled,
                   const struct var *end);
