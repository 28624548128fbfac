/* Finding a row's loop, and showing that its trips pass nothing on but running totals. */
#include "compiler/gang.h"

#include "compiler/flow.h"
#include "compiler/pointers.h"

struct search {
    struct kernel *kernel;
    struct gang *gang;
    struct var *var;
    struct stmt *update;
    int count;
};

static void flatten(struct arena *arena, struct stmt *stmt, stmts *into)
{
    if (stmt->kind != STMT_BLOCK)
        vec_push(arena, into, stmt);
    vec_each (child, stmt->children)
        flatten(arena, child, into);
}

/* At the first loop that is not under another statement. */
static bool split_body(const struct kernel *kernel, struct gang *gang)
{
    stmts all = { 0 };
    flatten(kernel->arena, kernel->body, &all);
    gang->before = NEW(kernel->arena, struct stmt, .kind = STMT_BLOCK);
    gang->after = NEW(kernel->arena, struct stmt, .kind = STMT_BLOCK);
    vec_each (stmt, all)
        if (!gang->loop && stmt->kind == STMT_LOOP)
            gang->loop = stmt;
        else
            vec_push(kernel->arena, &(gang->loop ? gang->after : gang->before)->children, stmt);
    return gang->loop != NULL;
}

/* The variable of `for (...; var < bound; var++)`, if the body changes neither it nor the bound. */
static struct var *counter_of(struct arena *arena, struct stmt *loop)
{
    struct expr *test = loop->expr, *step = loop->step;
    if (!test || !step || test->kind != EXPR_BINARY || (test->op != OP_LT && test->op != OP_LE) ||
        step->kind != EXPR_ASSIGN || step->op != OP_ADD || step->a->kind != EXPR_VAR ||
        step->b->kind != EXPR_INT || step->b->integer != 1 || !expr_is_pure(test))
        return NULL;
    struct var *var = step->a->var;
    struct expr *side = test->a->kind == EXPR_CAST ? test->a->a : test->a;
    vars changed = { 0 };
    stmt_assigned(arena, loop->body, &changed);
    bool steady = !vars_contain(&changed, var) && !expr_mentions(test->b, var);
    vec_each (other, changed)
        steady &= !expr_mentions(test->b, other);
    bool plain = expr_is_var(side, var) && var->object < 0 && var->type->kind == TYPE_INT &&
                 test->a->type->kind == TYPE_INT && test->a->type->size >= var->type->size &&
                 var->type->size >= 4;
    return steady && plain && !stmt_leaves_by(loop->body, STMT_BREAK) ? var : NULL;
}

/* Counts reads of a[counter] and a[start + counter] that other iterations make elsewhere. */
static bool find_row(struct expr *expr, void *context)
{
    struct search *s = context;
    if (expr->kind != EXPR_OFFSET)
        return true;
    struct expr *start = s->gang->loop->start, *index = without_casts(expr->b);
    bool own_start = !start || start->kind != EXPR_ASSIGN || !expr_is_invariant(start->b);
    bool own_array = expr->a->kind != EXPR_VAR || expr->a->var->kind == VAR_LOCAL;
    if (index->kind == EXPR_BINARY && index->op == OP_ADD) {
        bool on_left = expr_mentions(index->a, s->var);
        own_start |= !expr_is_invariant(on_left ? index->b : index->a);
        index = without_casts(on_left ? index->a : index->b);
    }
    struct objects targets = pointer_targets(expr);
    s->count += expr_is_var(index, s->var) && (own_start || own_array) &&
                !objects_private(s->kernel, &targets);
    return true;
}

static bool runs_along_a_row(struct kernel *kernel, const struct nest *nest, struct gang *gang)
{
    vec_each (loop, nest->loops)
        if (loop->stmt == gang->loop ? loop->counter != NULL
                                     : loop->stmt && stmt_contains(gang->before, loop->stmt))
            return false;
    struct search s = { .kernel = kernel, .gang = gang, .var = gang->counter };
    walk_exprs(gang->loop->body, find_row, &s);
    return s.count > 0;
}

/* Every member runs the code before the loop, and must come to the loop. */
static bool can_repeat(const struct kernel *kernel, const struct gang *gang)
{
    struct effects before = stmt_effects(gang->before), during = stmt_effects(gang->loop);
    vars assigned = { 0 };
    stmt_assigned(kernel->arena, gang->before, &assigned);
    expr_assigned(kernel->arena, gang->loop->start, &assigned);
    vec_each (entry, kernel->privates)
        if (entry->last || (entry->reduction && vars_contain(&assigned, entry->var)))
            return false;
    vec_each (var, kernel->objects)
        if (var->lasting || objects_has(&during.writes, var->object) ||
            (var->kind != VAR_LOCAL && objects_has(&before.writes, var->object)))
            return false;
    return !stmt_leaves_by(gang->before, STMT_CONTINUE);
}

static bool count_mentions(struct expr *expr, void *context)
{
    struct search *s = context;
    s->count += expr_is_var(expr, s->var);
    return true;
}

/* Looks only at statements that a trip runs at most once. */
static bool find_update(struct stmt *stmt, void *context)
{
    struct search *s = context;
    if (stmt->kind == STMT_EXPR && stmt->expr->kind == EXPR_ASSIGN &&
        expr_is_var(stmt->expr->a, s->var))
        s->update = stmt;
    return stmt->kind == STMT_BLOCK || stmt->kind == STMT_IF;
}

static struct expr *copy_of(struct arena *arena, const struct expr *expr)
{
    return arena_duplicate(arena, expr, sizeof *expr);
}

static void prepare(struct kernel *kernel, struct relay *relay, struct expr **operand)
{
    struct expr *value = *operand;
    struct var *kept = var_new(kernel, VAR_LOCAL, "term", value->type, value->place);
    *operand = NEW(kernel->arena, struct expr, .kind = EXPR_VAR, .type = kept->type, .var = kept,
                   .place = value->place);
    vec_push(kernel->arena, &relay->preparations,
             NEW(kernel->arena, struct expr, .kind = EXPR_ASSIGN, .type = kept->type,
                 .place = value->place, .a = *operand, .b = value));
}

static bool add_relay(struct kernel *kernel, struct gang *gang, struct var *var)
{
    struct search s = { .var = var };
    walk_stmts(gang->loop->body, find_update, &s);
    walk_exprs(gang->loop->body, count_mentions, &s);
    if (!s.update || !type_is_number(var->type) || var->type->size < 4)
        return false;
    struct relay relay = { s.update, var, .update = copy_of(kernel->arena, s.update->expr) };
    struct expr *step = relay.update;
    bool spelt_out = step->op == OP_NONE;
    if (spelt_out)
        step = step->b = copy_of(kernel->arena, step->b);
    if (s.count != 1 + spelt_out || step->op < OP_ADD || step->op > OP_BIT_XOR ||
        (spelt_out && (step->kind != EXPR_BINARY || !expr_is_var(step->a, var))))
        return false;
    if (kernel->fuses && step->b->kind == EXPR_BINARY && step->b->op == OP_MUL) {
        step->b = copy_of(kernel->arena, step->b); /* which stays with the sum, to fuse with it */
        prepare(kernel, &relay, &step->b->a);
        prepare(kernel, &relay, &step->b->b);
    } else {
        prepare(kernel, &relay, &step->b);
    }
    vec_push(kernel->arena, &gang->relays, relay);
    return true;
}

static bool relay_what_is_carried(struct kernel *kernel, struct gang *gang)
{
    struct flow flow = flow_follow(kernel, (stmts){ &gang->loop, 1 });
    vars changed = { 0 }, started = { 0 };
    stmt_assigned(kernel->arena, gang->loop->body, &changed);
    expr_assigned(kernel->arena, gang->loop->start, &started); /* which `flow` takes for set */
    vec_each (var, changed) {
        const struct private_var *entry = private_find(kernel, var);
        if (var->object >= 0)
            return false;
        bool carried = flow.unset_read[var->id] || vars_contain(&started, var);
        if (carried && !(entry && entry->reduction) && !add_relay(kernel, gang, var))
            return false;
    }
    return true;
}

struct gang *gang_choose(struct kernel *kernel, const struct nest *nest)
{
    struct gang *gang = NEW(kernel->arena, struct gang);
    if (kernel->by_thread || kernel->stops.count || kernel->has_scratch ||
        kernel->only_if_last.count || !split_body(kernel, gang))
        return NULL;
    gang->counter = counter_of(kernel->arena, gang->loop);
    return gang->counter && runs_along_a_row(kernel, nest, gang) && can_repeat(kernel, gang) &&
                   relay_what_is_carried(kernel, gang)
               ? gang
               : NULL;
}
