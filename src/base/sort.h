/* Putting numbers in order. */
#pragma once
#include <stddef.h>

void sort_rising(double *values, size_t count);
/* Sorts them too. Of an even number, it is the mean of the middle two. */
double median_of(double *values, size_t count);
