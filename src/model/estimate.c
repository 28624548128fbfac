/* Carrying a measurement over to a launch or a copy of another size. */
#include "model/estimate.h"

#include <math.h>

/* A launch's fixed cost is known within this factor. Any greater surprise is put down to
 * its work. */
static const double FIXED_DOUBT = 3;
/* A curve that misses the nearest sample by more has a cache's edge in it, or launches of several
 * shapes. */
static const double CURVE_TOLERANCE = 0.15;
/* Checking a device's time again takes its start-up and a launch, which are 2% of these. A lone
 * launch is doubted sooner. */
static const double LIFE_S = 20, LONE_LIFE_S = 1, LIFE_IN_LAUNCHES = 50;
/* An H200 copies 6 to 12 GB/s from pageable memory and 53 GB/s from pinned; older buses
 * half that. */
static const double LINK_LATENCY_S = 10e-6, PAGEABLE_BYTES_PER_S = 8e9, PINNED_BYTES_PER_S = 20e9;
/* Below this, a copy's time says more about latency than about rate. */
static const double TELLING_BYTES = 1 << 20;

static struct scale scale_between(struct cost expected, double measured_s)
{
    double ratio = measured_s / cost_seconds(expected);
    double fixed_s = expected.fixed_s * fmax(1 / FIXED_DOUBT, fmin(ratio, FIXED_DOUBT));
    /* A time below the fixed cost must not make large launches look free. */
    fixed_s = fmin(fixed_s, measured_s - ratio * expected.variable_s / 2);
    return (struct scale){ .fixed = expected.fixed_s > 0 ? fixed_s / expected.fixed_s : 1,
                           .variable = expected.variable_s > 0
                                           ? (measured_s - fixed_s) / expected.variable_s
                                           : 1 };
}

void correction_add(struct correction *correction, struct cost expected, double measured_s)
{
    if (measured_s > 0)
        correction->scales[correction->count++ % CORRECTION_SAMPLES] =
            scale_between(expected, measured_s);
}

struct scale correction_scale(const struct correction *correction, struct cost expected)
{
    int count = (int)MIN(correction->count, CORRECTION_SAMPLES);
    double seconds[CORRECTION_SAMPLES];
    for (int i = 0; i < count; i++)
        seconds[i] = cost_seconds(cost_scaled(expected, correction->scales[i]));
    for (int i = 0; i < count; i++) {
        int below = 0;
        for (int j = 0; j < count; j++)
            below += seconds[j] < seconds[i] || (seconds[j] == seconds[i] && j < i);
        if (below == (count - 1) / 2)
            return correction->scales[i];
    }
    return (struct scale){ 1, 1 };
}

static double times_apart(double a, double b)
{
    return fmax(fmax(a, b), 1) / fmax(fmin(a, b), 1);
}

/* A lone launch may have been slowed by page faults, and threads seldom scale as modelled. So such
 * samples must be much nearer in size to be preferred. */
static const struct sample *nearest(samples all, const struct demand *demand, int lanes)
{
    enum { LONE_PENALTY = 16, LANES_PENALTY = 1024 };
    const struct sample *best = NULL;
    double least = INFINITY;
    for (const struct sample *sample = all.items; sample < all.items + all.count; sample++) {
        double distance = times_apart(sample->demand.work, demand->work) *
                          times_apart(sample->demand.device_width, demand->device_width) *
                          (sample->launches < 2 ? LONE_PENALTY : 1) *
                          (sample->lanes != lanes ? LANES_PENALTY : 1);
        if (!best || distance < least) {
            least = distance;
            best = sample;
        }
    }
    return best;
}

static bool curve_holds(const struct curve *curve, const struct sample *near, double work)
{
    return curve->low <= work && work <= curve->high && curve_seconds(curve, work) > 0 &&
           fabs(curve_seconds(curve, near->demand.work) / near->seconds - 1) <= CURVE_TOLERANCE;
}

struct cost experience_cost(const struct experience *experience, const struct predictor *predictor,
                            const struct demand *demand, int lanes)
{
    struct cost cost = predictor_cost(predictor, demand, lanes);
    if (experience->samples.count == 0)
        return cost;
    const struct sample *near = nearest(experience->samples, demand, lanes);
    if (lanes == experience->lanes && curve_holds(&experience->curve, near, demand->work))
        return cost_scaled(cost,
                           scale_between(cost, curve_seconds(&experience->curve, demand->work)));
    return cost_scaled(
        cost, scale_between(predictor_cost(predictor, &near->demand, near->lanes), near->seconds));
}

double sample_life_s(const struct sample *sample)
{
    return fmax(sample->launches > 1 ? LIFE_S : LONE_LIFE_S, LIFE_IN_LAUNCHES * sample->seconds) -
           sample->age_s;
}

double experience_life_s(const struct experience *experience)
{
    double life_s = 0;
    vec_each (sample, experience->samples)
        life_s = fmax(life_s, sample_life_s(&sample));
    return life_s;
}

struct link link_default(bool pinned)
{
    return (struct link){ .latency_s = LINK_LATENCY_S,
                          .bytes_per_s = pinned ? PINNED_BYTES_PER_S : PAGEABLE_BYTES_PER_S };
}

double link_bytes_per_s(const struct link *link)
{
    return link->bytes_per_s / correction_scale(&link->correction, (struct cost){ 0, 1 }).variable;
}

double link_seconds(const struct link *link, double bytes)
{
    return bytes > 0 ? link->latency_s + bytes / link_bytes_per_s(link) : 0;
}

void link_observe(struct link *link, double bytes, double measured_s)
{
    if (bytes >= TELLING_BYTES)
        correction_add(&link->correction, (struct cost){ 0, bytes / link->bytes_per_s },
                       fmax(measured_s - link->latency_s, measured_s / 2));
}
