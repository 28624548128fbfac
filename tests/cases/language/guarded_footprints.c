// A subscript under a test reaches only as far as the iterations that pass the test.
// offload: 8
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static void show(const char *name, const void *data, size_t bytes)
{
    unsigned long h = 1;
    for (size_t i = 0; i < bytes; i++)
        h = h * 1000003 + ((const unsigned char *)data)[i];
    printf("%s %016lx\n", name, h);
}

enum { N = 5000, SMALL = 256 };

static void head(int *big, int *small, int from)
{
    #pragma omp parallel for
    for (int i = from; i < N; i++) {
        big[i] += i;
        if (i < SMALL)
            small[i] += 3 * i;
    }
}

static void tail(int *big, int *small, int to)
{
    #pragma omp parallel for
    for (int i = to - 1; i >= 0; i -= 3) {
        big[i] += i >= N - SMALL ? small[i - (N - SMALL)] : 1;
        if (N - SMALL > i)
            continue;
        small[i - (N - SMALL)]++;
    }
}

static int at_or_zero(const int *v, long n, long i)
{
    if (i < 0 || i >= n)
        return 0;
    return v[i];
}

static void limited(int *big, const int *small, long from, long limit)
{
    #pragma omp parallel for
    for (long i = from; i < from + SMALL; i++)
        if (i < limit && small[i - from] != 7)
            big[i - from] += small[i - from];
}

int main(void)
{
    int *big = calloc(N, sizeof *big), *small = calloc(SMALL, sizeof *small), stack[N] = { 0 };
    head(big, small, 0);
    head(big, small, 200);
    head(big, small, 4000);
    tail(big, small, N);
    tail(big, small, 1000);
    limited(big, small, -100, LONG_MAX);
    limited(big, small, 100, LONG_MIN);
    limited(big, small, 100, 150);

    #pragma omp parallel for
    for (int i = 0; i < N; i++)
        stack[i] = at_or_zero(small, SMALL, i - 3000) + at_or_zero(small, SMALL, i + 90000);

    unsigned rows = 50, columns = 100;
    #pragma omp parallel for /* threads: r c */
    for (unsigned r = 0; r < rows; r++)
        for (unsigned c = 0; c < columns; c++) {
            if (r == 0 || !c)
                continue;
            stack[r * columns + c] += big[(r - 1) * columns + c - 1];
        }

    /* This test relies on wrapping around, so it narrows nothing. */
    #pragma omp parallel for
    for (int i = 0; i < N; i++)
        if ((unsigned)(i - 10) >= 20u)
            big[i] ^= 5;
        else
            small[i] ^= 9;

    #pragma omp parallel for
    for (int i = 0; i < N; i++)
        switch (i % 3) {
        case 0:
            if (i > 9)
                break;
        case 1:
            stack[i] += 11;
        }

    #pragma omp parallel for
    for (int i = 0; i < 40; i++) {
        int k = i, trips = 0;
        do {
            if (trips++ == 0)
                stack[k + 4000] += 13;
        } while ((k = 1) && trips < 2);
    }

    show("big", big, N * sizeof *big);
    show("small", small, SMALL * sizeof *small);
    show("stack", stack, sizeof stack);
    return 0;
}
