/* Telling the threads of the runtime and its drivers from the program's. */
#include "base/file.h"
#include "runtime/interpose.h"
#include "runtime/module.h"

#include <fenv.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { WATCH_INTERVAL_US = 20000 }; /* too short for a user to notice at exit */

struct start {
    void *(*run)(void *);
    void *argument;
};

/* Counted from within, so there are never fewer such threads than the difference. */
static atomic_long begun, ended;

static void note_end(void *unused)
{
    (void)unused;
    ended++;
}

static void *run_in_runtime(void *data)
{
    struct start start = *(struct start *)data;
    in_runtime = true;
    fesetenv(FE_DFL_ENV); /* the creator's may trap */
    free(data);
    void *result;
    begun++;
    pthread_cleanup_push(note_end, NULL);
    result = start.run(start.argument);
    pthread_cleanup_pop(true);
    return result;
}

int thread_create_own(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                      void *argument)
{
    struct start *start = must_allocate(sizeof *start);
    *start = (struct start){ run, argument };
    /* By name, so that a sanitizer that stands in front of the runtime sees the thread too. */
    int status = pthread_create(thread, attributes, run_in_runtime, start);
    if (status != 0)
        free(start);
    return status;
}

/* OpenMP's threads are teams', and MPI's run none of the program's loops. */
static bool is_programs_own(const void *code)
{
    static const char *const others[] = { "libgomp",     "libmpi.", "libopen-pal",
                                          "libopen-rte", "libpmix", "libucs." };
    struct segment segment;
    bool found = segment_find(code, &segment);
    for (size_t i = 0; found && i < COUNT_OF(others); i++)
        if (starts_with(base_name(segment.module), others[i]))
            return false;
    return true;
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    if (in_runtime && run != run_in_runtime && runtime.tracks)
        return thread_create_own(thread, attributes, run, argument);
    if (!in_runtime && runtime.offloads && run != run_in_runtime && is_programs_own((void *)run))
        runtime.has_threads = true;
    return NEXT(pthread_create)(thread, attributes, run, argument);
}

/* The kernel still counts the main thread, and the caller. */
static bool program_has_ended(void)
{
    struct arena arena = { 0 };
    struct text status = { .arena = &arena };
    struct error ignored;
    long own = begun;
    file_read("/proc/self/status", &status, &ignored);
    own -= ended;
    bool alone = strstr(text_string(&status), "\nState:\tZ") &&
                 strstr(text_string(&status), arena_format(&arena, "\nThreads:\t%ld\n", own + 2));
    arena_free(&arena);
    return alone;
}

static void *exit_after_program(void *unused)
{
    (void)unused;
    while (!program_has_ended())
        usleep(WATCH_INTERVAL_US);
    exit(EXIT_SUCCESS);
}

/* After pthread_exit in main, a process ends with its last thread, but drivers' threads
 * never end. */
static void on_main_thread_end(void *unused)
{
    if (!runtime.offloads || !runtime.tracks || access("/proc/self/status", R_OK) != 0)
        return;
    pthread_t watcher;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_create(&watcher, NULL, exit_after_program, unused);
}

__attribute__((constructor)) static void watch_main_thread(void)
{
    static pthread_key_t key;
    if (gettid() == getpid() && pthread_key_create(&key, on_main_thread_end) == 0)
        pthread_setspecific(key, &key);
}
