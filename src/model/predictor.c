/* Evaluating the predictor, and fitting the logarithms of its weights to those of
 * measured times. */
#include "model/predictor.h"

#include "model/squares.h"

#include <math.h>
#include <string.h>

/* Data well below this size is in the last cache of a server's CPU or GPU, or in a nearer one. */
static const double CACHE_BYTES = 32e6, NEAR_CACHE_BYTES = 8e6;
/* The defaults are out by a factor of about two, and count for this many samples. */
static const double DEFAULT_ERROR = 0.8, DEFAULT_SAMPLES = 3;
/* The pull towards the defaults: moving a weight by a factor e costs as much as this error. */
static const double RIDGE = 0.2;
/* Errors beyond this count linearly, so that an odd kernel cannot bend the model (Huber). */
static const double ORDINARY_ERROR = 0.3;
/* Steps are in the logarithms of the weights. */
static const double LONGEST_STEP = 1, SETTLED_STEP = 0.01;
enum { MOST_STEPS = 30 };

#define THROUGHPUT(feature) [TERM_THROUGHPUT + HM_RT_##feature]
#define LATENCY(feature) [TERM_LATENCY + HM_RT_##feature]

/* In nanoseconds; a term without a default is not used. They are rounded from calibrating an H200
 * beside 16 Xeon cores, except that the GPU's rates are about a third of that card's, so that a
 * first move errs towards staying. */
static const double CORE_NS[TERMS] = {
    [TERM_LAUNCH] = 2000,
    [TERM_LANES] = 200,
    [TERM_CACHED_BYTES] = 0.015,
    [TERM_MEMORY_BYTES] = 0.01,
    [TERM_MISSES] = 5,
    THROUGHPUT(INTEGER) = 0.06,
    THROUGHPUT(FLOAT) = 0.1,
    THROUGHPUT(DOUBLE) = 0.15,
    THROUGHPUT(SPECIAL) = 0.2,
    THROUGHPUT(BRANCH) = 0.04,
    THROUGHPUT(COALESCED) = 0.04,
    THROUGHPUT(BROADCAST) = 0.03,
    THROUGHPUT(UNCOALESCED) = 0.07,
    THROUGHPUT(STRIDED) = 0.12,
    THROUGHPUT(SCALAR) = 0.18,
};
static const double GPU_NS[TERMS] = {
    [TERM_LAUNCH] = 12000,       [TERM_CACHED_BYTES] = 0.04,   [TERM_MEMORY_BYTES] = 0.0004,
    [TERM_MISSES] = 0.6,         THROUGHPUT(INTEGER) = 0.007,  THROUGHPUT(FLOAT) = 0.008,
    THROUGHPUT(DOUBLE) = 0.015,  THROUGHPUT(SPECIAL) = 0.02,   THROUGHPUT(BRANCH) = 0.007,
    THROUGHPUT(COALESCED) = 0.1, THROUGHPUT(BROADCAST) = 0.04, THROUGHPUT(UNCOALESCED) = 0.6,
    LATENCY(INTEGER) = 0.5,      LATENCY(FLOAT) = 1,           LATENCY(DOUBLE) = 2,
    LATENCY(SPECIAL) = 3,        LATENCY(BRANCH) = 5,          LATENCY(COALESCED) = 50,
    LATENCY(BROADCAST) = 10,     LATENCY(UNCOALESCED) = 40,
};

struct predictor predictor_default(enum processor_kind kind)
{
    struct predictor predictor = { .kind = kind, .error = DEFAULT_ERROR };
    for (int term = 0; term < TERMS; term++)
        predictor.weights_s[term] = 1e-9 * (kind == PROCESSOR_GPU ? GPU_NS : CORE_NS)[term];
    if (kind == PROCESSOR_CPU_DEVICE)
        predictor.weights_s[TERM_LAUNCH] = 1e-9 * GPU_NS[TERM_LAUNCH];
    return predictor;
}

const char *term_name(struct arena *arena, int term)
{
    static const char *const names[] = { "launch", "lanes", "cached bytes", "memory bytes",
                                         "misses" };
    if (term < TERM_THROUGHPUT)
        return names[term];
    return arena_format(arena, "%s %s", feature_names[(term - TERM_THROUGHPUT) % HM_RT_FEATURES],
                        term < TERM_LATENCY ? "throughput" : "latency");
}

/* Each term's seconds. */
static void evaluate(const struct predictor *predictor, const struct demand *demand, int lanes,
                     double terms[TERMS])
{
    double width =
        MAX(1, predictor->kind == PROCESSOR_HOST ? demand->host_width : demand->device_width);
    double busy = width / ceil(width / lanes); /* on average, as the last round may not be full */
    terms[TERM_LAUNCH] = 1;
    terms[TERM_LANES] = lanes;
    terms[TERM_CACHED_BYTES] = demand->bytes / busy;
    terms[TERM_MEMORY_BYTES] = demand->bytes * demand->bytes / (demand->bytes + CACHE_BYTES);
    terms[TERM_MISSES] =
        demand->features[predictor->kind == PROCESSOR_GPU ? HM_RT_UNCOALESCED : HM_RT_STRIDED] /
        busy * demand->bytes / (demand->bytes + NEAR_CACHE_BYTES);
    for (int feature = 0; feature < HM_RT_FEATURES; feature++) {
        terms[TERM_THROUGHPUT + feature] = demand->features[feature] / busy;
        terms[TERM_LATENCY + feature] = demand->features[feature] / width;
    }
    for (int term = 0; term < TERMS; term++)
        terms[term] *= predictor->weights_s[term];
}

static struct cost total(const double terms[TERMS])
{
    struct cost cost = { .fixed_s = terms[TERM_LAUNCH] + terms[TERM_LANES] };
    for (int term = TERM_LANES + 1; term < TERMS; term++)
        cost.variable_s += terms[term];
    return cost;
}

struct cost predictor_cost(const struct predictor *predictor, const struct demand *demand,
                           int lanes)
{
    double terms[TERMS];
    evaluate(predictor, demand, lanes, terms);
    return total(terms);
}

double predictors_error(const struct predictor *a, const struct predictor *b)
{
    return hypot(a->error, b->error);
}

double sample_weight(samples all, const struct sample *sample)
{
    /* A lone launch includes page faults and cold caches. */
    if (sample->demand.guessed || sample->launches < 2)
        return 0;
    int alike = 0;
    vec_each (other, all)
        alike += other.kernel == sample->kernel;
    return 1 / sqrt(MAX(alike, 1));
}

/* A linear system for the next Gauss-Newton step: a row for each sample, then one for each term. */
struct training {
    samples all;
    double *weights;
    double (*matrix)[TERMS], *values;
};

/* Also sets the predictor's error. */
static void linearise(struct training *t, struct predictor *predictor)
{
    double squares = DEFAULT_SAMPLES * DEFAULT_ERROR * DEFAULT_ERROR, count = DEFAULT_SAMPLES;
    vec_each (sample, t->all) {
        double *row = t->matrix[sample_at], weight = t->weights[sample_at];
        evaluate(predictor, &sample.demand, sample.lanes, row);
        double predicted_s = cost_seconds(total(row)), miss = log(sample.seconds / predicted_s);
        double root = sqrt(weight * ORDINARY_ERROR / fmax(ORDINARY_ERROR, fabs(miss)));
        for (int term = 0; term < TERMS; term++)
            row[term] *= root / predicted_s;
        t->values[sample_at] = root * miss;
        squares += weight * miss * miss;
        count += weight;
    }
    predictor->error = sqrt(squares / count);

    struct predictor prior = predictor_default(predictor->kind);
    for (int term = 0; term < TERMS; term++) {
        double usual_s = prior.weights_s[term];
        t->matrix[t->all.count + term][term] = RIDGE;
        t->values[t->all.count + term] =
            usual_s > 0 ? RIDGE * log(usual_s / predictor->weights_s[term]) : 0;
    }
}

/* Returns the longest move in any weight. Full steps can swing to and fro, so they shrink. */
static double take_step(struct predictor *predictor, const double step[TERMS], int taken)
{
    double longest = 0;
    for (int term = 0; term < TERMS; term++)
        longest = fmax(longest, fabs(step[term]));
    double share = LONGEST_STEP / fmax(LONGEST_STEP, longest) * (1 - (double)taken / MOST_STEPS);
    for (int term = 0; term < TERMS; term++)
        predictor->weights_s[term] *= exp(share * step[term]);
    return share * longest;
}

bool predictor_train(enum processor_kind kind, samples all, struct predictor *predictor,
                     struct error *error)
{
    struct arena arena = { 0 };
    size_t rows = (size_t)all.count + TERMS;
    struct training t = { .all = all,
                          .weights = arena_allocate(&arena, rows * sizeof *t.weights),
                          .matrix = arena_allocate(&arena, rows * sizeof *t.matrix),
                          .values = arena_allocate(&arena, rows * sizeof *t.values) };
    vec_each (sample, all)
        t.weights[sample_at] = sample_weight(all, &sample);

    *predictor = predictor_default(kind);
    bool solved = true;
    for (int taken = 0; taken < MOST_STEPS; taken++) {
        double step[TERMS];
        linearise(&t, predictor);
        solved = squares_solve((int)rows, TERMS, t.matrix[0], t.values, step, error);
        if (!solved || take_step(predictor, step, taken) < SETTLED_STEP)
            break;
    }
    arena_free(&arena);
    return solved;
}
