/* Adding a run to the history as the process exits. If that is cut short, nothing is added. */
#include "runtime/past.h"

#include "base/library.h"
#include "history/learn.h"
#include "runtime/gauge.h"
#include "runtime/load.h"
#include "runtime/signals.h"

#include <math.h>
#include <stdio.h>

/* Saving takes a few milliseconds. A run whose loops took less than the first of these is not
 * saved, and one below the second only if it is unlike those before it. */
static const double WORTH_SAVING_S = 5e-3, WORTH_REPEATING_S = 0.2;
/* Loading LAPACKE and fitting take up to 10 ms for curves, and 50 ms for the models. */
static const double WORTH_CURVES_S = 1, WORTH_MODELS_S = 3;
/* An automatic run waits this long, and this share of its time. A forced one is a measurement that
 * the user asked for, and waits longer. */
static const double LEAST_WAIT_S = 5e-3, WAITING_SHARE = 0.02, LONGEST_WAIT_S = 0.5;

struct entry {
    struct origin origin;
    samples samples[MOST_PLACES];
    struct power_sample draws[MOST_PLACES];
    struct course course;
    double host_s;
};

struct used_device {
    struct device device;
    double open_s;
    struct link links[DIRECTIONS][2];
};

/* The writer has this to itself, but for `errand` and `run_s`. */
static struct {
    struct arena arena;
    VEC(struct entry) entries;
    struct used_device devices[MOST_PLACES]; /* without a back end if unused */
    double run_s;
    bool begun;
    struct errand errand;
} saving;

/* Each figure moves half way to this run's. */
static void write_device(struct store *store, const char *host, const struct used_device *used)
{
    struct processor known = processor_new(&used->device);
    history_read_facts(store, host, &known);
    known.open_s = sqrt(known.open_s * used->open_s);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        for (int pinned = 0; pinned < 2; pinned++) {
            const struct link *link = &used->links[direction][pinned];
            double *rate = &known.links[direction][pinned].bytes_per_s;
            *rate = link->correction.count ? sqrt(*rate * link_bytes_per_s(link)) : *rate;
        }
    history_write_device(store, host, &known);
}

static void write_run(struct store *store, void *cpu)
{
    struct processor host = processor_new(cpu);
    vec_each (entry, saving.entries) {
        history_write_course(store, &entry.origin, entry.course);
        if (!runtime.settings.forced && entry.host_s > 0)
            history_age(store, entry.origin.kernel, entry.host_s);
    }
    for (int place = HOST; place < place_count; place++) {
        const struct used_device *used = &saving.devices[place];
        if (place != HOST && !used->device.backend)
            continue;
        struct processor processor = place == HOST ? host : processor_new(&used->device);
        if (place != HOST)
            write_device(store, host.key, used);
        vec_each (entry, saving.entries) {
            vec_each (sample, entry.samples[place])
                history_write_sample(store, &entry.origin, processor.key, &sample);
            if (entry.draws[place].warps > 0)
                history_write_draw(store, &entry.origin, processor.key, entry.draws[place]);
        }
    }
    history_trim(store);
}

static bool save_in_background(void)
{
    struct error ignored;
    struct device host = host_device();
    if (!store_use(&saving.arena, STORE_WRITE, write_run, &host, &ignored))
        return false;
    /* A program's own BLAS would stand in for the system's, and may have integers of
     * another size. */
    if (saving.run_s < WORTH_CURVES_S || program_has_symbol("dgemm_"))
        return true;
    return learn_curves(&saving.arena, &ignored) &&
           (saving.run_s < WORTH_MODELS_S || learn_models(&saving.arena, &host, false, &ignored));
}

static struct entry entry_of(const struct loop *loop)
{
    struct entry entry = { .origin = past_origin(&saving.arena, loop),
                           .course = loop_course(loop),
                           .host_s = loop->host_s };
    for (int place = HOST; place < place_count; place++) {
        entry.draws[place] = loop->timings[place].draw;
        vec_each (measure, loop->timings[place].measures) {
            struct sample sample = measure_sample(&measure);
            if (place == HOST && load_has_crowded(sample.lanes))
                sample.launches = 1; /* which is trusted least */
            vec_push(&saving.arena, &entry.samples[place], sample);
        }
    }
    return entry;
}

/* Returns whether any loop's run was unlike those before it. */
static bool gather(void)
{
    bool new = false;
    for (struct loop *loop = loops_first(); loop; loop = loop->next) {
        timing_take_tally(loop);
        if (loop->work == 0)
            continue;
        struct entry entry = entry_of(loop);
        struct outlook outlook = outlook_from(loop->courses, entry.course);
        new |= !outlook.foreseen || outlook.steps > entry.course.steps / 4;
        vec_push(&saving.arena, &saving.entries, entry);
    }
    for (int place = HOST + 1; place < place_count; place++) {
        struct used_device *used = &saving.devices[place];
        if (places[place].progress != READY)
            continue;
        used->device = places[place].device;
        if (places[place].guest && starts_with(used->device.name, cuda_backend.kind))
            snprintf(used->device.name, sizeof used->device.name, "%.10s by OpenCL",
                     places[place].device.name);
        used->open_s = places[place].ready_s - places[place].started_s;
        memcpy(used->links, place_processor(place)->links, sizeof used->links);
    }
    return new;
}

void past_begin_saving(void)
{
    /* A signal handler may have interrupted malloc, and the run was not whole in any case. */
    if (!runtime.settings.history || PEEK(busy_s) < WORTH_SAVING_S || signals_may_be_in_handler())
        return;
    runtime_lock();
    saving.run_s = clock_seconds() - runtime.began_s;
    load_finish();
    past_catch_up();
    gauges_catch_up();
    if (gather() || PEEK(busy_s) >= WORTH_REPEATING_S)
        saving.begun = saving.entries.count > 0 && errand_begin(&saving.errand, save_in_background);
    runtime_unlock();
}

void past_end_saving(void)
{
    if (!saving.begun)
        return;
    double wait_s =
        runtime.settings.forced ? LONGEST_WAIT_S : LEAST_WAIT_S + WAITING_SHARE * saving.run_s;
    errand_await(&saving.errand, MIN(wait_s, LONGEST_WAIT_S));
}
