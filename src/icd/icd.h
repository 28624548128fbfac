/* hetmap's OpenCL 1.2 platform: its objects, and what its files share.
 *
 * The functions with OpenCL's names are reached through `dispatch`. Each holds the one lock while
 * it runs, except while it waits. The program's callbacks are called without it. */
#pragma once
#define CL_TARGET_OPENCL_VERSION 300 /* for the whole of the loader's table */
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "base/text.h"
#include "runtime/guest.h"

#include <CL/cl_icd.h>

/* A real driver's functions, by one of its objects. */
#define REAL(object) (*(const cl_icd_dispatch *const *)(object))

enum kind { DEAD, PLATFORM = 0x686d01, DEVICE, CONTEXT, QUEUE, BUFFER, PROGRAM, KERNEL, EVENT };

struct object_head {
    const cl_icd_dispatch *dispatch;
    enum kind kind;
    cl_uint references; /* the program's */
    unsigned holds;     /* other objects' and commands' */
    void (*destroy)(void *object);
    cl_context context; /* which it holds */
};

struct _cl_platform_id {
    struct object_head head;
};
struct _cl_device_id {
    struct object_head head;
};

struct _cl_command_queue {
    struct object_head head;
    cl_command_queue_properties properties;
    int deferred; /* commands that wait for a user event */
};

struct mapping {
    struct mapping *next;
    char *pointer;
    size_t offset, bytes;
    cl_map_flags flags;
    bool owned; /* the pointer is to be freed */
};

struct _cl_mem {
    struct object_head head;
    cl_mem_flags flags;
    cl_mem parent;
    size_t origin, bytes; /* within the block */
    struct block *block;
    /* Of a whole buffer. */
    cl_mem in_place;     /* the real buffer for a unit that works in the block itself */
    bool has_parts;      /* it has had sub-buffers */
    int direct_mappings; /* into the block, through it or its parts */
    bool away;           /* it is the program's memory, and a unit has a copy */
    cl_mem next_away;

    struct mapping *mappings;
    struct callback *destructors;
};

static inline cl_mem buffer_whole(cl_mem buffer)
{
    return buffer->parent ? buffer->parent : buffer;
}

struct _cl_program {
    struct object_head head;
    struct arena arena;
    const char *source;        /* NULL if it came from a binary or a link */
    struct text recipe;        /* its binary; empty until it has one */
    const char *options, *log; /* options are NULL if none were given */
    cl_build_status status;
    cl_program real[MOST_PLACES];
    copies failed; /* units that cannot build it */
    int first;     /* the unit that built it */
    int kernels;
    bool drops_const; /* on some unit, so its kernels may write `const` parameters */
};

struct parameter {
    cl_kernel_arg_address_qualifier space;
    bool is_const, sampler;
};

static inline bool takes_buffer(const struct parameter *parameter)
{
    return parameter->space == CL_KERNEL_ARG_ADDRESS_GLOBAL ||
           parameter->space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
}

struct setting {
    unsigned long stamp; /* changes with the value; 0 until there is one */
    size_t bytes;
    void *value; /* NULL for local memory and buffers */
    cl_mem buffer;
};

struct _cl_kernel {
    struct object_head head;
    cl_program program;
    char *name;
    struct loop *loop;
    cl_uint count;
    struct parameter *parameters;
    struct setting *settings;
    copies lacking; /* units whose build of the program does not have it */
    struct version {
        cl_kernel real;
        unsigned long *stamps; /* of the settings that it has */
        size_t refused_group;  /* one more than the size of work-group that it last could not run */
    } versions[MOST_PLACES];
};

enum { QUEUED_NS, SUBMIT_NS, START_NS, END_NS, EVENT_TIMES };
struct _cl_event {
    struct object_head head;
    cl_command_queue queue; /* NULL for a user event */
    cl_command_type type;
    cl_int status;
    cl_event real; /* while a unit has its command */
    cl_ulong times[EVENT_TIMES];
    struct callback *callbacks;
    cl_event next_watched;
    bool watched;
};

/* object.c */

/* Holds the lock until the function returns. */
#define LOCKED __attribute__((cleanup(icd_leave), unused)) int locked_ = icd_enter()
int icd_enter(void);
void icd_leave(const int *unused);
void icd_lock(void);
/* Then makes the calls that have been put off. */
void icd_unlock(void);
/* Lets go of the lock until the next announcement. */
void icd_wait(void);
void icd_announce(void);

struct callback {
    struct callback *next;
    void (*on_event)(cl_event, cl_int, void *);
    void (*on_buffer)(cl_mem, void *);
    void (*on_program)(cl_program, void *);
    void *object, *data;
    cl_int status;
};
/* Takes an allocated callback, and holds its object until it has been called. */
void callback_put_off(struct callback *callback);

void *object_new(size_t bytes, enum kind kind, cl_context context, void (*destroy)(void *));
bool object_is(const void *object, enum kind kind);
void *object_hold(void *object);
void object_drop(void *object);
/* For a new object that the program will not get. */
void object_abandon(void *object);
/* The whole of clRetain... and clRelease..., which give `invalid` for another kind. */
cl_int object_retain(void *object, enum kind kind, cl_int invalid);
cl_int object_release(void *object, enum kind kind, cl_int invalid);
/* Returns the object, or NULL with a status other than success. */
void *created(void *object, cl_int status, cl_int *status_out);

/* The last three arguments of a clGet...Info. */
struct question {
    size_t capacity;
    void *value;
    size_t *bytes;
};
cl_int answer(struct question question, const void *value, size_t bytes);
cl_int answer_text(struct question question, const char *text);
#define ANSWER(question, type, value) answer(question, &(type){ value }, sizeof(type))

/* platform.c and device.c */

extern cl_icd_dispatch dispatch;
extern struct _cl_platform_id the_platform;
extern struct _cl_device_id the_device;
cl_int check_device_type(cl_device_type type);
/* The program has asked for a cpu. */
extern atomic_bool cpu_requested;
/* The status for a list of devices that may also be empty. */
cl_int check_devices(cl_uint count, const cl_device_id *devices);

/* The real devices, which are listed when first needed. */
const struct guest_machine *machine(void);
#define each_unit(unit)                                                                            \
    for (int unit##_at = 0, unit;                                                                  \
         unit##_at < machine()->unit_count && (unit = machine()->units[unit##_at], true);          \
         unit##_at++)
/* Opens it if need be. Its queue is NULL if that fails. */
const struct opencl_handles *unit_handles(int unit);

/* What holds on all of them. */
struct limits {
    cl_ulong buffer_bytes;
    cl_uint alignment_bits;
    bool is_cpu; /* as the device says of itself */
    size_t group, group_sides[3];
};
const struct limits *limits(void);

/* event.c */

cl_event event_new(cl_context context, cl_command_queue queue, cl_command_type type);
/* Notes the present as one of its times, if it is profiled. Takes NULL too, as does the next. */
void event_stamp(cl_event event, int time);
/* The last argument for a real clEnqueue..., which is to be called at once. */
cl_event *event_hand_over(cl_event event);
/* Its command has run, has failed with a negative status, or has been handed over. */
void event_begin(cl_event event, cl_int status);
/* Whether a command that waits for it may be started: units keep the order from then on. */
bool event_is_under_way(cl_event event);
/* Returns its last status. */
cl_int event_await(cl_event event);

/* command.c */

/* The arguments that every clEnqueue... has. */
struct order {
    cl_command_queue queue;
    cl_command_type type;
    bool blocking;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event;
};

struct task {
    /* One or the other. The host does its work once the units are idle. `event` may be NULL. */
    void (*on_host)(void *details);
    cl_int (*on_unit)(void *details, cl_event event);
    /* For a command that has to wait: makes a copy of the details stand alone, and undoes that. */
    void (*keep)(void *details);
    void (*drop)(void *details);
    size_t bytes; /* of the details */
};

/* Checks the queue and the wait list. */
cl_int order_check(const struct order *order);
cl_int order_submit(const struct order *order, const struct task *task, void *details);
/* For a command that has nothing to do but keep its place in the order. */
cl_int order_submit_empty(const struct order *order);
/* Starts what a user event no longer holds up. */
void commands_resume(void);
/* The real queue that took the latest launch, or NULL. */
extern cl_command_queue busy_queue;

/* buffer.c and map.c */

/* For the order's queue. */
cl_int buffer_check(cl_mem buffer, const struct order *order, size_t offset, size_t bytes);
bool buffer_allows(cl_mem buffer, bool host_reads, bool host_writes);
void mapping_free(struct mapping *mapping);
/* The host's address of an offset, with that range ready for this use. */
char *buffer_touch(cl_mem buffer, size_t offset, size_t bytes, enum guest_access access);
/* Adds a range of a buffer to a launch, and returns its use's index; or -1 if there are
 * too many. */
int launch_add(struct guest_launch *launch, cl_mem buffer, size_t start, size_t end, bool writes);
/* The whole block's real buffer for that use, or NULL. */
cl_mem buffer_real(cl_mem buffer, int unit, struct buffer *const *buffers, int use);

/* On a cpu, a buffer in the program's own memory is that memory, and programs use it without
 * mapping it. So if one expects a cpu, such buffers come home whenever it may learn that work has
 * ended. */
void buffers_settle(void);

/* box.c. A region is a box's bytes in a row, rows in a slice, and slices. */

struct box {
    size_t start, row_bytes, slice_bytes;
    size_t end; /* after its last byte */
};
/* Its rows may be empty. */
cl_int box_make(const size_t *origin, const size_t *region, size_t row_bytes, size_t slice_bytes,
                struct box *box);
/* The pointers are to the boxes' first bytes. */
void box_copy(char *to, const struct box *target, const char *from, const struct box *source,
              const size_t *region);
bool boxes_meet(const struct box *one, const struct box *other, const size_t *region);

/* recipe.c: a program's binary says how to build it from its sources, and so suits any unit. */

enum recipe_kind {
    RECIPE_NONE,
    RECIPE_SOURCE = 'S',  /* options, source */
    RECIPE_OBJECT = 'O',  /* options, source, then each header's name and source */
    RECIPE_LIBRARY = 'L', /* options, then each part's recipe */
    RECIPE_LINKED = 'X',  /* the same, for an executable */
};
struct text recipe_new(struct arena *arena, enum recipe_kind kind, const char *options);
void recipe_add(struct text *recipe, const char *field, size_t bytes);
/* RECIPE_NONE unless all of it is sound. */
enum recipe_kind recipe_check(const char *recipe, size_t bytes);
/* The real program, or NULL with a status. Either way it adds to the log. Sets `*drops_const` if
 * the program may make a pointer to `const` into one that it can write through. */
cl_program recipe_build(const char *recipe, size_t bytes, int unit, bool *drops_const,
                        struct text *log, cl_int *status);

/* program.c and kernel.c */

bool program_is_executable(cl_program program);
/* These build what is missing, or give the reason. */
bool program_reach(cl_program program, int unit, struct error *error);
bool kernel_reach(cl_kernel kernel, int unit, struct error *error);
void settings_free(struct setting *settings, cl_uint count);
