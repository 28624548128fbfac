/* Which private variables an iteration may read before it has given them a value. */
#pragma once
#include "compiler/tree.h"

/* Each array is indexed by a variable's id. */
struct flow {
    const struct expr **unset_read; /* a read of a part that may not be set yet, or NULL */
    const struct expr **blind_read; /* a read that no write, of any part, surely comes before */
    /* The same, leaving out those that a test guards in an inner loop, whose earlier trips may
     * write. */
    const struct expr **bare_read;
    bool *always_set; /* wholly, by the end of the iteration */
};

/* Follows the kernel's body. The iterations of `lanes` run in different threads, so what they
 * assign is forgotten wherever one of them begins or ends. */
struct flow flow_follow(const struct kernel *kernel, stmts lanes);
