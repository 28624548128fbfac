/* Building and merging profiles. */
#include "plan/profile.h"

#include <stdlib.h>

struct profile *profile_new(void)
{
    struct profile *profile = must_allocate(sizeof *profile);
    profile->uses = must_allocate(0);
    return profile;
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    arena_free(&profile->arena);
    free(profile->launches);
    free(profile->seconds);
    free(profile->uses);
    free(profile);
}

int profile_add_device(struct profile *profile, const char *name, struct profile_device device)
{
    size_t old = (size_t)device_count(profile);
    names_add(&profile->arena, &profile->device_names, name);
    profile->devices[old] = device;
    profile->seconds =
        must_resize(profile->seconds, profile->launch_capacity * (old + 1) * sizeof(double));
    for (size_t i = profile->launch_count; i-- > 0;) {
        memmove(launch_seconds(profile, i), profile->seconds + i * old, old * sizeof(double));
        launch_seconds(profile, i)[old] = ABSENT;
    }
    return (int)old;
}

struct launch *profile_add_launch(struct profile *profile, const char *kernel)
{
    size_t index = profile->launch_count++, devices = (size_t)device_count(profile);
    if (index == profile->launch_capacity) {
        profile->launch_capacity = 2 * index + 16;
        profile->launches =
            must_resize(profile->launches, profile->launch_capacity * sizeof(struct launch));
        profile->seconds =
            must_resize(profile->seconds, profile->launch_capacity * devices * sizeof(double));
    }
    for (size_t device = 0; device < devices; device++)
        launch_seconds(profile, index)[device] = ABSENT;
    profile->launches[index] =
        (struct launch){ .kernel = names_add(&profile->arena, &profile->kernel_names, kernel),
                         .first_use = profile->use_count,
                         .ahead = ABSENT };
    return &profile->launches[index];
}

void profile_add_use(struct profile *profile, struct use use)
{
    struct launch *launch = &profile->launches[profile->launch_count - 1];
    for (size_t i = launch->first_use; i < profile->use_count; i++)
        if (profile->uses[i].buffer == use.buffer) {
            profile->uses[i].reads |= use.reads;
            profile->uses[i].writes |= use.writes;
            return;
        }
    if (profile->use_count == profile->use_capacity) {
        profile->use_capacity = 2 * profile->use_count + 16;
        profile->uses = must_resize(profile->uses, profile->use_capacity * sizeof use);
    }
    profile->uses[profile->use_count++] = use;
    launch->use_count++;
}

static struct profile_link in_series(struct profile_link first, struct profile_link second)
{
    double slowness = (first.bytes_per_s > 0 ? 1 / first.bytes_per_s : 0) +
                      (second.bytes_per_s > 0 ? 1 / second.bytes_per_s : 0);
    return (struct profile_link){ first.latency_s + second.latency_s,
                                  slowness > 0 ? 1 / slowness : 0, MAX(first.watts, second.watts) };
}

void profile_link_through_host(struct profile *profile, int a, int b)
{
    profile->links[a][b] = in_series(profile->links[a][HOST], profile->links[HOST][b]);
    profile->links[b][a] = in_series(profile->links[b][HOST], profile->links[HOST][a]);
}

static bool merge_devices(struct profile *profile, const struct profile *other, int *place,
                          struct error *error)
{
    int old = device_count(profile);
    if (!same(profile->device_names.list.items[0], other->device_names.list.items[0]))
        return fail(error, "their first devices differ");
    vec_each (name, other->device_names.list) {
        place[name_at] = names_find(&profile->device_names, name);
        if (place[name_at] < 0 && device_count(profile) == MOST_PROFILE_DEVICES)
            return fail(error, "together they have more than %d devices", MOST_PROFILE_DEVICES);
        if (place[name_at] < 0)
            place[name_at] = profile_add_device(profile, name, other->devices[name_at]);
        else if (name_at > 0 || other->devices[HOST].watts != ABSENT)
            profile->devices[place[name_at]] = other->devices[name_at];
    }
    for (int from = 0; from < device_count(other); from++)
        for (int to = 0; to < device_count(other); to++)
            profile->links[place[from]][place[to]] = other->links[from][to];
    for (int added = old; added < device_count(profile); added++)
        for (int earlier = 1; earlier < old; earlier++)
            if (names_find(&other->device_names, profile->device_names.list.items[earlier]) < 0)
                profile_link_through_host(profile, earlier, added);
    return true;
}

/* One kernel's launches in the other run. */
struct history {
    VEC(size_t) launches;
    int taken;
};

/* Seconds for each unit of work, over the later half of the launches, which are past warming up. */
static double pace(const struct profile *other, const struct history *history, int device)
{
    double seconds = 0, work = 0;
    for (int i = history->launches.count / 2; i < history->launches.count; i++) {
        size_t launch = history->launches.items[i];
        if (launch_seconds(other, launch)[device] != ABSENT) {
            seconds += launch_seconds(other, launch)[device];
            work += MAX(other->launches[launch].work, 1);
        }
    }
    return work > 0 ? seconds / work : ABSENT;
}

static void merge_times(struct profile *profile, const struct profile *other, const int *place)
{
    struct arena arena = { 0 };
    size_t kernels = (size_t)other->kernel_names.list.count, devices = (size_t)device_count(other);
    struct history *histories = arena_allocate(&arena, kernels * sizeof *histories);
    double *paces = arena_allocate(&arena, kernels * devices * sizeof *paces);
    for (size_t i = 0; i < other->launch_count; i++)
        vec_push(&arena, &histories[other->launches[i].kernel].launches, i);
    for (size_t i = 0; i < kernels * devices; i++)
        paces[i] = pace(other, &histories[i / devices], (int)(i % devices));

    for (size_t i = 0; i < profile->launch_count; i++) {
        int kernel = names_find(&other->kernel_names, kernel_name(profile, i));
        if (kernel < 0 || same(kernel_name(profile, i), HOST_KERNEL))
            continue;
        struct history *history = &histories[kernel];
        bool matched = history->taken < history->launches.count;
        const double *theirs =
            matched ? launch_seconds(other, history->launches.items[history->taken++]) : NULL;
        for (size_t device = 0; device < devices; device++) {
            double *ours = &launch_seconds(profile, i)[place[device]],
                   each_s = paces[(size_t)kernel * devices + device];
            if (theirs && theirs[device] != ABSENT)
                *ours = theirs[device];
            else if (!theirs && *ours == ABSENT && each_s != ABSENT)
                *ours = each_s * MAX(profile->launches[i].work, 1);
        }
    }
    arena_free(&arena);
}

bool profile_merge(struct profile *profile, const struct profile *other, struct error *error)
{
    int place[MOST_PROFILE_DEVICES] = { 0 };
    bool related = other->launch_count == 0 || other->partial;
    vec_each (name, other->kernel_names.list)
        related |= names_find(&profile->kernel_names, name) >= 0 &&
                   (!same(name, HOST_KERNEL) || other->kernel_names.list.count == 1);
    if (!related)
        return fail(error, "they have no kernel in common");
    if (!merge_devices(profile, other, place, error))
        return false;
    merge_times(profile, other, place);
    return true;
}

double profile_serial_s(const struct profile *profile)
{
    double seconds = 0;
    for (size_t i = 0; i < profile->launch_count; i++)
        if (same(kernel_name(profile, i), HOST_KERNEL))
            seconds += launch_seconds(profile, i)[HOST];
    return seconds;
}

void profile_set_serial_s(struct profile *profile, double seconds)
{
    double before_s = profile_serial_s(profile);
    for (size_t i = 0; before_s > 0 && i < profile->launch_count; i++)
        if (same(kernel_name(profile, i), HOST_KERNEL))
            launch_seconds(profile, i)[HOST] *= seconds / before_s;
}
