/* Integer polynomials in loop counters and launch-time values. NULL stands for "unknown", and
 * every operation passes it on. No term has more than one counter. */
#pragma once
#include "compiler/tree.h"

enum symbol_kind {
    SYMBOL_VALUE,   /* var */
    SYMBOL_LOADED,  /* the integer of `type` at `offset` in the root var */
    SYMBOL_RANGE,   /* the first or last iteration of the launch */
    SYMBOL_DERIVED, /* a op b, or just a; free of counters */
    SYMBOL_COUNTER, /* of loop */
};

struct symbol {
    enum symbol_kind kind;
    int id;
    const char *name; /* in the source's terms, for people */
    const struct var *var;
    const struct type *type;
    long offset;
    enum op op;
    const struct poly *a, *b;
    const struct loop *loop;
};

enum { MOST_FACTORS = 4 };

struct term {
    long coefficient;
    const struct symbol *counter; /* or NULL */
    int degree;
    const struct symbol *factors[MOST_FACTORS]; /* in order of id */
};

struct poly {
    VEC(struct term) terms;
};

const struct poly *poly_constant(struct arena *arena, long value);
const struct poly *poly_symbol(struct arena *arena, const struct symbol *symbol);
const struct poly *poly_of_term(struct arena *arena, struct term term);
/* a + scale * b */
const struct poly *poly_add(struct arena *arena, const struct poly *a, long scale,
                            const struct poly *b);
const struct poly *poly_plus(struct arena *arena, const struct poly *a, long constant);
const struct poly *poly_multiply(struct arena *arena, const struct poly *a, const struct poly *b);
/* What multiplies `counter`; for a NULL counter, the terms that have none. */
const struct poly *poly_coefficient(struct arena *arena, const struct poly *poly,
                                    const struct symbol *counter);

bool poly_is_constant(const struct poly *poly, long *value);
long poly_constant_term(const struct poly *poly);
/* Whether it is known, and multiplies counters only by constants. */
bool poly_is_affine(const struct poly *poly);
bool poly_has_counters(const struct poly *poly);
bool poly_uses(const struct poly *poly, const struct symbol *counter);
bool poly_equal(struct arena *arena, const struct poly *a, const struct poly *b);
bool term_same_factors(const struct term *a, const struct term *b);

/* As a C expression: in the source's names, or with each symbol as `s<id>`. */
const char *poly_text(struct arena *arena, const struct poly *poly, bool for_people);
