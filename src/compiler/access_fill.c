/* Proving that an iteration overwrites the whole of an array before it reads any of it. */
#include "compiler/pointers.h"
#include "compiler/tracing.h"

/* The outermost of the inner loops around a write, if they take it over every byte of its array. */
static const struct loop *filler_of(const struct walk *w, struct value at, long bytes)
{
    const struct loop *filler = NULL;
    long start, low, high, stride, step;
    if (w->jumped || w->likelihood < 1 || at.assumed.count ||
        poly_uses(at.poly, w->nest->loops.items[0]->counter) ||
        !poly_is_constant(poly_coefficient(w->arena, at.poly, NULL), &start))
        return NULL;
    for (const struct loop *loop = w->loop; loop->parent; loop = (filler = loop)->parent) {
        if (!loop_runs_to_its_end(loop) || !poly_is_constant(loop->low, &low) ||
            !poly_is_constant(loop->high, &high) || !poly_is_constant(loop->stride, &stride) ||
            !poly_is_constant(poly_coefficient(w->arena, at.poly, loop->counter), &step) ||
            stride != 1 || step != bytes || high < low || high - low >= at.root->type->size)
            return NULL;
        start += step * low;
        bytes *= high - low + 1;
    }
    return start == 0 && bytes == at.root->type->size ? filler : NULL;
}

static void require_filled(struct walk *w, const struct var *var, struct place place)
{
    const struct loop *filler = w->fillings[var->id].loop;
    if (!filler || loop_within(w->loop, filler))
        deny(w->arena, w->refusal, place,
             "may read the threadprivate '%s', which other code sets, without first overwriting "
             "all of it",
             var->name);
}

void check_filling(struct walk *w, const struct expr *lvalue, struct value at, bool writes)
{
    struct objects objects = lvalue_objects(lvalue);
    vec_each (var, w->kernel->objects) {
        struct filling *filling = &w->fillings[var->id];
        if (!var->must_fill || !objects_has(&objects, var->object))
            continue;
        filling->begun |= writes;
        if (!writes)
            require_filled(w, var, lvalue->place);
        else if (!filling->loop && at.root == var)
            filling->loop = filler_of(w, at, lvalue->type->size);
    }
}

/* Before the first write, lowering has looked through the branch itself. */
void check_filling_at_dormant(struct walk *w, struct place place)
{
    vec_each (var, w->kernel->objects)
        if (w->fillings[var->id].begun)
            require_filled(w, var, place);
}
