/* Saying the same about memory in fewer accesses, which leaves isl fewer questions. */
#include "compiler/access.h"

#include <stdlib.h>

/* Products of two numbers within this limit, and sums of those, do not overflow. */
static const long MOST_BYTES = 1L << 30;

/* An access whose offset is `base`, which has no constant term, plus `low`. */
struct stretch {
    struct access access;
    const struct poly *base;
    long low, high; /* `high` is past its end */
};

typedef VEC(struct stretch) stretches;

static bool is_small(const struct poly *poly, long *value)
{
    return poly_is_constant(poly, value) && labs(*value) <= MOST_BYTES;
}

/* Over all trips of its loop, if those are the same in every launch and leave no gaps. */
static bool widen(struct arena *arena, struct stretch *stretch, loops kept)
{
    const struct loop *loop = stretch->access.loop;
    long low, high, stride, step;
    vec_each (other, kept)
        if (other == loop)
            return false;
    if (!loop->counter || !is_small(loop->low, &low) || !is_small(loop->high, &high) ||
        !is_small(loop->stride, &stride) ||
        !is_small(poly_coefficient(arena, stretch->base, loop->counter), &step) || stride != 1 ||
        low > high || labs(step) > stretch->high - stretch->low ||
        MAX(labs(stretch->low), labs(stretch->high)) > MOST_BYTES)
        return false;
    stretch->base = poly_add(arena, stretch->base, -step, poly_symbol(arena, loop->counter));
    stretch->low += MIN(step * low, step * high);
    stretch->high += MAX(step * low, step * high);
    stretch->access.loop = loop->parent;
    return true;
}

static bool adjoin(struct arena *arena, const struct stretch *a, const struct stretch *b)
{
    return a->access.loop == b->access.loop && a->access.writes == b->access.writes &&
           a->low <= b->high && b->low <= a->high && poly_equal(arena, a->base, b->base);
}

static void add_stretch(struct arena *arena, stretches *all, struct stretch stretch, loops kept)
{
    vec_each (old, *all)
        if (adjoin(arena, &old, &stretch)) {
            all->items[old_at] = all->items[--all->count];
            stretch.low = MIN(stretch.low, old.low);
            stretch.high = MAX(stretch.high, old.high);
            add_stretch(arena, all, stretch, kept);
            return;
        }
    if (widen(arena, &stretch, kept))
        add_stretch(arena, all, stretch, kept);
    else
        vec_push(arena, all, stretch);
}

accesses accesses_coarsen(struct arena *arena, accesses fine, loops kept)
{
    stretches all = { 0 };
    accesses coarse = { 0 };
    vec_each (access, fine) {
        long low = access.offset ? poly_constant_term(access.offset) : 0;
        if (!access.offset || low < -MOST_BYTES || low > MOST_BYTES)
            vec_push(arena, &coarse, access);
        else
            add_stretch(arena, &all,
                        (struct stretch){ access, poly_plus(arena, access.offset, -low), low,
                                          low + access.bytes },
                        kept);
    }
    vec_each (stretch, all) {
        stretch.access.offset = poly_plus(arena, stretch.base, stretch.low);
        stretch.access.bytes = stretch.high - stretch.low;
        vec_push(arena, &coarse, stretch.access);
    }
    return coarse;
}
