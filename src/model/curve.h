/* Time curves: a polynomial in the size of the problem, fitted to timings. */
#pragma once
#include "base/error.h"

struct timing {
    double size, seconds;
};

enum { CURVE_MOST_DEGREE = 6 };

struct curve {
    int degree;
    double coefficients[CURVE_MOST_DEGREE + 1]; /* of size^0, size^1... */
    double r2;
    double low, high; /* the sizes that it was fitted on */
};

struct curve_demands {
    double r2; /* the degree is raised until this is reached */
    int most_degree;
};
extern const struct curve_demands CURVE_DEFAULTS;

/* The timings are in any order, and a size may repeat. */
bool curve_fit(const struct timing *timings, int count, struct curve_demands demands,
               struct curve *curve, struct error *error);
double curve_seconds(const struct curve *curve, double size);
