/* From residences and links to seconds. */
#include "runtime/price.h"

#include "runtime/loop.h"
#include "runtime/residence.h"

/* Allocating on a device and registering the host's pages, for a block's first move. */
static const double SETUP_S = 0.3e-3, SETUP_BYTES_PER_S = 20e9;
/* One core streams about this much, whether it is the program's or the runtime's. */
static const double CORE_BYTES_PER_S = 8e9;

static double bytes_of(const struct region *region)
{
    return (double)region_bytes(region);
}

struct copying price_copying(const struct hm_rt_kernel *kernel, const struct survey *survey,
                             int place)
{
    const struct link *up = place_link(place, UP, false), *down = place_link(place, DOWN, false);
    struct copying copying = {
        .seconds = survey->following_s + link_seconds(down, kernel->last_bytes + kernel->row_bytes),
        .awaited = kernel->last_bytes + kernel->row_bytes > 0 || !runtime.protects
    };
    for (int i = 0; i < kernel->root_count; i++) {
        const struct region *region = &survey->regions[i];
        double bytes = region->block ? 0 : bytes_of(region);
        copying.seconds += bytes / CORE_BYTES_PER_S + link_seconds(up, bytes);
        if (region->writes)
            copying.seconds += 4 * bytes / CORE_BYTES_PER_S + link_seconds(down, bytes) +
                               region->pieces.count * (up->latency_s + down->latency_s);
        copying.awaited |= region->writes && bytes > 0;
    }
    return copying;
}

/* Unprotected pages show no touches, but the host cannot have touched more than it had time for. */
static void price_use(struct policy_use *use, const struct region *region, double touchable_bytes,
                      double launches)
{
    double bytes = bytes_of(region);
    for (int place = 0; place < place_count; place++) {
        size_t from[MOST_PLACES] = { 0 };
        residence_missing(region->block, region_start(region), region_end(region), place, from);
        double missing = (double)from[HOST];
        for (int source = HOST + 1; source < place_count; source++) {
            use->fetch_s[place] +=
                link_seconds(place_link(source, DOWN, true), (double)from[source]);
            missing += (double)from[source];
        }
        if (place == HOST)
            continue;
        const struct link *up = place_link(place, UP, true), *down = place_link(place, DOWN, true);
        double touched = MIN(touchable_bytes, (double)from[HOST] * launches);
        use->fetch_s[place] += link_seconds(up, missing);
        if (!residence_has_buffer(region->block, place))
            use->fetch_s[place] += SETUP_S + bytes / SETUP_BYTES_PER_S;
        use->up_s[place] += link_seconds(up, bytes);
        use->down_s[place] += link_seconds(down, bytes);
        use->touched_s[place] +=
            link_seconds(up, touched) + (region->writes ? link_seconds(down, touched) : 0);
    }
}

int price_uses(const struct hm_rt_kernel *kernel, const struct survey *survey, double launches,
               struct policy_use uses[HM_RT_MAX_ROOTS])
{
    int root_count = kernel->root_count, count = 0;
    const struct region *regions = survey->regions;
    double idle_s = clock_seconds() - PEEK(busy_s), total_bytes = 0;
    for (int i = 0; i < root_count; i++)
        total_bytes += regions[i].block ? bytes_of(&regions[i]) : 0;
    for (int i = 0; i < root_count; i++) {
        struct block *block = regions[i].block;
        if (!block)
            continue;
        struct policy_use *use = uses;
        while (use < uses + count && use->buffer != &block->policy)
            use++;
        if (use == uses + count)
            uses[count++] = (struct policy_use){ .buffer = &block->policy };
        use->writes |= regions[i].writes;
        double since_s = block->policy.seen ? MAX(0, idle_s - block->idle_mark_s) : 0;
        price_use(use, &regions[i],
                  since_s * CORE_BYTES_PER_S * bytes_of(&regions[i]) / total_bytes, launches);
        block->idle_mark_s = idle_s;
    }
    return count;
}
