/* Dividing one data-parallel map between the host's cores and a GPU: Lenzi, chapter 6. */
#pragma once
#include "model/cpu_power.h"
#include "model/gpu_laws.h"
#include "model/objective.h"

/* The search takes about a second at this many. */
enum { MOST_CONFIGURATIONS = 50000000 };

struct map_model {
    double items, other_watts;
    struct {
        int cores;
        double seconds_per_item;
        struct cpu_power power;
    } cpu;
    struct {
        int blocks, warps;
        double idle_watts;
        struct gpu_speed speed;
        struct gpu_power power;
    } gpu;
    struct {
        double latency_s, bytes_per_s, watts; /* the rate may be infinite */
        double bytes_in, bytes_out;           /* for each item */
    } link;
};

/* A side that has no share has one core, or one block of one warp. */
struct split {
    int cores, blocks, warps;
    double gpu_share;
    double seconds, joules, watts; /* the last is what a cap bounds */
};

/* False, with the place and the cause, if the file is not a whole and valid model. */
bool map_model_read(const char *path, struct map_model *model, struct error *error);

enum split_sides { SPLIT_CPU = 1, SPLIT_GPU = 2, SPLIT_ANY = 3 };
/* The best under the cap, which may be infinite; of equals, that with the least energy and then
 * time. If there is none, it returns false and sets only `watts`, to the least possible. */
bool split_choose(const struct map_model *model, enum objective objective, double cap_watts,
                  enum split_sides sides, struct split *best);
