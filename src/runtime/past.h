/* The history, as the running program uses it. The store is only ever touched by a background
 * thread that is waited for briefly, so whatever is wrong with it, the program goes on. */
#pragma once
#include "runtime/loop.h"

#include <semaphore.h>

/* Has the history of the loaded loops read once they have proved worth it, and takes in what has
 * been read. `host_s` is the estimate for the launch at hand. Needs the lock. */
void past_recall(struct loop *loop, double host_s, int threads);

/* What earlier runs say of the rest of this one. */
struct outlook {
    double work;        /* that the loop has yet to do */
    double touch_share; /* as in a course */
    bool foreseen;      /* a run of this size has been seen, and this one is still like it */
};
struct outlook past_outlook(const struct loop *loop);

/* At exit: begins to add this run, and waits for that as long as the run can afford. */
void past_begin_saving(void);
void past_end_saving(void);

/* For the past_*.c files. */
/* Whether it would be safe to load the library that defines `symbol`, or to share it. */
bool past_may_load(const char *symbol);
bool past_is_usable(void);
struct origin past_origin(struct arena *arena, const struct loop *loop);
/* Whether `done` was posted in time. */
bool past_await(sem_t *done, double seconds);
