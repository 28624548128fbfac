/* Naming, grouping and dividing demands. */
#include "model/demand.h"

#include "base/memory.h"

#include <math.h>

const char *const feature_names[HM_RT_FEATURES] = {
    [HM_RT_INTEGER] = "integer",     [HM_RT_FLOAT] = "float",
    [HM_RT_DOUBLE] = "double",       [HM_RT_SPECIAL] = "special",
    [HM_RT_BRANCH] = "branch",       [HM_RT_COALESCED] = "coalesced",
    [HM_RT_BROADCAST] = "broadcast", [HM_RT_UNCOALESCED] = "uncoalesced",
    [HM_RT_STRIDED] = "strided",     [HM_RT_SCALAR] = "scalar",
};

struct demand demand_of_items(double items)
{
    double work = items * OPERATIONS_AN_ITEM;
    return (struct demand){
        .work = work,
        .features = { [HM_RT_DOUBLE] = work, [HM_RT_SCALAR] = work, [HM_RT_COALESCED] = items },
        .host_width = items,
        .device_width = items,
        .guessed = true
    };
}

int demand_bin(const struct demand *demand)
{
    enum { BINS_PER_OCTAVE = 8, WIDTH_OCTAVES = 256 };
    int work = (int)(BINS_PER_OCTAVE * log2(MIN(MAX(demand->work, 1), 1e100)));
    return work * WIDTH_OCTAVES + ilogb(MAX(demand->device_width, 1));
}

void demand_reweigh(struct demand *demand, double work)
{
    for (int feature = 0; demand->work > 0 && feature < HM_RT_FEATURES; feature++)
        demand->features[feature] *= work / demand->work;
    demand->work = work;
}

struct demand demand_part(const struct demand *whole, double share)
{
    struct demand part = *whole;
    demand_reweigh(&part, share * whole->work);
    part.bytes *= share;
    part.host_width *= share;
    part.device_width *= share;
    return part;
}
