/* Giving each thread a tile of iterations, in nests like a matrix product. Its cells go through
 * the inner loop together, so a value that a row or a column of them reads is fetched once. Each
 * cell does its own operations in their own order, so no result changes. */
#pragma once
#include "compiler/access.h"

/* A loop that all cells run together. */
struct sweep {
    struct stmt *loop;
    loops lanes;    /* within it */
    exprs elements; /* that it updates in every trip, and that stay in registers meanwhile */
};

struct tile {
    VEC(struct sweep) sweeps;
};

struct spread;
/* NULL unless the kernel has two axes, and a loop whose reads repeat along each. */
struct tile *tile_choose(const struct kernel *kernel, const struct nest *nest,
                         const struct spread *spread);
