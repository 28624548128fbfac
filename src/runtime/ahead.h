/* Starting a device for loops that have yet to run. All of this needs the lock. */
#pragma once
#include "runtime/survey.h"

struct loop;
struct policy_launch;
struct policy_run;

/* Starts a device, and compiles the kernels that will probably want it. */
void ahead_start(const struct loop *current, int place);
/* Does so if the history promises enough from the loops after this one. */
void ahead_foresee(struct policy_run *run, const struct policy_launch *question,
                   const struct loop *current, int threads);
/* The device so started that had better run this launch too, even after a wait; or HOST. */
int ahead_filler(const struct policy_launch *question, const struct loop *current,
                 const struct survey *survey);
