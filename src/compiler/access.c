/* Building the nest by running the tree on polynomials. Callees are followed at each call. */
#include "compiler/pointers.h"
#include "compiler/tracing.h"

#include <stdlib.h>

enum { MOST_STEPS = 2000000 }; /* callees that call each other twice over can make this explode */

/* A compiler keeps what it has read from a known place, so a repeat of that is free. */
static void add_access(struct walk *w, struct access access)
{
    vec_each (old, w->nest->accesses)
        if (old.scope == access.scope && old.conditional == access.conditional &&
            accesses_alike(w->arena, &old, &access)) {
            w->nest->accesses.items[old_at].frequency += access.offset ? 0 : access.frequency;
            return;
        }
    vec_push(w->arena, &w->nest->accesses, access);
}

static bool is_conditional(const struct walk *w)
{
    return w->jumped || w->likelihood < 1;
}

static void record(struct walk *w, const struct expr *lvalue, struct value at, bool writes)
{
    if (w->quiet)
        return;
    check_filling(w, lvalue, at, writes);
    struct objects objects = lvalue_objects(lvalue);
    vec_each (root, w->kernel->objects) {
        if (!objects_has(&objects, root->object) || (at.root && at.root != root))
            continue;
        struct access access = { .root = root,
                                 .offset = at.root ? at.poly : NULL,
                                 .bytes = lvalue->type->size,
                                 .writes = writes,
                                 .atomic = w->atomic,
                                 .loop = w->loop,
                                 .conditional = is_conditional(w),
                                 .frequency = w->likelihood,
                                 .place = lvalue->place };
        if (root->kind == VAR_LOCAL) {
            access.offset = at.assumed.count ? NULL : access.offset;
            vec_push(w->arena, &w->nest->private_accesses, access);
            continue;
        }
        access.scope = current_scope(w);
        if (access.offset)
            rely_on(w, at);
        else
            root->flags |= HM_RT_ANYWHERE;
        add_access(w, access);
    }
}

static void forget(struct walk *w, vars changed)
{
    vec_each (var, changed)
        w->vars[var->id] = unknown;
}

static void set_var(struct walk *w, const struct var *var, struct value value)
{
    w->vars[var->id] = var->object < 0 ? value : unknown; /* else a pointer may change it */
}

static struct value evaluate(struct walk *w, struct expr *expr);
static void run(struct walk *w, struct stmt *stmt);

static bool names_object(const struct expr *expr)
{
    return expr->kind == EXPR_VAR && expr->var->kind == VAR_LOCAL && expr->var->object >= 0;
}

static struct value address_of(struct walk *w, struct expr *lvalue)
{
    if (lvalue->kind == EXPR_DEREF)
        return evaluate(w, lvalue->a);
    if (lvalue->kind == EXPR_MEMBER)
        return advanced(w, address_of(w, lvalue->a), lvalue->field->offset,
                        known(poly_constant(w->arena, 1)));
    if (lvalue->kind != EXPR_VAR)
        evaluate(w, lvalue);
    else if (names_object(lvalue))
        return (struct value){ .poly = poly_constant(w->arena, 0), .root = lvalue->var };
    return unknown;
}

static struct value evaluate_assignment(struct walk *w, struct expr *expr)
{
    struct value value = evaluate(w, expr->b);
    if (expr->a->kind != EXPR_VAR || names_object(expr->a)) {
        struct value at = address_of(w, expr->a);
        w->atomic = expr->atomic;
        if (expr->op != OP_NONE)
            record(w, expr->a, at, false);
        record(w, expr->a, at, true);
        w->atomic = false;
        return unknown;
    }
    struct value old = w->vars[expr->a->var->id];
    const struct type *type = expr->type;
    if (expr->op != OP_NONE && type->kind == TYPE_POINTER)
        value =
            advanced(w, old, expr->op == OP_ADD ? type->target->size : -type->target->size, value);
    else if (expr->atomic)
        value = old = unknown;
    else if (expr->op != OP_NONE)
        value = expr->b->type == type && type->size >= 4 ? arithmetic(w, expr->op, type, old, value)
                                                         : unknown;
    set_var(w, expr->a->var, value);
    return expr->postfix ? old : value;
}

static bool ends_in_jump(const struct stmt *stmt)
{
    while (stmt && stmt->kind == STMT_BLOCK && stmt->children.count)
        stmt = stmt->children.items[stmt->children.count - 1];
    return stmt &&
           (stmt->kind == STMT_BREAK || stmt->kind == STMT_CONTINUE || stmt->kind == STMT_RETURN ||
            stmt->kind == STMT_STOP || stmt->kind == STMT_DORMANT);
}

/* Runs both branches of a test that has been evaluated, leaving what they assign unknown. */
static void perhaps(struct walk *w, struct expr *test, struct stmt *yes, struct stmt *no)
{
    vars changed = { 0 };
    stmt_assigned(w->arena, yes, &changed);
    stmt_assigned(w->arena, no, &changed);
    struct value *before = arena_allocate(w->arena, (size_t)changed.count * sizeof *before);
    vec_each (var, changed)
        before[var_at] = w->vars[var->id];
    const struct condition *around = w->condition, *if_yes = condition_given(w, test, true),
                           *if_no = condition_given(w, test, false);
    count_branch(w);
    bool switched = w->switched;
    double likelihood = w->likelihood, chance = chance_of(test);
    w->likelihood = likelihood * chance;
    w->condition = if_yes;
    w->switched = switched || condition_has_switch(if_yes, around);
    run(w, yes);
    vec_each (var, changed)
        w->vars[var->id] = before[var_at];
    w->likelihood = likelihood * (1 - chance);
    w->condition = if_no;
    w->switched = switched || condition_has_switch(if_no, around);
    run(w, no);
    w->switched = switched;
    w->likelihood = likelihood;
    w->condition = ends_in_jump(yes) ? if_no : ends_in_jump(no) ? if_yes : around;
    forget(w, changed);
}

static bool count_returns(struct stmt *stmt, void *count)
{
    *(int *)count += stmt->kind == STMT_RETURN;
    return true;
}

static struct value evaluate_call(struct walk *w, struct expr *call)
{
    const struct function *callee = call->callee;
    struct value *arguments =
        arena_allocate(w->arena, (size_t)call->arguments.count * sizeof *arguments);
    vec_each (argument, call->arguments)
        arguments[argument_at] = evaluate(w, argument);
    vec_each (parameter, callee->parameters)
        set_var(w, parameter, arguments[parameter_at]);
    bool was_in_callee = w->in_callee, had_jumped = w->jumped;
    const struct condition *around = w->condition;
    w->in_callee = true;
    run(w, callee->body);
    w->condition = around;
    w->in_callee = was_in_callee;
    w->jumped = had_jumped;
    int returns = 0;
    walk_stmts(callee->body, count_returns, &returns);
    stmts body = callee->body->children;
    return returns == 1 && body.items[body.count - 1]->kind == STMT_RETURN ? w->returned : unknown;
}

static struct value evaluate_binary(struct walk *w, struct expr *expr)
{
    struct value a = evaluate(w, expr->a);
    if (expr->kind == EXPR_CHOICE || expr->op == OP_AND || expr->op == OP_OR) {
        struct stmt second = { .kind = STMT_EXPR, .expr = expr->b };
        struct stmt third = { .kind = STMT_EXPR, .expr = expr->c };
        if (expr->op == OP_OR)
            perhaps(w, expr->a, NULL, &second);
        else
            perhaps(w, expr->a, &second, &third);
        return unknown;
    }
    struct value b = evaluate(w, expr->b);
    if (expr->kind == EXPR_OFFSET)
        return advanced(w, a, expr->type->target->size, b);
    return expr->op == OP_COMMA ? b : arithmetic(w, expr->op, expr->type, a, b);
}

static struct value evaluate_read(struct walk *w, struct expr *lvalue)
{
    struct value at = address_of(w, lvalue);
    record(w, lvalue, at, false);
    return loaded(w, at, lvalue->type);
}

static struct value value_of(struct walk *w, struct expr *expr)
{
    switch (expr->kind) {
    case EXPR_INT:
        return expr->type->kind == TYPE_INT ? known(poly_constant(w->arena, expr->integer))
                                            : unknown;
    case EXPR_VAR:
        return names_object(expr) ? evaluate_read(w, expr) : w->vars[expr->var->id];
    case EXPR_DEREF:
    case EXPR_MEMBER:
        return evaluate_read(w, expr);
    case EXPR_ADDRESS:
        return address_of(w, expr->a);
    case EXPR_UNARY: {
        struct value operand = evaluate(w, expr->a), zero = known(poly_constant(w->arena, 0));
        return expr->op == OP_NEGATE ? arithmetic(w, OP_SUB, expr->type, zero, operand) : unknown;
    }
    case EXPR_OFFSET:
    case EXPR_BINARY:
    case EXPR_CHOICE:
        return evaluate_binary(w, expr);
    case EXPR_ASSIGN:
        return evaluate_assignment(w, expr);
    case EXPR_CAST:
        return converted(w, evaluate(w, expr->a), expr->a->type, expr->type);
    case EXPR_CALL:
        return evaluate_call(w, expr);
    default:
        vec_each (argument, expr->arguments)
            evaluate(w, argument);
        return unknown;
    }
}

static struct value evaluate(struct walk *w, struct expr *expr)
{
    if (!expr || ++w->steps > MOST_STEPS)
        return unknown;
    struct value value = value_of(w, expr);
    count_operation(w, expr, value);
    return value;
}

struct value evaluate_quietly(struct walk *w, struct expr *expr)
{
    if (!expr_is_pure(expr))
        return unknown;
    bool was_quiet = w->quiet;
    w->quiet = true;
    struct value value = evaluate(w, expr);
    w->quiet = was_quiet;
    return value;
}

static void run_loop(struct walk *w, struct stmt *stmt)
{
    evaluate(w, stmt->start);
    size_t bytes = (size_t)w->kernel->all.count * sizeof *w->vars;
    struct value *entry = memcpy(must_allocate(bytes), w->vars, bytes);
    vars changed = { 0 };
    stmt_assigned(w->arena, stmt->body, &changed);
    expr_assigned(w->arena, stmt->expr, &changed);
    expr_assigned(w->arena, stmt->step, &changed);
    forget(w, changed);

    struct loop *loop =
        NEW(w->arena, struct loop, .stmt = stmt, .parent = w->loop, .depth = w->loop->depth + 1,
            .in_callee = w->in_callee, .conditional = is_conditional(w));
    vec_push(w->arena, &w->nest->loops, loop);
    if (stmt->kind == STMT_LOOP && stmt->expr)
        read_test(w, loop, stmt->expr, entry);
    free(entry);

    /* The test also runs when the loop does not, and with the counter past its end. */
    if (stmt->kind == STMT_LOOP)
        evaluate(w, stmt->expr);
    const struct condition *around = w->condition;
    bool had_jumped = w->jumped;
    w->loop = loop;
    if (loop->counter)
        w->vars[loop->var->id] = known(poly_symbol(w->arena, loop->counter));
    run(w, stmt->body);
    w->condition = around;
    forget(w, changed);
    evaluate(w, stmt->kind == STMT_DO ? stmt->expr : stmt->step);
    loop->operations += 1;
    w->loop = loop->parent;
    w->jumped = had_jumped || stmt_leaves_by(stmt->body, STMT_RETURN);
    forget(w, changed);
}

static void run_switch(struct walk *w, struct stmt *stmt)
{
    evaluate(w, stmt->expr);
    vars changed = { 0 };
    stmt_assigned(w->arena, stmt->body, &changed);
    const struct condition *around = w->condition;
    count_branch(w);
    w->likelihood /= 4;
    vec_each (child, stmt->body->children) {
        if (child->kind == STMT_CASE) {
            forget(w, changed);
            w->condition = around;
        }
        run(w, child);
    }
    w->likelihood *= 4;
    w->condition = around;
    forget(w, changed);
}

static void run(struct walk *w, struct stmt *stmt)
{
    if (!stmt || w->steps > MOST_STEPS)
        return;
    switch (stmt->kind) {
    case STMT_BLOCK:
        vec_each (child, stmt->children)
            run(w, child);
        break;
    case STMT_DECLARE:
        set_var(w, stmt->var, unknown);
        break;
    case STMT_EXPR:
    case STMT_STOP:
        evaluate(w, stmt->expr);
        break;
    case STMT_DORMANT:
        if (!w->switched && !w->refusal->reason)
            *w->refusal = *stmt->refusal;
        check_filling_at_dormant(w, stmt->place);
        vec_push(w->arena, &w->nest->must_miss,
                 (struct dormant){ current_scope(w), stmt->refusal });
        break;
    case STMT_IF:
        evaluate(w, stmt->expr);
        perhaps(w, stmt->expr, stmt->body, stmt->other);
        break;
    case STMT_LOOP:
    case STMT_DO:
        run_loop(w, stmt);
        break;
    case STMT_SWITCH:
        run_switch(w, stmt);
        break;
    case STMT_RETURN:
        w->returned = evaluate(w, stmt->expr);
        w->jumped = true;
        break;
    case STMT_BREAK:
    case STMT_CONTINUE:
        w->jumped = true;
        break;
    case STMT_CASE:
        break;
    }
}

static void enter_kernel(struct walk *w)
{
    struct arena *arena = w->arena;
    struct nest *nest = w->nest;
    nest->first = new_symbol(w, (struct symbol){ .kind = SYMBOL_RANGE, .name = "first" });
    nest->last = new_symbol(w, (struct symbol){ .kind = SYMBOL_RANGE, .name = "last" });
    vec_each (var, w->kernel->values) {
        struct symbol symbol = { .kind = SYMBOL_VALUE, .name = var->name, .var = var };
        if (type_is_integer(var->type))
            w->vars[var->id] = known(poly_symbol(arena, new_symbol(w, symbol)));
    }
    vec_each (root, w->kernel->roots)
        w->vars[root->id] = (struct value){ .poly = poly_constant(arena, 0), .root = root };

    struct loop *loop = w->loop = NEW(arena, struct loop, .low = poly_symbol(arena, nest->first),
                                      .high = poly_symbol(arena, nest->last),
                                      .stride = poly_constant(arena, 1), .var = w->kernel->counter);
    loop->counter = new_symbol(
        w, (struct symbol){ .kind = SYMBOL_COUNTER, .name = loop->var->name, .loop = loop });
    vec_push(arena, &nest->loops, loop);
    w->vars[w->kernel->index->id] = known(poly_symbol(arena, loop->counter));
    run(w, w->kernel->prologue);
    w->vars[w->kernel->counter->id].assumed.count = 0; /* OpenMP keeps it within its type */
}

/* The last iteration of the worksharing loop supplies the lastprivate values, which it has only if
 * the loops collapsed into it run. */
static void require_last_values(struct nest *nest, const struct kernel *kernel,
                                struct refusal *refusal)
{
    vec_each (entry, kernel->privates)
        vec_each (loop, nest->loops) {
            if (!entry->last || !loop->stmt || !loop->stmt->collapsed)
                continue;
            if (loop->counter && loop_length(nest->arena, loop))
                vec_push(nest->arena, &nest->must_run, loop);
            else
                deny(nest->arena, refusal, loop->stmt->place,
                     "the lastprivate '%s' comes from a collapsed loop that may be empty",
                     entry->host);
        }
}

struct nest *nest_build(struct kernel *kernel, struct refusal *refusal)
{
    struct arena *arena = kernel->arena;
    struct nest *nest = NEW(arena, struct nest, .arena = arena);
    struct walk w = { .arena = arena,
                      .kernel = kernel,
                      .nest = nest,
                      .likelihood = 1,
                      .refusal = refusal,
                      .fillings =
                          arena_allocate(arena, (size_t)kernel->all.count * sizeof *w.fillings),
                      .vars = arena_allocate(arena, (size_t)kernel->all.count * sizeof *w.vars) };
    enter_kernel(&w);
    const struct poly *counter = w.vars[kernel->counter->id].poly;
    const struct poly *step = poly_coefficient(arena, counter, w.loop->counter);
    const struct poly *final = poly_add(arena, poly_coefficient(arena, counter, NULL), 1,
                                        poly_multiply(arena, step, w.loop->high));
    vec_each (guard, kernel->only_if_last) {
        struct value value = evaluate_quietly(&w, guard);
        rely_on(&w, value);
        vec_push(arena, &nest->must_vanish, poly_add(arena, final, -1, value.poly));
        if (!nest->must_vanish.items[guard_at])
            deny(arena, refusal, guard->place,
                 "one iteration changes a firstprivate variable, and it may not be the last");
    }
    run(&w, kernel->body);
    require_last_values(nest, kernel, refusal);
    if (w.steps > MOST_STEPS)
        deny(arena, refusal, kernel->place, "its call graph is too large to analyse");
    return refusal->reason ? NULL : nest;
}
