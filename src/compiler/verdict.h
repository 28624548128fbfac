/* The verdict on each of a file's worksharing loops. */
#pragma once
#include "compiler/lower.h"
#include "compiler/spread.h"

struct verdict {
    struct unit *unit;
    struct worksharing loop;
    const char *name;     /* "file.c:28" */
    const char *function; /* around it, or NULL */

    /* All three are set, or the refusal is. A loop that waits for the link has only a kernel, and
     * only its captures and results mean anything. */
    struct kernel *kernel;
    struct nest *nest;
    struct spread *spread;
    struct refusal refusal;
    const struct verdict *farm; /* the loop over jobs whose specialised section it is, or NULL */
};
typedef VEC(struct verdict *) verdicts;

/* In the order of the source, and not judged yet. */
verdicts verdicts_list(struct unit *unit);
void verdict_reach(struct program *program, struct verdict *verdict);
/* Only the first step of that, which is enough to tell whether the loop waits. */
void verdict_lower(struct program *program, struct verdict *verdict);

/* farm.c */
/* Whether it is a loop whose iterations one team shares, and so could be a farm's jobs. */
bool farm_may_hold(const struct site *site);
/* Among one file's loops, once all are judged. */
void farms_find(verdicts judged);

/* common_sum.c */
/* The name of something that it reduces into, and that another thread which runs the loop at the
 * same time might too; or NULL. gcc would combine their sums, where a stub overwrites
 * the variable. */
const char *verdict_common_sum(const struct verdict *loop);
