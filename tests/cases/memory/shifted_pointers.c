// Pointers before, inside and just past heap, static and stack arrays reach the right elements.
// offload: 3
#include <stdio.h>
#include <stdlib.h>

enum { SMALL = 200, LARGE = 16384 };

static unsigned small_a[SMALL], small_b[SMALL], large_a[LARGE], large_b[LARGE];

/* Its subscripts, taken without the condition, start `reach` elements before the array. */
__attribute__((noinline)) static void guarded(unsigned *p, long first, long count, long reach)
{
    #pragma omp parallel for
    for (long i = first - reach; i < first + count; i++)
        if (i >= first)
            p[i] = p[i] * 31 + (unsigned)i;
}

__attribute__((noinline)) static void scattered(unsigned *p, long first, long count)
{
    #pragma omp parallel for
    for (long i = 0; i < count; i++)
        p[first + (i ^ 1)] += (unsigned)i;
}

static unsigned long digest(const unsigned *v, long count)
{
    unsigned long h = 1;
    #pragma omp parallel for reduction(+ : h)
    for (long i = 0; i < count; i++)
        h += v[i] * (unsigned long)(i + 1);
    return h;
}

static void try(const char *name, unsigned *v, long count)
{
    const long shifts[] = { 0, 1, 7, 40, 100, 1500, 6000, 1000000, -count / 2, -count };
    printf("%s:", name);
    for (int i = 0; i < 10; i++) {
        guarded(v - shifts[i], shifts[i], count, 0);
        guarded(v - shifts[i], shifts[i], count, 1);
        guarded(v - shifts[i], shifts[i], count, count / 2 - 1);
        if (shifts[i] <= 1)
            scattered(v - shifts[i], shifts[i], count);
        printf(" %lx", digest(v, count));
    }
    printf("\n");
}

int main(void)
{
    unsigned local[SMALL] = { 0 }, *heap[6];
    for (int i = 0; i < 6; i++)
        heap[i] = calloc(i < 3 ? SMALL : LARGE, sizeof(unsigned));
    for (int i = 0; i < 6; i++)
        try("heap", heap[i], i < 3 ? SMALL : LARGE);
    try("small static", small_a, SMALL);
    try("small static", small_b, SMALL);
    try("large static", large_a, LARGE);
    try("large static", large_b, LARGE);
    try("stack", local, SMALL);
    return 0;
}
