/* hetmap calibrate: measure each device, time the generated kernels on it, and train the models. */
#include "cli/machine.h"
#include "cli/measure.h"
#include "cli/options.h"
#include "cli/trial.h"
#include "history/learn.h"
#include "runtime/settings.h"

#include <stdlib.h>
#include <unistd.h>

/* With the last kernel and the training, that is well under a minute. */
enum { USUAL_SECONDS = 40, MOST_SECONDS = 3600 };
static const double LEAST_SECONDS = 0.001; /* the exercise is given no finer time */

struct request {
    strings devices;
    bool named, json;
    double seconds;
};

struct findings {
    struct processor host, processor;
    char *printed; /* by the exercise */
};

static int read_request(struct arena *arena, strings arguments, struct request *request)
{
    const char *devices = NULL;
    const struct option options[] = {
        { "--json", .on = &request->json },
        { "--seconds", .number = &request->seconds, .least = LEAST_SECONDS, .most = MOST_SECONDS },
        { "--device", .text = &devices },
        { 0 },
    };
    struct syntax syntax = { &calibrate_command, .options = options };
    int status = options_read(arena, syntax, arguments, NULL);
    if (status != EXIT_SUCCESS || !devices)
        return status;
    if (!devices[strspn(devices, ", ")])
        return usage_error(&calibrate_command, "--device needs a value");

    struct settings settings;
    struct error error;
    setenv("HETMAP_DEVICE", devices, 1);
    if (!settings_read(arena, &settings, &error))
        return report(&error);
    request->devices = settings.devices;
    request->named = true;
    return EXIT_SUCCESS;
}

static bool run_exercise(struct arena *arena, struct findings *findings, double seconds,
                         struct error *error)
{
    trial_force(findings->processor.name);
    unsetenv("HETMAP_HISTORY");
    unsetenv("HETMAP_POWER_CAP");
    const char *words[] = { path_installed(arena, CLI_DEPTH, "libexec/hetmap/" EXERCISE_NAME),
                            arena_format(arena, "%.3f", seconds) };
    const char *out = scratch_file(arena);
    struct text printed = { .arena = arena };
    pid_t child = process_start(arena, (strings){ words, COUNT_OF(words) },
                                (struct streams){ .out = out }, error);
    bool killed;
    int status = process_wait_killed(child, &killed);
    bool ran =
        child >= 0 &&
        (status == 0 || fail(error, "its kernels %s", process_ending(arena, status, killed))) &&
        file_read(out, &printed, error);
    findings->printed = printed.data;
    return ran;
}

static void write_findings(struct store *store, void *context)
{
    struct findings *findings = context;
    const struct processor *processor = &findings->processor;
    if (processor->predictor.kind != PROCESSOR_HOST)
        history_write_device(store, findings->host.key, processor);
    if (processor->metered)
        history_write_power(store, findings->host.key, processor);
    for (char *line; (line = strsep(&findings->printed, "\n")) && *line;) {
        double value = strtod(line, &line);
        line += strspn(line, " ");
        history_write_fact(store, findings->host.key, processor->key, line, value);
        if (same(line, "kernels"))
            fprintf(stderr, "%s: kernels timed: %.0f\n", processor->name, value);
    }
}

static bool calibrate(struct arena *arena, const struct device *host, const struct device *device,
                      double seconds, struct error *error)
{
    struct findings findings = { .host = processor_new(host), .processor = processor_new(device) };
    double began_s = seconds_now();
    if (!device->is_cpu || device == host) { /* first, as a card stays warm after it is closed */
        struct error absence;
        bool metered = measure_power(arena, &findings.processor, &absence);
        fprintf(stderr, metered ? "%s: power measured\n" : "%s: power stays modelled: %s\n",
                device->name, absence.message);
    }
    if (device != host) {
        fprintf(stderr, "%s: timing start-up and copies\n", device->name);
        if (!measure_device(&findings.processor, error))
            return false;
    }
    seconds = MAX(seconds - (seconds_now() - began_s), seconds / 4);
    fprintf(stderr, "%s: timing rates and generated kernels, for up to %.0f s\n", device->name,
            MAX(seconds, 1));
    return run_exercise(arena, &findings, seconds, error) &&
           store_use(arena, STORE_WRITE, write_findings, &findings, error);
}

static void do_nothing(struct store *store, void *context)
{
    (void)store, (void)context;
}

static void print_machine(struct store *store, void *context)
{
    const struct request *request = context;
    struct text out = { .arena = store_arena(store) };
    struct processor host = machine_host(store);
    if (history_samples(store, host.key, EXERCISE_NAME, 1).count == 0)
        complain("the cpu's models are not trained, as other processes kept its cores busy or this "
                 "process's memory is limited; calibrate again without that");
    machine_describe(store, request->json, &out);
    printf(request->json ? "{\"version\": 1, \"devices\": %s}\n" : "%s", text_string(&out));
}

static int run(struct arena *arena, strings arguments)
{
    struct request request = { .seconds = USUAL_SECONDS };
    int status = read_request(arena, arguments, &request);
    if (status != EXIT_SUCCESS)
        return status;
    struct error error;
    struct device host = host_device();
    struct device_list *list = NEW(arena, struct device_list);
    double began_s = seconds_now();
    /* A damaged store is set aside by the first use, and then does no harm. */
    store_use(arena, STORE_READ, do_nothing, NULL, &error);
    if (!store_use(arena, STORE_WRITE, do_nothing, NULL, &error))
        return report(&error);
    if ((!request.named || request.devices.count > 0) &&
        !measure_list(request.devices, list, &error))
        return report(&error);

    for (int i = -1; i < list->count; i++) {
        const struct device *device = i < 0 ? &host : &list->items[i];
        double share_s = MAX(0, request.seconds - (seconds_now() - began_s)) / (list->count - i);
        if (!calibrate(arena, &host, device, share_s, &error)) {
            complain("cannot calibrate %s: %s", device->name, error.message);
            status = EXIT_FAILURE;
        }
    }
    fputs("training the models\n", stderr);
    bool kept = learn_models(arena, &host, true, &error) && learn_curves(arena, &error) &&
                store_use(arena, STORE_READ, print_machine, &request, &error);
    return kept ? status : report(&error);
}

const struct command calibrate_command = {
    .name = "calibrate",
    .summary = "measure this machine's devices, links and power, and train the models on them",
    .help =
        "usage: hetmap calibrate [--device NAMES] [--seconds N] [--json]\n\n"
        "Measures power, start-up, launch cost, arithmetic and memory rates, and copies. Then\n"
        "times generated kernels on each device, and trains the models that choose a device for\n"
        "a kernel that has never run. All of it goes into the history. Run it on an idle "
        "machine.\n\n"
        "  --device NAMES  the devices to measure beside the cpu, such as cuda0,cuda1\n"
        "                  (default: every GPU, or without one every OpenCL device)\n"
        "  --seconds N     stop timing kernels after about this long in all (default 40)\n"
        "  --json          the results as JSON\n\n"
        "example: hetmap calibrate --seconds 20\n",
    .run = run,
};
