// An inner loop becomes threads only where its iterations are independent for the launch's values.
// offload: 14
#include <stdio.h>
#include <stdlib.h>

static void show(const char *name, const void *data, size_t bytes)
{
    unsigned long h = 1;
    for (size_t i = 0; i < bytes; i++)
        h = h * 1000003 + ((const unsigned char *)data)[i];
    printf("%s %016lx\n", name, h);
}

enum { ROWS = 24, WIDE = 200, SIZE = ROWS * WIDE };
static unsigned a[SIZE], b[SIZE];

static void shift(int n, int by)
{
    #pragma omp parallel for /* threads: i j */
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < n; j++)
            a[i * WIDE + j + by] = a[i * WIDE + j] * 3 + 1;
}

static void blend(unsigned *out, const unsigned *in, int n)
{
    #pragma omp parallel for /* threads: i j */
    for (int i = 0; i < ROWS; i++)
        for (int j = 1; j < n - 1; j++)
            out[i * n + j] = in[i * n + j - 1] * 5 + in[i * n + j + 1];
}

/* With `pitch` under `n`, the rows of one plane overlap. */
static void planes(int rows, int n, int pitch)
{
    #pragma omp parallel for /* threads: i j k */
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < rows; j++)
            for (int k = 0; k < n; k++)
                a[i * WIDE + j * pitch + k] = a[i * WIDE + j * pitch + k] * 7 + j;
}

static void strided(int n, int stride)
{
    #pragma omp parallel for /* threads: i j */
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < n; j++)
            b[i * WIDE + j * stride] = b[i * WIDE + j * stride] * 3 + j;
}

/* The subscript wraps, and meets itself 256 trips later. */
static void wrapping(int n)
{
    #pragma omp parallel for /* threads: i j */
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < n; j++) {
            unsigned char slot = j;
            a[i * 256 + slot] = a[i * 256 + slot] * 9 + j;
        }
}

int main(void)
{
    int n = WIDE;
    for (int i = 0; i < SIZE; i++)
        a[i] = i * 2654435761u, b[i] = i;
    shift(90, 0);
    shift(90, 1);
    shift(90, 89);
    shift(90, 90);
    blend(b, a, n);
    blend(a, a, n);
    planes(10, 20, 20);
    planes(10, 20, 19);
    planes(10, 20, 0);
    planes(0, 20, 20);
    strided(60, 3);
    strided(60, 0);
    wrapping(256);
    wrapping(700);
    show("guards", a, sizeof a);

    #pragma omp parallel for /* threads: i */
    for (int i = 0; i < ROWS; i++)
        for (int j = n - 2; j >= 0; j--)
            a[i * n + j] += a[i * n + j + 1];

    #pragma omp parallel for /* threads: i */
    for (int i = 0; i < ROWS; i++) {
        unsigned pivot = a[i * n];
        for (int j = 0; j < n; j++)
            a[i * n + j] += pivot;
    }

    #pragma omp parallel for /* threads: i j */
    for (int i = 0; i < ROWS; i++) {
        unsigned pivot = a[i * n];
        for (int j = 1; j < n; j++)
            a[i * n + j] ^= pivot;
    }

    /* The second loop counts the other way, so it reads what another thread would write. */
    #pragma omp parallel for /* threads: i */
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < WIDE; j++)
            a[i * WIDE + j] += j;
        for (int j = WIDE - 1; j >= 0; j--)
            b[i * WIDE + j] += a[i * WIDE + j];
    }

    #pragma omp parallel for /* threads: i j */
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < n; j++)
            b[i * n + j] *= 3;
        for (int k = 0; k < ROWS; k++)
            for (int j = 0; j < n; j++)
                b[i * n + j] = b[i * n + j] * 3 + a[k * n + j];
    }

    #pragma omp parallel for /* threads: i */
    for (int i = 0; i < ROWS; i++)
        for (int t = 0; t < 3; t++)
            for (int j = t; j < n; j++)
                a[i * n + j] = a[i * n + j] * 5 + t;

    #pragma omp parallel for /* threads: i j */
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < n - 1; j += 2)
            a[i * n + j] += a[i * n + j + 1];

    #pragma omp parallel for /* threads: i */
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < n; j++)
            b[i * n + a[j] % 16] = b[i * n + a[j] % 16] * 3 + j;

    /* The bytes that one trip writes are half of the next trip's word. */
    #pragma omp parallel for /* threads: i */
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < n - 1; j++)
            ((unsigned char *)(a + i * n))[4 * j + 5] = a[i * n + j] >> 8;

    show("a", a, sizeof a);
    show("b", b, sizeof b);
    return 0;
}
