/* Seo's loop: time, fit, and go back to timing while a crossover lies outside the sizes tried. */
#include "cli/sampling.h"

#include "base/file.h"
#include "base/numeral.h"
#include "base/process.h"
#include "cli/trial.h"

#include <math.h>

/* Going this factor past a predicted crossover leaves it inside the range, even if it moves. */
static const double OVERSHOOT = 1.25;
/* A crossover that is still outside after this many rounds is receding. */
enum { MOST_EXTENSIONS = 4 };

struct sampler {
    struct arena *arena;
    const struct sampling *asked;
    timing_set *set;
    const char *input, *output;
    double low, high;  /* the sizes timed so far */
    double deadline_s; /* 0 for none */
    struct error *error;
};

static const char *with_size(struct arena *arena, const char *word, double size)
{
    struct text filled = { .arena = arena };
    for (const char *mark; (mark = strstr(word, SIZE_MARK)); word = mark + strlen(SIZE_MARK))
        text_format(&filled, "%.*s%.0f", (int)(mark - word), word, size);
    text_add(&filled, word);
    return filled.data;
}

static bool read_printed_seconds(struct sampler *s, double *seconds)
{
    struct text output = { .arena = s->arena };
    if (!file_read(s->output, &output, s->error))
        return false;
    const char *last = "";
    for (char *rest = output.data, *word; (word = strsep(&rest, " \t\r\n="));)
        last = *word ? word : last;
    return (numeral_read(last, '.', seconds) && *seconds >= 0) ||
           fail(s->error, "--self-timed needs the output to end in seconds, not '%.40s'", last);
}

static bool time_once(struct sampler *s, const char *device, double size, double *seconds)
{
    struct trial trial = { .device = device, .input = s->input, .output = s->output };
    strings command = { 0 };
    vec_each (word, s->asked->command)
        vec_push(s->arena, &command, with_size(s->arena, word, size));
    if (s->deadline_s > 0)
        trial.kill_after_s = MAX(1, s->deadline_s - seconds_now());
    bool timed = trial_run(s->arena, command, &trial, s->error);
    *seconds = trial.seconds;
    if (trial.cut_off || (s->deadline_s > 0 && seconds_now() > s->deadline_s))
        timed = fail(s->error, "the time that --extend-seconds allows is spent");
    return (timed && (!s->output || read_printed_seconds(s, seconds))) ||
           fail(s->error, "at size %.0f on %s: %s", size, device, s->error->message);
}

/* Devices take turns, so that a drifting machine favours none. */
static bool time_size(struct sampler *s, double size)
{
    fprintf(stderr, "size %.0f:", size);
    for (int repeat = 0; repeat < s->asked->repeats; repeat++)
        for (int i = 0; i < s->set->count; i++) {
            struct series *series = &s->set->items[i];
            struct timing timing = { .size = size };
            if (!time_once(s, series->device, size, &timing.seconds)) {
                fputs(" stopped\n", stderr);
                return false;
            }
            vec_push(s->arena, &series->timings, timing);
            if (repeat == 0)
                fprintf(stderr, "%s %s %.3g s", i ? "," : "", series->device, timing.seconds);
        }
    fputc('\n', stderr);
    s->low = MIN(s->low, size);
    s->high = MAX(s->high, size);
    return true;
}

/* A first run also compiles kernels and fills the file cache. */
static bool warm_up(struct sampler *s)
{
    double ignored_s;
    vec_each (series, *s->set) {
        fprintf(stderr, "warming up %s\n", series.device);
        if (!time_once(s, series.device, s->asked->low, &ignored_s))
            return false;
    }
    return true;
}

/* Sizes grow by a constant factor, as errors are relative. */
static bool time_range(struct sampler *s)
{
    const struct sampling *asked = s->asked;
    for (int i = 0; i < asked->size_count; i++) {
        double size =
            round(asked->low * pow(asked->high / asked->low, i / (asked->size_count - 1.)));
        if (size > s->high && !time_size(s, size))
            return false;
    }
    return true;
}

static bool is_outside(const struct sampler *s, double size)
{
    return size < s->low || size > s->high;
}

/* The nearest crossover beyond the sizes timed, looking upwards first; or NAN. */
static double next_target(const struct sampler *s, const struct fitting *fitting)
{
    double smaller = NAN;
    vec_each (crossover, fitting->crossovers) {
        if (!crossover.extrapolated)
            continue;
        if (crossover.size > s->high && crossover.size <= s->asked->extend_size)
            return ceil(crossover.size);
        if (crossover.size < s->low && crossover.size >= 1)
            smaller = floor(crossover.size);
    }
    return smaller;
}

/* Passes over a size that has been covered. */
static bool time_further(struct sampler *s, const struct fitting *fitting, double size)
{
    double expected_s = 0;
    for (int i = 0; i < fitting->devices.count; i++)
        expected_s += s->asked->repeats * curve_seconds(&fitting->curves[i], size);
    if (!is_outside(s, size))
        return true;
    if (seconds_now() + expected_s > s->deadline_s)
        return fail(s->error,
                    "size %.0f would take about %.3g s, more than --extend-seconds leaves", size,
                    expected_s);
    return time_size(s, size);
}

static bool extend(struct sampler *s, struct curve_demands demands)
{
    s->deadline_s = seconds_now() + s->asked->extend_s;
    for (int extension = 0; extension < MOST_EXTENSIONS; extension++) {
        struct fitting fitting;
        if (!fitting_make(s->arena, s->set, demands, &fitting, s->error))
            return false;
        double target = next_target(s, &fitting);
        if (isnan(target))
            break;
        double past = target > s->high ? MIN(ceil(target * OVERSHOOT), s->asked->extend_size)
                                       : MAX(floor(target / OVERSHOOT), 1);
        fprintf(stderr, "extending the range to a crossover near size %.0f\n", target);
        if (!time_further(s, &fitting, target) || !time_further(s, &fitting, past))
            return false;
    }
    return true;
}

bool sampling_run(struct arena *arena, const struct sampling *sampling,
                  struct curve_demands demands, timing_set *set, struct error *error)
{
    struct sampler s = { arena, sampling, set, .low = INFINITY, .error = error };
    strings devices = sampling->devices;
    if (!trial_choose_devices(arena, &devices, error) || !(s.input = trial_input(arena, error)))
        return false;
    s.output = sampling->self_timed ? scratch_file(arena) : NULL;
    vec_each (device, devices)
        vec_push(arena, set, (struct series){ .device = device });
    if (!warm_up(&s) || !time_range(&s))
        return false;
    /* The user never promised that the program works at other sizes. */
    if (sampling->extend_s > 0 && !extend(&s, demands))
        complain("not extending further: %s", printable(arena, error->message));
    return true;
}
