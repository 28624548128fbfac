// Where gcc's OpenMP differs from serial C, the answer is gcc's.
// offload: 1
#include <stdio.h>

static long count(signed char first, signed char bound)
{
    long trips = 0;
    #pragma omp parallel for reduction(+ : trips) num_threads(2)
    for (signed char c = first; c < bound; c++)
        trips++;
    return trips;
}

int main(void)
{
    _Bool any = 0;
    #pragma omp parallel for reduction(+ : any) num_threads(2) /* stays: sums the _Bool */
    for (int i = 0; i < 100; i++)
        any += i == 7;
    printf("%d %ld %ld\n", any, count(-20, 100), count(-128, 126));
    return 0;
}
