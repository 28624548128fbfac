/* Turning tests into conditions, which narrow the iterations that reach an access. */
#include "compiler/tracing.h"

#include <limits.h>

/* Each scope repeats its chain in the host code. Leaving a condition out only widens footprints. */
enum { MOST_CONDITIONS = 24 };
/* The difference of two numbers within this limit cannot overflow. */
static const long MOST_COMPARED = 1L << 61;

/* Adds that `scale * difference` is at least `least`. */
static const struct condition *with_margin(struct walk *w, const struct condition *earlier,
                                           struct value difference, long scale, long least)
{
    const struct poly *margin =
        poly_add(w->arena, poly_constant(w->arena, -least), scale, difference.poly);
    int depth = earlier ? earlier->depth + 1 : 1;
    if (!margin || depth > MOST_CONDITIONS)
        return earlier;
    return NEW(w->arena, struct condition, .margin = margin, .assumed = difference.assumed,
               .loop = w->loop, .earlier = earlier, .depth = depth);
}

/* Adds `difference op 0`. */
static const struct condition *with_sign(struct walk *w, const struct condition *chain,
                                         struct value difference, enum op op)
{
    if (op == OP_NE) { /* which helps where zero is at one end of its range */
        chain = with_margin(w, chain, assuming(w, difference, 0, LONG_MAX), 1, 1);
        return with_margin(w, chain, assuming(w, difference, -LONG_MAX, 0), -1, 1);
    }
    if (op == OP_GT || op == OP_GE || op == OP_EQ)
        chain = with_margin(w, chain, difference, 1, op == OP_GT);
    if (op == OP_LT || op == OP_LE || op == OP_EQ)
        chain = with_margin(w, chain, difference, -1, op == OP_LT);
    return chain;
}

static struct value compared(struct walk *w, struct expr *side)
{
    const struct type *type = side->type;
    if (!type_is_integer(type))
        return unknown;
    struct value value = evaluate_quietly(w, side);
    return type->size < 8 ? value
                          : assuming(w, value, type->is_signed ? -MOST_COMPARED : 0, MOST_COMPARED);
}

static const struct condition *with_test(struct walk *w, const struct condition *chain,
                                         struct expr *test, bool outcome)
{
    static const enum op opposite[] = { [OP_LT] = OP_GE, [OP_LE] = OP_GT, [OP_GT] = OP_LE,
                                        [OP_GE] = OP_LT, [OP_EQ] = OP_NE, [OP_NE] = OP_EQ };
    if (test->op == OP_NOT)
        return with_test(w, chain, test->a, !outcome);
    if (test->op == (outcome ? OP_AND : OP_OR))
        return with_test(w, with_test(w, chain, test->a, outcome), test->b, outcome);
    if (!operator_compares(test->op))
        return with_sign(w, chain, compared(w, test), outcome ? OP_NE : OP_EQ);
    struct value difference =
        arithmetic(w, OP_SUB, TYPE_OF_LONG, compared(w, test->a), compared(w, test->b));
    return with_sign(w, chain, difference, outcome ? test->op : opposite[test->op]);
}

const struct condition *condition_given(struct walk *w, struct expr *test, bool outcome)
{
    return w->quiet || !expr_is_pure(test) ? w->condition
                                           : with_test(w, w->condition, test, outcome);
}

bool condition_has_switch(const struct condition *chain, const struct condition *earlier)
{
    for (long margin; chain != earlier; chain = chain->earlier)
        if (poly_is_constant(chain->margin, &margin) ? margin < 0
                                                     : !poly_has_counters(chain->margin))
            return true;
    return false;
}

struct scope *current_scope(struct walk *w)
{
    vec_each (scope, w->nest->scopes)
        if (scope->loop == w->loop && scope->condition == w->condition)
            return scope;
    struct scope *scope = NEW(w->arena, struct scope, .loop = w->loop, .condition = w->condition);
    vec_push(w->arena, &w->nest->scopes, scope);
    return scope;
}
