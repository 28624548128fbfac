/* What the host compiler's options mean for the C that a device must match. */
#pragma once
#include "compiler/source.h"

struct host {
    const char *obstacle;       /* why no loop of the file can leave the host, or NULL */
    strings parser_flags;       /* make libclang read the file as gcc does */
    const char *static_section; /* where large zeroed statics go, or NULL to leave them */
    const char *tuning;         /* the flags that decide how fast its code is */
    bool vectorises;            /* loops whose length is not a constant */
    bool fuses;                 /* multiply and add become one operation */
    bool common;                /* tentative definitions merge across files */
};

struct host host_describe(const struct source *source, strings flags);
