/* Replaying a profile through the runtime's policy, which sees each launch only as it comes. */
#include "plan/policy.h"
#include "plan/solve.h"

#include <math.h>

struct replayed_kernel {
    struct policy_kernel policy;
    long launches;
    double ahead; /* by its latest count; below 0 once that has run out */
    int counts;   /* that have begun with none running */
};

struct replay {
    const struct problem *problem;
    state now;
    struct policy_run run;
    struct policy_buffer *buffers;
    struct replayed_kernel *kernels;
    struct policy_use *uses;
    double busy_s; /* in launches that had a choice */
    copies started;
    copies
        *would_hold; /* for each buffer, the devices that would have it had they run every kernel */
};

/* A first run knows what lies ahead only from the counted loops around a launch. */
static void count_steps(struct replay *r, size_t launch, struct policy_launch *question)
{
    const struct launch *recorded = &r->problem->profile->launches[launch];
    struct replayed_kernel *kernel = &r->kernels[recorded->kernel];
    kernel->ahead--;
    if (recorded->ahead != ABSENT) {
        kernel->counts += kernel->ahead < 0;
        kernel->ahead = recorded->ahead;
    }
    if (policy_trusts_count(kernel->launches++, r->busy_s) && kernel->ahead >= 0) {
        question->ahead = kernel->ahead;
        question->counted = kernel->counts == 1;
    }
    question->touch_share = 1;
    for (int d = HOST + 1; d < r->problem->devices; d++)
        question->touch_share = fmin(question->touch_share, policy_touch_share(&kernel->policy, d));
}

static struct policy_launch describe(struct replay *r, size_t launch)
{
    const struct problem *problem = r->problem;
    struct replayed_kernel *kernel = &r->kernels[problem->profile->launches[launch].kernel];
    struct policy_launch question = { .kernel = &kernel->policy,
                                      .uses = r->uses,
                                      .measured = true };
    count_steps(r, launch, &question);
    for (int d = 0; d < problem->devices; d++)
        if (step_cost(problem, r->now, launch, d) < INFINITY)
            question.options[d] = (struct policy_option){
                .possible = true,
                .run_s = run_cost(problem, launch, d),
                .startup_s = copies_has(r->started, d) ? 0 : startup_cost(problem, d),
            };
    each_use (use, problem->profile, launch) {
        struct policy_use *priced = &r->uses[question.use_count++];
        *priced = (struct policy_use){ .buffer = &r->buffers[use->buffer], .writes = use->writes };
        for (int d = 0; d < problem->devices; d++) {
            priced->fetch_s[d] =
                use->reads ? fetch_cost(problem, use->buffer, r->now[use->buffer], d) : 0;
            priced->up_s[d] = d == HOST ? 0 : copy_cost(problem, use->buffer, HOST, d);
            priced->down_s[d] = d == HOST ? 0 : copy_cost(problem, use->buffer, d, HOST);
        }
    }
    return question;
}

/* A launch that only the host can run is what the runtime sees as a touch. */
static void touch(struct replay *r, size_t launch)
{
    const struct problem *problem = r->problem;
    each_use (use, problem->profile, launch) {
        copies *held = &r->would_hold[use->buffer];
        for (int d = HOST + 1; d < problem->devices; d++)
            if (copies_has(*held, d))
                policy_touch(&r->buffers[use->buffer], d,
                             (use->reads && !copies_has(*held, HOST)
                                  ? copy_cost(problem, use->buffer, d, HOST)
                                  : 0) +
                                 (use->writes ? copy_cost(problem, use->buffer, HOST, d) : 0));
        *held = copies_after(*held, HOST, use->writes);
    }
}

static int place(struct replay *r, size_t launch)
{
    const struct problem *problem = r->problem;
    copies possible = launch_devices(problem, launch);
    if (possible == copies_only(HOST)) {
        touch(r, launch);
        return HOST;
    }
    struct policy_launch question = describe(r, launch);
    each_use (use, problem->profile, launch)
        r->would_hold[use->buffer] =
            (possible & ~copies_only(HOST)) | (use->writes ? 0 : r->would_hold[use->buffer]);
    if (!question.options[HOST].possible) { /* the runtime never meets this; take the cheapest */
        int cheapest = HOST;
        each_device (d, possible)
            if (step_cost(problem, r->now, launch, d) <
                step_cost(problem, r->now, launch, cheapest))
                cheapest = d;
        return cheapest;
    }
    struct policy_choice choice = policy_choose(&r->run, &question);
    policy_learn(&r->run, &question, choice.place, 1);
    r->started |= choice.start ? copies_only(choice.wanted) : 0;
    r->busy_s += launch_seconds(problem->profile, launch)[choice.place];
    return choice.place;
}

void solve_online(const struct problem *problem, struct solution *solution)
{
    struct arena *arena = solution->arena;
    const struct profile *profile = problem->profile;
    size_t buffers = (size_t)profile->buffers.count;
    struct replay r = {
        .problem = problem,
        .now = state_new(arena, problem),
        .buffers = arena_allocate(arena, buffers * sizeof *r.buffers),
        .kernels =
            arena_allocate(arena, (size_t)profile->kernel_names.list.count * sizeof *r.kernels),
        .uses = arena_allocate(arena, buffers * sizeof *r.uses),
        .started = copies_only(HOST),
        .would_hold = state_new(arena, problem),
    };
    mapping devices = mapping_new(problem, solution);
    for (size_t i = 0; i < profile->launch_count; i++) {
        devices[i] = (uint8_t)place(&r, i);
        r.started |= copies_only(devices[i]);
        step_take(problem, r.now, i, devices[i]);
    }
    solution_offer(problem, solution, devices);
}
