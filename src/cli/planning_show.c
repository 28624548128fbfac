/* Tables and JSON for solutions. */
#include "cli/planning.h"

#include <math.h>

static int widest(strings names, const char *heading)
{
    size_t width = strlen(heading);
    vec_each (name, names)
        width = MAX(width, strlen(name));
    return (int)width;
}

void show_kernels(struct arena *arena, const struct profile *profile, const uint8_t *devices)
{
    strings kernels = profile->kernel_names.list, names = profile->device_names.list;
    size_t *counts =
        arena_allocate(arena, (size_t)kernels.count * (size_t)names.count * sizeof *counts);
    for (size_t i = 0; i < profile->launch_count; i++)
        counts[profile->launches[i].kernel * names.count + devices[i]]++;
    int first_width = widest(kernels, "launches of"), width = widest(names, "1000000");
    printf("%-*s", first_width, "launches of");
    vec_each (name, names)
        printf("  %*s", width, printable(arena, name));
    vec_each (kernel, kernels) {
        printf("\n%-*s", first_width, printable(arena, kernel));
        for (int device = 0; device < names.count; device++) {
            size_t count = counts[kernel_at * names.count + device];
            printf("  %*s", width, count ? arena_format(arena, "%zu", count) : "-");
        }
    }
    putchar('\n');
}

static void print_figures(struct arena *arena, const struct solution *solution)
{
    printf("\"cost\": %s, \"optimal\": %s, \"lower_bound\": %s", json_number(arena, solution->cost),
           solution_is_optimal(solution) ? "true" : "false",
           json_number(arena, solution->lower_bound));
}

static const char *unit_of(struct arena *arena, struct terms terms)
{
    enum objective objective = terms.goal.objective;
    if (objective == OBJECTIVE_TIME)
        return "s";
    return arena_format(
        arena, "%s%s",
        terms.power_exponent == 1 ? "J" : arena_format(arena, "s W^%g", terms.power_exponent),
        objective == OBJECTIVE_EDP    ? " s"
        : objective == OBJECTIVE_ED2P ? " s^2"
                                      : "");
}

void show_solution(struct arena *arena, const struct profile *profile,
                   const struct solution *solution, struct terms terms, bool json)
{
    if (json) {
        const char *quoted[MOST_PROFILE_DEVICES];
        vec_each (name, profile->device_names.list)
            quoted[name_at] = quote_json(arena, name);
        fputs("{\"version\": 1, ", stdout);
        print_figures(arena, solution);
        fputs(", \"mapping\": [", stdout);
        for (size_t i = 0; i < profile->launch_count; i++)
            printf("%s%s", i ? ", " : "", quoted[solution->devices[i]]);
        puts("]}");
        return;
    }
    const char *unit = unit_of(arena, terms);
    show_kernels(arena, profile, solution->devices);
    if (solution_is_optimal(solution))
        printf("\ncost %g %s, which is optimal\n", solution->cost, unit);
    else
        printf("\ncost %g %s; no mapping costs less than %g %s\n", solution->cost, unit,
               solution->lower_bound, unit);
}

/* The members of a JSON object. */
static const char *shares(struct arena *arena, const struct profile *profile,
                          const uint8_t *devices)
{
    size_t counts[MOST_PROFILE_DEVICES];
    struct text out = { .arena = arena };
    mapping_count(profile, devices, counts);
    vec_each (name, profile->device_names.list)
        if (counts[name_at])
            text_join(&out, ", ",
                      arena_format(arena, "%s: %zu", quote_json(arena, name), counts[name_at]));
    return text_string(&out);
}

static void print_row(struct arena *arena, const struct profile *profile,
                      const struct contender *row, double best, int width)
{
    const struct solution *solution = &row->solution;
    printf("%-*s  ", width, printable(arena, row->solver));
    if (!solution->devices)
        puts(printable(arena, row->error.message));
    else
        printf("%12g  %7.2fx  %-7s  %8.3f s  %s\n", solution->cost,
               solution->cost == best ? 1 : solution->cost / best,
               solution_is_optimal(solution) ? "yes" : "no", row->solving_s,
               mapping_summary(arena, profile, solution->devices));
}

static void print_json_row(struct arena *arena, const struct profile *profile,
                           const struct contender *row, bool first)
{
    printf("%s\n  {\"solver\": %s, ", first ? "" : ",", quote_json(arena, row->solver));
    if (!row->solution.devices) {
        printf("\"error\": %s}", quote_json(arena, row->error.message));
        return;
    }
    print_figures(arena, &row->solution);
    printf(", \"solving_s\": %.6f, \"launches\": {%s}}", row->solving_s,
           shares(arena, profile, row->solution.devices));
}

bool show_comparison(struct arena *arena, const struct problem *problem,
                     struct solver_options options, bool json, struct error *error)
{
    struct comparison comparison;
    strings solvers = { 0 };
    if (!solvers_compare(arena, problem, options, true, NULL, &comparison, error))
        return false;
    vec_each (row, comparison.all)
        vec_push(arena, &solvers, row.solver);
    int width = widest(solvers, "solver");
    if (json)
        fputs("{\"version\": 1, \"solvers\": [", stdout);
    else
        printf("%-*s  %12s  %8s  %-7s  %10s  launches\n", width, "solver", "cost", "vs best",
               "optimal", "solved in");
    vec_each (row, comparison.all)
        if (json)
            print_json_row(arena, problem->profile, &row, row_at == 0);
        else
            print_row(arena, problem->profile, &row, comparison.best, width);
    fputs(json ? "]}\n" : "", stdout);
    return true;
}

bool show_sweep(struct arena *arena, const struct profile *profile, struct terms terms,
                const char *solver, struct solver_options options, bool json, struct error *error)
{
    struct sweep_point points[SWEEP_POINTS];
    if (!copies_sweep(arena, profile, terms, solver, options, NULL, points, error))
        return false;
    fputs(json ? "{\"version\": 1, \"sweep\": ["
               : "copies          cost    one device      gain  launches\n",
          stdout);
    for (const struct sweep_point *p = points; p < points + SWEEP_POINTS; p++) {
        double cost = p->solution.cost;
        if (json)
            printf("%s\n  {\"scale\": %g, \"cost\": %s, \"optimal\": %s, \"best_single\": %s, "
                   "\"launches\": {%s}}",
                   p > points ? "," : "", p->scale, json_number(arena, cost),
                   solution_is_optimal(&p->solution) ? "true" : "false",
                   p->single < INFINITY ? json_number(arena, p->single) : "null",
                   shares(arena, profile, p->solution.devices));
        else
            printf("%5gx  %12g  %12g  %7.2fx  %s\n", p->scale, cost, p->single,
                   p->single == cost ? 1 : p->single / cost,
                   mapping_summary(arena, profile, p->solution.devices));
    }
    fputs(json ? "]}\n" : "", stdout);
    return true;
}
