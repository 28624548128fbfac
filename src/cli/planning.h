/* What `plan`, `tune`, `report` and `run` share: records, profiles, and showing solutions. */
#pragma once
#include "plan/compare.h"
#include "plan/plan.h"

struct solver_options default_solver_options(struct arena *arena);
/* Several are merged. NULL after a failure. */
struct profile *read_profiles(strings paths, struct error *error);

/* How many launches of each kernel run on each device. */
void show_kernels(struct arena *arena, const struct profile *profile, const uint8_t *devices);
void show_solution(struct arena *arena, const struct profile *profile,
                   const struct solution *solution, struct terms terms, bool json);
bool show_comparison(struct arena *arena, const struct problem *problem,
                     struct solver_options options, bool json, struct error *error);
bool show_sweep(struct arena *arena, const struct profile *profile, struct terms terms,
                const char *solver, struct solver_options options, bool json, struct error *error);

/* Makes the next program that this process starts record into an empty file. */
bool prepare_record(const char *path, struct error *error);
/* Whether it did. */
bool has_record(const char *path, struct error *error);
