/* Questions about a finished nest. */
#include "compiler/access.h"

#include <stdlib.h>

/* Dependences are looked for this many iterations away; stencils reach no further. */
enum { MOST_DISTANCE = 4 };

bool accesses_alike(struct arena *arena, const struct access *a, const struct access *b)
{
    return a->root == b->root && a->loop == b->loop && a->writes == b->writes &&
           a->atomic == b->atomic && a->bytes == b->bytes &&
           poly_equal(arena, a->offset, b->offset);
}

bool access_step(struct arena *arena, const struct access *access, const struct loop *loop,
                 long *bytes)
{
    const struct poly *per_count = poly_coefficient(arena, access->offset, loop->counter);
    return poly_is_constant(poly_multiply(arena, per_count, loop->stride), bytes);
}

bool loop_within(const struct loop *inner, const struct loop *outer)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner != NULL;
}

bool loop_runs_to_its_end(const struct loop *loop)
{
    return loop->counter && loop->bound && !stmt_leaves_by(loop->stmt->body, STMT_BREAK) &&
           !stmt_leaves_by(loop->stmt->body, STMT_RETURN);
}

const struct poly *loop_length(struct arena *arena, const struct loop *loop)
{
    return poly_add(arena, loop->high, -1, loop->low);
}

/* Whether each iteration of the worksharing loop makes the access for the same inner counters. */
static bool is_regular(const struct access *access)
{
    for (const struct loop *loop = access->loop; loop->parent; loop = loop->parent)
        if (!loop->counter || poly_has_counters(loop->low) || poly_has_counters(loop->high))
            return false;
    return access->offset && !access->conditional;
}

static bool meets_neighbour(const struct nest *nest, const struct access *write,
                            const struct access *other)
{
    struct arena *arena = nest->arena;
    if (other->root != write->root || other->loop != write->loop || !is_regular(other))
        return false;
    const struct poly *stride =
        poly_coefficient(arena, write->offset, nest->loops.items[0]->counter);
    const struct poly *apart = poly_add(arena, other->offset, -1, write->offset);
    long zero;
    for (long distance = -MOST_DISTANCE; distance <= MOST_DISTANCE; distance++)
        if (distance != 0 && poly_is_constant(poly_add(arena, apart, distance, stride), &zero) &&
            zero == 0)
            return true;
    return false;
}

/* Such a loop is invalid OpenMP, yet a few host threads can get away with it where thousands of
 * device threads cannot. */
bool nest_check_races(const struct nest *nest, struct refusal *refusal)
{
    vec_each (write, nest->accesses) {
        if (!write.writes || write.atomic || write.root->was_value || !is_regular(&write))
            continue;
        vec_each (other, nest->accesses)
            if (meets_neighbour(nest, &write, &other))
                return deny(nest->arena, refusal, write.place,
                            "iterations race: each writes a part of '%s' that another uses",
                            write.root->name);
    }
    return true;
}

static bool moves_its_conditions(const struct access *access, const struct symbol *counter)
{
    for (const struct condition *test = access->scope->condition; test; test = test->earlier)
        vec_each (term, test->margin->terms)
            if (term.counter == counter)
                return true;
    return false;
}

bool nest_moves_evenly(const struct nest *nest)
{
    const struct symbol *counter = nest->loops.items[0]->counter;
    vec_each (write, nest->accesses) {
        long constant = 1;
        if (!write.writes)
            continue;
        const struct poly *stride = poly_coefficient(nest->arena, write.offset, counter);
        if (!stride || write.atomic || (poly_is_constant(stride, &constant) && constant == 0))
            return false;
        vec_each (other, nest->accesses)
            if (other.root == write.root &&
                (moves_its_conditions(&other, counter) ||
                 !poly_equal(nest->arena, poly_coefficient(nest->arena, other.offset, counter),
                             stride)))
                return false;
    }
    return true;
}

bool nest_writes_apart(const struct nest *nest)
{
    const struct symbol *counter = nest->loops.items[0]->counter;
    vec_each (write, nest->accesses) {
        long step, apart;
        if (!write.writes)
            continue;
        if (write.atomic || !write.offset ||
            !poly_is_constant(poly_coefficient(nest->arena, write.offset, counter), &step))
            return false;
        vec_each (term, write.offset->terms)
            if (term.counter && term.counter != counter)
                return false;
        vec_each (other, nest->accesses)
            if (other.writes && other.root == write.root &&
                !(poly_is_constant(poly_add(nest->arena, other.offset, -1, write.offset), &apart) &&
                  apart + other.bytes <= labs(step)))
                return false;
    }
    return true;
}
