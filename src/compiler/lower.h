/* From libclang's cursors to the tree. */
#pragma once
#include "compiler/directive.h"
#include "compiler/header.h"

/* A worksharing loop, as found in the file. */
struct site {
    struct directive *directive;
    CXCursor function, statement; /* null if the parser lost them */
    struct header header;         /* set by lower_loop */
    long step;                    /* set by lower_loop; 0 unless constant */
    strings layout_checks;        /* set by lower_loop: conditions for gcc to confirm */
};

/* The kernel of a combined `parallel for`, or NULL with the reason. Its values may name the
 * stub's variables hm_rt_first and hm_rt_step_by. `directives` are all those of the file. */
typedef VEC(struct directive *) directives;
struct kernel *lower_loop(const struct parse *parse, directives all, struct site *site,
                          struct refusal *refusal);
