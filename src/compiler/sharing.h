/* Whether a loop's result is the same however its iterations are dealt out to threads.
 *
 * A host runs a few long stretches of iterations, a device very many short ones. So nothing may
 * pass from one iteration to the next through a shared, private or reduction variable. */
#pragma once
#include "compiler/tree.h"

/* Turns shared numbers that are written, or whose address is taken, into roots. Comes first. */
bool sharing_prepare(struct kernel *kernel, struct refusal *refusal);
/* These need pointers_analyse. */
bool sharing_check(struct kernel *kernel, struct refusal *refusal);
bool reductions_check(const struct kernel *kernel, struct refusal *refusal);
