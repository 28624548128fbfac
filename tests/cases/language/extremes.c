// Floating-point extremes with NaN, as the starting value and among the elements.
// offload: 7
#include <math.h>
#include <omp.h>
#include <stdio.h>

enum { N = 3000 };
static double a[N];

static void reduce(double start)
{
    double most = start, both[2] = { 0, start };
    float least = (float)start;
    #pragma omp parallel for reduction(max : most)
    for (int i = 0; i < N; i++)
        if (a[i] > most) most = a[i];
    #pragma omp parallel
    #pragma omp for reduction(min : least)
    for (int i = 0; i < N; i++) least = fminf(least, (float)a[i]);
    #pragma omp parallel for reduction(max : both)
    for (int i = 0; i < N; i++) both[i % 2] = fmax(both[i % 2], a[i]);
    printf("reduced %g %g %g %g\n", most, least, both[0], both[1]);
}

static void keep_partials(double start)
{
    double all = 0, all_odd = 0;
    #pragma omp parallel num_threads(2)
    {
        double most = omp_get_thread_num() ? start : 0, both[2] = { 0, start };
        #pragma omp for
        for (int i = 0; i < N; i++) most = fmax(most, a[i]);
        #pragma omp for
        for (int i = 0; i < N; i++) both[i % 2] = fmax(both[i % 2], a[i]);
        #pragma omp critical
        all += most, all_odd += both[1];
    }
    printf("partial %g %g\n", all, all_odd);
}

/* These forget all before a NaN, which loses nothing if that is the first element. */
static void restart(int n)
{
    double most = 0, least = 1000;
    #pragma omp parallel for reduction(max : most) num_threads(2)
    for (int i = 0; i < n; i++) most = most > a[i] ? most : a[i];
    #pragma omp parallel for reduction(min : least) num_threads(2)
    for (int i = 0; i < n; i++) least = least < a[i] ? least : a[i];
    printf("restarted %g %g\n", most, least);
}

int main(void)
{
    for (int i = 0; i < N; i++)
        a[i] = i * 37 % 1001 - 300;
    reduce(NAN);
    keep_partials(NAN);
    a[0] = NAN;
    reduce(5);
    keep_partials(5);
    restart(8);
    restart(N);
    return 0;
}
