// Pointer and narrow counters, != tests, variable steps and deep collapses run their own iterations.
// offload: 10
#include <stdio.h>
#include <stdlib.h>

static void show(const char *name, const void *data, size_t bytes)
{
    unsigned long h = 1;
    for (size_t i = 0; i < bytes; i++)
        h = h * 1000003 + ((const unsigned char *)data)[i];
    printf("%s %016lx\n", name, h);
}

enum { N = 3000 };
enum colour { RED, GREEN = 50, BLUE = 90 };
static unsigned v[N];

static int opaque(int value)
{
    return value + rand() / RAND_MAX / 2;
}

int main(void)
{
    unsigned *heap = calloc(N, sizeof *heap), *p;
    int step = -7;

    #pragma omp parallel for
    for (p = heap; p != heap + N; ++p)
        *p = (p - heap) * 31;

    #pragma omp parallel for
    for (unsigned *q = heap + N; q > heap + 8; q = q + step)
        q[-1] += 5;

    #pragma omp parallel for if (parallel : N > 10) num_threads(opaque(3))
    for (signed char c = -60; c < 61; c = 2 + c)
        v[c + 128] += c;

    #pragma omp parallel for
    for (unsigned short s = 65535; s >= 63000; s -= 5)
        v[s - 63000] += s;

    #pragma omp parallel for default(none) shared(v, step)
    for (unsigned long u = -1UL; u > -1UL - N; u += step)
        v[~u] += u % 1000;

    #pragma omp parallel for
    for (int c = RED; c <= BLUE; c++)
        v[c] += c == GREEN;

    int i, j, k, last = 0;
    #pragma omp parallel for lastprivate(i)
    for (i = opaque(N - 1); i != opaque(4); i--)
        v[i] *= 3;
    printf("%d\n", i);

    #pragma omp parallel for collapse(4) /* threads: i j k */
    for (i = 0; i < 3; i++)
        for (j = 5; j != 0; j--) {
            for (k = 0; k < 12; k += 3)
                for (char l = 0; l < 4; l++)
                    v[((i * 6 + j) * 12 + k) * 4 + l] += i + j * k - l;
        }

    for (int first = 0; first < 2; first++) {
        /* From 1, the last row is empty, and the last iteration is in the row before. */
        #pragma omp parallel for collapse(2) lastprivate(last)
        for (i = 0; i < 40; i++)
            for (j = i + first; j < 40; j++)
                v[i * 40 + j] += last = i * 100 + j;
        printf("%d\n", last);
    }

    k = 5;
    #pragma omp parallel for simd linear(k : 2)
    for (i = 0; i < 100; i++) {
        v[k] += i;
        k += 2;
    }
    printf("%d %d\n", i, k);

    show("v", v, sizeof v);
    show("heap", heap, N * sizeof *heap);
    return 0;
}
