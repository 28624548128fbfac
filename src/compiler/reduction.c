/* Checking that a reduction variable is only ever folded with its own operator. */
#include "compiler/builtin.h"
#include "compiler/pointers.h"
#include "compiler/sharing.h"

#include <math.h>

struct check {
    const struct kernel *kernel;
    struct refusal *refusal;
    const struct var *var;
    int operation;
    int assignments;
    bool from_identity; /* the variable starts as that, and so may be set like a flag */
};

static bool is_harmless(struct expr *expr)
{
    struct effects effects = expr_effects(expr);
    return !effects_write(&effects);
}

static bool same_value(struct expr *a, struct expr *b)
{
    return expr_equal(without_casts(a), without_casts(b));
}

/* Whether `test ? yes : no` is the lesser or greater of the two, as the reduction wants. */
static bool picks(int operation, struct expr *test, struct expr *yes, struct expr *no)
{
    bool less = test->op == OP_LT || test->op == OP_LE;
    if (test->kind != EXPR_BINARY || (!less && test->op != OP_GT && test->op != OP_GE))
        return false;
    if (same_value(test->a, yes) && same_value(test->b, no))
        return operation == (less ? HM_RT_MIN : HM_RT_MAX);
    return same_value(test->a, no) && same_value(test->b, yes) &&
           operation == (less ? HM_RT_MAX : HM_RT_MIN);
}

static struct expr *returned(struct stmt *stmt)
{
    stmt = stmt_unwrapped(stmt);
    return stmt && stmt->kind == STMT_RETURN ? stmt->expr : NULL;
}

/* Whether a callee is the program's own min or max. */
static bool function_picks(int operation, const struct function *function)
{
    stmts body = function->body->children;
    if (function->parameters.count != 2 || body.count == 0)
        return false;
    struct stmt *first = body.items[0];
    struct expr *test = first->expr, *yes = NULL, *no = NULL;
    if (first->kind == STMT_RETURN && test && without_casts(test)->kind == EXPR_CHOICE) {
        yes = without_casts(test)->b;
        no = without_casts(test)->c;
        test = without_casts(test)->a;
    } else if (first->kind == STMT_IF) {
        yes = returned(first->body);
        no = returned(first->other || body.count < 2 ? first->other : body.items[1]);
    }
    return yes && no && without_casts(yes)->kind == EXPR_VAR &&
           without_casts(no)->kind == EXPR_VAR && picks(operation, test, yes, no);
}

static bool operator_folds(const struct check *c, enum op op, bool on_left)
{
    switch (c->operation) {
    case HM_RT_SUM:
        return op == OP_ADD || (op == OP_SUB && on_left);
    case HM_RT_PRODUCT:
        return op == OP_MUL || (op == OP_DIV && on_left && c->var->type->kind == TYPE_FLOAT);
    case HM_RT_BIT_AND:
        return op == OP_BIT_AND;
    case HM_RT_BIT_OR:
        return op == OP_BIT_OR;
    case HM_RT_BIT_XOR:
        return op == OP_BIT_XOR;
    case HM_RT_AND:
        return op == OP_AND || op == OP_BIT_AND;
    case HM_RT_OR:
        return op == OP_OR || op == OP_BIT_OR;
    default:
        return false;
    }
}

static bool folds(const struct check *c, struct expr *expr);

/* Whether exactly one of two operands holds the variable, folded. */
static bool one_folds(const struct check *c, struct expr *a, struct expr *b)
{
    return expr_mentions(a, c->var) ? !expr_mentions(b, c->var) && folds(c, a) : folds(c, b);
}

/* Whether `expr` is the variable, combined with other values by the reduction's operator. */
static bool folds(const struct check *c, struct expr *expr)
{
    bool logical = c->operation == HM_RT_AND || c->operation == HM_RT_OR;
    switch (expr->kind) {
    case EXPR_VAR:
        return expr->var == c->var;
    case EXPR_CAST: /* rounding a running sum to an integer depends on the order */
        return (expr->a->type->kind != TYPE_FLOAT || expr->type->kind == TYPE_FLOAT ||
                c->operation == HM_RT_MIN || c->operation == HM_RT_MAX) &&
               expr->type->size >= c->var->type->size && folds(c, expr->a);
    case EXPR_BINARY:
        if (expr->op == OP_NE && (logical || c->var->type->kind == TYPE_BOOL))
            return (expr->b->kind == EXPR_INT || expr->b->kind == EXPR_FLOAT) &&
                   expr->b->integer == 0 && expr->b->real == 0 && folds(c, expr->a);
        return operator_folds(c, expr->op, expr_mentions(expr->a, c->var)) &&
               one_folds(c, expr->a, expr->b) && (!logical || is_harmless(expr->b));
    case EXPR_CHOICE:
        if (!expr_mentions(expr->a, c->var))
            return folds(c, expr->b) && folds(c, expr->c);
        return picks(c->operation, expr->a, expr->b, expr->c) && one_folds(c, expr->b, expr->c) &&
               is_harmless(expr);
    case EXPR_BUILTIN:
        if (among(expr->builtin->name, "fma fmaf"))
            return c->operation == HM_RT_SUM && !expr_mentions(expr->arguments.items[0], c->var) &&
                   !expr_mentions(expr->arguments.items[1], c->var) &&
                   folds(c, expr->arguments.items[2]);
        return starts_with(expr->builtin->name, c->operation == HM_RT_MIN ? "fmin" : "fmax") &&
               (c->operation == HM_RT_MIN || c->operation == HM_RT_MAX) &&
               one_folds(c, expr->arguments.items[0], expr->arguments.items[1]);
    case EXPR_CALL:
        return function_picks(c->operation, expr->callee) &&
               one_folds(c, expr->arguments.items[0], expr->arguments.items[1]);
    default:
        return false;
    }
}

/* `found = 1`, where repeating the same value changes nothing. */
static bool sets_flag(const struct check *c, struct expr *expr)
{
    if (!c->from_identity || expr->kind != EXPR_ASSIGN || expr->op != OP_NONE ||
        !expr_is_var(expr->a, c->var))
        return false;
    struct expr *value = expr->b;
    if (value->kind == EXPR_INT && (c->operation == HM_RT_AND || c->operation == HM_RT_OR))
        return (value->integer != 0) == (c->operation == HM_RT_OR);
    return c->assignments == 1 && expr_is_invariant(value) && c->operation != HM_RT_SUM &&
           c->operation != HM_RT_PRODUCT && c->operation != HM_RT_BIT_XOR;
}

static bool is_update(const struct check *c, struct expr *expr)
{
    if (!expr || !expr_mentions(expr, c->var) || sets_flag(c, expr))
        return true;
    if (expr->kind == EXPR_BINARY && expr->op == OP_COMMA)
        return is_update(c, expr->a) && is_update(c, expr->b);
    if (expr->kind == EXPR_CHOICE || expr->op == OP_AND || expr->op == OP_OR)
        return !expr_mentions(expr->a, c->var) && is_update(c, expr->b) && is_update(c, expr->c);
    if (expr->kind == EXPR_CAST)
        return is_update(c, expr->a);
    if (expr->kind != EXPR_ASSIGN || !expr_is_var(expr->a, c->var))
        return false;
    if (expr->op == OP_NONE)
        return folds(c, expr->b);
    return !expr->reversed && operator_folds(c, expr->op, true) && !expr_mentions(expr->b, c->var);
}

static bool test_picks(const struct check *c, struct expr *test, struct expr *assignment)
{
    if (test->op != OP_AND)
        return picks(c->operation, test, assignment->b, assignment->a);
    bool left = expr_mentions(test->a, c->var);
    return !expr_mentions(left ? test->b : test->a, c->var) &&
           test_picks(c, left ? test->a : test->b, assignment);
}

/* `if (x > most) most = x;` */
static bool is_guarded_update(const struct check *c, struct stmt *stmt)
{
    struct stmt *body = stmt_unwrapped(stmt->body);
    if (stmt->kind != STMT_IF || stmt->other || body->kind != STMT_EXPR || !is_harmless(stmt->expr))
        return false;
    struct expr *update = body->expr;
    return update->kind == EXPR_ASSIGN && update->op == OP_NONE && expr_is_var(update->a, c->var) &&
           !expr_mentions(update->b, c->var) && is_harmless(update->b) &&
           test_picks(c, stmt->expr, update);
}

static bool check_stmt(struct stmt *stmt, void *context)
{
    const struct check *c = context;
    bool tested = stmt->kind != STMT_EXPR && expr_mentions(stmt->expr, c->var);
    if (tested && stmt->kind == STMT_IF && is_guarded_update(c, stmt))
        return false;
    if (tested || !is_update(c, stmt->start) || !is_update(c, stmt->expr) ||
        !is_update(c, stmt->step))
        return deny(c->kernel->arena, c->refusal, stmt->place,
                    "uses the reduction variable '%s' other than by its operator, so the result "
                    "depends on the schedule",
                    c->var->name);
    return true;
}

static bool count_assignments(struct expr *expr, void *context)
{
    struct check *c = context;
    c->assignments += expr->kind == EXPR_ASSIGN && expr_is_var(expr->a, c->var);
    return true;
}

bool reductions_check(const struct kernel *kernel, struct refusal *refusal)
{
    vec_each (entry, kernel->privates) {
        if (!entry->reduction)
            continue;
        struct check c = { .kernel = kernel,
                           .refusal = refusal,
                           .var = entry->var,
                           .operation = entry->reduction,
                           .from_identity = true };
        walk_exprs(kernel->body, count_assignments, &c);
        walk_stmts(kernel->body, check_stmt, &c);
    }
    return !refusal->reason;
}

bool reduction_fits(const struct kernel *kernel, struct stmt *code, const struct var *var,
                    int operation)
{
    struct refusal refusal = { 0 };
    struct check c = { .kernel = kernel, .refusal = &refusal, .var = var, .operation = operation };
    walk_stmts(code, check_stmt, &c);
    return !refusal.reason && var->type->kind != TYPE_BOOL;
}

struct expr *reduction_identity(struct arena *arena, struct type *type, int operation)
{
    struct expr *identity = NEW(arena, struct expr, .type = type,
                                .kind = type->kind == TYPE_FLOAT ? EXPR_FLOAT : EXPR_INT);
    unsigned long ones = type->kind == TYPE_BOOL ? 1 : ~0UL >> (64 - 8 * type->size);
    long greatest = (long)(type->is_signed ? ones >> 1 : ones);
    bool one = operation == HM_RT_PRODUCT || operation == HM_RT_AND;
    if (type->kind == TYPE_FLOAT)
        identity->real = operation == HM_RT_MIN   ? HUGE_VAL
                         : operation == HM_RT_MAX ? -HUGE_VAL
                                                  : one;
    else if (operation == HM_RT_MIN || operation == HM_RT_BIT_AND)
        identity->integer = operation == HM_RT_BIT_AND && type->is_signed ? -1 : greatest;
    else
        identity->integer = operation == HM_RT_MAX && type->is_signed ? -greatest - 1 : one;
    return identity;
}

enum op reduction_operator(int operation)
{
    static const enum op ops[] = {
        [HM_RT_SUM] = OP_ADD,         [HM_RT_PRODUCT] = OP_MUL,     [HM_RT_MIN] = OP_MIN,
        [HM_RT_MAX] = OP_MAX,         [HM_RT_BIT_AND] = OP_BIT_AND, [HM_RT_BIT_OR] = OP_BIT_OR,
        [HM_RT_BIT_XOR] = OP_BIT_XOR, [HM_RT_AND] = OP_AND,         [HM_RT_OR] = OP_OR,
    };
    return ops[operation];
}
