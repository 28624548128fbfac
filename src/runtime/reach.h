/* Finding what a kernel can reach through pointers that are stored in data. */
#pragma once
#include "base/error.h"
#include "runtime/region.h"

/* Sets the regions of the reached roots from those of the others. A root that reaches a single
 * block can stay on a device; one that reaches several objects is copied in pieces, and so then is
 * any other root in those objects. Fails at `deadline_s`. Needs the lock; the pieces last until the
 * next call. */
bool reach_follow(const struct hm_rt_kernel *kernel, struct region *regions, double deadline_s,
                  struct error *error);
