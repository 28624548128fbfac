/* One call of LAPACKE's solver by singular values, which copes with dependent columns. */
#include "model/squares.h"

#include "base/library.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMN_MAJOR = 102 };
/* Singular values below this share of the largest are rounding errors. */
static const double NEGLIGIBLE = 1e-13;

static int (*dgelsd)(int layout, int rows, int columns, int sides, double *matrix, int matrix_step,
                     double *values, int values_step, double *singular, double negligible,
                     int *rank);
static struct error absence;

static void load(void)
{
    static const struct import imports[] = { { "LAPACKE_dgelsd", (void *)&dgelsd } };
    if (!library_load((const char *const[]){ "liblapacke.so.3", "liblapacke.so", NULL }, imports,
                      COUNT_OF(imports), &absence))
        fail(&absence, "fitting needs LAPACKE (the package liblapacke): %s", absence.message);
}

static bool all_finite(const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!isfinite(numbers[i]))
            return false;
    return true;
}

bool squares_solve(int rows, int columns, const double *matrix, const double *values,
                   double *solution, struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    size_t height = (size_t)rows, width = (size_t)columns, longer = MAX(height, width);
    if (!dgelsd)
        return fail(error, "%s", absence.message);
    /* LAPACK's answer to bad input is to end the process. */
    if (rows < 1 || !all_finite(matrix, height * width) || !all_finite(values, height))
        return fail(error, "there is nothing to fit, or a number is too large");

    double *by_column = must_allocate((height * width + longer + width) * sizeof *by_column);
    double *side = memcpy(by_column + height * width, values, height * sizeof *values);
    for (size_t row = 0; row < height; row++)
        for (size_t column = 0; column < width; column++)
            by_column[column * height + row] = matrix[row * width + column];
    int rank;
    int status = dgelsd(COLUMN_MAJOR, rows, columns, 1, by_column, rows, side, (int)longer,
                        side + longer, NEGLIGIBLE, &rank);
    memcpy(solution, side, width * sizeof *solution);
    free(by_column);
    return status == 0 || fail(error, "least squares did not converge (LAPACKE gave %d)", status);
}
