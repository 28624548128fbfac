/* The curves and crossovers of a set of timings, and showing them. */
#pragma once
#include "base/text.h"
#include "cli/timings.h"
#include "model/crossover.h"

struct fitting {
    strings devices;
    struct curve *curves; /* one for each device */
    crossovers crossovers;
};

bool fitting_make(struct arena *arena, const timing_set *set, struct curve_demands demands,
                  struct fitting *fitting, struct error *error);
void fitting_show(struct arena *arena, const struct fitting *fitting, bool json);
