/* Measures how a program's parallel time divides among its loops.
 *
 *     gcc -O2 -shared -fPIC -D_GNU_SOURCE bench/coverage.c -o coverage.so
 *     OMP_NUM_THREADS=1 HETMAP_DEVICE=cpu COVERAGE=FILE LD_PRELOAD=./coverage.so PROGRAM
 *
 * It stands in for the runtime, and times the main thread. The file gets the seconds in parallel
 * regions and in loops outside them, then those of each loop that has a stub. */
#include "../src/runtime/abi.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_LOOPS = 4096 };

static __thread struct timed_loop {
    const struct hm_rt_kernel *kernel;
    double seconds;
} *loops;
static __thread double parallel_s;
static __thread int regions, launches; /* that are under way */

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void add_time(const struct hm_rt_kernel *kernel, double seconds)
{
    struct timed_loop *loop = loops = loops ? loops : calloc(MOST_LOOPS, sizeof *loops);
    while (loop->kernel && loop->kernel != kernel)
        if (++loop == loops + MOST_LOOPS - 1)
            abort();
    *loop = (struct timed_loop){ kernel, loop->seconds + seconds };
}

int hm_rt_step(struct hm_rt_launch *launch)
{
    if (launch->stage++ == 0) {
        launches++;
        launch->finished = 0;
        launch->began_s = now_s();
        return HM_RT_RUN_HOST;
    }
    double seconds = now_s() - launch->began_s;
    if (--launches == 0) {
        add_time(launch->kernel, seconds);
        parallel_s += regions ? 0 : seconds;
    }
    return HM_RT_DONE;
}

/* Each of libgomp's ways to start a region takes at most eight words. */
#define TIME_REGIONS_OF(name)                                                                      \
    void name(long a, long b, long c, long d, long e, long f, long g, long h)                      \
    {                                                                                              \
        static __thread __typeof__(name) *real;                                                    \
        real = real ? real : (__typeof__(real))dlsym(RTLD_NEXT, #name);                            \
        double began_s = now_s();                                                                  \
        regions++;                                                                                 \
        real(a, b, c, d, e, f, g, h);                                                              \
        parallel_s += --regions || launches ? 0 : now_s() - began_s;                               \
    }
TIME_REGIONS_OF(GOMP_parallel)
TIME_REGIONS_OF(GOMP_parallel_sections)
TIME_REGIONS_OF(GOMP_parallel_loop_dynamic)
TIME_REGIONS_OF(GOMP_parallel_loop_guided)
TIME_REGIONS_OF(GOMP_parallel_loop_runtime)
TIME_REGIONS_OF(GOMP_parallel_loop_nonmonotonic_dynamic)
TIME_REGIONS_OF(GOMP_parallel_loop_nonmonotonic_guided)
TIME_REGIONS_OF(GOMP_parallel_loop_nonmonotonic_runtime)
TIME_REGIONS_OF(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

__attribute__((destructor)) static void report(void)
{
    const char *path = getenv("COVERAGE");
    FILE *file = path && parallel_s > 0 ? fopen(path, "w") : NULL;
    if (!file)
        return;
    fprintf(file, "%.6f parallel\n", parallel_s);
    for (const struct timed_loop *loop = loops; loop && loop->kernel; loop++)
        fprintf(file, "%.6f %s\n", loop->seconds, loop->kernel->name);
    fclose(file);
}
