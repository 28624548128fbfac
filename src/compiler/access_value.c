/* C's integer arithmetic on polynomials, with the assumptions under which the two agree. */
#include "compiler/tracing.h"

#include <limits.h>

struct symbol *new_symbol(struct walk *w, struct symbol symbol)
{
    struct symbol *copy = NEW(w->arena, struct symbol);
    *copy = symbol;
    copy->id = w->nest->symbols.count;
    vec_push(w->arena, &w->nest->symbols, copy);
    return copy;
}

static const struct poly *derived(struct walk *w, const struct poly *a, enum op op,
                                  const struct poly *b)
{
    vec_each (symbol, w->nest->symbols)
        if (symbol->kind == SYMBOL_DERIVED && symbol->op == op &&
            poly_equal(w->arena, symbol->a, a) && poly_equal(w->arena, symbol->b, b))
            return poly_symbol(w->arena, symbol);
    const char *name = arena_format(w->arena, "(%s)", poly_text(w->arena, a, true));
    if (b)
        name = arena_format(w->arena, "(%s %s (%s))", name, operator_text(op),
                            poly_text(w->arena, b, true));
    struct symbol symbol = { .kind = SYMBOL_DERIVED, .name = name, .op = op, .a = a, .b = b };
    return poly_symbol(w->arena, new_symbol(w, symbol));
}

static void add_assumptions(struct walk *w, assumptions *into, assumptions more)
{
    vec_each (assumption, more) {
        bool present = false;
        vec_each (old, *into)
            present |= old->low == assumption->low && old->high == assumption->high &&
                       poly_equal(w->arena, old->value, assumption->value);
        if (!present)
            vec_push(w->arena, into, assumption);
    }
}

void rely_on(struct walk *w, struct value value)
{
    if (value.assumed.count)
        add_assumptions(w, &current_scope(w)->assumptions, value.assumed);
}

static struct value joined(struct walk *w, const struct poly *poly, struct value a, struct value b)
{
    struct value value = { .poly = poly, .root = a.root };
    add_assumptions(w, &value.assumed, a.assumed);
    add_assumptions(w, &value.assumed, b.assumed);
    return poly ? value : unknown;
}

struct value assuming(struct walk *w, struct value value, long low, long high)
{
    long constant;
    if (!value.poly)
        return unknown;
    if (poly_is_constant(value.poly, &constant))
        return constant >= low && constant <= high ? value : unknown;
    struct value more = { 0 };
    vec_push(w->arena, &more.assumed,
             NEW(w->arena, struct assumption, .value = value.poly, .low = low, .high = high));
    return joined(w, value.poly, value, more);
}

/* 64-bit values need no assumption: they wrap just as addresses do. */
static struct value fitting(struct walk *w, struct value value, const struct type *type)
{
    if (type->size == 8)
        return value;
    long span = 1L << (8 * type->size);
    return type->is_signed ? assuming(w, value, -span / 2, span / 2 - 1)
                           : assuming(w, value, 0, span - 1);
}

struct value ordered(struct walk *w, struct value value, const struct type *type)
{
    return type->is_signed ? value : assuming(w, value, 0, LONG_MAX);
}

struct value converted(struct walk *w, struct value value, const struct type *from,
                       const struct type *to)
{
    if (from->kind == TYPE_POINTER && to->kind == TYPE_POINTER)
        return value;
    if (from->kind == TYPE_BOOL && to->kind == TYPE_INT)
        return value;
    if (from->kind != TYPE_INT || to->kind != TYPE_INT)
        return unknown;
    bool widens = from == to || (to->size > from->size && (to->is_signed || !from->is_signed));
    return widens ? value : fitting(w, value, to);
}

/* A sum that multiplies a counter becomes one symbol, so that it can be a row length. */
static const struct poly *product(struct walk *w, const struct poly *a, const struct poly *b)
{
    if (poly_has_counters(a) && !poly_has_counters(b) && b->terms.count > 1)
        b = derived(w, b, OP_NONE, NULL);
    else if (poly_has_counters(b) && !poly_has_counters(a) && a->terms.count > 1)
        a = derived(w, a, OP_NONE, NULL);
    return poly_multiply(w->arena, a, b);
}

struct value arithmetic(struct walk *w, enum op op, const struct type *type, struct value a,
                        struct value b)
{
    long shift;
    if (!a.poly || !b.poly || a.root || b.root || type->kind != TYPE_INT)
        return unknown;
    const struct poly *result = NULL;
    if (op == OP_ADD || op == OP_SUB) {
        result = poly_add(w->arena, a.poly, op == OP_ADD ? 1 : -1, b.poly);
    } else if (op == OP_MUL) {
        result = product(w, a.poly, b.poly);
    } else if (op == OP_SHL && poly_is_constant(b.poly, &shift) && shift >= 0 && shift < 62) {
        result = poly_add(w->arena, poly_constant(w->arena, 0), 1L << shift, a.poly);
    } else if (op >= OP_DIV && op <= OP_SHR && !poly_has_counters(a.poly) &&
               !poly_has_counters(b.poly)) {
        a = ordered(w, a, type);
        b = ordered(w, b, type);
        result = a.poly && b.poly ? derived(w, a.poly, op, b.poly) : NULL;
    }
    struct value value = joined(w, result, a, b);
    return type->is_signed && op != OP_SHL ? value : fitting(w, value, type);
}

struct value advanced(struct walk *w, struct value pointer, long bytes, struct value index)
{
    return joined(w, poly_add(w->arena, pointer.poly, bytes, index.poly), pointer, index);
}

/* A small, named object is always there to be read, and its pages are never protected. */
struct value loaded(struct walk *w, struct value at, const struct type *type)
{
    enum { MOST_BYTES = 4096 };
    struct var *root = at.root;
    long offset;
    if (!root || root->kind != VAR_ROOT || !root->by_address || root->bytes > MOST_BYTES ||
        (root->flags & HM_RT_WRITES) || type->kind != TYPE_INT || at.assumed.count ||
        !poly_is_constant(at.poly, &offset) || offset < 0 || offset > root->bytes - type->size)
        return unknown;
    vec_each (old, w->nest->symbols)
        if (old->kind == SYMBOL_LOADED && old->var == root && old->offset == offset &&
            old->type == type)
            return known(poly_symbol(w->arena, old));
    root->flags |= HM_RT_STEERS;
    struct symbol symbol = { .kind = SYMBOL_LOADED,
                             .name = arena_format(w->arena, "%s@%ld", root->name, offset),
                             .var = root,
                             .type = type,
                             .offset = offset };
    return known(poly_symbol(w->arena, new_symbol(w, symbol)));
}
