/* A straight line through weighted points, by least squares. Zeroed, it has no points. */
#pragma once
#include <stdbool.h>

struct line_sums {
    double weight, mean_x, mean_y, xx, xy, yy;
};

struct line {
    double intercept, slope;
    double misfit; /* the weighted sum of squared errors */
};

void line_add(struct line_sums *sums, double x, double y, double weight);
/* False unless the points have two different x. */
bool line_fit(const struct line_sums *sums, struct line *line);
