/* Lending arrays to MPI, which moves them by means that take no page faults. */
#pragma once
#include "runtime/hold.h"

#define OMPI_OMIT_MPI1_COMPAT_DECLS 1
#include <dlfcn.h>
#include <mpi.h>

/* The library's own function. Another MPI's handles pass through unread. */
#define REAL(function)                                                                             \
    ({                                                                                             \
        static void *_Atomic address_;                                                             \
        (__typeof__(function) *)(address_ ? address_ : (address_ = dlsym(RTLD_NEXT, #function)));  \
    })

struct loan {
    const char *start;
    size_t bytes; /* 0 for none */
};

/* What one call sends and receives. */
struct loans {
    struct loan source, target;
};

/* Pages are protected, which means that the handles are Open MPI's. */
extern bool lending;

enum role { SOURCE, TARGET };
struct loan lend(enum role role, const void *data, MPI_Aint count, MPI_Datatype type);
/* For a call whose extent depends on every rank. */
struct loan lend_all(enum role role, const void *data);
/* For the sides of a gather or scatter. MPI ignores a side's arguments on some ranks, where they
 * may be anything. So do these, by `root`, which is EVERY_RANK for a call that has none. */
enum { EVERY_RANK = -100 };
struct loan lend_own(enum role role, const void *data, int count, MPI_Datatype type, int root);
struct loan lend_even(enum role role, const void *data, int count, MPI_Datatype type, int root,
                      MPI_Comm comm);
struct loan lend_varied(enum role role, const void *data, const int *counts, const int *offsets,
                        MPI_Datatype type, int root, MPI_Comm comm);
void loans_end(struct loans loans);
/* They end when the request does. */
void loans_attach(struct loans loans, const MPI_Request *request);

/* Around a call that may complete requests. */
struct noted {
    MPI_Request *requests;  /* a copy, or NULL if no request has loans */
    unsigned long attached; /* how many have had them so far */
};
struct noted requests_note(const MPI_Request *requests, int count);
void requests_settle(struct noted before, const MPI_Request *after, int count);
