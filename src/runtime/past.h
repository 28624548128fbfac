/* The history, as the running program uses it. The store is only ever touched by a background
 * thread that is waited for briefly, so whatever is wrong with it, the program goes on. */
#pragma once
#include "runtime/loop.h"

#include <semaphore.h>

/* Whether this process can use the history without harm. */
bool past_is_possible(void);

/* Has the history of the loaded loops read once they have proved worth it, and takes in what has
 * been read. `demand` is that of the launch at hand. Needs the lock. */
void past_recall(struct loop *loop, const struct demand *demand, int threads);

/* The same at once, for what cannot go on without it. */
void past_recall_now(void);
/* Of the largest card, whether or not this run may use it. */
double past_idle_card_watts(void);

/* At exit: begins to add this run, and waits for that as long as the run can afford. */
void past_begin_saving(void);
void past_end_saving(void);

/* For the past_*.c files: work on the store, in a thread of its own. */
struct errand {
    bool (*run)(void);
    bool succeeded;
    sem_t done;
};
bool errand_begin(struct errand *errand, bool (*run)(void));
/* Whether it has ended within that time. This is true only once. */
bool errand_await(struct errand *errand, double seconds);

/* Takes in a reading that no launch has come back for. */
void past_catch_up(void);
struct origin past_origin(struct arena *arena, const struct loop *loop);
