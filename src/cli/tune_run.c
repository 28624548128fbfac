/* Running the command that is being tuned, and timing and metering its plain runs. */
#include "cli/tune.h"

#include "base/process.h"
#include "base/sort.h"
#include "cli/energy.h"

static const double SHORT_RUN_S = 2;

bool tuning_run(struct tuning *t, const char *activity, struct trial *trial)
{
    fprintf(stderr, "%s... ", activity);
    trial->input = t->input;
    bool ran = trial_run(t->arena, t->command, trial, &t->error);
    fprintf(stderr,
            !ran             ? "failed after %.2f s\n"
            : trial->cut_off ? "cut off after %.2f s\n"
                             : "%.2f s\n",
            trial->seconds);
    return ran;
}

/* One short run is mostly noise. Those are made at least three times, and until they add up to a
 * long one. The number is odd, so that the median is a run's own time. */
static bool needs_another_run(const struct row *row)
{
    if (row->recorded.cut_off || row->runs == MOST_TIMED_RUNS)
        return false;
    double spent_s = 0;
    for (size_t i = 0; i < row->runs; i++)
        spent_s += row->times[i];
    return row->runs % 2 == 0 || spent_s <= SHORT_RUN_S;
}

static bool run_row(struct tuning *t, struct row *row, const char *verb)
{
    bool is_plan = same(row->label, plan_row(t)->label);
    struct trial trial = { .device = is_plan ? "auto" : row->label };
    const char *activity =
        arena_format(t->arena, "%s %s %s", verb, is_plan ? "the" : "on", row->label);
    if (!tuning_run(t, activity, &trial))
        return false;
    row->times[row->runs++] = trial.seconds;
    row->measured.seconds = median_of(row->times, row->runs);
    return true;
}

/* The machine's speed drifts, so rows that are to be compared take turns. */
static bool take_turns(struct tuning *t)
{
    for (int turn = 0; turn < MOST_TIMED_RUNS; turn++)
        for (struct row *row = t->rows.items; row <= plan_row(t); row++)
            if (needs_another_run(row) && !run_row(t, row, "running"))
                return false;
    return true;
}

struct errand {
    struct tuning *tuning;
    struct row row;
};

/* The meters are coarse, so a row's runs stay together, and give its mean power. */
static bool meter_runs(void *data, struct error *error)
{
    struct errand *errand = data;
    struct tuning *t = errand->tuning;
    struct row *row = &errand->row;
    struct metering *metering = metering_start(t->arena);
    bool ran = true;
    while (ran && needs_another_run(row))
        ran = run_row(t, row, "metering");
    metering_stop(metering);
    double watts = metering_joules(metering) / metering->meters->seconds;
    row->metered = (struct figures){ row->measured.seconds, watts * row->measured.seconds };
    return ran || fail(error, "%s", t->error.message);
}

/* An open meter keeps a card's driver awake, and so halves its start-up. It is therefore opened in
 * a child, and short runs are left to be timed without it. */
static bool meter_row(struct tuning *t, struct row *row)
{
    struct errand errand = { t, *row };
    if (!process_apart(meter_runs, &errand, sizeof errand, "reading the meters crashed", &t->error))
        return false;
    if (errand.row.runs == 1)
        *row = errand.row;
    row->metered = errand.row.metered;
    return true;
}

/* The time that the meter has saved is otherwise spent waiting for the driver. */
static double joules_without_meter(const struct tuning *t, const struct row *row)
{
    double idle_watts = 0;
    for (int device = 0; device < device_count(t->profile); device++)
        idle_watts += t->profile->devices[device].idle_watts;
    return row->metered.joules + idle_watts * MAX(0, row->measured.seconds - row->metered.seconds);
}

bool tuning_time(struct tuning *t)
{
    bool meters = t->goal.objective != OBJECTIVE_TIME;
    for (struct row *row = t->rows.items; meters && row <= plan_row(t); row++)
        if (needs_another_run(row) && !meter_row(t, row))
            return false;
    if (!take_turns(t))
        return false;
    for (struct row *row = t->rows.items; meters && row <= plan_row(t); row++)
        row->measured.joules = row->runs ? joules_without_meter(t, row) : NAN;
    return true;
}
