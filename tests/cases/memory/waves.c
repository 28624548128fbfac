// offload: 3
/* Shared loops that write so much that a device takes its part in waves, which meet within pages.
 * Between steps the host changes the input, and reads the output or leaves it. */
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 3001, COLUMNS = 2003, N = ROWS * COLUMNS };

static unsigned long hash(const unsigned long *values)
{
    unsigned long h = 1;
    for (int i = 0; i < N; i++)
        h = h * 31 + values[i];
    return h;
}

int main(void)
{
    unsigned long *a = malloc(N * sizeof *a), *b = malloc(N * sizeof *b), weights[3] = { 3, 5, 7 };
    for (int i = 0; i < N; i++)
        a[i] = b[i] = i * 2654435761UL;
    for (int step = 0; step < 4; step++) {
        for (int i = step; i < N; i += 997)
            a[i] += i;
        weights[step % 3] += 2;
#pragma omp parallel for
        for (int r = 1; r < ROWS - 1; r++)
            for (int c = 0; c < COLUMNS; c++)
                b[r * COLUMNS + c] += weights[0] * a[(r - 1) * COLUMNS + c] +
                                      weights[2] * a[(r + 1) * COLUMNS + c];
        if (step != 1)
            printf("%lu\n", hash(b));
#pragma omp parallel for
        for (int i = N - 1; i >= 0; i--)
            a[i] = a[i] * weights[1] + b[i];
        /* This one overwrites what is still on its way back. */
#pragma omp parallel for
        for (int i = 0; i < N; i += 2)
            a[i] ^= a[i] >> 7;
        printf("%lu\n", hash(a));
    }
    return 0;
}
