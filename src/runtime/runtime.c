/* The runtime's lock and threads, and what it does at start, fork and exit. */
#include "runtime/runtime.h"

#include "base/file.h"
#include "base/library.h"
#include "runtime/fault.h"
#include "runtime/gauge.h"
#include "runtime/heap.h"
#include "runtime/hold.h"
#include "runtime/interpose.h"
#include "runtime/itinerary.h"
#include "runtime/past.h"
#include "runtime/record.h"
#include "runtime/residence.h"
#include "runtime/signals.h"
#include "runtime/stats.h"
#include "runtime/verify.h"

#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

struct runtime runtime;
PER_THREAD bool in_runtime, in_platform;

/* A thread waits for the lock in the turnstile, so that one whose launches are each waited for
 * cannot take the lock again and again. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, turnstile = PTHREAD_MUTEX_INITIALIZER;

/* What the lock's holder had before. */
struct caller {
    sigset_t signals;
    fenv_t arithmetic;
    bool masked, in_runtime;
    int cancellable, error_number;
};
static struct caller holder;

void runtime_lock(void)
{
    struct caller caller = { .in_runtime = in_runtime, .error_number = errno };
    caller.masked = !in_runtime && signals_block_handled(&caller.signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &caller.cancellable);
    feholdexcept(&caller.arithmetic);
    in_runtime = true;
    pthread_mutex_lock(&turnstile);
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&turnstile);
    holder = caller;
}

void runtime_unlock(void)
{
    struct caller caller = holder;
    pthread_mutex_unlock(&lock);
    in_runtime = caller.in_runtime;
    pthread_setcancelstate(caller.cancellable, NULL);
    if (caller.masked)
        NEXT(pthread_sigmask)(SIG_SETMASK, &caller.signals, NULL);
    fesetenv(&caller.arithmetic);
    errno = caller.error_number;
}

bool runtime_spawn(void *(*run)(void *), void *argument)
{
    enum { STACK_BYTES = 16 << 20 }; /* devices' compilers recurse deeply */
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    /* OpenMP may have bound the creator to one core, which it then keeps busy. */
    cpu_set_t current;
    if (sched_getaffinity(0, sizeof current, &current) == 0 &&
        CPU_COUNT(&current) < CPU_COUNT(&runtime.allowed))
        pthread_attr_setaffinity_np(&attributes, sizeof runtime.allowed, &runtime.allowed);
    NEXT(pthread_sigmask)(SIG_SETMASK, &all, &before);
    bool started = thread_create_own(&thread, &attributes, run, argument) == 0;
    NEXT(pthread_sigmask)(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

_Noreturn void runtime_die(const char *format, ...)
{
    struct arena arena = { 0 };
    va_list arguments;
    va_start(arguments, format);
    complain("%s", arena_vformat(&arena, format, arguments));
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

static PER_THREAD bool forking; /* for the program, rather than for a driver */

/* A child can use neither the parent's devices nor its threads, so all data comes home first. */
static void before_fork(void)
{
    forking = !in_runtime;
    if (!forking)
        return;
    runtime_lock();
    residences_evict_all();
    heap_lock_all();
}

static void after_fork_in_parent(void)
{
    if (!forking)
        return;
    heap_unlock_all();
    runtime_unlock();
}

static void after_fork_in_child(void)
{
    runtime.forked = true;
    pthread_mutex_init(&turnstile, NULL);
    atomic_store(&runtime.queued, false);
    if (places_started() || runtime.settings.record)
        runtime.offloads = runtime.protects = false;
    /* What has been measured is the parent's to save, and its reader may hold any lock. */
    if (PEEK(busy_s) > 0 || places_started() || runtime.settings.record)
        runtime.settings.history = false;
    after_fork_in_parent();
}

static bool has_candidates(const struct settings *settings)
{
    const strings *names = &settings->devices;
    return names->count > 1 ||
           (names->count == 1 && (!same(names->items[0], "auto") || gpu_may_exist()));
}

/* MPI moves data by means that no interposer of libc sees. */
static bool mpi_allows_protection(void)
{
    return !program_has_symbol("MPI_Init") ||
           (program_has_symbol(MPI_COVERAGE) &&
            ((bool (*)(void))dlsym(RTLD_DEFAULT, MPI_COVERAGE))());
}

/* glibc gives a constructor the arguments of main. */
__attribute__((constructor)) static void start(int count, char **arguments)
{
    static struct arena arena;
    struct error error;
    int error_number = errno;
    interpose_resolve();
    runtime.started = true;
    if (!settings_read(&arena, &runtime.settings, &error))
        runtime_die("%s", error.message);
    sched_getaffinity(0, sizeof runtime.allowed, &runtime.allowed);
    runtime.began_s = clock_seconds();
    runtime.cores = host_cores();
    itinerary_load(&arena);
    runtime.offloads = runtime.settings.record || has_candidates(&runtime.settings);
    runtime.wants_history = runtime.settings.history;
    /* Where there is nothing to choose, only a cap or a user who names the cpu needs
     * the history. */
    runtime.settings.history &=
        (runtime.offloads || runtime.settings.forced || runtime.settings.goal.capped) &&
        past_is_possible();
    paths_settle(&arena);
    runtime.program = arena_format(&arena, "%s", program_invocation_short_name);
    for (int i = 1; i < count && arguments[i]; i++)
        runtime.arguments = 31 * runtime.arguments + hash_bytes(arguments[i], strlen(arguments[i]));
    runtime.tracks = runtime.offloads && heap_start();
    /* Verification needs the host's copy. */
    runtime.protects = runtime.tracks && runtime.settings.protect && !runtime.settings.verify &&
                       mpi_allows_protection();
    places_configure();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    errno = error_number;
}

/* Runs after the program's exit handlers and destructors, and before the drivers'. */
__attribute__((destructor)) void runtime_stop(void)
{
    static atomic_bool stopped;
    if (in_runtime || atomic_exchange(&stopped, true))
        return;
    record_write(); /* first, as waiting for background work is not the program's time */
    past_begin_saving();
    if (runtime.offloads || (runtime.has_guests && !runtime.forked)) {
        places_stop();
        gauges_stop();
    }
    past_end_saving();
    if (!runtime.forked) {
        stats_write();
        verify_summarise();
    }
}
