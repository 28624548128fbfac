/* The calls for farms: checking their arguments, characterising, and configuring. */
#include "api/farm.h"

#include "base/file.h"
#include "base/sort.h"
#include "runtime/farming.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum {
    SAMPLE_PARTS = 16, /* a characterising run takes about one in so many items */
    FINER = 8,         /* the smaller jobs that it times are so many times smaller */
    SPARSER = 4,       /* and one run has so many times fewer processors */
    REPEATS = 3,
    LEAST_ROUNDS = 2, /* of the larger jobs, for each processor */
};
/* What the farm itself adds to a job and to a request, as bench/farm.c measures it. */
static const double OVERHEAD_S[SECTIONS] = { [ISSUE] = 1e-6, [SP_WORK] = 0.5e-6 };

struct hm_farm *hm_farm_create(const struct hm_sections *sections, size_t items,
                               enum hm_specialised where, void *context)
{
    if (!sections || !sections->sp_work || items == 0 || items > LONG_MAX ||
        (unsigned)where > HM_ON_DEVICES) {
        api_refuse("hm_farm_create: a farm needs sp_work, some items, and HM_ON_CORES or "
                   "HM_ON_DEVICES");
        return NULL;
    }
    struct hm_farm *farm = must_allocate(sizeof *farm);
    *farm = (struct hm_farm){ .sections = { sections->prologue, sections->issue, sections->gp_work,
                                            sections->sp_work, sections->epilogue },
                              .abandon = sections->abandon,
                              .context = context,
                              .items = items,
                              .on_devices = where == HM_ON_DEVICES,
                              .model.items = (long)items };
    return farm;
}

void hm_farm_destroy(struct hm_farm *farm)
{
    free(farm);
}

static struct configuration inward(const struct hm_farm_configuration *c)
{
    return (struct configuration){ c->gp, c->sp, c->jobs, c->parts, c->sync != 0 };
}

int hm_farm_run(const struct hm_farm *farm, const struct hm_farm_configuration *configuration)
{
    struct error error;
    if (!farm || !configuration)
        return api_refuse("hm_farm_run: the farm or the configuration is NULL");
    if (!configuration_check(&farm->model, inward(configuration), &error))
        return api_fail("hm_farm_run: %s", error.message);
    return shift_run(&(struct shift){ farm, inward(configuration), farm->items, NULL });
}

/* The cores, of which a device's queue keeps one busy. False if it needs a device and has none. */
static bool find_room(const struct hm_farm *farm, struct search *search)
{
    const int *order;
    int cores, devices[MOST_PLACES];
    cores_in_order(&order, &cores);
    long together = MAX(cores, 2);
    *search = (struct search){ .most_gp = together,
                               .most_sp = farm->on_devices ? lanes_open(devices) : together,
                               .most_together = together,
                               .wanted = 1 };
    return search->most_sp > 0;
}

static int refuse_for_want_of_devices(void)
{
    return api_refuse("the farm's specialised processors are devices, and none could be opened; "
                      "name them in HETMAP_DEVICE");
}

/* Of each section in a job of `items`: the median over a few runs. */
struct job_times {
    size_t items;
    struct crowded sections[SECTIONS];
    double overhead_s; /* of the run, beyond what those times make in a simulation */
};

static int time_jobs(const struct hm_farm *farm, struct configuration c, long cores,
                     struct job_times *timing)
{
    double times[SECTIONS][REPEATS], walls_s[REPEATS], crowds[SECTIONS];
    struct farm_model seen = { 0 };
    struct section_cost *costs = seen.sections;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double spent_s[SECTIONS] = { 0 }, began_s = clock_seconds();
        int status = shift_run(&(struct shift){ farm, c, timing->items * (size_t)c.jobs, spent_s });
        if (status != 0)
            return status;
        walls_s[repeat] = clock_seconds() - began_s;
        for (int section = 0; section < SECTIONS; section++)
            times[section][repeat] = spent_s[section];
    }
    for (int section = 0; section < SECTIONS; section++)
        costs[section] = (struct section_cost){ median_of(times[section], REPEATS), 1 };
    timing->overhead_s = MAX(median_of(walls_s, REPEATS) - farm_simulate(&seen, c).seconds, 0);
    farm_crowds(costs, c, cores, crowds);
    for (int section = 0; section < SECTIONS; section++)
        timing->sections[section] =
            (struct crowded){ costs[section].seconds / (double)c.jobs, crowds[section] };
    return 0;
}

/* `sparse` has jobs as large as `large`, on fewer processors. */
static void fit(struct hm_farm *farm, const struct job_times *large, const struct job_times *small,
                const struct job_times *sparse)
{
    for (int section = 0; section < SECTIONS; section++) {
        struct line_sums sums = { 0 };
        double crowding = crowding_fit(sparse->sections[section], large->sections[section]);
        const struct job_times *sizes[] = { large, small };
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            struct crowded seen = sizes[i]->sections[section];
            section_observe(&sums, (double)sizes[i]->items / (double)farm->items,
                            seen.seconds / (1 + crowding * seen.crowd));
        }
        farm->model.sections[section] = section_fit(&sums, OVERHEAD_S[section]);
        farm->model.crowding[section] = crowding;
    }
    farm->model.overhead_s = large->overhead_s;
    farm->characterised = true;
}

/* A first run warms caches and devices up, and shows how to divide the cores. */
static int characterise(struct hm_farm *farm, const struct search *room)
{
    long together = room->most_together, all = (long)farm->items;
    long sample = MIN(MAX(all / SAMPLE_PARTS, LEAST_ROUNDS * FINER * together), all);
    long sp = MIN(together / 2, room->most_sp),
         jobs = MAX(MIN(LEAST_ROUNDS * together, sample / 2), 1);
    struct configuration c = { together - sp, sp, jobs, 1, false };
    struct job_times large = { .items = (size_t)(sample / jobs) }, sparse = large,
                     small = { .items = MAX(large.items / FINER, 1) };
    double spent_s[SECTIONS] = { 0 }, total_s = 1e-9;
    int status = shift_run(&(struct shift){ farm, c, large.items * (size_t)jobs, spent_s });
    for (int section = 0; section < SECTIONS; section++)
        total_s += spent_s[section];
    c.sp = MAX(MIN(lround((double)together * spent_s[SP_WORK] / total_s),
                   MIN(room->most_sp, together - 1)),
               1);
    c.gp = together - c.sp;

    struct configuration few = { MAX(c.gp / SPARSER, 1), MAX(c.sp / SPARSER, 1),
                                 MAX(jobs / SPARSER, 1), 1, false };
    status = status ? status : time_jobs(farm, few, together, &sparse);
    status = status ? status : time_jobs(farm, c, together, &large);
    c.jobs = MIN(sample / (long)small.items, FINER * jobs);
    status = status ? status : time_jobs(farm, c, together, &small);
    if (status == 0) {
        farm->model.cores = together;
        fit(farm, &large, &small, &sparse);
    }
    return status;
}

int hm_farm_characterise(struct hm_farm *farm, const char *path)
{
    struct search room;
    struct error error;
    if (!farm)
        return api_refuse("hm_farm_characterise: the farm is NULL");
    if (path && !file_can_save(path, &error))
        return api_fail("%s", error.message);
    int status = find_room(farm, &room) ? characterise(farm, &room) : refuse_for_want_of_devices();
    return status == 0 && path && !farm_save(path, &farm->model, &error)
               ? api_fail("%s", error.message)
               : status;
}

/* For another number of items, the part of each cost that divides is taken to grow with them. */
int hm_farm_load(struct hm_farm *farm, const char *path)
{
    struct farm_model model;
    struct error error;
    if (!farm || !path)
        return api_refuse("hm_farm_load: the farm or the path is NULL");
    if (!farm_read(path, &model, &error))
        return api_fail("%s", error.message);
    double growth = model.items ? (double)farm->items / (double)model.items : 1;
    for (int section = 0; section < SECTIONS; section++) {
        struct section_cost cost = model.sections[section];
        double factor = 1 - cost.parallel + growth * cost.parallel;
        farm->model.sections[section] =
            (struct section_cost){ cost.seconds * factor, cost.parallel * growth / factor };
        farm->model.crowding[section] = model.crowding[section];
    }
    farm->model.cores = model.cores;
    farm->model.overhead_s = model.overhead_s;
    farm->characterised = true;
    return 0;
}

int hm_farm_configure(const struct hm_farm *farm, struct hm_farm_configuration *configuration,
                      double *seconds)
{
    struct search search;
    struct forecast best;
    struct error error;
    if (!farm || !configuration || !farm->characterised)
        return api_refuse("hm_farm_configure: it needs a configuration, and a farm that has been "
                          "characterised or loaded");
    struct configuration fixed = inward(configuration), least = fixed;
    long *counts[] = { &least.gp, &least.sp, &least.jobs, &least.parts };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        *counts[i] += *counts[i] == 0;
    if (!configuration_check(&farm->model, least, &error))
        return api_fail("hm_farm_configure: %s", error.message);
    if (!find_room(farm, &search))
        return refuse_for_want_of_devices();
    search.fixed = fixed;
    search.most_together = MAX(search.most_together, least.gp + least.sp);
    farm_search(&farm->model, &search, &best);
    struct configuration c = best.configuration;
    *configuration = (struct hm_farm_configuration){ c.gp, c.sp, c.jobs, c.parts, c.sync };
    if (seconds)
        *seconds = best.seconds;
    return 0;
}
