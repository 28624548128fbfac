/* The cost rules: what a mapping of a profile's launches to devices costs, and whether it fits. */
#pragma once
#include "model/objective.h"
#include "plan/profile.h"

struct terms {
    struct goal goal;
    double power_exponent, transfer_scale;
    bool per_kernel; /* all launches of a kernel share a device */
};
#define PLAIN_TIME ((struct terms){ .power_exponent = 1, .transfer_scale = 1 })

struct problem {
    const struct profile *profile;
    int devices;
    bool per_kernel;
    enum objective objective; /* for a product, the rates are those of its energy */
    double transfer_scale;
    copies allowed; /* by the power cap */
    copies limited; /* the devices that cannot hold all the buffers at once */
    copies prepaid; /* devices that a search takes as started already */
    /* Cost for each second of a launch, a start-up and a copy. */
    double run_rate[MOST_PROFILE_DEVICES], startup_rate[MOST_PROFILE_DEVICES];
    double copy_rate[MOST_PROFILE_DEVICES][MOST_PROFILE_DEVICES];
    copies *kernel_devices; /* with per_kernel, those that can run all of a kernel's launches */
    size_t state_words;
};

/* NULL, with the reason, if the profile lacks what the terms need. It must outlive the problem. */
struct problem *problem_new(struct arena *arena, const struct profile *profile, struct terms terms,
                            struct error *error);

/* A weighted sum of the time and the energy, in place of a problem's product of them. */
struct problem *problem_blend(struct arena *arena, const struct problem *product,
                              double time_weight, double energy_weight);

copies launch_devices(const struct problem *problem, size_t launch);
double run_cost(const struct problem *problem, size_t launch, int device);
double copy_cost(const struct problem *problem, int buffer, int from, int to);
int cheapest_source(const struct problem *problem, int buffer, copies valid, int to);
/* From the cheapest valid copy; 0 if `to` has one. */
double fetch_cost(const struct problem *problem, int buffer, copies valid, int to);
double startup_cost(const struct problem *problem, int device);

/* Everything about the launches so far that bears on later ones: where each buffer is valid, the
 * devices whose start-up has been paid, and with per_kernel the device of each kernel. Equal
 * states have equal words. */
typedef copies *state;

state state_new(struct arena *arena, const struct problem *problem);
/* Where the kernel of `launch` was placed, with per_kernel: a set of at most one. */
copies *state_kernel(const struct problem *problem, state now, size_t launch);
/* The cost of running a launch next, copies and start-up included; infinite if it cannot run there
 * or its buffers would not fit. */
double step_cost(const struct problem *problem, state now, size_t launch, int device);
void step_take(const struct problem *problem, state now, size_t launch, int device);

typedef uint8_t *mapping; /* a device for each launch */

/* Infinite if the mapping is not allowed. */
double mapping_cost(const struct problem *problem, mapping devices);
/* The two factors of a product, with each copy from the source that is cheapest in the blend. */
void mapping_totals(const struct problem *product, const struct problem *blend,
                    const uint8_t *devices, double *seconds, double *energy);
/* The least that a launch could cost if copies and start-up were free. */
double cheapest_run(const struct problem *problem, size_t launch);

#define each_device(device, set)                                                                   \
    for (copies device##_rest = (set), device##_more = 1; device##_more && device##_rest;          \
         device##_rest &= device##_rest - 1)                                                       \
        for (int device = (device##_more = 0, copies_source(device##_rest)); !device##_more;       \
             device##_more = 1)
