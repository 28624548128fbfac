/* Solving one profile many times over: with each solver, and as copies cost more or less. */
#pragma once
#include "plan/solve.h"

struct contender {
    const char *solver;
    struct solution solution; /* with the best bound that any solver has proved */
    double solving_s;
    struct error error; /* if there is no mapping */
};

struct comparison {
    VEC(struct contender) all; /* each single device, then the general solvers, and exact last */
    double best;
};

/* False if no solver finds a mapping. `known` is one solver's answer, which is not sought again, or
 * NULL. */
bool solvers_compare(struct arena *arena, const struct problem *problem,
                     struct solver_options options, bool with_mip, const struct contender *known,
                     struct comparison *comparison, struct error *error);

/* The experiment of Albayrak's section 4.2.3. */
enum { SWEEP_POINTS = 8 };
struct sweep_point {
    double scale;
    struct solution solution;
    double single; /* the cost of the best single device, or infinity */
};
/* `unscaled` is the solver's answer under the terms as they are, or NULL if it is not known. */
bool copies_sweep(struct arena *arena, const struct profile *profile, struct terms terms,
                  const char *solver, struct solver_options options,
                  const struct solution *unscaled, struct sweep_point points[SWEEP_POINTS],
                  struct error *error);

/* How many launches a mapping puts on each device. */
void mapping_count(const struct profile *profile, const uint8_t *devices,
                   size_t counts[MOST_PROFILE_DEVICES]);
/* "3 on cpu, 5 on gpu" */
const char *mapping_summary(struct arena *arena, const struct profile *profile,
                            const uint8_t *devices);
