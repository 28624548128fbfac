/* Choosing the shape of a launch. */
#include "device/device.h"

enum {
    /* Leaves a group several rows, which then share what they read through the cache. */
    WIDEST_ROW = 64,
    MOST_DEPTH = 64,           /* CUDA's limit on members along the third axis */
    MOST_GROUPS_ALONG = 65535, /* ... and on groups along the second and third */
    /* Enough to even out groups of unequal length; beyond it, starting groups is what costs. */
    GROUPS_PER_UNIT = 256,
    /* The host fetches and folds each group's results, so only a long launch has more than
     * a few. */
    FEW_GROUPS_PER_UNIT = 16,
    MOST_REDUCING_GROUPS_PER_UNIT = 64,
    WORK_PER_GROUP = 50000,
    MOST_CPU_GROUPS = 1 << 24,
    SHARES_PER_CORE = 16, /* evens out iterations of unequal length */
};

static size_t power_of_two_for(long length, size_t most)
{
    size_t power = 1;
    while (power * 2 <= most && power < (size_t)length)
        power *= 2;
    return power;
}

static void choose_members(const struct device *device, const long *lengths, size_t size,
                           size_t *members)
{
    members[1] = members[2] = 1;
    if (device->is_cpu) { /* PoCL compiles again for every shape of group */
        members[0] = MIN(size, (size_t)WARP);
        return;
    }
    double threads = (double)lengths[0] * (double)lengths[1] * (double)lengths[2];
    while (size > WARP && threads < (double)size * device->units)
        size /= 2;
    members[0] = power_of_two_for(lengths[0], MIN(size, (size_t)WIDEST_ROW));
    members[1] = power_of_two_for(lengths[1], size / members[0]);
    members[2] =
        power_of_two_for(lengths[2], MIN(size / members[0] / members[1], (size_t)MOST_DEPTH));
    members[0] = power_of_two_for(lengths[0], size / members[1] / members[2]);
}

/* Each thread of a node's cores takes one run of each axis, so the outermost is divided first. */
static struct grid grid_of_shares(const struct device *device, const long *lengths)
{
    struct grid grid = { .members = { 1, 1, 1 } };
    size_t room = (size_t)device->units * SHARES_PER_CORE;
    for (int axis = HM_RT_AXES; axis-- > 0;) {
        grid.groups[axis] = MIN((size_t)MAX(lengths[axis], 1), room);
        room /= grid.groups[axis];
    }
    return grid;
}

struct grid grid_choose(const struct device *device, const long lengths[HM_RT_AXES],
                        int most_members, bool reduces, double work)
{
    struct grid grid;
    if (device->is_cpu && device->backend && device->backend->is_remote)
        return grid_of_shares(device, lengths);
    /* In a kernel with barriers, PoCL 3.1 can send a member down another's branch. */
    if (device->is_cpu && reduces)
        most_members = 1;
    choose_members(device, lengths, power_of_two_for(HM_RT_MAX_GROUP, (size_t)most_members),
                   grid.members);
    double affordable = MIN(work / WORK_PER_GROUP / device->units, MOST_REDUCING_GROUPS_PER_UNIT);
    size_t room = (size_t)device->units *
                  (reduces ? (size_t)MAX(affordable, FEW_GROUPS_PER_UNIT) : GROUPS_PER_UNIT);
    if (device->is_cpu &&
        !reduces) /* a core runs one thread to its end, so strides miss its cache */
        room = MOST_CPU_GROUPS;
    for (int axis = 0; axis < HM_RT_AXES; axis++) {
        size_t wanted = (size_t)MAX(lengths[axis] - 1, 0) / grid.members[axis] + 1;
        grid.groups[axis] = MIN(wanted, axis ? MIN(room, (size_t)MOST_GROUPS_ALONG) : room);
        grid.groups[axis] = MAX(grid.groups[axis], 1);
        room /= grid.groups[axis];
    }
    return grid;
}

size_t grid_group_count(const struct grid *grid)
{
    return grid->groups[0] * grid->groups[1] * grid->groups[2];
}

size_t grid_thread_count(const struct grid *grid)
{
    return grid_group_count(grid) * grid->members[0] * grid->members[1] * grid->members[2];
}

void grid_limit(struct grid *grid, size_t most_threads)
{
    most_threads = MAX(most_threads, 1);
    while (grid_thread_count(grid) > most_threads) {
        bool of_groups = grid_group_count(grid) > 1;
        size_t *counts = of_groups ? grid->groups : grid->members, *most = counts;
        for (int axis = 1; axis < HM_RT_AXES; axis++)
            most = counts[axis] > *most ? &counts[axis] : most;
        size_t fitting = most_threads / (grid_thread_count(grid) / *most);
        *most = MAX(*most / 2, of_groups ? fitting : 0);
    }
}

struct grid grid_of_warps(size_t groups, size_t warps_in_each)
{
    return (struct grid){ { groups, 1, 1 }, { WARP * warps_in_each, 1, 1 } };
}
