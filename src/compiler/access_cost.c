/* Counting the operations that the walk passes, weighted by how likely they are to run. */
#include "compiler/builtin.h"
#include "compiler/tracing.h"

enum { DIVISION_OPERATIONS = 6 };          /* against an addition */
static const double UNEXPECTED = 1.0 / 64; /* the chance that __builtin_expect is wrong */

static double operations_of(const struct expr *expr)
{
    if (expr->kind == EXPR_BUILTIN)
        return expr->builtin->cost;
    if (expr->op == OP_DIV || expr->op == OP_REM)
        return DIVISION_OPERATIONS;
    return expr->op != OP_NONE || expr->kind == EXPR_DEREF;
}

/* That becomes a multiplication and shifts. */
static bool divides_by_constant(const struct expr *expr)
{
    return (expr->op == OP_DIV || expr->op == OP_REM) && type_is_integer(expr->type) &&
           without_casts(expr->b)->kind == EXPR_INT;
}

static int kind_of(const struct expr *expr)
{
    const struct type *type = operator_compares(expr->op) ? expr->a->type : expr->type;
    if (operations_of(expr) > 1 && !divides_by_constant(expr))
        return HM_RT_SPECIAL;
    if (type->kind != TYPE_FLOAT)
        return HM_RT_INTEGER;
    return type->size == sizeof(double) ? HM_RT_DOUBLE : HM_RT_FLOAT;
}

void count_operation(struct walk *w, const struct expr *expr, struct value value)
{
    if (w->quiet)
        return;
    double operations = w->likelihood * operations_of(expr);
    w->loop->operations += operations;
    w->loop->calls_library |= expr->kind == EXPR_BUILTIN && expr->builtin->cost > 1;
    if (operations > 0 && expr->kind != EXPR_DEREF && !value.poly)
        w->loop->features[kind_of(expr)] += divides_by_constant(expr) ? operations / 2 : operations;
}

void count_branch(struct walk *w)
{
    if (!w->quiet)
        w->loop->features[HM_RT_BRANCH] += w->likelihood;
}

double chance_of(struct expr *test)
{
    test = without_casts(test);
    bool hinted = test->kind == EXPR_CALL && same(test->callee->name, "hm_rt_expect");
    const struct expr *hint = hinted ? without_casts(test->arguments.items[1]) : test;
    if (!hinted || hint->kind != EXPR_INT)
        return 0.5;
    return hint->integer ? 1 - UNEXPECTED : UNEXPECTED;
}
