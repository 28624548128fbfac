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
/* Finds how each carried number can be put together from its thread's iterations. */
bool partials_settle(struct kernel *kernel, struct refusal *refusal);
/* Makes the updates of reduced and partial arrays atomic. */
bool arrays_fold(struct kernel *kernel, struct refusal *refusal);

/* Whether all that `code` does with `var` is to fold other values into it by the operation. */
bool reduction_fits(const struct kernel *kernel, struct stmt *code, const struct var *var,
                    int operation);
struct expr *reduction_identity(struct arena *arena, struct type *type, int operation);
/* Of HM_RT_SUM to HM_RT_OR. */
enum op reduction_operator(int operation);
