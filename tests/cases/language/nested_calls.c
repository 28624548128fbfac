// Library calls within each other's arguments, and on arguments that have effects.
// offload: 1
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 5000 };
static float reals[N];
static long counts[N];

static unsigned next(unsigned *seed)
{
    return *seed = *seed * 1664525 + 1013904223;
}

int main(void)
{
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        unsigned seed = i;
        float f = i / 977.0f, g = 1 + i / 13.0f;
        reals[i] = fminf(1e9f, fminf(f, 3.0f) * g + g) + fmaf(f, g, fmaf(g, f, 0.1f) * f + g);
        counts[i] = __builtin_clz(next(&seed) | 1);
        counts[i] += __builtin_popcountl((unsigned long)next(&seed) << 20);
        counts[i] += abs((int)next(&seed) / 2);
        counts[i] += labs(labs(-(long)seed) - (1L << 40));
    }
    double sum = 0;
    long total = 0;
    for (int i = 0; i < N; i++)
        sum += reals[i], total += counts[i];
    printf("%a %ld\n", sum, total);
    return 0;
}
