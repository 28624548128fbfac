/* Showing that each trip of a lane writes what it reads of a private object, before it reads it.
 * Nothing then passes between trips, and each thread can have an object of its own. */
#include "compiler/question.h"

/* isl's time grows exponentially with these. Leaving a write out can only make the answer no. */
enum { MOST_WRITES = 16, MOST_PARAMETERS = 5 };

/* Whether every trip of the lane makes the write, in just the iterations that isl will be told. */
static bool is_certain(struct arena *arena, const struct access *write, const struct loop *lane)
{
    long stride;
    for (const struct loop *loop = write->loop; loop != lane; loop = loop->parent)
        if (!loop_runs_to_its_end(loop) || !poly_is_constant(loop->stride, &stride) ||
            !poly_is_affine(loop_length(arena, loop)) || !poly_is_affine(loop->low))
            return false;
    return !write->conditional && poly_is_affine(write->offset);
}

/* Whether `later` has the same bytes as `earlier`, in the same trip of each loop around that. */
static bool repeats(struct arena *arena, const struct access *later, const struct access *earlier)
{
    return later->bytes == earlier->bytes && loop_within(later->loop, earlier->loop) &&
           poly_equal(arena, later->offset, earlier->offset);
}

/* Leaves out writes that cannot be counted on, and accesses that tell nothing new. */
static accesses telling_accesses(const struct problem *p, const struct loop *lane, accesses all)
{
    accesses telling = { 0 };
    vec_each (access, all) {
        bool tells = lane_around(p, &access) == lane &&
                     (!access.writes || is_certain(p->arena, &access, lane));
        for (int i = telling.count - 1; tells && i >= 0; i--)
            tells = !repeats(p->arena, &access, &telling.items[i]);
        if (tells)
            vec_push(p->arena, &telling, access);
    }
    return telling;
}

/* Those in which the order of reads and writes matters, and the lane. */
static loops ordered_loops(const struct nest *nest, const struct loop *lane, accesses all)
{
    loops ordered = { 0 };
    vec_each (loop, nest->loops) {
        bool has[2] = { false, false };
        vec_each (access, all)
            has[access.writes] |= loop_within(access.loop, loop);
        if (loop == lane || (has[0] && has[1]))
            vec_push(nest->arena, &ordered, loop);
    }
    return ordered;
}

static accesses coarsened_in_order(const struct nest *nest, const struct loop *lane, accesses all)
{
    loops kept = ordered_loops(nest, lane, all);
    accesses coarse = { 0 };
    for (int start = 0, end = 0; start < all.count; start = end) {
        while (end < all.count && all.items[end].writes == all.items[start].writes)
            end++;
        accesses run =
            accesses_coarsen(nest->arena, (accesses){ all.items + start, end - start }, kept);
        vec_each (access, run)
            vec_push(nest->arena, &coarse, access);
    }
    return coarse;
}

/* That the write's iteration comes before the read's, or is the same if it `stands_first`. */
static const char *precedence(struct pair *pair, bool stands_first)
{
    const char *holds = stands_first ? "true" : "false";
    for (const struct loop *loop = pair->sides[1].access->loop; loop != pair->within;
         loop = loop->parent) {
        if (!loop_within(pair->sides[0].access->loop, loop))
            continue;
        const char *read = counter_name(pair, 'a', loop->counter);
        const char *write = counter_name(pair, 'b', loop->counter);
        holds = arena_format(pair->problem->arena, "(%s %c %s or (%s = %s and %s))", write,
                             loop->downward ? '>' : '<', read, write, read, holds);
    }
    return holds;
}

/* That the write has not given the byte `at` a value by the time of the read. */
static void add_miss(struct pair *reading, const struct access *write, bool stands_first,
                     struct text *out)
{
    struct pair pair = { .problem = reading->problem,
                         .sides = { reading->sides[0], { write, 'b' } },
                         .within = reading->within };
    struct text names = { .arena = out->arena }, holds = { .arena = out->arena };
    const char *start = affine(&pair, 'b', write->offset);
    text_format(&holds, "%s <= at < %s + %ld and %s", start, start, write->bytes,
                precedence(&pair, stands_first));
    for (const struct loop *loop = write->loop; loop != pair.within; loop = loop->parent) {
        const char *counter = counter_name(&pair, 'b', loop->counter);
        const char *low = affine(&pair, 'b', loop->low), *high = affine(&pair, 'b', loop->high);
        long stride = 1;
        poly_is_constant(loop->stride, &stride);
        text_join(&names, ", ", counter);
        text_format(&holds, " and %s <= %s <= %s and (%s - %s) %% %ld = 0", low, counter, high,
                    counter, loop->downward ? high : low, stride);
    }
    text_format(out, names.length ? " and not (exists (%s : %s))" : " and not (%s%s)",
                text_string(&names), holds.data);
}

static bool add_exposure(struct problem *p, const struct loop *lane, accesses all, int index)
{
    const struct access *read = &all.items[index];
    struct pair pair = { .problem = p, .sides = { { read, 'a' }, { read, 'a' } }, .within = lane };
    struct text constraints = { .arena = p->arena };
    if (!poly_is_affine(read->offset))
        return false;
    const char *start = affine(&pair, 'a', read->offset);
    add_domain(&pair, &constraints, pair.sides[0]);
    text_format(&constraints, " and %s <= %s < %s + %ld", start, unknown_named(&pair, "at"), start,
                read->bytes);
    int writes = 0;
    vec_each (write, all)
        if (write.writes && writes < MOST_WRITES && p->parameters.count <= MOST_PARAMETERS) {
            add_miss(&pair, &write, write_at < index, &constraints);
            writes++;
        }
    return writes > 0 && add_fault(&pair, constraints.data);
}

bool lanes_write_first(const struct nest *nest, struct spread *spread, loops lanes, accesses all)
{
    struct problem p = problem_begin(nest, spread, lanes);
    vec_each (access, all)
        if (!access.writes && !lane_around(&p, &access))
            return false;
    vec_each (lane, lanes) {
        accesses own = coarsened_in_order(nest, lane, telling_accesses(&p, lane, all));
        vec_each (access, own)
            if (!access.writes && !add_exposure(&p, lane, own, access_at))
                return false;
    }
    return problem_solve(&p);
}
