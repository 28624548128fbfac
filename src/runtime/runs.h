/* Where each byte of a block is valid, as runs of equal state. */
#pragma once
#include "plan/coherence.h"

#include <stddef.h>

struct run {
    size_t start, end;
    copies valid;
};

/* In order, without gaps; neighbours differ. */
struct runs {
    struct run *items;
    int count, capacity;
};

void runs_start(struct runs *runs, size_t bytes, copies valid);
void runs_free(struct runs *runs);
/* The run that holds `offset`. */
struct run runs_at(const struct runs *runs, size_t offset);
/* The same, cut to [offset, end). */
struct run runs_piece(const struct runs *runs, size_t offset, size_t end);
/* The stretch must lie within one run. */
void runs_set(struct runs *runs, struct run stretch);
