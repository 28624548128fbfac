/* --record: the run as a profile. Each launch is timed alone, and blocks are watched wherever they
 * are, so that a record shows the same touches whichever device ran. */
#pragma once
#include "runtime/loop.h"
#include "runtime/survey.h"

/* These need the lock, and do nothing unless the settings ask for a record. */

/* A launch begins: the host's own time ends here. */
void record_enter(void);
/* Before its loop runs anywhere: lets it at its blocks. */
void record_prepare(const struct survey *survey, const struct hm_rt_kernel *kernel);
/* After it has run. `survey` is NULL if what it touches is not known. */
void record_launch(struct loop *loop, const struct survey *survey, int place, double work,
                   double seconds);
/* In place of that, if it could run nowhere. */
void record_leave(void);
/* The program's own code has touched a range of the block numbered `object`, and
 * waited `seconds`. */
void record_touch(int object, size_t start, size_t end, bool reads, bool writes, double seconds);
void record_release(int object);

/* These two are for a recorded run, without the lock: the first in place of record_enter, and the
 * second as the program's own code goes on. Taking the lock and letting go cost a quarter of a
 * brief launch, which would else count as the host's own time. */
void record_arrive(void);
void record_depart(void);

/* At exit; takes the lock. */
void record_write(void);
