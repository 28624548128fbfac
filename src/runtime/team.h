/* Bringing the threads of a parallel region together at an `omp for`, so that one can launch it.
 *
 * Each such loop that a thread comes to is a turn. It may pass a turn, which costs no traffic
 * between cores, or offer to meet. A meeting takes place only if every thread offers in time, so
 * threads need not agree beforehand, and one that waits for another in its own way cannot hang. */
#pragma once
#include "runtime/runtime.h"

/* Begins this thread's next turn, and gives the size of its team. That is 1 outside any region, and
 * 0 if the team cannot meet: it is nested, or its region was not translated. */
int team_begin_turn(void);
/* The thread's number in its team, however that was made. */
int team_seat(void);
void team_pass(void);

enum attendance { MET, PASSED_BY, TIMED_OUT };
/* In thread 0, returns MET once all have come. In the others, once it has called team_release. */
enum attendance team_meet(struct hm_rt_launch *launch, double patience_s);

/* For thread 0, during a meeting. */
struct hm_rt_launch *team_launch(int seat);
void team_release(int answer);
/* For the others, after it. */
int team_answer(void);
