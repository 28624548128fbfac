/* Whether a device beats the host, straight from a launch's features: Lyerly's classifier, here a
 * logistic regression. */
#pragma once
#include "model/predictor.h"

enum {
    TRAIT_BIAS,
    TRAIT_WORK,
    TRAIT_SMALL, /* how far the work is below what fills a GPU */
    TRAIT_NARROW,
    TRAIT_INTENSITY,
    TRAIT_THREADS,
    TRAIT_SHARE, /* plus a feature: its part of all operations */
    TRAITS = TRAIT_SHARE + HM_RT_FEATURES
};

/* Zeroed, it has no opinion. */
struct classifier {
    double weights[TRAITS];
};

/* The same launches, timed on both. */
struct contest {
    struct sample host, device;
};
typedef VEC(struct contest) contests;

contests contests_between(struct arena *arena, samples host, samples device);
/* Without wins for both sides, among several kernels, it stays without an opinion. */
bool classifier_train(contests all, struct classifier *classifier, struct error *error);
/* The logarithm of the odds that the device wins. */
double classifier_odds(const struct classifier *classifier, const struct demand *demand,
                       int threads);

/* The device's time after hearing both models. Where the classifier's odds contradict the predicted
 * times, it moves the device's, but no further than the predictors may be out. */
double classifier_advise(double odds, double host_s, double device_s, double prediction_error);

/* A name that stays the same from release to release. */
const char *trait_name(struct arena *arena, int trait);
