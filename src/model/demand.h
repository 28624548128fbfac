/* What a launch asks of a processor, as far as can be told before it runs. */
#pragma once
#include "runtime/abi.h"

#include <stdbool.h>

struct demand {
    double work;                     /* in simple operations: the size that time curves are in */
    double features[HM_RT_FEATURES]; /* summed over all iterations */
    double bytes;                    /* that it touches, where its subscripts tell */
    double host_width, device_width; /* the most threads that it divides among */
    bool guessed;                    /* it has loops whose length is not known */
};

/* As `explain` and the history spell them. */
extern const char *const feature_names[HM_RT_FEATURES];

/* Of a kernel whose code is not known. Each item is taken for a short loop of unknown length, and
 * the first times show how far out that is. */
enum { OPERATIONS_AN_ITEM = 16 };
struct demand demand_of_items(double items);

/* The same for launches within 9% in work and a factor of two in width. */
int demand_bin(const struct demand *demand);
/* That of `share` of the iterations. */
struct demand demand_part(const struct demand *whole, double share);
/* Scales the operations, for iterations that are longer or shorter than the rest. */
void demand_reweigh(struct demand *demand, double work);
