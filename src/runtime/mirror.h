/* Copying around a launch the memory that cannot be protected: stacks, small objects and mappings.
 *
 * A mirror keeps a snapshot of what the device has. So unchanged input is not sent again, and only
 * the bytes that a kernel changed are written back, which leaves their neighbours alone. All of
 * this needs the lock. */
#pragma once
#include "device/device.h"
#include "runtime/region.h"

struct mirror {
    char *low, *high; /* on the host */
    struct buffer *buffer;
    size_t offset; /* of `low` in the buffer */
    size_t capacity;
    char *snapshot;
    int place;
    uint64_t contents; /* a hash of where its pieces lie */
    bool current;      /* for those, the snapshot is what the device has */
    bool held;         /* a tandem has yet to collect from it */
    unsigned long launch;
};

/* Sets a mirror for each region without a block; regions that overlap share one. */
bool mirrors_send(const struct region *regions, int count, int place, struct mirror **mirrors,
                  struct error *error);
/* After a launch: writes what it changed in a piece to the host. Allocates nothing. */
void mirror_collect(struct mirror *mirror, struct piece piece);
/* The same in two steps. This is what the device has for a written piece. The caller frees it. */
char *mirror_fetch(const struct mirror *mirror, struct piece piece);
/* Takes `fetched` as the device's state, and if `to_host` writes what changed to the host. */
void mirror_accept(struct mirror *mirror, struct piece piece, const char *fetched, bool to_host);
