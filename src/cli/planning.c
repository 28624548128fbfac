/* Preparing records, and tables and JSON for solutions. */
#include "cli/planning.h"

#include "cli/cli.h"
#include "runtime/settings.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

struct solver_options default_solver_options(struct arena *arena)
{
    return (struct solver_options){ .time_limit_s = 60,
                                    .mip_program =
                                        path_installed(arena, CLI_DEPTH, "libexec/hetmap/mip") };
}

bool prepare_record(const char *path, struct error *error)
{
    setenv("HETMAP_RECORD", path, 1);
    setenv(RECORD_PREPARED_VARIABLE, "1", 1);
    return file_write(path, "", 0, error);
}

bool has_record(const char *path, struct error *error)
{
    struct stat status;
    return (stat(path, &status) == 0 && status.st_size > 0) ||
           fail(error, "nothing was recorded: the program must be built by 'hetmap cc -fopenmp', "
                       "run a loop "
                       "that can leave the host, and end by exit() or by returning");
}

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

/* "3 on cpu, 5 on gpu", or the same as a JSON object's members. */
static const char *shares(struct arena *arena, const struct profile *profile,
                          const uint8_t *devices, bool json)
{
    size_t counts[MOST_PROFILE_DEVICES] = { 0 };
    struct text out = { .arena = arena };
    for (size_t i = 0; i < profile->launch_count; i++)
        counts[devices[i]]++;
    vec_each (name, profile->device_names.list)
        if (counts[name_at])
            text_join(
                &out, ", ",
                json ? arena_format(arena, "%s: %zu", quote_json(arena, name), counts[name_at])
                     : arena_format(arena, "%zu on %s", counts[name_at], printable(arena, name)));
    return text_string(&out);
}

struct row {
    const char *solver;
    struct solution solution;
    double solving_s;
    struct error error; /* if there is no mapping */
};

static void print_row(struct arena *arena, const struct profile *profile, const struct row *row,
                      double best, int width)
{
    const struct solution *solution = &row->solution;
    printf("%-*s  ", width, printable(arena, row->solver));
    if (!solution->devices)
        puts(printable(arena, row->error.message));
    else
        printf("%12g  %7.2fx  %-7s  %8.3f s  %s\n", solution->cost,
               solution->cost == best ? 1 : solution->cost / best,
               solution_is_optimal(solution) ? "yes" : "no", row->solving_s,
               shares(arena, profile, solution->devices, false));
}

static void print_json_row(struct arena *arena, const struct profile *profile,
                           const struct row *row, bool first)
{
    printf("%s\n  {\"solver\": %s, ", first ? "" : ",", quote_json(arena, row->solver));
    if (!row->solution.devices) {
        printf("\"error\": %s}", quote_json(arena, row->error.message));
        return;
    }
    print_figures(arena, &row->solution);
    printf(", \"solving_s\": %.6f, \"launches\": {%s}}", row->solving_s,
           shares(arena, profile, row->solution.devices, true));
}

bool show_comparison(struct arena *arena, const struct problem *problem,
                     struct solver_options options, bool json, struct error *error)
{
    static const char *const general[] = { "greedy", "lookahead", "online", "mip", "exact" };
    strings solvers = { 0 };
    vec_each (name, problem->profile->device_names.list)
        vec_push(arena, &solvers, arena_format(arena, "only:%s", name));
    for (size_t i = 0; i < COUNT_OF(general); i++)
        vec_push(arena, &solvers, general[i]);
    struct row *rows = arena_allocate(arena, (size_t)solvers.count * sizeof *rows);
    double best = INFINITY, bound = 0;
    vec_each (solver, solvers) {
        struct row *row = &rows[solver_at];
        double began_s = seconds_now();
        row->solver = solver;
        if (!solve(arena, problem, solver, options, &row->solution, &row->error))
            *error = row->error;
        row->solving_s = seconds_now() - began_s;
        best = MIN(best, row->solution.cost);
        bound = MAX(bound, row->solution.lower_bound);
    }
    if (best == INFINITY)
        return false;
    int width = widest(solvers, "solver");
    if (json)
        fputs("{\"version\": 1, \"solvers\": [", stdout);
    else
        printf("%-*s  %12s  %8s  %-7s  %10s  launches\n", width, "solver", "cost", "vs best",
               "optimal", "solved in");
    for (int i = 0; i < solvers.count; i++) {
        rows[i].solution.lower_bound = MIN(bound, best); /* one solver's proof holds for all */
        if (json)
            print_json_row(arena, problem->profile, &rows[i], i == 0);
        else
            print_row(arena, problem->profile, &rows[i], best, width);
    }
    fputs(json ? "]}\n" : "", stdout);
    return true;
}

static double best_single_device(struct arena *arena, const struct problem *problem)
{
    struct solution single;
    struct error ignored;
    double least = INFINITY;
    vec_each (name, problem->profile->device_names.list)
        if (solve(arena, problem, arena_format(arena, "only:%s", name),
                  (struct solver_options){ 0 }, &single, &ignored))
            least = MIN(least, single.cost);
    return least;
}

bool show_sweep(const struct profile *profile, struct terms terms, const char *solver,
                struct solver_options options, bool json, struct error *error)
{
    static const double scales[] = { 0.1, 0.2, 0.5, 1, 2, 3, 4, 5 };
    struct arena arena = { 0 };
    struct text out = { .arena = &arena };
    double base_scale = terms.transfer_scale;
    bool solved = true;
    for (size_t i = 0; solved && i < COUNT_OF(scales); i++) {
        struct solution solution;
        terms.transfer_scale = base_scale * scales[i];
        const struct problem *problem = problem_new(&arena, profile, terms, error);
        solved = problem && solve(&arena, problem, solver, options, &solution, error);
        if (!solved)
            break;
        double single = best_single_device(&arena, problem);
        const char *launches = shares(&arena, profile, solution.devices, json);
        if (json)
            text_format(&out,
                        "%s\n  {\"scale\": %g, \"cost\": %s, \"optimal\": %s, \"best_single\": %s, "
                        "\"launches\": {%s}}",
                        i ? "," : "", scales[i], json_number(&arena, solution.cost),
                        solution_is_optimal(&solution) ? "true" : "false",
                        single < INFINITY ? json_number(&arena, single) : "null", launches);
        else
            text_format(&out, "%5gx  %12g  %12g  %7.2fx  %s\n", scales[i], solution.cost, single,
                        single == solution.cost ? 1 : single / solution.cost, launches);
    }
    if (solved)
        printf(json ? "{\"version\": 1, \"sweep\": [%s]}\n"
                    : "copies          cost    one device      gain  launches\n%s",
               out.data);
    arena_free(&arena);
    return solved;
}
