/* Sharing a sparse row among a gang of neighbouring threads, so that they read it side by side.
 *
 * All of a gang run the code before the row's loop, each takes a trip in turn, and the first runs
 * the code after it. What the loop accumulates passes from member to member in the order of the
 * trips, so the result is that of one thread, bit for bit. */
#pragma once
#include "compiler/access.h"

/* A statement `var op= term`, split into a part that trips do at once and one that they do
 * in turn. */
struct relay {
    const struct stmt *stmt;
    struct var *var;
    exprs preparations;  /* assignments of the term's operands to temporaries */
    struct expr *update; /* the statement, with those in their place */
};

struct gang {
    struct stmt *before, *loop, *after;
    struct var *counter;
    VEC(struct relay) relays;
};

/* NULL unless the kernel is one loop along a row whose ends are read from memory. */
struct gang *gang_choose(struct kernel *kernel, const struct nest *nest);
