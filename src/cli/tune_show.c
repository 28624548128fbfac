/* Predicted beside measured figures, as a table or as JSON. */
#include "cli/tune.h"

static const char *member(struct arena *arena, const char *key, double value)
{
    return arena_format(arena, isnan(value) ? ", \"%s\": null" : ", \"%s\": %.4f", key, value);
}

static void show_json(const struct tuning *t, const char *path)
{
    struct arena *arena = t->arena;
    printf("{\"version\": 1, \"plan\": %s, \"runs\": [", quote_json(arena, path));
    vec_each (row, t->rows)
        printf("%s\n  {\"name\": \"%s\"%s%s%s%s%s}", row_at ? "," : "", row.label,
               member(arena, "predicted_s", row.predicted.seconds),
               member(arena, "measured_s", row.measured.seconds),
               member(arena, "cut_off_s", row.recorded.cut_off ? row.recorded.seconds : NAN),
               member(arena, "predicted_joules", row.predicted.joules),
               member(arena, "metered_joules", row.measured.joules));
    puts("]}");
}

static const char *cell(struct arena *arena, double value, int decimals, const char *unit)
{
    return isnan(value) ? "-" : arena_format(arena, "%.*f %s", decimals, value, unit);
}

static void show_table(const struct tuning *t, const char *path)
{
    struct arena *arena = t->arena;
    bool joules = t->goal.objective != OBJECTIVE_TIME;
    show_kernels(arena, t->profile, plan_row(t)->solution.devices);
    printf("\n%-10s %11s %11s%s\n", "", "predicted", "measured",
           joules ? "   predicted     metered" : "");
    vec_each (row, t->rows) {
        printf("%-10s %11s %11s", row.label, cell(arena, row.predicted.seconds, 3, "s"),
               row.recorded.cut_off ? "cut off" : cell(arena, row.measured.seconds, 3, "s"));
        printf(joules ? " %11s %11s\n" : "\n", cell(arena, row.predicted.joules, 1, "J"),
               cell(arena, row.measured.joules, 1, "J"));
    }
    if (joules)
        puts("\nMetered joules are those of 'hetmap run --energy': modelled for a cpu without a "
             "meter.\nThe time that metering saves a GPU's start is added at idle power.");
    printf("\n%s command now follows the plan in %s\n",
           joules || t->goal.capped ? "With this objective and cap, the" : "This", path);
}

void tuning_show(const struct tuning *t, const char *path)
{
    (t->json ? show_json : show_table)(t, path);
}
