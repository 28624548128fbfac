/* The heap's address space: one reserved range, dealt out as spans of whole
 * granules. Thread-safe. */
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
            int rank, used;      /* the first is its size class */
            atomic_bool managed; /* the program has changed some of its pages */
            void *freed;         /* a list of slots */
            char *fresh;         /* the first slot that has never been used */
        };
    };
};

extern struct heap_range {
    char *start;
    atomic_size_t bytes;
} heap_range;

bool addresses_are_unlimited(void);
/* False if the process has a limit that the range would use up. */
bool spans_reserve(void);
/* Gives back the part of the range that has never been used. */
void spans_stop_growing(void);
/* NULL if memory is exhausted. */
struct span *span_allocate(size_t bytes, enum span_kind kind);
/* Puts plain, zeroed memory in the place of whatever the program has made of the span's pages. */
bool span_renew(const struct span *span);
void span_free(struct span *span);
/* The span in use that holds an address of the range, or NULL. Safe in a signal handler. */
struct span *span_at(const void *address);

void span_link(struct span **list, struct span *span);
void span_unlink(struct span **list, struct span *span);
/* For fork. */
void spans_lock(void);
void spans_unlock(void);
