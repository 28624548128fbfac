/* Prints the microseconds that one very short parallel loop takes. With one thread, OpenMP's own
 * cost is small and steady enough to see hetmap's beside it. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { LAUNCHES = 200000, ROUNDS = 5 };

int main(int argc, char **argv)
{
    (void)argv;
    int n = 4 + argc;
    double *x = calloc((size_t)n * (size_t)n, sizeof *x), best_s = 1;
    if (!x)
        return 1;
    for (int round = 0; round < ROUNDS; round++) {
        double began_s = omp_get_wtime();
        for (int launch = 0; launch < LAUNCHES; launch++) {
#pragma omp parallel for
            for (int i = 0; i < n; i++)
                for (int j = 0; j < n; j++)
                    x[i * n + j] += launch;
        }
        double each_s = (omp_get_wtime() - began_s) / LAUNCHES;
        best_s = each_s < best_s ? each_s : best_s;
    }
    printf("%.4f\n", 1e6 * best_s);
    free(x);
    return 0;
}
