/* Choosing a solver, and the strategy of `exact`. */
#include "plan/solve.h"

#include <math.h>

/* Sums of the same terms in another order differ by about this share. */
static const double ROUNDING = 1e-9;
/* Beyond this many choices of a device for a launch, GLPK seldom finishes in a minute. */
enum { MOST_MIP_CHOICES = 6000 };
static const double MOST_MIP_TERMS = 1e6;
/* Ties come from hand-written numbers, so they are not worth a search of a long record. */
enum { MOST_TIED_LAUNCHES = 1000 };
static const double EFFORT_FOR_TIES = 0.01;

mapping mapping_new(const struct problem *problem, const struct solution *solution)
{
    return arena_allocate(solution->arena, problem->profile->launch_count + 1);
}

void solution_offer(const struct problem *problem, struct solution *solution, mapping devices)
{
    double cost = mapping_cost(problem, devices);
    if (cost < solution->cost * (1 - TIE) ||
        (solution->devices && cost <= solution->cost * (1 + TIE) &&
         memcmp(devices, solution->devices, problem->profile->launch_count) < 0)) {
        solution->cost = cost;
        solution->devices = devices;
    }
}

void solution_bound(struct solution *solution, double lower_bound)
{
    solution->lower_bound = MAX(solution->lower_bound, lower_bound);
}

bool solution_is_optimal(const struct solution *solution)
{
    return solution->devices && solution->lower_bound >= solution->cost * (1 - ROUNDING);
}

static bool is_settled(const struct solution *solution)
{
    return solution_is_optimal(solution) || solution->lower_bound == INFINITY;
}

static void solve_exact(const struct problem *problem, struct solver_options options,
                        struct solution *solution)
{
    solve_greedy(problem, 0, solution);
    if (problem->devices > 1)
        solve_cuts(problem, solution);
    for (int device = 1; device < problem->devices && !is_settled(solution); device++)
        solve_greedy(problem, device, solution);
    if (!is_settled(solution)) {
        solve_greedy(problem, -1, solution);
        solve_states(problem, solution);
    }
    if (!is_settled(solution))
        improve(problem, solution);
    struct error ignored; /* what has been found so far stands */
    if (!is_settled(solution) && options.mip_program &&
        problem->profile->launch_count * (size_t)problem->devices <= MOST_MIP_CHOICES &&
        mip_size(problem) <= MOST_MIP_TERMS)
        solve_mip(problem, options, solution, &ignored);
}

bool solver_exists(const char *solver)
{
    return (among(solver, "greedy lookahead mip exact online") && !strchr(solver, ' ')) ||
           starts_with(solver, "only:");
}

static bool run_solver(const struct problem *problem, const char *solver,
                       struct solver_options options, struct solution *solution,
                       struct error *error)
{
    if (same(solver, "exact")) {
        solve_exact(problem, options, solution);
    } else if (same(solver, "mip")) {
        solve_greedy(problem, -1, solution); /* in case the time runs out */
        if (!solve_mip(problem, options, solution, error))
            return false;
    } else if (same(solver, "greedy")) {
        solve_greedy(problem, -1, solution);
    } else if (same(solver, "lookahead")) {
        solve_lookahead(problem, solution);
    } else if (same(solver, "online")) {
        if (problem->devices > MOST_PLACES)
            return fail(error, "the online policy takes at most %d devices", MOST_PLACES);
        solve_online(problem, solution);
    } else {
        const char *name = solver + strlen("only:");
        int device = names_find(&problem->profile->device_names, name);
        if (device < 0)
            return fail(error, "the profile has no device \"%s\"", name);
        if (!copies_has(problem->allowed, device))
            return fail(error, "\"%s\" draws more than the power cap allows", name);
        solve_greedy(problem, device, solution);
    }
    return true;
}

bool solve(struct arena *arena, const struct problem *problem, const char *solver,
           struct solver_options options, struct solution *solution, struct error *error)
{
    *solution = (struct solution){ .arena = arena, .cost = INFINITY };
    if (problem->objective >= OBJECTIVE_EDP)
        return solve_product(problem, solver, options, solution, error);
    for (size_t i = 0; i < problem->profile->launch_count; i++)
        solution->lower_bound += cheapest_run(problem, i);
    if (!run_solver(problem, solver, options, solution, error))
        return false;
    if (!solution->devices && solution->lower_bound == INFINITY)
        return fail(error, "no mapping fits the devices' memory");
    if (!solution->devices)
        return fail(error, "%s finds no mapping that fits the devices' memory", solver);
    if (!solution_is_optimal(solution))
        return true;
    if (among(solver, "exact mip") && problem->profile->launch_count <= MOST_TIED_LAUNCHES)
        search_states(problem, EFFORT_FOR_TIES, solution);
    solution->lower_bound = solution->cost;
    return true;
}
