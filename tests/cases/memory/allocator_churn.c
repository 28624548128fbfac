// Threads allocate, resize and free each other's memory at random, and no contents are lost.
// offload: 1
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4, CELLS = 256, STEPS = 6000 };

static struct cell {
    pthread_mutex_t lock;
    unsigned *v;
    long count;
    unsigned long digest;
} cells[CELLS];
static _Atomic int faults;

static void advance(unsigned *v, long count, unsigned key)
{
    #pragma omp parallel for
    for (long i = 0; i < count; i++)
        v[i] = v[i] * 1664525u + key * (unsigned)i + 1;
}

static unsigned long digest(const unsigned *v, long count)
{
    unsigned long h = 1;
    for (long i = 0; i < count; i++)
        h = h * 1000003 + v[i];
    return h;
}

static unsigned long below(unsigned long *state, unsigned long limit)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return (*state >> 33) % limit;
}

static void replace(struct cell *cell, long count, unsigned long *state)
{
    size_t bytes = count * sizeof *cell->v, alignment = 16UL << below(state, 14);
    int way = below(state, 4);
    if (way == 0) {
        long kept = count < cell->count ? count : cell->count;
        unsigned long before = digest(cell->v, kept);
        cell->v = realloc(cell->v, bytes);
        faults += digest(cell->v, kept) != before;
        return;
    }
    free(cell->v);
    cell->v = way == 1 ? malloc(bytes) : way == 2 ? calloc(bytes, 1) : memalign(alignment, bytes);
    for (long i = 0; way == 2 && i < count; i++)
        faults += cell->v[i] != 0;
    faults += way == 3 && (uintptr_t)cell->v % alignment != 0;
    faults += malloc_usable_size(cell->v) < bytes;
}

static void *churn(void *seed)
{
    unsigned long state = (uintptr_t)seed;
    for (int step = 0; step < STEPS; step++) {
        struct cell *cell = &cells[below(&state, CELLS)];
        long count = 1 + below(&state, step % 1000 ? 2L << below(&state, 16) : 5000000);
        pthread_mutex_lock(&cell->lock);
        faults += cell->v && digest(cell->v, cell->count) != cell->digest;
        replace(cell, count, &state);
        for (long i = 0; i < count; i++)
            cell->v[i] = step + i;
        cell->count = count;
        cell->digest = digest(cell->v, count);
        if (step % 500 == 1) {
            advance(cell->v, count, step);
            cell->digest = digest(cell->v, count);
        }
        pthread_mutex_unlock(&cell->lock);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, churn, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("faults %d\n", faults);

    unsigned *volatile v = calloc(100000, sizeof *v);
    advance(v, 100000, 1);
    for (volatile size_t huge = SIZE_MAX; huge >> 50; huge = huge / 2 + (huge == SIZE_MAX)) {
        void *volatile answers[] = { malloc(huge), calloc(huge, 2), realloc(v, huge),
                                     reallocarray(v, huge, 4), memalign(4096, huge) };
        for (int i = 0; i < 5; i++)
            faults += answers[i] != NULL;
    }
    printf("granted %d, ENOMEM %d, kept %016lx\n", faults, errno == ENOMEM, digest(v, 100000));
    return 0;
}
