// Loops of a parallel region leave the host, while the team runs the code around them.
// offload: 8
#include <omp.h>
#include <stdio.h>

enum { N = 9000, STEPS = 5 };
static long a[N], b[N], total;

static void show(const char *name, const long *v)
{
    unsigned long digest = 0;
    for (int i = 0; i < N; i++) digest = digest * 31 + v[i];
    printf("%s %lx\n", name, digest);
}

static void orphan(long shift)
{
    long twice = 2 * shift;
    #pragma omp for simd
    for (int i = 0; i < N; i++) b[i] += a[i] % 7 + twice;
    #pragma omp for reduction(+ : total)
    for (int i = 0; i < N; i++) total += b[i];
}

static void phases(int threads)
{
    long sum = 0, outer = 0, last = -1, t;
    int visits = 0;
    #pragma omp parallel num_threads(threads) private(t) reduction(+ : outer)
    {
        #pragma omp for nowait
        for (int i = 0; i < N; i++) { t = i % 13; a[i] = t * t + threads; }
        #pragma omp barrier
        for (int step = 0; step < STEPS; step++) {
            long weights[3] = { step, 2, step + 1 };
            #pragma omp for schedule(dynamic, 64) reduction(+ : sum)
            for (int i = 1; i < N - 1; i++) sum += b[i] = weights[i % 3] * a[i - 1] + a[i + 1];
            #pragma omp single
            a[step] = sum % 1000;
            #pragma omp master
            b[0] = step;
            #pragma omp barrier
            #pragma omp for lastprivate(last)
            for (int i = N - 1; i >= 0; i -= 2) last = a[i] = (a[i] + b[i] + sum) % 1009;
        }
        #pragma omp for nowait
        for (int i = 0; i < N; i++) outer += a[i];
        #pragma omp atomic
        visits++;
        orphan(last);
    }
    printf("%ld %ld %ld %ld %d\n", sum, outer, last, total, visits);
}

/* A loop that stays on the host shares data with its neighbours, and each inner team is its own. */
static void mixed_and_nested(void)
{
    #pragma omp parallel num_threads(3)
    {
        #pragma omp for
        for (int i = 0; i < N; i++) a[i] ^= i;
        #pragma omp for /* stays: is about host threads */
        for (int i = 0; i < N; i++) b[i] = a[i] + (omp_get_thread_num() >= 0);
        #pragma omp for collapse(2)
        for (int i = 0; i < N / 100; i++)
            for (int j = 0; j < 100; j++) a[100 * i + j] += b[100 * i + j] * j;
    }
    omp_set_max_active_levels(2);
    #pragma omp parallel num_threads(2)
    {
        long *own = omp_get_thread_num() ? a : b;
        #pragma omp parallel num_threads(2)
        #pragma omp for
        for (int i = 0; i < N; i++) own[i] += i;
    }
}

int main(void)
{
    phases(4);
    phases(1);
    phases(7);
    orphan(3);
    mixed_and_nested();
    show("a", a);
    show("b", b);
    printf("%ld\n", total);
    return 0;
}
