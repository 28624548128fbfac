/* What the code around a loop does with a variable of which each host thread has its own.
 *
 * A scalar is followed exactly. An aggregate counts as set by a write to any part of it, so one
 * passes for scratch only if every loop writes to it before reading, and no other code names it. */
#pragma once
#include "compiler/unit.h"

enum role {
    ROLE_SCRATCH, /* nothing flows into an iteration or out of the loop */
    ROLE_UNSURE,  /* the same, unless a function that only the link will see reads it */
    ROLE_INPUT,   /* the loop does not assign it by name */
    ROLE_CARRIED,
};

/* For a variable that is private to the region around an `omp for`, or to its function. */
enum role usage_in_region(struct program *program, struct unit *unit, const struct site *loop,
                          CXCursor variable);
/* For a threadprivate one, in a whole program. */
bool usage_is_scratch(struct program *program, struct unit *unit, CXCursor variable);
/* The same, where other code sets it: whether the loop begins by writing to it, and nothing else
 * reads it. */
bool usage_is_left_to(struct program *program, struct unit *home, const struct site *loop,
                      CXCursor variable);
/* Whether code assigns the variable or a part of it, by name. */
bool usage_assigns(struct unit *unit, CXCursor code, CXCursor variable);
