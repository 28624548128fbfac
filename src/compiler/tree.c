/* Making, walking and comparing tree nodes. */
#include "compiler/tree.h"

#include "base/file.h"

#include <math.h>

bool deny(struct arena *arena, struct refusal *refusal, struct place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!refusal->reason)
        *refusal =
            (struct refusal){ .reason = arena_vformat(arena, format, arguments), .place = place };
    va_end(arguments);
    return false;
}

const char *operator_text(enum op op)
{
    static const char *const texts[] = {
        [OP_NONE] = "",     [OP_ADD] = "+",    [OP_SUB] = "-",        [OP_MUL] = "*",
        [OP_DIV] = "/",     [OP_REM] = "%",    [OP_SHL] = "<<",       [OP_SHR] = ">>",
        [OP_BIT_AND] = "&", [OP_BIT_OR] = "|", [OP_BIT_XOR] = "^",    [OP_LT] = "<",
        [OP_LE] = "<=",     [OP_GT] = ">",     [OP_GE] = ">=",        [OP_EQ] = "==",
        [OP_NE] = "!=",     [OP_AND] = "&&",   [OP_OR] = "||",        [OP_COMMA] = ",",
        [OP_NEGATE] = "-",  [OP_NOT] = "!",    [OP_COMPLEMENT] = "~", [OP_MIN] = "<",
        [OP_MAX] = ">",
    };
    return texts[op];
}

bool operator_compares(enum op op)
{
    return op >= OP_LT && op <= OP_NE;
}

struct var *var_new(struct kernel *kernel, enum var_kind kind, const char *name, struct type *type,
                    struct place place)
{
    struct var *var = NEW(kernel->arena, struct var, .kind = kind, .name = name, .type = type,
                          .place = place, .id = kernel->all.count, .object = -1);
    vec_push(kernel->arena, &kernel->all, var);
    return var;
}

struct private_var *private_find(const struct kernel *kernel, const struct var *var)
{
    vec_each (entry, kernel->privates)
        if (entry->var == var)
            return entry;
    return NULL;
}

bool vars_contain(const vars *list, const struct var *var)
{
    vec_each (item, *list)
        if (item == var)
            return true;
    return false;
}

void vars_add(struct arena *arena, vars *list, struct var *var)
{
    if (!vars_contain(list, var))
        vec_push(arena, list, var);
}

void walk_expr(struct expr *expr, expr_visitor *visit, void *context)
{
    if (!expr || !visit(expr, context))
        return;
    walk_expr(expr->a, visit, context);
    walk_expr(expr->b, visit, context);
    walk_expr(expr->c, visit, context);
    vec_each (argument, expr->arguments)
        walk_expr(argument, visit, context);
}

void walk_stmts(struct stmt *stmt, stmt_visitor *visit, void *context)
{
    if (!stmt || !visit(stmt, context))
        return;
    walk_stmts(stmt->body, visit, context);
    walk_stmts(stmt->other, visit, context);
    vec_each (child, stmt->children)
        walk_stmts(child, visit, context);
}

struct expr_walk {
    expr_visitor *visit;
    void *context;
};

static bool visit_own_exprs(struct stmt *stmt, void *context)
{
    const struct expr_walk *walk = context;
    walk_expr(stmt->start, walk->visit, walk->context);
    walk_expr(stmt->expr, walk->visit, walk->context);
    walk_expr(stmt->step, walk->visit, walk->context);
    return true;
}

void walk_exprs(struct stmt *stmt, expr_visitor *visit, void *context)
{
    walk_stmts(stmt, visit_own_exprs, &(struct expr_walk){ visit, context });
}

void walk_kernel(struct kernel *kernel, expr_visitor *visit, void *context)
{
    vec_each (function, kernel->functions)
        walk_exprs(function->body, visit, context);
    walk_exprs(kernel->prologue, visit, context);
    walk_exprs(kernel->body, visit, context);
}

bool expr_is_stored_pointer(const struct expr *expr)
{
    return expr->type->kind == TYPE_POINTER &&
           (expr->kind == EXPR_MEMBER || expr->kind == EXPR_DEREF);
}

struct expr *without_casts(struct expr *expr)
{
    while (expr->kind == EXPR_CAST)
        expr = expr->a;
    return expr;
}

bool expr_is_var(const struct expr *expr, const struct var *var)
{
    return expr->kind == EXPR_VAR && expr->var == var;
}

struct stmt *stmt_unwrapped(struct stmt *stmt)
{
    while (stmt && stmt->kind == STMT_BLOCK && stmt->children.count == 1)
        stmt = stmt->children.items[0];
    return stmt;
}

bool expr_equal(const struct expr *a, const struct expr *b)
{
    if (!a || !b)
        return a == b;
    if (a->kind != b->kind || a->op != b->op || !type_equal(a->type, b->type) ||
        a->integer != b->integer || a->real != b->real || !signbit(a->real) != !signbit(b->real) ||
        a->var != b->var || a->field != b->field || a->builtin != b->builtin ||
        a->callee != b->callee)
        return false;
    vec_each (argument, a->arguments)
        if (!expr_equal(argument, b->arguments.items[argument_at]))
            return false;
    return expr_equal(a->a, b->a) && expr_equal(a->b, b->b) && expr_equal(a->c, b->c);
}

struct search {
    const struct var *var;
    bool found;
};

static bool find_var(struct expr *expr, void *context)
{
    struct search *search = context;
    search->found |= expr_is_var(expr, search->var);
    return true;
}

bool expr_mentions(struct expr *expr, const struct var *var)
{
    struct search search = { .var = var };
    walk_expr(expr, find_var, &search);
    return search.found;
}

static bool find_effect(struct expr *expr, void *found)
{
    *(bool *)found |= expr->kind == EXPR_ASSIGN || expr->kind == EXPR_CALL;
    return true;
}

bool expr_is_pure(struct expr *expr)
{
    bool found = false;
    walk_expr(expr, find_effect, &found);
    return !found;
}

static bool find_variation(struct expr *expr, void *found)
{
    *(bool *)found |=
        expr->kind == EXPR_DEREF || (expr->kind == EXPR_VAR && expr->var->kind != VAR_VALUE);
    return find_effect(expr, found);
}

bool expr_is_invariant(struct expr *expr)
{
    bool found = false;
    walk_expr(expr, find_variation, &found);
    return !found;
}

struct var *lvalue_var(struct expr *lvalue)
{
    if (lvalue->kind == EXPR_VAR)
        return lvalue->var;
    if (lvalue->kind == EXPR_MEMBER)
        return lvalue_var(lvalue->a);
    if (lvalue->kind != EXPR_DEREF)
        return NULL;
    struct expr *pointer = lvalue->a;
    while (pointer->kind == EXPR_OFFSET)
        pointer = pointer->a;
    return pointer->kind == EXPR_ADDRESS ? lvalue_var(pointer->a) : NULL;
}

struct exit_search {
    enum stmt_kind kind;
    bool found;
};

static bool find_exit(struct stmt *stmt, void *context)
{
    struct exit_search *search = context;
    search->found |= stmt->kind == search->kind;
    if (stmt->kind == STMT_LOOP || stmt->kind == STMT_DO)
        return search->kind == STMT_RETURN;
    return stmt->kind != STMT_SWITCH || search->kind != STMT_BREAK;
}

bool stmt_leaves_by(struct stmt *body, enum stmt_kind kind)
{
    struct exit_search search = { .kind = kind };
    walk_stmts(body, find_exit, &search);
    return search.found;
}

static bool find_stmt(struct stmt *stmt, void *context)
{
    const struct stmt **wanted = context;
    if (stmt == *wanted)
        *wanted = NULL;
    return *wanted != NULL;
}

bool stmt_contains(struct stmt *whole, const struct stmt *part)
{
    walk_stmts(whole, find_stmt, (void *)&part);
    return !part;
}

struct collection {
    struct arena *arena;
    vars *into;
};

static bool collect_assigned(struct expr *expr, void *context)
{
    const struct collection *collection = context;
    struct var *var = expr->kind == EXPR_ASSIGN ? lvalue_var(expr->a) : NULL;
    if (var)
        vars_add(collection->arena, collection->into, var);
    return true;
}

void expr_assigned(struct arena *arena, struct expr *expr, vars *assigned)
{
    walk_expr(expr, collect_assigned, &(struct collection){ arena, assigned });
}

void stmt_assigned(struct arena *arena, struct stmt *stmt, vars *assigned)
{
    walk_exprs(stmt, collect_assigned, &(struct collection){ arena, assigned });
}

bool objects_merge(struct objects *into, const struct objects *from)
{
    bool grew = false;
    for (size_t word = 0; word < COUNT_OF(into->bits); word++) {
        grew |= (from->bits[word] & ~into->bits[word]) != 0;
        into->bits[word] |= from->bits[word];
    }
    return grew;
}

int objects_common(const struct objects *a, const struct objects *b)
{
    for (size_t word = 0; word < COUNT_OF(a->bits); word++)
        if (a->bits[word] & b->bits[word])
            return (int)word * 64 + __builtin_ctzll(a->bits[word] & b->bits[word]);
    return -1;
}

const char *refusal_text(struct arena *arena, const struct refusal *refusal)
{
    return arena_format(arena, "%s:%d: %s", base_name(refusal->place.file), refusal->place.line,
                        refusal->reason);
}
