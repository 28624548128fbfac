/* hetmap run: check the options, put them in the environment, and become the program. */
#include "cli/cli.h"
#include "device/device.h"
#include "runtime/settings.h"

#include <stdlib.h>
#include <unistd.h>

/* In a child, so that no driver's threads, handlers or variables reach the program. */
static bool devices_exist(strings names)
{
    if (names.count == 0 || (names.count == 1 && same(names.items[0], "auto")))
        return true;
    pid_t child = fork();
    if (child != 0)
        return child < 0 || process_wait(child) != EXIT_FAILURE;
    struct device device;
    struct error error;
    vec_each (name, names)
        if (!same(name, "auto") && !device_find(name, &device, &error))
            _exit(report(&error));
    _exit(EXIT_SUCCESS);
}

/* Finds out now, not at exit, whether the summary can be written. */
static bool prepare_stats(const char *path, struct error *error)
{
    setenv("HETMAP_STATS", path, 1);
    setenv(STATS_PREPARED_VARIABLE, "1", 1);
    bool is_stream = access(path, W_OK) == 0 && !file_is_regular(path) && !file_is_folder(path);
    return is_stream || file_write(path, EMPTY_STATS, strlen(EMPTY_STATS), error);
}

static int run(struct arena *arena, strings arguments)
{
    int at = 0;
    for (;
         at < arguments.count && arguments.items[at][0] == '-' && !same(arguments.items[at], "--");
         at++) {
        const char *word = arguments.items[at], *value = "1", *variable;
        if (option_with_value(arguments, &at, "--device", &value))
            variable = "HETMAP_DEVICE";
        else if (option_with_value(arguments, &at, "--stats", &value))
            variable = "HETMAP_STATS";
        else if (same(word, "--verify"))
            variable = "HETMAP_VERIFY";
        else
            return usage_error(&run_command, "unknown option '%s'", word);
        if (!*value)
            return usage_error(&run_command, "%s needs a value", word);
        setenv(variable, value, 1);
    }
    at += at < arguments.count && same(arguments.items[at], "--");
    if (at == arguments.count)
        return usage_error(&run_command, "name a program to run");

    struct settings settings;
    struct error error;
    if (!settings_read(arena, &settings, &error))
        return report(&error);
    if (!devices_exist(settings.devices))
        return EXIT_FAILURE;
    if (settings.stats && !prepare_stats(settings.stats, &error))
        return report(&error);
    return process_become(arena, (strings){ arguments.items + at, arguments.count - at });
}

const struct command run_command = {
    .name = "run",
    .summary = "run a program on a chosen device, count its launches, or verify them",
    .help =
        "usage: hetmap run [OPTIONS] -- PROGRAM [ARGUMENTS]\n\n"
        "  --device NAME  run every loop that can on cpu, cuda0, opencl0..., whatever it costs;\n"
        "                 a bare kind means its first. A list (cpu,cuda1) chooses among those\n"
        "                 devices, and auto (the default) between the cpu and the largest GPU\n"
        "  --stats FILE   at exit, write where each loop ran and how much data moved, as JSON\n"
        "  --verify       run each offloaded launch on the host too, and report differences\n\n"
        "A program built by 'hetmap cc' also reads these from HETMAP_DEVICE, HETMAP_STATS and\n"
        "HETMAP_VERIFY.\n\n"
        "example: hetmap run --device cuda --verify -- ./solver input.dat\n",
    .run = run,
};
