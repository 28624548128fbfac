/* Weighted least squares through the pseudo-inverse. That also gives each timing's leverage, and
 * with it every leave-one-out error without another fit. */
#include "model/polyfit.h"

#include "model/squares.h"

#include <math.h>
#include <stdlib.h>

/* A relative error or a term this small comes from rounding. */
static const double ROUNDING = 1e-11;

/* A row of `terms` for each power of the size, with an entry for each timing. */
struct system {
    int count, powers;
    double *weights, *terms, *inverse;
    double units[CURVE_MOST_DEGREE + 1]; /* what each row was divided by */
};

/* A clock that ticks coarsely gives zeros, which count as much as the shortest time it did see. */
static void weigh(const struct timing *timings, struct system *system)
{
    double shortest_s = INFINITY;
    for (int i = 0; i < system->count; i++)
        if (timings[i].seconds > 0)
            shortest_s = MIN(shortest_s, timings[i].seconds);
    for (int i = 0; i < system->count; i++)
        system->weights[i] = isinf(shortest_s) ? 1 : 1 / MAX(timings[i].seconds, shortest_s);
}

/* Each row is scaled to a peak of 1, or the solver would take the small ones for rounding. */
static void fill_terms(const struct timing *timings, struct system *system)
{
    for (int power = 0; power < system->powers; power++) {
        double *row = system->terms + power * system->count, peak = 0;
        for (int i = 0; i < system->count; i++) {
            row[i] = system->weights[i] * pow(timings[i].size, power);
            peak = MAX(peak, row[i]);
        }
        for (int i = 0; i < system->count; i++)
            row[i] /= peak;
        system->units[power] = peak;
    }
}

/* A row of the pseudo-inverse is the shortest vector that picks out one term and no other. */
static bool invert(struct system *system, struct error *error)
{
    for (int power = 0; power < system->powers; power++) {
        double picked[CURVE_MOST_DEGREE + 1] = { 0 };
        picked[power] = 1;
        if (!squares_solve(system->powers, system->count, system->terms, picked,
                           system->inverse + power * system->count, error))
            return false;
    }
    return true;
}

static double coefficient(const struct timing *timings, const struct system *system, int power)
{
    double sum = 0;
    for (int i = 0; i < system->count; i++)
        sum += system->inverse[power * system->count + i] * system->weights[i] * timings[i].seconds;
    return fabs(sum) < ROUNDING ? 0 : sum / system->units[power];
}

/* The share that a timing has in its own fitted value. */
static double leverage(const struct system *system, int timing)
{
    double sum = 0;
    for (int at = timing; at < system->powers * system->count; at += system->count)
        sum += system->terms[at] * system->inverse[at];
    return sum;
}

/* The misfit of the best constant, which R² compares with. */
static double variation(const struct timing *timings, const struct system *system)
{
    double sum = 0, total_weight = 0, misfit = 0;
    for (int i = 0; i < system->count; i++) {
        double weight = pow(system->weights[i] / system->units[0], 2);
        sum += weight * timings[i].seconds;
        total_weight += weight;
    }
    for (int i = 0; i < system->count; i++)
        misfit += pow(system->weights[i] * (timings[i].seconds - sum / total_weight), 2);
    return misfit;
}

static void assess(const struct timing *timings, const struct system *system, struct polyfit *fit,
                   struct omission *omissions)
{
    for (int i = 0; i < system->count; i++) {
        double residual =
            system->weights[i] * (timings[i].seconds - curve_seconds(&fit->curve, timings[i].size));
        double held_out = residual / MAX(1 - leverage(system, i), ROUNDING);
        fit->misfit += residual * residual;
        if (i > 0 && i < system->count - 1) /* the ends would test extrapolation instead */
            fit->holdout += held_out * held_out;
        if (omissions)
            omissions[i] = (struct omission){ .error = held_out, .relief = residual * held_out };
    }
    fit->curve.scatter = sqrt(fit->misfit / system->count);
    fit->curve.r2 =
        fit->curve.scatter < ROUNDING ? 1 : MAX(0, 1 - fit->misfit / variation(timings, system));
}

bool polyfit(const struct timing *timings, int count, int degree, struct polyfit *fit,
             struct omission *omissions, struct error *error)
{
    struct system system = { .count = count, .powers = degree + 1 };
    size_t entries = (size_t)count * (size_t)system.powers;
    system.terms = must_allocate((2 * entries + (size_t)count) * sizeof(double));
    system.inverse = system.terms + entries;
    system.weights = system.inverse + entries;
    weigh(timings, &system);
    fill_terms(timings, &system);
    bool solved = invert(&system, error);
    if (solved) {
        *fit = (struct polyfit){
            .curve = { .degree = degree, .low = timings[0].size, .high = timings[count - 1].size }
        };
        for (int power = 0; power <= degree; power++)
            fit->curve.coefficients[power] = coefficient(timings, &system, power);
        assess(timings, &system, fit, omissions);
    }
    free(system.terms);
    return solved;
}
