/* Arrays that a loop reduces into. A statement that updates an element is made to update a number
 * that starts as the identity, which is then folded into the element atomically. */
#include "compiler/pointers.h"
#include "compiler/sharing.h"

struct update {
    struct stmt *stmt;
    struct expr *element;
    struct var *part;
};

struct fold {
    struct kernel *kernel;
    struct var *root;
    exprs uses; /* of elements, in the statement at hand */
    VEC(struct update) updates;
    const struct stmt *misuse;
};

static bool find_uses(struct expr *expr, void *context)
{
    struct fold *f = context;
    if (expr->kind == EXPR_ADDRESS && expr->a->kind == EXPR_DEREF) {
        walk_expr(expr->a->a, find_uses, f);
        return false;
    }
    struct objects objects = lvalue_objects(expr);
    if (objects_has(&objects, f->root->object))
        vec_push(f->kernel->arena, &f->uses, expr);
    return true;
}

static bool has_only(struct objects objects, int object)
{
    objects_remove(&objects, object);
    return objects_common(&objects, &objects) < 0;
}

/* The element is found again after the statement, so that must change nothing else. */
static bool is_one_element(const struct fold *f, struct stmt *stmt)
{
    struct expr *element = f->uses.items[0];
    vec_each (use, f->uses)
        if (!expr_equal(use, element))
            return false;
    vars assigned = { 0 };
    stmt_assigned(f->kernel->arena, stmt, &assigned);
    return (stmt->kind == STMT_EXPR || stmt->kind == STMT_IF) && type_is_number(element->type) &&
           has_only(lvalue_objects(element), f->root->object) && assigned.count == 0 &&
           has_only(stmt_effects(stmt).writes, f->root->object) &&
           (expr_is_pure(element) || (f->uses.count == 1 && stmt->expr->a == element));
}

static bool find_updates(struct stmt *stmt, void *context)
{
    struct fold *f = context;
    f->uses.count = 0;
    walk_expr(stmt->start, find_uses, f);
    walk_expr(stmt->expr, find_uses, f);
    walk_expr(stmt->step, find_uses, f);
    if (f->uses.count == 0)
        return true;
    walk_exprs(stmt->body, find_uses, f);
    walk_exprs(stmt->other, find_uses, f);
    if (!is_one_element(f, stmt)) {
        f->misuse = f->misuse ? f->misuse : stmt;
        return false;
    }
    struct expr *element = arena_duplicate(f->kernel->arena, f->uses.items[0], sizeof *element);
    struct var *part = var_new(f->kernel, VAR_LOCAL, "part", element->type, stmt->place);
    vec_each (use, f->uses)
        *use =
            (struct expr){ .kind = EXPR_VAR, .type = part->type, .var = part, .place = use->place };
    vec_push(f->kernel->arena, &f->updates, (struct update){ stmt, element, part });
    return false;
}

static const struct update *first_misfit(const struct fold *f, int operation)
{
    vec_each (update, f->updates)
        if (!reduction_fits(f->kernel, update.stmt, update.part, operation))
            return &f->updates.items[update_at];
    return NULL;
}

/* `{ part = IDENTITY; STATEMENT; if (part != IDENTITY) atomic element op= part; }` */
static void rewrite(const struct fold *f, struct update update, int operation)
{
    struct arena *arena = f->kernel->arena;
    struct place place = update.stmt->place;
    struct type *type = update.part->type;
#define EXPR(...) NEW(arena, struct expr, .place = place, __VA_ARGS__)
#define STMT(...) NEW(arena, struct stmt, .place = place, __VA_ARGS__)
    struct expr *part = EXPR(.kind = EXPR_VAR, .type = type, .var = update.part);
    struct expr *identity = reduction_identity(arena, type, operation);
    struct expr *start = EXPR(.kind = EXPR_ASSIGN, .type = type, .a = part, .b = identity);
    struct expr *changed =
        EXPR(.kind = EXPR_BINARY, .op = OP_NE, .type = TYPE_OF_INT, .a = part, .b = identity);
    struct expr *folding = EXPR(.kind = EXPR_ASSIGN, .op = reduction_operator(operation),
                                .atomic = true, .type = type, .a = update.element, .b = part);
    struct stmt *const steps[] = {
        STMT(.kind = STMT_DECLARE, .var = update.part),
        STMT(.kind = STMT_EXPR, .expr = start),
        arena_duplicate(arena, update.stmt, sizeof *update.stmt),
        STMT(.kind = STMT_IF, .expr = changed, .body = STMT(.kind = STMT_EXPR, .expr = folding)),
    };
    *update.stmt = (struct stmt){ .kind = STMT_BLOCK, .place = place };
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        vec_push(arena, &update.stmt->children, steps[i]);
}

static bool fold_array(struct kernel *kernel, struct var *root, struct refusal *refusal)
{
    struct fold f = { .kernel = kernel, .root = root };
    vec_each (function, kernel->functions)
        walk_stmts(function->body, find_updates, &f);
    walk_stmts(kernel->body, find_updates, &f);
    int operation = root->reduction ? root->reduction : HM_RT_SUM;
    while (!root->reduction && operation < HM_RT_BIT_XOR && first_misfit(&f, operation))
        operation++;
    const struct update *misfit = first_misfit(&f, operation);
    if (f.misuse || misfit)
        return deny(kernel->arena, refusal, (f.misuse ? f.misuse : misfit->stmt)->place,
                    root->reduction ? "uses the reduction array '%s' other than by its operator"
                                    : "the private array '%s' is used outside the loop too, and is "
                                      "no sum or extreme",
                    root->name);
    vec_each (update, f.updates)
        rewrite(&f, update, operation);
    return true;
}

bool arrays_fold(struct kernel *kernel, struct refusal *refusal)
{
    vec_each (root, kernel->roots)
        if ((root->flags & HM_RT_FOLDED) && !fold_array(kernel, root, refusal))
            return false;
    return true;
}
