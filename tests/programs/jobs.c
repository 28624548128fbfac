/* A farm in plain OpenMP, which prints how many of its jobs' inner loops ran on the host, beside a
 * device that runs nothing. */
#include <stdio.h>
#include <stdlib.h>

enum { JOBS = 1000, SIZE = 1 << 14, ROUNDS = 200 };

int main(void)
{
    int on_host = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : on_host)
    for (int job = 0; job < JOBS; job++) {
        unsigned *values = calloc(SIZE, sizeof *values);
#pragma omp parallel for
        for (int i = 0; i < SIZE; i++) {
            unsigned x = i + job;
            for (int round = 0; round < ROUNDS; round++)
                x = (x ^ x >> 7) * 1664525 + 1;
            values[i] = x | 1;
        }
        on_host += values[SIZE - 1] != 0;
        free(values);
    }
    printf("%d of %d\n", on_host, JOBS);
}
