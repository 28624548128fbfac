/* The host's version, on the program's own OpenMP threads. A program that has no OpenMP code of its
 * own gets the library loaded here. */
#include "api/api.h"
#include "base/library.h"
#include "runtime/scalar.h"

#include <pthread.h>

enum {
    /* Items may differ in length, so threads take them a chunk at a time. */
    CHUNKS_A_THREAD = 16,
    MOST_CHUNKS = 1024,
    BATCH = 256, /* values that wait to be reduced */
};

static struct {
    void (*parallel)(void (*)(void *), void *, unsigned threads, unsigned flags);
    int (*most_threads)(void);
    int (*in_parallel)(void);
    bool loaded;
} openmp;

static void load(void)
{
    static const struct import imports[] = {
        { "GOMP_parallel", (void *)&openmp.parallel },
        { "omp_get_max_threads", (void *)&openmp.most_threads },
        { "omp_in_parallel", (void *)&openmp.in_parallel },
    };
    struct error ignored;
    openmp.loaded = library_load((const char *const[]){ "libgomp.so.1", NULL }, imports,
                                 COUNT_OF(imports), &ignored);
}

int crew_size(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return openmp.loaded && !runtime.forked && !openmp.in_parallel() ? openmp.most_threads() : 1;
}

struct job {
    const struct call *call;
    size_t from, to, chunk_items;
    atomic_size_t next_chunk;
    double partials[MOST_CHUNKS];
};

static char *item_of(const struct call *call, int array, size_t item)
{
    return (char *)call->arrays[array] + item * call->kernel->uses[array].item_bytes;
}

static double reduce(const struct call *call, size_t from, size_t to)
{
    const struct reducer *reducer = &reducers[call->form];
    double total = reducer->identity, values[BATCH];
    for (size_t count; from < to; from += count) {
        count = MIN(to - from, (size_t)BATCH);
        call->kernel->map(item_of(call, 0, from), values, count, call->constants);
        scalar_fold_many('d', reducer->operation, &total, (const char *)values, sizeof *values,
                         count);
    }
    return total;
}

static void work(void *argument)
{
    struct job *job = argument;
    const struct call *call = job->call;
    for (;;) {
        size_t chunk = job->next_chunk++, from = job->from + chunk * job->chunk_items;
        if (from >= job->to)
            return;
        size_t to = MIN(from + job->chunk_items, job->to);
        if (call->form != FORM_PLAIN)
            job->partials[chunk] = reduce(call, from, to);
        else if (call->kernel->map)
            call->kernel->map(item_of(call, 0, from), item_of(call, 1, from), to - from,
                              call->constants);
        else
            call->kernel->general(from, to, call->arrays, call->constants);
    }
}

void crew_run(struct call *call, size_t from, size_t to, int threads)
{
    if (from == to)
        return;
    struct job job; /* its partials are many, and need no clearing */
    job.call = call;
    job.from = from;
    job.to = to;
    job.chunk_items = (to - from - 1) / (size_t)MIN(threads * CHUNKS_A_THREAD, MOST_CHUNKS) + 1;
    atomic_init(&job.next_chunk, 0);
    if (threads > 1)
        openmp.parallel(work, &job, (unsigned)threads, 0);
    else
        work(&job);
    if (call->form != FORM_PLAIN)
        scalar_fold_many('d', reducers[call->form].operation, &call->result,
                         (const char *)job.partials, sizeof(double),
                         (to - from - 1) / job.chunk_items + 1);
}
