/* How well the learnt models choose between the host and a device for kernels that they have never
 * seen. */
#pragma once
#include "model/classifier.h"

enum chooser {
    BY_BOTH,
    BY_PREDICTOR,
    BY_CLASSIFIER,
    BY_DEFAULTS,
    ONLY_HOST,
    ONLY_DEVICE,
    CHOOSERS
};

/* Zeroed, it has no cases. */
struct score {
    int cases, right[CHOOSERS];
    double best_s, seconds[CHOOSERS]; /* for one launch of each case */
};

/* Trains on all samples of other kernels than the `held_out` ones, and adds those to the score. */
bool score_held_out(samples host, samples device, enum processor_kind kind, contests held_out,
                    struct score *score, struct error *error);
void score_add(struct score *sum, const struct score *part);
