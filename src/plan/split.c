/* The search for the best split.
 *
 * Time and energy are linear in the share on either side of the one at which both sides finish
 * together. Every objective is a product of them, so its logarithm is concave there, and its least
 * value lies at an end. */
#include "plan/split.h"

#include <math.h>

/* Values that differ by less than this share are equal. */
static const double TIE = 1e-12;

/* One side, had it all the items. */
struct side {
    double seconds, watts;
};

struct search {
    const struct map_model *model;
    enum objective objective;
    double cap_watts, least_watts;
    struct side cpu, gpu;
    double copy_s; /* for all the items, without latency */
    struct split now, best;
    double value; /* of the best */
};

static int compare(double a, double b)
{
    return (a > b * (1 + TIE)) - (a < b * (1 - TIE));
}

static void try_share(struct search *s, double share)
{
    const struct map_model *model = s->model;
    struct split *now = &s->now;
    now->watts = model->other_watts + (share < 1 ? s->cpu.watts : model->cpu.power.idle_watts) +
                 (share > 0 ? s->gpu.watts : model->gpu.idle_watts);
    s->least_watts = MIN(s->least_watts, now->watts);
    if (compare(now->watts, s->cap_watts) > 0)
        return;
    double cpu_s = (1 - share) * s->cpu.seconds, gpu_s = share * s->gpu.seconds;
    double copy_s = share > 0 ? 2 * model->link.latency_s + share * s->copy_s : 0;
    double seconds = MAX(cpu_s, copy_s + gpu_s);
    now->gpu_share = share;
    now->seconds = seconds;
    now->joules = s->cpu.watts * cpu_s + model->cpu.power.idle_watts * (seconds - cpu_s) +
                  s->gpu.watts * gpu_s + model->link.watts * copy_s +
                  model->gpu.idle_watts * (seconds - (copy_s + gpu_s)) +
                  model->other_watts * seconds;
    double value = objective_value(s->objective, seconds, now->joules);
    int order = compare(value, s->value);
    order = order ? order : compare(now->joules, s->best.joules);
    if (order < 0 || (order == 0 && compare(seconds, s->best.seconds) < 0)) {
        s->best = *now;
        s->value = value;
    }
}

static void set_cores(struct search *s, int cores)
{
    const struct map_model *model = s->model;
    s->now.cores = cores;
    s->cpu = (struct side){ model->items * model->cpu.seconds_per_item / cores,
                            cpu_watts(&model->cpu.power, cores) };
}

static void try_grid(struct search *s, int blocks, int warps, enum split_sides sides)
{
    const struct map_model *model = s->model;
    s->now.blocks = blocks;
    s->now.warps = warps;
    s->gpu = (struct side){ model->items / gpu_items_per_s(&model->gpu.speed, blocks, warps),
                            gpu_watts(&model->gpu.power, blocks, warps) };
    set_cores(s, 1);
    try_share(s, 1);
    for (int cores = 1; (sides & SPLIT_CPU) && cores <= model->cpu.cores; cores++) {
        set_cores(s, cores);
        double even = (s->cpu.seconds - 2 * model->link.latency_s) /
                      (s->cpu.seconds + s->gpu.seconds + s->copy_s);
        if (even > 0 && even < 1)
            try_share(s, even);
        /* Where working or copying draws less than idling, a token share may save power. */
        if (model->items > 1 && (MIN(s->gpu.watts, model->link.watts) < model->gpu.idle_watts ||
                                 s->cpu.watts < model->cpu.power.idle_watts)) {
            try_share(s, 1 / model->items);
            try_share(s, 1 - 1 / model->items);
        }
    }
}

bool split_choose(const struct map_model *model, enum objective objective, double cap_watts,
                  enum split_sides sides, struct split *best)
{
    struct search s = { .model = model,
                        .objective = objective,
                        .cap_watts = cap_watts,
                        .least_watts = INFINITY,
                        .copy_s = model->items * (model->link.bytes_in + model->link.bytes_out) /
                                  model->link.bytes_per_s,
                        .now = { .blocks = 1, .warps = 1 },
                        .value = INFINITY };
    for (int cores = 1; (sides & SPLIT_CPU) && cores <= model->cpu.cores; cores++) {
        set_cores(&s, cores);
        try_share(&s, 0);
    }
    for (int blocks = 1; (sides & SPLIT_GPU) && blocks <= model->gpu.blocks; blocks++)
        for (int warps = 1; warps <= model->gpu.warps; warps++)
            try_grid(&s, blocks, warps, sides);
    *best = s.value < INFINITY ? s.best : (struct split){ .watts = s.least_watts };
    return s.value < INFINITY;
}
