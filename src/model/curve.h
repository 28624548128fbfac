/* Time curves: a polynomial in the size of the problem, fitted to timings. */
#pragma once
#include "base/error.h"

struct timing {
    double size, seconds;
};

/* Times of one kernel at several sizes, on one device. */
struct series {
    const char *device;
    VEC(struct timing) timings;
};
typedef VEC(struct series) timing_set;

enum { CURVE_MOST_DEGREE = 6 };

struct curve {
    int degree;
    double coefficients[CURVE_MOST_DEGREE + 1]; /* of size^0, size^1... */
    double r2;
    double low, high;  /* the sizes that it was fitted on */
    double scatter;    /* the timings' relative distance from it, as a root mean square */
    int sizes, spikes; /* how many sizes were timed, and how many of those were left out */
};

struct curve_demands {
    double r2; /* the degree is raised until this is reached */
    int most_degree;
};
extern const struct curve_demands CURVE_DEFAULTS;

/* The timings are in any order, and a size may repeat. One size gives a constant, two or three a
 * line at most, and each further one allows another degree. */
bool curve_fit(const struct timing *timings, int count, struct curve_demands demands,
               struct curve *curve, struct error *error);
/* Outside the sizes that it was fitted on, a curve may fall, even below zero. */
double curve_seconds(const struct curve *curve, double size);
