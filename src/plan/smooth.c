/* A running median over each kernel's times. */
#include "plan/profile.h"

#include "base/sort.h"

enum { REACH = 4 }; /* launches on either side */

/* `own` are a kernel's launches, and `raw` the profile's times as they were. */
static double median_near(const struct profile *profile, const double *raw, const size_t *own,
                          int count, int at, int device)
{
    double near[2 * REACH + 1];
    size_t found = 0, devices = (size_t)device_count(profile);
    for (int i = MAX(1, at - REACH); i < MIN(count, at + REACH + 1); i++) {
        double seconds = raw[own[i] * devices + (size_t)device];
        if (seconds != ABSENT && profile->launches[own[i]].work == profile->launches[own[at]].work)
            near[found++] = seconds;
    }
    sort_rising(near, found);
    return near[(found - 1) / 2];
}

void profile_smooth(struct profile *profile)
{
    if (profile->launch_count == 0)
        return;
    struct arena arena = { 0 };
    const double *raw =
        arena_duplicate(&arena, profile->seconds,
                        profile->launch_count * (size_t)device_count(profile) * sizeof *raw);
    VEC(size_t) *launches =
        arena_allocate(&arena, (size_t)profile->kernel_names.list.count * sizeof *launches);
    for (size_t i = 0; i < profile->launch_count; i++)
        vec_push(&arena, &launches[profile->launches[i].kernel], i);
    vec_each (name, profile->kernel_names.list)
        for (int at = 1; !same(name, HOST_KERNEL) && at < launches[name_at].count; at++) {
            double *seconds = launch_seconds(profile, launches[name_at].items[at]);
            for (int device = 0; device < device_count(profile); device++)
                if (seconds[device] != ABSENT)
                    seconds[device] = median_near(profile, raw, launches[name_at].items,
                                                  launches[name_at].count, at, device);
        }
    arena_free(&arena);
}
