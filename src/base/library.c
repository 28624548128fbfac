/* dlopen and dlsym. A library, once loaded, stays. */
#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

bool library_load(const char *const *paths, const struct import *imports, size_t count,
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
        if (!symbol)
            return fail(error, "%s is too old: it lacks %s", paths[0], imports[i].name);
        memcpy(imports[i].slot, (const void *)&symbol, sizeof symbol);
    }
    return library != NULL;
}

bool program_has_symbol(const char *name)
{
    bool found = dlsym(RTLD_DEFAULT, name);
    dlerror(); /* or the program would find our message there */
    return found;
}
