/* Cutting a launch into parts that can run at the same time. Needs the lock. */
#pragma once
#include "runtime/survey.h"

static inline struct hm_rt_launch launch_part(const struct hm_rt_launch *whole, long from, long to)
{
    struct hm_rt_launch part = *whole;
    part.from = from;
    part.count = to;
    return part;
}

bool survey_part(const struct hm_rt_launch *whole, long from, long to, struct survey *survey);
/* What is copied around a launch would have to come back before the lock is let go. */
bool survey_writes_only_blocks(const struct survey *survey, int root_count);

/* The iteration from which the rest of a launch has about `work`. */
long seam_start_for(const struct hm_rt_launch *launch, double work);

/* Sets `end`, so that the iterations before it share no written page with those from `start` on.
 * The few between the two are the seam. False if the parts cannot be kept apart. */
bool seam_find(const struct hm_rt_launch *launch, long start, long *end);

/* Parts whose pages cannot be kept apart can each have a copy of what is written, if they write
 * different bytes of it. This turns a part's survey into such copies. */
bool seam_allows_copies(const struct hm_rt_launch *launch, const struct survey *whole);
void seam_copy_written(struct survey *survey, int root_count);
