/* A GPU's power and speed in a map, by its blocks and the warps in each: Lenzi, section 4.4. */
#pragma once
#include "base/error.h"

/* P = base + per_block·b + (per_warp + per_warp_block·b)·alpha·w^exponent */
struct gpu_power {
    double base_watts, watts_per_block, watts_per_warp, watts_per_warp_block;
    double alpha;         /* 1 for the kernel that the others were fitted to */
    double warp_exponent; /* Lenzi's law has 0.5 */
};

/* Warps work independently, until a block's units or the card's memory are saturated. */
struct gpu_speed {
    double seconds_per_item;                   /* of one warp */
    double saturation_warps, most_items_per_s; /* either may be infinite */
};

struct gpu_sample {
    double blocks, warps, value; /* watts, or items a second */
};
typedef VEC(struct gpu_sample) gpu_samples;

double gpu_watts(const struct gpu_power *power, double blocks, double warps);
double gpu_items_per_s(const struct gpu_speed *speed, double blocks, double warps);

/* Keeps the exponent. Lenzi samples two numbers of blocks, at three numbers of warps. */
bool gpu_power_fit(gpu_samples watts, struct gpu_power *power, struct error *error);
/* The one-sample heuristic: sets alpha, so that another kernel's law passes through this one's
 * sample. */
bool gpu_power_scale(struct gpu_sample watts, struct gpu_power *power, struct error *error);
/* The law with the least squared error in logarithms. It has a limit only where a sample shows one.
 */
struct gpu_speed gpu_speed_fit(gpu_samples items_per_s);
