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
struct loan lend(enum role role, const void *data, int count, MPI_Datatype type);
/* For a call whose extent depends on every rank. */
struct loan lend_all(enum role role, const void *data);
/* For a side that has an offset for each rank. Unless `root` is EVERY_RANK, only that rank's
 * counts. */
enum { EVERY_RANK = -100 };
struct loan lend_varied(enum role role, const void *data, const int *counts, const int *offsets,
                        MPI_Datatype type, int root, MPI_Comm comm);
void loans_end(struct loans loans);
/* They end when the request does. */
void loans_attach(struct loans loans, const MPI_Request *request);

/* Around a call that may complete requests. The first gives a copy of them, or NULL. */
MPI_Request *requests_note(const MPI_Request *requests, int count);
void requests_settle(MPI_Request *before, const MPI_Request *after, int count);
