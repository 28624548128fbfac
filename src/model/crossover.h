/* The sizes at which another device becomes the fastest. */
#pragma once
#include "model/curve.h"

struct crossover {
    double size;
    int below, above;  /* the fastest curve on each side; of equals, the first */
    bool extrapolated; /* one of the two was not fitted on sizes around this */
};
typedef VEC(struct crossover) crossovers;

/* In rising order. Looks up to a factor of CROSSOVER_REACH beyond the fitted sizes. */
crossovers crossovers_find(struct arena *arena, const struct curve *curves, int count);
enum { CROSSOVER_REACH = 1000 };

int curve_fastest(const struct curve *curves, int count, double size);
