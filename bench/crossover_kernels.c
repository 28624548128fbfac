/* Times kernels on request, for crossovers.py. It first prints "KERNEL SMALLEST LARGEST" for each
 * kernel, on one line. Then it answers each line "KERNEL SIZE..." with the median seconds of a
 * launch at each size. Reading the clock waits for the device, and the arrays stay on it. */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ITEMS = 1 << 23, SIDE = 2896 /* the root of ITEMS */, TAPS = 33, CENTRES = 24 };
enum { WARMING_LAUNCHES = 2, FEWEST_LAUNCHES = 5, MOST_LAUNCHES = 255 };
/* Many short batches, spread over time, give a steadier median than a few long ones. */
static const double BATCH_S = 0.8e-3;
/* Long enough for this process's threads to wake, and for the other's to stop spinning. */
static const double LEAD_IN_S = 4e-3;

static double *first, *second, *result;

/* Collapsed, since its few rows would divide unevenly among the threads. */
static void matmul(int n, const double *a, const double *b, double *c)
{
#pragma omp parallel for collapse(2)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

static void stencil(int n, const double *now, const double *source, double *next)
{
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            next[i * n + j] =
                source[i * n + j] + 0.25 * (now[(i - 1) * n + j] + now[(i + 1) * n + j] +
                                            now[i * n + j - 1] + now[i * n + j + 1]);
}

static void nbody(int n, const double *place, const double *mass, double *pull)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        double x = 0, y = 0;
        for (int j = 0; j < n; j++) {
            double dx = place[2 * j] - place[2 * i], dy = place[2 * j + 1] - place[2 * i + 1];
            double square = dx * dx + dy * dy + 1e-3, force = mass[j] / (square * sqrt(square));
            x += force * dx;
            y += force * dy;
        }
        pull[2 * i] = x;
        pull[2 * i + 1] = y;
    }
}

static void map(int n, const double *x, const double *y, double *z)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        z[i] = exp(-x[i]) * sin(y[i]) + log(1 + x[i]);
}

static void reduction(int n, const double *x, const double *y, double *unused)
{
    static volatile double kept;
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += x[i] * y[i];
    kept += sum;
    (void)unused;
}

static void matvec(int n, const double *matrix, const double *x, double *y)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int j = 0; j < n; j++)
            sum += matrix[i * n + j] * x[j];
        y[i] = sum;
    }
}

static void convolution(int n, const double *signal, const double *taps, double *filtered)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int k = 0; k < TAPS; k++)
            sum += signal[i + k] * taps[k];
        filtered[i] = sum;
    }
}

static void nearest(int n, const double *points, const double *centres, double *distance)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        double least = 1e9;
        for (int k = 0; k < CENTRES; k++) {
            double dx = points[2 * i] - centres[2 * k], dy = points[2 * i + 1] - centres[2 * k + 1];
            double square = dx * dx + dy * dy;
            least = square < least ? square : least;
        }
        distance[i] = sqrt(least);
    }
}

static const struct kernel {
    const char *name;
    void (*launch)(int n, const double *, const double *, double *);
    int smallest, largest;
} kernels[] = {
    { "matmul", matmul, 10, SIDE },
    { "stencil", stencil, 40, SIDE },
    { "nbody", nbody, 40, ITEMS / 2 },
    { "map", map, 300, ITEMS },
    { "reduction", reduction, 5000, ITEMS },
    { "matvec", matvec, 40, SIDE },
    { "convolution", convolution, 1200, ITEMS - TAPS },
    { "nearest", nearest, 300, ITEMS / 2 },
};
enum { KERNEL_COUNT = sizeof kernels / sizeof *kernels };

static int rising(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median_seconds(const struct kernel *kernel, int size)
{
    double times[MOST_LAUNCHES];
    int count = 0;
    for (int i = 0; i < WARMING_LAUNCHES; i++)
        kernel->launch(size, first, second, result);
    double began_s = omp_get_wtime(), now_s = began_s;
    while (count < FEWEST_LAUNCHES || (count < MOST_LAUNCHES && now_s - began_s < BATCH_S)) {
        double before_s = now_s;
        kernel->launch(size, first, second, result);
        now_s = omp_get_wtime();
        times[count++] = now_s - before_s;
    }
    qsort(times, (size_t)count, sizeof *times, rising);
    return times[count / 2];
}

static void lead_in(const struct kernel *kernel)
{
    for (double began_s = omp_get_wtime(); omp_get_wtime() - began_s < LEAD_IN_S;)
        kernel->launch(kernel->smallest, first, second, result);
}

static int answer(char *request)
{
    const char *name = strtok(request, " \n");
    const struct kernel *kernel = kernels;
    while (name && kernel < kernels + KERNEL_COUNT && strcmp(kernel->name, name) != 0)
        kernel++;
    if (!name || kernel == kernels + KERNEL_COUNT)
        return 0;
    lead_in(kernel);
    for (const char *word; (word = strtok(NULL, " \n"));) {
        int size = atoi(word);
        if (size < 1 || size > kernel->largest)
            return 0;
        printf("%.4e ", median_seconds(kernel, size));
    }
    return puts("") >= 0 && fflush(stdout) == 0;
}

int main(void)
{
    first = malloc(ITEMS * sizeof *first);
    second = malloc(ITEMS * sizeof *second);
    result = malloc(ITEMS * sizeof *result);
    if (!first || !second || !result)
        return 1;
    for (int i = 0; i < ITEMS; i++) {
        first[i] = (i % 1021) / 1021.0;
        second[i] = (i % 509 + 1) / 509.0;
        result[i] = 1;
    }
    for (int i = 0; i < KERNEL_COUNT; i++)
        printf("%s %d %d ", kernels[i].name, kernels[i].smallest, kernels[i].largest);
    puts("");
    fflush(stdout);
    for (char request[4096]; fgets(request, sizeof request, stdin);)
        if (!answer(request)) {
            fputs("a request is a kernel's name and sizes within its range\n", stderr);
            return 1;
        }
    return 0;
}
