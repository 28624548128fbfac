/* The cost rules. */
#include "plan/cost.h"

#include <math.h>

/* Keeps every cost finite, given the bounds on a profile's amounts. */
static const double HIGHEST_RATE = 1e150;

static bool set_rates(struct problem *problem, struct terms terms, struct error *error)
{
    const struct profile *profile = problem->profile;
    double idle[MOST_PROFILE_DEVICES] = { 0 }, all_idle = 0;
    bool computable = true;
    for (int d = 0; terms.energy && d < problem->devices; d++) {
        if (profile->devices[d].watts == ABSENT)
            return fail(error,
                        "the device \"%s\" has no \"watts\", which the energy objective needs",
                        profile->device_names.list.items[d]);
        idle[d] = profile->devices[d].idle_watts > 0
                      ? pow(profile->devices[d].idle_watts, terms.power_exponent)
                      : 0;
        all_idle += idle[d];
    }
    for (int d = 0; d < problem->devices; d++) {
        problem->run_rate[d] =
            terms.energy ? pow(profile->devices[d].watts, terms.power_exponent) + all_idle - idle[d]
                         : 1;
        computable &= problem->run_rate[d] < HIGHEST_RATE;
        for (int to = 0; to < problem->devices; to++) {
            double rate = terms.energy
                              ? pow(profile->links[d][to].watts, terms.power_exponent) + all_idle
                              : 1;
            problem->copy_rate[d][to] = rate * terms.transfer_scale;
            computable &= problem->copy_rate[d][to] < HIGHEST_RATE;
        }
    }
    return computable || fail(error, "with that exponent or scale, costs are too large to compute");
}

static copies own_devices(const struct problem *problem, size_t launch)
{
    const double *seconds = launch_seconds(problem->profile, launch);
    copies possible = 0;
    for (int d = 0; d < problem->devices; d++)
        possible |= seconds[d] != ABSENT ? copies_only(d) : 0;
    return possible;
}

static bool set_kernel_devices(struct arena *arena, struct problem *problem, struct error *error)
{
    const struct profile *profile = problem->profile;
    size_t bytes = (size_t)profile->kernel_names.list.count * sizeof(copies);
    problem->kernel_devices = memset(arena_allocate(arena, bytes), 0xff, bytes);
    for (size_t i = 0; i < profile->launch_count; i++)
        if (!(problem->kernel_devices[profile->launches[i].kernel] &= own_devices(problem, i)))
            return fail(error, "no one device can run all launches of \"%s\"",
                        kernel_name(profile, i));
    return true;
}

static bool homes_fit(struct problem *problem, struct error *error)
{
    const struct profile *profile = problem->profile;
    double held[MOST_PROFILE_DEVICES] = { 0 }, all = 0;
    vec_each (buffer, profile->buffers) {
        held[buffer.home] += buffer.bytes;
        all += buffer.bytes;
    }
    for (int d = 0; d < problem->devices; d++) {
        double room = profile->devices[d].memory_bytes;
        problem->limited |= room != ABSENT && all > room ? copies_only(d) : 0;
        if (room != ABSENT && held[d] > room)
            return fail(error,
                        "the buffers that start on \"%s\" take %.0f bytes, but its memory is %.0f",
                        profile->device_names.list.items[d], held[d], room);
    }
    return true;
}

struct problem *problem_new(struct arena *arena, const struct profile *profile, struct terms terms,
                            struct error *error)
{
    struct problem *problem = arena_allocate(arena, sizeof *problem);
    problem->profile = profile;
    problem->devices = device_count(profile);
    problem->per_kernel = terms.per_kernel;
    problem->state_words = (size_t)profile->buffers.count + 1 +
                           (size_t)(terms.per_kernel ? profile->kernel_names.list.count : 0);
    bool valid = set_rates(problem, terms, error) && homes_fit(problem, error) &&
                 (!terms.per_kernel || set_kernel_devices(arena, problem, error));
    return valid ? problem : NULL;
}

copies launch_devices(const struct problem *problem, size_t launch)
{
    if (problem->per_kernel)
        return problem->kernel_devices[problem->profile->launches[launch].kernel];
    return own_devices(problem, launch);
}

double run_cost(const struct problem *problem, size_t launch, int device)
{
    return launch_seconds(problem->profile, launch)[device] * problem->run_rate[device];
}

double cheapest_run(const struct problem *problem, size_t launch)
{
    double least = INFINITY;
    each_device (device, launch_devices(problem, launch))
        least = MIN(least, run_cost(problem, launch, device));
    return least;
}

double copy_cost(const struct problem *problem, int buffer, int from, int to)
{
    const struct profile_link *link = &problem->profile->links[from][to];
    double bytes = problem->profile->buffers.items[buffer].bytes;
    return (link->latency_s + (link->bytes_per_s > 0 ? bytes / link->bytes_per_s : 0)) *
           problem->copy_rate[from][to];
}

double fetch_cost(const struct problem *problem, int buffer, copies valid, int to)
{
    if (copies_has(valid, to))
        return 0;
    double least = INFINITY;
    each_device (from, valid)
        least = MIN(least, copy_cost(problem, buffer, from, to));
    return least;
}

double startup_cost(const struct problem *problem, int device)
{
    if (copies_has(problem->prepaid, device))
        return 0;
    return problem->profile->devices[device].startup_s * problem->run_rate[device];
}

static copies *state_started(const struct problem *problem, state now)
{
    return &now[problem->profile->buffers.count];
}

copies *state_kernel(const struct problem *problem, state now, size_t launch)
{
    return state_started(problem, now) + 1 + problem->profile->launches[launch].kernel;
}

state state_new(struct arena *arena, const struct problem *problem)
{
    state now = arena_allocate(arena, problem->state_words * sizeof *now);
    vec_each (buffer, problem->profile->buffers)
        now[buffer_at] = copies_only(buffer.home);
    for (int d = 0; d < problem->devices; d++)
        *state_started(problem, now) |= startup_cost(problem, d) == 0 ? copies_only(d) : 0;
    return now;
}

/* Only the device of a launch gains buffers. */
static bool fits(const struct problem *problem, state now, size_t launch, int device)
{
    const struct profile *profile = problem->profile;
    double room = profile->devices[device].memory_bytes, held = 0;
    if (!copies_has(problem->limited, device))
        return true;
    each_use (use, profile, launch)
        held +=
            copies_has(now[use->buffer], device) ? 0 : profile->buffers.items[use->buffer].bytes;
    if (held == 0)
        return true;
    vec_each (buffer, profile->buffers)
        held += copies_has(now[buffer_at], device) ? buffer.bytes : 0;
    return held <= room;
}

double step_cost(const struct problem *problem, state now, size_t launch, int device)
{
    copies placed = problem->per_kernel ? *state_kernel(problem, now, launch) : 0;
    bool possible = problem->per_kernel
                        ? copies_has(placed ? placed : launch_devices(problem, launch), device)
                        : launch_seconds(problem->profile, launch)[device] != ABSENT;
    if (!possible || !fits(problem, now, launch, device))
        return INFINITY;
    double cost = run_cost(problem, launch, device);
    each_use (use, problem->profile, launch)
        cost += use->reads ? fetch_cost(problem, use->buffer, now[use->buffer], device) : 0;
    return cost +
           (copies_has(*state_started(problem, now), device) ? 0 : startup_cost(problem, device));
}

void step_take(const struct problem *problem, state now, size_t launch, int device)
{
    each_use (use, problem->profile, launch)
        now[use->buffer] = copies_after(now[use->buffer], device, use->writes);
    *state_started(problem, now) |= copies_only(device);
    if (problem->per_kernel)
        *state_kernel(problem, now, launch) = copies_only(device);
}

double mapping_cost(const struct problem *problem, mapping devices)
{
    struct arena arena = { 0 };
    state now = state_new(&arena, problem);
    double cost = 0;
    for (size_t i = 0; i < problem->profile->launch_count && cost < INFINITY; i++) {
        cost += step_cost(problem, now, i, devices[i]);
        step_take(problem, now, i, devices[i]);
    }
    arena_free(&arena);
    return cost;
}
