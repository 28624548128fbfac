/* Printing a kernel as CUDA or OpenCL. */
#pragma once
#include "compiler/spread.h"

/* A whole program whose entry point is `hm_main`. Its parameters: the first index and the length
 * of each of the launch's axes, the values, the roots, any scratch buffer, and the result buffer.
 * In OpenCL a root is a buffer and a byte offset. A mapped root's host address follows it. Without
 * `spread`, it is the plain kernel. */
const char *print_kernel(const struct kernel *kernel, const struct spread *spread, int dialect);

/* The host function that fills in a struct hm_rt_shape, and the helpers that it needs. */
const char *print_shape(const struct kernel *kernel, const struct nest *nest,
                        const struct spread *spread, const char *name);
extern const char shape_helper_source[];

/* The trips assumed for a loop whose length is not known at launch. */
enum { GUESSED_TRIPS = 16 };

/* Where a kernel puts its results, as in struct hm_rt_result. */
struct result {
    const struct private_var *entry;
    long offset, iteration_offset;
};
struct results {
    VEC(struct result) all;
    long last_bytes, row_bytes;
};
struct results results_of(const struct kernel *kernel);
