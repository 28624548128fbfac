/* The two algorithms of Albayrak's thesis (2013), sections 3.3 and 3.4. Ties go to the first
 * device. */
#include "plan/solve.h"

#include <math.h>

/* Look-ahead is quadratic. It looks less far than the end only if it would take more steps than
 * this. */
static const double MOST_LOOKAHEAD_STEPS = 3e8;
static const double LEAST_HORIZON = 16;

double step_greedily(const struct problem *problem, state now, size_t launch, copies among,
                     uint8_t *chosen)
{
    double least = INFINITY;
    *chosen = 0;
    each_device (device, among) {
        double cost = step_cost(problem, now, launch, device);
        if (cost < least) {
            least = cost;
            *chosen = (uint8_t)device;
        }
    }
    step_take(problem, now, launch, *chosen);
    return least;
}

void solve_greedy(const struct problem *problem, int preferred, struct solution *solution)
{
    state now = state_new(solution->arena, problem);
    mapping devices = mapping_new(problem, solution);
    for (size_t i = 0; i < problem->profile->launch_count; i++) {
        copies possible = launch_devices(problem, i);
        bool forced = preferred >= 0 && copies_has(possible, preferred);
        if (step_greedily(problem, now, i, forced ? copies_only(preferred) : possible,
                          &devices[i]) == INFINITY)
            return;
    }
    solution_offer(problem, solution, devices);
}

/* One imagined future for each device that the launch could take. */
struct future {
    state now;
    int device;
    double cost;
};

/* Futures that have reached the same state cost the same from there on, so the dearer can go. Under
 * memory limits that also holds for failing. */
static int drop_beaten(const struct problem *problem, struct future *futures, int count)
{
    int kept = 0;
    for (int i = 0; i < count; i++) {
        bool beaten = futures[i].cost == INFINITY;
        for (int j = 0; j < count && !beaten; j++)
            beaten =
                (futures[j].cost < futures[i].cost ||
                 (futures[j].cost == futures[i].cost && futures[j].device < futures[i].device)) &&
                memcmp(futures[i].now, futures[j].now, problem->state_words * sizeof(copies)) == 0;
        if (!beaten) {
            struct future spare = futures[kept];
            futures[kept++] = futures[i];
            futures[i] = spare;
        }
    }
    return kept;
}

/* -1 if greedy steps lead nowhere from any device. */
static int best_future(const struct problem *problem, state now, size_t launch, size_t end,
                       struct future *futures)
{
    int count = 0;
    each_device (device, launch_devices(problem, launch)) {
        struct future *future = &futures[count];
        future->device = device;
        future->cost = step_cost(problem, now, launch, device);
        memcpy(future->now, now, problem->state_words * sizeof *now);
        step_take(problem, future->now, launch, device);
        count += future->cost < INFINITY;
    }
    for (size_t i = launch + 1; i < end && count > 1; i++) {
        uint8_t ignored;
        for (int f = 0; f < count; f++)
            futures[f].cost +=
                step_greedily(problem, futures[f].now, i, launch_devices(problem, i), &ignored);
        count = drop_beaten(problem, futures, count);
    }
    int best = 0;
    for (int f = 1; f < count; f++)
        best = futures[f].cost < futures[best].cost ? f : best;
    return count ? futures[best].device : -1;
}

static double affordable_horizon(const struct problem *problem)
{
    double steps_for_each = (double)problem->profile->launch_count * problem->devices *
                            problem->devices * (1 + (double)problem->state_words / WORDS_PER_STEP);
    return MOST_LOOKAHEAD_STEPS / MAX(steps_for_each, 1);
}

static void look_ahead(const struct problem *problem, size_t horizon, struct solution *solution)
{
    size_t launches = problem->profile->launch_count;
    struct future *futures =
        arena_allocate(solution->arena, (size_t)problem->devices * sizeof *futures);
    for (int d = 0; d < problem->devices; d++)
        futures[d].now = state_new(solution->arena, problem);
    state now = state_new(solution->arena, problem);
    mapping devices = mapping_new(problem, solution);
    for (size_t i = 0; i < launches; i++) {
        int best = best_future(problem, now, i, MIN(launches, i + 1 + horizon), futures);
        if (step_greedily(problem, now, i,
                          best < 0 ? launch_devices(problem, i) : copies_only(best),
                          &devices[i]) == INFINITY)
            return;
    }
    solution_offer(problem, solution, devices);
}

void solve_lookahead(const struct problem *problem, struct solution *solution)
{
    look_ahead(problem, (size_t)fmax(LEAST_HORIZON, affordable_horizon(problem)), solution);
}

void look_ahead_briefly(const struct problem *problem, double effort, struct solution *solution)
{
    double horizon = effort * affordable_horizon(problem);
    if (horizon >= LEAST_HORIZON)
        look_ahead(problem, (size_t)horizon, solution);
}
