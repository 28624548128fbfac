// Atomics, critical sums, array reductions and each thread's own partial results.
// offload: 10
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 20000, BINS = 7, TEAM = 3 };
static int keys[N], tickets[N], taken[N];
static long tally, work[40];
#pragma omp threadprivate(tally, work)
static int offset;
#pragma omp threadprivate(offset)

static void atomics(void)
{
    struct { signed char bytes[3]; unsigned short halves[3]; unsigned bits; long wide; } s = { .bits = ~0u };
    float ones = 0;
    double halves = 0;
    int next = 0, flag = 0, repeats = 0;
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        #pragma omp atomic
        s.bytes[i % 3] += keys[i];
        #pragma omp atomic update
        s.halves[i % 3] = s.halves[i % 3] * (2 * (keys[i] % 5) + 1);
        #pragma omp atomic
        s.bits &= ~(1u << keys[i] % 20);
        #pragma omp atomic
        s.wide -= (long)keys[i] << 24;
        #pragma omp atomic
        ones++;
        #pragma omp critical
        { halves += keys[i] / 2.0; }
        if (keys[i] == 5) {
            #pragma omp atomic write
            flag = 9;
        }
        #pragma omp atomic capture
        tickets[i] = next++;
    }
    for (int i = 0; i < N; i++) repeats += taken[tickets[i]]++;
    printf("%d %d %d %u %u %u %x %ld\n", s.bytes[0], s.bytes[1], s.bytes[2], s.halves[0], s.halves[1],
           s.halves[2], s.bits, s.wide);
    printf("%.1f %.1f %d %d %d\n", ones, halves, flag, next, repeats);
}

static void critical_extremes(void)
{
    int most = -1;
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        #pragma omp critical
        if (keys[i] > most) most = keys[i];
        if (keys[i] < 0) {
            #pragma omp critical
            { puts("negative"); exit(1); }
        }
    }
    printf("%d\n", most);
}

static void array_reductions(int count)
{
    long sums[BINS] = { 100 };
    int most[BINS] = { 0 }, *counts = calloc(count + 4, sizeof *counts);
    #pragma omp parallel for reduction(+ : sums) reduction(max : most[:BINS])
    for (int i = 0; i < N; i++) {
        sums[i % BINS] += keys[i];
        if (keys[i] + i % 100 > most[i % BINS]) most[i % BINS] = keys[i] + i % 100;
    }
    #pragma omp parallel for reduction(+ : counts[2:count])
    for (int i = 0; i < N; i++) counts[2 + keys[i] % count]++;
    for (int i = 0; i < BINS; i++) printf("%ld %d %d\n", sums[i], most[i], counts[i]);
}

/* Each thread's own values are printed, so a device must deal the iterations as gcc does. */
static void partials(int count)
{
    long seen[TEAM][5];
    #pragma omp parallel num_threads(TEAM)
    {
        int me = omp_get_thread_num(), best = -1, at = -1, latest = -1, bins[BINS] = { me };
        long sum = 1000 * me;
        #pragma omp for nowait
        for (int i = 0; i < count; i++) {
            sum += keys[i];
            if (keys[i] > best) { best = keys[i]; at = i; }
        }
        #pragma omp for
        for (int i = 0; i < count; i++) if (keys[i] % 9 == 0) latest = i;
        #pragma omp for
        for (int i = 0; i < count; i++) bins[keys[i] % BINS]++;
        long own[5] = { sum, best, at, latest, 100000L * bins[0] + bins[3] };
        for (int k = 0; k < 5; k++) seen[me][k] = own[k];
    }
    for (int t = 0; t < TEAM; t++)
        printf("%ld %ld %ld %ld %ld\n", seen[t][0], seen[t][1], seen[t][2], seen[t][3], seen[t][4]);
}

static void fill(int key) { for (int k = 0; k < 40; k++) work[k] = key * k; }
static long drain(void) { return work[39] - work[7]; }

static void thread_variables(void)
{
    long all = 0;
    #pragma omp parallel for
    for (int i = 0; i < N; i++) { fill(keys[i]); tickets[i] = drain(); }
    offset = 17;
    #pragma omp parallel for copyin(offset)
    for (int i = 0; i < N; i++) tickets[i] += offset;
    #pragma omp parallel
    {
        tally = offset;
        #pragma omp for
        for (int i = 0; i < N; i++) tally += tickets[i];
        #pragma omp critical
        all += tally - 17;
    }
    printf("%ld\n", all);
}

int main(void)
{
    for (int i = 0; i < N; i++) keys[i] = i * 7919L % 613;
    atomics();
    critical_extremes();
    array_reductions(4);
    partials(N);
    partials(2);
    thread_variables();
    return 0;
}
