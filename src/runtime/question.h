/* Putting an OpenMP loop's launch into the policy's terms. Needs the lock. */
#pragma once
#include "runtime/loop.h"
#include "runtime/survey.h"

/* In seconds. `launches` have run on the host since the last. Ends the life of any earlier one. */
void question_put(struct policy_launch *question, struct loop *loop, const struct survey *survey,
                  int threads, bool sliceable, double launches);
/* Under another objective the policy still counts in seconds, but in those of the host alone. */
void question_weigh(struct policy_launch *question, const struct loop *loop, int threads);
/* Once the policy has learnt of the host's touches, so that they do not count twice. */
void question_clear_touches(struct policy_launch *question);
