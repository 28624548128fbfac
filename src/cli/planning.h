/* What `plan`, `tune` and `run` share: recording, the defaults for solving, and showing solutions.
 */
#pragma once
#include "plan/plan.h"
#include "plan/solve.h"

#define PLAIN_TIME ((struct terms){ .power_exponent = 1, .transfer_scale = 1 })

struct solver_options default_solver_options(struct arena *arena);

/* How many launches of each kernel run on each device. */
void show_kernels(struct arena *arena, const struct profile *profile, const uint8_t *devices);
void show_solution(struct arena *arena, const struct profile *profile,
                   const struct solution *solution, struct terms terms, bool json);
bool show_comparison(struct arena *arena, const struct problem *problem,
                     struct solver_options options, bool json, struct error *error);
/* The experiment of Albayrak's section 4.2.3. */
bool show_sweep(const struct profile *profile, struct terms terms, const char *solver,
                struct solver_options options, bool json, struct error *error);

/* Makes the next program that this process starts record into an empty file. */
bool prepare_record(const char *path, struct error *error);
/* Whether it did. */
bool has_record(const char *path, struct error *error);
