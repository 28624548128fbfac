/* A GPU's power and speed in a map, by its blocks and the warps in each: Lenzi, section 4.4. */
#pragma once
#include "base/error.h"

/* Lenzi's law:    P = base + per_block·b + (per_warp + per_warp_block·b)·alpha·w^exponent
 * The total law:  P = base + per_warp_block·alpha·(b·w)^exponent */
struct gpu_power {
    double base_watts, watts_per_block, watts_per_warp, watts_per_warp_block;
    double alpha; /* 1 for the kernel that the others were fitted to */
    double warp_exponent;
    bool total;
};
/* Lenzi's, from Kepler cards; and about the middle of those that real kernels have on an H200. */
static const double ROOT_EXPONENT = 0.5, TOTAL_EXPONENT = 2.0 / 3;

/* Warps work independently, but for a part of each item that they take in turns, and until a
 * block's units or the card's memory are saturated. */
struct gpu_speed {
    double seconds_per_item;                   /* of one warp */
    double saturation_warps, most_items_per_s; /* either may be infinite */
    double serial_seconds_per_item;
};

struct gpu_sample {
    double blocks, warps, value; /* watts, or items a second */
};
typedef VEC(struct gpu_sample) gpu_samples;

/* Lenzi's six: few and all blocks, at three numbers of warps. Their values are left at 0. */
enum { FITTING_SAMPLES = 6 };
void gpu_fitting_grid(int blocks, struct gpu_sample samples[FITTING_SAMPLES]);

double gpu_watts(const struct gpu_power *power, double blocks, double warps);
double gpu_items_per_s(const struct gpu_speed *speed, double blocks, double warps);

/* Keeps the kind of law and the exponent; but a total law's exponent of 0 is fitted too. */
bool gpu_power_fit(gpu_samples watts, struct gpu_power *power, struct error *error);
/* The one-sample heuristic: sets alpha, so that another kernel's law passes through this one's
 * sample. */
bool gpu_power_scale(struct gpu_sample watts, struct gpu_power *power, struct error *error);
/* The law with the least squared error in logarithms. It has a limit only where a sample
 * shows one. */
struct gpu_speed gpu_speed_fit(gpu_samples items_per_s);

/* A multiprocessor holds up to the first of these, and gains little beyond the second. */
enum { RESIDENT_WARPS = 64, USEFUL_WARPS = 32 };
/* For a kernel that has not been metered. Sums of vectors have 2.5, and many kernels wait more. */
static const double USUAL_ALPHA = 2;

/* What calibration finds out about a card. */
struct card_power {
    double idle_watts;  /* while no process has it open */
    double awake_watts; /* open, but without work */
    double copy_watts;
    double sleep_watts; /* the total law's coefficient, for a kernel that only waits */
};
/* An H200's, which few cards exceed. */
struct card_power card_power_default(void);
/* The total law of that kernel. With no warps at all, it gives the power of the open card. */
struct gpu_power card_reference(const struct card_power *card);
/* Sets the coefficient, so that the law's errors at these samples cancel. */
void card_fit_reference(struct card_power *card, gpu_samples sleeping);
