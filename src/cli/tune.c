/* hetmap tune: profile on each device, solve, keep the plan, and show what it gains.
 *
 * An automatic run comes first. It gives the launches and buffers, and a time that shows when a
 * forced run has become hopeless. */
#include "cli/tune.h"

#include "base/sort.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "runtime/settings.h"

#include <stdlib.h>
#include <unistd.h>

/* A forced run is cut off at this factor of the best run so far, plus time for a device
 * to start. */
static const double HOPELESS_FACTOR = 1.25, HOPELESS_GRACE_S = 0.5;
/* A plan that measures this much worse than one device alone gives way to that device. */
static const double DISAPPOINTING = 1.05;
/* Writing the profile of many small launches takes as long as running them. */
static const double SHORT_RECORDING_S = 4;
enum { SHORT_RECORDINGS = 3 };

static int read_options(struct tuning *t, strings arguments)
{
    const char *devices = NULL;
    const struct option options[] = {
        { "--json", .on = &t->json },
        { "--device", .text = &devices },
        { "-o", .text = &t->plan_path },
        { "--output", .text = &t->plan_path },
        { "--cpu-watts", .variable = "HETMAP_CPU_WATTS" },
        { "--record", .text = &t->profile_path },
        { 0 },
    };
    struct syntax syntax = { &tune_command, options, &t->goal };
    int at = 0;
    for (;
         at < arguments.count && arguments.items[at][0] == '-' && !same(arguments.items[at], "--");
         at++) {
        if (option_read(syntax, arguments, &at) != EXIT_SUCCESS)
            return EXIT_USAGE;
        for (char *list = devices ? arena_format(t->arena, "%s", devices) : NULL, *name;
             (name = strsep(&list, ","));)
            vec_push(t->arena, &t->devices, name);
        devices = NULL; /* it may be given several times */
    }
    at += at < arguments.count && same(arguments.items[at], "--");
    t->command = (strings){ arguments.items + at, arguments.count - at };
    return t->command.count ? EXIT_SUCCESS : usage_error(&tune_command, "name a program to tune");
}

static struct profile *read_record(struct tuning *t)
{
    return has_record(t->record, &t->error) ? profile_read(t->record, &t->error) : NULL;
}

/* Short runs scatter: a device's start-up now and then takes half as long again, and the host's
 * threads are at the mercy of its other work. So those are recorded three times, and the middle one
 * is left in `t->record`. */
static bool record_forced(struct tuning *t, struct trial *trial)
{
    const char *activity = arena_format(t->arena, "recording on %s", trial->device);
    struct trial tries[SHORT_RECORDINGS];
    double times[SHORT_RECORDINGS];
    size_t count = 0;
    bool ran = true, again = true;
    for (; ran && again && count < SHORT_RECORDINGS; count++) {
        tries[count] = *trial;
        tries[count].record = arena_format(t->arena, "%s.%zu", t->record, count);
        ran = tuning_run(t, activity, &tries[count]);
        times[count] = tries[count].seconds;
        again = times[0] <= SHORT_RECORDING_S && !tries[0].cut_off;
    }
    double median_s = median_of(times, count);
    unlink(t->record);
    for (size_t i = 0; i < count; i++) {
        if (ran && tries[i].seconds == median_s) {
            *trial = tries[i];
            rename(trial->record, t->record);
        }
        unlink(tries[i].record);
    }
    return ran;
}

/* Leaving costs time too, which no record can see from inside. */
static void count_leaving(struct tuning *t)
{
    struct profile *profile = t->profile;
    double host_s = t->rows.items[t->rows.count - 1].recorded.leaving_s;
    vec_each (row, t->rows) {
        int device = names_find(&profile->device_names, row.label);
        if (device <= HOST)
            continue;
        t->ready_s[device] = profile->devices[device].startup_s;
        profile->devices[device].startup_s += MAX(0, row.recorded.leaving_s - host_s);
    }
    launch_seconds(profile, profile->launch_count - 1)[HOST] += host_s;
}

/* After a forced run has failed. A device may not fit the cap. */
static bool can_do_without(const struct tuning *t, const char *device)
{
    return same(device, "cpu") ? t->rows.count > 0 && ends_with(t->error.message, NO_CPU_DRIVER)
                               : t->goal.capped;
}

/* Time outside loops is the same on any device, so each whole run is another sample of it. One of
 * them may be far out: arrays that a device has filled cost the host their first touch there. */
static bool gather_profile(struct tuning *t)
{
    struct text candidates = { .arena = t->arena };
    vec_each (name, t->devices)
        text_join(&candidates, ",", name);
    struct trial automatic = { .device = candidates.data, .record = t->record };
    if (!tuning_run(t, "recording an automatic run", &automatic) || !(t->profile = read_record(t)))
        return false;
    double best_s = automatic.seconds;
    VEC(double) serial_s = { 0 };
    vec_push(t->arena, &serial_s, profile_serial_s(t->profile));
    vec_each (name, t->devices) {
        struct row row = { .label = name,
                           .serial_s = NAN,
                           .predicted = UNKNOWN,
                           .measured = UNKNOWN,
                           .recorded = { .device = name,
                                         .limit_s = HOPELESS_FACTOR * best_s + HOPELESS_GRACE_S } };
        if (same(name, "cpu") && device_count(t->profile) == 1)
            row.recorded = automatic;
        else if (!record_forced(t, &row.recorded)) {
            if (!can_do_without(t, name))
                return false;
            complain("%s is left out: %s", name, t->error.message);
            continue;
        }
        struct profile *other = read_record(t);
        bool merged = other ? profile_merge(t->profile, other, &t->error) : row.recorded.cut_off;
        if (other && !row.recorded.cut_off) {
            row.serial_s = profile_serial_s(other);
            vec_push(t->arena, &serial_s, row.serial_s);
        }
        profile_free(other);
        if (!merged)
            return false;
        best_s = row.recorded.cut_off ? best_s : MIN(best_s, row.recorded.seconds);
        vec_push(t->arena, &t->rows, row);
    }
    t->serial_s = median_of(serial_s.items, (size_t)serial_s.count);
    profile_set_serial_s(t->profile, t->serial_s);
    count_leaving(t);
    return !t->profile_path || profile_save(t->profile, t->profile_path, &t->error);
}

/* A plan's devices start with the program, while the host does whatever comes before they are
 * needed. */
static double hidden_startup(const struct tuning *t, const struct problem *problem,
                             const uint8_t *devices)
{
    double before_s = 0;
    size_t i = 0;
    for (; i < t->profile->launch_count && devices[i] == HOST; i++)
        before_s += run_cost(problem, i, HOST);
    return i < t->profile->launch_count ? MIN(before_s, t->ready_s[devices[i]]) : 0;
}

/* The recorded runs have kept to the cap themselves, so it is none of the solver's concern. */
static const struct problem *problem_for(struct tuning *t, enum objective objective)
{
    struct terms terms = PLAIN_TIME;
    terms.goal.objective = objective;
    return problem_new(t->arena, t->profile, terms, &t->error);
}

static bool has_mapping(const struct tuning *t, const struct row *row, const uint8_t *devices)
{
    return row->solution.devices &&
           memcmp(row->solution.devices, devices, t->profile->launch_count) == 0;
}

/* A mapping that has been recorded whole has its own time outside loops, and not the median. */
static double serial_excess(const struct tuning *t, const uint8_t *devices)
{
    vec_each (row, t->rows)
        if (!isnan(row.serial_s) && has_mapping(t, &row, devices))
            return row.serial_s - t->serial_s;
    return 0;
}

static struct figures predict(struct tuning *t, mapping devices, bool as_plan)
{
    const struct problem *time = problem_for(t, OBJECTIVE_TIME);
    const struct problem *energy =
        t->goal.objective == OBJECTIVE_TIME ? NULL : problem_for(t, OBJECTIVE_ENERGY);
    double seconds = mapping_cost(time, devices);
    double shown_s =
        seconds + serial_excess(t, devices) - (as_plan ? hidden_startup(t, time, devices) : 0);
    return (struct figures){ shown_s,
                             energy ? mapping_cost(energy, devices) * shown_s / seconds : NAN };
}

/* The plan is made from smoothed times, and all predictions from the times as they were. */
static bool make_plan(struct tuning *t)
{
    struct profile *profile = t->profile;
    struct solver_options options = default_solver_options(t->arena);
    const struct problem *problem = problem_for(t, t->goal.objective);
    size_t bytes = profile->launch_count * (size_t)device_count(profile) * sizeof(double);
    const double *raw = arena_duplicate(t->arena, profile->seconds, bytes);
    struct row plan = { .label = "plan", .measured = UNKNOWN };
    fprintf(stderr, "solving for %zu launches\n", profile->launch_count);
    profile_smooth(profile);
    bool solved = problem && solve(t->arena, problem, "exact", options, &plan.solution, &t->error);
    memcpy(profile->seconds, raw, bytes);
    if (!solved)
        return false;
    for (struct row *row = t->rows.items; row < t->rows.items + t->rows.count; row++)
        if (solve(t->arena, problem, arena_format(t->arena, "only:%s", row->label), options,
                  &row->solution, &t->error))
            row->predicted = predict(t, row->solution.devices, false);
    plan.predicted = predict(t, plan.solution.devices, true);
    vec_push(t->arena, &t->rows, plan);
    return true;
}

static bool keep(struct tuning *t, mapping devices, const char *path)
{
    const struct plan *plan = plan_from_mapping(t->arena, t->profile, devices);
    return plan_save(plan, path, &t->error) &&
           (!t->plan_path || plan_save(plan, t->plan_path, &t->error));
}

static double value_of(const struct tuning *t, const struct row *row)
{
    return objective_value(t->goal.objective, row->measured.seconds, row->measured.joules);
}

static bool measure(struct tuning *t, const char *path)
{
    struct row *plan = plan_row(t), *best = NULL;
    if (!keep(t, plan->solution.devices, path) || !tuning_time(t))
        return false;
    for (struct row *row = t->rows.items; row < plan; row++)
        if (row->runs && row->solution.devices && (!best || value_of(t, row) < value_of(t, best)))
            best = row;
    if (!best || !(value_of(t, plan) > DISAPPOINTING * value_of(t, best)) ||
        has_mapping(t, best, plan->solution.devices))
        return true;
    fprintf(stderr, "the plan lost to %s alone, which is kept instead\n", best->label);
    *plan = (struct row){ .label = plan->label,
                          .solution = best->solution,
                          .predicted = best->predicted,
                          .measured = UNKNOWN };
    /* Short runs compare only with those that they took turns with. */
    if (best->runs > 1)
        best->runs = 0;
    return keep(t, best->solution.devices, path) && tuning_time(t);
}

static bool tune(struct tuning *t)
{
    struct settings settings; /* the variables count too, as they do for the program */
    trial_force("auto");
    offer_platform(t->arena);
    if (!settings_read(t->arena, &settings, &t->error))
        return false;
    t->goal = settings.goal;
    const char *folder = path_data(t->arena, "plans", true);
    if (!folder)
        return fail(&t->error,
                    "there is no private folder to keep plans in; set HETMAP_HOME to one");
    t->record =
        arena_format(t->arena, "%s/record.%d", path_absolute(t->arena, folder), (int)getpid());
    bool profiled = trial_choose_devices(t->arena, &t->devices, &t->error) &&
                    (t->input = trial_input(t->arena, &t->error)) && gather_profile(t);
    unlink(t->record);
    if (!profiled || !make_plan(t))
        return false;
    const char *path = plan_kept_path(t->arena, t->profile->program, true);
    if (!path || !measure(t, path))
        return path ? false : fail(&t->error, "cannot keep a plan in %s", folder);
    tuning_show(t, path);
    return true;
}

static int run(struct arena *arena, strings arguments)
{
    struct tuning t = { .arena = arena };
    int status = read_options(&t, arguments);
    if (status == EXIT_SUCCESS && !tune(&t))
        status = report(&t.error);
    profile_free(t.profile);
    return status;
}

const struct command tune_command = {
    .name = "tune",
    .summary = "profile a command on each device, and keep the best plan for its later runs",
    .help = "usage: hetmap tune [OPTIONS] -- PROGRAM [ARGUMENTS]\n\n"
            "Runs the program several times without showing its output, and stops runs that have\n"
            "become hopeless. Later runs of the same executable and arguments follow the plan.\n\n"
            "  --device LIST      the devices to try besides the cpu (default: every GPU)\n"
            "  --objective NAME   " OBJECTIVE_CHOICES " (default: time)\n"
            "  --power-cap W      within W watts; each objective and cap has a plan of its own\n"
            "  --cpu-watts LIST   the cpu's power, as for 'hetmap run'\n"
            "  -o, --output FILE  also write the plan here\n"
            "  --record FILE      write the merged profile\n"
            "  --json             the result as JSON\n\n"
            "example: hetmap tune -- ./solver input.dat\n",
    .run = run,
};
