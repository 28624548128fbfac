/* Fitting each device's curve, and tables and JSON for the result. */
#include "cli/fitting.h"

#include "base/json.h"

#include <math.h>
#include <stdio.h>

bool fitting_make(struct arena *arena, const timing_set *set, struct curve_demands demands,
                  struct fitting *fitting, struct error *error)
{
    *fitting = (struct fitting){ 0 };
    fitting->curves = arena_allocate(arena, (size_t)set->count * sizeof *fitting->curves);
    vec_each (series, *set) {
        vec_push(arena, &fitting->devices, series.device);
        if (!curve_fit(series.timings.items, series.timings.count, demands,
                       &fitting->curves[series_at], error))
            return fail(error, "cannot fit %s: %s", series.device, error->message);
    }
    fitting->crossovers = crossovers_find(arena, fitting->curves, set->count);
    return true;
}

static void print_json_curve(struct arena *arena, const struct curve *curve)
{
    struct text coefficients = { .arena = arena };
    for (int power = 0; power <= curve->degree; power++)
        text_join(&coefficients, ", ", arena_format(arena, "%.12g", curve->coefficients[power]));
    printf("{\"degree\": %d, \"coefficients\": [%s], \"r2\": %.9g, \"scatter\": %.6f, "
           "\"low\": %s, \"high\": %s, \"sizes\": %d, \"spikes\": %d}",
           curve->degree, text_string(&coefficients), curve->r2, curve->scatter,
           json_number(arena, curve->low), json_number(arena, curve->high), curve->sizes,
           curve->spikes);
}

static void print_json_crossovers(struct arena *arena, const struct fitting *fitting,
                                  bool extrapolated)
{
    const char *separator = "";
    vec_each (crossover, fitting->crossovers) {
        if (crossover.extrapolated != extrapolated)
            continue;
        printf("%s\n  {\"size\": %.9g, \"below\": %s, \"above\": %s}", separator, crossover.size,
               quote_json(arena, fitting->devices.items[crossover.below]),
               quote_json(arena, fitting->devices.items[crossover.above]));
        separator = ",";
    }
}

static void print_json(struct arena *arena, const struct fitting *fitting)
{
    printf("{\"version\": 1, \"curves\": {");
    vec_each (device, fitting->devices) {
        printf("%s\n  %s: ", device_at ? "," : "", quote_json(arena, device));
        print_json_curve(arena, &fitting->curves[device_at]);
    }
    printf("},\n \"crossovers\": [");
    print_json_crossovers(arena, fitting, false);
    printf("],\n \"extrapolated\": [");
    print_json_crossovers(arena, fitting, true);
    puts("]}");
}

static const char *formula(struct arena *arena, const struct curve *curve)
{
    struct text sum = { .arena = arena };
    for (int power = 0; power <= curve->degree; power++) {
        double coefficient = curve->coefficients[power];
        if (coefficient == 0)
            continue;
        if (sum.length)
            text_format(&sum, " %c %.4g", coefficient < 0 ? '-' : '+', fabs(coefficient));
        else
            text_format(&sum, "%.4g", coefficient);
        text_add(&sum, power == 0 ? "" : power == 1 ? " n" : arena_format(arena, " n^%d", power));
    }
    return sum.length ? sum.data : "0";
}

static const char *size_text(struct arena *arena, double size)
{
    return arena_format(arena, size >= 1000 ? "%.0f" : "%.4g", size);
}

static void print_curves(struct arena *arena, const struct fitting *fitting)
{
    int width = (int)strlen("device");
    vec_each (device, fitting->devices)
        width = MAX(width, (int)strlen(device));
    printf("%-*s  sizes  spikes  degree        R2  scatter  seconds at size n\n", width, "device");
    vec_each (device, fitting->devices) {
        const struct curve *curve = &fitting->curves[device_at];
        printf("%-*s  %5d  %6d  %6d  %8.6f  %6.1f%%  %s\n", width, printable(arena, device),
               curve->sizes, curve->spikes, curve->degree, curve->r2, 100 * curve->scatter,
               formula(arena, curve));
    }
}

static void print_crossovers(struct arena *arena, const struct fitting *fitting)
{
    const char *const *names = fitting->devices.items;
    const struct curve *curves = fitting->curves;
    double low = 0, high = INFINITY; /* the sizes that every device was timed at */
    for (int i = 0; i < fitting->devices.count; i++) {
        low = MAX(low, curves[i].low);
        high = MIN(high, curves[i].high);
    }
    bool crosses = false;
    vec_each (crossover, fitting->crossovers)
        crosses |= !crossover.extrapolated || (crossover.size > low && crossover.size < high);
    putchar('\n');
    if (low > high)
        puts("The devices were timed at sizes that do not overlap.");
    else if (!crosses)
        printf("%s is fastest at every size from %s to %s.\n",
               printable(arena,
                         names[curve_fastest(curves, fitting->devices.count, (low + high) / 2)]),
               size_text(arena, low), size_text(arena, high));
    vec_each (crossover, fitting->crossovers)
        printf("%s at size %s: %s is fastest below, %s above.\n",
               crossover.extrapolated ? "Extrapolated crossover" : "Crossover",
               size_text(arena, crossover.size), printable(arena, names[crossover.below]),
               printable(arena, names[crossover.above]));
}

void fitting_show(struct arena *arena, const struct fitting *fitting, bool json)
{
    if (json) {
        print_json(arena, fitting);
        return;
    }
    print_curves(arena, fitting);
    if (fitting->devices.count > 1)
        print_crossovers(arena, fitting);
}
