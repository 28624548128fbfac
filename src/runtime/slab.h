/* Small allocations, in slabs of equal slots, so that any pointer into one finds its ends. */
#pragma once
#include "runtime/span.h"

/* Allocations from this size get pages of their own; the waste is then at most a half. */
enum { LARGE_BYTES = 32 << 10 };

void slabs_start(void);
/* `bytes` is below LARGE_BYTES, and `alignment` a power of two up to a page. NULL if memory is
 * exhausted. */
void *slab_allocate(size_t bytes, size_t alignment);
void slab_free(const struct span *slab, void *slot);
size_t slab_usable_bytes(const struct span *slab);
struct object slab_object(const struct span *slab, const char *pointer);
/* For fork. */
void slabs_lock(void);
void slabs_unlock(void);
