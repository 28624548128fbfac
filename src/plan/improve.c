/* Better mappings for problems that are too large to solve exactly. None of this gives a bound. */
#include "plan/solve.h"

#include <math.h>

/* Each of these stands for a second or two. */
static const double EFFORT_FOR_START_UPS = 0.25, EFFORT_FOR_LOOKAHEAD = 0.15,
                    MOST_MOVED_STEPS = 1.5e7;
/* A program's loop shows in this many launches, which are quick to cost again and again. */
enum { SAMPLE_LAUNCHES = 2000 };

/* Returns the true cost of the mapping that it finds. */
static double search_prepaid(const struct problem *problem, copies prepaid, double effort,
                             struct solution *solution)
{
    struct problem eased = *problem;
    eased.prepaid = prepaid;
    struct solution found = { .arena = solution->arena, .cost = INFINITY };
    search_states(&eased, effort, &found);
    if (!found.devices)
        solve_greedy(&eased, -1, &found);
    if (!found.devices)
        return INFINITY;
    solution_offer(problem, solution, found.devices);
    return mapping_cost(problem, found.devices);
}

/* A search that keeps the cheapest states drops those that have paid for a start-up before it can
 * pay back. So all devices start for nothing, and then each in turn has to be worth its price. */
static void choose_start_ups(const struct problem *problem, struct solution *solution)
{
    copies priced = 0;
    for (int device = 0; device < problem->devices; device++)
        priced |= startup_cost(problem, device) > 0 ? copies_only(device) : 0;
    if (!priced)
        return;
    double effort = EFFORT_FOR_START_UPS / (__builtin_popcountll(priced) + 1);
    double least = search_prepaid(problem, priced, effort, solution);
    copies prepaid = priced;
    each_device (device, priced) {
        double cost = search_prepaid(problem, prepaid & ~copies_only(device), effort, solution);
        prepaid &= cost < least ? ~copies_only(device) : prepaid;
        least = MIN(least, cost);
    }
    if (prepaid)
        search_prepaid(problem, prepaid, EFFORT_FOR_START_UPS, solution);
}

/* Returns whether it helped. `trial` is left for the next move to overwrite. */
static bool move_kernel(const struct problem *problem, int kernel, int device, mapping trial,
                        struct solution *solution)
{
    const struct profile *profile = problem->profile;
    for (size_t i = 0; i < profile->launch_count; i++) {
        bool moves =
            profile->launches[i].kernel == kernel && copies_has(launch_devices(problem, i), device);
        trial[i] = moves ? (uint8_t)device : solution->devices[i];
    }
    if (memcmp(trial, solution->devices, profile->launch_count) == 0)
        return false;
    double cost = mapping_cost(problem, trial);
    if (cost >= solution->cost * (1 - TIE))
        return false;
    memcpy(solution->devices, trial, profile->launch_count);
    solution->cost = cost;
    return true;
}

/* Moves whole kernels for as long as that helps. It finds the lasting arrangements of a loop's data
 * that a search launch by launch gives up before they pay. */
static void move_kernels(const struct problem *problem, struct solution *solution)
{
    const struct profile *profile = problem->profile;
    double words = problem->limited ? (double)profile->buffers.count : 0;
    double steps = 0,
           steps_for_each = (double)profile->launch_count * (1 + words / WORDS_PER_STEP) +
                            (double)problem->state_words;
    mapping trial = mapping_new(problem, solution);
    for (bool moved = true; moved;) {
        moved = false;
        for (int kernel = 0; kernel < profile->kernel_names.list.count; kernel++)
            for (int device = 0; device < problem->devices; device++) {
                steps += steps_for_each;
                if (steps > MOST_MOVED_STEPS)
                    return;
                moved |= move_kernel(problem, kernel, device, trial, solution);
            }
    }
}

/* The best mapping so far, with each kernel where most of its first `count` launches are in
 * `model`. */
static mapping by_majority(const struct problem *problem, const uint8_t *model, size_t count,
                           const struct solution *solution)
{
    const struct profile *profile = problem->profile;
    struct arena arena = { 0 };
    size_t devices = (size_t)problem->devices;
    int *votes =
        arena_allocate(&arena, (size_t)profile->kernel_names.list.count * devices * sizeof *votes);
    for (size_t i = 0; i < count; i++)
        votes[(size_t)profile->launches[i].kernel * devices + model[i]]++;
    mapping chosen =
        memcpy(mapping_new(problem, solution), solution->devices, profile->launch_count);
    for (size_t i = 0; i < profile->launch_count; i++) {
        const int *own = votes + (size_t)profile->launches[i].kernel * devices;
        each_device (device, launch_devices(problem, i))
            chosen[i] = own[device] > own[chosen[i]] ? (uint8_t)device : chosen[i];
    }
    arena_free(&arena);
    return chosen;
}

/* Start-ups are not weighed again, since the sample is too short to repay them. */
static void move_kernels_in_sample(const struct problem *problem, struct solution *solution)
{
    size_t launches = problem->profile->launch_count;
    struct profile *beginning =
        arena_duplicate(solution->arena, problem->profile, sizeof *beginning);
    beginning->launch_count = MIN(launches, (size_t)SAMPLE_LAUNCHES);
    struct problem sample = *problem;
    sample.profile = beginning;
    for (size_t i = 0; i < launches; i++)
        sample.prepaid |= copies_only(solution->devices[i]);
    struct solution found = { .arena = solution->arena,
                              .devices =
                                  by_majority(problem, solution->devices, launches, solution) };
    found.cost = mapping_cost(&sample, found.devices);
    move_kernels(&sample, &found);
    solution_offer(problem, solution,
                   by_majority(problem, found.devices, beginning->launch_count, solution));
}

void improve(const struct problem *problem, struct solution *solution)
{
    choose_start_ups(problem, solution);
    look_ahead_briefly(problem, EFFORT_FOR_LOOKAHEAD, solution);
    if (problem->devices <= MOST_PLACES)
        solve_online(problem, solution);
    if (!solution->devices)
        return;
    move_kernels_in_sample(problem, solution);
    move_kernels(problem, solution);
}
