/* From libclang's cursors to the tree. */
#pragma once
#include "compiler/header.h"
#include "compiler/unit.h"

/* A worksharing loop. lower_loop sets all but the site. */
struct worksharing {
    const struct site *site;
    struct header header;
    long step;             /* 0 unless constant */
    strings layout_checks; /* conditions for gcc to confirm */
    strings wrap_tests;    /* conditions under which a counter may wrap around */
    bool waits;            /* for the link, as it needs other files */
};

/* An `omp for`, rather than a combined loop. */
static inline bool worksharing_is_in_team(const struct worksharing *loop)
{
    return starts_with(loop->site->directive->name, "for");
}

/* The kernel, or NULL with the reason. Its values may name the stub's variables hm_rt_first and
 * hm_rt_step_by. */
struct kernel *lower_loop(struct program *program, struct unit *unit, struct worksharing *loop,
                          struct refusal *refusal);
