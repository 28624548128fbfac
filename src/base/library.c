/* dlopen and dlsym. */
#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

void *library_load(const char *const *paths, const struct import *imports, size_t count,
                   struct error *error)
{
    void *library = NULL;
    for (const char *const *path = paths; *path && !library; path++) {
        library = dlopen(*path, RTLD_LAZY | RTLD_LOCAL);
        if (!library && path == paths)
            fail(error, "%s", dlerror());
    }
    for (size_t i = 0; library && i < count; i++) {
        void *symbol = dlsym(library, imports[i].name);
        if (!symbol) {
            fail(error, "%s is too old: it lacks %s", paths[0], imports[i].name);
            return NULL;
        }
        memcpy(imports[i].slot, (const void *)&symbol, sizeof symbol);
    }
    return library;
}

bool library_is_loaded(const char *name)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    return library && dlclose(library) == 0;
}

bool program_has_symbol(const char *name)
{
    bool found = dlsym(RTLD_DEFAULT, name);
    dlerror(); /* or the program would find our message there */
    return found;
}
