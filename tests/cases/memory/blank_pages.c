// Pages that the host has never used reach a device as zeros, and those beside them as they are.
// offload: 1
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 5 << 20 };
static long unused[COUNT];

static void advance(long *values)
{
    long sum = 0;
    #pragma omp parallel for reduction(+ : sum)
    for (long i = 0; i < COUNT; i++) sum += values[i] = 3 * values[i] + i % 7;
    printf("%ld\n", sum);
}

int main(void)
{
    const long used[] = { 0, COUNT / 4, COUNT / 2 - 1, COUNT / 2, COUNT - 1 };
    for (int i = 0; i < 5; i++) {
        long *values = calloc(COUNT, sizeof *values);
        values[used[i]] = 1000;
        advance(values);
        free(values);
    }
    /* The host comes to use it, first in part and then all of it. */
    for (long end = 1; end <= COUNT; end *= 5 << 7) {
        advance(unused);
        for (long i = 0; i < end; i++) unused[i] ^= i;
    }
    for (int round = 0; round < 2; round++) {
        advance(unused);
        for (long i = round; i < COUNT; i += 100) unused[i]++;
    }
    advance(unused);
}
