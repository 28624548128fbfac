/* hetmap run: check the options, put them in the environment, and become the program. */
#include "cli/cli.h"
#include "cli/planning.h"
#include "device/device.h"
#include "runtime/settings.h"

#include <errno.h>
#include <signal.h>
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

/* An earlier record of the same command gains this run's times. Any other file is replaced. */
static bool keep_record(const char *fresh, const char *path, struct error *error)
{
    struct error ignored;
    struct profile *old = file_is_regular(path) ? profile_read(path, &ignored) : NULL;
    struct profile *new = old && old->program ? profile_read(fresh, &ignored) : NULL;
    bool merges = new && same(old->program, new->program) && profile_merge(old, new, &ignored);
    bool kept = merges ? profile_save(old, path, error)
                       : rename(fresh, path) == 0 ||
                             fail(error, "cannot write %s: %s", path, strerror(errno));
    profile_free(old);
    profile_free(new);
    return kept;
}

static int run_recorded(struct arena *arena, strings command, const char *path)
{
    struct error error;
    if (access(path, W_OK) == 0 && !file_is_regular(path) && !file_is_folder(path))
        return process_become(arena, command);
    const char *fresh = arena_format(arena, "%s.%d.run", path, (int)getpid());
    if (file_is_folder(path) || !prepare_record(fresh, &error)) {
        complain("cannot write %s: %s", path, strerror(file_is_folder(path) ? EISDIR : errno));
        return EXIT_FAILURE;
    }
    pid_t child = process_start(arena, command, (struct streams){ 0 }, &error);
    signal(SIGINT, SIG_IGN); /* the terminal sends it to the child too */
    int status = process_wait(child);
    signal(SIGINT, SIG_DFL);
    bool kept = child >= 0 && has_record(fresh, &error) && keep_record(fresh, path, &error);
    unlink(fresh);
    if (!kept)
        report(&error);
    return status != 0 || kept ? process_pass_on(status) : EXIT_FAILURE;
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
        else if (option_with_value(arguments, &at, "--record", &value))
            variable = "HETMAP_RECORD";
        else if (option_with_value(arguments, &at, "--plan", &value))
            variable = "HETMAP_PLAN";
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
    if (settings.plan && !plan_read(arena, settings.plan, &error))
        return report(&error);
    if (settings.plan)
        setenv("HETMAP_PLAN", settings.plan, 1);
    strings command = { arguments.items + at, arguments.count - at };
    return settings.record ? run_recorded(arena, command, settings.record)
                           : process_become(arena, command);
}

const struct command run_command = {
    .name = "run",
    .summary = "run a program on a chosen device or plan; count, record or verify its launches",
    .help =
        "usage: hetmap run [OPTIONS] -- PROGRAM [ARGUMENTS]\n\n"
        "  --device NAME  run every loop that can on cpu, cuda0, opencl0..., whatever it costs;\n"
        "                 a bare kind means its first. A list (cpu,cuda1) chooses among those\n"
        "                 devices, and auto (the default) between the cpu and the largest GPU\n"
        "  --stats FILE   at exit, write where each loop ran and how much data moved, as JSON\n"
        "  --record FILE  write the run as a profile for 'hetmap plan', or add its times to an\n"
        "                 earlier record of the same command\n"
        "  --plan FILE    follow a plan from 'hetmap plan -o' or 'hetmap tune'\n"
        "  --verify       run each offloaded launch on the host too, and report differences\n\n"
        "A program built by 'hetmap cc' also reads each from a variable: HETMAP_DEVICE and so "
        "on.\n\n"
        "example: hetmap run --device cuda --verify -- ./solver input.dat\n",
    .run = run,
};
