/* Writes far outside an array, which a GPU answers with a fault. */
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    enum { N = 100000 };
    long *where = calloc(N, sizeof *where), *values = calloc(N, sizeof *values);
    if (!where || !values)
        abort();
    where[N / 2] = 1L << 40;
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        values[where[i] + i] = i;
    printf("%ld\n", values[7]);
    free(where);
    free(values);
    return 0;
}
