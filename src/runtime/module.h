/* The executable and libraries that are loaded. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct segment {
    char *start, *end;
    uintptr_t module_start, module_end;
    const char *module; /* its file */
    bool in_program;    /* rather than in a library */
};

/* Whether the dynamic loader is among this thread's callers, as it is for a library's constructor.
 * It then holds a lock that drivers need. Slow, and may load a library itself. */
bool loader_is_calling(void);

/* The loaded segment that holds `address`, or ends there. */
bool segment_find(const void *address, struct segment *segment);
