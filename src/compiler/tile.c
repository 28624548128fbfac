/* Finding the loops that a tile's cells can run together, and gain by it. */
#include "compiler/pointers.h"
#include "compiler/spread.h"

/* Each cell needs registers for its elements, and for what a trip works out. */
enum { MOST_ELEMENTS = 2, MOST_OPERATIONS = 48 };

struct search {
    const struct nest *nest;
    const struct spread *spread;
    struct tile *tile;
    struct sweep sweep;
    bool fits;
};

static const struct loop *loop_of(const struct nest *nest, const struct stmt *stmt)
{
    vec_each (loop, nest->loops)
        if (loop->stmt == stmt)
            return loop;
    return NULL;
}

static bool moves_along(const struct access *access, loops axis)
{
    vec_each (lane, axis)
        if (poly_uses(access->offset, lane->counter))
            return true;
    return false;
}

static bool reads_repeat(const struct search *s, const struct loop *loop)
{
    bool along_only[2] = { false, false };
    double operations = loop->operations;
    vec_each (lane, s->sweep.lanes)
        operations += lane->operations;
    vec_each (access, s->nest->accesses) {
        if (!access.offset || !loop_within(access.loop, loop) ||
            !poly_uses(access.offset, loop->counter))
            continue;
        bool outer = moves_along(&access, s->spread->axes[0]);
        along_only[outer] |= outer != moves_along(&access, s->spread->axes[1]);
    }
    return along_only[0] && along_only[1] && operations <= MOST_OPERATIONS;
}

/* A sweep's body is straight code, perhaps within lanes. */
static bool note_statement(struct stmt *stmt, void *context)
{
    struct search *s = context;
    const struct loop *lane;
    struct expr *expr = stmt->kind == STMT_EXPR ? stmt->expr : NULL;
    if (spread_axis_of(s->spread, stmt, &lane)) {
        vec_push(s->nest->arena, &s->sweep.lanes, (struct loop *)lane);
    } else if (expr && expr->kind == EXPR_ASSIGN && !expr->atomic && expr_is_pure(expr->a) &&
               expr_is_pure(expr->b)) {
        bool known = expr->a->kind == EXPR_VAR;
        vec_each (element, s->sweep.elements)
            known |= expr_equal(element, expr->a);
        if (!known)
            vec_push(s->nest->arena, &s->sweep.elements, expr->a);
    } else {
        s->fits &= stmt->kind == STMT_BLOCK || stmt->kind == STMT_DECLARE;
    }
    return s->fits;
}

struct use {
    struct expr *element;
    bool alone;
};

static bool check_use(struct expr *expr, void *context)
{
    struct use *use = context;
    if (expr->kind == EXPR_ADDRESS && expr->a->kind == EXPR_DEREF) {
        use->alone &= !expr_equal(expr->a, use->element);
        walk_expr(expr->a->a, check_use, use);
        return false;
    }
    struct objects objects = lvalue_objects(expr), own = lvalue_objects(use->element);
    use->alone &= objects_common(&objects, &own) < 0 || expr_equal(expr, use->element);
    return true;
}

/* It must be the same number in every trip, and the sweep's only way to its array. */
static bool can_keep(const struct search *s, struct expr *element)
{
    vars changed = { 0 };
    struct use use = { .element = element, .alone = true };
    stmt_assigned(s->nest->arena, s->sweep.loop, &changed);
    vec_each (var, changed) {
        bool is_lanes = s->sweep.lanes.count == 1 && s->sweep.lanes.items[0]->var == var;
        if (!is_lanes && expr_mentions(element, var))
            return false;
    }
    struct effects during = stmt_effects(s->sweep.loop), finding = expr_effects(element->a);
    walk_exprs(s->sweep.loop, check_use, &use);
    return element->kind == EXPR_DEREF && type_is_number(element->type) && use.alone &&
           objects_common(&during.writes, &finding.reads) < 0;
}

/* Whether all cells have the same trips of it. */
static bool is_uniform(const struct loop *loop)
{
    return loop_runs_to_its_end(loop) && !poly_has_counters(loop->low) &&
           !poly_has_counters(loop->high) && expr_is_pure(loop->stmt->expr) &&
           loop->stmt->step->kind == EXPR_ASSIGN;
}

static bool find_sweeps(struct stmt *stmt, void *context)
{
    struct search *s = context;
    const struct loop *lane, *loop = loop_of(s->nest, stmt);
    if (stmt->kind == STMT_BLOCK)
        return true;
    if (spread_axis_of(s->spread, stmt, &lane))
        return !stmt_leaves_by(stmt->body, STMT_CONTINUE);
    if (!loop || !is_uniform(loop))
        return false;
    s->sweep = (struct sweep){ .loop = stmt };
    s->fits = true;
    walk_stmts(stmt->body, note_statement, s);
    vec_each (element, s->sweep.elements)
        s->fits = s->fits && can_keep(s, element);
    vec_each (inner, s->sweep.lanes)
        s->fits &= expr_is_invariant(inner->stmt->start->b);
    if (s->fits && s->sweep.elements.count <= MOST_ELEMENTS && reads_repeat(s, loop))
        vec_push(s->nest->arena, &s->tile->sweeps, s->sweep);
    return false;
}

struct tile *tile_choose(const struct kernel *kernel, const struct nest *nest,
                         const struct spread *spread)
{
    if (spread->count != 2 || !spread->uniform[1] || kernel->stops.count ||
        kernel->objects.count > kernel->roots.count || stmt_leaves_by(kernel->body, STMT_CONTINUE))
        return NULL;
    vec_each (entry, kernel->privates)
        if (entry->reduction || entry->last)
            return NULL;
    struct search s = { .nest = nest, .spread = spread, .tile = NEW(nest->arena, struct tile) };
    walk_stmts(kernel->body, find_sweeps, &s);
    return s.tile->sweeps.count ? s.tile : NULL;
}
