/* Benoit and Louise's tests of a candidate for offloading, from the source alone. They inform the
 * reader of `explain`; the runtime decides from each launch's real sizes. */
#pragma once
#include "compiler/verdict.h"

/* Stands in for the length of a loop that is not a constant. */
enum { NOMINAL_TRIPS = 1000 };
/* A launch on a GPU costs what 16 cores need for this many operations. */
enum { LEAST_OPERATIONS = 1000000 };
/* Copying a byte to a GPU costs what they need for this many. */
enum { LEAST_OPERATIONS_PER_BYTE = 3 };

struct candidate {
    long iterations;   /* or -1 if that is not a constant */
    bool nominal;      /* the length of an inner loop is not a constant */
    double operations; /* in an iteration; so are the features */
    double features[HM_RT_FEATURES];
    double operations_per_byte; /* of the data that a launch touches; infinite without any */
    strings needs;              /* of a device */
};

/* For a loop that can leave the host. */
struct candidate candidate_of(const struct verdict *loop);
/* Of an inner loop, or -1 if they are not a constant. */
double constant_trips(struct arena *arena, const struct loop *loop);
