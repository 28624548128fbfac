/* Definite assignment. Aggregates of up to 64 scalars are followed scalar by scalar. */
#include "compiler/flow.h"

struct fact {
    uint64_t set; /* a bit for each scalar; all ones where control cannot reach */
    bool begun;   /* some part is written, if loops are taken to run */
};

struct walk {
    const struct kernel *kernel;
    struct flow flow;
    struct fact *now, *at_break, *at_continue, *at_switch;
    stmts lanes;
    int loops, guards; /* around the code at hand; the tests are those within the outermost loop */
};

static long scalar_count(const struct type *type)
{
    if (type->kind == TYPE_ARRAY)
        return type->count * scalar_count(type->target);
    long count = type->kind == TYPE_RECORD && !type->is_union ? 0 : 1;
    if (count == 0)
        vec_each (field, type->fields)
            count += scalar_count(field->type);
    return count;
}

/* The position of an lvalue's first scalar within its variable, or -1 if that is not constant. */
static long first_scalar(const struct expr *lvalue)
{
    if (lvalue->kind == EXPR_VAR)
        return 0;
    if (lvalue->kind == EXPR_MEMBER) {
        long first = lvalue->a->type->is_union ? -1 : first_scalar(lvalue->a);
        for (int i = 0; first >= 0 && i < lvalue->field->index; i++)
            first += scalar_count(lvalue->a->type->fields.items[i]->type);
        return first;
    }
    const struct expr *offset = lvalue->a;
    if (offset->kind != EXPR_OFFSET || offset->a->kind != EXPR_ADDRESS ||
        offset->b->kind != EXPR_INT || offset->b->integer < 0)
        return -1;
    long first = first_scalar(offset->a->a);
    return first < 0 ? -1 : first + offset->b->integer * scalar_count(lvalue->type);
}

static uint64_t bits(long first, long count)
{
    return count >= 64 ? UINT64_MAX : (((uint64_t)1 << count) - 1) << first;
}

/* The scalars of `var` that an lvalue names, or 0 if they are not known. */
static uint64_t scalars_of(const struct var *var, const struct expr *lvalue)
{
    long first = first_scalar(lvalue), count = scalar_count(lvalue->type);
    if (lvalue->kind == EXPR_VAR)
        return bits(0, count);
    return first < 0 || first + count > 64 || scalar_count(var->type) > 64 ? 0 : bits(first, count);
}

static struct fact *copy(const struct walk *w, const struct fact *facts)
{
    size_t bytes = (size_t)w->kernel->all.count * sizeof *facts;
    return memcpy(arena_allocate(w->kernel->arena, bytes), facts, bytes);
}

static struct fact *unreachable(const struct walk *w)
{
    struct fact *facts = copy(w, w->now);
    for (int id = 0; id < w->kernel->all.count; id++)
        facts[id] = (struct fact){ UINT64_MAX, true };
    return facts;
}

static void meet(const struct walk *w, struct fact *into, const struct fact *other)
{
    for (int id = 0; id < w->kernel->all.count; id++) {
        into[id].set &= other[id].set;
        into[id].begun &= other[id].begun;
    }
}

static void note_read(struct walk *w, const struct var *var, const struct expr *lvalue)
{
    uint64_t needed = scalars_of(var, lvalue);
    needed = needed ? needed : bits(0, scalar_count(var->type));
    if ((w->now[var->id].set & needed) != needed && !w->flow.unset_read[var->id])
        w->flow.unset_read[var->id] = lvalue;
    if (!w->now[var->id].begun && !w->flow.blind_read[var->id])
        w->flow.blind_read[var->id] = lvalue;
    if (!w->now[var->id].begun && !w->flow.bare_read[var->id] && w->guards == 0)
        w->flow.bare_read[var->id] = lvalue;
}

static void follow_expr(struct walk *w, struct expr *expr);

/* Follows the subscripts of an lvalue that lies in a variable. */
static void follow_subscripts(struct walk *w, struct expr *path)
{
    if (path->kind == EXPR_VAR)
        return;
    follow_subscripts(w, path->a);
    follow_expr(w, path->b);
}

static void follow_branches(struct walk *w, struct expr *one, struct expr *other)
{
    struct fact *before = copy(w, w->now);
    w->guards += w->loops > 0;
    follow_expr(w, one);
    struct fact *after_one = w->now;
    w->now = before;
    follow_expr(w, other);
    w->guards -= w->loops > 0;
    meet(w, w->now, after_one);
}

/* A plainly private variable starts undefined, so code that is handed its address can only be
 * filling it. Any other may be read through the address. */
static void follow_address(struct walk *w, struct var *var, struct expr *lvalue)
{
    const struct private_var *entry = private_find(w->kernel, var);
    follow_subscripts(w, lvalue);
    if (entry && !entry->first && !entry->last)
        w->now[var->id] = (struct fact){ UINT64_MAX, true };
    else
        note_read(w, var, lvalue);
}

static void follow_expr(struct walk *w, struct expr *expr)
{
    if (!expr)
        return;
    bool names_target = expr->kind == EXPR_ASSIGN || expr->kind == EXPR_ADDRESS;
    struct var *var = lvalue_var(names_target ? expr->a : expr);
    if (var && expr->kind == EXPR_ADDRESS) {
        follow_address(w, var, expr->a);
    } else if (var && expr->kind == EXPR_ASSIGN) {
        follow_expr(w, expr->b);
        follow_subscripts(w, expr->a);
        if (expr->op != OP_NONE)
            note_read(w, var, expr->a);
        w->now[var->id].set |= scalars_of(var, expr->a);
        w->now[var->id].begun = true;
    } else if (var) {
        follow_subscripts(w, expr);
        note_read(w, var, expr);
    } else if (expr->kind == EXPR_CHOICE || expr->op == OP_AND || expr->op == OP_OR) {
        follow_expr(w, expr->a);
        follow_branches(w, expr->b, expr->c);
    } else {
        follow_expr(w, expr->a);
        follow_expr(w, expr->b);
        vec_each (argument, expr->arguments)
            follow_expr(w, argument);
    }
}

static bool surely_runs(const struct stmt *loop)
{
    struct expr *start = loop->start, *test = loop->expr;
    if (!test || loop->kind == STMT_DO || loop->collapsed)
        return true;
    if (!start || start->kind != EXPR_ASSIGN || start->a->kind != EXPR_VAR ||
        start->op != OP_NONE || start->b->kind != EXPR_INT || !operator_compares(test->op) ||
        test->b->kind != EXPR_INT || !expr_is_var(without_casts(test->a), start->a->var))
        return false;
    long first = start->b->integer, bound = test->b->integer;
    if (first < 0 || bound < 0) /* the comparison may be unsigned */
        return false;
    return first < bound   ? test->op == OP_LT || test->op == OP_LE
           : first > bound ? test->op == OP_GT || test->op == OP_GE
                           : test->op == OP_LE || test->op == OP_GE;
}

static void forget(struct walk *w, vars forgotten)
{
    vec_each (var, forgotten)
        w->now[var->id] = (struct fact){ 0 };
}

static void follow_stmt(struct walk *w, struct stmt *stmt);

static void follow_loop(struct walk *w, struct stmt *loop)
{
    vars lane_vars = { 0 };
    vec_each (lane, w->lanes)
        if (stmt_contains(loop, lane))
            stmt_assigned(w->kernel->arena, lane, &lane_vars);
    forget(w, lane_vars);
    follow_expr(w, loop->start);
    if (loop->kind == STMT_LOOP)
        follow_expr(w, loop->expr);

    struct fact *skipped = copy(w, w->now);
    struct fact *outer_break = w->at_break, *outer_continue = w->at_continue;
    w->at_break = unreachable(w);
    w->at_continue = unreachable(w);
    bool guarded = w->loops > 0 && loop->expr && loop->expr->op == OP_AND;
    w->loops++;
    w->guards += guarded;
    follow_stmt(w, loop->body);
    w->guards -= guarded;
    w->loops--;
    meet(w, w->now, w->at_continue);
    follow_expr(w, loop->step);
    follow_expr(w, loop->expr);
    if (!loop->expr)
        w->now = unreachable(w);
    meet(w, w->now, w->at_break);
    for (int id = 0; !surely_runs(loop) && id < w->kernel->all.count; id++)
        w->now[id].set &= skipped[id].set;
    w->at_break = outer_break;
    w->at_continue = outer_continue;
    forget(w, lane_vars);
}

static void follow_switch(struct walk *w, struct stmt *stmt)
{
    follow_expr(w, stmt->expr);
    struct fact *outer_break = w->at_break, *outer_switch = w->at_switch;
    w->at_switch = copy(w, w->now);
    w->at_break = unreachable(w);
    w->now = unreachable(w);
    follow_stmt(w, stmt->body);
    meet(w, w->now, w->at_break);
    bool has_default = false;
    vec_each (child, stmt->body->children)
        has_default |= child->kind == STMT_CASE && !child->expr;
    if (!has_default)
        meet(w, w->now, w->at_switch);
    w->at_break = outer_break;
    w->at_switch = outer_switch;
}

static void follow_stmt(struct walk *w, struct stmt *stmt)
{
    if (!stmt)
        return;
    switch (stmt->kind) {
    case STMT_BLOCK:
        vec_each (child, stmt->children)
            follow_stmt(w, child);
        break;
    case STMT_DECLARE:
        w->now[stmt->var->id] = (struct fact){ stmt->zeroed ? UINT64_MAX : 0, stmt->zeroed };
        break;
    case STMT_IF: {
        follow_expr(w, stmt->expr);
        struct fact *before = copy(w, w->now);
        w->guards += w->loops > 0;
        follow_stmt(w, stmt->body);
        struct fact *after_body = w->now;
        w->now = before;
        follow_stmt(w, stmt->other);
        w->guards -= w->loops > 0;
        meet(w, w->now, after_body);
        break;
    }
    case STMT_LOOP:
    case STMT_DO:
        follow_loop(w, stmt);
        break;
    case STMT_SWITCH:
        follow_switch(w, stmt);
        break;
    case STMT_CASE:
        meet(w, w->now, w->at_switch);
        break;
    case STMT_BREAK:
    case STMT_CONTINUE:
        meet(w, stmt->kind == STMT_BREAK ? w->at_break : w->at_continue, w->now);
        w->now = unreachable(w);
        break;
    case STMT_EXPR:
    case STMT_RETURN:
        follow_expr(w, stmt->expr);
        break;
    case STMT_STOP:
    case STMT_DORMANT:
        follow_expr(w, stmt->expr);
        w->now = unreachable(w);
        break;
    }
}

struct flow flow_follow(const struct kernel *kernel, stmts lanes)
{
    struct arena *arena = kernel->arena;
    size_t count = (size_t)kernel->all.count;
    struct walk w = {
        .kernel = kernel,
        .lanes = lanes,
        .flow = { .unset_read = arena_allocate(arena, count * sizeof(void *)),
                  .blind_read = arena_allocate(arena, count * sizeof(void *)),
                  .bare_read = arena_allocate(arena, count * sizeof(void *)),
                  .always_set = arena_allocate(arena, count * sizeof(bool)) },
        .now = arena_allocate(arena, count * sizeof(struct fact)),
    };
    vec_each (entry, kernel->privates)
        if (entry->preset)
            w.now[entry->var->id] = (struct fact){ UINT64_MAX, true };
    w.at_break = w.at_continue = w.at_switch = unreachable(&w);
    follow_stmt(&w, kernel->body);
    meet(&w, w.now, w.at_continue);
    vec_each (entry, kernel->privates) {
        uint64_t whole = bits(0, scalar_count(entry->var->type));
        w.flow.always_set[entry->var->id] = (w.now[entry->var->id].set & whole) == whole;
    }
    return w.flow;
}
