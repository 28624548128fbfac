// offload: 11
/* Loops that the host and a device can run in tandem, and some that look as if they could. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 300007, ROWS = 701, COLUMNS = 333 };

static unsigned hash(const void *data, size_t bytes)
{
    unsigned h = 1;
    for (size_t i = 0; i < bytes; i++)
        h = h * 31 + ((const unsigned char *)data)[i];
    return h;
}

static void results(const long *a, long *b)
{
    long sum = 5, least = 1L << 40, last = 0, i;
#pragma omp parallel for reduction(+ : sum) reduction(min : least) lastprivate(last, i) /* shared */
    for (i = N - 1; i >= 3; i -= 2) {
        sum += last = b[i] = a[i] % 1000 + i;
        least = b[i] < least ? b[i] : least;
    }
    printf("%ld %ld %ld %ld\n", sum, least, last, i);
}

static void in_a_team(long *a, long *b)
{
    long total = 1;
#pragma omp parallel
    for (int step = 0; step < 3; step++) {
#pragma omp for /* shared */
        for (int i = 1; i < N - 1; i++)
            b[i] = (a[i - 1] + a[i + 1]) % 9973;
#pragma omp for reduction(+ : total) /* shared */
        for (int i = 1; i < N - 1; i++)
            total += a[i] = b[i] + step;
    }
    printf("%ld\n", total);
}

int main(void)
{
    long *a = malloc(N * sizeof *a), *b = calloc(N, sizeof *b);
    char *flags = calloc(N + 5, 1);
    int(*grid)[COLUMNS] = calloc(ROWS, sizeof *grid);
    short small[64] = { 0 };

#pragma omp parallel for /* shared */
    for (int i = 0; i < N; i++)
        a[i] = (long)i * i % 100003;
    for (int step = 0; step < 4; step++) {
        a[step * (N / 4) + 11] += b[N - 1 - step * (N / 4)];
#pragma omp parallel for /* shared */
        for (int i = 0; i < N; i++) {
            b[N - 1 - i] += a[i] + step;
            flags[i + 5] ^= (char)a[i];
        }
    }
    results(a, b);
    in_a_team(a, b);

#pragma omp parallel for /* shared */
    for (int r = 0; r < ROWS; r++)
        for (int c = 0; c < COLUMNS; c++)
            if (c <= r)
                grid[r][c] = r * c + (int)a[r + c];
#pragma omp parallel for collapse(2)
    for (int r = 0; r < ROWS; r++)
        for (int c = 0; c < COLUMNS; c++)
            grid[r][c] += r - c;

    /* Columns, a scatter, two ends of one array, and a stack array: no page is one side's alone. */
#pragma omp parallel for /* whole */
    for (int c = 0; c < COLUMNS; c++)
        for (int r = 1; r < ROWS; r++)
            grid[r][c] += grid[r - 1][c] % 7;
#pragma omp parallel for /* whole */
    for (long i = 0; i < N; i++)
        b[i * 7 % N] ^= a[i];
#pragma omp parallel for /* whole */
    for (int i = 0; i < N / 2; i++) {
        long first = a[i];
        a[i] = a[N - 1 - i];
        a[N - 1 - i] = first;
    }
#pragma omp parallel for /* whole */
    for (int i = 0; i < 64; i++)
        small[i] = (short)a[i * 1000];

    printf("%u %u %u %u %u\n", hash(a, N * sizeof *a), hash(b, N * sizeof *b), hash(flags, N + 5),
           hash(grid, ROWS * sizeof *grid), hash(small, sizeof small));
    return 0;
}
