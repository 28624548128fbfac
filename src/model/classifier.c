/* Logistic regression by iteratively reweighted least squares. */
#include "model/classifier.h"

#include "model/squares.h"

#include <math.h>

/* A GPU's launch matters up to about this work, and its threads are all busy from this width. */
static const double FILLING_WORK = 1e7, FILLING_WIDTH = 3e4, USUAL_THREADS = 16;
/* Keeps the weights finite when the classes can be told apart perfectly. */
static const double RIDGE = 0.3;
/* The odds for a normal error of z deviations are close to exp(1.7 z). */
static const double ODDS_PER_DEVIATION = 1.7;
enum { STEPS = 12, FEWEST_KERNELS = 8 };

const char *trait_name(struct arena *arena, int trait)
{
    static const char *const names[] = {
        "bias", "work", "small", "narrow", "intensity", "threads"
    };
    return trait < TRAIT_SHARE
               ? names[trait]
               : arena_format(arena, "%s share", feature_names[trait - TRAIT_SHARE]);
}

static void traits_of(const struct demand *demand, int threads, double traits[TRAITS])
{
    double work = fmax(demand->work, 1), operations = 1;
    for (int kind = 0; kind < HM_RT_OPERATION_KINDS; kind++)
        operations += demand->features[kind];
    traits[TRAIT_BIAS] = 1;
    traits[TRAIT_WORK] = log(work / FILLING_WORK);
    traits[TRAIT_SMALL] = fmax(0, -traits[TRAIT_WORK]);
    traits[TRAIT_NARROW] = fmax(0, log(FILLING_WIDTH / fmax(demand->device_width, 1)));
    traits[TRAIT_INTENSITY] = work / (work + demand->bytes);
    traits[TRAIT_THREADS] = log(threads / USUAL_THREADS);
    for (int feature = 0; feature < HM_RT_FEATURES; feature++)
        traits[TRAIT_SHARE + feature] = demand->features[feature] / operations;
}

static double odds_of(const struct classifier *classifier, const double traits[TRAITS])
{
    double odds = 0;
    for (int trait = 0; trait < TRAITS; trait++)
        odds += classifier->weights[trait] * traits[trait];
    return odds;
}

double classifier_odds(const struct classifier *classifier, const struct demand *demand,
                       int threads)
{
    double traits[TRAITS];
    traits_of(demand, threads, traits);
    return odds_of(classifier, traits);
}

double classifier_advise(double odds, double host_s, double device_s, double prediction_error)
{
    double lead = log(host_s / device_s);
    if (lead * odds >= 0)
        return device_s;
    double shift = (odds * prediction_error / ODDS_PER_DEVIATION - lead) / 2;
    return device_s * exp(-fmax(-prediction_error, fmin(shift, prediction_error)));
}

contests contests_between(struct arena *arena, samples host, samples device)
{
    contests all = { 0 };
    vec_each (ours, host)
        vec_each (theirs, device)
            if (ours.kernel == theirs.kernel &&
                demand_bin(&ours.demand) == demand_bin(&theirs.demand))
                vec_push(arena, &all, (struct contest){ ours, theirs });
    return all;
}

static bool device_wins(const struct contest *contest)
{
    return contest->device.seconds < contest->host.seconds;
}

/* A near tie teaches little. */
static double *weigh(struct arena *arena, contests all)
{
    samples hosts = { 0 };
    vec_each (contest, all)
        vec_push(arena, &hosts, contest.host);
    double *weights = arena_allocate(arena, (size_t)all.count * sizeof *weights);
    vec_each (contest, all)
        weights[contest_at] = sample_weight(hosts, &contest.host) *
                              fmin(1, fabs(log2(contest.host.seconds / contest.device.seconds)));
    return weights;
}

static bool is_instructive(contests all, const double *weights)
{
    int kernels = 0, wins[2] = { 0 };
    vec_each (contest, all) {
        bool first = weights[contest_at] > 0;
        wins[device_wins(&contest)] += first;
        for (int earlier = 0; first && earlier < contest_at; earlier++)
            first = weights[earlier] == 0 || all.items[earlier].host.kernel != contest.host.kernel;
        kernels += first;
    }
    return kernels >= FEWEST_KERNELS && wins[false] > 0 && wins[true] > 0;
}

static bool take_step(struct arena *arena, contests all, const double *weights,
                      struct classifier *classifier, struct error *error)
{
    size_t rows = (size_t)all.count + TRAITS;
    double(*matrix)[TRAITS] = arena_allocate(arena, rows * sizeof *matrix);
    double *values = arena_allocate(arena, rows * sizeof *values), step[TRAITS];
    vec_each (contest, all) {
        double *row = matrix[contest_at];
        traits_of(&contest.host.demand, contest.host.lanes, row);
        double chance = 1 / (1 + exp(-odds_of(classifier, row)));
        double spread = sqrt(fmax(chance * (1 - chance), 1e-3)), root = sqrt(weights[contest_at]);
        for (int trait = 0; trait < TRAITS; trait++)
            row[trait] *= root * spread;
        values[contest_at] = root * (device_wins(&contest) - chance) / spread;
    }
    for (int trait = 0; trait < TRAITS; trait++) {
        matrix[all.count + trait][trait] = RIDGE;
        values[all.count + trait] = -RIDGE * classifier->weights[trait];
    }
    if (!squares_solve((int)rows, TRAITS, matrix[0], values, step, error))
        return false;
    for (int trait = 0; trait < TRAITS; trait++)
        classifier->weights[trait] += step[trait];
    return true;
}

bool classifier_train(contests all, struct classifier *classifier, struct error *error)
{
    struct arena arena = { 0 };
    const double *weights = weigh(&arena, all);
    bool solved = true;
    *classifier = (struct classifier){ 0 };
    for (int steps = is_instructive(all, weights) ? STEPS : 0; solved && steps > 0; steps--)
        solved = take_step(&arena, all, weights, classifier, error);
    arena_free(&arena);
    return solved;
}
