// Programs that lean on which thread runs an iteration, or when: each is right or stays on the host.
// offload: 4
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 6000, TEAM = 3, ROWS = 12 };
static long a[N], b[N], slots[TEAM][8];
static int done[TEAM];

static void show(const char *name, const long *v, int count)
{
    unsigned long digest = 0;
    for (int i = 0; i < count; i++) digest = digest * 31 + v[i];
    printf("%s %lx\n", name, digest);
}

static void number_read_before_the_loop(void)
{
    #pragma omp parallel num_threads(TEAM)
    {
        int me = omp_get_thread_num();
        long *mine = slots[me], *heap = calloc(4, sizeof *heap), seeds[2] = { me, 1 };
        #pragma omp for
        for (int i = 0; i < N; i++) slots[me][i % 8] += i;
        #pragma omp for
        for (int i = 0; i < N; i++) mine[i % 8] ^= i;
        #pragma omp for
        for (int i = 0; i < N; i++) a[i] = heap[i % 4] += i;
        #pragma omp for
        for (int i = 0; i < N; i++) b[i] = seeds[i % 2];
        free(heap);
    }
    show("slots", slots[0], 8);
    show("running", a, N);
    show("seeds", b, N);
}

static void carried_into_a_critical(void)
{
    long mixed = 0, firsts = 0;
    #pragma omp parallel num_threads(TEAM)
    {
        unsigned hash = 1;
        long first = -1;
        #pragma omp for /* stays: carries a value from one iteration to the next */
        for (int i = 0; i < N; i++) hash = hash * 33 + a[i];
        #pragma omp for /* stays: carries a value from one iteration to the next */
        for (int i = 0; i < N; i++) if (first < 0) first = i;
        #pragma omp critical
        mixed ^= hash, firsts += first;
    }
    printf("%ld %ld\n", mixed, firsts);
}

static void same_static_schedule(void)
{
    #pragma omp parallel num_threads(TEAM)
    {
        long sum = 0, kept[N / TEAM];
        #pragma omp for schedule(static) nowait
        for (int i = 0; i < N; i++) a[i] = 3 * i + 1;
        #pragma omp for schedule(static) nowait
        for (int i = 0; i < N; i++) sum += b[i] = a[i] % 11;
        #pragma omp for schedule(static) nowait
        for (int i = 0; i < N; i++) b[i] += sum;
        #pragma omp for schedule(static) nowait /* stays: is used outside the loop too */
        for (int i = 0; i < N; i++) kept[i % (N / TEAM)] = b[i] * i;
        #pragma omp for schedule(static)
        for (int i = 0; i < N; i++) a[i] = kept[i % (N / TEAM)];
    }
    show("paired", a, N);
}

static void pipeline(void)
{
    #pragma omp parallel num_threads(TEAM)
    {
        int me = omp_get_thread_num();
        for (int row = 1; row < ROWS; row++) {
            while (me > 0 && __atomic_load_n(&done[me - 1], __ATOMIC_ACQUIRE) < row) continue;
            #pragma omp for schedule(static) nowait
            for (int i = 0; i < TEAM; i++) a[row * 8 + i + 1] = a[row * 8 + b[i]] + a[row * 8 + i - 7];
            __atomic_store_n(&done[me], row, __ATOMIC_RELEASE);
        }
    }
    show("pipeline", a, N);
}

static void interior_pointers_and_scratch_cells(void)
{
    long *middle = a + N / 2;
    #pragma omp parallel num_threads(TEAM)
    {
        #pragma omp for
        for (int i = 0; i < N / 2; i++) middle[-1 - i] += middle[i];
        #pragma omp for
        for (int i = 0; i < 60; i++)
            for (int j = 0; j < 100; j++) {
                b[i] = a[100 * i + j] + j;
                a[100 * i + j] = b[i] * b[i] % 1009;
            }
    }
    show("cells", a, N);
}

int main(void)
{
    number_read_before_the_loop();
    carried_into_a_critical();
    same_static_schedule();
    for (int i = 0; i < TEAM; i++) b[i] = i;
    pipeline();
    interior_pointers_and_scratch_cells();
    return 0;
}
