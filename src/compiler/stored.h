/* Pointers stored in data.
 *
 * In memory a pointer keeps its host value. Each place where one is read belongs to a *reached*
 * root, whose memory the runtime finds by following the kernel's leads, and lays out on the device
 * as it is on the host. So reading a pointer adds a constant, and storing one takes it away. */
#pragma once
#include "compiler/tree.h"

/* The pointers of one kind in a root, and the root that they lead to. */
struct link {
    struct var *holder;        /* NULL for private memory */
    const struct field *field; /* NULL for those that are reached as elements */
    struct type *type;
    struct var *root;
};

/* The pointer analysis sets the first three members. */
struct stored {
    struct kernel *kernel;
    struct refusal *refusal;
    struct objects copied; /* roots from which the kernel copies pointers into shared memory */
    VEC(struct link) links;
};

/* Gives each read of a pointer its root. True if the analysis has to start again. */
bool stored_find_roots(struct stored *s);
/* Gives each store of a pointer its root, and the kernel its leads. */
bool stored_finish(struct stored *s);
