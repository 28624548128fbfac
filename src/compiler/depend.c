/* Dependence testing with isl.
 *
 * For each pair of accesses, isl finds the launch values for which two different threads could
 * touch the same bytes. The guard is the complement of all those sets.
 *
 * isl cannot multiply a counter by a symbolic row length. So the distance between two accesses is
 * written as d0 + L1*d1 + L2*d2 + ..., one level for each row length, and it is zero only if every
 * d is, provided that no level reaches into the next. The guard covers that proviso too. */
#include "compiler/spread.h"

#include <isl/ast.h>
#include <isl/ast_build.h>
#include <isl/ctx.h>
#include <isl/options.h>
#include <isl/printer.h>
#include <isl/set.h>
#include <stdlib.h>

enum {
    MOST_OPERATIONS = 20000000, /* of isl's, for one axis: about a second */
    MOST_QUESTIONS = 400,
    MOST_LEVELS = 6,
    ORDINARY_TRIPS = 4, /* a guard that fails for all loops this long is no use */
};

struct problem {
    struct arena *arena;
    const struct spread *spread;
    loops lanes;
    strings parameters; /* the C expression of isl's q<first_parameter + i> */
    int first_parameter;
};

/* One of the two accesses of a pair; `tag` keeps its counters apart from the other's. */
struct side {
    const struct access *access;
    char tag;
};

struct pair {
    struct problem *problem;
    struct side sides[2];
    strings unknowns;
};

static const char *parameter(struct problem *p, const char *definition)
{
    int index = 0;
    while (index < p->parameters.count && !same(p->parameters.items[index], definition))
        index++;
    if (index == p->parameters.count)
        vec_push(p->arena, &p->parameters, definition);
    return arena_format(p->arena, "q%d", p->first_parameter + index);
}

static const char *factors_text(struct arena *arena, struct term term)
{
    term.coefficient = 1;
    term.counter = NULL;
    return poly_text(arena, poly_of_term(arena, term), false);
}

static const char *unknown(struct pair *pair, const char *name)
{
    if (!strings_contain(&pair->unknowns, name))
        vec_push(pair->problem->arena, &pair->unknowns, name);
    return name;
}

/* Whether both accesses are in this loop, and one thread has just one iteration of it. */
static bool is_common(const struct pair *pair, const struct loop *loop)
{
    const struct loop *found;
    bool chosen = !loop->parent || spread_axis_of(pair->problem->spread, loop->stmt, &found);
    return chosen && loop_within(pair->sides[0].access->loop, loop) &&
           loop_within(pair->sides[1].access->loop, loop);
}

static const char *counter_name(struct pair *pair, char tag, const struct symbol *counter)
{
    return unknown(pair, arena_format(pair->problem->arena, "%c%d",
                                      is_common(pair, counter->loop) ? 'c' : tag, counter->id));
}

/* A term without a product of counter and symbols, in isl's notation. */
static void add_affine_term(struct pair *pair, struct text *out, char tag, struct term term)
{
    text_format(out, " + %ld", term.coefficient);
    if (term.counter)
        text_format(out, "*%s", counter_name(pair, tag, term.counter));
    else if (term.degree > 0)
        text_format(out, "*%s", parameter(pair->problem, factors_text(out->arena, term)));
}

/* NULL if the polynomial is not affine. */
static const char *affine(struct pair *pair, char tag, const struct poly *poly)
{
    struct text out = { .arena = pair->problem->arena };
    text_add(&out, "(0");
    vec_each (term, poly->terms) {
        if (term.counter && term.degree > 0)
            return NULL;
        add_affine_term(pair, &out, tag, term);
    }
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

/* The iterations that make an access. Bounds that isl cannot express are left out, which only
 * adds iterations. With `trips`, only those at least that far into each loop that is so long. */
static void add_domain(struct pair *pair, struct text *out, struct side side, int trips)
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
                        loop->downward ? -stride : stride, unknown(pair, trip));
    }
}

struct level {
    struct term length; /* its factors; none for level 0 */
    int depth;          /* of the outermost loop that steps by it */
    long divisor;       /* of all coefficients from this level up */
    struct text sum;
};

struct tagged_term {
    struct term term;
    char tag;
};
typedef VEC(struct tagged_term) tagged_terms;

/* The first access's offset less the second's. False on overflow. */
static bool distance_terms(struct pair *pair, tagged_terms *terms)
{
    struct arena *arena = pair->problem->arena;
    const struct poly *common = poly_constant(arena, 0);
    for (int i = 0; i < 2; i++)
        vec_each (term, pair->sides[i].access->offset->terms) {
            term.coefficient *= i ? -1 : 1;
            if (!term.counter || is_common(pair, term.counter->loop))
                common = poly_add(arena, common, 1, poly_of_term(arena, term));
            else
                vec_push(arena, terms, (struct tagged_term){ term, pair->sides[i].tag });
        }
    if (common)
        vec_each (term, common->terms)
            vec_push(arena, terms, (struct tagged_term){ term, 'c' });
    return common != NULL;
}

static int by_size(const void *left, const void *right)
{
    const struct level *a = left, *b = right;
    return a->length.degree != b->length.degree ? a->length.degree - b->length.degree
                                                : b->depth - a->depth;
}

/* Fills `levels`, smallest row length first, and returns their number; 0 if there are too many. */
static int find_levels(tagged_terms terms, struct level *levels)
{
    int count = 1;
    vec_each (item, terms) {
        if (!item.term.counter || item.term.degree == 0)
            continue;
        int at = 1, depth = item.term.counter->loop->depth;
        while (at < count && !term_same_factors(&levels[at].length, &item.term))
            at++;
        if (at == MOST_LEVELS)
            return 0;
        if (at == count)
            levels[count++] = (struct level){ .length = item.term, .depth = depth };
        levels[at].depth = MIN(levels[at].depth, depth);
    }
    qsort(levels, (size_t)count, sizeof *levels, by_size);
    return count;
}

/* Removes the factors of `length` from `term`, if it has them all. */
static bool divide(struct term *term, const struct term *length)
{
    struct term rest = { .coefficient = term->coefficient, .counter = term->counter };
    int matched = 0;
    for (int i = 0; i < term->degree; i++) {
        if (matched < length->degree && term->factors[i] == length->factors[matched])
            matched++;
        else
            rest.factors[rest.degree++] = term->factors[i];
    }
    if (matched < length->degree || (term->counter && rest.degree > 0))
        return false;
    *term = rest;
    return true;
}

static long common_divisor(long a, long b)
{
    return b == 0 ? labs(a) : common_divisor(b, a % b);
}

/* The condition for the two accesses to overlap, or for the levels to be no proof. NULL if that
 * cannot be expressed. */
static const char *overlap(struct pair *pair)
{
    struct arena *arena = pair->problem->arena;
    struct level levels[MOST_LEVELS] = { 0 };
    tagged_terms terms = { 0 };
    int count = distance_terms(pair, &terms) ? find_levels(terms, levels) : 0;
    if (count == 0)
        return NULL;
    for (int i = 0; i < count; i++)
        levels[i].sum = (struct text){ .arena = arena };
    vec_each (item, terms) {
        int at = count - 1;
        while (at > 0 && !divide(&item.term, &levels[at].length))
            at--;
        add_affine_term(pair, &levels[at].sum, item.tag, item.term);
        for (; at > 0; at--)
            levels[at].divisor = common_divisor(levels[at].divisor, item.term.coefficient);
    }

    long first = pair->sides[0].access->bytes, second = pair->sides[1].access->bytes;
    struct text out = { .arena = arena };
    text_format(&out, "(%ld < 0%s < %ld", -first, text_string(&levels[0].sum), second);
    for (int i = 1; i < count; i++)
        text_format(&out, " and 0%s = 0", text_string(&levels[i].sum));
    text_add(&out, ")");
    for (int i = 0; i + 1 < count; i++) {
        const char *ratio =
            parameter(pair->problem, arena_format(arena, "hm_rt_ratio(%s, %s)",
                                                  factors_text(arena, levels[i + 1].length),
                                                  factors_text(arena, levels[i].length)));
        const char *sum = text_string(&levels[i].sum);
        long next = levels[i + 1].divisor;
        text_format(&out, " or 0%s + %ld > %ld*%s or %ld - (0%s) > %ld*%s", sum,
                    i ? levels[i].divisor : first, next, ratio, i ? levels[i].divisor : second, sum,
                    next, ratio);
    }
    return out.data;
}

static const char *existence(const struct pair *pair, const char *constraints)
{
    struct text names = { .arena = pair->problem->arena };
    vec_each (name, pair->unknowns)
        text_join(&names, ", ", name);
    return arena_format(names.arena, "{ : exists (%s : true%s) }", names.data, constraints);
}

static bool add_conflict(struct problem *p, const struct access *write, const struct access *other,
                         strings *conflicts)
{
    struct pair pair = { .problem = p, .sides = { { write, 'a' }, { other, 'b' } } };
    const char *touch = write->offset && other->offset ? overlap(&pair) : NULL;
    if (!touch)
        return false;
    struct text constraints = { .arena = p->arena };
    add_domain(&pair, &constraints, pair.sides[0], 0);
    add_domain(&pair, &constraints, pair.sides[1], 0);
    text_format(&constraints, " and %s != %s and (%s)", unknown(&pair, "lanea"),
                unknown(&pair, "laneb"), touch);
    const char *conflict = existence(&pair, constraints.data);
    if (!strings_contain(conflicts, conflict))
        vec_push(p->arena, conflicts, conflict);
    return conflicts->count <= MOST_QUESTIONS;
}

/* The launch values for which every loop around the access is of ordinary length. */
static const char *ordinary(struct problem *p, const struct access *access)
{
    struct pair pair = { .problem = p, .sides = { { access, 'a' }, { access, 'a' } } };
    struct text constraints = { .arena = p->arena };
    add_domain(&pair, &constraints, pair.sides[0], ORDINARY_TRIPS);
    return existence(&pair, constraints.data);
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

/* The guard against `conflicts`; NULL if no launch that is `usual` would pass it. */
static const char *solve(const struct problem *p, strings conflicts, strings usual)
{
    isl_ctx *ctx = isl_ctx_alloc();
    isl_options_set_on_error(ctx, ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(ctx, MOST_OPERATIONS);
    isl_set *bad = read_set(ctx, p, "{ : false }"), *wanted = read_set(ctx, p, "{ : }");
    vec_each (conflict, conflicts)
        bad = isl_set_coalesce(isl_set_union(bad, isl_set_remove_divs(read_set(ctx, p, conflict))));
    vec_each (set, usual)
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

/* Conditions play no part here, so accesses that differ only in those count once. */
static accesses distinct_accesses(const struct nest *nest)
{
    accesses distinct = { 0 };
    vec_each (access, nest->accesses) {
        bool repeated = false;
        vec_each (old, distinct)
            repeated = repeated || accesses_alike(nest->arena, &old, &access);
        if (!repeated)
            vec_push(nest->arena, &distinct, access);
    }
    return distinct;
}

bool lanes_independent(const struct nest *nest, struct spread *spread, loops lanes)
{
    struct problem p = { .arena = nest->arena,
                         .spread = spread,
                         .lanes = lanes,
                         .first_parameter = spread->guard.definitions.count };
    strings conflicts = { 0 }, usual = { 0 };
    accesses distinct = distinct_accesses(nest);
    vec_each (write, distinct)
        vec_each (other, distinct) {
            if (!write.writes || other.root != write.root || (other.writes && other_at < write_at))
                continue;
            if (!add_conflict(&p, &write, &other, &conflicts))
                return false;
            const char *set = ordinary(&p, &other);
            if (!strings_contain(&usual, set))
                vec_push(p.arena, &usual, set);
        }
    const char *guard = solve(&p, conflicts, usual);
    if (!guard || same(guard, "1"))
        return guard != NULL;
    vec_each (definition, p.parameters)
        vec_push(
            p.arena, &spread->guard.definitions,
            arena_format(p.arena, "long q%d = %s;", p.first_parameter + definition_at, definition));
    vec_push(p.arena, &spread->guard.conditions, guard);
    return true;
}
