/* Printing the host function that turns a launch's values into its work, axes and footprints.
 * Symbols become variables `s<id>`; a counter becomes `s<id>_low` and `s<id>_high`. */
#include "compiler/print.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

/* Division is total, since the loop may guard against a divisor that these see regardless. */
const char shape_helper_source[] =
    "static __inline__ long hm_rt_min(long a, long b) { return a < b ? a : b; }\n"
    "static __inline__ long hm_rt_max(long a, long b) { return a > b ? a : b; }\n"
    "static __inline__ long hm_rt_div(long a, long b) { return b == 0 ? 0 : b == -1 ? -a : a / b; "
    "}\n"
    "static __inline__ long hm_rt_rem(long a, long b) { return b == 0 || b == -1 ? 0 : a % b; }\n"
    "static __inline__ long hm_rt_shl(long a, long b) { return (unsigned long)a << (b & 63); }\n"
    "static __inline__ long hm_rt_shr(long a, long b) { return a >> (b & 63); }\n"
    "static __inline__ long hm_rt_floor(long a, long b) { return (a < 0 ? a - b + 1 : a) / b; }\n"
    "static __inline__ long hm_rt_ratio(long a, long b) { return b < 1 ? 0 : a / b; }\n"
    "static __inline__ void hm_rt_cover(struct hm_rt_span *span, long low, long high)\n"
    "{ span->low = hm_rt_min(span->low, low); span->high = hm_rt_max(span->high, high); }\n";

struct shape_printer {
    struct arena *arena;
    const struct nest *nest;
    struct text out;
};

/* The least or greatest value of a polynomial over its counters' ranges. */
static const char *extreme(const struct shape_printer *p, const struct poly *poly, bool greatest)
{
    struct arena *arena = p->arena;
    struct text out = { .arena = arena };
    const struct poly *rest = poly_coefficient(arena, poly, NULL);
    if (rest->terms.count || !poly_has_counters(poly))
        text_add(&out, poly_text(arena, rest, false));
    vec_each (loop, p->nest->loops) {
        if (!loop->counter || !poly_uses(poly, loop->counter))
            continue;
        const struct poly *factor = poly_coefficient(arena, poly, loop->counter);
        const char *text = poly_text(arena, factor, false);
        int id = loop->counter->id;
        long constant;
        if (poly_is_constant(factor, &constant))
            text = arena_format(arena, "%s * s%d_%s", text, id,
                                (constant > 0) == greatest ? "high" : "low");
        else
            text = arena_format(arena, "hm_rt_%s((%s) * s%d_low, (%s) * s%d_high)",
                                greatest ? "max" : "min", text, id, text, id);
        text_join(&out, " + ", text);
    }
    return out.data;
}

static void print_range(struct shape_printer *p, const struct symbol *counter, int indent)
{
    text_format(&p->out, "%*slong s%d_low = %s, s%d_high = %s; /* %s */\n", indent, "", counter->id,
                extreme(p, counter->loop->low, false), counter->id,
                extreme(p, counter->loop->high, true), counter->name);
}

static void print_symbol(struct shape_printer *p, const struct symbol *symbol)
{
    static const char *const helpers[] = {
        [OP_DIV] = "div", [OP_REM] = "rem", [OP_SHL] = "shl", [OP_SHR] = "shr"
    };
    struct arena *arena = p->arena;
    const char *value;
    if (symbol->kind == SYMBOL_COUNTER) {
        print_range(p, symbol, 4);
        return;
    }
    if (symbol->kind == SYMBOL_VALUE)
        value = arena_format(arena, "values[%d].i", symbol->var->slot);
    else if (symbol->kind == SYMBOL_LOADED)
        value = arena_format(
            arena, "pointers[%d].address ? *(%s *)((char *)pointers[%d].address + %ld) : 0",
            symbol->var->slot, host_type(arena, symbol->type), symbol->var->slot, symbol->offset);
    else if (symbol->kind == SYMBOL_RANGE)
        value = symbol == p->nest->first ? "from" : "to - 1";
    else if (symbol->op == OP_NONE)
        value = poly_text(arena, symbol->a, false);
    else
        value =
            arena_format(arena, "hm_rt_%s(%s, %s)", helpers[symbol->op],
                         poly_text(arena, symbol->a, false), poly_text(arena, symbol->b, false));
    text_format(&p->out, "    long s%d = %s;\n", symbol->id, value);
}

static int index_of(const struct nest *nest, const struct loop *wanted)
{
    vec_each (loop, nest->loops)
        if (loop == wanted)
            return loop_at;
    return -1;
}

static bool is_certain(const struct loop *loop)
{
    return !loop->parent ||
           (!loop->conditional && loop_runs_to_its_end(loop) && is_certain(loop->parent));
}

/* `runs<n>` is how often a loop's body runs, on average. */
static void print_work(struct shape_printer *p)
{
    struct arena *arena = p->arena;
    struct text work = { .arena = arena }, certain = { .arena = arena };
    vec_each (loop, p->nest->loops) {
        const struct poly *length = loop->counter ? loop_length(arena, loop) : NULL;
        const char *trips = arena_format(arena, "%d", GUESSED_TRIPS);
        if (length)
            trips = arena_format(arena, "hm_rt_max(0, hm_rt_div(%s + %s, 2 * (%s)) + 1)",
                                 extreme(p, length, false), extreme(p, length, true),
                                 poly_text(arena, loop->stride, false));
        if (loop->parent)
            trips = arena_format(arena, "runs%d * %s", index_of(p->nest, loop->parent), trips);
        text_format(&p->out, "    double runs%d = %s;\n", loop_at, trips);
        const char *part = arena_format(arena, "%ld * runs%d", (long)loop->operations + 1, loop_at);
        text_join(&work, " + ", part);
        if (is_certain(loop))
            text_join(&certain, " + ", part);
    }
    text_format(&p->out, "    shape->work = %s;\n    shape->certain_work = %s;\n", work.data,
                certain.data);
}

/* Code behind a test counts for a fraction. */
static void print_features(struct shape_printer *p)
{
    enum { PARTS = 64 };
    for (int feature = 0; feature < HM_RT_FEATURES; feature++) {
        struct text sum = { .arena = p->arena };
        vec_each (loop, p->nest->loops) {
            long parts = lround(PARTS * loop->features[feature]);
            if (parts)
                text_join(&sum, " + ", arena_format(p->arena, "%ld * runs%d", parts, loop_at));
        }
        text_format(&p->out, "    shape->features[%d] = (%s) / %d;\n", feature,
                    sum.length ? sum.data : "0", PARTS);
    }
}

/* Whether the assumptions hold over the counters' present ranges. */
static const char *holding(const struct shape_printer *p, assumptions assumed)
{
    struct text all = { .arena = p->arena };
    vec_each (assumption, assumed) {
        text_join(&all, " && ",
                  arena_format(p->arena, "%s >= %ldL", extreme(p, assumption->value, false),
                               assumption->low));
        if (assumption->high < LONG_MAX)
            text_format(&all, " && %s <= %ldL", extreme(p, assumption->value, true),
                        assumption->high);
    }
    return all.length ? all.data : "1";
}

/* Cuts from each counter's range the values for which the margin cannot but be negative. */
static void print_narrowing(struct shape_printer *p, const struct condition *condition)
{
    struct arena *arena = p->arena;
    text_format(&p->out, "        if (%s) {\n            if (%s < 0) break;\n",
                holding(p, condition->assumed), extreme(p, condition->margin, true));
    vec_each (term, condition->margin->terms) {
        long factor;
        if (!term.counter ||
            !poly_is_constant(poly_coefficient(arena, condition->margin, term.counter), &factor))
            continue;
        const struct poly *rest = poly_add(arena, condition->margin, -1, poly_of_term(arena, term));
        text_format(&p->out,
                    factor > 0
                        ? "            s%d_low = hm_rt_max(s%d_low, -hm_rt_floor(%s, %ldL));\n"
                        : "            s%d_high = hm_rt_min(s%d_high, hm_rt_floor(%s, %ldL));\n",
                    term.counter->id, term.counter->id, extreme(p, rest, true), labs(factor));
    }
    text_add(&p->out, "        }\n");
}

static void print_narrowings(struct shape_printer *p, const struct condition *condition,
                             const struct loop *loop)
{
    if (!condition)
        return;
    print_narrowings(p, condition->earlier, loop);
    if (condition->loop == loop)
        print_narrowing(p, condition);
}

/* Declares the counters' ranges afresh, outermost first, and breaks out if one is empty. */
static void print_ranges(struct shape_printer *p, const struct scope *scope,
                         const struct loop *loop)
{
    if (loop->parent)
        print_ranges(p, scope, loop->parent);
    if (loop->counter) {
        print_range(p, loop->counter, 8);
        text_format(&p->out, "        if (s%d_low > s%d_high) break;\n", loop->counter->id,
                    loop->counter->id);
    }
    print_narrowings(p, scope->condition, loop);
}

/* Accesses that differ by a constant share one line. */
static void print_footprints(struct shape_printer *p, const struct scope *scope)
{
    struct arena *arena = p->arena;
    bool *done = arena_allocate(arena, (size_t)p->nest->accesses.count);
    vec_each (access, p->nest->accesses) {
        if (access.scope != scope || done[access_at] || (access.root->flags & HM_RT_ANYWHERE))
            continue;
        long low = 0, high = 0, apart;
        vec_each (other, p->nest->accesses)
            if (other.root == access.root && other.scope == scope &&
                poly_is_constant(poly_add(arena, other.offset, -1, access.offset), &apart)) {
                low = MIN(low, apart);
                high = MAX(high, apart + other.bytes - 1);
                done[other_at] = true;
            }
        text_format(&p->out,
                    "        hm_rt_cover(&shape->touched[%d], %s + %ldL, %s + %ldL); /* %s */\n",
                    access.root->slot, extreme(p, access.offset, false), low,
                    extreme(p, access.offset, true), high, access.root->name);
    }
}

static void print_scope(struct shape_printer *p, const struct scope *scope)
{
    text_add(&p->out, "    do {\n");
    print_ranges(p, scope, scope->loop);
    print_footprints(p, scope);
    if (scope->assumptions.count)
        text_format(&p->out, "        shape->exact &= %s;\n", holding(p, scope->assumptions));
    text_add(&p->out, "    } while (0);\n");
}

static void print_dormant(struct shape_printer *p, struct dormant dormant)
{
    text_add(&p->out, "    do {\n");
    print_ranges(p, dormant.scope, dormant.scope->loop);
    text_format(&p->out, "        shape->hindrance = %s;\n    } while (0);\n",
                quote_c(p->arena, refusal_text(p->arena, dormant.refusal)));
}

static void print_hindrances(struct shape_printer *p)
{
    text_add(&p->out, "    shape->hindrance = 1");
    vec_each (poly, p->nest->must_vanish)
        text_format(&p->out, " && shape->exact && %s == 0", poly_text(p->arena, poly, false));
    vec_each (loop, p->nest->must_run)
        text_format(&p->out, " && shape->exact && %s >= 0",
                    extreme(p, loop_length(p->arena, loop), false));
    text_add(&p->out, " ? 0 : \"with these bounds, a firstprivate or lastprivate variable depends "
                      "on the schedule\";\n");
    if (p->nest->must_miss.count)
        text_add(&p->out,
                 "    if (!shape->exact) shape->hindrance = \"its counters may wrap around\";\n");
    vec_each (dormant, p->nest->must_miss)
        print_dormant(p, dormant);
}

static void print_guard(struct shape_printer *p, const struct spread *spread)
{
    vec_each (definition, spread->guard.definitions)
        text_format(&p->out, "    %s\n", definition);
    text_add(&p->out, "    shape->independent = shape->exact");
    vec_each (condition, spread->guard.conditions)
        text_format(&p->out, " && %s", condition);
    text_add(&p->out, ";\n");
}

static void print_axes(struct shape_printer *p, const struct spread *spread)
{
    text_format(&p->out, "    shape->axes[%d] = (struct hm_rt_span){ from, to - 1 };\n",
                spread->place[0]);
    for (int axis = 1; axis < spread->count; axis++) {
        text_format(&p->out, "    shape->axes[%d] = (struct hm_rt_span){ 0, -1 };\n",
                    spread->place[axis]);
        vec_each (lane, spread->axes[axis])
            text_format(&p->out,
                        "    hm_rt_cover(&shape->axes[%d], 0, hm_rt_floor(%s, %s)); /* %s */\n",
                        spread->place[axis], extreme(p, loop_length(p->arena, lane), true),
                        poly_text(p->arena, lane->stride, false), lane->var->name);
    }
}

const char *print_shape(const struct kernel *kernel, const struct nest *nest,
                        const struct spread *spread, const char *name)
{
    struct shape_printer p = { .arena = kernel->arena,
                               .nest = nest,
                               .out = { .arena = kernel->arena } };
    /* A value that the loop never gets to use may be garbage, and overflow here. */
    text_format(
        &p.out,
        "__attribute__((no_sanitize_undefined)) static void %s(const union hm_rt_value *values, "
        "const struct hm_rt_pointer *pointers, long from, long to, struct hm_rt_shape *shape)\n{\n",
        name);
    vec_each (symbol, nest->symbols)
        print_symbol(&p, symbol);
    print_work(&p);
    text_add(&p.out, "    if (!shape->touched) return;\n    shape->exact = 1;\n");
    print_features(&p);
    vec_each (scope, nest->scopes)
        print_scope(&p, scope);
    print_hindrances(&p);
    print_guard(&p, spread);
    print_axes(&p, spread);
    text_add(&p.out, "}\n");
    return p.out.data;
}
