/* Energy regions, on the meters of `hetmap run --energy`. */
#include "api/api.h"
#include "base/process.h"
#include "device/meter.h"
#include "runtime/interpose.h"
#include "runtime/past.h"
#include "runtime/power.h"
#include "runtime/signals.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

struct hm_region {
    struct arena arena;
    struct meters *meters;
    struct cpu_power cpu;
    double core_s;
};

/* The threads that the meters and drivers start are the runtime's, and take no signals. */
static void use_meters(struct hm_region *region, void (*use)(struct meters *))
{
    sigset_t before;
    bool masked = signals_block_handled(&before);
    in_runtime = true;
    region->meters = region->meters ? region->meters : meters_find(&region->arena);
    use(region->meters);
    in_runtime = false;
    if (masked)
        NEXT(pthread_sigmask)(SIG_SETMASK, &before, NULL);
}

struct hm_region *hm_region_begin(void)
{
    struct hm_region *region = must_allocate(sizeof *region);
    runtime_lock();
    past_recall_now();
    region->cpu = power_of_host();
    places_finish();
    runtime_unlock();
    use_meters(region, meters_start);
    region->core_s = core_seconds(RUSAGE_SELF);
    return region;
}

int hm_region_end(struct hm_region *region, struct hm_energy *energy)
{
    if (!region || !energy)
        return api_refuse("hm_region_end: the region or the result is NULL");
    runtime_lock();
    places_finish();
    runtime_unlock();
    double core_s = core_seconds(RUSAGE_SELF) - region->core_s;
    use_meters(region, meters_stop);
    const struct meters *meters = region->meters;
    struct hm_energy found = { .seconds = meters->seconds,
                               .cpu_joules = meters->all.items[0].joules,
                               .gpu_joules = meters->all.count > 1 ? 0 : NAN,
                               .cpu_measured = !isnan(meters->all.items[0].joules) };
    if (!found.cpu_measured)
        found.cpu_joules = cpu_joules(&region->cpu, meters->seconds, core_s);
    for (int i = 1; i < meters->all.count; i++)
        found.gpu_joules += meters->all.items[i].joules;
    arena_free(&region->arena);
    free(region);
    *energy = found;
    return 0;
}
