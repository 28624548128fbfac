/* Devices: a memory and a processor behind one table of functions for each back end.
 *
 * Call order: list, open, then the rest. `build` may run in any thread, at any time after `list`;
 * the caller serialises all other calls on a device. Work on a device happens in the
 * order given. */
#pragma once
#include "base/error.h"
#include "runtime/abi.h"

#include <stdint.h>

enum { MOST_DEVICES = 32, UUID_BYTES = 16 };

struct device {
    const struct backend *backend;
    char name[24]; /* "cuda0" */
    char model[128];
    size_t memory_bytes, largest_buffer_bytes;
    int units;   /* multiprocessors, or cores */
    bool is_cpu; /* the host's own cores, or a node's */
    bool has_uuid;
    unsigned char uuid[UUID_BYTES];
    double latency_s, bytes_per_s; /* of the link to a node, as measured when it joined */
    void *own;                     /* the back end's */
};

struct device_list {
    struct device items[MOST_DEVICES];
    int count;
};

struct buffer;  /* device memory, aligned to BUFFER_ALIGNMENT */
struct program; /* a compiled kernel */
enum { BUFFER_ALIGNMENT = 128 };

/* A number, or a pointer `offset` bytes from a buffer's start. A null buffer is a null pointer. */
struct argument {
    enum { ARGUMENT_NUMBER, ARGUMENT_POINTER, ARGUMENT_BUFFER } kind;
    const void *number;
    size_t bytes;
    struct buffer *buffer;
    long offset;
};
enum { MOST_ARGUMENTS = 2 * HM_RT_AXES + HM_RT_MAX_VALUES + 2 * HM_RT_MAX_ROOTS + 2 };

enum { WARP = 32 };
struct grid {
    size_t groups[HM_RT_AXES], members[HM_RT_AXES];
};

enum copy_manner {
    COPY_PAGEABLE,
    COPY_PINNED,
    /* Of pinned pages, which are in use until the device has finished. Uploads and kernels that are
     * queued after such a download need not wait for it. */
    COPY_QUEUED,
};

/* Points in a device's queue, whose times it notes. The last also follows queued downloads. */
enum queue_mark { MARK_BEGUN, MARK_SENT, MARK_RUN, MARK_ENDED, MARKS };

struct backend {
    const char *kind;
    int dialect;
    bool is_remote; /* its devices are nodes, which are found by name and never listed */
    /* Appends its devices. False, with the reason, if it has none. */
    bool (*list)(struct device_list *list, struct error *error);
    bool (*open)(struct device *device, struct error *error);

    /* NULL if the device is full. */
    struct buffer *(*allocate)(struct device *device, size_t bytes);
    void (*release)(struct device *device, struct buffer *buffer);
    /* Unless they are only queued, the host's bytes are the caller's again when these return. */
    bool (*upload)(struct device *device, struct buffer *to, size_t offset, const void *from,
                   size_t bytes, enum copy_manner manner, struct error *error);
    bool (*download)(struct device *device, void *to, struct buffer *from, size_t offset,
                     size_t bytes, enum copy_manner manner, struct error *error);
    /* Queues the writing of zeros. The offset and size are multiples of BUFFER_ALIGNMENT. */
    bool (*clear)(struct device *device, struct buffer *buffer, size_t offset, size_t bytes,
                  struct error *error);
    /* Optional. Copies of pinned pages are faster, and work while the pages are protected. */
    bool (*pin)(struct device *device, void *start, size_t bytes);
    void (*unpin)(struct device *device, void *start);

    /* Sets the most threads that a group of this program may have. */
    struct program *(*build)(struct device *device, const char *source, bool fuses,
                             int *most_members, struct error *error);
    /* Queues the kernel. After a failure it has not run and will not. */
    bool (*launch)(struct device *device, struct program *program, const struct grid *grid,
                   const struct argument *arguments, int count, struct error *error);
    bool (*finish)(struct device *device, struct error *error);
    /* Once the device has finished, the second gives the time between two marks, or 0. */
    void (*mark)(struct device *device, enum queue_mark mark);
    double (*marked_s)(struct device *device, enum queue_mark from, enum queue_mark to);
};

extern const struct backend cuda_backend, opencl_backend;

/* Environment variables that drivers should see, unless the user has set them. */
enum { DRIVER_SETTINGS = 2 };
extern const struct driver_setting {
    const char *name, *value;
} driver_settings[DRIVER_SETTINGS];

/* Every device, each card once. `missing` gets the reason for each back end that has none. */
enum { BACKEND_COUNT = 2 };
extern const struct backend *const backends[BACKEND_COUNT];
void devices_list(struct device_list *list, struct error missing[BACKEND_COUNT]);
/* Every device that OpenCL reaches, through that back end, but by its name in that list. */
void devices_list_opencl(struct device_list *list);
/* Leaves out those that are the host's own cores, unless that is all of them. */
void devices_prefer_gpus(struct device_list *list);
/* A device by name or kind, loading no more drivers than needed. "auto" is the largest GPU;
 * of several alike, each MPI rank on a machine gets the next. */
bool device_find(const char *name, struct device *device, struct error *error);
/* False only if this machine surely has no GPU. Loads nothing and takes microseconds. */
bool gpu_may_exist(void);
/* The same, for the cards that NVML meters. */
bool nvidia_may_exist(void);
/* The cores that this process may use. */
int host_cores(void);
/* As a device without a back end. */
struct device host_device(void);

/* A grid for axes of the given lengths. Its groups have a power of two of members. Threads stride
 * over what it does not cover. A kernel that `reduces` has barriers, and each of its groups costs
 * the host something. */
struct grid grid_choose(const struct device *device, const long lengths[HM_RT_AXES],
                        int most_members, bool reduces, double work);
/* Shrinks it to at most so many threads, or to one. */
void grid_limit(struct grid *grid, size_t most_threads);
struct grid grid_of_warps(size_t groups, size_t warps_in_each);
size_t grid_group_count(const struct grid *grid);
size_t grid_thread_count(const struct grid *grid);
