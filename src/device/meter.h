/* Energy meters: NVML's for cards, and RAPL's for the host.
 *
 * Call order: find; then start and stop, as often as wanted. Meters see whole devices, with all
 * other processes' work and their idle power. */
#pragma once
#include "device/device.h"

#include <pthread.h>
#include <stdint.h>

struct counter {
    const void *own; /* the source's */
    uint64_t range;  /* it wraps here; 0 if it never does */
    uint64_t last;
};

struct meter;
struct meter_source {
    const char *name;
    double joules_per_count;
    bool (*count)(const struct counter *counter, uint64_t *count, struct error *error);
    /* Optional: a reading of the present power. */
    bool (*watts)(const struct meter *meter, double *watts);
};

struct meter {
    char device[24];
    const struct meter_source *source;
    VEC(struct counter) counters; /* to be summed */
    struct error trouble;         /* why the counters are of no use; else empty */

    /* Between start and stop, the result is `joules`; NaN if nothing could be read. */
    double joules;
    double margin_joules;  /* for the parts of the counters' steps that lie outside */
    double sampled_joules; /* from readings of the power instead; NaN without any */

    double counted_joules, first_step_s, last_step_s, sampled_s;
    double asked_s; /* when its last reading began */
    double doubt_s; /* how much earlier its last step may have come */
};

struct meters {
    VEC(struct meter) all; /* the host's, perhaps in trouble, and then each card's */
    struct error no_cards; /* why there is none of those; else empty */
    double seconds;        /* between start and stop */

    double began_s;
    pthread_t sampler;
    pthread_mutex_t lock;
    pthread_cond_t ended;
    bool sampling;
};

struct meters *meters_find(struct arena *arena);
/* Each waits for the counters' next step, which takes NVML up to 0.1 s; the second may wait for
 * two. A step that is seen late is passed over for the next. */
void meters_start(struct meters *meters);
void meters_stop(struct meters *meters);
/* Whether the counters and the power readings differ by more than their coarseness explains. */
bool meter_disagrees(const struct meters *meters, const struct meter *meter);

/* One meter, on its own. If it is of no use, `trouble` says why. */
struct meter powercap_find(struct arena *arena);
struct meter nvml_meter(struct arena *arena, const struct device *card);
/* Waits for its next step, and updates `counted_joules` and `last_step_s`. False if in trouble. */
bool meter_await_step(struct meter *meter);

struct draw {
    double watts, repeats_per_s;
};
/* The steady power while this thread repeats `work`, which should take a few milliseconds. That
 * takes half a second. False if the work fails, or with `trouble` if the meter does. */
bool meter_draw(struct meter *meter, bool (*work)(void *), void *context, struct draw *draw);

/* Part of meters_find. */
void nvml_find(struct arena *arena, struct meters *meters);
