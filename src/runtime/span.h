/* The heap's address space: one reserved range, dealt out as spans of whole granules. Thread-safe.
 */
#pragma once
#include "runtime/block.h"

enum { GRANULE_BYTES = 16 << 10 };

enum span_kind { SPAN_UNUSED, SPAN_FREE, SPAN_SLAB, SPAN_LARGE };

struct span {
    char *base;
    size_t bytes;
    _Atomic enum span_kind kind;
    bool dirty;                   /* may hold old bytes rather than zeroes */
    struct span *previous, *next; /* among free spans, or a class's slabs with room */
    union {
        struct block block;
        struct {
            int class, used;
            void *freed; /* a list of slots */
            char *fresh; /* the first slot that has never been used */
        };
    };
};

extern struct heap_range {
    char *start;
    size_t bytes;
} heap_range;

bool spans_reserve(void);
/* NULL if memory is exhausted. */
struct span *span_allocate(size_t bytes, enum span_kind kind);
void span_free(struct span *span);
/* The span in use that holds an address of the range, or NULL. Safe in a signal handler. */
struct span *span_at(const void *address);

void span_link(struct span **list, struct span *span);
void span_unlink(struct span **list, struct span *span);
/* For fork. */
void spans_lock(void);
void spans_unlock(void);
