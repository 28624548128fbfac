/* A block is an object with pages of its own, which can be protected: a large allocation
 * or static. */
#pragma once
#include "plan/policy.h"
#include "runtime/runtime.h"

struct block {
    char *start; /* of a page */
    size_t bytes;
    struct residence *_Atomic residence; /* NULL while no device has a copy */
    atomic_bool guarded;                 /* has been protected, so a fault in it is the runtime's */
    atomic_bool host_only;               /* the program manages its pages itself */
    /* The host says what it uses. So it is never protected, need not lie on whole pages, and has no
     * margin on a device. */
    bool declared;
    bool borrowed; /* a declared one whose memory is the program's */

    /* System calls in progress on it, and pages that need no service first, packed as
     * first << 32 | end. */
    atomic_int system_calls;
    _Atomic uint64_t readable_pages, writable_pages;

    struct policy_buffer policy;
    double idle_mark_s; /* the host's idle time when a kernel last used it */
};

/* An object that the runtime knows the ends of. */
struct object {
    char *start, *end;
    struct block *block; /* NULL for a small one */
    bool managed;        /* the program manages its pages, so some may be inaccessible */
};

/* The block whose pages hold `address`, or NULL. Safe in a signal handler. */
struct block *block_at(const void *address);
/* Whether objects_surrender has anything to do. Safe in a signal handler. */
bool objects_need_surrender(const char *start, size_t bytes);
/* The object that `pointer` points into, just past, or just before. */
bool object_at(const void *pointer, struct object *object);

/* These need the lock. */
/* Leaves the pages of all objects in a range to the program. They are then only ever copied around
 * launches. */
void objects_surrender(const char *start, size_t bytes);
void statics_add(const struct hm_rt_unit *unit);
void statics_remove(const struct hm_rt_unit *unit);
/* Narrows [*low, *high) to the stretch around `pointer` that holds no block. */
void statics_exclude(const char *pointer, char **low, char **high);
