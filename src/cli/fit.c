/* hetmap fit: time curves and crossovers, from a table or from running a command. */
#include "cli/options.h"
#include "cli/sampling.h"

#include <math.h>
#include <stdlib.h>

/* Ten sizes support a cubic with two spikes, and three repeats outvote one. */
enum { DEFAULT_SIZE_COUNT = 10, DEFAULT_REPEATS = 3, MOST_COUNT = 1000 };
/* Memory often grows as the square of the size, and nothing predicts when it runs out. */
static const double DEFAULT_EXTEND_FACTOR = 10, DEFAULT_EXTEND_S = 60;
static const double MOST_SIZE = 1e15; /* whole numbers are exact up to here */
static const double MOST_EXTEND_S = 1e6;

struct request {
    strings tables;
    const char *sizes, *devices, *output;
    const char *sampling_option; /* the last one given of those that need a command */
    struct sampling sampling;
    struct curve_demands demands;
    bool json;
};

/* Returns an exit status. */
static int read_options(struct arena *arena, strings arguments, struct request *request)
{
    struct sampling *sampling = &request->sampling;
    const char **samples = &request->sampling_option;
    long most_degree = CURVE_DEFAULTS.most_degree, repeats = DEFAULT_REPEATS;
    const struct option options[] = {
        { "--json", .on = &request->json },
        { "--r2", .number = &request->demands.r2, .most = 1 },
        { "--max-degree", .count = &most_degree, .most = CURVE_MOST_DEGREE },
        { "--sizes", .text = &request->sizes, .witness = samples },
        { "--device", .text = &request->devices, .witness = samples },
        { "-o", .text = &request->output, .witness = samples },
        { "--output", .text = &request->output, .witness = samples },
        { "--self-timed", .on = &sampling->self_timed, .witness = samples },
        { "--repeats", .count = &repeats, .least = 1, .most = MOST_COUNT, .witness = samples },
        { "--extend-size", .number = &sampling->extend_size, .least = 1, .most = MOST_SIZE,
          .witness = samples },
        { "--extend-seconds", .number = &sampling->extend_s, .most = MOST_EXTEND_S,
          .witness = samples },
        { 0 },
    };
    struct syntax syntax = { &fit_command, .options = options };
    int status = options_read(arena, syntax, arguments, &request->tables);
    request->demands.most_degree = (int)most_degree;
    sampling->repeats = (int)repeats;
    return status;
}

static strings split(struct arena *arena, const char *list, const char *separator)
{
    strings parts = { 0 };
    for (char *rest = arena_format(arena, "%s", list), *part; (part = strsep(&rest, separator));)
        vec_push(arena, &parts, part);
    return parts;
}

static bool read_range(strings parts, struct sampling *sampling)
{
    double count = DEFAULT_SIZE_COUNT;
    bool valid =
        (parts.count == 2 ||
         (parts.count == 3 && option_number(parts.items[2], 2, MOST_COUNT, true, &count))) &&
        option_number(parts.items[0], 1, MOST_SIZE, true, &sampling->low) &&
        option_number(parts.items[1], sampling->low + 1, MOST_SIZE, true, &sampling->high);
    sampling->size_count = valid ? (int)count : 0;
    return valid;
}

static bool takes_size(strings command)
{
    vec_each (word, command)
        if (strstr(word, SIZE_MARK))
            return true;
    return false;
}

/* Returns an exit status. */
static int complete_sampling(struct arena *arena, struct request *request)
{
    struct sampling *sampling = &request->sampling;
    if (request->tables.count > 0)
        return usage_error(&fit_command, "%s goes with a command after '--', not with '%s'",
                           request->sampling_option, request->tables.items[0]);
    if (!request->sizes || sampling->command.count == 0)
        return usage_error(&fit_command, "give both --sizes LOW:HIGH and a command after '--'");
    if (!read_range(split(arena, request->sizes, ":"), sampling))
        return usage_error(&fit_command,
                           "--sizes takes LOW:HIGH or LOW:HIGH:COUNT in whole numbers, with "
                           "0 < LOW < HIGH and COUNT from 2 to %d, not '%s'",
                           MOST_COUNT, request->sizes);
    if (!takes_size(sampling->command))
        return usage_error(&fit_command, "put " SIZE_MARK " where the command takes its size");
    if (request->output && same(request->output, "-"))
        return usage_error(&fit_command, "the curves go to standard output, so -o needs a file");
    if (request->devices)
        sampling->devices = split(arena, request->devices, ",");
    sampling->extend_size = sampling->extend_size > 0 ? floor(sampling->extend_size)
                                                      : DEFAULT_EXTEND_FACTOR * sampling->high;
    return EXIT_SUCCESS;
}

/* Returns an exit status. */
static int read_request(struct arena *arena, strings arguments, struct request *request)
{
    int at = 0;
    while (at < arguments.count && !same(arguments.items[at], "--"))
        at++;
    if (read_options(arena, (strings){ arguments.items, at }, request) != EXIT_SUCCESS)
        return EXIT_USAGE;
    strings *rest = request->sampling_option ? &request->sampling.command : &request->tables;
    while (++at < arguments.count)
        vec_push(arena, rest, arguments.items[at]);
    if (request->sampling_option)
        return complete_sampling(arena, request);
    return request->tables.count == 1
               ? EXIT_SUCCESS
               : usage_error(&fit_command, "name one table of timings, or --sizes and a command");
}

/* Timings take long to get, so those before a failure are saved too. */
static bool sample(struct arena *arena, const struct request *request, timing_set *set,
                   struct error *error)
{
    const char *path = request->output;
    if (path && !file_can_save(path, error))
        return false;
    bool sampled = sampling_run(arena, &request->sampling, request->demands, set, error);
    bool any = set->count > 0 && set->items[0].timings.count > 0;
    return (!path || !any || timings_save(set, path, error)) && sampled;
}

static int run(struct arena *arena, strings arguments)
{
    struct request request = { .demands = CURVE_DEFAULTS, .sampling.extend_s = DEFAULT_EXTEND_S };
    int status = read_request(arena, arguments, &request);
    if (status != EXIT_SUCCESS)
        return status;
    struct error error;
    struct fitting fitting;
    timing_set set = { 0 };
    bool timed = request.tables.count ? timings_read(arena, request.tables.items[0], &set, &error)
                                      : sample(arena, &request, &set, &error);
    if (!timed || !fitting_make(arena, &set, request.demands, &fitting, &error))
        return report(&error);
    fitting_show(arena, &fitting, request.json);
    return EXIT_SUCCESS;
}

const struct command fit_command = {
    .name = "fit",
    .summary = "fit time curves, and find the sizes at which the fastest device changes",
    .help =
        "usage: hetmap fit TIMINGS.csv [OPTIONS]\n"
        "       hetmap fit --sizes LOW:HIGH[:COUNT] [OPTIONS] -- PROGRAM [ARGUMENTS]\n\n"
        "The table has the columns size, device and seconds, or size and a column of seconds for\n"
        "each device; - is standard input. A program is run on each device at COUNT sizes\n"
        "(default 10), with the size in place of each {}, and at further sizes if a crossover\n"
        "seems to lie outside the range.\n\n"
        "  --r2 X              stop raising the degree at this R2 (default 0.99999)\n"
        "  --max-degree N      from 0 to 6 (default 4)\n"
        "  --json              the result as JSON\n\n"
        "With a program:\n"
        "  --device LIST       the devices to time besides the cpu (default: every GPU)\n"
        "  --repeats N         runs at each size on each device (default 3)\n"
        "  --self-timed        take the seconds that it prints last, not its whole run\n"
        "  --extend-size N     the largest further size (default: 10 times HIGH)\n"
        "  --extend-seconds S  the time for further sizes; 0 for none (default 60)\n"
        "  -o, --output FILE   write the timings as a table\n\n"
        "example: hetmap fit --sizes 100:2000 -o timings.csv -- ./matmul {}\n",
    .run = run,
};
