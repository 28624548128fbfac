/* The rules for shared, private, firstprivate and lastprivate variables. */
#include "compiler/sharing.h"

#include "compiler/flow.h"
#include "compiler/pointers.h"
#include "runtime/abi.h"

struct check {
    struct kernel *kernel;
    struct refusal *refusal;
    struct var *var;
    bool written; /* outside the guard of one iteration */
    exprs guards;
};

/* E, if `stmt` is `if (counter == E) ...` without an else. */
static struct expr *single_iteration(const struct kernel *kernel, const struct stmt *stmt)
{
    if (stmt->kind != STMT_IF || stmt->other || stmt->expr->op != OP_EQ)
        return NULL;
    struct expr *sides[] = { stmt->expr->a, stmt->expr->b };
    for (int i = 0; i < 2; i++) {
        struct expr *counter = sides[i]->kind == EXPR_CAST ? sides[i]->a : sides[i];
        if (expr_is_var(counter, kernel->counter) && sides[i]->type->kind == TYPE_INT &&
            sides[i]->type->size >= counter->type->size && expr_is_invariant(sides[!i]))
            return sides[!i];
    }
    return NULL;
}

static void move_to_memory(struct kernel *kernel, struct var *var)
{
    if (var->kind != VAR_VALUE)
        return;
    var->kind = VAR_ROOT;
    var->type = type_pointer(kernel->arena, var->type);
    var->by_address = var->sized = var->was_value = true;
    vec_push(kernel->arena, &kernel->roots, var);
}

static bool find_shared_writes(struct expr *expr, void *context)
{
    struct check *c = context;
    bool exposes = expr->kind == EXPR_ASSIGN || expr->kind == EXPR_ADDRESS;
    if (!exposes || expr->a->kind != EXPR_VAR || expr->a->var->kind == VAR_LOCAL)
        return true;
    if (expr->a->type->kind == TYPE_POINTER)
        return deny(c->kernel->arena, c->refusal, expr->place,
                    "all iterations share the pointer '%s' and may change it; if it is scratch, "
                    "add private(%s)",
                    expr->a->var->name, expr->a->var->name);
    if (expr->a->var->in_register)
        return deny(c->kernel->arena, c->refusal, expr->place,
                    "all iterations share the register variable '%s' and may change it; if it is "
                    "scratch, add private(%s)",
                    expr->a->var->name, expr->a->var->name);
    move_to_memory(c->kernel, expr->a->var);
    return true;
}

/* A use of a moved number still has the number's type. */
static bool is_moved_number(const struct expr *expr)
{
    return expr->kind == EXPR_VAR && expr->var->kind == VAR_ROOT && type_is_number(expr->type);
}

static bool load_from_memory(struct expr *expr, void *context)
{
    const struct check *c = context;
    if (is_moved_number(expr)) {
        struct expr *root = NEW(c->kernel->arena, struct expr, .kind = EXPR_VAR, .var = expr->var,
                                .type = expr->var->type, .place = expr->place);
        *expr = (struct expr){
            .kind = EXPR_DEREF, .type = expr->type, .a = root, .place = expr->place
        };
    }
    return true;
}

/* Many iterations may set a shared flag to one value. Any other write is a race. */
static bool check_flag(struct expr *expr, void *context)
{
    struct check *c = context;
    if (expr->kind == EXPR_ASSIGN && is_moved_number(expr->a) && !expr->atomic &&
        !(expr->a->var->flags & HM_RT_OWN) && (expr->op != OP_NONE || !expr_is_invariant(expr->b)))
        deny(c->kernel->arena, c->refusal, expr->place,
             "iterations race to write the shared variable '%s'; it needs private() or reduction()",
             expr->a->var->name);
    return true;
}

static bool check_flags(struct stmt *stmt, void *context)
{
    const struct check *c = context;
    walk_expr(stmt->start, check_flag, context);
    walk_expr(stmt->expr, check_flag, context);
    walk_expr(stmt->step, check_flag, context);
    return !single_iteration(c->kernel, stmt);
}

bool sharing_prepare(struct kernel *kernel, struct refusal *refusal)
{
    struct check c = { .kernel = kernel, .refusal = refusal };
    walk_kernel(kernel, find_shared_writes, &c);
    walk_stmts(kernel->body, check_flags, &c);
    vec_each (function, kernel->functions)
        walk_stmts(function->body, check_flags, &c);
    walk_kernel(kernel, load_from_memory, &c);

    vars values = { 0 };
    vec_each (value, kernel->values)
        if (value->kind == VAR_VALUE)
            vec_push(kernel->arena, &values, value);
    kernel->values = values;
    vec_each (value, kernel->values)
        value->slot = value_at;
    vec_each (root, kernel->roots)
        root->slot = root_at;
    if (kernel->roots.count > HM_RT_MAX_ROOTS || kernel->values.count > HM_RT_MAX_VALUES)
        deny(kernel->arena, refusal, kernel->place, "uses more than %d shared arrays or %d values",
             HM_RT_MAX_ROOTS, HM_RT_MAX_VALUES);
    return !refusal->reason;
}

static bool expr_writes(struct arena *arena, struct expr *expr, const struct var *var)
{
    vars assigned = { 0 };
    expr_assigned(arena, expr, &assigned);
    struct effects effects = expr_effects(expr);
    return vars_contain(&assigned, var) || objects_has(&effects.writes, var->object);
}

static bool find_writes(struct stmt *stmt, void *context)
{
    struct check *c = context;
    struct arena *arena = c->kernel->arena;
    struct expr *guard = single_iteration(c->kernel, stmt);
    if (guard) {
        struct check inside = { .kernel = c->kernel, .var = c->var };
        walk_stmts(stmt->body, find_writes, &inside);
        if (inside.written || inside.guards.count)
            vec_push(arena, &c->guards, guard);
        return false;
    }
    c->written |= expr_writes(arena, stmt->start, c->var) ||
                  expr_writes(arena, stmt->expr, c->var) || expr_writes(arena, stmt->step, c->var);
    return true;
}

static bool is_collapsed(struct stmt *stmt, void *found)
{
    *(bool *)found |= stmt->collapsed;
    return true;
}

struct advance {
    const struct var *var;
    unsigned long sum; /* of the constants that every iteration adds */
    int others;        /* assignments that are not among those */
};

static bool count_assignment(struct expr *expr, void *context)
{
    struct advance *advance = context;
    advance->others += expr->kind == EXPR_ASSIGN && expr_is_var(expr->a, advance->var);
    return true;
}

static bool add_sure_step(struct expr *expr, void *context)
{
    struct advance *advance = context;
    if (expr->kind == EXPR_ASSIGN && expr_is_var(expr->a, advance->var)) {
        struct expr *sum = expr->op == OP_NONE ? without_casts(expr->b) : expr;
        if ((sum->op == OP_ADD || sum->op == OP_SUB) &&
            expr_is_var(without_casts(sum->a), advance->var) &&
            without_casts(sum->b)->kind == EXPR_INT) {
            unsigned long step = (unsigned long)without_casts(sum->b)->integer;
            advance->sum += sum->op == OP_ADD ? step : -step;
            advance->others--;
        }
    }
    return expr->kind != EXPR_CHOICE && expr->op != OP_AND && expr->op != OP_OR;
}

static bool add_sure_steps(struct stmt *stmt, void *context)
{
    if (stmt->kind == STMT_EXPR)
        walk_expr(stmt->expr, add_sure_step, context);
    return stmt->kind == STMT_BLOCK;
}

/* gcc sets a linear variable only where a thread's run of iterations starts, and leaves the rest to
 * the body. */
static bool takes_its_step(const struct kernel *kernel, const struct private_var *entry)
{
    struct advance advance = { .var = entry->var };
    walk_exprs(kernel->body, count_assignment, &advance);
    walk_stmts(kernel->body, add_sure_steps, &advance);
    return advance.others == 0 && advance.sum == (unsigned long)entry->step &&
           entry->var->object < 0 && !stmt_leaves_by(kernel->body, STMT_CONTINUE);
}

static void check_private(struct kernel *kernel, const struct private_var *entry,
                          const struct flow *flow, struct refusal *refusal)
{
    struct arena *arena = kernel->arena;
    struct var *var = entry->var;
    struct check c = { .kernel = kernel, .var = var };
    walk_stmts(kernel->body, find_writes, &c);
    bool changes = c.written || c.guards.count, collapsed = false;
    walk_stmts(kernel->body, is_collapsed, &collapsed);
    if (var == kernel->counter && changes)
        deny(arena, refusal, kernel->place, "changes its own counter '%s'", var->name);
    if (entry->last && var->type->kind == TYPE_POINTER)
        deny(arena, refusal, kernel->place, "the lastprivate '%s' is a pointer", var->name);
    if (entry->linear && !takes_its_step(kernel, entry))
        deny(arena, refusal, kernel->place,
             "may not add %ld to the linear variable '%s' in every iteration, so gcc's result "
             "depends on the schedule",
             entry->step, var->name);
    kernel->divisible &= !(entry->first && entry->last);
    if (entry->preset || (entry->first && !changes))
        return;
    struct effects effects = stmt_effects(kernel->body);
    if (entry->by_region && type_is_aggregate(var->type) &&
        objects_has(&effects.reads, var->object) != objects_has(&effects.writes, var->object))
        deny(arena, refusal, kernel->place, "the private '%s' passes values between loops",
             var->name);

    /* What starts undefined can be carried only by an iteration that knows it is not the first. */
    bool starts_anywhere = !entry->first && !kernel->has_chunks && changes;
    const struct expr *early = !type_is_aggregate(var->type) || entry->last
                                   ? flow->unset_read[var->id]
                               : starts_anywhere ? flow->bare_read[var->id]
                                                 : flow->blind_read[var->id];
    bool lingers = entry->last && !flow->always_set[var->id];
    if (!early && !lingers)
        return;
    /* No iteration sees what the last one leaves. The launch checks that it is the last. */
    if (entry->first && !c.written && !collapsed) {
        vec_each (guard, c.guards)
            vec_push(arena, &kernel->only_if_last, guard);
        kernel->divisible = false;
        return;
    }
    if (early)
        deny(arena, refusal, early->place,
             "the private '%s' may keep its value from an earlier iteration", var->name);
    else
        deny(arena, refusal, kernel->place,
             "the lastprivate '%s' is not wholly set by every iteration", var->name);
}

static bool check_atomic(struct expr *expr, void *context)
{
    const struct check *c = context;
    struct objects targets = expr->atomic ? lvalue_objects(expr->a) : (struct objects){ 0 };
    vec_each (root, c->kernel->roots) {
        if (!objects_has(&targets, root->object))
            continue;
        root->flags |= HM_RT_ATOMIC;
        if (expr->was_critical && (root->flags & HM_RT_READS))
            deny(c->kernel->arena, c->refusal, expr->place,
                 "reads '%s', which a critical section changes", root->name);
    }
    return true;
}

bool sharing_check(struct kernel *kernel, struct refusal *refusal)
{
    walk_kernel(kernel, check_atomic, &(struct check){ .kernel = kernel, .refusal = refusal });
    vec_each (root, kernel->roots) {
        if (!(root->flags & HM_RT_WRITES))
            continue;
        if (root->flags & HM_RT_SNAPSHOT)
            deny(kernel->arena, refusal, kernel->place,
                 "changes the firstprivate '%s', which later iterations would see", root->name);
        if (root->flags & HM_RT_OWN)
            deny(kernel->arena, refusal, kernel->place,
                 "changes the private '%s', whose value may come from outside the loop or leave it",
                 root->name);
        if (root->was_value && (root->flags & HM_RT_READS))
            deny(kernel->arena, refusal, root->place,
                 "iterations race to read and write the shared variable '%s'", root->name);
    }
    struct flow flow = flow_follow(kernel, (stmts){ 0 });
    vec_each (entry, kernel->privates)
        if (!entry->reduction && !entry->carried)
            check_private(kernel, entry, &flow, refusal);
    return !refusal->reason;
}
