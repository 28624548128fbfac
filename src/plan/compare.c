/* The solvers side by side, and the sweep of transfer cost. */
#include "plan/compare.h"

#include "base/process.h"

#include <math.h>

static const char *only(struct arena *arena, const char *device)
{
    return arena_format(arena, "only:%s", device);
}

bool solvers_compare(struct arena *arena, const struct problem *problem,
                     struct solver_options options, bool with_mip, const struct contender *known,
                     struct comparison *comparison, struct error *error)
{
    static const char *const general[] = { "greedy", "lookahead", "online", "mip", "exact" };
    double bound = 0;
    *comparison = (struct comparison){ .best = INFINITY };
    vec_each (name, problem->profile->device_names.list)
        vec_push(arena, &comparison->all, (struct contender){ .solver = only(arena, name) });
    for (size_t i = 0; i < COUNT_OF(general); i++)
        if (with_mip || !same(general[i], "mip"))
            vec_push(arena, &comparison->all, (struct contender){ .solver = general[i] });
    struct contender *first = comparison->all.items, *end = first + comparison->all.count;
    for (struct contender *c = first; c < end; c++) {
        double began_s = seconds_now();
        if (known && same(known->solver, c->solver))
            c->solution = known->solution;
        else if (!solve(arena, problem, c->solver, options, &c->solution, &c->error))
            *error = c->error;
        c->solving_s = seconds_now() - began_s;
        comparison->best = MIN(comparison->best, c->solution.cost);
        bound = MAX(bound, c->solution.lower_bound);
    }
    for (struct contender *c = first; c < end; c++)
        c->solution.lower_bound = MIN(bound, comparison->best);
    return comparison->best < INFINITY;
}

static double best_single_device(const struct problem *problem)
{
    struct arena arena = { 0 };
    struct solution single;
    struct error ignored;
    double least = INFINITY;
    vec_each (name, problem->profile->device_names.list)
        if (solve(&arena, problem, only(&arena, name), (struct solver_options){ 0 }, &single,
                  &ignored))
            least = MIN(least, single.cost);
    arena_free(&arena);
    return least;
}

bool copies_sweep(struct arena *arena, const struct profile *profile, struct terms terms,
                  const char *solver, struct solver_options options,
                  const struct solution *unscaled, struct sweep_point points[SWEEP_POINTS],
                  struct error *error)
{
    static const double scales[SWEEP_POINTS] = { 0.1, 0.2, 0.5, 1, 2, 3, 4, 5 };
    double base_scale = terms.transfer_scale;
    for (int i = 0; i < SWEEP_POINTS; i++) {
        terms.transfer_scale = base_scale * scales[i];
        const struct problem *problem = problem_new(arena, profile, terms, error);
        if (!problem)
            return false;
        if (unscaled && scales[i] == 1)
            points[i].solution = *unscaled;
        else if (!solve(arena, problem, solver, options, &points[i].solution, error))
            return false;
        points[i].scale = scales[i];
        points[i].single = best_single_device(problem);
    }
    return true;
}

void mapping_count(const struct profile *profile, const uint8_t *devices,
                   size_t counts[MOST_PROFILE_DEVICES])
{
    memset(counts, 0, MOST_PROFILE_DEVICES * sizeof *counts);
    for (size_t i = 0; i < profile->launch_count; i++)
        counts[devices[i]]++;
}

const char *mapping_summary(struct arena *arena, const struct profile *profile,
                            const uint8_t *devices)
{
    size_t counts[MOST_PROFILE_DEVICES];
    struct text out = { .arena = arena };
    mapping_count(profile, devices, counts);
    vec_each (name, profile->device_names.list)
        if (counts[name_at])
            text_join(&out, ", ",
                      arena_format(arena, "%zu on %s", counts[name_at], printable(arena, name)));
    return text_string(&out);
}
