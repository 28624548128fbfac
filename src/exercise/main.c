/* Measures a device's rates, then runs each generated kernel at growing sizes until time is up.
 *
 *     hetmap-exercise SECONDS
 *
 * It prints a line of a value and a name for each result, and its progress on a terminal. */
#include "exercise/exercise.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The largest arrays outgrow every cache, where the machine has room for them. */
enum { ELEMENTS = 1 << 24, FEW_ELEMENTS = 1 << 21, BYTES_AN_ELEMENT = 24, ROOM_FACTOR = 8 };
/* A kernel's sizes grow until a launch takes this long. */
static const double LONG_LAUNCH_S = 8e-3;
enum { FIRST_POINTS = 1 << 10, GROWTH = 5, CUBE_GROWTH = 8 };
/* The first launch at a size is not representative, and short ones are noisy. */
enum { FEWEST_LAUNCHES = 3, MOST_LAUNCHES = 12 };
static const double SHORT_SERIES_S = 1e-3;

static long elements;
static volatile double sink;

/* The shortest of a series of launches. */
static double time_series(const struct generated *kernel, const struct arrays *arrays, long rows,
                          long columns)
{
    unsigned mask = (1U << ilogb((double)(rows * columns))) - 1;
    double least_s = INFINITY;
    for (int i = 0; i < FEWEST_LAUNCHES || (i < MOST_LAUNCHES && i * least_s < SHORT_SERIES_S);
         i++) {
        double began_s = omp_get_wtime();
        sink = kernel->run(arrays, rows, columns, mask);
        least_s = fmin(least_s, omp_get_wtime() - began_s);
    }
    return least_s;
}

static double touch(const struct arrays *arrays, long rows, long columns, unsigned mask)
{
    (void)columns, (void)mask;
    double *out = arrays->out;
#pragma omp parallel for
    for (long i = 0; i < rows; i++)
        out[i] = 0;
    return 0;
}

static double stream(const struct arrays *arrays, long rows, long columns, unsigned mask)
{
    (void)columns, (void)mask;
    const double *in = arrays->doubles;
    double *out = arrays->out;
#pragma omp parallel for
    for (long i = 0; i < rows; i++)
        out[i] = 2 * in[i];
    return 0;
}

/* Enough independent chains to hide an operation's latency. */
enum { CHAINS = 16, OPERATIONS = 2 * CHAINS };
#define MULTIPLY_AND_ADD(type)                                                                     \
    static double type##_chains(const struct arrays *arrays, long rows, long columns,              \
                                unsigned mask)                                                     \
    {                                                                                              \
        (void)mask;                                                                                \
        double *out = arrays->out;                                                                 \
        _Pragma("omp parallel for") for (long i = 0; i < rows; i++)                                \
        {                                                                                          \
            type x[CHAINS], sum = 0;                                                               \
            for (int chain = 0; chain < CHAINS; chain++)                                           \
                x[chain] = (type)(i + chain);                                                      \
            for (long round = 0; round < columns; round++)                                         \
                for (int chain = 0; chain < CHAINS; chain++)                                       \
                    x[chain] = x[chain] * (type)0.75 + (type)0.25;                                 \
            for (int chain = 0; chain < CHAINS; chain++)                                           \
                sum += x[chain];                                                                   \
            out[i] = sum;                                                                          \
        }                                                                                          \
        return 0;                                                                                  \
    }
MULTIPLY_AND_ADD(float)
MULTIPLY_AND_ADD(double)

static double arithmetic_rate(const struct generated *kernel, const struct arrays *arrays)
{
    enum { ROWS = 1 << 18, FIRST_ROUNDS = 16, MOST_ROUNDS = 1 << 13 };
    for (long rounds = FIRST_ROUNDS;; rounds *= CUBE_GROWTH) {
        double seconds = time_series(kernel, arrays, ROWS, rounds);
        if (seconds >= LONG_LAUNCH_S || rounds >= MOST_ROUNDS)
            return (double)(OPERATIONS * rounds * ROWS) / seconds;
    }
}

static void print_rates(const struct arrays *arrays)
{
    double stream_s = time_series(&(struct generated){ .run = stream }, arrays, elements, 1);
    printf("%.4g memory bytes/s\n", 2 * sizeof(double) * (double)elements / stream_s);
    printf("%.4g launch s\n",
           time_series(&(struct generated){ .run = touch }, arrays, omp_get_max_threads(), 1));
    printf("%.4g float operations/s\n",
           arithmetic_rate(&(struct generated){ .run = float_chains }, arrays));
    printf("%.4g double operations/s\n",
           arithmetic_rate(&(struct generated){ .run = double_chains }, arrays));
}

/* `points` counts the trips of the innermost loop. */
static void run_sizes(const struct generated *kernel, const struct arrays *arrays)
{
    for (long points = FIRST_POINTS;; points *= kernel->form == FORM_CUBE ? CUBE_GROWTH : GROWTH) {
        long side = lround(kernel->form == FORM_CUBE ? cbrt((double)points) : sqrt((double)points));
        long columns = kernel->form == FORM_MAP ? 1
                       : kernel->columns        ? kernel->columns
                       : kernel->rows           ? points / kernel->rows
                                                : side;
        long rows = kernel->form == FORM_CUBE ? side : points / columns;
        if ((rows + 1) * columns + 1 > elements ||
            time_series(kernel, arrays, rows, columns) >= LONG_LAUNCH_S)
            return;
    }
}

int main(int count, char **arguments)
{
    double end_s = omp_get_wtime() + (count == 2 ? strtod(arguments[1], NULL) : 0);
    long memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    elements = memory_bytes / ROOM_FACTOR / BYTES_AN_ELEMENT >= ELEMENTS ? ELEMENTS : FEW_ELEMENTS;
    size_t n = (size_t)elements;
    float *floats = malloc(n * sizeof *floats);
    double *doubles = malloc(n * sizeof *doubles), *out = malloc(n * sizeof *out);
    unsigned *words = malloc(n * sizeof *words);
    if (!floats || !doubles || !words || !out) {
        fputs("hetmap: there is not enough memory to calibrate\n", stderr);
        exit(EXIT_FAILURE);
    }
#pragma omp parallel for
    for (size_t i = 0; i < n; i++) {
        unsigned long mixed = (i + 1) * 0x9E3779B97F4A7C15UL;
        words[i] = (unsigned)((mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9UL >> 32);
        doubles[i] = 0.5 + words[i] / 0x1p32;
        floats[i] = (float)doubles[i];
    }

    const struct arrays arrays = { floats, doubles, words, out };
    print_rates(&arrays);
    int done = 0;
    for (; done < generated_count && (!done || omp_get_wtime() < end_s); done++) {
        if (isatty(STDERR_FILENO))
            fprintf(stderr, "kernel %d of %d\r", done + 1, generated_count);
        run_sizes(&generated[done], &arrays);
    }
    printf("%d kernels\n", done);
    free(floats), free(doubles), free(words), free(out);
    return EXIT_SUCCESS;
}
