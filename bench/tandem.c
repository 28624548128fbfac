/* A map whose input the host changes, and whose output it reads, at every step.
 *
 *     tandem copy|update|sum ROUNDS STEPS
 *
 * ROUNDS sets the arithmetic for each item. It prints the last step's checksum, and the items a
 * second in the last half of the steps. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ITEMS = 1 << 26, TOUCH_STRIDE = 8192 };

static double refine(double x, int rounds)
{
    for (int round = 0; round < rounds; round++)
        x = 0.5 * x * x + 0.25;
    return x;
}

static double run(const char *kind, double *in, double *out, int rounds)
{
    double sum = 0;
    if (strcmp(kind, "sum") == 0) {
#pragma omp parallel for reduction(+ : sum)
        for (int i = 0; i < ITEMS; i++)
            sum += refine(in[i], rounds);
        return sum;
    }
    out = strcmp(kind, "update") == 0 ? in : out;
#pragma omp parallel for
    for (int i = 0; i < ITEMS; i++)
        out[i] = refine(in[i], rounds);
    for (int i = 0; i < ITEMS; i += TOUCH_STRIDE)
        sum += out[i];
    return sum;
}

int main(int count, char **arguments)
{
    double *in = malloc(ITEMS * sizeof *in), *out = malloc(ITEMS * sizeof *out);
    if (count != 4 || !in || !out)
        return 2;
    int rounds = atoi(arguments[2]), half = atoi(arguments[3]) / 2;
    double checksum = 0, began_s = 0;
#pragma omp parallel for
    for (int i = 0; i < ITEMS; i++)
        in[i] = out[i] = (double)i / ITEMS;
    for (int step = 0; step < 2 * half; step++) {
        began_s = step == half ? omp_get_wtime() : began_s;
        for (int i = 0; i < ITEMS; i += TOUCH_STRIDE)
            in[i] = 0.5 + 0.25 * (step % 2);
        checksum = run(arguments[1], in, out, rounds);
    }
    printf("checksum %.9g\nrate %.5g\n", checksum,
           (double)ITEMS * half / (omp_get_wtime() - began_s));
    return 0;
}
