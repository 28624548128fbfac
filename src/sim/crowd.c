/* Processors share cores, caches and a clock, so a section takes longer while more are busy. How
 * many are busy is estimated without simulating, which keeps the search's bound exact. */
#include "sim/farm.h"

#include <math.h>

/* Two timings tell a slope only if their crowds differ by this much. */
static const double TELLING_CROWD = 0.25;

static double ends_seconds(const struct section_cost *costs, double jobs)
{
    return section_seconds(costs[PROLOGUE], jobs) + section_seconds(costs[ISSUE], jobs) +
           section_seconds(costs[EPILOGUE], jobs);
}

/* Neither kind of processor can do better than to be busy, and SPs cannot be at either end. */
double farm_least_seconds(const struct section_cost *costs, struct configuration c)
{
    double jobs = (double)c.jobs, requests = jobs * (double)c.parts;
    double ends_s = ends_seconds(costs, jobs), work_s = section_seconds(costs[GP_WORK], jobs);
    double request_s = section_seconds(costs[SP_WORK], requests);
    double held_s = ends_s + MAX(work_s, c.sync ? request_s : 0);
    return MAX(held_s * MAX(jobs / (double)c.gp, 1),
               ends_s + request_s * ceil(requests / (double)c.sp));
}

/* Asynchronous GPs do all their work at once, however long the SPs then go on. */
void farm_crowds(const struct section_cost *costs, struct configuration c, long cores,
                 double crowds[SECTIONS])
{
    double jobs = (double)c.jobs, requests = jobs * (double)c.parts;
    double seconds = farm_least_seconds(costs, c);
    double gp =
        jobs * (ends_seconds(costs, jobs) + section_seconds(costs[GP_WORK], jobs)) / seconds;
    double sp = requests * section_seconds(costs[SP_WORK], requests) / seconds;
    for (int section = 0; section < SECTIONS; section++) {
        double busy = sp + (c.sync || section == SP_WORK ? gp : (double)MIN(c.gp, c.jobs));
        crowds[section] = cores > 1 ? fmin(fmax((busy - 1) / (double)(cores - 1), 0), 1) : 0;
    }
}

void farm_crowded_costs(const struct farm_model *model, struct configuration c,
                        struct section_cost costs[SECTIONS])
{
    double crowds[SECTIONS];
    farm_crowds(model->sections, c, model->cores, crowds);
    for (int section = 0; section < SECTIONS; section++) {
        costs[section] = model->sections[section];
        costs[section].seconds *= 1 + model->crowding[section] * crowds[section];
    }
}

/* Noise could put the time alone at or below 0, so it is at least half the sparse one. */
double crowding_fit(struct crowded sparse, struct crowded full)
{
    if (full.crowd - sparse.crowd < TELLING_CROWD || full.seconds <= sparse.seconds ||
        sparse.seconds == 0)
        return 0;
    double slope_s = (full.seconds - sparse.seconds) / (full.crowd - sparse.crowd);
    return slope_s / MAX(sparse.seconds - slope_s * sparse.crowd, sparse.seconds / 2);
}
