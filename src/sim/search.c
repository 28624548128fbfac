/* Finding the best configurations. A bound that costs nothing rules most out unsimulated. */
#include "sim/farm.h"

#include <math.h>

enum {
    /* Every count up to these is tried, and beyond them counts that lie an eighth apart. */
    EVERY_PROCESSOR_COUNT = 32,
    EVERY_ROUND_COUNT = 8,
    EVERY_JOB_COUNT = 48,
    SPACING = 8,
    /* Filling and draining the farm then take under a 250th of its time. */
    MOST_ROUNDS = 256,
    MOST_SEARCHED_REQUESTS = 1 << 16,
};
/* Times this close are equal, and the smaller configuration wins. */
static const double TIE = 1e-9;

struct ranking {
    const struct farm_model *model;
    const struct search *search;
    struct forecast *best;
    int count;
};

/* The next count to try below this one, or 0. */
static long fewer(long count, long every)
{
    return count <= every ? count - 1 : MAX(count - count / SPACING, every);
}

static double size_of(struct configuration c, int key)
{
    return (double[]){ (double)(c.gp + c.sp), (double)(c.jobs * c.parts), (double)c.parts,
                       (double)c.gp, c.sync }[key];
}

static int compare(const struct forecast *a, const struct forecast *b)
{
    enum { KEYS = 5 };
    double difference = a->seconds - b->seconds;
    difference = fabs(difference) > TIE * a->seconds ? difference : 0;
    for (int key = 0; key < KEYS && difference == 0; key++)
        difference = size_of(a->configuration, key) - size_of(b->configuration, key);
    return (difference > 0) - (difference < 0);
}

static void consider(struct ranking *r, struct configuration c)
{
    struct error ignored;
    struct section_cost costs[SECTIONS];
    farm_crowded_costs(r->model, c, costs);
    struct forecast forecast = { .configuration = c,
                                 .seconds = farm_least_seconds(costs, c) + r->model->overhead_s };
    bool full = r->count == r->search->wanted;
    if (!configuration_check(r->model, c, &ignored) ||
        (full && compare(&forecast, &r->best[r->count - 1]) >= 0))
        return;
    forecast = farm_simulate(r->model, c);
    int at = r->count;
    while (at > 0 && compare(&forecast, &r->best[at - 1]) < 0)
        at--;
    if (at == r->search->wanted || (at > 0 && compare(&forecast, &r->best[at - 1]) == 0))
        return;
    r->count += !full;
    __builtin_memmove(&r->best[at + 1], &r->best[at],
                      (size_t)(r->count - 1 - at) * sizeof forecast);
    r->best[at] = forecast;
}

static void try_parts(struct ranking *r, struct configuration c)
{
    const struct configuration *fixed = &r->search->fixed;
    long most = fixed->parts ? fixed->parts : MAX(c.sp, EVERY_ROUND_COUNT),
         least = fixed->parts ? fixed->parts : 1;
    for (c.parts = most; c.parts >= least; c.parts = fewer(c.parts, EVERY_ROUND_COUNT)) {
        if (c.parts > least && c.jobs * c.parts > MOST_SEARCHED_REQUESTS)
            continue;
        c.sync = true;
        consider(r, c);
        c.sync = false;
        if (!fixed->sync)
            consider(r, c);
    }
}

/* Whole rounds of either kind of processor leave none idle at the end. */
static void try_jobs(struct ranking *r, struct configuration c)
{
    const struct configuration *fixed = &r->search->fixed;
    long most = MOST_SEARCHED_REQUESTS;
    if (r->model->items)
        most = MIN(most, r->model->items / MAX(fixed->parts, 1));
    const long rounds_of[] = { c.gp, c.sp, 1 };
    for (size_t i = 0; i < COUNT_OF(rounds_of) && !fixed->jobs; i++)
        for (long rounds = MIN(most / rounds_of[i], MOST_ROUNDS); rounds > 0;
             rounds = fewer(rounds, rounds_of[i] == 1 ? EVERY_JOB_COUNT : EVERY_ROUND_COUNT)) {
            c.jobs = rounds * rounds_of[i];
            try_parts(r, c);
        }
    c.jobs = fixed->jobs;
    if (fixed->jobs)
        try_parts(r, c);
}

/* The largest come first, as they set the bound for the rest. */
int farm_search(const struct farm_model *model, const struct search *search, struct forecast *best)
{
    struct ranking r = { model, search, best, 0 };
    struct configuration c = search->fixed, fixed = search->fixed;
    long together = search->most_together;
    c.gp = fixed.gp ? fixed.gp : MIN(search->most_gp, together - MAX(fixed.sp, 1));
    for (; c.gp >= MAX(fixed.gp, 1); c.gp = fewer(c.gp, EVERY_PROCESSOR_COUNT)) {
        c.sp = fixed.sp ? fixed.sp : MIN(search->most_sp, together - c.gp);
        for (; c.sp >= MAX(fixed.sp, 1); c.sp = fewer(c.sp, EVERY_PROCESSOR_COUNT))
            try_jobs(&r, c);
    }
    return r.count;
}
