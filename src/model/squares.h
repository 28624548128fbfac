/* Linear least squares, by LAPACKE, which is loaded when it is first needed. */
#pragma once
#include "base/error.h"

/* Sets `solution` to the x, least in norm, that minimises |matrix x - values|. The matrix is stored
 * row after row. Fails if LAPACKE is absent or a number is not finite. */
bool squares_solve(int rows, int columns, const double *matrix, const double *values,
                   double *solution, struct error *error);
