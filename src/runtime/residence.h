/* Keeping blocks on devices. A page that only devices hold is inaccessible, and one that the host
 * shares with them is read-only, so the host's next touch faults. All of this needs the lock.
 *
 * Ranges are byte offsets into the block, and are widened to whole pages. */
#pragma once
#include "device/device.h"
#include "runtime/block.h"

/* Room on either side of data on a device. On the host, reading just outside an array goes
 * unpunished, and programs do it. */
enum { MARGIN_BYTES = PAGE_BYTES };

/* Makes a range valid on a device and returns the block's buffer there, in which it follows the
 * margin; or NULL, with nothing lost. The block then stays until the next launch is prepared.
 * If `queued`, the host must not write to the range until the device has finished. */
struct buffer *residence_send(struct block *block, size_t start, size_t end, int place, bool queued,
                              struct error *error);
/* After a launch that may write the range has been queued. */
void residence_written(struct block *block, size_t start, size_t end, int place);
/* After that, queues the range's copy back. Its pages stay protected, so the host's touches still
 * show. False if its pages cannot be filled in that way. */
bool residence_land(struct block *block, size_t start, size_t end, int place);
/* Makes a range readable, or writable, on the host. */
void residence_fetch(struct block *block, size_t start, size_t end, bool writes);
static inline void residence_fetch_at(struct block *block, const char *low, const char *high,
                                      bool writes)
{
    residence_fetch(block, (size_t)(low - block->start), (size_t)(high - block->start), writes);
}
/* Brings home as much of a range as `place` would have to get from another device. */
void residence_relay(struct block *block, size_t start, size_t end, int place);
/* Like residence_fetch, for a touch that the policy did not plan. Each further call
 * fetches more. */
void residence_touch(struct block *block, size_t start, size_t end, bool writes);

/* For a declared block, before the host uses just this range. Unless it reads, it writes all
 * of it. */
void residence_use(struct block *block, size_t start, size_t end, bool reads, bool writes);

/* For a record. After a launch, a block is protected so that the host's touches show even if no
 * device has it; before the next, that is lifted. Both give the block's number in the record. */
int *residence_unwatch(struct block *block);
int residence_watch(struct block *block, size_t start, size_t end, bool writes);

/* Around several launches that each use a share of the range, with the lock held throughout. It is
 * protected once for them all, since each change interrupts every running thread. */
void residence_seal(struct block *block, size_t start, size_t end, int place, bool writes);
void residence_unseal(struct block *block);

/* How many bytes of a range are not valid in `place`, by the place that they would come from. */
void residence_missing(const struct block *block, size_t start, size_t end, int place,
                       size_t bytes_from[MOST_PLACES]);
/* Whether it is large, and the host has never used its middle. Such pages need no sending. */
bool residence_seems_blank(const struct block *block);
bool residence_has_buffer(const struct block *block, int place);

/* Takes a block off all devices, with its contents or without. */
void residence_evict(struct block *block);
void residence_discard(struct block *block);
void residences_evict_all(void);

/* Begins preparing a launch: blocks sent from now on are safe from eviction. */
void residences_begin_launch(void);
/* Device memory, if need be at the expense of the blocks that were used longest ago. */
struct buffer *residences_allocate(int place, size_t bytes, struct error *error);
