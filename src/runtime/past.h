/* The history, as the running program uses it. The store is only ever touched by a background
 * thread that is waited for briefly, so whatever is wrong with it, the program goes on. */
#pragma once
#include "runtime/loop.h"

#include <semaphore.h>

/* Has the history of the loaded loops read once they have proved worth it, and takes in what has
 * been read. `host_s` is the estimate for the launch at hand. Needs the lock. */
void past_recall(struct loop *loop, double host_s, int threads);

/* At exit: begins to add this run, and waits for that as long as the run can afford. */
void past_begin_saving(void);
void past_end_saving(void);

/* For the past_*.c files. */
bool past_may_use_sqlite(void);
bool past_is_usable(void);
struct origin past_origin(struct arena *arena, const struct loop *loop);
/* Whether `done` was posted in time. */
bool past_await(sem_t *done, double seconds);
