/* splines: resamples many curves again and again, through natural cubic splines.
 * Each curve is a tridiagonal system in its own row, so neighbouring threads are a row apart. */
#include "program.h"

enum { KNOTS = 96, PASSES = 6 };

/* Solves for the second derivatives by Thomas's algorithm. Those at the ends stay zero. */
static void fit(int curves, const double *x, const double *y, double *bend)
{
#pragma omp parallel for
    for (int c = 0; c < curves; c++) {
        double upper[KNOTS];
        upper[0] = 0.0;
        for (int k = 1; k < KNOTS - 1; k++) {
            int i = c * KNOTS + k;
            double before = x[i] - x[i - 1], after = x[i + 1] - x[i];
            double kink = (y[i + 1] - y[i]) / after - (y[i] - y[i - 1]) / before;
            double pivot = 2 * (before + after) - before * upper[k - 1];
            upper[k] = after / pivot;
            bend[i] = (6 * kink - before * bend[i - 1]) / pivot;
        }
        for (int k = KNOTS - 2; k > 0; k--)
            bend[c * KNOTS + k] -= upper[k] * bend[c * KNOTS + k + 1];
    }
}

/* Slides each inner knot along its spline, a quarter of the way to the next one. */
static void slide(int curves, double *x, double *y, const double *bend)
{
    const double a = 0.75, b = 0.25;
#pragma omp parallel for
    for (int c = 0; c < curves; c++)
        for (int k = 1; k < KNOTS - 1; k++) {
            int i = c * KNOTS + k;
            double gap = x[i + 1] - x[i];
            double bow = (a * a * a - a) * bend[i] + (b * b * b - b) * bend[i + 1];
            y[i] = a * y[i] + b * y[i + 1] + bow * gap * gap / 6;
            x[i] += b * gap;
        }
}

static void resample(int n)
{
    int count = n * KNOTS;
    double *x = allocate(count, sizeof *x), *y = allocate(count, sizeof *y);
    double *bend = allocate(count, sizeof *bend), squares = 0.0;
#pragma omp parallel for
    for (int i = 0; i < count; i++) {
        x[i] = i % KNOTS + 0.5 * uniform(i);
        y[i] = uniform(count + i) - 0.5;
    }
    for (int pass = 0; pass < PASSES; pass++) {
        fit(n, x, y, bend);
        slide(n, x, y, bend);
    }
#pragma omp parallel for reduction(+ : squares)
    for (int i = 0; i < count; i++)
        squares += y[i] * y[i];
    printf("%d: mean square %.7g\n", n, squares / count);
    free(x);
    free(y);
    free(bend);
}

int main(int argc, char **argv)
{
    const struct sizes sizes = {
        .meaning = "the number of curves",
        .least = 1,
        .most = 10000000,
        .defaults = { 90, 540, 3300, 20000, 120000 },
    };
    return run_sizes(argc, argv, &sizes, resample);
}
