/* Outside load: what other processes take of the cores and of each device. Needs the lock. */
#pragma once
#include "runtime/place.h"

/* Looks again where that is due. It costs at most 3% of the time. */
void load_watch(void);
/* A last look at the cores, at exit. */
void load_finish(void);

/* The factor by which other processes slow a team of `threads`. */
double load_slowdown(int threads);
/* Whether they have done so on average, by enough to spoil its times. */
bool load_has_crowded(int threads);

/* The most that has been seen: cores taken, and a device's wait for its turn. */
double load_most_cores(void);
double load_most_delay_s(int place);

bool load_is_shared(int place);
/* The time of a kernel that takes `alone_s` on a device of its own. */
double load_shared_seconds(int place, double alone_s, bool awaited);
/* The reverse, for a launch that has just been waited for; or 0 if the wait drowns it. One that
 * took much longer than expected has the device's load measured. */
double load_alone_seconds(int place, double measured_s, double expected_s);
