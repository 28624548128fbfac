/* One polynomial of a given degree through timings, and how well it predicts each from the rest. */
#pragma once
#include "model/curve.h"

/* Errors are relative to the timing, since timings span orders of magnitude. */
struct polyfit {
    struct curve curve;
    double misfit;  /* the sum of squared errors */
    double holdout; /* the same, with each inner timing predicted by a fit to the others */
};

/* What leaving one timing out of the fit would show. */
struct omission {
    double error;  /* of the others' prediction of it */
    double relief; /* by how much the misfit would fall */
};

/* The timings have rising sizes. `omissions` is NULL, or gets an entry for each. */
bool polyfit(const struct timing *timings, int count, int degree, struct polyfit *fit,
             struct omission *omissions, struct error *error);
