/* hetmap simulate: what a job farm would do in one configuration, or the best ones. */
#include "base/json.h"
#include "cli/options.h"
#include "sim/farm.h"

#include <stdlib.h>

enum { TABLE_ROWS = 10, JSON_ROWS = 50, MOST_ROWS = 1000 };

struct request {
    const char *path;
    struct configuration given;
    long cores, top;
    bool searches, json;
};

static const struct {
    const char *key, *advice;
} bottlenecks[] = {
    [BOTTLENECK_NONE] = { "none", "the sections' serial parts; more of anything gains under 1%" },
    [BOTTLENECK_GP] = { "gp", "general processors; more of them would gain most" },
    [BOTTLENECK_SP] = { "sp", "specialised processors; more of them would gain most" },
    [BOTTLENECK_JOBS] = { "jobs", "jobs; more of them would gain most" },
    [BOTTLENECK_PARTS] = { "parts", "parts; more of them would gain most" },
};

static int read_request(struct arena *arena, strings arguments, struct request *r)
{
    const struct option options[] = {
        { "--gp", .count = &r->given.gp, .least = 1, .most = MOST_PROCESSORS },
        { "--sp", .count = &r->given.sp, .least = 1, .most = MOST_PROCESSORS },
        { "--jobs", .count = &r->given.jobs, .least = 1, .most = MOST_JOBS },
        { "--parts", .count = &r->given.parts, .least = 1, .most = MOST_REQUESTS },
        { "--cores", .count = &r->cores, .least = 1, .most = MOST_PROCESSORS },
        { "--top", .count = &r->top, .least = 1, .most = MOST_ROWS },
        { "--sync", .on = &r->given.sync },
        { "--search", .on = &r->searches },
        { "--json", .on = &r->json },
        { 0 },
    };
    struct syntax syntax = { &simulate_command, .options = options };
    strings paths = { 0 };
    if (options_read(arena, syntax, arguments, &paths) != EXIT_SUCCESS)
        return EXIT_USAGE;
    if (paths.count == 0)
        return usage_error(&simulate_command, "name a farm file");
    if (paths.count > 1)
        return usage_error(&simulate_command, "unknown argument '%s'", paths.items[1]);
    r->path = paths.items[0];
    bool has_processors = r->given.gp && r->given.sp;
    if (r->searches && !has_processors && r->cores < 2)
        return usage_error(&simulate_command, "--search needs --gp and --sp, or 2 or more --cores");
    if (!r->searches && (r->cores || r->top))
        return usage_error(&simulate_command, "--cores and --top go with --search");
    if (!r->searches && !(has_processors && r->given.jobs))
        return usage_error(&simulate_command, "give --gp, --sp and --jobs, or --search");
    return EXIT_SUCCESS;
}

static void print_members(struct arena *arena, const struct forecast *f)
{
    struct configuration c = f->configuration;
    const struct {
        const char *key;
        double value;
    } figures[] = { { "seconds", f->seconds },
                    { "speedup", f->speedup },
                    { "gp_utilisation", f->gp_busy },
                    { "gp_blocked", f->gp_blocked },
                    { "sp_utilisation", f->sp_busy },
                    { "request_wait_s", f->request_wait_s },
                    { "epilogue_wait_s", f->epilogue_wait_s } };
    printf("\"gp\": %ld, \"sp\": %ld, \"jobs\": %ld, \"parts\": %ld, \"sync\": %s", c.gp, c.sp,
           c.jobs, c.parts, c.sync ? "true" : "false");
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        printf(", \"%s\": %s", figures[i].key, json_number(arena, figures[i].value));
}

static bool show_one(struct arena *arena, const struct farm_model *model, struct request *r,
                     struct error *error)
{
    r->given.parts = MAX(r->given.parts, 1);
    if (!configuration_check(model, r->given, error))
        return false;
    struct forecast f = farm_simulate(model, r->given);
    enum bottleneck bottleneck = farm_bottleneck(model, &f);
    if (r->json) {
        fputs("{\"version\": 1, ", stdout);
        print_members(arena, &f);
        printf(", \"bottleneck\": \"%s\", \"basis\": \"modelled\"}\n", bottlenecks[bottleneck].key);
        return true;
    }
    printf("modelled     %.5g s, %.4g times as fast as the sections in a row\n", f.seconds,
           f.speedup);
    printf("general      %5.1f%% busy; ", 100 * f.gp_busy);
    if (r->given.sync)
        printf("%.1f%% waiting for their requests\n", 100 * f.gp_blocked);
    else
        printf("an epilogue waits %.3g s on average\n", f.epilogue_wait_s);
    printf("specialised  %5.1f%% busy; a request waits %.3g s on average\n", 100 * f.sp_busy,
           f.request_wait_s);
    printf("bottleneck   %s\n", bottlenecks[bottleneck].advice);
    return true;
}

static void print_row(const struct forecast *f)
{
    struct configuration c = f->configuration;
    printf("%6ld %6ld %8ld %6ld  %-5s %11.5g %9.4g %7.1f%% %7.1f%%\n", c.gp, c.sp, c.jobs, c.parts,
           c.sync ? "sync" : "async", f->seconds, f->speedup, 100 * f->gp_busy, 100 * f->sp_busy);
}

static bool show_best(struct arena *arena, const struct farm_model *model, const struct request *r,
                      struct error *error)
{
    struct configuration given = r->given,
                         least = { 1, 1, MAX(given.jobs, 1), MAX(given.parts, 1), false };
    struct search search = { .fixed = { 0, 0, given.jobs, given.parts, given.sync },
                             .most_gp = given.gp ? given.gp : r->cores,
                             .most_sp = given.sp ? given.sp : r->cores,
                             .most_together = r->cores ? MAX(r->cores, 2) : given.gp + given.sp,
                             .wanted = r->top    ? (int)r->top
                                       : r->json ? JSON_ROWS
                                                 : TABLE_ROWS };
    if (!configuration_check(model, least, error))
        return false;
    struct forecast *best = arena_allocate(arena, (size_t)search.wanted * sizeof *best);
    int count = farm_search(model, &search, best);
    if (r->json)
        fputs("{\"version\": 1, \"basis\": \"modelled\", \"configurations\": [", stdout);
    else
        printf("%6s %6s %8s %6s  %-5s %11s %9s %8s %8s\n", "gp", "sp", "jobs", "parts", "",
               "modelled s", "speed-up", "gp busy", "sp busy");
    for (int i = 0; i < count; i++) {
        if (!r->json) {
            print_row(&best[i]);
            continue;
        }
        printf("%s\n  {", i ? "," : "");
        print_members(arena, &best[i]);
        putchar('}');
    }
    fputs(r->json ? "]}\n" : "", stdout);
    return true;
}

static int run(struct arena *arena, strings arguments)
{
    struct request r = { 0 };
    struct farm_model model;
    struct error error;
    int status = read_request(arena, arguments, &r);
    if (status != EXIT_SUCCESS)
        return status;
    bool shown =
        farm_read(r.path, &model, &error) &&
        (r.searches ? show_best(arena, &model, &r, &error) : show_one(arena, &model, &r, &error));
    return shown ? EXIT_SUCCESS : report(&error);
}

const struct command simulate_command = {
    .name = "simulate",
    .summary = "predict a job farm's time, or search for its best configurations",
    .help = "usage: hetmap simulate FARM --gp G --sp S --jobs J [--parts K] [--sync] [--json]\n"
            "       hetmap simulate FARM --search (--gp G --sp S | --cores N) [OPTIONS]\n\n"
            "FARM is a JSON file of the costs of five sections; - is standard input.\n\n"
            "  --gp G     general processors; with --search, the most\n"
            "  --sp S     specialised processors; with --search, the most\n"
            "  --jobs J   that the work is cut into\n"
            "  --parts K  requests that each job's specialised section is cut into (default: 1)\n"
            "  --sync     a general processor waits for its job's requests\n"
            "  --search   rank configurations; --jobs, --parts and --sync then fix those\n"
            "  --cores N  at most so many processors of both kinds together\n"
            "  --top N    how many to list (default: 10, or 50 as JSON)\n"
            "  --json     the result as JSON\n\n"
            "example: hetmap simulate farm.json --search --cores 16\n",
    .run = run,
};
