/* Least energy times a power of time, which is no sum over launches.
 *
 * Among the mappings' points (time, energy), such a product is least at a corner of their lower
 * convex hull, and each corner is the best mapping for some weighted sum of the two. So a solver
 * for sums walks the hull, after Aneja and Nair, and leaves out stretches that cannot beat the
 * best. */
#include "plan/solve.h"

#include <math.h>

/* A solver's answer for one pair of weights. */
struct point {
    double time_weight, energy_weight;
    double cost, bound; /* in those weights */
    double seconds, energy;
};

struct walk {
    const struct problem *problem;
    const char *solver;
    struct solver_options options;
    struct solution *solution;
    struct error *error;
    struct point points[MOST_PRODUCT_SOLVES];
    int count;
    bool proven; /* every answer so far, and no stretch was left for lack of solves */
};

static double product(const struct walk *w, double seconds, double energy)
{
    return objective_value(w->problem->objective, MAX(seconds, 0), MAX(energy, 0));
}

/* NULL if there is no mapping. */
static const struct point *probe(struct walk *w, double time_weight, double energy_weight)
{
    struct arena scratch = { 0 };
    struct solution found;
    struct point *point = &w->points[w->count];
    const struct problem *blend = problem_blend(&scratch, w->problem, time_weight, energy_weight);
    bool solved = solve(&scratch, blend, w->solver, w->options, &found, w->error);
    w->proven &= solution_is_optimal(&found);
    if (solved) {
        *point =
            (struct point){ time_weight, energy_weight, found.cost, .bound = found.lower_bound };
        mapping_totals(w->problem, blend, found.devices, &point->seconds, &point->energy);
        w->count++;
        double value = product(w, point->seconds, point->energy);
        if (value < w->solution->cost * (1 - TIE)) {
            w->solution->cost = value;
            w->solution->devices = memcpy(mapping_new(w->problem, w->solution), found.devices,
                                          w->problem->profile->launch_count);
        }
    }
    arena_free(&scratch);
    return solved ? point : NULL;
}

/* Where two points' weighted sums are `a_sum` and `b_sum`. False if their lines are parallel. */
static bool meet(const struct point *a, double a_sum, const struct point *b, double b_sum,
                 double *seconds, double *energy)
{
    double skew = a->time_weight * b->energy_weight - b->time_weight * a->energy_weight;
    if (skew == 0)
        return false;
    *seconds = (a_sum * b->energy_weight - b_sum * a->energy_weight) / skew;
    *energy = (b_sum * a->time_weight - a_sum * b->time_weight) / skew;
    return true;
}

/* Corners between the two lie in the triangle of their lines and their chord. */
static void explore(struct walk *w, const struct point *fast, const struct point *thrifty)
{
    double seconds, energy;
    double time_weight = fast->energy - thrifty->energy;
    double energy_weight = thrifty->seconds - fast->seconds;
    if (time_weight <= 0 || energy_weight <= 0 ||
        !meet(fast, fast->cost, thrifty, thrifty->cost, &seconds, &energy) ||
        product(w, seconds, energy) >= w->solution->cost * (1 - TIE))
        return;
    if (w->count == MOST_PRODUCT_SOLVES) {
        w->proven = false;
        return;
    }
    double chord = time_weight * fast->seconds + energy_weight * fast->energy;
    const struct point *between = probe(w, time_weight / chord, energy_weight / chord);
    if (between && between->cost < 1 - TIE) {
        explore(w, fast, between);
        explore(w, between, thrifty);
    }
}

/* Every mapping lies above all the proven lines, so the least product is at one of
 * their corners. */
static double lower_bound(const struct walk *w)
{
    const struct point *end = w->points + w->count;
    double least = w->solution->cost, seconds, energy;
    for (const struct point *a = w->points; a < end; a++)
        for (const struct point *b = w->points; b < a; b++) {
            bool above = meet(a, a->bound, b, b->bound, &seconds, &energy);
            for (const struct point *c = w->points; above && c < end; c++)
                above =
                    c == a || c == b ||
                    c->time_weight * seconds + c->energy_weight * energy >= c->bound * (1 - 1e-6);
            least = above ? MIN(least, product(w, seconds, energy)) : least;
        }
    return least;
}

bool solve_product(const struct problem *problem, const char *solver, struct solver_options options,
                   struct solution *solution, struct error *error)
{
    struct walk w = { problem, solver, options, solution, error, .proven = true };
    const struct point *fast = probe(&w, 1, 0);
    const struct point *thrifty = probe(&w, 0, 1);
    if (fast && thrifty) {
        explore(&w, fast, thrifty);
        solution->lower_bound = w.proven ? solution->cost : lower_bound(&w);
    }
    if (w.count && !solution->devices)
        return fail(error, "with that exponent or scale, costs are too large to compute");
    return solution->devices;
}
