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

static long count_collapsed(unsigned char side)
{
    long trips = 0;
    #pragma omp parallel for collapse(2) reduction(+ : trips) /* stays: a narrow counter */
    for (unsigned char i = 0; i < side; i++)
        for (unsigned char j = 0; j < side; j++)
            trips++;
    return trips;
}

int main(void)
{
    _Bool any = 0;
    #pragma omp parallel for reduction(+ : any) num_threads(2) /* stays: sums the _Bool */
    for (int i = 0; i < 100; i++)
        any += i == 7;
    printf("%d %ld %ld %ld\n", any, count(-20, 100), count(-128, 126), count_collapsed(20));
    return 0;
}
