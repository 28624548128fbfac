/* What the code around a loop does with a variable of which each host thread has its own.
 *
 * A scalar is followed exactly. An aggregate counts as set by any write to it, or by handing out
 * its address, so one passes for scratch only if nothing outside worksharing loops names it. */
#pragma once
#include "compiler/unit.h"

enum role {
    ROLE_SCRATCH, /* nothing flows into an iteration or out of the loop */
    ROLE_INPUT,   /* the loop does not assign it by name */
    ROLE_CARRIED,
};

/* For a variable that is private to the region around an `omp for`, or to its function. */
enum role usage_in_region(struct unit *unit, const struct site *loop, CXCursor variable);
/* For a threadprivate one, in a whole program. */
bool usage_is_scratch(struct program *program, struct unit *unit, CXCursor variable);
/* Whether code assigns the variable or a part of it, by name. */
bool usage_assigns(struct unit *unit, CXCursor code, CXCursor variable);
