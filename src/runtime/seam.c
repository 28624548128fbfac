/* The compiler's footprints show which pages each part reaches. */
#include "runtime/seam.h"

#include "runtime/launch.h"
#include "runtime/offload.h"

#include <math.h>

bool survey_part(const struct hm_rt_launch *whole, long from, long to, struct survey *survey)
{
    struct hm_rt_launch part = launch_part(whole, from, to);
    struct error ignored;
    return survey_take(&part, INFINITY, survey, &ignored);
}

bool survey_writes_only_blocks(const struct survey *survey, int root_count)
{
    for (const struct region *r = survey->regions; r < survey->regions + root_count; r++)
        if (r->writes && region_piece_count(r) > 0)
            return false;
    return true;
}

long seam_start_for(const struct hm_rt_launch *launch, double work)
{
    long low = launch->from, high = launch->count - 1;
    while (low < high) {
        struct hm_rt_launch rest = launch_part(launch, high - (high - low) / 2, launch->count);
        if (launch_work(&rest, rest.count - rest.from) >= work)
            low = rest.from;
        else
            high = rest.from - 1;
    }
    return low;
}

static struct range pages_of(const struct region *region)
{
    return (struct range){ (char *)round_down((uintptr_t)region->low, PAGE_BYTES),
                           (char *)round_up((uintptr_t)region->high, PAGE_BYTES) };
}

static bool collide(const struct survey *a, const struct survey *b, int root_count)
{
    for (const struct region *x = a->regions; x < a->regions + root_count; x++)
        for (const struct region *y = b->regions; y < b->regions + root_count; y++)
            if ((x->writes || y->writes) && x->low < x->high && y->low < y->high &&
                ranges_overlap(pages_of(x), pages_of(y)))
                return true;
    return false;
}

bool seam_find(const struct hm_rt_launch *launch, long start, long *end)
{
    static struct survey before, after;
    if (!survey_part(launch, start, launch->count, &after))
        return false;
    for (long width = 0; width <= (start - launch->from) / 2; width = MAX(2 * width, 1)) {
        *end = start - width;
        if (!survey_part(launch, launch->from, *end, &before))
            return false;
        if (!collide(&before, &after, launch->kernel->root_count))
            return true;
    }
    return false;
}

/* Another thread's launch could take over a copy that has yet to be collected. */
bool seam_allows_copies(const struct hm_rt_launch *launch, const struct survey *whole)
{
    const struct hm_rt_kernel *kernel = launch->kernel;
    return (kernel->flags & HM_RT_APART) && whole->independent && kernel->root_count <= MOST_OWED &&
           !runtime.has_threads && !survey_is_nested(kernel);
}

/* All of a written block's regions are copied, so that none of its pages becomes protected. */
void seam_copy_written(struct survey *survey, int root_count)
{
    static struct piece whole[MOST_OWED];
    struct region *regions = survey->regions;
    for (int written = 0; written < root_count; written++) {
        const struct block *block = regions[written].writes ? regions[written].block : NULL;
        for (int i = 0; block && i < root_count; i++) {
            if (regions[i].block != block)
                continue;
            whole[i] = (struct piece){ regions[i].low, regions[i].high, regions[i].block };
            regions[i].pieces = (pieces){ &whole[i], 1 };
            regions[i].block = NULL;
        }
    }
}
