/* Reading an inner loop's header as a count from one bound to another. */
#include "compiler/tracing.h"

#include <limits.h>

enum { MOST_STRIDE = 1 << 30 }; /* more may be a negative number in unsigned clothes */

/* The variable that one side of a comparison is, perhaps widened. */
static struct var *compared_var(struct expr *side)
{
    struct expr *inner = side->kind == EXPR_CAST ? side->a : side;
    bool plain = inner->kind == EXPR_VAR && inner->type->kind == TYPE_INT &&
                 inner->type->size >= 4 && side->type->kind == TYPE_INT &&
                 side->type->size >= inner->type->size;
    return plain && inner->var->kind == VAR_LOCAL && inner->var->object < 0 ? inner->var : NULL;
}

/* What `step` adds to `var`, or subtracts if it sets `*subtracts`; NULL unless that is all it does
 * to it. */
static struct expr *stride_of(struct walk *w, struct expr *step, struct var *var, bool *subtracts)
{
    if (step->kind == EXPR_BINARY && step->op == OP_COMMA) {
        vars left = { 0 }, right = { 0 };
        expr_assigned(w->arena, step->a, &left);
        expr_assigned(w->arena, step->b, &right);
        if (vars_contain(&left, var) == vars_contain(&right, var))
            return NULL;
        return stride_of(w, vars_contain(&left, var) ? step->a : step->b, var, subtracts);
    }
    if (step->kind != EXPR_ASSIGN || !expr_is_var(step->a, var))
        return NULL;
    struct expr *sum = step->op == OP_NONE ? step->b : step;
    *subtracts = sum->op == OP_SUB;
    bool plain = (sum == step || sum->kind == EXPR_BINARY) && (*subtracts || sum->op == OP_ADD);
    return plain && expr_is_var(sum->a, var) ? sum->b : NULL;
}

/* Tries to read `var test bound` as the loop's count. `entry` holds the values before the loop. */
static bool read_count(struct walk *w, struct loop *loop, struct expr *side, enum op test,
                       struct expr *bound, const struct value *entry)
{
    struct var *var = compared_var(side);
    bool subtracts = false;
    struct expr *step =
        var && loop->stmt->step ? stride_of(w, loop->stmt->step, var, &subtracts) : NULL;
    vars changed = { 0 };
    stmt_assigned(w->arena, loop->stmt->body, &changed);
    expr_assigned(w->arena, loop->stmt->expr, &changed);
    if (!step || vars_contain(&changed, var))
        return false;

    bool exact_end = test == OP_NE;
    if (exact_end)
        test = subtracts ? OP_GT : OP_LT;
    bool down = test == OP_GT || test == OP_GE;
    struct value stride = evaluate_quietly(w, step);
    stride.poly =
        poly_add(w->arena, poly_constant(w->arena, 0), subtracts == down ? 1 : -1, stride.poly);
    stride = assuming(w, stride, 1, exact_end ? 1 : MOST_STRIDE);
    struct value start = ordered(w, entry[var->id], side->type);
    struct value end = ordered(w, evaluate_quietly(w, bound), side->type);
    end.poly = poly_plus(w->arena, end.poly, test == OP_LT ? -1 : test == OP_GT ? 1 : 0);
    /* Stepping down past zero would wrap instead of ending the loop. */
    struct value past = known(poly_constant(w->arena, 0));
    if (exact_end) /* ... and so would starting beyond the end */
        past = assuming(w,
                        known(down ? poly_add(w->arena, start.poly, -1, end.poly)
                                   : poly_add(w->arena, end.poly, -1, start.poly)),
                        -1, LONG_MAX);
    else if (down && (!side->type->is_signed || !var->type->is_signed))
        past = assuming(w, known(poly_add(w->arena, end.poly, -1, stride.poly)), 0, LONG_MAX);
    else if (!down && !var->type->is_signed &&
             var->type->size < 8) /* ... or stepping past the top */
        past =
            assuming(w, known(poly_add(w->arena, end.poly, 1, stride.poly)), -LONG_MAX, UINT_MAX);
    if (!stride.poly || !start.poly || !end.poly || !past.poly || poly_has_counters(stride.poly))
        return false;

    const struct value used[] = { stride, start, end, past };
    for (size_t i = 0; i < COUNT_OF(used); i++)
        rely_on(w, used[i]);
    loop->counter =
        new_symbol(w, (struct symbol){ .kind = SYMBOL_COUNTER, .name = var->name, .loop = loop });
    loop->low = down ? end.poly : start.poly;
    loop->high = down ? start.poly : end.poly;
    loop->stride = stride.poly;
    loop->downward = down;
    loop->var = var;
    loop->test = test;
    loop->bound = bound;
    return true;
}

bool read_test(struct walk *w, struct loop *loop, struct expr *test, const struct value *entry)
{
    if (test->kind != EXPR_BINARY)
        return false;
    if (test->op == OP_AND) {
        bool counted = read_test(w, loop, test->a, entry) || read_test(w, loop, test->b, entry);
        loop->bound = NULL;
        return counted;
    }
    static const enum op mirrored[] = {
        [OP_LT] = OP_GT, [OP_LE] = OP_GE, [OP_GT] = OP_LT, [OP_GE] = OP_LE, [OP_NE] = OP_NE
    };
    return operator_compares(test->op) && test->op != OP_EQ &&
           (read_count(w, loop, test->a, test->op, test->b, entry) ||
            read_count(w, loop, test->b, mirrored[test->op], test->a, entry));
}
