/* hetmap report: a profile as one page, or as a trace. */
#include "report/report.h"

#include "base/json.h"
#include "cli/options.h"
#include "cli/planning.h"
#include "cli/timings.h"

#include <stdlib.h>

/* A report solves a profile a dozen times, and says what it has not proved. */
static const double MIP_LIMIT_S = 3;
enum { LONG_PROFILE = 100000 };

struct request {
    strings profiles;
    const char *page, *trace, *solver, *stats, *timings;
};

static int read_request(struct arena *arena, strings arguments, struct request *r)
{
    const struct option options[] = {
        { "-o", .text = &r->page },
        { "--output", .text = &r->page },
        { "--trace", .text = &r->trace },
        { "--solver", .text = &r->solver },
        { "--stats", .text = &r->stats },
        { "--timings", .text = &r->timings },
        { 0 },
    };
    struct syntax syntax = { &report_command, .options = options };
    if (options_read(arena, syntax, arguments, &r->profiles) != EXIT_SUCCESS)
        return EXIT_USAGE;
    if (!r->page && !r->trace)
        return usage_error(&report_command, "name the page with -o, or a trace with --trace");
    strings inputs = { 0 };
    vec_each (profile, r->profiles)
        vec_push(arena, &inputs, profile);
    vec_push(arena, &inputs, r->stats);
    vec_push(arena, &inputs, r->timings);
    vec_each (input, inputs)
        if (input && ((r->page && file_is_same(r->page, input)) ||
                      (r->trace && file_is_same(r->trace, input))))
            return usage_error(&report_command, "%s is an input, and would be lost", input);
    if (r->page && r->trace && (same(r->page, r->trace) || file_is_same(r->page, r->trace)))
        return usage_error(&report_command, "the page and the trace need a file each");
    return solver_exists(r->solver)
               ? EXIT_SUCCESS
               : usage_error(&report_command, "there is no solver '%s'", r->solver);
}

static bool read_hindrances(struct report *subject, const char *path, struct error *error)
{
    struct arena *arena = subject->arena;
    const struct names *kernels = &subject->problem->profile->kernel_names;
    struct json_file file = json_file_at(path, error);
    const struct json *root = json_read(arena, &file, NULL);
    const struct json *list = root ? json_expect(&file, root, "kernels", JSON_ARRAY, true) : NULL;
    subject->hindrances = arena_allocate(arena, (size_t)kernels->list.count * sizeof(char *));
    json_each (entry, list) {
        const struct json *name = json_expect(&file, entry, "name", JSON_STRING, true);
        const struct json *reason = json_expect(&file, entry, "hindrance", JSON_STRING, false);
        int kernel = name && reason ? names_find(kernels, name->string) : -1;
        if (kernel >= 0)
            subject->hindrances[kernel] = reason->string;
        else if (name && reason)
            vec_push(arena, &subject->stayers, (struct stayer){ name->string, reason->string });
    }
    return !file.failed;
}

static void write_text(FILE *out, const void *context)
{
    const struct text *text = context;
    fwrite(text->data, 1, text->length, out);
}

static bool make(struct arena *arena, const struct request *r, const struct profile *profile,
                 struct error *error)
{
    const char *first = r->profiles.items[0];
    struct report subject = { .arena = arena,
                              .title = same(first, "-") ? "Profile" : base_name(first),
                              .problem = problem_new(arena, profile, PLAIN_TIME, error),
                              .options = default_solver_options(arena),
                              .solver = r->solver };
    struct text page = { .arena = arena };
    subject.options.time_limit_s = MIP_LIMIT_S;
    if (!subject.problem || (r->stats && !read_hindrances(&subject, r->stats, error)) ||
        (r->timings && !timings_read(subject.arena, r->timings, &subject.timings, error)))
        return false;
    if (r->page && profile->launch_count >= LONG_PROFILE)
        fprintf(stderr, "solving %zu launches in a dozen ways\n", profile->launch_count);
    return solve(arena, subject.problem, r->solver, subject.options, &subject.shown, error) &&
           (!r->trace || file_save(r->trace, report_trace, &subject, error)) &&
           (!r->page ||
            (report_page(&subject, &page, error) && file_save(r->page, write_text, &page, error)));
}

static int run(struct arena *arena, strings arguments)
{
    struct request request = { .solver = "exact" };
    struct error error;
    int status = read_request(arena, arguments, &request);
    if (status != EXIT_SUCCESS)
        return status;
    if (request.profiles.count == 0)
        return usage_error(&report_command, "name a profile");
    if (request.page && !file_can_save(request.page, &error))
        return report(&error);
    struct profile *profile = read_profiles(request.profiles, &error);
    bool made = profile && make(arena, &request, profile, &error);
    profile_free(profile);
    return made ? EXIT_SUCCESS : report(&error);
}

const struct command report_command = {
    .name = "report",
    .summary = "show a profile as one HTML page: what runs where, why, and what would help",
    .help =
        "usage: hetmap report PROFILE... -o PAGE.html [OPTIONS]\n\n"
        "A record of one run is shown as it ran. A profile with times on several devices, or\n"
        "several merged, is shown with its best mapping. A FILE of - is standard output.\n\n"
        "  -o, --output FILE  the page\n"
        "  --trace FILE       every launch and copy, for ui.perfetto.dev\n"
        "  --solver NAME      show this solver's mapping instead; see 'hetmap plan --help'\n"
        "  --stats FILE       a run's summary, whose reasons for staying on the host are added\n"
        "  --timings FILE     a table for 'hetmap fit', whose curves are added\n\n"
        "example: hetmap tune --record p.json -- ./solver && hetmap report p.json -o p.html\n",
    .run = run,
};
