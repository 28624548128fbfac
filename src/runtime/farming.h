/* Launches within a job farm: one of hetmap.h's, or an OpenMP loop over jobs. */
#pragma once
#include "runtime/launch.h"

/* The place that all of this thread's launches go to, or UNPLANNED. */
extern PER_THREAD int lane;

/* Starts the devices that the settings allow. Returns how many have opened, and their places. */
int lanes_open(int opened[MOST_PLACES]);
/* Before and after a launch on the thread's lane. They need the lock. */
void lane_prepare(struct survey *survey, const struct hm_rt_kernel *kernel);
void lane_note(const struct survey *survey, const struct hm_rt_kernel *kernel);
/* Waits for the lane's launches and gives the job's data back to the host, so that no other thread
 * has to fault for it. */
void lane_drain(void);

/* launch_step, for a loop that the compiler has found in a loop over jobs. */
int farmed_step(struct hm_rt_launch *launch, struct loop *loop);
/* What a launch of it that took so long on the host costs the whole team. */
double farmed_seconds(const struct loop *loop, double seconds);
