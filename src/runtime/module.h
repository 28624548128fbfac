/* The executable and libraries that are loaded. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct segment {
    char *start, *end;
    uintptr_t module_start, module_end;
    bool in_program; /* rather than in a library */
};

/* The loaded segment that holds `address`, or ends there. */
bool segment_find(const void *address, struct segment *segment);
