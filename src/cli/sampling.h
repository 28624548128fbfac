/* Timing a command over a range of sizes on each device, for `hetmap fit`. */
#pragma once
#include "cli/fitting.h"

#define SIZE_MARK "{}"

struct sampling {
    strings command;  /* SIZE_MARK stands for the size */
    strings devices;  /* as the user named them */
    double low, high; /* whole numbers from 1 up */
    int size_count, repeats;
    bool self_timed; /* the program prints its own seconds last */
    /* Bounds on going beyond the range after a crossover. */
    double extend_size, extend_s;
};

/* After a failure, `set` has what was timed until then. */
bool sampling_run(struct arena *arena, const struct sampling *sampling,
                  struct curve_demands demands, timing_set *set, struct error *error);
