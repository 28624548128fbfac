/* Map-reduce: the mean and the greatest height of a curve, without an array of heights.
 *
 *     hetmap cc -O2 -fopenmp map_reduce.c -o map_reduce && ./map_reduce */
#include <hetmap.h>
#include <stdio.h>
#include <stdlib.h>

static void height(const void *in, void *out, size_t count, const void *constants)
{
    const double *x = in;
    double *y = out;
    (void)constants;
    for (size_t i = 0; i < count; i++)
        y[i] = 4 / (1 + x[i] * x[i]);
}

static const char source[] = "HM_DEVICE void hm_item(HM_GLOBAL const double *x,\n"
                             "                       HM_GLOBAL double *y, HM_GLOBAL void *unused)\n"
                             "{\n"
                             "    *y = 4 / (1 + *x * *x);\n"
                             "}\n";

int main(void)
{
    enum { POINTS = 4000000 };
    double *x = malloc(POINTS * sizeof *x), sum, greatest;
    if (!x)
        return EXIT_FAILURE;
    for (int i = 0; i < POINTS; i++)
        x[i] = (i + 0.5) / POINTS;

    struct hm_kernel *map =
        hm_map_create("height", height, source, source, sizeof *x, sizeof(double), 0);
    if (!map || hm_map_reduce(map, x, POINTS, NULL, HM_SUM, &sum) ||
        hm_map_reduce(map, x, POINTS, NULL, HM_MAX, &greatest)) {
        fprintf(stderr, "%s\n", hm_error());
        return EXIT_FAILURE;
    }
    printf("mean %.9f, greatest %.9f\n", sum / POINTS, greatest);
    hm_kernel_destroy(map);
    free(x);
    return EXIT_SUCCESS;
}
