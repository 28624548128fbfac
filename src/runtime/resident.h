/* What the files behind residence.h share: the state of a block that a device has, or has had. */
#pragma once
#include "runtime/pages.h"
#include "runtime/residence.h"
#include "runtime/runs.h"

struct residence {
    struct block *block;
    struct residence *newer, *older;
    struct buffer *buffers[MOST_PLACES];
    struct runs runs;
    int pinned_by;  /* HOST if by none */
    bool pin_waits; /* until enough has moved to show that the block is used on both sides */
    size_t fetched_bytes, sent_bytes;
    size_t chunk_bytes;
    size_t used_bytes, touched_bytes; /* by the last launch, and by the host since */
    unsigned passes;                  /* times in a row that the host has touched it all */
    bool thorough;                    /* and so is expected to again */
    unsigned long launch;
    bool queues;  /* that launch's copies */
    int object;   /* its number in the record, or 0 */
    bool watched; /* between launches in a recorded run, or while it is sealed */
};

/* A watched run is protected as if a device had it. These bits beside its places say so. */
static const copies WATCH_WRITES = (copies)1 << MOST_PLACES, WATCH_READS = (copies)2 << MOST_PLACES;

/* And this one that the host's pages hold the device's bytes already, or will when it finishes. */
static const copies LANDED = (copies)4 << MOST_PLACES;

static inline size_t paged_bytes(const struct block *block)
{
    return round_up(block->bytes, PAGE_BYTES);
}

static inline size_t margin(const struct residence *r)
{
    return r->block->declared ? 0 : MARGIN_BYTES;
}

static inline size_t bytes_to_copy(const struct residence *r, size_t start, size_t end)
{
    return (r->block->declared ? MIN(end, r->block->bytes) : end) - start;
}

/* Keeps a block from eviction and readies it for protection; or NULL, with the reason. */
struct residence *resident_claim(struct block *block, struct error *error);
/* The protection that a run calls for; and giving pages one. */
enum access resident_access(const struct residence *r, copies valid);
void resident_allow(const struct residence *r, size_t start, size_t end, enum access access);
/* Sets where a stretch is valid. The second also changes the protection of a piece of one run. */
void resident_record(struct residence *r, struct run stretch);
void resident_change(struct residence *r, struct run piece, copies valid);
/* Whether the host can use a range as things are. */
bool resident_is_open(const struct residence *r, size_t start, size_t end, bool writes);
