/* Arrays that a loop reduces into. A statement that updates an element is made to update a number
 * that starts as the identity, which is then folded into the element atomically. Threads would
 * queue for the few elements of a small array, so an iteration with many updates collects them in a
 * copy. */
#include "compiler/pointers.h"
#include "compiler/sharing.h"

enum { MOST_COPIED_ELEMENTS = 32 };

#define EXPR(...) NEW(arena, struct expr, .place = place, __VA_ARGS__)
#define STMT(...) NEW(arena, struct stmt, .place = place, __VA_ARGS__)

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

/* `part = IDENTITY;` */
static struct stmt *starting(struct arena *arena, struct expr *part, int operation)
{
    struct place place = part->place;
    return STMT(.kind = STMT_EXPR,
                .expr = EXPR(.kind = EXPR_ASSIGN, .type = part->type, .a = part,
                             .b = reduction_identity(arena, part->type, operation)));
}

/* `if (part != IDENTITY) atomic element op= part;` */
static struct stmt *folding(struct arena *arena, struct expr *element, struct expr *part,
                            int operation)
{
    struct place place = part->place;
    struct expr *changed = EXPR(.kind = EXPR_BINARY, .op = OP_NE, .type = TYPE_OF_INT, .a = part,
                                .b = reduction_identity(arena, part->type, operation));
    struct expr *update = EXPR(.kind = EXPR_ASSIGN, .op = reduction_operator(operation),
                               .atomic = true, .type = part->type, .a = element, .b = part);
    return STMT(.kind = STMT_IF, .expr = changed, .body = STMT(.kind = STMT_EXPR, .expr = update));
}

static void rewrite(const struct fold *f, struct update update, int operation)
{
    struct arena *arena = f->kernel->arena;
    struct place place = update.stmt->place;
    struct expr *part = EXPR(.kind = EXPR_VAR, .type = update.part->type, .var = update.part);
    struct stmt *const steps[] = {
        STMT(.kind = STMT_DECLARE, .var = update.part),
        starting(arena, part, operation),
        arena_duplicate(arena, update.stmt, sizeof *update.stmt),
        folding(arena, update.element, part, operation),
    };
    *update.stmt = (struct stmt){ .kind = STMT_BLOCK, .place = place };
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        vec_push(arena, &update.stmt->children, steps[i]);
}

struct repetition {
    const struct stmt *stmt;
    bool found;
};

static bool find_repetition(struct stmt *stmt, void *context)
{
    struct repetition *wanted = context;
    wanted->found |=
        stmt->kind == STMT_LOOP && !stmt->collapsed && stmt_contains(stmt, wanted->stmt);
    return stmt->kind != STMT_LOOP;
}

/* Each update must be `root[i]`, in a loop of the kernel's own body. Collapsed loops
 * are threads. */
static bool is_worth_copying(const struct fold *f)
{
    const struct var *root = f->root;
    const struct type *type = root->type->target;
    vec_each (update, f->updates) {
        const struct expr *element = update.element;
        struct repetition repetition = { .stmt = update.stmt };
        walk_stmts(f->kernel->body, find_repetition, &repetition);
        if (!repetition.found || element->kind != EXPR_DEREF || element->a->kind != EXPR_OFFSET ||
            !expr_is_var(element->a->a, root))
            return false;
    }
    return f->updates.count > 0 && root->by_address && root->bytes > 0 &&
           root->bytes <= MOST_COPIED_ELEMENTS * type->size &&
           f->kernel->objects.count < MAX_OBJECTS &&
           !stmt_leaves_by(f->kernel->body, STMT_CONTINUE);
}

static struct expr *element_of(struct arena *arena, struct expr *array, struct expr *index)
{
    struct place place = index->place;
    return EXPR(.kind = EXPR_DEREF, .type = array->type->target,
                .a = EXPR(.kind = EXPR_OFFSET, .type = array->type, .a = array, .b = index));
}

/* Has the updates go to a copy, which the iteration ends by folding into the array. */
static void collect_in_copy(struct fold *f, int operation)
{
    struct kernel *kernel = f->kernel;
    struct arena *arena = kernel->arena;
    struct place place = kernel->place;
    struct type *pointer = f->root->type;
    long count = f->root->bytes / pointer->target->size;
    struct var *copy =
        var_new(kernel, VAR_LOCAL, f->root->name, type_array(arena, pointer->target, count), place);
    copy->object = kernel->objects.count;
    vec_push(arena, &kernel->objects, copy);
    struct expr *shared = EXPR(.kind = EXPR_VAR, .type = pointer, .var = f->root);
    struct expr *own = EXPR(.kind = EXPR_ADDRESS, .type = pointer,
                            .a = EXPR(.kind = EXPR_VAR, .type = copy->type, .var = copy));
    vec_each (update, f->updates)
        f->updates.items[update_at].element = element_of(arena, own, update.element->a->b);

    struct stmt *before = STMT(.kind = STMT_BLOCK), *after = STMT(.kind = STMT_BLOCK);
    vec_push(arena, &before->children, STMT(.kind = STMT_DECLARE, .var = copy));
    for (long i = 0; i < count; i++) {
        struct expr *index = EXPR(.kind = EXPR_INT, .type = TYPE_OF_INT, .integer = i);
        struct expr *part = element_of(arena, own, index);
        vec_push(arena, &before->children, starting(arena, part, operation));
        vec_push(arena, &after->children,
                 folding(arena, element_of(arena, shared, index), part, operation));
    }
    vec_push(arena, &before->children, kernel->body);
    vec_push(arena, &before->children, after);
    kernel->body = before;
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
    root->reduction = operation;
    if (is_worth_copying(&f))
        collect_in_copy(&f, operation);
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
