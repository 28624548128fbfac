// Complex numbers, and private arrays too large for a device thread's own memory.
// offload: 4
#include <complex.h>
#include <math.h>
#include <stdio.h>

#ifndef CMPLXF /* glibc has it only for gcc */
#define CMPLXF(x, y) __builtin_complex((float)(x), (float)(y))
#endif

enum { N = 2000, WIDE = 6000 };
static double complex z[N];
static float complex w[N];
static long sums[N];

static double complex turned(double complex v, int quarters)
{
    while (quarters--) v *= I;
    return v;
}

static int kind(double x) { return isnan(x) ? 0 : isinf(x) ? 2 + isinf(x) : x == 0 ? 2 : 4 + (x > 0); }
static int kinds(double complex v) { return 6 * kind(creal(v)) + kind(cimag(v)); }

/* Every pair of operands made of these parts. */
static void infinities(void)
{
    static const float parts[] = { 0, 3, -2, INFINITY, -INFINITY, NAN };
    #pragma omp parallel for
    for (int i = 0; i < 6 * 6 * 6 * 6; i++) {
        float complex a = CMPLXF(parts[i % 6], parts[i / 6 % 6]), b = CMPLXF(parts[i / 36 % 6], parts[i / 216]);
        double complex c = a, d = b, orbit = 1.5 + i * I;
        for (int step = 0; step < 20; step++) orbit = orbit * orbit + 1;
        sums[i] = kinds(a * b) | kinds(a / b) << 6 | kinds(c * d) << 12 | kinds(c / d) << 18 | (cabs(orbit) > 2) << 24;
    }
    for (int i = 0; i < 6 * 6 * 6 * 6; i++) printf("%lo\n", sums[i]);
}

int main(void)
{
    infinities();
    double complex shift = 0.5 - 2 * I, total = 1 + I;
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        z[i] = turned(i % 17 + (i % 5) * I, i % 4) * conj(shift) - i % 3;
        w[i] = z[i] == -1 ? CMPLXF(7, 7) : -z[i] / (1 + I);
        __imag__ w[i] += creal(z[i]);
    }
    #pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < N; i++) total += z[i] * w[i];
    printf("%.4f %.4f %.4f %.4f\n", creal(total), cimag(total), crealf(w[77]), cimagf(w[77]));

    long row[WIDE];
    #pragma omp parallel for private(row)
    for (int i = 0; i < N; i++) {
        int marks[WIDE];
        for (int k = 0; k < WIDE; k++) row[k] = (long)k * i, marks[k] = (k * 13 + i) % WIDE;
        for (int k = 0; k < WIDE; k += 7) sums[i] += row[marks[k]];
    }
    unsigned long digest = 0;
    for (int i = 0; i < N; i++) digest = digest * 31 + sums[i];
    printf("%lx\n", digest);
    return 0;
}
