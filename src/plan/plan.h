/* A plan: where each kernel of a program is to run, in a file that users can read and edit. */
#pragma once
#include "base/json.h"
#include "plan/cost.h"

#define PLAN_FORMAT "hetmap-plan"
enum { PLAN_VERSION = 1 };

/* Consecutive launches of one kernel on one device. */
struct leg {
    const char *device;
    double end; /* launches so far, with this leg's; infinite for a leg that never ends */
};

struct route {
    VEC(struct leg) legs;
    double least_work, most_work; /* of the launches that it was made for */
};

struct plan {
    struct names kernels;
    VEC(struct route) routes; /* of each kernel */
};

/* NULL, with the place and the cause, if the file is not a valid plan. */
struct plan *plan_read(struct arena *arena, const char *path, struct error *error);
struct plan *plan_from_mapping(struct arena *arena, const struct profile *profile,
                               const uint8_t *devices);
bool plan_save(const struct plan *plan, const char *path, struct error *error);

/* The leg for a kernel's launch, counted from 0; -1 if the run has departed from the plan. */
int route_leg(const struct route *route, long launch, double work);

/* Where `hetmap tune` keeps the plan for a recorded program; NULL if there is no folder
 * to trust. */
const char *plan_kept_path(struct arena *arena, const char *program, bool create);
