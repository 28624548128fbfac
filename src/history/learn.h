/* Bringing the history's curves and models up to date with its samples. The store is not locked
 * while they are fitted, and LAPACKE is loaded only if there is something new. */
#pragma once
#include "history/history.h"

/* Training takes the latest this many samples of a processor, and calibration's. */
enum { TRAINING_SAMPLES = 1000 };

bool learn_curves(struct arena *arena, struct error *error);
/* Those of the host and its devices; only if they have new samples, unless `afresh`. */
bool learn_models(struct arena *arena, const struct device *host, bool afresh, struct error *error);
