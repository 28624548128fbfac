/* --verify: the device's answers are set aside, the host runs the launch too, and the two are
 * compared. */
#pragma once
#include "runtime/offload.h"

/* Records what the device made of a written region that held `before`. */
void verify_expect_memory(struct hm_rt_launch *launch, int root, const struct region *region,
                          struct piece piece, const char *before, const char *after);
/* Records what the device would have made of the launch's variables. */
void verify_expect_results(struct hm_rt_launch *launch, const struct outcome *outcome);
/* After the host has run: reports the loop's first difference, and frees the records. */
void verify_compare(struct hm_rt_launch *launch, int place);
void verify_summarise(void);
