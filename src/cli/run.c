/* hetmap run: check the options, put them in the environment, and become or watch the program. */
#include "cli/energy.h"
#include "cli/options.h"
#include "cli/planning.h"
#include "device/device.h"
#include "runtime/settings.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* In a child, so that no driver's threads, handlers or variables reach the program. Nodes are
 * left to the program, which starts them. */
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
        if (!same(name, "auto") && !node_number(name) && !device_find(name, &device, &error))
            _exit(report(&error));
    _exit(EXIT_SUCCESS);
}

static bool is_stream(const char *path)
{
    return access(path, W_OK) == 0 && !file_is_regular(path) && !file_is_folder(path);
}

/* Finds out now, not at exit, whether the summary can be written. */
static bool prepare_stats(const char *path, struct error *error)
{
    setenv("HETMAP_STATS", path, 1);
    if (file_is_same(path, "/dev/stdout") || file_is_same(path, "/dev/stderr"))
        return true; /* the program's own output will be there too */
    setenv(STATS_PREPARED_VARIABLE, "1", 1);
    return is_stream(path) || file_write(path, EMPTY_STATS, strlen(EMPTY_STATS), error);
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

/* What to do once the program has ended. */
struct duties {
    const char *record; /* or NULL */
    const char *energy; /* a file for JSON, "" for a table, or NULL */
};

static bool report_energy(struct metering *metering, const char *path, struct error *error)
{
    if (!*path) {
        fputs(metering_table(metering), stderr);
        return true;
    }
    const char *json = metering_json(metering);
    return file_write(path, json, strlen(json), error);
}

static volatile sig_atomic_t awaited;

static void forward(int number)
{
    if (awaited > 0)
        kill(awaited, number);
}

static int await(pid_t child, bool *killed)
{
    awaited = child;
    signal(SIGINT, SIG_IGN); /* the terminal sends it to the child too */
    signal(SIGTERM, forward);
    int status = process_wait_killed(child, killed);
    signal(SIGTERM, SIG_DFL);
    signal(SIGINT, SIG_DFL);
    return status;
}

static int supervise(struct arena *arena, strings command, struct duties duties)
{
    struct error error;
    const char *fresh =
        duties.record ? arena_format(arena, "%s.%d.run", duties.record, (int)getpid()) : NULL;
    if (fresh && (file_is_folder(duties.record) || !prepare_record(fresh, &error))) {
        complain("cannot write %s: %s", duties.record,
                 strerror(file_is_folder(duties.record) ? EISDIR : errno));
        return EXIT_FAILURE;
    }
    struct metering *metering = duties.energy ? metering_start(arena) : NULL;
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the child's status would be lost */
    pid_t child = process_start(arena, command, (struct streams){ 0 }, &error);
    bool killed;
    int status = await(child, &killed);
    if (metering)
        metering_stop(metering);
    bool done =
        child >= 0 && (!metering || report_energy(metering, duties.energy, &error)) &&
        (!fresh || (has_record(fresh, &error) && keep_record(fresh, duties.record, &error)));
    if (fresh)
        unlink(fresh);
    if (!done)
        report(&error);
    if (killed)
        return process_pass_on(status);
    return status != 0 || done ? status : EXIT_FAILURE;
}

/* Puts the options in the environment, and leaves `command` at the words after them. Returns an
 * exit status. */
static int export_options(strings *command, struct duties *duties)
{
    bool verifies = false;
    struct goal goal = { 0 };
    const struct option options[] = {
        { "--device", .variable = "HETMAP_DEVICE" },
        { "--stats", .variable = "HETMAP_STATS" },
        { "--record", .variable = "HETMAP_RECORD" },
        { "--plan", .variable = "HETMAP_PLAN" },
        { "--share", .variable = "HETMAP_SHARE" },
        { "--cpu-watts", .variable = "HETMAP_CPU_WATTS" },
        { "--nodes", .variable = "HETMAP_NODES" },
        { "--verify", .on = &verifies },
        { 0 },
    };
    struct syntax syntax = { &run_command, options, &goal };
    int at = 0;
    for (; at < command->count && command->items[at][0] == '-'; at++) {
        const char *word = command->items[at];
        if (same(word, "--"))
            break;
        if (same(word, "--energy") || starts_with(word, "--energy="))
            duties->energy = strchr(word, '=') ? strchr(word, '=') + 1 : "";
        else if (option_read(syntax, *command, &at) != EXIT_SUCCESS)
            return EXIT_USAGE;
    }
    if (verifies)
        setenv("HETMAP_VERIFY", "1", 1);
    at += at < command->count && same(command->items[at], "--");
    *command = (strings){ command->items + at, command->count - at };
    return command->count ? EXIT_SUCCESS : usage_error(&run_command, "name a program to run");
}

static int run(struct arena *arena, strings arguments)
{
    struct duties duties = { 0 };
    strings command = arguments;
    if (export_options(&command, &duties) != EXIT_SUCCESS)
        return EXIT_USAGE;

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
    offer_platform(arena);
    if (duties.energy && *duties.energy && !file_can_save(duties.energy, &error))
        return report(&error);
    duties.record = settings.record && !is_stream(settings.record) ? settings.record : NULL;
    return duties.record || duties.energy ? supervise(arena, command, duties)
                                          : process_become(arena, command);
}

const struct command run_command = {
    .name = "run",
    .summary = "run a program on a chosen device or plan; count, record, verify or meter it",
    .help =
        "usage: hetmap run [OPTIONS] -- PROGRAM [ARGUMENTS]\n\n"
        "  --device NAME  run every loop that can on cpu, cuda0, opencl0..., whatever it costs;\n"
        "                 a bare kind means its first. A list (cpu,cuda1) chooses among those\n"
        "                 devices, and auto (the default) between the cpu and the largest GPU\n"
        "  --nodes N      start N workers through mpirun, as the devices node1...\n"
        "  --objective O  have least " OBJECTIVE_CHOICES " (default: time)\n"
        "  --power-cap W  use fewer cores and warps, to draw at most W watts\n"
        "  --share X      give a forced device this share of each launch that can be divided,\n"
        "                 such as 0.7, and the cpu the rest; off never divides a launch\n"
        "  --stats FILE   at exit, write where each loop ran and how much data moved, as JSON\n"
        "  --record FILE  write the run as a profile for 'hetmap plan', or add its times to an\n"
        "                 earlier record of the same command\n"
        "  --plan FILE    follow a plan from 'hetmap plan -o' or 'hetmap tune'\n"
        "  --verify       run each offloaded launch on the host too, and report differences\n\n"
        "A program built by 'hetmap cc' also reads each from a variable: HETMAP_DEVICE and so "
        "on.\nThese work for any command:\n\n"
        "  --energy       at exit, print each device's joules on standard error;\n"
        "                 --energy=FILE writes them as JSON instead\n"
        "  --cpu-watts IDLE,BASE,PER_CORE\n"
        "                 the cpu's power, where it has no meter (also HETMAP_CPU_WATTS)\n\n"
        "example: hetmap run --device cuda --verify -- ./solver input.dat\n",
    .run = run,
};
