/* What the kernel says of memory that the runtime did not allocate. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

struct range {
    char *low, *high;
};

static inline bool ranges_overlap(struct range a, struct range b)
{
    return a.low < b.high && b.low < a.high;
}

bool mapping_exists(const void *address);
/* Whether all of a range can be read, and written if need be, without a signal. */
bool mapping_covers(struct range range, bool writes);
/* All that is mapped, without a gap, of the file that `address` lies in. */
bool mapping_of_file(const void *address, struct range *range);
/* After the program's own mmap; and whether one that it made may end just there. */
void mapping_note(const void *start, size_t bytes);
bool mapping_may_end_at(const void *address);
