/* In an OpenMP loop over jobs, the team's threads are the general processors, and a device's queue
 * is the specialised one. The policy weighs a request against the time between jobs on the host. */
#include "runtime/farming.h"

#include "runtime/itinerary.h"
#include "runtime/offload.h"
#include "runtime/openmp.h"
#include "runtime/residence.h"
#include "runtime/seam.h"

PER_THREAD int lane = UNPLANNED;

/* Copying this much around a launch takes about as long as one fault. */
enum { MOST_COPIED_BYTES = 64 << 10 };

/* A job's own data. Under the lock. What does not fit comes home when it is touched. */
static struct {
    struct range ranges[HM_RT_MAX_ROOTS];
    int count;
} borrowed[MOST_PLACES];

int lanes_open(int opened[MOST_PLACES])
{
    int count = 0;
    runtime_lock();
    int last = runtime.offloads ? runtime.settings.devices.count : HOST;
    for (int place = HOST + 1; place <= last; place++)
        place_start(place);
    runtime_unlock();
    for (int place = HOST + 1; place <= last; place++) {
        progress_await(&places[place].progress);
        if (places[place].progress == READY)
            opened[count++] = place;
    }
    return count;
}

/* Small results share their pages with other jobs', whose threads would fault and wait for this
 * launch. */
void lane_prepare(struct survey *survey, const struct hm_rt_kernel *kernel)
{
    size_t bytes = 0;
    for (const struct region *r = survey->regions; r < survey->regions + kernel->root_count; r++)
        bytes += r->writes && r->block ? region_bytes(r) : 0;
    if (bytes <= MOST_COPIED_BYTES && kernel->root_count <= MOST_OWED)
        seam_copy_written(survey, kernel->root_count);
}

/* An array that is read whole is taken for a table that all jobs share, and stays. */
void lane_note(const struct survey *survey, const struct hm_rt_kernel *kernel)
{
    for (const struct region *r = survey->regions; r < survey->regions + kernel->root_count; r++)
        if (r->block && (r->writes || region_bytes(r) <= r->block->bytes / 2) &&
            borrowed[lane].count < HM_RT_MAX_ROOTS)
            borrowed[lane].ranges[borrowed[lane].count++] = (struct range){ r->low, r->high };
}

/* A block may have been freed since, and another may lie there. */
void lane_drain(void)
{
    runtime_lock();
    place_finish(lane);
    while (borrowed[lane].count > 0) {
        struct range range = borrowed[lane].ranges[--borrowed[lane].count];
        struct block *block = block_at(range.low);
        if (block)
            residence_fetch_at(block, range.low, range.high, true);
    }
    runtime_unlock();
}

/* With nesting on, the program has divided its cores itself. A record has one launch at a time. */
static bool is_in_farm(const struct hm_rt_launch *launch)
{
    return omp_get_level && omp_get_level() == 1 && omp_get_num_threads() > 1 &&
           omp_get_max_active_levels() == 1 && launch->threads != 1 && runtime.offloads &&
           !runtime.settings.record;
}

int farmed_step(struct hm_rt_launch *launch, struct loop *loop)
{
    if (launch->stage == STAGE_NEW) {
        if (!is_in_farm(launch))
            return launch_step(launch, loop);
        launch->company = COMPANY_FARM;
        launch->threads = omp_get_num_threads();
        loop->inside++;
    }
    int next = launch_step(launch, loop);
    if (launch->company == COMPANY_FARM && (next != HM_RT_RUN_HOST || launch->finished))
        loop->inside--;
    return next;
}

/* By Little's law, a launch ends each time that its length over the number in progress has passed.
 * That counts the prologues and epilogues, which a device's queue can overlap too. */
double farmed_seconds(const struct loop *loop, double seconds)
{
    return seconds / MAX(PEEK(loop->inside), 1);
}
