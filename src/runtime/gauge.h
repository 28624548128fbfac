/* Finding out, from a card's meter, what each loop's kernel draws. All of it needs the lock. */
#pragma once
#include "runtime/loop.h"

/* Before a launch on a device. Takes in any new reading, and says whether the launch must be timed
 * for the next. */
bool gauge_prepare(const struct loop *loop, int place);
/* After it. `seconds` is 0 if it was not timed. */
void gauge_note(struct loop *loop, int place, double warps, double work, double began_s,
                double seconds);
/* Whether readings can be expected. */
bool gauge_works(int place);
/* Takes in the readings that no launch has come back for. */
void gauges_catch_up(void);
/* Of the host, during the latest reading; 0 before the first. */
double gauge_busy_cores(int place);

/* At exit, without the lock: a library's destructors must not run during one of its calls. */
void gauges_stop(void);
