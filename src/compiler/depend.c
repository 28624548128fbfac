/* Dependence testing: for which launch values two different threads could touch the same bytes.
 *
 * isl cannot multiply a counter by a symbolic row length. So the distance between two accesses is
 * written as d0 + L1*d1 + L2*d2 + ..., one level for each row length, and it is zero only if every
 * d is, provided that no level reaches into the next. The guard covers that proviso too. */
#include "compiler/question.h"

#include <stdlib.h>

enum {
    MOST_LEVELS = 6,
    /* Each pair is a question. With more, a coarser test that asks one for each access
     * comes first. */
    FEW_PAIRS = 64,
};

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

static bool add_conflict(struct problem *p, const struct access *write, const struct access *other)
{
    struct pair pair = { .problem = p, .sides = { { write, 'a' }, { other, 'b' } } };
    const char *touch = write->offset && other->offset ? overlap(&pair) : NULL;
    if (!touch)
        return false;
    struct text constraints = { .arena = p->arena };
    add_domain(&pair, &constraints, pair.sides[0]);
    add_domain(&pair, &constraints, pair.sides[1]);
    text_format(&constraints, " and %s != %s and (%s)", unknown_named(&pair, "lanea"),
                unknown_named(&pair, "laneb"), touch);
    return add_fault(&pair, constraints.data);
}

static bool add_conflicts(struct problem *p, accesses all)
{
    vec_each (write, all)
        vec_each (other, all)
            if (write.writes && !(other.writes && other_at < write_at) &&
                !add_conflict(p, &write, &other))
                return false;
    return true;
}

static bool count_alike(struct arena *arena, const struct loop *a, const struct loop *b)
{
    return a->downward == b->downward && poly_equal(arena, a->stride, b->stride) &&
           poly_equal(arena, a->downward ? a->high : a->low, b->downward ? b->high : b->low);
}

/* An array of fixed shape, in which the lanes' counter picks a row of each plane. */
struct rows {
    long row_bytes, plane_bytes; /* the latter is 0 if there is one plane */
};

static bool find_rows(const struct problem *p, accesses all, struct rows *rows)
{
    vec_each (access, all) {
        const struct loop *lane = lane_around(p, &access);
        long step;
        if (!lane || !poly_is_affine(access.offset) ||
            !count_alike(p->arena, lane, p->lanes.items[0]) ||
            !poly_is_constant(poly_coefficient(p->arena, access.offset, lane->counter), &step) ||
            step <= 0 || (access_at > 0 && step != rows->row_bytes))
            return false;
        rows->row_bytes = step;
        vec_each (term, access.offset->terms)
            if ((term.counter || term.degree > 0) && labs(term.coefficient) > step)
                rows->plane_bytes = common_divisor(rows->plane_bytes, term.coefficient);
    }
    return true;
}

/* The launches in which an access leaves its lane's row, or that row its plane. */
static bool add_straying(struct problem *p, const struct access *access, struct rows rows)
{
    struct pair pair = { .problem = p, .sides = { { access, 'a' }, { access, 'a' } } };
    struct text constraints = { .arena = p->arena }, along = { .arena = p->arena };
    const struct symbol *counter = lane_around(p, access)->counter;
    long plane = rows.plane_bytes;
    text_add(&along, "0");
    vec_each (term, access->offset->terms) {
        bool constant = !term.counter && term.degree == 0;
        if (constant && plane)
            term.coefficient = ((term.coefficient % plane) + plane * 3 / 2) % plane - plane / 2;
        if (constant || (term.counter != counter && labs(term.coefficient) <= rows.row_bytes))
            add_affine_term(&pair, &along, 'a', term);
    }
    add_domain(&pair, &constraints, pair.sides[0]);
    text_format(&constraints, " and (%s < 0 or %s > %ld", along.data, along.data,
                rows.row_bytes - access->bytes);
    const char *row = counter_name(&pair, 'a', counter);
    if (plane)
        text_format(&constraints, " or %s < 0 or %s >= %ld", row, row, plane / rows.row_bytes);
    text_add(&constraints, ")");
    return add_fault(&pair, constraints.data);
}

static bool keep_to_their_rows(struct problem p, accesses all)
{
    struct rows rows = { 0 };
    if (!find_rows(&p, all, &rows))
        return false;
    vec_each (access, all)
        if (!add_straying(&p, &access, rows))
            return false;
    return problem_solve(&p);
}

bool lanes_independent(const struct nest *nest, struct spread *spread, loops lanes, accesses all)
{
    struct problem p = problem_begin(nest, spread, lanes);
    loops kept = { 0 };
    int writes = 0;
    vec_each (lane, lanes)
        vec_push(p.arena, &kept, lane);
    for (int axis = 0; axis < spread->count; axis++)
        vec_each (lane, spread->axes[axis])
            vec_push(p.arena, &kept, lane);
    all = accesses_coarsen(p.arena, all, kept);
    vec_each (access, all)
        writes += access.writes;
    return (writes * all.count > FEW_PAIRS && keep_to_their_rows(p, all)) ||
           (add_conflicts(&p, all) && problem_solve(&p));
}
