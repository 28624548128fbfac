/* Running the rest of a launch on a device. */
#pragma once
#include "runtime/loop.h"
#include "runtime/outcome.h"
#include "runtime/survey.h"

/* Needs the lock and a ready build. After a failure nothing has changed that the program can see.
 * Under verification the same holds after success, and launch->check has the device's answers. */
bool offload(struct hm_rt_launch *launch, const struct survey *survey, const struct build *build,
             bool timed, struct outcome *outcome, struct error *error);
