/* One run of the program. Its output is dropped, and its last message kept for a failure. */
#include "cli/trial.h"

#include "cli/cli.h"
#include "cli/measure.h"
#include "cli/planning.h"
#include "runtime/settings.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The runtime cuts a run off between launches. One that is stuck in a launch is killed this much
 * later. */
static const double KILL_FACTOR = 4, KILL_GRACE_S = 5;

static volatile sig_atomic_t running, killed;

static void on_alarm(int number)
{
    (void)number;
    killed = true;
    if (running > 0)
        kill(running, SIGKILL);
}

static void set_deadline(double seconds)
{
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
    alarm((unsigned)ceil(seconds));
}

void trial_force(const char *device)
{
    static const char *const others[] = { "HETMAP_RECORD", "HETMAP_PLAN", "HETMAP_STATS",
                                          "HETMAP_VERIFY", "HETMAP_SHARE" };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        unsetenv(others[i]);
    setenv("HETMAP_DEVICE", device, 1);
}

static bool set_environment(struct arena *arena, const struct trial *trial, struct error *error)
{
    trial_force(trial->device);
    setenv(RECORD_LIMIT_VARIABLE, arena_format(arena, "%.0f", 1e3 * trial->limit_s), 1);
    return !trial->record || prepare_record(trial->record, error);
}

static double seconds_since_written(const char *path)
{
    struct stat status;
    struct timespec now;
    if (stat(path, &status) != 0 || clock_gettime(CLOCK_REALTIME, &now) != 0)
        return 0;
    return MAX(0, (double)(now.tv_sec - status.st_mtim.tv_sec) +
                      1e-9 * (double)(now.tv_nsec - status.st_mtim.tv_nsec));
}

static const char *last_line(struct arena *arena, const char *path)
{
    struct text log = { .arena = arena };
    struct error ignored;
    file_read(path, &log, &ignored);
    while (log.length && log.data[log.length - 1] == '\n')
        log.data[--log.length] = '\0';
    const char *line = strrchr(text_string(&log), '\n');
    return log.length ? arena_format(arena, ": %s", printable(arena, line ? line + 1 : log.data))
                      : "";
}

/* A driver that this process had loaded would keep its card awake, and halve every start-up. */
bool trial_choose_devices(struct arena *arena, strings *devices, struct error *error)
{
    struct device_list *list = NEW(arena, struct device_list);
    strings named = { 0 }, chosen = { 0 };
    vec_each (name, *devices)
        if (!same(name, "cpu"))
            vec_push(arena, &named, name);
    if ((devices->count == 0 || named.count > 0) && !measure_list(named, list, error))
        return false;
    for (int i = 0; i < list->count; i++)
        vec_push(arena, &chosen, list->items[i].name);
    vec_push(arena, &chosen, "cpu");
    *devices = chosen;
    return true;
}

const char *trial_input(struct arena *arena, struct error *error)
{
    struct text content = { .arena = arena };
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0 || !S_ISREG(status.st_mode))
        return "/dev/null";
    const char *copy = scratch_file(arena);
    bool copied = file_read("-", &content, error) &&
                  file_write(copy, text_string(&content), content.length, error);
    return copied ? copy : NULL;
}

bool trial_run(struct arena *arena, strings command, struct trial *trial, struct error *error)
{
    if (!set_environment(arena, trial, error))
        return false;
    const char *log = scratch_file(arena);
    struct streams streams = { .in = trial->input,
                               .out = trial->output ? trial->output : "/dev/null",
                               .err = log };
    double began_s = seconds_now();
    pid_t child = process_start(arena, command, streams, error);
    running = child;
    killed = false;
    set_deadline(trial->limit_s > 0 ? KILL_FACTOR * trial->limit_s + KILL_GRACE_S
                                    : trial->kill_after_s);
    bool signalled;
    int status = process_wait_killed(child, &signalled);
    running = 0;
    set_deadline(0);
    trial->seconds = seconds_now() - began_s;
    trial->leaving_s = trial->record ? seconds_since_written(trial->record) : 0;
    trial->cut_off = killed || (trial->limit_s > 0 && status == RECORD_CUT_OFF &&
                                trial->seconds > trial->limit_s);
    if (child >= 0 && status != 0 && !trial->cut_off)
        fail(error, "%s %s%s", command.items[0], process_ending(arena, status, signalled),
             last_line(arena, log));
    scratch_close(log);
    return status == 0 || trial->cut_off;
}
