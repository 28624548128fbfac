/* Writing questions in isl's notation, and reading its answer as C. */
#include "compiler/question.h"

#include <isl/ast.h>
#include <isl/ast_build.h>
#include <isl/ctx.h>
#include <isl/options.h>
#include <isl/printer.h>
#include <isl/set.h>
#include <stdlib.h>

enum {
    MOST_OPERATIONS = 2000000, /* of isl's, for one problem: about a second */
    MOST_QUESTIONS = 400,
    ORDINARY_TRIPS = 4, /* a guard that fails for all loops this long is no use */
};

struct problem problem_begin(const struct nest *nest, struct spread *spread, loops lanes)
{
    return (struct problem){ .arena = nest->arena,
                             .spread = spread,
                             .lanes = lanes,
                             .first_parameter = spread->guard.definitions.count };
}

const char *parameter(struct problem *p, const char *definition)
{
    int index = 0;
    while (index < p->parameters.count && !same(p->parameters.items[index], definition))
        index++;
    if (index == p->parameters.count)
        vec_push(p->arena, &p->parameters, definition);
    return arena_format(p->arena, "q%d", p->first_parameter + index);
}

const char *factors_text(struct arena *arena, struct term term)
{
    term.coefficient = 1;
    term.counter = NULL;
    return poly_text(arena, poly_of_term(arena, term), false);
}

const char *unknown_named(struct pair *pair, const char *name)
{
    if (!strings_contain(&pair->unknowns, name))
        vec_push(pair->problem->arena, &pair->unknowns, name);
    return name;
}

bool is_common(const struct pair *pair, const struct loop *loop)
{
    const struct loop *found;
    if (pair->within)
        return loop_within(pair->within, loop);
    bool chosen = !loop->parent || spread_axis_of(pair->problem->spread, loop->stmt, &found);
    return chosen && loop_within(pair->sides[0].access->loop, loop) &&
           loop_within(pair->sides[1].access->loop, loop);
}

const char *counter_name(struct pair *pair, char tag, const struct symbol *counter)
{
    return unknown_named(pair,
                         arena_format(pair->problem->arena, "%c%d",
                                      is_common(pair, counter->loop) ? 'c' : tag, counter->id));
}

void add_affine_term(struct pair *pair, struct text *out, char tag, struct term term)
{
    text_format(out, " + %ld", term.coefficient);
    if (term.counter)
        text_format(out, "*%s", counter_name(pair, tag, term.counter));
    else if (term.degree > 0)
        text_format(out, "*%s", parameter(pair->problem, factors_text(out->arena, term)));
}

const char *affine(struct pair *pair, char tag, const struct poly *poly)
{
    struct text out = { .arena = pair->problem->arena };
    if (!poly_is_affine(poly))
        return NULL;
    text_add(&out, "(0");
    vec_each (term, poly->terms)
        add_affine_term(pair, &out, tag, term);
    text_add(&out, ")");
    return out.data;
}

static bool is_lane(const struct problem *p, const struct loop *loop)
{
    vec_each (lane, p->lanes)
        if (lane == loop)
            return true;
    return false;
}

const struct loop *lane_around(const struct problem *p, const struct access *access)
{
    const struct loop *loop = access->loop;
    while (loop && !is_lane(p, loop))
        loop = loop->parent;
    return loop;
}

/* Only the iterations at least `trips` into each loop that is so long. */
static void add_iterations(struct pair *pair, struct text *out, struct side side, int trips)
{
    struct arena *arena = out->arena;
    for (const struct loop *loop = side.access->loop; loop; loop = loop->parent) {
        if (!loop->counter)
            continue;
        const char *counter = counter_name(pair, side.tag, loop->counter);
        const char *low = affine(pair, side.tag, loop->low),
                   *high = affine(pair, side.tag, loop->high);
        long length, stride;
        bool fixed = poly_is_constant(loop_length(arena, loop), &length);
        if (low)
            text_format(out, " and %s >= %s + %d", counter, low, fixed ? 0 : trips);
        if (high)
            text_format(out, " and %s <= %s", counter, high);
        const char *start = loop->downward ? high : low;
        if (!loop->parent || !start || !poly_is_constant(loop->stride, &stride))
            continue;
        const struct loop *found;
        int axis = spread_axis_of(pair->problem->spread, loop->stmt, &found);
        const char *trip = axis ? arena_format(arena, "axis%d", axis)
                           : is_lane(pair->problem, loop)
                               ? arena_format(arena, "lane%c", side.tag)
                               : arena_format(arena, "trip%c%d", side.tag, loop->counter->id);
        if (stride > 1 || !starts_with(trip, "trip"))
            text_format(out, " and %s = %s + %ld*%s", counter, start,
                        loop->downward ? -stride : stride, unknown_named(pair, trip));
    }
}

void add_domain(struct pair *pair, struct text *out, struct side side)
{
    add_iterations(pair, out, side, 0);
}

static const char *existence(const struct pair *pair, const char *constraints)
{
    struct text names = { .arena = pair->problem->arena };
    vec_each (name, pair->unknowns)
        text_join(&names, ", ", name);
    return arena_format(names.arena, "{ : exists (%s : true%s) }", names.data, constraints);
}

/* The launch values for which every loop around the access is of ordinary length. */
static const char *ordinary(struct problem *p, const struct access *access)
{
    struct pair pair = { .problem = p, .sides = { { access, 'a' }, { access, 'a' } } };
    struct text constraints = { .arena = p->arena };
    add_iterations(&pair, &constraints, pair.sides[0], ORDINARY_TRIPS);
    return existence(&pair, constraints.data);
}

static void add_new(struct arena *arena, strings *sets, const char *set)
{
    if (!strings_contain(sets, set))
        vec_push(arena, sets, set);
}

bool add_fault(struct pair *pair, const char *constraints)
{
    struct problem *p = pair->problem;
    add_new(p->arena, &p->faults, existence(pair, constraints));
    add_new(p->arena, &p->usual, ordinary(p, pair->sides[1].access));
    return p->faults.count <= MOST_QUESTIONS;
}

static isl_set *read_set(isl_ctx *ctx, const struct problem *p, const char *body)
{
    struct text names = { .arena = p->arena };
    for (int i = 0; i < p->parameters.count; i++)
        text_join(&names, ", ", arena_format(p->arena, "q%d", p->first_parameter + i));
    return isl_set_read_from_str(ctx,
                                 arena_format(p->arena, "[%s] -> %s", text_string(&names), body));
}

/* Takes `set`. NULL if isl gave up. */
static const char *condition_text(struct arena *arena, isl_ctx *ctx, isl_set *set)
{
    isl_ast_build *build = isl_ast_build_from_context(isl_set_universe(isl_set_get_space(set)));
    isl_ast_expr *expr = isl_ast_build_expr_from_set(build, isl_set_coalesce(set));
    isl_printer *printer = isl_printer_set_output_format(isl_printer_to_str(ctx), ISL_FORMAT_C);
    printer = isl_ast_expr_op_type_set_print_name(printer, isl_ast_expr_op_min, "hm_rt_min");
    printer = isl_ast_expr_op_type_set_print_name(printer, isl_ast_expr_op_max, "hm_rt_max");
    printer = isl_ast_expr_op_type_set_print_name(printer, isl_ast_expr_op_fdiv_q, "hm_rt_floor");
    printer = isl_printer_print_ast_expr(printer, expr);
    char *printed = expr ? isl_printer_get_str(printer) : NULL;
    const char *text = printed ? arena_format(arena, "!(%s)", printed) : NULL;
    free(printed);
    isl_printer_free(printer);
    isl_ast_expr_free(expr);
    isl_ast_build_free(build);
    return text;
}

/* NULL if no usual launch would pass it. */
static const char *guard_against_faults(const struct problem *p)
{
    isl_ctx *ctx = isl_ctx_alloc();
    isl_options_set_on_error(ctx, ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(ctx, MOST_OPERATIONS);
    isl_set *bad = read_set(ctx, p, "{ : false }"), *wanted = read_set(ctx, p, "{ : }");
    vec_each (fault, p->faults)
        bad = isl_set_coalesce(isl_set_union(bad, isl_set_remove_divs(read_set(ctx, p, fault))));
    vec_each (set, p->usual)
        wanted = isl_set_intersect(wanted, isl_set_remove_divs(read_set(ctx, p, set)));
    const char *guard = NULL;
    if (isl_set_is_empty(bad) == isl_bool_true)
        guard = "1";
    else if (isl_set_is_subset(wanted, bad) == isl_bool_false)
        guard = condition_text(p->arena, ctx, isl_set_copy(bad));
    isl_set_free(bad);
    isl_set_free(wanted);
    isl_ctx_free(ctx);
    return guard;
}

bool problem_solve(struct problem *p)
{
    const char *guard = p->faults.count ? guard_against_faults(p) : "1";
    if (!guard || same(guard, "1"))
        return guard != NULL;
    vec_each (definition, p->parameters)
        vec_push(p->arena, &p->spread->guard.definitions,
                 arena_format(p->arena, "long q%d = %s;", p->first_parameter + definition_at,
                              definition));
    vec_push(p->arena, &p->spread->guard.conditions, guard);
    return true;
}
