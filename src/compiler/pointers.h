/* What each pointer may point to, and so what each expression reads and writes. */
#pragma once
#include "compiler/tree.h"

struct effects {
    struct objects reads, writes;
};

/* Numbers the kernel's objects, and sets `points_to`, callees' effects and roots' flags. */
bool pointers_analyse(struct kernel *kernel, struct refusal *refusal);

/* A part of it: moves the largest private objects to scratch memory, until the rest fit. */
bool scratch_assign(struct kernel *kernel, struct refusal *refusal);

/* These need pointers_analyse first. */
/* Replaces each statement that is the only call of a function with loops by that
 * function's body. */
void calls_inline(struct kernel *kernel);
struct objects pointer_targets(const struct expr *pointer);
struct objects lvalue_objects(const struct expr *lvalue);
/* The roots from which the pointers stored in an aggregate, or in a part of one, may have come. */
struct objects pointer_origins(const struct kernel *kernel, const struct expr *aggregate);
/* Whether the objects lie in a thread's own memory, rather than in the device's. */
bool objects_private(const struct kernel *kernel, const struct objects *objects);
struct effects expr_effects(struct expr *expr);
struct effects stmt_effects(struct stmt *stmt);
bool effects_write(const struct effects *effects);
