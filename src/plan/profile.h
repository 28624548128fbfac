/* A profile: a program's launches in order, with their times and the buffers that they use. */
#pragma once
#include "base/error.h"
#include "base/names.h"
#include "plan/coherence.h"

#include <stdio.h>

#define PROFILE_FORMAT "hetmap-profile"
enum { PROFILE_VERSION = 1, MOST_PROFILE_DEVICES = 64, MOST_LAUNCHES = 50000000 };
/* The kernel name under which a record lists the program's own code between loops. */
#define HOST_KERNEL "host"
/* In place of a time or a power that is not given. */
#define ABSENT (-1.0)

struct profile_device {
    double idle_watts, startup_s;
    double watts, startup_watts, memory_bytes; /* or ABSENT */
};

struct profile_link {
    double latency_s, bytes_per_s, watts; /* a rate of 0 means latency alone */
};

struct profile_buffer {
    double bytes;
    int home;
};

/* Each buffer appears once in a launch. */
struct use {
    int buffer;
    bool reads, writes;
};

struct launch {
    int kernel, use_count;
    size_t first_use;
    double work;  /* as the runtime counts it; 0 if not given */
    double ahead; /* its kernel's launches to come, if newly counted; else ABSENT */
};

struct profile {
    struct arena arena;
    const char *program; /* identifies the command that was recorded, or NULL */
    bool partial;        /* the run was cut off */
    struct names device_names, buffer_names, kernel_names;
    struct profile_device devices[MOST_PROFILE_DEVICES];
    struct profile_link links[MOST_PROFILE_DEVICES][MOST_PROFILE_DEVICES]; /* from, to */
    VEC(struct profile_buffer) buffers;
    struct launch *launches;
    double *seconds; /* for each launch and device, or ABSENT */
    struct use *uses;
    size_t launch_count, launch_capacity, use_count, use_capacity;
};

struct profile *profile_new(void);
void profile_free(struct profile *profile);
/* NULL, with the place and the cause, if it is not a whole and valid profile. */
struct profile *profile_read(const char *path, struct error *error);
bool profile_save(const struct profile *profile, const char *path, struct error *error);

/* Widens the launches that there are, which then cannot run on it. */
int profile_add_device(struct profile *profile, const char *name, struct profile_device device);
/* Links two devices, both ways, by way of the first. */
void profile_link_through_host(struct profile *profile, int a, int b);
/* With no times and no uses yet. */
struct launch *profile_add_launch(struct profile *profile, const char *kernel);
/* To the last launch. */
void profile_add_use(struct profile *profile, struct use use);

/* Takes the devices, links and times of another run of the same program; the launches and buffers
 * stay those of `profile`. Launches are matched by kernel and order. Where the other run was cut
 * off, its times are extended in proportion to work. */
bool profile_merge(struct profile *profile, const struct profile *other, struct error *error);

/* The time outside loops; and scaling it to another total. */
double profile_serial_s(const struct profile *profile);
void profile_set_serial_s(struct profile *profile, double seconds);

/* Replaces each time by the median of those of its kernel's nearest launches of the same work, so
 * that a solver does not plan around one run's noise. A kernel's first launch keeps its own. */
void profile_smooth(struct profile *profile);

/* For writing a profile that is too long to hold: the head, with all but the launches; then each
 * launch, which `profile` need hold only meanwhile; then the tail. */
void profile_write_head(const struct profile *profile, FILE *out);
void profile_write_launch(const struct profile *profile, size_t index, bool is_first, FILE *out);
void profile_write_tail(FILE *out);

static inline int device_count(const struct profile *profile)
{
    return profile->device_names.list.count;
}

static inline double *launch_seconds(const struct profile *profile, size_t launch)
{
    return profile->seconds + launch * (size_t)device_count(profile);
}

static inline const char *kernel_name(const struct profile *profile, size_t launch)
{
    return profile->kernel_names.list.items[profile->launches[launch].kernel];
}

#define each_use(use, profile, launch)                                                             \
    for (const struct use *use = (profile)->uses + (profile)->launches[launch].first_use,          \
                          *use##_end = use + (profile)->launches[launch].use_count;                \
         use < use##_end; use++)
