/* Polynomial arithmetic. Overflow makes a result unknown. */
#include "compiler/poly.h"

#include <limits.h>
#include <stdlib.h>

enum { MOST_TERMS = 64 };

bool term_same_factors(const struct term *a, const struct term *b)
{
    for (int i = 0; i < MOST_FACTORS; i++)
        if (a->factors[i] != b->factors[i])
            return false;
    return true;
}

static bool add_term(struct arena *arena, struct poly *sum, struct term term)
{
    for (int i = 0; i < sum->terms.count; i++) {
        struct term *like = &sum->terms.items[i];
        if (like->counter != term.counter || !term_same_factors(like, &term))
            continue;
        if (__builtin_add_overflow(like->coefficient, term.coefficient, &like->coefficient) ||
            like->coefficient == LONG_MIN)
            return false;
        if (like->coefficient == 0)
            *like = sum->terms.items[--sum->terms.count];
        return true;
    }
    if (term.coefficient != 0)
        vec_push(arena, &sum->terms, term);
    return term.coefficient != LONG_MIN && sum->terms.count <= MOST_TERMS;
}

const struct poly *poly_of_term(struct arena *arena, struct term term)
{
    struct poly *poly = NEW(arena, struct poly);
    return add_term(arena, poly, term) ? poly : NULL;
}

const struct poly *poly_constant(struct arena *arena, long value)
{
    return poly_of_term(arena, (struct term){ .coefficient = value });
}

const struct poly *poly_symbol(struct arena *arena, const struct symbol *symbol)
{
    if (symbol->kind == SYMBOL_COUNTER)
        return poly_of_term(arena, (struct term){ .coefficient = 1, .counter = symbol });
    return poly_of_term(arena,
                        (struct term){ .coefficient = 1, .degree = 1, .factors = { symbol } });
}

const struct poly *poly_add(struct arena *arena, const struct poly *a, long scale,
                            const struct poly *b)
{
    if (!a || !b)
        return NULL;
    struct poly *sum = NEW(arena, struct poly);
    vec_each (term, a->terms)
        vec_push(arena, &sum->terms, term);
    vec_each (term, b->terms)
        if (__builtin_mul_overflow(term.coefficient, scale, &term.coefficient) ||
            !add_term(arena, sum, term))
            return NULL;
    return sum;
}

const struct poly *poly_plus(struct arena *arena, const struct poly *a, long constant)
{
    return poly_add(arena, a, 1, poly_constant(arena, constant));
}

static bool multiply_terms(struct term a, struct term b, struct term *product)
{
    *product = (struct term){ .counter = a.counter ? a.counter : b.counter,
                              .degree = a.degree + b.degree };
    if ((a.counter && b.counter) || product->degree > MOST_FACTORS)
        return false;
    for (int i = 0, j = 0; i + j < product->degree;) {
        bool from_a = j == b.degree || (i < a.degree && a.factors[i]->id <= b.factors[j]->id);
        product->factors[i + j] = from_a ? a.factors[i] : b.factors[j];
        i += from_a;
        j += !from_a;
    }
    return !__builtin_mul_overflow(a.coefficient, b.coefficient, &product->coefficient);
}

const struct poly *poly_multiply(struct arena *arena, const struct poly *a, const struct poly *b)
{
    if (!a || !b)
        return NULL;
    struct poly *product = NEW(arena, struct poly);
    struct term term;
    vec_each (left, a->terms)
        vec_each (right, b->terms)
            if (!multiply_terms(left, right, &term) || !add_term(arena, product, term))
                return NULL;
    return product;
}

const struct poly *poly_coefficient(struct arena *arena, const struct poly *poly,
                                    const struct symbol *counter)
{
    if (!poly)
        return NULL;
    struct poly *part = NEW(arena, struct poly);
    vec_each (term, poly->terms)
        if (term.counter == counter) {
            term.counter = NULL;
            vec_push(arena, &part->terms, term);
        }
    return part;
}

bool poly_is_constant(const struct poly *poly, long *value)
{
    if (!poly || poly->terms.count > 1)
        return false;
    const struct term *term = poly->terms.count ? poly->terms.items : &(struct term){ 0 };
    *value = term->coefficient;
    return !term->counter && term->degree == 0;
}

long poly_constant_term(const struct poly *poly)
{
    vec_each (term, poly->terms)
        if (!term.counter && term.degree == 0)
            return term.coefficient;
    return 0;
}

bool poly_is_affine(const struct poly *poly)
{
    for (int i = 0; poly && i < poly->terms.count; i++)
        if (poly->terms.items[i].counter && poly->terms.items[i].degree > 0)
            return false;
    return poly != NULL;
}

bool poly_has_counters(const struct poly *poly)
{
    vec_each (term, poly->terms)
        if (term.counter)
            return true;
    return false;
}

bool poly_uses(const struct poly *poly, const struct symbol *counter)
{
    vec_each (term, poly->terms)
        if (term.counter == counter)
            return true;
    return false;
}

bool poly_equal(struct arena *arena, const struct poly *a, const struct poly *b)
{
    if (!a || !b || a->terms.count != b->terms.count)
        return a == b;
    const struct poly *difference = poly_add(arena, a, -1, b);
    return difference && difference->terms.count == 0;
}

static const char *term_text(struct arena *arena, const struct term *term, bool for_people)
{
    struct text out = { .arena = arena };
    if (labs(term->coefficient) != 1 || (!term->counter && term->degree == 0))
        text_format(&out, for_people ? "%ld" : "%ldL", labs(term->coefficient));
    for (int i = 0; i < term->degree + (term->counter != NULL); i++) {
        const struct symbol *symbol = i < term->degree ? term->factors[i] : term->counter;
        text_join(&out, " * ", for_people ? symbol->name : arena_format(arena, "s%d", symbol->id));
    }
    return out.data;
}

const char *poly_text(struct arena *arena, const struct poly *poly, bool for_people)
{
    struct text out = { .arena = arena };
    for (int constants = 0; constants < 2; constants++)
        vec_each (term, poly->terms) {
            if (constants != (!term.counter && term.degree == 0))
                continue;
            bool negative = term.coefficient < 0;
            text_add(&out, out.length ? negative ? " - " : " + " : negative ? "-" : "");
            text_add(&out, term_text(arena, &term, for_people));
        }
    return out.length ? out.data : "0";
}
