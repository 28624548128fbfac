/* Choosing a curve as Seo, Chung and Yoon do, by raising its degree until R² is high enough, with
 * guards against spikes and against fitting the noise. */
#include "model/curve.h"

#include "model/polyfit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A parabola follows a cubic with an R² of 0.999, and then misplaces a crossover. Noisy timings
 * never reach this threshold: their degree stops rising for lack of evidence. */
const struct curve_demands CURVE_DEFAULTS = { .r2 = 0.99999, .most_degree = 4 };

/* Noise alone gives this much evidence for another degree once in 400 fits. */
static const double DEGREE_EVIDENCE = 9;
/* A spike needs more, since every timing is a candidate. */
static const double SPIKE_EVIDENCE = 12;
/* A few timings cannot show their own noise, so this much is assumed, with the weight of this many
 * timings. */
static const double USUAL_NOISE = 0.05, USUAL_WEIGHT = 3;
/* A timing closer than this to what the others predict does little harm. */
static const double SPIKE_ERROR = 0.1;
/* Timings that a curve follows this closely hold no spike. */
static const double SPOTLESS_R2 = 0.9999;
enum {
    SIZES_PER_SPIKE = 4, /* if more are off, the curve is what is wrong */
    MOST_SPIKES = 25,    /* each costs a fit, and among many timings the rest hardly count */
    CROWD = 10000,       /* among this many sizes, none counts */
    SPIKE_DEGREE = 3,    /* with less a bend passes for a spike, with more a spike for a bend */
    SPARE_TIMINGS = 2,   /* beyond the coefficients, to know the noise that a spike stands out of */
};

struct points {
    struct timing *items;
    int count;
};

static int by_size_then_time(const void *left, const void *right)
{
    const struct timing *a = left, *b = right;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return (a->seconds > b->seconds) - (a->seconds < b->seconds);
}

/* Leaves one timing for each size, in rising order. Of two repeats the faster is the better guess,
 * since a disturbance only adds time. */
static void take_medians(struct points *points)
{
    struct timing *items = points->items;
    int sizes = 0;
    qsort(items, (size_t)points->count, sizeof *items, by_size_then_time);
    for (int first = 0, end = 0; first < points->count; first = end) {
        while (end < points->count && items[end].size == items[first].size)
            end++;
        double lower_s = items[(first + end - 1) / 2].seconds;
        double upper_s = items[(first + end) / 2].seconds;
        bool agree = upper_s <= (1 + SPIKE_ERROR) * lower_s;
        items[sizes++] =
            (struct timing){ items[first].size, agree ? (lower_s + upper_s) / 2 : lower_s };
    }
    points->count = sizes;
}

/* How far a fall in the misfit is beyond chance: about χ² for pure noise. `spare` counts the
 * timings beyond the coefficients of the better fit. */
static double evidence(double misfit_before, double misfit_after, int spare)
{
    if (misfit_after <= 0)
        return INFINITY;
    double usual = USUAL_WEIGHT * USUAL_NOISE * USUAL_NOISE;
    return MAX(spare * log(misfit_before / misfit_after),
               (spare + USUAL_WEIGHT) * log((misfit_before + usual) / (misfit_after + usual)));
}

/* The timing whose omission helps most, of those that are far off; or -1. */
static int likeliest_spike(const struct omission *omissions, int count)
{
    int worst = -1;
    for (int i = 0; i < count; i++)
        if (fabs(omissions[i].error) > SPIKE_ERROR &&
            (worst < 0 || omissions[i].relief > omissions[worst].relief))
            worst = i;
    return worst;
}

/* Rosner's test. One spike hides another, so suspects are set aside one by one, and the last that
 * stands out convicts those before it. */
static bool drop_spikes(struct points *points, struct error *error)
{
    size_t bytes = (size_t)points->count * sizeof *points->items;
    struct timing *rest = memcpy(must_allocate(bytes), points->items, bytes);
    struct omission *omissions = must_allocate((size_t)points->count * sizeof *omissions);
    int fewest = points->count - MIN(points->count / SIZES_PER_SPIKE, MOST_SPIKES);
    double next_to_largest = rest[MAX(points->count - 2, 0)].size;
    bool fitted = true;
    for (int left = points->count - 1; left >= fewest; left--) {
        int degree = MIN(SPIKE_DEGREE, left - 1 - SPARE_TIMINGS);
        struct polyfit fit;
        if (degree < 1 || !(fitted = polyfit(rest, left + 1, degree, &fit, omissions, error)))
            break;
        int suspect = likeliest_spike(omissions, left + 1);
        /* When the two largest sizes are both off, the data has outgrown a cache. */
        if (suspect < 0 || (suspect == left && rest[left - 1].size < next_to_largest))
            break;
        memmove(rest + suspect, rest + suspect + 1, (size_t)(left - suspect) * sizeof *rest);
        if (evidence(fit.misfit, fit.misfit - omissions[suspect].relief, left - 1 - degree) >
            SPIKE_EVIDENCE) {
            memcpy(points->items, rest, (size_t)left * sizeof *rest);
            points->count = left;
        }
    }
    free(omissions);
    free(rest);
    return fitted;
}

/* Time is expected to grow with size, so a rising line needs no proof. Anything else must predict
 * held-out timings better, and fit better than chance would. */
static bool is_better(const struct polyfit *higher, const struct polyfit *lower, int count)
{
    int degree = higher->curve.degree, steps = degree - lower->curve.degree;
    if (degree == 1 && higher->curve.coefficients[1] > 0)
        return true;
    return higher->holdout <= lower->holdout &&
           evidence(lower->misfit, higher->misfit, count - 1 - degree) >
               DEGREE_EVIDENCE * sqrt(steps);
}

static bool choose_degree(struct points points, struct curve_demands demands, struct curve *curve,
                          struct error *error)
{
    /* A curve through every timing leaves nothing to check it by. */
    int supported = points.count <= 2 ? points.count - 1 : points.count - 2;
    int most_degree = MIN(demands.most_degree, supported);
    struct polyfit best, next;
    if (!polyfit(points.items, points.count, 0, &best, NULL, error))
        return false;
    for (int degree = 1; degree <= most_degree && best.curve.r2 < demands.r2; degree++) {
        if (!polyfit(points.items, points.count, degree, &next, NULL, error))
            return false;
        if (is_better(&next, &best, points.count))
            best = next;
    }
    *curve = best.curve;
    return true;
}

static bool is_amount(double value)
{
    return isfinite(value) && value >= 0;
}

bool curve_fit(const struct timing *timings, int count, struct curve_demands demands,
               struct curve *curve, struct error *error)
{
    if (count < 1)
        return fail(error, "there are no timings to fit");
    for (int i = 0; i < count; i++)
        if (!is_amount(timings[i].size) || !is_amount(timings[i].seconds))
            return fail(error, "cannot fit a time of %g s at size %g", timings[i].seconds,
                        timings[i].size);
    demands.most_degree = MIN(demands.most_degree, CURVE_MOST_DEGREE);

    size_t bytes = (size_t)count * sizeof *timings;
    struct points points = { memcpy(must_allocate(bytes), timings, bytes), count };
    take_medians(&points);
    int sizes = points.count;
    bool fitted = choose_degree(points, demands, curve, error);
    if (fitted && curve->r2 < SPOTLESS_R2 && sizes < CROWD)
        fitted = drop_spikes(&points, error) &&
                 (points.count == sizes || choose_degree(points, demands, curve, error));
    if (fitted) {
        curve->sizes = sizes;
        curve->spikes = sizes - points.count;
    }
    free(points.items);
    return fitted;
}

double curve_seconds(const struct curve *curve, double size)
{
    double seconds = 0;
    for (int power = curve->degree; power >= 0; power--)
        seconds = seconds * size + curve->coefficients[power];
    return seconds;
}
