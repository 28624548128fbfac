/* hetmap plan: map a profile. */
#include "cli/cli.h"
#include "cli/goal.h"
#include "cli/planning.h"

#include <stdlib.h>

struct request {
    strings profiles;
    const char *solver, *plan_path, *lp_path, *merged_path;
    struct terms terms;
    struct solver_options options;
    bool json, compare, sweep;
};

static bool read_amount(const char *text, double *value)
{
    const char *rest = option_amount(text, value);
    return rest && !*rest;
}

/* Reads the option at `*at`. Returns an exit status. */
static int read_option(struct request *request, strings arguments, int *at)
{
    const char *word = arguments.items[*at], *value = "on";
    int status;
    if (goal_option(&plan_command, arguments, at, &request->terms.goal, &status))
        return status;
    const struct {
        const char *name;
        bool *on;
    } switches[] = {
        { "--json", &request->json },
        { "--compare", &request->compare },
        { "--sweep", &request->sweep },
        { "--per-kernel", &request->terms.per_kernel },
    };
    const struct {
        const char *name, **text;
        double *number;
    } options[] = {
        { .name = "--solver", .text = &request->solver },
        { .name = "-o", .text = &request->plan_path },
        { .name = "--output", .text = &request->plan_path },
        { .name = "--lp", .text = &request->lp_path },
        { .name = "--merged", .text = &request->merged_path },
        { .name = "--power-exponent", .number = &request->terms.power_exponent },
        { .name = "--transfer-scale", .number = &request->terms.transfer_scale },
        { .name = "--time-limit", .number = &request->options.time_limit_s },
    };
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (same(word, switches[i].name)) {
            *switches[i].on = true;
            return EXIT_SUCCESS;
        }
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (!option_with_value(arguments, at, options[i].name, &value))
            continue;
        if (!*value)
            return usage_error(&plan_command, "%s needs a value", options[i].name);
        if (options[i].text)
            *options[i].text = value;
        else if (!read_amount(value, options[i].number))
            return usage_error(&plan_command, "%s takes a number from 0 up, not '%s'",
                               options[i].name, value);
        return EXIT_SUCCESS;
    }
    return usage_error(&plan_command, "unknown option '%s'", word);
}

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
    for (int at = 0; at < arguments.count; at++) {
        const char *word = arguments.items[at];
        if (word[0] != '-' || !word[1])
            vec_push(arena, &request->profiles, word);
        else if (read_option(request, arguments, &at) != EXIT_SUCCESS)
            return EXIT_USAGE;
    }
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
