/* The memory that one root of a launch reaches. */
#pragma once
#include "runtime/block.h"
#include "runtime/mapping.h"

struct piece {
    char *low, *high;
    struct block *block; /* that it lies in, and that has to come home before it is copied */
};
typedef VEC(struct piece) pieces;

/* It is empty if low == high. */
struct region {
    char *low, *high;
    char *origin;        /* the address that the kernel's pointer stands for */
    struct block *block; /* if it can stay on a device; else it is copied around the launch */
    pieces pieces;       /* if there are any, nothing between them may be touched */
    bool writes;
    bool guessed; /* its object's ends are not known, so it may hold other things too */
    bool foreign; /* in memory that the runtime knows nothing of, which may not all be there */
};

/* Sets all but `origin` and `writes`. `wanted` is the footprint, or NULL. Needs the lock. */
bool region_locate(const struct hm_rt_pointer *given, const struct range *wanted,
                   struct region *region);
size_t region_bytes(const struct region *region);

/* For a region that is copied: its pieces, or all of it as one. */
static inline int region_piece_count(const struct region *region)
{
    return region->block || region->low == region->high ? 0 : MAX(region->pieces.count, 1);
}

static inline struct piece region_piece(const struct region *region, int index)
{
    return region->pieces.count ? region->pieces.items[index]
                                : (struct piece){ .low = region->low, .high = region->high };
}

/* Offsets into a region's block. */
static inline size_t region_start(const struct region *region)
{
    return (size_t)(region->low - region->block->start);
}

static inline size_t region_end(const struct region *region)
{
    return (size_t)(region->high - region->block->start);
}
