/* Putting numbers in order. */
#include "base/sort.h"

#include <stdlib.h>

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void sort_rising(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
}

double median_of(double *values, size_t count)
{
    sort_rising(values, count);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
