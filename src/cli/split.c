/* hetmap split: the best way to divide a map between the cpu and a GPU. */
#include "plan/split.h"

#include "base/json.h"
#include "cli/options.h"
#include "cli/recollect.h"

#include <math.h>
#include <stdlib.h>

static void print_json(struct arena *arena, const struct split *split)
{
    printf("{\"version\": 1, \"cores\": %d, \"blocks\": %d, \"warps\": %d, \"gpu_share\": %s, "
           "\"seconds\": %s, \"joules\": %s, \"watts\": %s, \"basis\": \"modelled\"}\n",
           split->cores, split->blocks, split->warps, json_number(arena, split->gpu_share),
           json_number(arena, split->seconds), json_number(arena, split->joules),
           json_number(arena, split->watts));
}

static const char *cell(struct arena *arena, bool used, int count)
{
    return used ? arena_format(arena, "%d", count) : "-";
}

/* Beside each device alone. */
static void print_table(struct arena *arena, const struct map_model *model, struct goal goal,
                        struct split best)
{
    static const char *const labels[] = {
        [SPLIT_CPU] = "cpu only", [SPLIT_GPU] = "gpu only", [SPLIT_ANY] = "best"
    };
    double least = objective_value(goal.objective, best.seconds, best.joules);
    printf("%-8s %6s %6s %6s %10s %11s %11s %8s %8s\n", "modelled", "cores", "blocks", "warps",
           "gpu share", "seconds", "joules", "watts", "vs best");
    for (enum split_sides sides = SPLIT_ANY; sides >= SPLIT_CPU; sides--) {
        struct split split = best;
        if (sides != SPLIT_ANY &&
            !split_choose(model, goal.objective, goal_cap_watts(goal), sides, &split)) {
            printf("%-8s needs %g W\n", labels[sides], split.watts);
            continue;
        }
        double value = objective_value(goal.objective, split.seconds, split.joules);
        printf("%-8s %6s %6s %6s %9.2f%% %11.5g %11.5g %8.1f %7.2fx\n", labels[sides],
               cell(arena, split.gpu_share < 1, split.cores),
               cell(arena, split.gpu_share > 0, split.blocks),
               cell(arena, split.gpu_share > 0, split.warps), 100 * split.gpu_share, split.seconds,
               split.joules, split.watts, value == least ? 1 : value / least);
    }
}

static void print_laws(const struct map_model *model)
{
    const struct gpu_power *power = &model->gpu.power;
    const struct gpu_speed *speed = &model->gpu.speed;
    printf("\ncpu watts   %.4g + %.4g n\n", model->cpu.power.base_watts,
           model->cpu.power.watts_per_core);
    if (power->total)
        printf("gpu watts   %.4g + %.4g (b w)^%.3g\n", power->base_watts,
               power->alpha * power->watts_per_warp_block, power->warp_exponent);
    else
        printf("gpu watts   %.4g + %.4g b + (%.4g + %.4g b) %.4g w^%g\n", power->base_watts,
               power->watts_per_block, power->watts_per_warp, power->watts_per_warp_block,
               power->alpha, power->warp_exponent);
    printf("gpu speed   %.4g s an item for one warp", speed->seconds_per_item);
    if (speed->serial_seconds_per_item > 0)
        printf(", and %.4g s that warps take in turns", speed->serial_seconds_per_item);
    if (speed->saturation_warps < INFINITY)
        printf("; a block saturates at %.3g warps", speed->saturation_warps);
    if (speed->most_items_per_s < INFINITY)
        printf("; at most %.4g items/s", speed->most_items_per_s);
    putchar('\n');
}

static int run(struct arena *arena, strings arguments)
{
    struct goal goal = { 0 };
    struct recollection past = { 0 };
    bool json = false;
    const struct option options[] = {
        { "--json", .on = &json },
        { "--resident", .on = &past.resident },
        { "--loop", .text = &past.loop },
        { "--program", .text = &past.program },
        { 0 },
    };
    struct syntax syntax = { &split_command, options, &goal };
    strings paths = { 0 };
    if (options_read(arena, syntax, arguments, &paths) != EXIT_SUCCESS)
        return EXIT_USAGE;
    if (paths.count > 1)
        return usage_error(&split_command, "unknown argument '%s'", paths.items[1]);
    const char *path = paths.count ? paths.items[0] : NULL;
    if (!path == !past.loop)
        return usage_error(&split_command, "name a model, or a loop with --loop");
    past.program = past.program ? base_name(past.program) : NULL;
    if (path && (past.program || past.resident))
        return usage_error(&split_command, "--program and --resident go with --loop");
    struct split best;
    struct error error;
    if (path ? !map_model_read(path, &past.model, &error) : !recollect_model(arena, &past, &error))
        return report(&error);
    const struct map_model model = past.model;
    if (!split_choose(&model, goal.objective, goal_cap_watts(goal), SPLIT_ANY, &best)) {
        complain("nothing runs within %g W; the least possible is %.12g W", goal.cap_watts,
                 best.watts);
        return EXIT_FAILURE;
    }
    if (json) {
        print_json(arena, &best);
    } else {
        print_table(arena, &model, goal, best);
        print_laws(&model);
        if (past.basis)
            printf("\n%s\n", past.basis);
    }
    return EXIT_SUCCESS;
}

const struct command split_command = {
    .name = "split",
    .summary = "divide a data-parallel map between the cpu and a GPU, for least time or energy",
    .help =
        "usage: hetmap split MODEL [OPTIONS]\n"
        "       hetmap split --loop NAME [--program NAME] [--resident] [OPTIONS]\n\n"
        "Chooses cores, blocks, warps in a block, and the GPU's share of the items. MODEL is a\n"
        "JSON file of power and time laws, or of samples to fit them to; - is standard input.\n\n"
        "  --loop NAME       take the model from the history of a loop, such as heat.c:28\n"
        "  --program NAME    that has it, if several do\n"
        "  --resident        its data needs no copies; else each byte is taken to cross once\n"
        "  --objective NAME  " OBJECTIVE_CHOICES " (default: time)\n"
        "  --power-cap W     only configurations that draw at most W watts\n"
        "  --json            the result as JSON\n\n"
        "example: hetmap split model.json --objective energy --power-cap 150\n",
    .run = run,
};
