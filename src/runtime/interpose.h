/* Defining libc's functions in its stead, and calling the ones that they hide. */
#pragma once
#include "runtime/runtime.h"

#include <pthread.h>

struct next_symbol {
    const char *name;
    void *_Atomic address;
};

/* For what AddressSanitizer calls before its own checks can run. */
#define EARLY __attribute__((no_sanitize("address")))

void *next_symbol_find(struct next_symbol *symbol);

/* The definition of `function` that follows the runtime's. All are looked up at start, since
 * dlsym is not safe in a signal handler; only calls before that look one up for themselves. */
#define NEXT(function)                                                                             \
    ({                                                                                             \
        static struct next_symbol symbol_                                                          \
            __attribute__((section("hetmap_next"), aligned(8))) = { .name = #function };           \
        void *address_ = atomic_load_explicit(&symbol_.address, memory_order_relaxed);             \
        (__typeof__(function) *)(address_ ? address_ : next_symbol_find(&symbol_));                \
    })

void interpose_resolve(void);

/* pthread_create, for a thread that is `in_runtime` for life. */
int thread_create_own(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                      void *argument);
