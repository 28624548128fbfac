/* hetmap's C API: maps and kernels that place themselves, job farms, and energy regions.
 *
 * Link dynamically, with `hetmap cc -fopenmp` or -lhetmap. Kernels share the runtime, the policy,
 * the history and the HETMAP_ variables with the program's OpenMP loops; a bad variable ends the
 * program. Large arrays from malloc stay on a device, behind protected pages, until the host
 * touches them. Any thread may call any function.
 *
 * A function that fails returns -1 or NULL, has changed nothing, and leaves a message in hm_error.
 */
#ifndef HETMAP_H
#define HETMAP_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Why the calling thread's latest failed call failed. */
const char *hm_error(void);

/* A computation on items that do not depend on each other, with a version for the host and sources
 * for devices. Create each once, and run it as often as wanted: it learns its times as it goes.
 *
 * `cuda` and `opencl` each define a function `hm_item`, or are NULL. One text can serve as both, as
 * HM_DEVICE stands for __device__ or nothing, and HM_GLOBAL for nothing or __global. A source that
 * is missing or does not compile leaves the items to the host. All strings are copied.
 *
 * `constants` points to `constant_bytes` that every item may read, and that hold no pointers.
 * `hm_item` has that parameter even if there are none. */
struct hm_kernel;

/* A map turns each item of `in` into the same item of `out`.
 *
 * Several threads call `host` at once, each with a run of `count` items. On a device:
 *
 *     HM_DEVICE void hm_item(HM_GLOBAL const IN *in, HM_GLOBAL OUT *out,
 *                            HM_GLOBAL const CONSTANTS *constants)
 */
typedef void hm_map_function(const void *in, void *out, size_t count, const void *constants);
struct hm_kernel *hm_map_create(const char *name, hm_map_function *host, const char *cuda,
                                const char *opencl, size_t in_item_bytes, size_t out_item_bytes,
                                size_t constant_bytes);
/* `out` may be `in` itself if their items have one size; they must not overlap otherwise. */
int hm_map(struct hm_kernel *map, const void *in, void *out, size_t count, const void *constants);

/* Combines, in no fixed order, the doubles that a map would have written. The least and greatest
 * leave NaN out. With no items, the result is 0, 1, infinity or minus infinity. */
enum hm_reduction { HM_SUM, HM_PRODUCT, HM_MIN, HM_MAX };
int hm_map_reduce(struct hm_kernel *map, const void *in, size_t count, const void *constants,
                  enum hm_reduction reduction, double *result);

/* A general kernel declares how it uses each of up to 32 arrays. With `item_bytes`, item i keeps to
 * the ith run of so many bytes; with 0, it may reach all of the array. Only what is declared is
 * moved, and what no item writes keeps its value. The cpu and a device can share a run if each
 * written array has `item_bytes`.
 *
 * Several threads call `host` at once, each with the items from `from` up to `to`. On a device:
 *
 *     HM_DEVICE void hm_item(long i, HM_GLOBAL A *first_array, ...,
 *                            HM_GLOBAL const CONSTANTS *constants)
 */
enum hm_access { HM_READS = 1, HM_WRITES = 2, HM_READS_AND_WRITES = 3 };
struct hm_use {
    enum hm_access access;
    size_t item_bytes;
};
typedef void hm_kernel_function(size_t from, size_t to, void *const *arrays, const void *constants);
struct hm_kernel *hm_kernel_create(const char *name, hm_kernel_function *host, const char *cuda,
                                   const char *opencl, const struct hm_use *uses, int array_count,
                                   size_t constant_bytes);
/* `bytes` has the size of each array. No item may write what another reads or writes. */
int hm_kernel_run(struct hm_kernel *kernel, size_t count, void *const *arrays, const size_t *bytes,
                  const void *constants);

/* What to have least of, in place of HETMAP_OBJECTIVE. */
enum hm_objective { HM_TIME, HM_ENERGY, HM_EDP, HM_ED2P };
int hm_kernel_set_objective(struct hm_kernel *kernel, enum hm_objective objective);
/* Why it first ran on the host though a device was chosen, such as a compiler's message. NULL if it
 * never has. */
const char *hm_kernel_hindrance(const struct hm_kernel *kernel);
/* For maps too, while none of its runs is in progress. NULL is ignored. */
void hm_kernel_destroy(struct hm_kernel *kernel);

/* A farm cuts a workset of items into independent jobs, which run on general processors (GP):
 * pinned cores. Each hands one section to shared specialised processors (SP), as one or more
 * requests.
 *
 *     GP:  prologue, issue, gp_work ......., epilogue
 *     SP:                   sp_work, for each request
 *
 * A section gets the items of its job, or for sp_work of its request. It returns 0, or else stops
 * the farm. All but sp_work may be NULL. Loops and kernels within sp_work run on the SP's device if
 * it is one, and all others on the section's own thread. */
struct hm_job {
    size_t from, to;
    void *state; /* NULL, until prologue or issue sets it for the job's later sections */
};
typedef int hm_section(struct hm_job *job, void *context);
struct hm_sections {
    hm_section *prologue, *issue, *gp_work, *sp_work, *epilogue;
    /* Once a failure has stopped all threads: for each job that began and had no epilogue. */
    hm_section *abandon;
};
/* An SP is a pinned core, or the queue of a device that HETMAP_DEVICE allows. */
enum hm_specialised { HM_ON_CORES, HM_ON_DEVICES };
struct hm_farm;
struct hm_farm *hm_farm_create(const struct hm_sections *sections, size_t items,
                               enum hm_specialised where, void *context);
void hm_farm_destroy(struct hm_farm *farm);

struct hm_farm_configuration {
    long gp, sp, jobs;
    long parts; /* requests of each job; there may be as many in all as there are items */
    int sync;   /* a GP waits for its job's requests, instead of taking other work */
};
/* Returns when all jobs have ended, or with what the first section to fail has returned. */
int hm_farm_run(const struct hm_farm *farm, const struct hm_farm_configuration *configuration);

/* Learns the sections' costs, and saves them for `hetmap simulate` unless `path` is NULL. It runs
 * the first items seven times, so the sections must bear repeating. Returns as hm_farm_run does. */
int hm_farm_characterise(struct hm_farm *farm, const char *path);
/* Takes the costs from such a file instead. */
int hm_farm_load(struct hm_farm *farm, const char *path);
/* After either, replaces each 0 in the configuration by what is predicted to be quickest on this
 * machine. `seconds` gets the predicted time, unless it is NULL. */
int hm_farm_configure(const struct hm_farm *farm, struct hm_farm_configuration *configuration,
                      double *seconds);

/* The energy of a stretch of the program. A meter sees its whole device, with idle power and other
 * processes' work. Regions may overlap. Each call waits for the devices, and then up to 0.2 s for a
 * GPU's counter to step, so a region should last a second or more. */
struct hm_energy {
    double seconds;
    double cpu_joules;
    double gpu_joules; /* measured, for all cards; NaN if there is no meter or one has failed */
    int cpu_measured;  /* else it is modelled, from the process's processor time */
};
struct hm_region;
struct hm_region *hm_region_begin(void);
/* Frees the region. */
int hm_region_end(struct hm_region *region, struct hm_energy *energy);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
