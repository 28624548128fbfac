/* Finding hidden definitions, and keeping drivers from acting as if they were the program. */
#include "runtime/interpose.h"

#include <dlfcn.h>
#include <stdlib.h>

extern struct next_symbol __start_hetmap_next[] __attribute__((visibility("hidden")));
extern struct next_symbol __stop_hetmap_next[] __attribute__((visibility("hidden")));

void *next_symbol_find(struct next_symbol *symbol)
{
    void *address = dlsym(RTLD_NEXT, symbol->name);
    if (!address) /* the runtime was loaded after libc, whose definition is then the first */
        address = dlsym(RTLD_DEFAULT, symbol->name);
    atomic_store(&symbol->address, address);
    return address;
}

void interpose_resolve(void)
{
    for (struct next_symbol *symbol = __start_hetmap_next; symbol < __stop_hetmap_next; symbol++)
        next_symbol_find(symbol);
}

struct start {
    void *(*run)(void *);
    void *argument;
};

static void *run_in_runtime(void *data)
{
    struct start start = *(struct start *)data;
    in_runtime = true;
    free(data);
    return start.run(start.argument);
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

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    if (in_runtime && run != run_in_runtime && runtime.tracks)
        return thread_create_own(thread, attributes, run, argument);
    return NEXT(pthread_create)(thread, attributes, run, argument);
}

/* A driver's exit handler would shut its device before the program's earlier handlers have read
 * their data from it. The kernel cleans up after drivers well enough. */
int __cxa_atexit(void (*handler)(void *), void *argument, void *module);
EXPORT int __cxa_atexit(void (*handler)(void *), void *argument, void *module)
{
    return in_runtime ? 0 : NEXT(__cxa_atexit)(handler, argument, module);
}
