/* A ripple crosses a pond whose depth varies. Plain OpenMP: nothing here knows about hetmap. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double wave_speed(int row, int column, int n)
{
    return 0.35 + 0.1 * sin(9.0 * row / n) * cos(7.0 * column / n);
}

static void advance(int n, const double *speed, const double *now, double *before)
{
#pragma omp parallel for
    for (int r = 1; r < n - 1; r++)
        for (int c = 1; c < n - 1; c++) {
            int at = r * n + c;
            double curvature = now[at - n] + now[at + n] + now[at - 1] + now[at + 1] - 4 * now[at];
            before[at] = 2 * now[at] - before[at] + speed[at] * speed[at] * curvature;
        }
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 1024, steps = argc > 2 ? atoi(argv[2]) : 400;
    if (n < 3 || n > 40000 || steps < 0) {
        fprintf(stderr, "usage: %s [SIDE from 3 to 40000] [STEPS]\n", argv[0]);
        return 2;
    }
    size_t bytes = sizeof(double) * n * n;
    double *speed = malloc(bytes), *now = malloc(bytes), *before = malloc(bytes);
    if (!speed || !now || !before) {
        perror("malloc");
        return 1;
    }

#pragma omp parallel for
    for (int r = 0; r < n; r++)
        for (int c = 0; c < n; c++) {
            double x = (c - n / 2) / 12.0, y = (r - n / 2) / 12.0;
            speed[r * n + c] = wave_speed(r, c, n);
            now[r * n + c] = before[r * n + c] = exp(-x * x - y * y);
        }

    for (int step = 0; step < steps; step++) {
        advance(n, speed, now, before);
        double *next = before;
        before = now;
        now = next;
    }

    double squares = 0, crest = 0;
#pragma omp parallel for reduction(+ : squares) reduction(max : crest)
    for (int i = 0; i < n * n; i++) {
        squares += now[i] * now[i];
        crest = fmax(crest, now[i]);
    }
    printf("energy %.6f, crest %.6f\n", squares, crest);
    free(speed);
    free(now);
    free(before);
    return 0;
}
