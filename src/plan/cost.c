/* The cost rules. */
#include "plan/cost.h"

#include <math.h>

/* Keeps every cost finite, given the bounds on a profile's amounts. */
static const double HIGHEST_RATE = 1e150;

static double startup_watts(const struct profile_device *device)
{
    bool own = device->startup_s > 0 && device->startup_watts != ABSENT;
    return own ? device->startup_watts : device->watts;
}

static bool set_rates(struct problem *problem, struct terms terms, struct error *error)
{
    const struct profile *profile = problem->profile;
    double idle[MOST_PROFILE_DEVICES] = { 0 }, all_idle = 0;
    bool computable = true, energy = terms.goal.objective != OBJECTIVE_TIME;
    for (int d = 0; (energy || terms.goal.capped) && d < problem->devices; d++) {
        if (profile->devices[d].watts == ABSENT)
            return fail(error, "the device \"%s\" has no \"watts\", which %s needs",
                        profile->device_names.list.items[d],
                        energy ? "this objective" : "a power cap");
        idle[d] = profile->devices[d].idle_watts > 0
                      ? pow(profile->devices[d].idle_watts, terms.power_exponent)
                      : 0;
        all_idle += idle[d];
    }
    for (int d = 0; d < problem->devices; d++) {
        const struct profile_device *device = &profile->devices[d];
        double others = all_idle - idle[d];
        problem->run_rate[d] = energy ? pow(device->watts, terms.power_exponent) + others : 1;
        problem->startup_rate[d] =
            energy ? pow(startup_watts(device), terms.power_exponent) + others : 1;
        computable &= MAX(problem->run_rate[d], problem->startup_rate[d]) < HIGHEST_RATE;
        for (int to = 0; to < problem->devices; to++) {
            double rate =
                energy ? pow(profile->links[d][to].watts, terms.power_exponent) + all_idle : 1;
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
    return possible & problem->allowed;
}

/* While it starts or runs a launch, and the others idle. */
static double machine_watts(const struct problem *problem, int device)
{
    const struct profile_device *all = problem->profile->devices;
    double watts = 0;
    for (int d = 0; d < problem->devices; d++)
        watts += d == device ? MAX(all[d].watts, startup_watts(&all[d])) : all[d].idle_watts;
    return watts;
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

static bool apply_cap(struct problem *problem, double cap_watts, struct error *error)
{
    double watts[MOST_PROFILE_DEVICES], needed_watts = 0;
    size_t neediest = 0;
    for (int d = 0; d < problem->devices; d++)
        watts[d] = machine_watts(problem, d);
    for (size_t i = 0; i < problem->profile->launch_count; i++) {
        double least_watts = INFINITY;
        each_device (device, launch_devices(problem, i))
            least_watts = MIN(least_watts, watts[device]);
        neediest = least_watts > needed_watts ? i : neediest;
        needed_watts = MAX(needed_watts, least_watts);
    }
    cap_watts *= 1 + 1e-12; /* a sum of decimals may be a rounding error above it */
    for (int d = 0; d < problem->devices; d++)
        problem->allowed &= watts[d] > cap_watts ? ~copies_only(d) : ~(copies)0;
    for (int i = 0; problem->per_kernel && i < problem->profile->kernel_names.list.count; i++)
        problem->kernel_devices[i] &= problem->allowed;
    return needed_watts <= cap_watts ||
           fail(error, "no mapping runs within %g W; the least possible is %.12g W, for \"%s\"",
                cap_watts, needed_watts, kernel_name(problem->profile, neediest));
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
    problem->objective = terms.goal.objective;
    problem->transfer_scale = terms.transfer_scale;
    problem->allowed = ~(copies)0;
    problem->state_words = (size_t)profile->buffers.count + 1 +
                           (size_t)(terms.per_kernel ? profile->kernel_names.list.count : 0);
    bool valid = set_rates(problem, terms, error) && homes_fit(problem, error) &&
                 (!terms.per_kernel || set_kernel_devices(arena, problem, error)) &&
                 (!terms.goal.capped || apply_cap(problem, terms.goal.cap_watts, error));
    return valid ? problem : NULL;
}

struct problem *problem_blend(struct arena *arena, const struct problem *product,
                              double time_weight, double energy_weight)
{
    struct problem *blend = arena_duplicate(arena, product, sizeof *product);
    blend->objective = OBJECTIVE_ENERGY;
    for (int d = 0; d < blend->devices; d++) {
        blend->run_rate[d] = time_weight + energy_weight * product->run_rate[d];
        blend->startup_rate[d] = time_weight + energy_weight * product->startup_rate[d];
        for (int to = 0; to < blend->devices; to++)
            blend->copy_rate[d][to] =
                time_weight * product->transfer_scale + energy_weight * product->copy_rate[d][to];
    }
    return blend;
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

int cheapest_source(const struct problem *problem, int buffer, copies valid, int to)
{
    int best = copies_source(valid);
    each_device (from, valid)
        if (copy_cost(problem, buffer, from, to) < copy_cost(problem, buffer, best, to))
            best = from;
    return best;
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
    return problem->profile->devices[device].startup_s * problem->startup_rate[device];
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
                        : launch_seconds(problem->profile, launch)[device] != ABSENT &&
                              copies_has(problem->allowed, device);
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

void mapping_totals(const struct problem *product, const struct problem *blend,
                    const uint8_t *devices, double *seconds, double *energy)
{
    struct arena arena = { 0 };
    const struct problem *time = problem_blend(&arena, product, 1, 0);
    state now = state_new(&arena, time);
    *seconds = *energy = 0;
    for (size_t i = 0; i < product->profile->launch_count; i++) {
        int to = devices[i];
        bool starts = !copies_has(*state_started(time, now), to);
        *seconds += run_cost(time, i, to) + (starts ? startup_cost(time, to) : 0);
        *energy += run_cost(product, i, to) + (starts ? startup_cost(product, to) : 0);
        each_use (use, product->profile, i) {
            if (!use->reads || copies_has(now[use->buffer], to))
                continue;
            int from = cheapest_source(blend, use->buffer, now[use->buffer], to);
            *seconds += copy_cost(time, use->buffer, from, to);
            *energy += copy_cost(product, use->buffer, from, to);
        }
        step_take(time, now, i, to);
    }
    arena_free(&arena);
}
