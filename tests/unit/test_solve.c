/* The solvers against brute force, which has cost rules of its own. MIP_PROGRAM names
 * the helper. */
#include "check.h"
#include "plan/solve.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_DEVICES = 4, MOST_BUFFERS = 5, MOST_KERNELS = 4, MOST_STEPS = 400 };

struct sizes {
    int devices, launches;
    bool extras; /* start-up, memory limits and idle power */
};

static struct profile *random_profile(uint64_t *seed, struct sizes sizes)
{
    static const char *const names[] = { "a", "b", "c", "d", "e" };
    struct profile *profile = profile_new();
    int buffers = (int)draw(seed, 1, MOST_BUFFERS);
    for (int d = 0; d < sizes.devices; d++) {
        bool limited = sizes.extras && d > 0 && draw(seed, 0, 1);
        profile_add_device(
            profile, names[d],
            (struct profile_device){
                .watts = (double)draw(seed, 1, 9),
                .idle_watts = sizes.extras ? (double)draw(seed, 0, 2) : 0,
                .startup_s = sizes.extras && draw(seed, 0, 1) ? (double)draw(seed, 0, 20) : 0,
                .startup_watts =
                    sizes.extras && draw(seed, 0, 1) ? (double)draw(seed, 0, 9) : ABSENT,
                .memory_bytes = limited ? (double)draw(seed, 5, 20) : ABSENT });
        for (int to = 0; to < sizes.devices; to++)
            profile->links[d][to] =
                (struct profile_link){ 0.3 * (double)draw(seed, 0, 9), (double)draw(seed, 0, 3),
                                       (double)draw(seed, 0, 5) };
    }
    for (int b = 0; b < buffers; b++) {
        int home = (int)draw(seed, 0, sizes.devices - 1);
        names_add(&profile->arena, &profile->buffer_names, names[b]);
        vec_push(
            &profile->arena, &profile->buffers,
            (struct profile_buffer){ (double)draw(seed, 1, 9),
                                     profile->devices[home].memory_bytes == ABSENT ? home : 0 });
    }
    for (int i = 0; i < sizes.launches; i++) {
        profile_add_launch(profile, names[draw(seed, 0, MOST_KERNELS - 1)]);
        long pinned = draw(seed, 0, 4) == 0 ? draw(seed, 0, sizes.devices - 1) : -1;
        for (int d = 0; d < sizes.devices; d++)
            if (pinned < 0 || pinned == d)
                launch_seconds(profile, (size_t)i)[d] = 0.7 * (double)draw(seed, 0, 12);
        for (int b = 0; b < buffers; b++) {
            long mode = draw(seed, 0, 6);
            if (mode < 4)
                profile_add_use(profile, (struct use){ b, mode != 3, mode >= 2 });
        }
    }
    return profile;
}

static double drawn_watts(const struct profile *p, int running, double watts)
{
    for (int d = 0; d < device_count(p); d++)
        watts += d == running ? 0 : p->devices[d].idle_watts;
    return watts;
}

/* `running` is -1 during a copy. */
static double charge(const struct profile *p, struct terms terms, double seconds, double watts,
                     int running)
{
    double rate = pow(watts, terms.power_exponent);
    for (int d = 0; d < device_count(p); d++)
        rate += d == running ? 0 : pow(p->devices[d].idle_watts, terms.power_exponent);
    bool over = running >= 0 && drawn_watts(p, running, watts) > goal_cap_watts(terms.goal);
    return over ? INFINITY : terms.goal.objective == OBJECTIVE_TIME ? seconds : seconds * rate;
}

static double cheapest_copy(const struct profile *p, struct terms terms, int buffer,
                            const bool *valid, int to)
{
    double least = INFINITY;
    for (int from = 0; from < device_count(p); from++) {
        struct profile_link link = p->links[from][to];
        double seconds =
            link.latency_s +
            (link.bytes_per_s > 0 ? p->buffers.items[buffer].bytes / link.bytes_per_s : 0);
        if (valid[from])
            least = fmin(
                least,
                from == to ? 0 : charge(p, terms, terms.transfer_scale * seconds, link.watts, -1));
    }
    return least;
}

static double reference_sum(const struct profile *p, struct terms terms, const uint8_t *devices)
{
    bool valid[MOST_BUFFERS][MOST_DEVICES] = { 0 }, used[MOST_DEVICES] = { 0 };
    int placed[MOST_KERNELS] = { -1, -1, -1, -1 };
    double cost = 0;
    vec_each (buffer, p->buffers)
        valid[buffer_at][buffer.home] = true;
    for (size_t i = 0; i < p->launch_count; i++) {
        int d = devices[i], *before = &placed[p->launches[i].kernel];
        if (launch_seconds(p, i)[d] == ABSENT || (terms.per_kernel && *before >= 0 && *before != d))
            return INFINITY;
        *before = d;
        struct profile_device own = p->devices[d];
        cost += charge(p, terms, launch_seconds(p, i)[d], own.watts, d);
        if (!used[d] && own.startup_s > 0)
            cost += charge(p, terms, own.startup_s,
                           own.startup_watts == ABSENT ? own.watts : own.startup_watts, d);
        used[d] = true;
        each_use (use, p, i) {
            cost += use->reads ? cheapest_copy(p, terms, use->buffer, valid[use->buffer], d) : 0;
            if (use->writes)
                memset(valid[use->buffer], 0, sizeof valid[0]);
            valid[use->buffer][d] = true;
        }
        double held = 0;
        vec_each (buffer, p->buffers)
            held += valid[buffer_at][d] ? buffer.bytes : 0;
        if (p->devices[d].memory_bytes != ABSENT && held > p->devices[d].memory_bytes)
            return INFINITY;
    }
    return cost;
}

static double reference_cost(const struct profile *p, struct terms terms, const uint8_t *devices)
{
    enum objective objective = terms.goal.objective;
    double cost = reference_sum(p, terms, devices);
    if (objective < OBJECTIVE_EDP || cost == INFINITY)
        return cost;
    terms.goal.objective = OBJECTIVE_TIME;
    return cost * pow(reference_sum(p, terms, devices), objective == OBJECTIVE_EDP ? 1 : 2);
}

static double brute_force(const struct profile *p, struct terms terms)
{
    uint8_t devices[MOST_STEPS] = { 0 };
    double least = INFINITY;
    for (size_t carry = 0; carry < p->launch_count;) {
        least = fmin(least, reference_cost(p, terms, devices));
        for (carry = 0; carry < p->launch_count && ++devices[carry] == device_count(p); carry++)
            devices[carry] = 0;
    }
    return least;
}

static void check_solver(const struct profile *profile, struct terms terms, const char *solver,
                         double optimum)
{
    struct arena arena = { 0 };
    struct error error;
    struct solution solution;
    bool proves = same(solver, "exact") || same(solver, "mip");
    struct solver_options options = { .time_limit_s = 60,
                                      .mip_program = same(solver, "mip") ? MIP_PROGRAM : NULL };
    const struct problem *problem = problem_new(&arena, profile, terms, &error);
    if (problem && solve(&arena, problem, solver, options, &solution, &error)) {
        double rounding = fmax(1e-7, 1e-12 * solution.cost);
        assert_near(solution.cost, reference_cost(profile, terms, solution.devices), rounding);
        assert_true(solution.lower_bound <= optimum + rounding &&
                    optimum <= solution.cost + rounding);
        assert_true(solution_is_optimal(&solution) || !proves);
    } else if (proves) {
        assert_true(optimum == INFINITY);
        assert_true(strstr(error.message, problem ? "no mapping fits" : "no one device") ||
                    (terms.goal.capped && strstr(error.message, "the least possible is")));
    }
    arena_free(&arena);
}

static struct terms random_terms(uint64_t *seed)
{
    return (struct terms){ .goal.objective = (enum objective)draw(seed, 0, 1),
                           .power_exponent = (double)draw(seed, 1, 2),
                           .transfer_scale = 0.5 * (double)draw(seed, 0, 6),
                           .per_kernel = draw(seed, 0, 4) == 0 };
}

static const char *const solvers[] = { "exact", "greedy", "lookahead", "online", "only:a", "mip" };

TEST(exact_and_mip_equal_brute_force_and_the_others_are_allowed)
{
    for (uint64_t start = 0; start < 1500; start++) {
        uint64_t seed = start;
        int devices = (int)draw(&seed, 1, MOST_DEVICES);
        struct sizes sizes = { devices, (int)draw(&seed, 1, devices < 3 ? 11 : 6),
                               draw(&seed, 0, 1) };
        struct profile *profile = random_profile(&seed, sizes);
        struct terms terms = random_terms(&seed);
        double optimum = brute_force(profile, terms);
        for (size_t i = 0; i < COUNT_OF(solvers) - (start % 3 != 0);
             i++) /* the MIP starts a process */
            check_solver(profile, terms, solvers[i], optimum);
        profile_free(profile);
    }
}

TEST(products_and_power_caps_equal_brute_force)
{
    for (uint64_t start = 0; start < 1200; start++) {
        uint64_t seed = start;
        int devices = (int)draw(&seed, 2, 3);
        struct profile *profile = random_profile(
            &seed, (struct sizes){ devices, (int)draw(&seed, 1, devices < 3 ? 10 : 6), start % 2 });
        for (int i = 0; devices == 3 && i < 9; i++) /* so that the fastest source is the cheapest */
            profile->links[i / 3][i % 3].watts = 2;
        struct terms terms = random_terms(&seed);
        terms.goal =
            (struct goal){ .capped = start % 3 == 0, .cap_watts = (double)draw(&seed, 5, 12) };
        terms.goal.objective = (enum objective)draw(&seed, terms.goal.capped ? 0 : 2, 3);
        double optimum = brute_force(profile, terms);
        for (size_t i = 0; i < COUNT_OF(solvers) - (start % 11 != 0); i++)
            check_solver(profile, terms, solvers[i], optimum);
        profile_free(profile);
    }
}

static struct solution alone(struct arena *arena, const struct problem *problem,
                             void (*solver)(const struct problem *, struct solution *))
{
    struct solution solution = { .arena = arena, .cost = INFINITY };
    solver(problem, &solution);
    return solution;
}

TEST(on_long_profiles_the_cut_agrees_with_dynamic_programming)
{
    for (uint64_t start = 0; start < 12; start++) {
        uint64_t seed = start;
        struct arena arena = { 0 };
        struct error error;
        int devices = 2 + (int)start % 2;
        struct profile *profile =
            random_profile(&seed, (struct sizes){ devices, MOST_STEPS, false });
        const struct problem *problem =
            problem_new(&arena, profile, (struct terms){ .transfer_scale = 1 }, &error);
        struct solution cut = alone(&arena, problem, solve_cuts),
                        states = alone(&arena, problem, solve_states);
        assert_true(solution_is_optimal(&states));
        assert_true(cut.lower_bound <= states.cost + 1e-7);
        if (devices == 2)
            assert_true(solution_is_optimal(&cut) && fabs(cut.cost - states.cost) < 1e-7);
        profile_free(profile);
        arena_free(&arena);
    }
}

/* The thesis's algorithm as written: greedy to the very end from each choice. */
static double plain_lookahead(struct arena *arena, const struct problem *problem)
{
    state now = state_new(arena, problem), future = state_new(arena, problem);
    size_t launches = problem->profile->launch_count;
    double total = 0;
    uint8_t chosen;
    for (size_t i = 0; i < launches; i++) {
        double least = INFINITY;
        int best = 0;
        each_device (device, launch_devices(problem, i)) {
            memcpy(future, now, problem->state_words * sizeof *now);
            double cost = step_greedily(problem, future, i, copies_only(device), &chosen);
            for (size_t j = i + 1; j < launches; j++)
                cost += step_greedily(problem, future, j, launch_devices(problem, j), &chosen);
            best = cost < least ? device : best;
            least = fmin(least, cost);
        }
        total += step_greedily(problem, now, i, copies_only(best), &chosen);
    }
    return total;
}

TEST(lookahead_stops_early_without_changing_its_choices)
{
    for (uint64_t start = 0; start < 100; start++) {
        uint64_t seed = start;
        struct arena arena = { 0 };
        struct error error;
        struct profile *profile = random_profile(&seed, (struct sizes){ 3, 30, false });
        for (size_t i = 0; i < 3 * profile->launch_count;
             i++) /* whole numbers, so that ties are exact */
            profile->seconds[i] = ceil(profile->seconds[i]);
        for (int i = 0; i < 9; i++)
            profile->links[i / 3][i % 3] =
                (struct profile_link){ .latency_s = (double)draw(&seed, 0, 5) };
        const struct problem *problem =
            problem_new(&arena, profile, (struct terms){ .transfer_scale = 1 }, &error);
        assert_near(alone(&arena, problem, solve_lookahead).cost, plain_lookahead(&arena, problem),
                    0);
        profile_free(profile);
        arena_free(&arena);
    }
}

RUN_TESTS(CASE(exact_and_mip_equal_brute_force_and_the_others_are_allowed),
          CASE(products_and_power_caps_equal_brute_force),
          CASE(on_long_profiles_the_cut_agrees_with_dynamic_programming),
          CASE(lookahead_stops_early_without_changing_its_choices))
