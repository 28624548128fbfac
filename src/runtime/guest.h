/* Guests are the buffers and kernels of an OpenCL program, which hetmap's platform hands over. They
 * get the coherence, policy, history, records and plans of OpenMP's loops.
 *
 * A *unit* is a place that is a real OpenCL device. The host runs kernels too, through a unit that
 * is its own cores and works in its memory. The platform calls these one at a time, and is built
 * with the runtime: they are no part of the public interface. */
#pragma once
#include "device/vendors.h"
#include "runtime/block.h"

struct guest_machine {
    int units[MOST_PLACES], unit_count; /* in the order to build for them */
    copies chosen;                      /* those that launches go to unless they cannot */
    void *devices[MOST_PLACES];
};
/* Lists the devices. Settings that they cannot meet stop the program when one is first opened. */
EXPORT const struct guest_machine *hm_rt_guest_begin(void);
/* Has no queue if the unit fails to open. */
EXPORT struct opencl_handles hm_rt_guest_open(int unit);
EXPORT void hm_rt_guest_finish(void);
/* While a thread is inside the platform, its clocks do not wait for devices: a driver reads them
 * with its own locks held. */
EXPORT void hm_rt_guest_enter(bool inside);

/* In the memory given, unless that is NULL. Returns NULL if there is none to be had. */
EXPORT struct block *hm_rt_guest_allocate(size_t bytes, void *memory);
EXPORT void hm_rt_guest_release(struct block *block);
/* Before the host uses a range. Waits for all that has been launched. */
enum guest_access { GUEST_READS, GUEST_WRITES, GUEST_OVERWRITES };
EXPORT void hm_rt_guest_touch(struct block *block, size_t start, size_t end,
                              enum guest_access access);

/* Kernels of one name share a loop. */
EXPORT struct loop *hm_rt_guest_loop(const char *name, uint64_t identity);

struct guest_use {
    struct block *block;
    size_t start, end;
    bool writes;
};

struct guest_launch {
    struct loop *loop; /* NULL for a copy or a fill, which runs where the last launch did */
    double items;
    struct guest_use uses[HM_RT_MAX_ROOTS];
    int use_count;
    copies possible, built; /* units */
    bool wants_host;        /* the program may be using the same memory meanwhile */

    /* Each gives the reason for a failure, after which nothing has run. `buffers` has the unit's
     * own for each use, or is NULL if the unit is to work in the blocks themselves. */
    bool (*build)(void *context, int unit, struct error *error);
    bool (*enqueue)(void *context, int unit, struct buffer *const *buffers, struct error *error);
    void *context;
};
/* Launches run one after another. False if no unit could take it. */
EXPORT bool hm_rt_guest_launch(const struct guest_launch *launch);
