/* Polynomials against plain arithmetic. */
#include "check.h"
#include "compiler/poly.h"

#include <limits.h>

static const struct symbol symbols[] = {
    { .kind = SYMBOL_VALUE, .id = 0, .name = "n" },
    { .kind = SYMBOL_VALUE, .id = 1, .name = "m" },
    { .kind = SYMBOL_COUNTER, .id = 2, .name = "i" },
    { .kind = SYMBOL_COUNTER, .id = 3, .name = "j" },
};

static long evaluate(const struct poly *poly, const long *values)
{
    long sum = 0;
    vec_each (term, poly->terms) {
        long product = term.coefficient * (term.counter ? values[term.counter->id] : 1);
        for (int i = 0; i < term.degree; i++)
            product *= values[term.factors[i]->id];
        sum += product;
    }
    return sum;
}

static const struct poly *random_poly(struct arena *arena, uint64_t *seed, int depth,
                                      const long *values, long *value)
{
    long kind = draw(seed, 0, depth ? 4 : 1), a, b;
    if (kind == 0)
        return poly_constant(arena, *value = draw(seed, -9, 9));
    if (kind == 1) {
        long id = draw(seed, 0, 3);
        *value = values[id];
        return poly_symbol(arena, &symbols[id]);
    }
    const struct poly *left = random_poly(arena, seed, depth - 1, values, &a);
    const struct poly *right = random_poly(arena, seed, depth - 1, values, &b);
    long scale = draw(seed, -3, 3);
    *value = kind == 2 ? a * b : a + scale * b;
    return kind == 2 ? poly_multiply(arena, left, right) : poly_add(arena, left, scale, right);
}

TEST(a_polynomial_has_the_value_of_its_expression)
{
    struct arena arena = { 0 };
    uint64_t seed = 7;
    int known = 0;
    for (int round = 0; round < 5000; round++) {
        long values[COUNT_OF(symbols)], value;
        for (size_t i = 0; i < COUNT_OF(values); i++)
            values[i] = draw(&seed, -20, 20);
        const struct poly *poly = random_poly(&arena, &seed, 3, values, &value);
        if (poly)
            assert_int_equal(evaluate(poly, values), value);
        known += poly != NULL;
    }
    assert_true(known > 4000);
    arena_free(&arena);
}

TEST(what_cannot_be_represented_is_unknown)
{
    struct arena arena = { 0 };
    const struct poly *i = poly_symbol(&arena, &symbols[2]), *j = poly_symbol(&arena, &symbols[3]);
    assert_null(poly_multiply(&arena, i, j));
    assert_null(poly_plus(&arena, poly_constant(&arena, LONG_MAX), 1));
    assert_null(poly_add(&arena, i, 1, NULL));
    arena_free(&arena);
}

RUN_TESTS(CASE(a_polynomial_has_the_value_of_its_expression),
          CASE(what_cannot_be_represented_is_unknown))
