/* The part of `hetmap explain` on what a loop costs: its features, and the tests of a candidate. */
#include "compiler/candidate.h"
#include "compiler/explain.h"
#include "model/demand.h"

#include <math.h>

enum { ALL_OPERATIONS = -1 }; /* in place of a feature */

static const char *bracketed(struct arena *arena, const char *formula)
{
    return strchr(formula, ' ') ? arena_format(arena, "(%s)", formula) : formula;
}

static const char *trips_formula(struct arena *arena, const struct loop *loop)
{
    const struct poly *span = loop->counter ? poly_plus(arena, loop_length(arena, loop), 1) : NULL;
    if (!span)
        return "?";
    const char *trips = bracketed(arena, poly_text(arena, span, true));
    const char *stride = bracketed(arena, poly_text(arena, loop->stride, true));
    return same(stride, "1") ? trips : arena_format(arena, "%s / %s", trips, stride);
}

/* Adds `times` iterations of `outer` to a number and to terms in the source's variables. */
static void add_count(const struct nest *nest, const struct loop *outer, int feature, double times,
                      double *number, struct text *terms);

static const char *formula(const struct nest *nest, const struct loop *outer, int feature,
                           double times)
{
    struct text terms = { .arena = nest->arena };
    double number = 0;
    add_count(nest, outer, feature, times, &number, &terms);
    if (!terms.length || number > 0)
        return arena_format(nest->arena, "%.15g%s%s", number, terms.length ? " + " : "",
                            text_string(&terms));
    return terms.data;
}

static void add_count(const struct nest *nest, const struct loop *outer, int feature, double times,
                      double *number, struct text *terms)
{
    struct arena *arena = nest->arena;
    *number += times * (feature == ALL_OPERATIONS ? floor(outer->operations) + 1
                                                  : outer->features[feature]);
    vec_each (loop, nest->loops) {
        if (loop->parent != outer)
            continue;
        double trips = constant_trips(arena, loop);
        const char *inner = trips < 0 ? formula(nest, loop, feature, times) : "0";
        if (trips >= 0)
            add_count(nest, loop, feature, times * trips, number, terms);
        else if (same(inner, "1"))
            text_join(terms, " + ", trips_formula(arena, loop));
        else if (!same(inner, "0"))
            text_join(terms, " + ",
                      arena_format(arena, "%s * %s", trips_formula(arena, loop),
                                   bracketed(arena, inner)));
    }
}

static const char *loop_formula(const struct verdict *loop, int feature)
{
    return formula(loop->nest, loop->nest->loops.items[0], feature, 1);
}

static double least_iterations(const struct candidate *candidate)
{
    return ceil(LEAST_OPERATIONS / candidate->operations);
}

static bool passes_cost(const struct candidate *candidate)
{
    return (double)candidate->iterations >= least_iterations(candidate);
}

static bool passes_intensity(const struct candidate *candidate)
{
    return candidate->operations_per_byte >= LEAST_OPERATIONS_PER_BYTE;
}

static void add_tests(const struct candidate *candidate, struct text *out)
{
    text_add(out, "    tests    cost         ");
    if (candidate->iterations < 0 && least_iterations(candidate) == 1)
        text_add(out, "passes: one iteration would pay for a launch\n");
    else if (candidate->iterations < 0)
        text_format(out, "passes from %.0f iterations\n", least_iterations(candidate));
    else
        text_format(out, "%s: %ld iterations, and %.0f would pay for a launch\n",
                    passes_cost(candidate) ? "passes" : "fails", candidate->iterations,
                    least_iterations(candidate));

    text_add(out, "             intensity    ");
    if (isinf(candidate->operations_per_byte))
        text_add(out, "passes: it has no data to copy\n");
    else
        text_format(out,
                    passes_intensity(candidate)
                        ? "passes: %.3g operations a byte pay for copying its data\n"
                        : "fails: at %.3g operations a byte, its data must stay on the device\n",
                    candidate->operations_per_byte);

    text_add(out, "             capability   passes");
    vec_each (need, candidate->needs)
        text_format(out, need_at ? ", %s" : ": it needs %s", need);
    text_add(out, "\n");
    if (candidate->nominal)
        text_format(out, "             (taking inner loops of unknown length as %d long)\n",
                    NOMINAL_TRIPS);
}

void explain_cost_text(const struct verdict *loop, struct text *out)
{
    text_format(out, "    cost     about %s operations an iteration\n",
                loop_formula(loop, ALL_OPERATIONS));
    const char *label = "features";
    for (int feature = 0; feature < HM_RT_OPERATION_KINDS; feature++) {
        const char *count = loop_formula(loop, feature);
        if (same(count, "0"))
            continue;
        text_format(out, "    %-8s %-12s %s\n", label, feature_names[feature], count);
        label = "";
    }
    struct candidate candidate = candidate_of(loop);
    add_tests(&candidate, out);
}

static const char *json_number(struct arena *arena, double number)
{
    return isfinite(number) ? arena_format(arena, "%.9g", number) : "null";
}

static const char *json_boolean(bool value)
{
    return value ? "true" : "false";
}

void explain_cost_json(const struct verdict *loop, struct text *out)
{
    struct arena *arena = out->arena;
    struct candidate candidate = candidate_of(loop);
    struct text needs = { .arena = arena };
    vec_each (need, candidate.needs)
        text_join(&needs, ", ", quote_json(arena, need));
    text_format(out, "\"cost\": %s, \"nominal_trips\": %s,\n   \"features\": {",
                quote_json(arena, loop_formula(loop, ALL_OPERATIONS)),
                json_number(arena, candidate.nominal ? NOMINAL_TRIPS : NAN));
    for (int feature = 0; feature < HM_RT_FEATURES; feature++)
        text_format(out, "%s\"%s\": {\"formula\": %s, \"count\": %s}", feature ? ", " : "",
                    feature_names[feature], quote_json(arena, loop_formula(loop, feature)),
                    json_number(arena, candidate.features[feature]));
    text_format(out,
                "},\n   \"tests\": {\"cost\": {\"passes\": %s, \"least_iterations\": %s}, "
                "\"intensity\": {\"passes\": %s, \"operations_per_byte\": %s}, "
                "\"capability\": {\"passes\": true, \"needs\": [%s]}}",
                candidate.iterations < 0 ? "null" : json_boolean(passes_cost(&candidate)),
                json_number(arena, least_iterations(&candidate)),
                json_boolean(passes_intensity(&candidate)),
                json_number(arena, candidate.operations_per_byte), text_string(&needs));
}
