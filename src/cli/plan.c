/* hetmap plan: map a profile. */
#include "cli/options.h"
#include "cli/planning.h"

#include <stdlib.h>

struct request {
    strings profiles;
    const char *solver, *plan_path, *lp_path, *merged_path;
    struct terms terms;
    struct solver_options options;
    bool json, compare, sweep;
};

static int files_on_stdout(const struct request *request)
{
    const char *paths[] = { request->plan_path, request->lp_path, request->merged_path };
    int count = 0;
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        count += paths[i] && same(paths[i], "-");
    return count;
}

static int read_request(struct arena *arena, strings arguments, struct request *request)
{
    const struct option options[] = {
        { "--json", .on = &request->json },
        { "--compare", .on = &request->compare },
        { "--sweep", .on = &request->sweep },
        { "--per-kernel", .on = &request->terms.per_kernel },
        { "--solver", .text = &request->solver },
        { "-o", .text = &request->plan_path },
        { "--output", .text = &request->plan_path },
        { "--lp", .text = &request->lp_path },
        { "--merged", .text = &request->merged_path },
        { "--power-exponent", .number = &request->terms.power_exponent },
        { "--transfer-scale", .number = &request->terms.transfer_scale },
        { "--time-limit", .number = &request->options.time_limit_s },
        { 0 },
    };
    struct syntax syntax = { &plan_command, options, &request->terms.goal };
    if (options_read(arena, syntax, arguments, &request->profiles) != EXIT_SUCCESS)
        return EXIT_USAGE;
    if (!solver_exists(request->solver))
        return usage_error(&plan_command, "there is no solver '%s'", request->solver);
    if (request->lp_path && request->terms.goal.objective >= OBJECTIVE_EDP)
        return usage_error(&plan_command, "--lp needs a linear objective: time or energy");
    if (request->compare + request->sweep + (request->plan_path != NULL) > 1)
        return usage_error(&plan_command, "--compare, --sweep and -o do not go together");
    if (files_on_stdout(request) + (request->compare || request->sweep) > 1)
        return usage_error(&plan_command, "only one result can go to standard output");
    return EXIT_SUCCESS;
}

static bool answer(struct arena *arena, const struct request *request,
                   const struct profile *profile, struct error *error)
{
    const struct problem *problem = problem_new(arena, profile, request->terms, error);
    if (!problem || (request->merged_path && !profile_save(profile, request->merged_path, error)) ||
        (request->lp_path && !mip_export(problem, request->lp_path, error)))
        return false;
    if (files_on_stdout(request) && !request->plan_path)
        return true;
    if (request->compare)
        return show_comparison(arena, problem, request->options, request->json, error);
    if (request->sweep)
        return show_sweep(arena, profile, request->terms, request->solver, request->options,
                          request->json, error);
    struct solution solution;
    if (!solve(arena, problem, request->solver, request->options, &solution, error) ||
        (request->plan_path && !plan_save(plan_from_mapping(arena, profile, solution.devices),
                                          request->plan_path, error)))
        return false;
    if (!files_on_stdout(request))
        show_solution(arena, profile, &solution, request->terms, request->json);
    return true;
}

static int run(struct arena *arena, strings arguments)
{
    struct request request = { .solver = "exact",
                               .terms = PLAIN_TIME,
                               .options = default_solver_options(arena) };
    int status = read_request(arena, arguments, &request);
    if (status != EXIT_SUCCESS)
        return status;
    if (request.profiles.count == 0)
        return usage_error(&plan_command, "name a profile");
    struct error error;
    struct profile *profile = read_profiles(request.profiles, &error);
    bool answered = profile && answer(arena, &request, profile, &error);
    profile_free(profile);
    return answered ? EXIT_SUCCESS : report(&error);
}

const struct command plan_command = {
    .name = "plan",
    .summary = "find the best mapping for a recorded or hand-written profile",
    .help =
        "usage: hetmap plan PROFILE... [OPTIONS]\n\n"
        "Several profiles of one program, run on different devices, are merged.\n"
        "A PROFILE of - is standard input. A FILE of - takes the place of the usual output.\n\n"
        "  --solver NAME        exact (default), mip, greedy, lookahead, online or only:DEVICE\n"
        "  --per-kernel         put all launches of a kernel on one device\n"
        "  --objective NAME     time (default); energy: seconds times watts; edp or ed2p:\n"
        "                       the whole run's energy times its time, or its time squared\n"
        "  --power-cap W        use no device with which the machine draws over W watts\n"
        "  --power-exponent N   raise the watts to this power (default 1)\n"
        "  --transfer-scale X   multiply the time of every copy\n"
        "  --time-limit S       seconds for the MIP solver (default 60)\n"
        "  --compare            all solvers side by side\n"
        "  --sweep              the mapping as copies cost from 0.1 to 5 times as much\n"
        "  --json               the result as JSON\n"
        "  -o, --output FILE    write the plan, for 'hetmap run --plan'\n"
        "  --lp FILE            write the MIP in CPLEX LP format\n"
        "  --merged FILE        write the merged profile\n\n"
        "example: hetmap plan cpu.json gpu.json -o plan.json\n",
    .run = run,
};
