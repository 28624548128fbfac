/* Printing a search such as `if (a[i] < a[best]) best = i`, with the best value in a register.
 * Each thread has its own `best`, so a warp would otherwise fetch 32 scattered values a trip. */
#include "compiler/pointers.h"
#include "compiler/printer.h"

/* The variable that an assignment changes, if nothing points at it; or NULL. */
static struct var *plainly_set(const struct expr *expr)
{
    bool plain = expr && expr->kind == EXPR_ASSIGN && expr->a->kind == EXPR_VAR &&
                 expr->a->var->object < 0 && expr_is_pure(expr->b);
    return plain ? expr->a->var : NULL;
}

struct renaming {
    struct var *from, *to;
};

static bool rename_var(struct expr *expr, void *context)
{
    const struct renaming *renaming = context;
    if (expr_is_var(expr, renaming->from))
        expr->var = renaming->to;
    return true;
}

/* Whether `held` is `offered` with the best index in the counter's place. */
static bool are_rivals(struct expr *held, struct expr *offered, struct var *best,
                       struct var *counter)
{
    if (expr_mentions(held, counter) || expr_mentions(offered, best))
        return false;
    walk_expr(held, rename_var, &(struct renaming){ best, counter });
    bool alike = expr_equal(held, offered);
    walk_expr(held, rename_var, &(struct renaming){ counter, best });
    return alike;
}

bool print_search(struct printer *p, struct stmt *loop)
{
    struct stmt *choice = stmt_unwrapped(loop->body);
    if (choice->kind != STMT_IF || choice->other || !loop->expr || !expr_is_pure(loop->expr) ||
        !plainly_set(loop->start))
        return false;
    struct expr *test = choice->expr;
    struct stmt *update = stmt_unwrapped(choice->body);
    struct var *counter = plainly_set(loop->step);
    struct var *best = update->kind == STMT_EXPR ? plainly_set(update->expr) : NULL;
    if (!counter || !best || update->expr->op != OP_NONE ||
        !expr_is_var(update->expr->b, counter) || !type_equal(best->type, counter->type) ||
        test->kind != EXPR_BINARY || !operator_compares(test->op) ||
        !type_is_number(test->a->type) || !expr_is_pure(test))
        return false;
    struct effects effects = stmt_effects(loop);
    bool on_left = are_rivals(test->a, test->b, best, counter);
    if (effects_write(&effects) || (!on_left && !are_rivals(test->b, test->a, best, counter)))
        return false;

    const char *type = print_type(p, test->a->type, NULL), *more = print_expr(p, loop->expr);
    print_open(p, "%s", "");
    print_line(p, "%s;", print_expr(p, loop->start));
    print_line(p, "%s hm_held = (%s) ? (%s) : 0;", type, more,
               print_expr(p, on_left ? test->a : test->b));
    print_open(p, "for (; %s; %s)", more, print_expr(p, loop->step));
    print_line(p, "%s hm_offered = (%s);", type, print_expr(p, on_left ? test->b : test->a));
    print_open(p, on_left ? "if (hm_held %s hm_offered)" : "if (hm_offered %s hm_held)",
               operator_text(test->op));
    print_line(p, "hm_held = hm_offered;");
    print_body(p, update);
    print_close(p);
    print_close(p);
    print_close(p);
    return true;
}
