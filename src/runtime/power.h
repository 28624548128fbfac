/* What the places draw, and what an objective or a cap makes of that. All of it needs the lock. */
#pragma once
#include "runtime/loop.h"

/* Before the first loop. Under a cap, it shrinks OpenMP's teams to fit, allows the devices for
 * which that leaves room, and stops the program if nothing fits. */
void power_begin(void);

/* The host's line, as the user has set it or calibration has measured it. */
struct cpu_power power_of_host(void);
int power_team(void);
/* Of a device while it runs a loop's kernel with so many warps at once, as far as that is known. */
double power_of_kernel(const struct loop *loop, int place, double warps);
/* The same, with as many as it may have. */
double power_of_launch(const struct loop *loop, int place);

/* What a second costs under a loop's objective, where one on the host alone costs 1: while the
 * places in `working` run the loop, and while the host waits for a device or its copies. */
double power_weight(const struct loop *loop, copies working, int threads);
double power_waiting_weight(enum objective objective, int place, int threads);
/* What a device that has been opened adds to each second on the host. */
double power_surcharge(enum objective objective, int place, int threads);

/* Narrows a grid, of which `seats` run side by side, to the cap. */
void power_limit(const struct loop *loop, int place, int seats, struct grid *grid);
/* How many of its warps a GPU runs at once. */
double power_warps(int place, const struct grid *grid);
/* How much longer that narrowing should make a launch: at present, or once it has `settled`. A
 * kernel starts far narrower than it is likely to end. */
double power_slowdown(const struct loop *loop, int place, const struct demand *demand,
                      bool settled);
