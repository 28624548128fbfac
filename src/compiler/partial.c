/* Numbers that a team's thread carries through a loop. A device can give each thread the value that
 * it would have reached if the number is a reduction, or is picked from one iteration: the last
 * that sets it, or the one with the best key, as in `if (x > most) { most = x; at = i; }`. */
#include "compiler/flow.h"
#include "compiler/pointers.h"
#include "compiler/sharing.h"

struct search {
    struct kernel *kernel;
    struct private_var *entry;
    int mentions;
};

static bool count_mention(struct expr *expr, void *context)
{
    struct search *search = context;
    search->mentions += expr_is_var(expr, search->entry->var);
    return true;
}

static int mentions_of(struct kernel *kernel, struct private_var *entry)
{
    struct search search = { kernel, entry, 0 };
    walk_exprs(kernel->body, count_mention, &search);
    return search.mentions;
}

static struct expr *note_iteration(struct kernel *kernel, const struct private_var *key)
{
    struct arena *arena = kernel->arena;
    struct expr name = { .kind = EXPR_VAR, .type = TYPE_OF_LONG, .place = kernel->place };
    struct expr *note = NEW(arena, struct expr, .kind = EXPR_ASSIGN, .type = TYPE_OF_LONG,
                            .place = kernel->place, .a = arena_duplicate(arena, &name, sizeof name),
                            .b = arena_duplicate(arena, &name, sizeof name));
    note->a->var = key->picked;
    note->b->var = kernel->index;
    return note;
}

static void make_key(struct kernel *kernel, struct private_var *key, int operation)
{
    key->reduction = operation;
    key->key = key;
    key->picked = var_new(kernel, VAR_LOCAL, "picked", TYPE_OF_LONG, kernel->place);
}

/* The comparison with `var` among the tests that && joins, or NULL. */
static struct expr *comparison_with(struct expr *test, const struct var *var)
{
    if (test->op == OP_AND)
        return comparison_with(expr_mentions(test->a, var) ? test->a : test->b, var);
    bool orders = test->kind == EXPR_BINARY && test->op >= OP_LT && test->op <= OP_GE;
    return orders && (expr_is_var(without_casts(test->a), var) ||
                      expr_is_var(without_casts(test->b), var))
               ? test
               : NULL;
}

/* Whether `value` is `compared`, and loses nothing on its way into a variable of its type. */
static bool keeps_exactly(struct expr *value, struct expr *compared)
{
    const struct type *from = without_casts(value)->type, *to = value->type;
    bool widens = from == to || (from->kind == to->kind && from->size < to->size &&
                                 (to->is_signed || !from->is_signed));
    bool ordered_alike = compared->type == to || (to->size < 4 && compared->type == TYPE_OF_INT);
    return widens && ordered_alike && expr_equal(without_casts(value), without_casts(compared));
}

/* The carried variable that a statement only sets, or NULL. */
static struct private_var *set_by(struct kernel *kernel, const struct stmt *stmt)
{
    struct expr *expr = stmt->kind == STMT_EXPR ? stmt->expr : NULL;
    if (!expr || expr->kind != EXPR_ASSIGN || expr->op != OP_NONE || expr->a->kind != EXPR_VAR ||
        !expr_is_pure(expr->b))
        return NULL;
    struct private_var *entry = private_find(kernel, expr->a->var);
    return entry && entry->carried && !entry->reduction ? entry : NULL;
}

static bool find_selection(struct stmt *stmt, void *context)
{
    const struct search *search = context;
    struct kernel *kernel = search->kernel;
    struct private_var *key = search->entry;
    struct expr *test = stmt->kind == STMT_IF && !stmt->other && stmt->body->kind == STMT_BLOCK
                            ? comparison_with(stmt->expr, key->var)
                            : NULL;
    if (!test || !expr_is_pure(stmt->expr))
        return true;
    bool key_on_left = expr_is_var(without_casts(test->a), key->var), sets_key = false;
    vec_each (child, stmt->body->children) {
        struct private_var *entry = set_by(kernel, child);
        if (!entry || mentions_of(kernel, entry) != (entry == key ? 2 : 1))
            return false;
        sets_key |= entry == key && keeps_exactly(child->expr->b, key_on_left ? test->b : test->a);
    }
    if (!sets_key)
        return false;
    bool greater = (test->op == OP_GT || test->op == OP_GE) != key_on_left;
    bool strict = test->op == OP_GT || test->op == OP_LT;
    int operation = greater ? (strict ? HM_RT_FIRST_MAX : HM_RT_LAST_MAX)
                            : (strict ? HM_RT_FIRST_MIN : HM_RT_LAST_MIN);
    vec_each (child, stmt->body->children) {
        struct private_var *entry = set_by(kernel, child);
        entry->reduction = operation;
        entry->key = key;
    }
    make_key(kernel, key, operation);
    vec_push(kernel->arena, &stmt->body->children,
             NEW(kernel->arena, struct stmt, .kind = STMT_EXPR, .place = stmt->place,
                 .expr = note_iteration(kernel, key)));
    return false;
}

static bool note_assignments(struct expr *expr, void *context)
{
    const struct search *search = context;
    if (expr->kind != EXPR_ASSIGN || !expr_is_var(expr->a, search->entry->var))
        return true;
    struct expr *assignment = arena_duplicate(search->kernel->arena, expr, sizeof *expr);
    *expr = (struct expr){ .kind = EXPR_BINARY,
                           .op = OP_COMMA,
                           .type = expr->type,
                           .place = expr->place,
                           .a = note_iteration(search->kernel, search->entry),
                           .b = assignment };
    return false;
}

static void settle(struct kernel *kernel, struct private_var *entry, const struct flow *flow)
{
    if (entry->var->object >= 0)
        return;
    for (int operation = HM_RT_SUM; operation <= HM_RT_BIT_XOR && !entry->reduction; operation++)
        if (reduction_fits(kernel, kernel->body, entry->var, operation))
            entry->reduction = operation;
    if (entry->reduction || flow->unset_read[entry->var->id])
        return;
    make_key(kernel, entry, HM_RT_LATEST);
    walk_exprs(kernel->body, note_assignments, &(struct search){ kernel, entry, 0 });
}

bool partials_settle(struct kernel *kernel, struct refusal *refusal)
{
    struct flow flow = flow_follow(kernel, (stmts){ 0 });
    vec_each (entry, kernel->privates)
        if (entry->carried)
            walk_stmts(kernel->body, find_selection, &(struct search){ kernel, entry, 0 });
    vec_each (entry, kernel->privates) {
        if (entry->carried && !entry->reduction)
            settle(kernel, entry, &flow);
        if (entry->carried && !entry->reduction)
            return deny(kernel->arena, refusal,
                        flow.unset_read[entry->var->id] ? flow.unset_read[entry->var->id]->place
                                                        : kernel->place,
                        "the private '%s' carries a value from one iteration to the next, and is "
                        "no sum or extreme",
                        entry->var->name);
    }
    return true;
}
