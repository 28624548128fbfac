/* What the files behind hetmap.h share. Each kernel becomes a loop as the compiler would have
 * described it, so that the runtime cannot tell the two apart. */
#pragma once
#include "hetmap.h"
#include "runtime/loop.h"

enum { MOST_ARRAYS = 32 };
/* A kernel runs in one of these forms: each reduction, or plainly. */
enum { FORM_PLAIN = HM_MAX + 1, FORMS };

struct form {
    struct hm_rt_kernel described;
    struct hm_rt_root roots[MOST_ARRAYS + 1]; /* the arrays, then the constants */
    struct hm_rt_result result;
};

struct hm_kernel {
    struct arena arena;
    const char *name, *sources[HM_RT_DIALECTS];
    hm_map_function *map; /* or else */
    hm_kernel_function *general;
    struct hm_use uses[MOST_ARRAYS];
    int array_count;
    size_t constant_bytes;
    enum objective objective;          /* under the lock */
    struct form *_Atomic forms[FORMS]; /* made when first needed */
};

/* Sets the thread's message, which must be a constant. Returns -1. */
int api_refuse(const char *message);
/* The same, for one that has to be composed. */
int api_fail(const char *format, ...) PRINTF_LIKE(1);

/* The loop that stands for a kernel in a form. */
struct hm_rt_kernel *form_of(struct hm_kernel *kernel, int form);
/* What its shape function takes as values. */
void form_values(const struct hm_kernel *kernel, int form,
                 union hm_rt_value values[MOST_ARRAYS + 1]);
/* A reduction has no array for its output. */
static inline int form_arrays(const struct hm_kernel *kernel, int form)
{
    return form == FORM_PLAIN ? kernel->array_count : 1;
}

/* The user's source, inside an entry point as the runtime launches them. */
const char *entry_source(struct arena *arena, const struct hm_kernel *kernel, int form,
                         int dialect);

struct reducer {
    const char *name, *identity_text, *combination; /* of a and b, as device code */
    int operation;
    double identity;
};
extern const struct reducer reducers[FORM_PLAIN];

/* One call of a kernel. */
struct call {
    struct hm_kernel *kernel;
    int form;
    void *const *arrays;
    const void *constants;
    double result;
};
/* OpenMP's team, or 1 inside one, without its library, or where a fork has left its
 * threads behind. */
int crew_size(void);
/* Runs a range of items on the host, and adds to the result. */
void crew_run(struct call *call, size_t from, size_t to, int threads);
