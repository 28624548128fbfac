/* Finding hidden definitions, and keeping drivers from acting as if they were the program. */
#include "runtime/interpose.h"

#include "device/device.h"
#include "runtime/fault.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern struct next_symbol __start_hetmap_next[] __attribute__((visibility("hidden")));
extern struct next_symbol __stop_hetmap_next[] __attribute__((visibility("hidden")));

EARLY void *next_symbol_find(struct next_symbol *symbol)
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

/* A driver's exit handler would shut its device before the program's earlier handlers have read
 * their data from it. The kernel cleans up after drivers well enough. */
int __cxa_atexit(void (*handler)(void *), void *argument, void *module);
EXPORT int __cxa_atexit(void (*handler)(void *), void *argument, void *module)
{
    return in_runtime ? 0 : NEXT(__cxa_atexit)(handler, argument, module);
}

/* Drivers get their settings without the program, or its children, seeing them. Allocators call
 * this as they start, when looking libc's up would call them again. */
EXPORT EARLY char *getenv(const char *name)
{
    size_t length = strlen(name);
    for (char **entry = environ; entry && length > 0 && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    for (int i = 0; in_runtime && i < DRIVER_SETTINGS; i++)
        if (strcmp(name, driver_settings[i].name) == 0)
            return (char *)driver_settings[i].value;
    return NULL;
}

/* Unloading brings a library's statics home while it holds the loader's lock, which a driver may
 * need to run the kernels that are still queued. */
EXPORT int dlclose(void *library)
{
    if (!in_runtime && atomic_load(&runtime.queued))
        service_finish_devices();
    return NEXT(dlclose)(library);
}
