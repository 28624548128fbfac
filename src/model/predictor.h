/* The time of a launch from its static features: Lyerly's predictor, one for each processor.
 *
 * Time is a sum of terms with positive weights, each a count divided by the threads that share it.
 * Unlike a free-form regression, that stays sensible far outside what it was trained on. */
#pragma once
#include "base/error.h"
#include "model/demand.h"

#include <stdint.h>

enum {
    TERM_LAUNCH,
    TERM_LANES,
    TERM_CACHED_BYTES,
    TERM_MEMORY_BYTES,
    TERM_MISSES,     /* scattered accesses, as far as the data outgrows the nearer caches */
    TERM_THROUGHPUT, /* plus a feature: shared among the lanes */
    TERM_LATENCY = TERM_THROUGHPUT + HM_RT_FEATURES, /* plus a feature: one thread's part */
    TERMS = TERM_LATENCY + HM_RT_FEATURES
};

enum processor_kind { PROCESSOR_HOST, PROCESSOR_GPU, PROCESSOR_CPU_DEVICE };

struct predictor {
    enum processor_kind kind;
    double weights_s[TERMS];
    double error; /* the typical logarithm of the factor by which it is out */
};

struct cost {
    double fixed_s, variable_s; /* of any launch, however small; and of this one's work */
};

static inline double cost_seconds(struct cost cost)
{
    return cost.fixed_s + cost.variable_s;
}

/* The mean time of some launches that were alike. */
struct sample {
    uint64_t kernel;
    struct demand demand;
    int lanes; /* the host's threads, a GPU's multiprocessors, or a CPU device's cores */
    long launches;
    double seconds;
    double age_s; /* on a device: the time that automatic runs have since left its kernel on the
                     host */
};
typedef VEC(struct sample) samples;

struct predictor predictor_default(enum processor_kind kind);
struct cost predictor_cost(const struct predictor *predictor, const struct demand *demand,
                           int lanes);
/* That of the ratio of two predictions. */
double predictors_error(const struct predictor *a, const struct predictor *b);
/* Starts from the defaults, and leaves them only as far as the samples demand. */
bool predictor_train(enum processor_kind kind, samples all, struct predictor *predictor,
                     struct error *error);

/* How much a sample counts in training. A kernel with many counts for little more than one with
 * few, and one whose features are guessed not at all. */
double sample_weight(samples all, const struct sample *sample);
/* A name that stays the same from release to release. */
const char *term_name(struct arena *arena, int term);
