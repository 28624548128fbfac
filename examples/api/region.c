/* An energy region around a second of an ordinary OpenMP loop.
 *
 *     hetmap cc -O2 -fopenmp region.c -o region -lm && ./region */
#include <hetmap.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    enum { TERMS = 10000000 };
    struct hm_energy energy;
    double sum = 0, began_s = omp_get_wtime();
    int passes = 0;

    struct hm_region *region = hm_region_begin();
    for (; passes == 0 || omp_get_wtime() - began_s < 1; passes++) {
#pragma omp parallel for reduction(+ : sum)
        for (int i = 1; i <= TERMS; i++)
            sum += sin(i) / i;
    }
    if (hm_region_end(region, &energy)) {
        fprintf(stderr, "%s\n", hm_error());
        return EXIT_FAILURE;
    }

    printf("the sum is %.5f\n", sum / passes);
    printf("cpu: %.3f J a pass, %s\n", energy.cpu_joules / passes,
           energy.cpu_measured ? "measured" : "modelled");
    if (!isnan(energy.gpu_joules))
        printf("GPU: %.3f J a pass, measured\n", energy.gpu_joules / passes);
    return EXIT_SUCCESS;
}
