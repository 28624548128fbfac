/* Finding axes, and ordering them so that neighbouring threads touch neighbouring memory. */
#include "compiler/spread.h"

#include "compiler/flow.h"
#include "compiler/pointers.h"

#include <stdlib.h>

/* Shorter loops are cheaper unrolled in one thread than with their surroundings repeated. */
enum { FEWEST_TRIPS = 8 };
/* How much more an access counts for each loop around it. */
static const double DEPTH_WEIGHT = 8;

static bool inside_any(const struct loop *loop, loops others)
{
    vec_each (other, others)
        if (loop_within(loop, other))
            return true;
    return false;
}

static bool holds_any(const struct loop *loop, loops others)
{
    vec_each (other, others)
        if (loop_within(other, loop))
            return true;
    return false;
}

int spread_axis_of(const struct spread *spread, const struct stmt *stmt, const struct loop **loop)
{
    for (int axis = 1; axis < spread->count; axis++)
        vec_each (lane, spread->axes[axis])
            if (lane->stmt == stmt) {
                *loop = lane;
                return axis;
            }
    return 0;
}

/* Whether a thread's counter is the same every time that it comes to the loop. */
static bool starts_steadily(const struct spread *spread, const struct loop *loop)
{
    const struct loop *axis_loop;
    vec_each (term, (loop->downward ? loop->high : loop->low)->terms)
        if (term.counter &&
            (term.degree > 0 || (term.counter->loop->parent &&
                                 !spread_axis_of(spread, term.counter->loop->stmt, &axis_loop))))
            return false;
    return true;
}

static bool can_be_lane(const struct nest *nest, const struct spread *spread,
                        const struct loop *loop)
{
    const struct stmt *stmt = loop->stmt;
    long stride, length;
    if (!loop->bound || !poly_is_constant(loop->stride, &stride) || !stmt->start ||
        stmt->start->kind != EXPR_ASSIGN || stmt->start->op != OP_NONE ||
        !expr_is_var(stmt->start->a, loop->var) || !expr_is_pure(stmt->start->b) ||
        stmt->step->kind != EXPR_ASSIGN || stmt_leaves_by(stmt->body, STMT_BREAK))
        return false;
    const struct poly *extent = loop_length(nest->arena, loop);
    bool is_short = poly_is_constant(extent, &length) && length / stride + 1 < FEWEST_TRIPS;
    return extent && (stmt->collapsed || !is_short) && starts_steadily(spread, loop);
}

/* The outermost loops within the last axis that count with a variable called `name`. */
static loops siblings(const struct nest *nest, const struct spread *spread, const char *name)
{
    loops found = { 0 };
    vec_each (loop, nest->loops)
        if (loop->parent && !loop->in_callee && loop->counter && same(loop->var->name, name) &&
            inside_any(loop->parent, spread->axes[spread->count - 1]) && !inside_any(loop, found))
            vec_push(nest->arena, &found, loop);
    return found;
}

struct outside {
    const struct kernel *kernel;
    stmts lanes;
    vars assigned;
};

static bool find_assigned_outside(struct stmt *stmt, void *context)
{
    struct outside *outside = context;
    vec_each (lane, outside->lanes)
        if (lane == stmt)
            return false;
    expr_assigned(outside->kernel->arena, stmt->start, &outside->assigned);
    expr_assigned(outside->kernel->arena, stmt->expr, &outside->assigned);
    expr_assigned(outside->kernel->arena, stmt->step, &outside->assigned);
    return true;
}

struct declaration {
    const struct var *var;
    const struct stmt *stmt;
};

static bool find_declaration(struct stmt *stmt, void *context)
{
    struct declaration *wanted = context;
    if (stmt->kind == STMT_DECLARE && stmt->var == wanted->var)
        wanted->stmt = stmt;
    return true;
}

/* Or NULL. */
static const struct stmt *declaration_in(struct stmt *stmt, const struct var *var)
{
    struct declaration wanted = { .var = var };
    walk_stmts(stmt, find_declaration, &wanted);
    return wanted.stmt;
}

/* Whether no private number passes between the lanes' iterations, or out of them. Leaves the same
 * question about `objects` open. */
static bool numbers_stay_inside(const struct kernel *kernel, stmts lanes, vars *objects)
{
    struct flow flow = flow_follow(kernel, lanes);
    struct outside outside = { .kernel = kernel, .lanes = lanes };
    walk_stmts(kernel->body, find_assigned_outside, &outside);
    vec_each (entry, kernel->privates)
        if (entry->last || (entry->reduction && vars_contain(&outside.assigned, entry->var)))
            return false;
    vec_each (lane, lanes) {
        vars changed = { 0 };
        stmt_assigned(kernel->arena, lane, &changed);
        struct effects effects = stmt_effects(lane);
        vec_each (object, kernel->objects)
            if (object->kind == VAR_LOCAL && objects_has(&effects.writes, object->object))
                vars_add(kernel->arena, &changed, object);
        vec_each (var, changed) {
            const struct private_var *entry = private_find(kernel, var);
            bool own =
                declaration_in(lane, var) || (entry && (entry->reduction || lane->collapsed));
            if (!own && var->object >= 0)
                vars_add(kernel->arena, objects, var);
            else if (!own && flow.unset_read[var->id])
                return false;
        }
    }
    return true;
}

static accesses accesses_to(const struct nest *nest, const struct var *object)
{
    accesses found = { 0 };
    vec_each (access, *(object->kind == VAR_ROOT ? &nest->accesses : &nest->private_accesses))
        if (access.root == object)
            vec_push(nest->arena, &found, access);
    return found;
}

static bool is_written_outside(const struct nest *nest, const struct var *object, loops lanes)
{
    accesses all = accesses_to(nest, object);
    vec_each (access, all)
        if (access.writes && !inside_any(access.loop, lanes))
            return true;
    return false;
}

static bool can_pool(const struct kernel *kernel, const struct spread *spread,
                     const struct var *object)
{
    const struct stmt *declaration = declaration_in(kernel->body, object);
    return spread->count == 1 && object->in_scratch && !(declaration && declaration->zeroed);
}

static bool objects_stay_apart(const struct kernel *kernel, const struct nest *nest,
                               struct spread *spread, loops lanes, vars changed)
{
    vec_each (object, changed) {
        if (vars_contain(&spread->pooled, object) ||
            lanes_write_first(nest, spread, lanes, accesses_to(nest, object)))
            continue;
        if (!can_pool(kernel, spread, object))
            return false;
        vec_push(nest->arena, &spread->pooled, object);
    }
    vec_each (object, kernel->objects) {
        bool pooled = vars_contain(&spread->pooled, object);
        bool unproven =
            pooled || ((object->flags & HM_RT_WRITES) && !lanes.items[0]->stmt->collapsed);
        if ((pooled && is_written_outside(nest, object, lanes)) ||
            (unproven && !lanes_independent(nest, spread, lanes, accesses_to(nest, object))))
            return false;
    }
    return true;
}

static bool try_axis(const struct kernel *kernel, const struct nest *nest, struct spread *spread,
                     loops lanes)
{
    stmts bodies = { 0 };
    vec_each (lane, lanes) {
        if (!can_be_lane(nest, spread, lane))
            return false;
        vec_push(nest->arena, &bodies, lane->stmt);
    }
    /* Every thread would repeat a loop that stands beside the lanes. */
    vec_each (loop, nest->loops)
        if (!inside_any(loop, lanes) && !holds_any(loop, lanes))
            return false;
    vec_each (root, kernel->roots)
        if (is_written_outside(nest, root, lanes))
            return false;
    struct spread tried = *spread;
    vars changed = { 0 };
    if (!numbers_stay_inside(kernel, bodies, &changed) ||
        !objects_stay_apart(kernel, nest, &tried, lanes, changed))
        return false;
    *spread = tried;
    return true;
}

static bool is_uniform(struct arena *arena, loops lanes)
{
    const struct poly *length = loop_length(arena, lanes.items[0]);
    vec_each (lane, lanes)
        if (!poly_equal(arena, loop_length(arena, lane), length) ||
            !poly_equal(arena, lane->stride, lanes.items[0]->stride))
            return false;
    return !poly_has_counters(length);
}

static bool add_axis(const struct kernel *kernel, const struct nest *nest, struct spread *spread)
{
    strings tried = { 0 };
    vec_each (loop, nest->loops) {
        if (!loop->counter || strings_contain(&tried, loop->var->name))
            continue;
        vec_push(nest->arena, &tried, loop->var->name);
        loops lanes = siblings(nest, spread, loop->var->name);
        if (lanes.count && try_axis(kernel, nest, spread, lanes)) {
            spread->uniform[spread->count] = is_uniform(nest->arena, lanes);
            spread->axes[spread->count++] = lanes;
            return true;
        }
    }
    return false;
}

/* The share of fetched memory that neighbouring threads would use, summed over the accesses. */
static double coalescing(const struct nest *nest, loops axis)
{
    double score = 0;
    vec_each (access, nest->accesses)
        vec_each (lane, axis) {
            long stride;
            if (!loop_within(access.loop, lane) ||
                !access_step(nest->arena, &access, lane, &stride))
                continue;
            double weight = 1;
            for (int level = 0; level < access.loop->depth; level++)
                weight *= DEPTH_WEIGHT;
            /* All threads reading one place is as good as it gets, but favours no axis. */
            score += stride ? weight * MIN(1, (double)access.bytes / (double)labs(stride)) : 0;
        }
    return score;
}

struct spread *spread_choose(struct kernel *kernel, const struct nest *nest)
{
    struct spread *spread = NEW(nest->arena, struct spread, .count = 1);
    vec_push(nest->arena, &spread->axes[0], nest->loops.items[0]);
    while (!kernel->by_thread && spread->count < HM_RT_AXES && add_axis(kernel, nest, spread))
        continue;
    spread->gang = spread->count == 1 ? gang_choose(kernel, nest) : NULL;
    spread->tile = tile_choose(kernel, nest, spread);

    double scores[HM_RT_AXES];
    for (int axis = 0; axis < spread->count; axis++)
        scores[axis] = coalescing(nest, spread->axes[axis]);
    for (int axis = 0; axis < spread->count; axis++)
        for (int other = 0; other < spread->count; other++)
            spread->place[axis] +=
                scores[other] > scores[axis] || (scores[other] == scores[axis] && other > axis);
    return spread;
}
