/* The state of the process's one runtime, and the lock over it. */
#pragma once
#include "runtime/abi.h"
#include "runtime/settings.h"

#include <sched.h>
#include <stdatomic.h>

#define EXPORT __attribute__((visibility("default")))
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))
#define PEEK(atomic) atomic_load_explicit(&(atomic), memory_order_relaxed)
#define POKE(atomic, value) atomic_store_explicit(&(atomic), value, memory_order_relaxed)

enum { PAGE_BYTES = 4096 };

struct runtime {
    struct settings settings;
    bool offloads;      /* some device may be used */
    bool tracks;        /* the runtime's heap serves the program's allocations */
    bool protects;      /* data may stay on a device, behind protected pages */
    bool wants_history; /* whether or not the settings have kept it on */
    bool has_guests;    /* the program uses hetmap's OpenCL platform */
    bool started, forked;
    atomic_bool has_threads; /* the program has started some that are not OpenMP's */
    const char *program;     /* the executable's name */
    uint64_t arguments;      /* a hash of them */
    cpu_set_t allowed;       /* the cores that the process began with */
    int cores;
    double began_s;
    atomic_ulong epoch; /* counts the launches on devices */
    atomic_bool queued; /* a device may have work that nothing has waited for */
};
extern struct runtime runtime;

/* Set while a thread does the runtime's work, and for good in drivers' threads. Interposed
 * functions then keep out of the way. */
extern PER_THREAD bool in_runtime;
extern PER_THREAD bool in_platform; /* hetmap's OpenCL platform, which does take faults */

/* Guards devices, residences and the policy. While it is held, the thread takes none of the
 * program's signals, cannot be cancelled, and must not touch protected pages. Keeps errno
 * and the floating-point flags, and nothing traps. */
void runtime_lock(void);
void runtime_unlock(void);

/* A detached thread of the runtime's own, with all signals blocked. */
bool runtime_spawn(void *(*run)(void *), void *argument);

/* Saves what the run has found. Only the first call does anything. */
void runtime_stop(void);

/* Monotonic, and does not wait for devices as the program's clocks do. */
double clock_seconds(void);

/* Stops the program at once; its exit handlers might wait for data that is gone. */
_Noreturn void runtime_die(const char *format, ...) PRINTF_LIKE(1);
