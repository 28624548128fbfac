/* Estimates: a model's times, scaled by what earlier runs and this one have measured. */
#pragma once
#include "model/curve.h"
#include "model/predictor.h"

/* What a measurement says that each part of an expected cost should be multiplied by. */
struct scale {
    double fixed, variable;
};

/* The latest measurements. Zeroed, it has none. */
enum { CORRECTION_SAMPLES = 5 };
struct correction {
    struct scale scales[CORRECTION_SAMPLES];
    long count;
};

void correction_add(struct correction *correction, struct cost expected, double measured_s);
/* The scale that gives the lower median time, as noise only ever adds to it. */
struct scale correction_scale(const struct correction *correction, struct cost expected);

static inline struct cost cost_scaled(struct cost cost, struct scale scale)
{
    return (struct cost){ cost.fixed_s * scale.fixed, cost.variable_s * scale.variable };
}

/* What a GPU drew while it ran a kernel with so many warps at once. */
struct power_sample {
    double warps, watts, work_per_s;
};
typedef VEC(struct power_sample) power_samples;

/* What earlier runs measured of one kernel on one processor. */
struct experience {
    samples samples;
    struct curve curve;  /* in the kernel's work; zeroed if there is none */
    int lanes;           /* that the curve is for */
    power_samples draws; /* narrowest first */
};

/* The curve where it has been measured; beyond it the nearest sample, scaled as the predictor
 * says; and without samples the predictor alone. */
struct cost experience_cost(const struct experience *experience, const struct predictor *predictor,
                            const struct demand *demand, int lanes);

/* How much more time on the host it takes until a device's samples are all stale. */
double experience_life_s(const struct experience *experience);
double sample_life_s(const struct sample *sample);

struct link {
    double latency_s, bytes_per_s;
    struct correction correction;
};

/* `pinned` pages are registered with the device's driver. */
struct link link_default(bool pinned);
double link_seconds(const struct link *link, double bytes);
/* As measured, if it has been. */
double link_bytes_per_s(const struct link *link);
void link_observe(struct link *link, double bytes, double measured_s);
