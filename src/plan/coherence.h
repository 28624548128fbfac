/* Where data is valid, and how using it changes that. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* A place is a memory and the processor beside it. */
enum { HOST = 0, MOST_PLACES = 8 };

/* A bit for each place that holds a valid copy. Never empty. */
typedef uint64_t copies;

static inline copies copies_only(int place)
{
    return (copies)1 << place;
}

static inline bool copies_has(copies valid, int place)
{
    return valid >> place & 1;
}

static inline bool copies_are_several(copies valid)
{
    return valid & (valid - 1);
}

/* Reading adds a copy; writing leaves just one. */
static inline copies copies_after(copies valid, int place, bool writes)
{
    return writes ? copies_only(place) : valid | copies_only(place);
}

/* The copy to fetch from: the host's if it is valid. */
static inline int copies_source(copies valid)
{
    return __builtin_ctzll(valid);
}
