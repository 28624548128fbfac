/* What translated code and the runtime agree on.
 *
 * This text is pasted into users' preprocessed source, so it is GNU C89 without directives or
 * headers. Objects outlive releases: add members at the end, and raise HM_RT_VERSION when
 * you do. */
#pragma once

enum { HM_RT_VERSION = 1, HM_RT_AXES = 3, HM_RT_MAX_ROOTS = 64, HM_RT_MAX_VALUES = 192 };
enum { HM_RT_MAX_GROUP = 256 }; /* device threads that share one partial result */

/* A layout spells the scalars of a type in order, each after an optional repeat count:
 * b h i l are signed integers of 1 2 4 8 bytes, B H I L unsigned, ? is _Bool, f is float,
 * d is double, and x is a byte of padding. */

/* A root is a pointer, array or structure through which a loop reaches shared memory. */
enum {
    HM_RT_READS = 1,
    HM_RT_WRITES = 2,
    HM_RT_ANYWHERE = 4,  /* its subscripts are not known at launch */
    HM_RT_SNAPSHOT = 8,  /* firstprivate: no root may write to it meanwhile */
    HM_RT_FOLDED = 16,   /* a reduction's array: no other root may overlap it */
    HM_RT_ATOMIC = 32,   /* other threads of the host may be updating it too */
    HM_RT_OWN = 64,      /* each thread of the team has a copy, and all must be alike... */
    HM_RT_PARTIAL = 128, /* ...or each gets the updates of that thread's iterations */
    HM_RT_REACHED =
        256,            /* it is all that some stored pointers lead to; the stub does not give it */
    HM_RT_MAPPED = 512, /* the kernel also takes its address on the host */
    HM_RT_JOINED = 1024, /* all such roots must lie in one buffer */
    HM_RT_STEERS = 2048  /* the shape rests on numbers in it, so no root may write to it */
};
struct hm_rt_root {
    const char *name, *layout;
    int flags, alignment;
};

/* Each element of the root `from`, `period` bytes long, has `count` pointers at `offset`, whose
 * targets belong to the root `to`. With a count of 0, `to` takes in all of `from`. */
struct hm_rt_lead {
    int from, to;
    long period, offset, count;
};

/* A variable that a loop hands back. */
enum {
    HM_RT_LAST,
    HM_RT_SUM,
    HM_RT_PRODUCT,
    HM_RT_MIN,
    HM_RT_MAX,
    HM_RT_BIT_AND,
    HM_RT_BIT_OR,
    HM_RT_BIT_XOR,
    HM_RT_AND,
    HM_RT_OR,
    /* These pick one iteration's values: the last to set any, or by a key. */
    HM_RT_LATEST,
    HM_RT_FIRST_MIN,
    HM_RT_LAST_MIN,
    HM_RT_FIRST_MAX,
    HM_RT_LAST_MAX
};
/* A kernel's result buffer holds a struct hm_rt_stop if it can stop, the HM_RT_LAST values, and
 * then a row of partials for each group of threads. `offset` counts from the start of the buffer or
 * of the row. */
struct hm_rt_result {
    const char *name, *layout;
    int operation, bytes, offset;
    int own; /* each thread of the team has the variable, and gets its own iterations' part */
    /* Of a pick: the offset of the row's iteration, which is -1 for none; and the index of the key,
     * which comes after the other results of its pick. */
    int iteration_offset, key;
};

union hm_rt_value {
    long i;
    double d;
    float f;
};

/* Where an iteration has come to an error exit: from 1, or 0. Then the numbers for its message. */
enum { HM_RT_MAX_STOP_VALUES = 15 };
struct hm_rt_stop {
    long site;
    union hm_rt_value values[HM_RT_MAX_STOP_VALUES];
};

struct hm_rt_pointer {
    const volatile void *address;
    unsigned long bytes; /* of the named object at the address, or 0 */
};

struct hm_rt_span {
    long low, high; /* inclusive; empty when low > high */
};

/* Static features: counts of operations, each of one kind, then two of the host's concerns. */
enum {
    HM_RT_INTEGER, /* but for arithmetic on counters and sizes, which compilers reduce away */
    HM_RT_FLOAT,
    HM_RT_DOUBLE,
    HM_RT_SPECIAL, /* divisions and library functions, weighted by their cost */
    HM_RT_BRANCH,
    HM_RT_COALESCED,   /* accesses where neighbouring device threads touch neighbouring bytes... */
    HM_RT_BROADCAST,   /* ...the same bytes... */
    HM_RT_UNCOALESCED, /* ...or bytes far apart or unknown */
    HM_RT_OPERATION_KINDS,
    HM_RT_STRIDED = HM_RT_OPERATION_KINDS, /* accesses far from a host thread's last */
    HM_RT_SCALAR, /* operations that the host does without vector instructions */
    HM_RT_FEATURES
};

/* What a range of iterations will do, worked out from the launch's values. */
struct hm_rt_shape {
    double work;         /* in simple operations */
    double certain_work; /* of it, in loops that neither a test nor a jump cuts short */
    struct hm_rt_span axes[HM_RT_AXES]; /* of the spread kernel; threads are adjacent along 0 */
    const char *hindrance;              /* why these values keep it on the host, or null */
    int exact;                          /* no subscript wraps around, so `touched` holds */
    int independent;                    /* the spread kernel is safe, unless roots overlap */
    struct hm_rt_span *touched;         /* byte offsets from each root; null skips all but work */
    double features[HM_RT_FEATURES];
};

enum { HM_RT_CUDA, HM_RT_OPENCL, HM_RT_DIALECTS };
/* The plain kernel has a thread per iteration. The spread one also has threads for inner loops,
 * and assumes that no root overlaps a written one. */
enum { HM_RT_PLAIN, HM_RT_SPREAD, HM_RT_VARIANTS };
enum {
    HM_RT_DIVISIBLE = 1,    /* may run as several ranges */
    HM_RT_WORK_GUESSED = 2, /* has loops whose length is not known at launch */
    HM_RT_FUSES = 4,        /* the host code fuses multiply and add */
    HM_RT_COLLAPSED = 8,    /* the host, too, has threads for inner loops */
    HM_RT_TEAM = 16,        /* an `omp for`, whose stub every thread of a team runs */
    HM_RT_EVEN = 32,        /* what it writes moves by one step with each iteration */
    HM_RT_BY_THREAD = 64,   /* its second axis is the team's threads, with a static schedule */
    HM_RT_GANGED = 128,     /* its spread CUDA kernel has HM_RT_GANG threads for each iteration */
    HM_RT_CLEARS = 256,     /* its scratch memory must start as zeros */
    HM_RT_TILED = 512,      /* its spread kernel has tiles, if the launch is large */
    HM_RT_FARMED = 1024,    /* it may leave the host from within a parallel loop over jobs */
    HM_RT_APART = 2048,     /* no two iterations write the same bytes of a root */
    HM_RT_COMMON_SUM = 4096 /* other threads that run it may reduce into the same variable */
};
enum { HM_RT_GANG = 8 };
/* A tile's side; and the iterations below which tiles would leave a GPU short of threads. */
enum { HM_RT_TILE = 4, HM_RT_LEAST_TILED = 1 << 19 };

struct hm_rt_kernel {
    void *state; /* the runtime's */
    const char *name;
    int flags;
    const struct hm_rt_kernel *linked; /* what the link has made of it, to take its place */
    int (*stands)(void);               /* whether that has cloned the very functions that run */
    const char *hindrance;             /* why it has no source */
    /* Turns the stub's captures into those of the linked kernel. */
    void (*complete)(union hm_rt_value *, struct hm_rt_pointer *, void **results);

    /* The rest is zero for a loop that stays on the host. */
    void (*shape)(const union hm_rt_value *, const struct hm_rt_pointer *, long from, long to,
                  struct hm_rt_shape *);
    const char *source[HM_RT_DIALECTS][HM_RT_VARIANTS];
    const char *value_layout; /* a letter for each value */
    const struct hm_rt_root *roots;
    const struct hm_rt_result *results;
    const struct hm_rt_lead *leads;
    int root_count, result_count, lead_count, last_bytes, row_bytes;
    long scratch_bytes[HM_RT_VARIANTS]; /* of device memory, for each thread... */
    long pool_bytes; /* ...and before that, for each iteration of the spread kernel */
    void (*stop)(const struct hm_rt_stop *); /* prints and exits as the iteration would have */
    unsigned long identity; /* a hash of its code and of how the host's was compiled */
};

/* A large static object, page-aligned, in a section of its kind. `after` is a spacer that follows
 * it there, which shows that its last page holds nothing else. */
struct hm_rt_static {
    void *start;
    unsigned long bytes;
    void *after;
};

/* One translated source file. The statics are those of its whole executable or library. */
struct hm_rt_unit {
    int version, kernel_count;
    struct hm_rt_kernel *const *kernels;
    const struct hm_rt_static *statics, *statics_end;
};

/* One execution of a loop. The stub sets the first part and zeroes the rest. */
struct hm_rt_launch {
    struct hm_rt_kernel *kernel;
    const union hm_rt_value *values;
    const struct hm_rt_pointer *pointers;
    void *const *results; /* current before each step */
    long count;           /* iterations */
    int threads;          /* from num_threads, or 0 */
    int serial;           /* it must run on the host, as when its `if` clause is false */
    int leads;            /* this thread deals with the results that a team shares */

    long from, to; /* the iterations that the host is to run */
    int finished;  /* no further step is needed after them */
    int stage;     /* the rest is the runtime's */
    int company;
    double began_s, work;
    void *check;
};

enum { HM_RT_DONE, HM_RT_RUN_HOST, HM_RT_TAKE_RESULTS, HM_RT_STEP_AGAIN };

/* Weak, so that an object linked without the runtime runs its loops on the host. */
__attribute__((weak, visibility("default"))) void hm_rt_unit_add(const struct hm_rt_unit *unit);
__attribute__((weak, visibility("default"))) void hm_rt_unit_remove(const struct hm_rt_unit *unit);
/* Says what the stub does next. The launch ends with HM_RT_DONE or HM_RT_TAKE_RESULTS. */
__attribute__((weak, visibility("default"))) int hm_rt_step(struct hm_rt_launch *launch);
/* Around a parallel region, and in each of its threads. The team may be null. */
__attribute__((weak, visibility("default"))) void *hm_rt_team_begin(void);
__attribute__((weak, visibility("default"))) void hm_rt_team_join(void *team);
__attribute__((weak, visibility("default"))) void hm_rt_team_end(void *team);
/* Counts a loop that stays on the host. All threads of a team call it if `by_team`. */
__attribute__((weak, visibility("default"))) void hm_rt_count(struct hm_rt_kernel *kernel,
                                                              int by_team);
/* At each test of a serial loop that launches kernels and runs to its end. */
__attribute__((weak, visibility("default"))) void hm_rt_countdown(unsigned loop, long trips_left);
