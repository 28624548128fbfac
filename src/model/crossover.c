/* The fastest device can change only where two curves meet, so it is enough to look once between
 * each two such places. */
#include "model/crossover.h"

#include "base/sort.h"

#include <math.h>

/* Sizes closer than this share are one size, told apart by rounding alone. */
static const double ROUNDING = 1e-9;
/* Beyond its timings, a curve that has turned back by more than this factor is not believed. */
static const double TURNED_BACK = 1.1;

typedef VEC(double) sizes;

static struct curve difference(const struct curve *a, const struct curve *b)
{
    struct curve result = *a;
    result.degree = MAX(a->degree, b->degree);
    for (int power = 0; power <= result.degree; power++)
        result.coefficients[power] = (power <= a->degree ? a->coefficients[power] : 0) -
                                     (power <= b->degree ? b->coefficients[power] : 0);
    return result;
}

static struct curve derivative(const struct curve *curve)
{
    struct curve result = { .degree = curve->degree - 1 };
    for (int power = 1; power <= curve->degree; power++)
        result.coefficients[power - 1] = power * curve->coefficients[power];
    return result;
}

static bool is_negative(const struct curve *curve, double size)
{
    return curve_seconds(curve, size) < 0;
}

static double bisect(const struct curve *curve, double low, double high)
{
    for (;;) {
        double middle = low + (high - low) / 2;
        if (middle <= low || middle >= high)
            return high;
        if (is_negative(curve, middle) == is_negative(curve, low))
            low = middle;
        else
            high = middle;
    }
}

/* Between two turning points a polynomial changes its sign at most once. */
static sizes sign_changes(struct arena *arena, const struct curve *curve, double low, double high)
{
    sizes changes = { 0 };
    if (curve->degree == 0)
        return changes;
    struct curve slope = derivative(curve);
    sizes ends = sign_changes(arena, &slope, low, high);
    vec_push(arena, &ends, high);
    vec_each (end, ends) {
        if (is_negative(curve, low) != is_negative(curve, end))
            vec_push(arena, &changes, bisect(curve, low, end));
        low = end;
    }
    return changes;
}

/* Both ends of the search, and every size between them at which two curves meet. */
static sizes meetings(struct arena *arena, const struct curve *curves, int count)
{
    double low = INFINITY, high = 0;
    for (int i = 0; i < count; i++) {
        low = MIN(low, curves[i].low / CROSSOVER_REACH);
        high = MAX(high, curves[i].high * CROSSOVER_REACH);
    }
    sizes all = { 0 };
    vec_push(arena, &all, low);
    vec_push(arena, &all, high);
    for (int a = 0; a < count; a++)
        for (int b = 0; b < a; b++) {
            struct curve gap = difference(&curves[a], &curves[b]);
            sizes changes = sign_changes(arena, &gap, low, high);
            vec_each (size, changes)
                vec_push(arena, &all, size);
        }
    sort_rising(all.items, (size_t)all.count);
    return all;
}

static bool covers(const struct curve *curve, double size)
{
    return size >= curve->low * (1 - ROUNDING) && size <= curve->high * (1 + ROUNDING);
}

/* Time is positive, and does not fall as the size grows. */
static bool is_credible(const struct curve *curve, double size)
{
    double seconds = curve_seconds(curve, size);
    if (covers(curve, size))
        return true;
    if (size > curve->high)
        return seconds * TURNED_BACK >= curve_seconds(curve, curve->high);
    return seconds > 0 && seconds <= TURNED_BACK * curve_seconds(curve, curve->low);
}

crossovers crossovers_find(struct arena *arena, const struct curve *curves, int count)
{
    crossovers found = { 0 };
    if (count < 2)
        return found;
    sizes places = meetings(arena, curves, count);
    int below = -1;
    for (int i = 0; i + 1 < places.count; i++) {
        double size = places.items[i], next = places.items[i + 1];
        if (next <= size * (1 + ROUNDING))
            continue;
        int above = curve_fastest(curves, count, (size + next) / 2);
        if (below >= 0 && above != below && is_credible(&curves[below], size) &&
            is_credible(&curves[above], size)) {
            bool timed = covers(&curves[below], size) && covers(&curves[above], size);
            vec_push(arena, &found, (struct crossover){ size, below, above, !timed });
        }
        below = above;
    }
    return found;
}

int curve_fastest(const struct curve *curves, int count, double size)
{
    int fastest = 0;
    for (int i = 1; i < count; i++)
        if (curve_seconds(&curves[i], size) < curve_seconds(&curves[fastest], size))
            fastest = i;
    return fastest;
}
