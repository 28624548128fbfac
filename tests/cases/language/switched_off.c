// A branch that devices cannot run keeps only the launches that may take it on the host.
// offload: 5
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>

enum { N = 4000, TRACING = 0 };
static long v[N], calls;
static bool timing;

static void note_time(void)
{
    static double latest;
    #pragma omp critical
    latest = omp_get_wtime() - latest, calls++;
}

static long halve(long x, int verbosity)
{
    if (verbosity > 1 && x == 77) printf("halving %ld\n", x);
    return x / 2;
}

static void run(int debug, int verbosity, unsigned mode)
{
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        if (TRACING == 1) puts("tracing");
        v[i] = i;
        if (debug) {
            if (v[i] == 1234) printf("debugging %d\n", i);
        }
    }
    #pragma omp parallel for
    for (int i = 0; i < N; i++) v[i] += halve(v[i], verbosity);
    #pragma omp parallel
    {
        #pragma omp for schedule(static)
        for (int i = 0; i < N; i++) {
            long extra;
            if (timing) note_time();
            if (mode != 2) extra = i % 7;
            else extra = omp_get_thread_num();
            v[i] += extra;
        }
    }
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        if (mode < 2) v[i] ^= 5;
        else v[i] = (long)((long double)v[i] / 3);
    }
    unsigned long digest = 0;
    #pragma omp parallel for reduction(+ : digest)
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < debug; j++)
            if (verbosity && i == 9) puts("inner");
        digest += v[i] * i;
    }
    printf("%lx %ld\n", digest, calls);
}

static void flags_that_can_change(int debug, double level)
{
    #pragma omp parallel for /* stays: calls puts() */
    for (int i = 0; i < N; i++) {
        int on = debug;
        if (v[i] < 0) on = 1;
        if (on) puts("negative");
    }
    #pragma omp parallel for /* stays: calls puts() */
    for (int i = 0; i < N; i++)
        if (debug || i == 5) puts("either");
    #pragma omp parallel for /* stays: calls puts() */
    for (int i = 0; i < N; i++)
        if (level > 0.5 && i == 5) puts("real");
}

static void counter_that_wraps(int verbose)
{
    #pragma omp parallel for
    for (int i = 0; i < N; i++)
        for (unsigned j = 4294967290u; j < 4294967295u; j += 4) {
            if (verbose && i == 3 && j == 2) puts("wrapped");
            if (j == 6) break;
        }
}

int main(void)
{
    for (int flags = 0; flags < 32; flags++) {
        timing = flags & 16;
        run(-(flags & 1) + 2 * (flags == 2), flags / 2 % 4, flags & 8 ? 2 : 1);
    }
    counter_that_wraps(1);
    v[7] = -1;
    flags_that_can_change(0, 1);
    return 0;
}
