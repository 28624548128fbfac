// Parallel loops over jobs, whose inner parallel loops leave the host.
// offload: 3
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { JOBS = 13, N = 9000, TAPS = 8 };
static long scale;
#pragma omp threadprivate(scale)

static long weigh(const int *values, int shift)
{
    long sum = 0;
    #pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < N; i++)
        sum += (long)values[i] * ((i + shift) % 7);
    return sum;
}

static void smear(int *out, const int *in, int lag)
{
    #pragma omp parallel for
    for (int i = 0; i < N - 1; i++)
        out[i + lag] = (in[i] * 3 + 1) % 1000;
}

static long grand_total, remainders;

static void tally(const int *values)
{
    #pragma omp parallel for reduction(+ : grand_total)
    for (int i = 0; i < N; i++)
        grand_total += values[i];
}

static void *tally_often(void *values)
{
    for (int i = 0; i < 200; i++)
        tally(values);
    return NULL;
}

int main(void)
{
    int *rows = malloc(JOBS * N * sizeof *rows);
    long totals[JOBS], all = 0;
    #pragma omp parallel for schedule(dynamic) default(none) shared(rows, totals) reduction(+ : all)
    for (int job = 0; job < JOBS; job++) {
        int *own = malloc(N * sizeof *own), taps[TAPS];
        for (int i = 0; i < N; i++)
            own[i] = (i * 31 + job) % 101;
        for (int k = 0; k < TAPS; k++)
            taps[k] = job - k;
        #pragma omp parallel for
        for (int i = 0; i < N; i++) {
            rows[job * N + i] = 0;
            for (int k = 0; k < TAPS && k <= i; k++)
                rows[job * N + i] += taps[k] * own[i - k];
        }
        free(own);
        totals[job] = weigh(rows + job * N, job);
        all += totals[job] + rows[job * N + N - 1];
    }

    #pragma omp parallel
    {
        #pragma omp for
        for (int job = 0; job < JOBS; job++) {
            int counts[TAPS] = { 0 }, spread[64 + TAPS] = { 0 }, last = -1, *row = rows + job * N;
            scale = job;
            #pragma omp parallel for lastprivate(last)
            for (int i = 0; i < N; i++)
                last = row[i] = abs(row[i]) + job;
            /* These have races, which one thread gets away with. Only a launch can tell of some. */
            #pragma omp parallel for /* stays: may share what they write */
            for (int i = 0; i < N; i++)
                counts[row[i] % TAPS]++;
            #pragma omp parallel for
            for (int i = 0; i < 64; i++)
                for (int k = 0; k < TAPS; k++)
                    spread[i + k] += row[i];
            smear(row + 1, row, 0);
            smear(row, row, 1);
            #pragma omp parallel for reduction(+ : remainders) /* stays: adding to 'remainders' too */
            for (int i = 0; i < N; i++)
                remainders += row[i] % 5;
            tally(row);
            #pragma omp parallel for /* stays: threadprivate */
            for (int i = 0; i < N; i++)
                row[i] += scale;
            totals[job] += counts[job % TAPS] + spread[20] + last + row[5];
        }
    }
    for (int job = 0; job < JOBS; job++)
        printf("%ld\n", totals[job]);
    pthread_t other;
    pthread_create(&other, NULL, tally_often, rows);
    tally_often(rows);
    pthread_join(other, NULL);
    printf("%ld %ld %ld\n", all, grand_total, remainders);
    free(rows);
    return 0;
}
