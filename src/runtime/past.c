/* Using SQLite and LAPACKE inside a program without its noticing. */
#include "runtime/past.h"

#include "base/library.h"
#include "runtime/heap.h"
#include "runtime/span.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { CLOSE_RANGE_UNSHARING = 2 };

/* A thread and its libraries take 80 MB of addresses. Another allocator may not expect a thread. */
bool past_is_possible(void)
{
    return addresses_are_unlimited() && heap_is_reached();
}

/* Else a program that closes all its descriptors and opens files could get the store's pages in
 * them. Old kernels lack the first way, and containers forbid the second. */
static bool take_own_descriptors(void)
{
    enum { USUAL_DESCRIPTORS = 1024 };
    if (syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARING) == 0)
        return true;
    if (unshare(CLONE_FILES) != 0)
        return false;
    for (int fd = 0; fd < USUAL_DESCRIPTORS; fd++)
        close(fd);
    return true;
}

/* A program that has SQLite itself may yet want to configure it, which must come before any use. */
static void *run_errand(void *data)
{
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    struct errand *errand = data;
    bool apart = take_own_descriptors();
    pthread_mutex_lock(&one_at_a_time);
    errand->succeeded = apart && !program_has_symbol("sqlite3_open") &&
                        !library_is_loaded(SQLITE_LIBRARY) && errand->run();
    pthread_mutex_unlock(&one_at_a_time);
    sem_post(&errand->done);
    return NULL;
}

bool errand_begin(struct errand *errand, bool (*run)(void))
{
    *errand = (struct errand){ .run = run };
    sem_init(&errand->done, 0, 0);
    return runtime_spawn(run_errand, errand);
}

bool errand_await(struct errand *errand, double seconds)
{
    if (seconds <= 0)
        return sem_trywait(&errand->done) == 0;
    double end_s = clock_seconds() + seconds;
    struct timespec end = { (time_t)end_s, (long)(1e9 * (end_s - floor(end_s))) };
    while (sem_clockwait(&errand->done, CLOCK_MONOTONIC, &end) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

struct origin past_origin(struct arena *arena, const struct loop *loop)
{
    struct origin origin = { .program = runtime.program,
                             .name = arena_format(arena, "%s", loop->name),
                             .kernel = loop->identity };
    for (const struct loop *earlier = loops_first(); earlier != loop; earlier = earlier->next)
        origin.ordinal += earlier->identity == loop->identity;
    return origin;
}
