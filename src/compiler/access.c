/* Building the nest by running the tree on polynomials. Callees are followed at each call. */
#include "compiler/access.h"

#include "compiler/builtin.h"
#include "compiler/pointers.h"

#include <limits.h>
#include <stdlib.h>

enum {
    MOST_STEPS = 2000000,   /* callees that call each other twice over can make this explode */
    MOST_STRIDE = 1 << 30,  /* more may be a negative number in unsigned clothes */
    DIVISION_OPERATIONS = 6 /* against an addition */
};

/* An integer, or a byte offset from a root. */
struct value {
    const struct poly *poly;
    struct var *root;
    assumptions assumed;
};

struct walk {
    struct arena *arena;
    struct kernel *kernel;
    struct nest *nest;
    struct value *vars; /* by id */
    struct loop *loop;
    double likelihood; /* that the current code runs, in an iteration of its loop */
    bool jumped, in_callee;
    bool quiet; /* evaluating an expression a second time */
    struct value returned;
    long steps;
};

static const struct value unknown = { 0 };

static struct value known(const struct poly *poly)
{
    return (struct value){ .poly = poly };
}

static struct symbol *new_symbol(struct walk *w, struct symbol symbol)
{
    struct symbol *copy = NEW(w->arena, struct symbol);
    *copy = symbol;
    copy->id = w->nest->symbols.count;
    vec_push(w->arena, &w->nest->symbols, copy);
    return copy;
}

static const struct poly *derived(struct walk *w, const struct poly *a, enum op op,
                                  const struct poly *b)
{
    vec_each (symbol, w->nest->symbols)
        if (symbol->kind == SYMBOL_DERIVED && symbol->op == op &&
            poly_equal(w->arena, symbol->a, a) && poly_equal(w->arena, symbol->b, b))
            return poly_symbol(w->arena, symbol);
    const char *name = arena_format(w->arena, "(%s)", poly_text(w->arena, a, true));
    if (b)
        name = arena_format(w->arena, "(%s %s (%s))", name, operator_text(op),
                            poly_text(w->arena, b, true));
    struct symbol symbol = { .kind = SYMBOL_DERIVED, .name = name, .op = op, .a = a, .b = b };
    return poly_symbol(w->arena, new_symbol(w, symbol));
}

static void add_assumptions(struct walk *w, assumptions *into, assumptions more)
{
    vec_each (assumption, more) {
        bool present = false;
        vec_each (old, *into)
            present |= old->loop == assumption->loop && old->low == assumption->low &&
                       old->high == assumption->high &&
                       poly_equal(w->arena, old->value, assumption->value);
        if (!present)
            vec_push(w->arena, into, assumption);
    }
}

static struct value joined(struct walk *w, const struct poly *poly, struct value a, struct value b)
{
    struct value value = { .poly = poly, .root = a.root };
    add_assumptions(w, &value.assumed, a.assumed);
    add_assumptions(w, &value.assumed, b.assumed);
    return poly ? value : unknown;
}

static struct value assuming(struct walk *w, struct value value, long low, long high)
{
    long constant;
    if (!value.poly)
        return unknown;
    if (poly_is_constant(value.poly, &constant))
        return constant >= low && constant <= high ? value : unknown;
    struct value more = { 0 };
    vec_push(w->arena, &more.assumed,
             NEW(w->arena, struct assumption, .value = value.poly, .low = low, .high = high,
                 .loop = w->loop));
    return joined(w, value.poly, value, more);
}

/* 64-bit values need no assumption: they wrap just as addresses do. */
static struct value fitting(struct walk *w, struct value value, const struct type *type)
{
    if (type->size == 8)
        return value;
    long span = 1L << (8 * type->size);
    return type->is_signed ? assuming(w, value, -span / 2, span / 2 - 1)
                           : assuming(w, value, 0, span - 1);
}

/* ... but to be compared or divided, an unsigned one must not have wrapped. */
static struct value ordered(struct walk *w, struct value value, const struct type *type)
{
    return type->is_signed ? value : assuming(w, value, 0, LONG_MAX);
}

static struct value converted(struct walk *w, struct value value, const struct type *from,
                              const struct type *to)
{
    if (from->kind == TYPE_POINTER && to->kind == TYPE_POINTER)
        return value;
    if (from->kind != TYPE_INT || to->kind != TYPE_INT)
        return unknown;
    bool widens = from == to || (to->size > from->size && (to->is_signed || !from->is_signed));
    return widens ? value : fitting(w, value, to);
}

/* A sum that multiplies a counter becomes one symbol, so that it can be a row length. */
static const struct poly *product(struct walk *w, const struct poly *a, const struct poly *b)
{
    if (poly_has_counters(a) && !poly_has_counters(b) && b->terms.count > 1)
        b = derived(w, b, OP_NONE, NULL);
    else if (poly_has_counters(b) && !poly_has_counters(a) && a->terms.count > 1)
        a = derived(w, a, OP_NONE, NULL);
    return poly_multiply(w->arena, a, b);
}

static struct value arithmetic(struct walk *w, enum op op, const struct type *type, struct value a,
                               struct value b)
{
    long shift;
    if (!a.poly || !b.poly || a.root || b.root || type->kind != TYPE_INT)
        return unknown;
    const struct poly *result = NULL;
    if (op == OP_ADD || op == OP_SUB) {
        result = poly_add(w->arena, a.poly, op == OP_ADD ? 1 : -1, b.poly);
    } else if (op == OP_MUL) {
        result = product(w, a.poly, b.poly);
    } else if (op == OP_SHL && poly_is_constant(b.poly, &shift) && shift >= 0 && shift < 62) {
        result = poly_add(w->arena, poly_constant(w->arena, 0), 1L << shift, a.poly);
    } else if (op >= OP_DIV && op <= OP_SHR && !poly_has_counters(a.poly) &&
               !poly_has_counters(b.poly)) {
        a = ordered(w, a, type);
        b = ordered(w, b, type);
        result = a.poly && b.poly ? derived(w, a.poly, op, b.poly) : NULL;
    }
    struct value value = joined(w, result, a, b);
    return type->is_signed && op != OP_SHL ? value : fitting(w, value, type);
}

static struct value advanced(struct walk *w, struct value pointer, long bytes, struct value index)
{
    return joined(w, poly_add(w->arena, pointer.poly, bytes, index.poly), pointer, index);
}

static void record(struct walk *w, const struct expr *lvalue, struct value at, bool writes)
{
    if (w->quiet)
        return;
    struct objects objects = lvalue_objects(lvalue);
    vec_each (root, w->kernel->roots) {
        if (!objects_has(&objects, root->object) || (at.root && at.root != root))
            continue;
        struct access access = { .root = root,
                                 .offset = at.root ? at.poly : NULL,
                                 .bytes = lvalue->type->size,
                                 .writes = writes,
                                 .loop = w->loop,
                                 .conditional = w->jumped || w->likelihood < 1,
                                 .place = lvalue->place };
        if (access.offset)
            add_assumptions(w, &w->nest->assumptions, at.assumed);
        else
            root->flags |= HM_RT_ANYWHERE;
        bool repeated = false;
        vec_each (old, w->nest->accesses)
            repeated |= old.root == root && old.loop == access.loop && old.writes == writes &&
                        old.bytes == access.bytes && old.conditional == access.conditional &&
                        poly_equal(w->arena, old.offset, access.offset);
        if (!repeated)
            vec_push(w->arena, &w->nest->accesses, access);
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

static struct value address_of(struct walk *w, struct expr *lvalue)
{
    if (lvalue->kind == EXPR_DEREF)
        return evaluate(w, lvalue->a);
    if (lvalue->kind == EXPR_MEMBER)
        return advanced(w, address_of(w, lvalue->a), lvalue->field->offset,
                        known(poly_constant(w->arena, 1)));
    if (lvalue->kind != EXPR_VAR)
        evaluate(w, lvalue);
    return unknown;
}

static struct value evaluate_assignment(struct walk *w, struct expr *expr)
{
    struct value value = evaluate(w, expr->b);
    if (expr->a->kind != EXPR_VAR) {
        struct value at = address_of(w, expr->a);
        if (expr->op != OP_NONE)
            record(w, expr->a, at, false);
        record(w, expr->a, at, true);
        return unknown;
    }
    struct value old = w->vars[expr->a->var->id];
    const struct type *type = expr->type;
    if (expr->op != OP_NONE && type->kind == TYPE_POINTER)
        value =
            advanced(w, old, expr->op == OP_ADD ? type->target->size : -type->target->size, value);
    else if (expr->op != OP_NONE)
        value = expr->b->type == type && type->size >= 4 ? arithmetic(w, expr->op, type, old, value)
                                                         : unknown;
    set_var(w, expr->a->var, value);
    return expr->postfix ? old : value;
}

/* Runs code that may or may not run, leaving what it assigns unknown. */
static void perhaps(struct walk *w, struct stmt *one, struct stmt *other)
{
    vars changed = { 0 };
    stmt_assigned(w->arena, one, &changed);
    stmt_assigned(w->arena, other, &changed);
    struct value *before = arena_allocate(w->arena, (size_t)changed.count * sizeof *before);
    vec_each (var, changed)
        before[var_at] = w->vars[var->id];
    w->likelihood /= 2;
    run(w, one);
    vec_each (var, changed)
        w->vars[var->id] = before[var_at];
    run(w, other);
    w->likelihood *= 2;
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
    w->in_callee = true;
    run(w, callee->body);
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
        perhaps(w, &(struct stmt){ .kind = STMT_EXPR, .expr = expr->b },
                &(struct stmt){ .kind = STMT_EXPR, .expr = expr->c });
        return unknown;
    }
    struct value b = evaluate(w, expr->b);
    if (expr->kind == EXPR_OFFSET)
        return advanced(w, a, expr->type->target->size, b);
    return expr->op == OP_COMMA ? b : arithmetic(w, expr->op, expr->type, a, b);
}

static double operations_of(const struct expr *expr)
{
    if (expr->kind == EXPR_BUILTIN)
        return expr->builtin->cost;
    if (expr->op == OP_DIV || expr->op == OP_REM)
        return DIVISION_OPERATIONS;
    return expr->op != OP_NONE || expr->kind == EXPR_DEREF;
}

static struct value evaluate(struct walk *w, struct expr *expr)
{
    if (!expr || ++w->steps > MOST_STEPS)
        return unknown;
    w->loop->operations += w->quiet ? 0 : w->likelihood * operations_of(expr);
    switch (expr->kind) {
    case EXPR_INT:
        return expr->type->kind == TYPE_INT ? known(poly_constant(w->arena, expr->integer))
                                            : unknown;
    case EXPR_VAR:
        return w->vars[expr->var->id];
    case EXPR_DEREF:
    case EXPR_MEMBER:
        record(w, expr, address_of(w, expr), false);
        return unknown;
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

static struct value evaluate_quietly(struct walk *w, struct expr *expr)
{
    if (!expr_is_pure(expr))
        return unknown;
    w->quiet = true;
    struct value value = evaluate(w, expr);
    w->quiet = false;
    return value;
}

/* The variable that one side of a comparison is, perhaps widened. */
static struct var *compared_var(struct expr *side)
{
    struct expr *inner = side->kind == EXPR_CAST ? side->a : side;
    bool plain = inner->kind == EXPR_VAR && inner->type->kind == TYPE_INT &&
                 inner->type->size >= 4 && side->type->kind == TYPE_INT &&
                 side->type->size >= inner->type->size;
    return plain && inner->var->kind == VAR_LOCAL && inner->var->object < 0 ? inner->var : NULL;
}

/* What `step` adds to `var`, or subtracts if it sets `*subtracts`; NULL unless that is all it does
 * to it. */
static struct expr *stride_of(struct walk *w, struct expr *step, struct var *var, bool *subtracts)
{
    if (step->kind == EXPR_BINARY && step->op == OP_COMMA) {
        vars left = { 0 }, right = { 0 };
        expr_assigned(w->arena, step->a, &left);
        expr_assigned(w->arena, step->b, &right);
        if (vars_contain(&left, var) == vars_contain(&right, var))
            return NULL;
        return stride_of(w, vars_contain(&left, var) ? step->a : step->b, var, subtracts);
    }
    if (step->kind != EXPR_ASSIGN || !expr_is_var(step->a, var))
        return NULL;
    struct expr *sum = step->op == OP_NONE ? step->b : step;
    *subtracts = sum->op == OP_SUB;
    bool plain = (sum == step || sum->kind == EXPR_BINARY) && (*subtracts || sum->op == OP_ADD);
    return plain && expr_is_var(sum->a, var) ? sum->b : NULL;
}

/* Tries to read `var test bound` as the loop's count. `entry` holds the values before the loop. */
static bool read_count(struct walk *w, struct loop *loop, struct expr *side, enum op test,
                       struct expr *bound, const struct value *entry)
{
    struct var *var = compared_var(side);
    bool subtracts = false, down = test == OP_GT || test == OP_GE;
    struct expr *step =
        var && loop->stmt->step ? stride_of(w, loop->stmt->step, var, &subtracts) : NULL;
    vars changed = { 0 };
    stmt_assigned(w->arena, loop->stmt->body, &changed);
    expr_assigned(w->arena, loop->stmt->expr, &changed);
    if (!step || vars_contain(&changed, var))
        return false;

    struct value stride = evaluate_quietly(w, step);
    stride.poly =
        poly_add(w->arena, poly_constant(w->arena, 0), subtracts == down ? 1 : -1, stride.poly);
    stride = assuming(w, stride, 1, MOST_STRIDE);
    struct value start = ordered(w, entry[var->id], side->type);
    struct value end = ordered(w, evaluate_quietly(w, bound), side->type);
    end.poly = poly_plus(w->arena, end.poly, test == OP_LT ? -1 : test == OP_GT ? 1 : 0);
    /* Stepping down past zero would wrap instead of ending the loop. */
    struct value past = known(poly_constant(w->arena, 0));
    if (down && (!side->type->is_signed || !var->type->is_signed))
        past = assuming(w, known(poly_add(w->arena, end.poly, -1, stride.poly)), 0, LONG_MAX);
    if (!stride.poly || !start.poly || !end.poly || !past.poly || poly_has_counters(stride.poly))
        return false;

    const struct value used[] = { stride, start, end, past };
    for (size_t i = 0; i < COUNT_OF(used); i++)
        add_assumptions(w, &w->nest->assumptions, used[i].assumed);
    loop->counter =
        new_symbol(w, (struct symbol){ .kind = SYMBOL_COUNTER, .name = var->name, .loop = loop });
    loop->low = down ? end.poly : start.poly;
    loop->high = down ? start.poly : end.poly;
    loop->stride = stride.poly;
    loop->downward = down;
    loop->var = var;
    loop->test = test;
    loop->bound = bound;
    return true;
}

static bool read_test(struct walk *w, struct loop *loop, struct expr *test,
                      const struct value *entry)
{
    if (test->kind != EXPR_BINARY)
        return false;
    if (test->op == OP_AND) {
        bool counted = read_test(w, loop, test->a, entry) || read_test(w, loop, test->b, entry);
        loop->bound = NULL;
        return counted;
    }
    static const enum op mirrored[] = {
        [OP_LT] = OP_GT, [OP_LE] = OP_GE, [OP_GT] = OP_LT, [OP_GE] = OP_LE
    };
    return test->op >= OP_LT && test->op <= OP_GE &&
           (read_count(w, loop, test->a, test->op, test->b, entry) ||
            read_count(w, loop, test->b, mirrored[test->op], test->a, entry));
}

static void run_loop(struct walk *w, struct stmt *stmt)
{
    evaluate(w, stmt->start);
    size_t bytes = (size_t)w->kernel->var_count * sizeof *w->vars;
    struct value *entry = memcpy(must_allocate(bytes), w->vars, bytes);
    vars changed = { 0 };
    stmt_assigned(w->arena, stmt->body, &changed);
    expr_assigned(w->arena, stmt->expr, &changed);
    expr_assigned(w->arena, stmt->step, &changed);
    forget(w, changed);

    struct loop *loop = NEW(w->arena, struct loop, .stmt = stmt, .parent = w->loop,
                            .depth = w->loop->depth + 1, .in_callee = w->in_callee);
    vec_push(w->arena, &w->nest->loops, loop);
    if (stmt->kind == STMT_LOOP && stmt->expr)
        read_test(w, loop, stmt->expr, entry);
    free(entry);

    /* The test also runs when the loop does not, and with the counter past its end. */
    evaluate(w, stmt->expr);
    w->loop = loop;
    if (loop->counter)
        w->vars[loop->var->id] = known(poly_symbol(w->arena, loop->counter));
    run(w, stmt->body);
    forget(w, changed);
    evaluate(w, stmt->step);
    loop->operations += 1;
    w->loop = loop->parent;
    forget(w, changed);
}

static void run_switch(struct walk *w, struct stmt *stmt)
{
    evaluate(w, stmt->expr);
    vars changed = { 0 };
    stmt_assigned(w->arena, stmt->body, &changed);
    w->likelihood /= 4;
    vec_each (child, stmt->body->children) {
        if (child->kind == STMT_CASE)
            forget(w, changed);
        run(w, child);
    }
    w->likelihood *= 4;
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
        evaluate(w, stmt->expr);
        break;
    case STMT_IF:
        evaluate(w, stmt->expr);
        perhaps(w, stmt->body, stmt->other);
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
        if (var->type->kind == TYPE_INT)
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

struct nest *nest_build(struct kernel *kernel, struct refusal *refusal)
{
    struct arena *arena = kernel->arena;
    struct nest *nest = NEW(arena, struct nest, .arena = arena);
    struct walk w = { .arena = arena,
                      .kernel = kernel,
                      .nest = nest,
                      .likelihood = 1,
                      .vars = arena_allocate(arena, (size_t)kernel->var_count * sizeof *w.vars) };
    enter_kernel(&w);
    const struct poly *counter = w.vars[kernel->counter->id].poly;
    const struct poly *step = poly_coefficient(arena, counter, w.loop->counter);
    const struct poly *final = poly_add(arena, poly_coefficient(arena, counter, NULL), 1,
                                        poly_multiply(arena, step, w.loop->high));
    vec_each (guard, kernel->only_if_last) {
        struct value value = evaluate_quietly(&w, guard);
        add_assumptions(&w, &nest->assumptions, value.assumed);
        vec_push(arena, &nest->must_vanish, poly_add(arena, final, -1, value.poly));
        if (!nest->must_vanish.items[guard_at])
            deny(arena, refusal, guard->place,
                 "one iteration changes a firstprivate variable, and it may not be the last");
    }
    run(&w, kernel->body);
    if (w.steps > MOST_STEPS)
        deny(arena, refusal, kernel->place, "its call graph is too large to analyse");
    return refusal->reason ? NULL : nest;
}
