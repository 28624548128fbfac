/* Choosing the private objects that lie in a buffer rather than in a thread's own memory. */
#include "compiler/pointers.h"
#include "compiler/spread.h"

enum {
    /* A GPU reserves a thread's own memory for every thread it can hold: 4 GB at this size. */
    MOST_PRIVATE_BYTES = 16 << 10,
    /* Beyond this, too few threads fit for a device to gain. */
    MOST_SCRATCH_BYTES = 32 << 20,
    SCRATCH_ALIGNMENT = 128,
};

static bool is_parameter(const struct kernel *kernel, const struct var *var)
{
    vec_each (function, kernel->functions)
        if (vars_contain(&function->parameters, var))
            return true;
    return false;
}

static bool can_move(const struct kernel *kernel, const struct var *var)
{
    const struct private_var *entry = private_find(kernel, var);
    return type_is_aggregate(var->type) && !is_parameter(kernel, var) && !(entry && entry->last);
}

long scratch_bytes(const struct kernel *kernel, const struct spread *spread, bool pooled,
                   const struct var *end)
{
    long bytes = 0;
    vec_each (var, kernel->objects) {
        if (var == end)
            break;
        if (var->in_scratch && pooled == (spread && vars_contain(&spread->pooled, var)))
            bytes += (long)round_up((size_t)var->type->size, SCRATCH_ALIGNMENT);
    }
    return bytes;
}

bool scratch_assign(struct kernel *kernel, struct refusal *refusal)
{
    for (;;) {
        long bytes = 0;
        struct var *largest = NULL;
        vec_each (var, kernel->objects) {
            if (var->kind != VAR_LOCAL || var->in_scratch)
                continue;
            bytes += var->type->size;
            if (can_move(kernel, var) && (!largest || var->type->size > largest->type->size))
                largest = var;
        }
        if (bytes <= MOST_PRIVATE_BYTES)
            return true;
        if (!largest)
            return deny(kernel->arena, refusal, kernel->place,
                        "has more than %d KiB of lastprivate variables and structure arguments",
                        MOST_PRIVATE_BYTES >> 10);
        largest->in_scratch = true;
        kernel->has_scratch = true;
        if (scratch_bytes(kernel, NULL, false, NULL) > MOST_SCRATCH_BYTES)
            return deny(kernel->arena, refusal, largest->place,
                        "needs more than %d MiB of private arrays for each thread, with '%s'",
                        MOST_SCRATCH_BYTES >> 20, largest->name);
    }
}
