/* A flow-insensitive points-to analysis. Callees are cloned per call, which makes it
 * exact enough. */
#include "compiler/pointers.h"

#include "compiler/stored.h"

struct analysis {
    struct kernel *kernel;
    struct refusal *refusal;
    struct function *function;
    struct stored stored;
    bool changed;
};

struct objects lvalue_objects(const struct expr *lvalue)
{
    struct objects objects = { 0 };
    if (lvalue->kind == EXPR_MEMBER)
        return lvalue_objects(lvalue->a);
    if (lvalue->kind == EXPR_DEREF)
        return pointer_targets(lvalue->a);
    if (lvalue->kind == EXPR_VAR && lvalue->var->kind == VAR_LOCAL && lvalue->var->object >= 0)
        objects_add(&objects, lvalue->var->object);
    return objects;
}

struct objects pointer_targets(const struct expr *pointer)
{
    switch (pointer->kind) {
    case EXPR_VAR:
        return pointer->var->points_to;
    case EXPR_ADDRESS:
        return lvalue_objects(pointer->a);
    case EXPR_OFFSET:
    case EXPR_CAST:
        return pointer_targets(pointer->a);
    case EXPR_ASSIGN:
        return pointer_targets(pointer->op == OP_NONE && pointer->a->kind != EXPR_VAR ? pointer->b
                                                                                      : pointer->a);
    case EXPR_DEREF:
    case EXPR_MEMBER:
        return pointer->var ? pointer->var->points_to : (struct objects){ 0 };
    case EXPR_BINARY:
        return pointer_targets(pointer->b);
    case EXPR_CALL:
        return pointer->callee->returned;
    case EXPR_CHOICE: {
        struct objects either = pointer_targets(pointer->b), other = pointer_targets(pointer->c);
        objects_merge(&either, &other);
        return either;
    }
    default:
        return (struct objects){ 0 };
    }
}

bool objects_private(const struct kernel *kernel, const struct objects *objects)
{
    for (int object = kernel->roots.count; object < kernel->objects.count; object++)
        if (objects_has(objects, object) && !kernel->objects.items[object]->in_scratch)
            return true;
    return false;
}

struct objects pointer_origins(const struct kernel *kernel, const struct expr *aggregate)
{
    struct objects origins = { 0 }, holders = lvalue_objects(aggregate);
    const struct expr *whole = aggregate;
    while (whole->kind == EXPR_MEMBER)
        whole = whole->a;
    if (whole->kind == EXPR_CALL)
        return whole->callee->returned;
    if (whole->kind == EXPR_BINARY || whole->kind == EXPR_ASSIGN || whole->kind == EXPR_CHOICE)
        origins = pointer_origins(kernel, whole->b);
    if (whole->kind == EXPR_CHOICE) {
        struct objects other = pointer_origins(kernel, whole->c);
        objects_merge(&origins, &other);
    }
    vec_each (object, kernel->objects)
        if (objects_has(&holders, object_at))
            objects_merge(&origins, &object->points_to);
    return origins;
}

static bool add_effects(struct expr *expr, void *context);

/* The effects of finding an lvalue, without touching it. */
static void add_address_effects(struct expr *lvalue, struct effects *effects)
{
    if (lvalue->kind == EXPR_MEMBER)
        add_address_effects(lvalue->a, effects);
    else if (lvalue->kind != EXPR_VAR)
        walk_expr(lvalue->kind == EXPR_DEREF ? lvalue->a : lvalue, add_effects, effects);
}

static bool add_effects(struct expr *expr, void *context)
{
    struct effects *effects = context;
    if (expr->kind == EXPR_CALL) {
        objects_merge(&effects->reads, &expr->callee->reads);
        objects_merge(&effects->writes, &expr->callee->writes);
    } else if (expr->kind == EXPR_ADDRESS) {
        add_address_effects(expr->a, effects);
        return false;
    } else if (expr->kind == EXPR_ASSIGN) {
        struct objects target = lvalue_objects(expr->a);
        objects_merge(&effects->writes, &target);
        if (expr->op != OP_NONE && !expr->atomic)
            objects_merge(&effects->reads, &target);
        add_address_effects(expr->a, effects);
        walk_expr(expr->b, add_effects, effects);
        return false;
    } else {
        struct objects read = lvalue_objects(expr);
        objects_merge(&effects->reads, &read);
    }
    return true;
}

struct effects expr_effects(struct expr *expr)
{
    struct effects effects = { 0 };
    walk_expr(expr, add_effects, &effects);
    return effects;
}

struct effects stmt_effects(struct stmt *stmt)
{
    struct effects effects = { 0 };
    walk_exprs(stmt, add_effects, &effects);
    return effects;
}

bool effects_write(const struct effects *effects)
{
    return objects_common(&effects->writes, &effects->writes) >= 0;
}

static void add_object(struct analysis *a, struct var *var)
{
    struct kernel *kernel = a->kernel;
    if (var->object >= 0)
        return;
    if (kernel->objects.count == MAX_OBJECTS) {
        deny(kernel->arena, a->refusal, var->place, "uses more than %d arrays", MAX_OBJECTS);
        return;
    }
    var->object = kernel->objects.count;
    vec_push(kernel->arena, &kernel->objects, var);
}

static bool find_objects(struct expr *expr, void *context)
{
    struct analysis *a = context;
    struct arena *arena = a->kernel->arena;
    struct var *var = expr->kind == EXPR_ADDRESS ? lvalue_var(expr->a) : NULL;
    if (var && var->type->kind == TYPE_POINTER)
        return deny(arena, a->refusal, expr->place, "takes the address of the pointer '%s'",
                    var->name);
    if (expr->kind == EXPR_VAR && type_is_aggregate(expr->var->type))
        var = expr->var;
    if (var)
        add_object(a, var);
    return true;
}

static void flow_into(struct analysis *a, struct objects *into, const struct expr *value)
{
    if (!type_holds_pointers(value->type))
        return;
    struct objects targets = value->type->kind == TYPE_POINTER ? pointer_targets(value)
                                                               : pointer_origins(a->kernel, value);
    a->changed |= objects_merge(into, &targets);
}

/* What is copied into shared memory may be read back through any root. */
static void copy_aggregate(struct analysis *a, const struct expr *assignment)
{
    struct objects targets = lvalue_objects(assignment->a);
    vec_each (object, a->kernel->objects)
        if (objects_has(&targets, object_at))
            flow_into(a, object->kind == VAR_ROOT ? &a->stored.copied : &object->points_to,
                      assignment->b);
}

static bool propagate(struct expr *expr, void *context)
{
    if (expr->kind == EXPR_ASSIGN && type_is_aggregate(expr->type))
        copy_aggregate(context, expr);
    else if (expr->kind == EXPR_ASSIGN && expr->a->kind == EXPR_VAR)
        flow_into(context, &expr->a->var->points_to, expr->b);
    if (expr->kind == EXPR_CALL)
        vec_each (argument, expr->arguments)
            flow_into(context, &expr->callee->parameters.items[argument_at]->points_to, argument);
    return true;
}

static bool propagate_return(struct stmt *stmt, void *context)
{
    struct analysis *a = context;
    if (stmt->kind == STMT_RETURN && stmt->expr)
        flow_into(a, &a->function->returned, stmt->expr);
    return true;
}

/* Pointers that are compared must lie in one buffer on the device, whatever is touched. */
static void mark_compared(struct analysis *a, const struct expr *expr)
{
    struct kernel *kernel = a->kernel;
    struct objects both = pointer_targets(expr->a), other = pointer_targets(expr->b);
    objects_merge(&both, &other);
    int roots = 0;
    vec_each (root, kernel->roots)
        roots += objects_has(&both, root->object);
    if (roots > 0 && objects_private(kernel, &both))
        deny(kernel->arena, a->refusal, expr->place,
             "compares a pointer to shared memory with one to a private variable");
    vec_each (root, kernel->roots)
        if (roots > 1 && objects_has(&both, root->object))
            root->flags |= HM_RT_READS | HM_RT_ANYWHERE;
}

static bool check_pointer_use(struct expr *expr, void *context)
{
    struct analysis *a = context;
    struct kernel *kernel = a->kernel;
    if (expr->kind == EXPR_BINARY && expr->op != OP_COMMA && expr->a->type->kind == TYPE_POINTER)
        mark_compared(a, expr);
    if (expr->type->kind != TYPE_POINTER)
        return true;
    struct objects targets = pointer_targets(expr);
    vec_each (object, kernel->objects) {
        if (!objects_has(&targets, object_at) || (object->kind != VAR_ROOT && !object->in_scratch))
            continue;
        if (expr->type->target->kind != TYPE_OPAQUE)
            object->alignment = MAX(object->alignment, expr->type->target->align);
        if (objects_private(kernel, &targets))
            return deny(kernel->arena, a->refusal, expr->place,
                        "has a pointer that may point to '%s' or to a private variable",
                        object->name);
    }
    return true;
}

/* C leaves the order of operands open, and compilers for devices choose differently from gcc. */
static void require_independent(struct analysis *a, struct expr *first, struct effects one,
                                struct expr *second)
{
    struct effects other = expr_effects(second);
    objects_merge(&one.reads, &one.writes);
    int shared = objects_common(&one.reads, &other.writes);
    if (shared < 0)
        shared = objects_common(&one.writes, &other.reads);
    if (shared >= 0)
        deny(a->kernel->arena, a->refusal, first->place,
             "changes and uses '%s' in one expression, in an order that C leaves open",
             a->kernel->objects.items[shared]->name);
}

static bool check_order(struct expr *expr, void *context)
{
    if (expr_is_pure(expr))
        return false;
    bool ordered = expr->op == OP_AND || expr->op == OP_OR || expr->op == OP_COMMA;
    if (expr->kind == EXPR_ASSIGN && expr->op == OP_NONE) {
        struct effects finding = { 0 };
        add_address_effects(expr->a, &finding);
        require_independent(context, expr, finding, expr->b);
    } else if (expr->b && expr->kind != EXPR_CHOICE && !ordered) {
        require_independent(context, expr, expr_effects(expr->a), expr->b);
    }
    vec_each (argument, expr->arguments)
        for (int i = 0; i < argument_at; i++)
            require_independent(context, expr, expr_effects(expr->arguments.items[i]), argument);
    return true;
}

static bool forget_own_objects(struct stmt *stmt, void *context)
{
    struct function *function = context;
    int object = stmt->kind == STMT_DECLARE ? stmt->var->object : -1;
    if (object >= 0) {
        objects_remove(&function->reads, object);
        objects_remove(&function->writes, object);
    }
    return true;
}

/* A constant static table is a local on devices, so it ends with the call. */
static bool check_returned(struct stmt *stmt, void *context)
{
    struct analysis *a = context;
    if (stmt->kind == STMT_DECLARE && objects_has(&a->function->returned, stmt->var->object))
        deny(a->kernel->arena, a->refusal, stmt->place,
             "calls %s(), which returns a pointer to its own '%s'", a->function->name,
             stmt->var->name);
    return true;
}

static void summarise(struct function *function)
{
    struct effects effects = stmt_effects(function->body);
    function->reads = effects.reads;
    function->writes = effects.writes;
    walk_stmts(function->body, forget_own_objects, function);
    vec_each (parameter, function->parameters)
        forget_own_objects(&(struct stmt){ .kind = STMT_DECLARE, .var = parameter }, function);
}

static void find_targets(struct analysis *a)
{
    struct kernel *kernel = a->kernel;
    kernel->objects.count = 0;
    a->stored.copied = (struct objects){ 0 };
    vec_each (var, kernel->all) {
        var->object = -1;
        var->points_to = (struct objects){ 0 };
    }
    vec_each (function, kernel->functions)
        function->returned = (struct objects){ 0 };
    vec_each (root, kernel->roots) {
        add_object(a, root);
        root->slot = root_at;
        objects_add(&root->points_to, root_at);
    }
    walk_kernel(kernel, find_objects, a);
    for (a->changed = !a->refusal->reason; a->changed;) {
        a->changed = false;
        walk_kernel(kernel, propagate, a);
        vec_each (function, kernel->functions) {
            a->function = function;
            walk_stmts(function->body, propagate_return, a);
        }
    }
}

/* Each round may find roots that stored pointers lead to, and objects are then numbered afresh. */
bool pointers_analyse(struct kernel *kernel, struct refusal *refusal)
{
    struct analysis a = { .kernel = kernel,
                          .refusal = refusal,
                          .stored = { .kernel = kernel, .refusal = refusal } };
    do
        find_targets(&a);
    while (!refusal->reason && stored_find_roots(&a.stored));
    if (refusal->reason || !scratch_assign(kernel, refusal))
        return false;

    vec_each (function, kernel->functions) {
        a.function = function;
        walk_stmts(function->body, check_returned, &a);
        summarise(function);
    }
    struct effects effects = stmt_effects(kernel->body);
    vec_each (root, kernel->roots)
        root->flags |= (objects_has(&effects.reads, root->object) ? HM_RT_READS : 0) |
                       (objects_has(&effects.writes, root->object) ? HM_RT_WRITES : 0);
    walk_kernel(kernel, check_pointer_use, &a);
    walk_kernel(kernel, check_order, &a);
    return !refusal->reason && stored_finish(&a.stored);
}
