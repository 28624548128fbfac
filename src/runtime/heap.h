/* The allocator that the runtime puts in front of glibc's, to know where each object ends.
 *
 * It serves every large request, and the small ones of code that hetmap built. Those of libc,
 * libgomp and drivers go to glibc, as does everything in a run that cannot use a device. */
#pragma once
#include "runtime/span.h"

/* False if another allocator comes first, as under a sanitizer, or the range cannot be had. */
bool heap_start(void);
/* Serves small requests from the code in [start, end) too. */
void heap_adopt_code(uintptr_t start, uintptr_t end);

static inline bool heap_owns(const void *address)
{
    return (uintptr_t)address - (uintptr_t)heap_range.start <
           atomic_load_explicit(&heap_range.bytes, memory_order_relaxed);
}

/* For addresses that the heap owns. The first finds a block from anywhere in its span. */
struct block *heap_block_near(const void *address);
bool heap_object_at(const void *pointer, struct object *object);

/* For fork. */
void heap_lock_all(void);
void heap_unlock_all(void);

/* Whether the program's malloc is the runtime's, rather than its own or a tool's. */
bool heap_is_reached(void);
