/* Interposing on clocks. Launches are queued, so a program that times its loops would time only
 * the queueing; reading a clock therefore waits for the devices. omp_get_wtime comes here too. */
#include "runtime/fault.h"
#include "runtime/interpose.h"

#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

static void settle(void)
{
    if (atomic_load_explicit(&runtime.queued, memory_order_relaxed) && !in_runtime && !in_platform)
        service_finish_devices();
}

double clock_seconds(void)
{
    struct timespec now;
    NEXT(clock_gettime)(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

EXPORT EARLY int clock_gettime(clockid_t which, struct timespec *now)
{
    /* A sanitizer's allocator asks this early, and looking a symbol up would re-enter it. */
    if (!runtime.started)
        return (int)syscall(SYS_clock_gettime, which, now);
    settle();
    return NEXT(clock_gettime)(which, now);
}

EXPORT int gettimeofday(struct timeval *restrict now, void *restrict zone)
{
    settle();
    return NEXT(gettimeofday)(now, zone);
}

EXPORT int timespec_get(struct timespec *now, int base)
{
    settle();
    return NEXT(timespec_get)(now, base);
}

EXPORT clock_t clock(void)
{
    settle();
    return NEXT(clock)();
}

EXPORT clock_t times(struct tms *spent)
{
    settle();
    return NEXT(times)(spent);
}

EXPORT time_t time(time_t *now)
{
    settle();
    return NEXT(time)(now);
}
