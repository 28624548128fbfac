/* Loading a library when it is first needed. */
#pragma once
#include "base/error.h"

struct import {
    const char *name;
    void *slot; /* the address of a function pointer */
};

/* Opens the first of `paths` (which ends in NULL) that loads, and fills every slot. Returns its
 * handle, or NULL. */
void *library_load(const char *const *paths, const struct import *imports, size_t count,
                   struct error *error);
bool library_is_loaded(const char *name);
/* Whether the program, or a library that it is linked with, defines it. */
bool program_has_symbol(const char *name);
