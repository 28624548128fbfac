/* Standing in front of the MPI calls that take arrays, or complete requests. */
#include "mpi/loans.h"

#define LIST(...) __VA_ARGS__
#define NOTHING ((struct loan){ 0 })

#define BLOCKING(name, parameters, arguments, source, target)                                      \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        struct loans loans = { source, target };                                                   \
        int result = REAL(name) arguments;                                                         \
        loans_end(loans);                                                                          \
        return result;                                                                             \
    }

#define IMMEDIATE(name, parameters, arguments, source, target)                                     \
    EXPORT int name(LIST parameters, MPI_Request *request)                                         \
    {                                                                                              \
        struct loans loans = { source, target };                                                   \
        int result = REAL(name)(LIST arguments, request);                                          \
        result == MPI_SUCCESS ? loans_attach(loans, request) : loans_end(loans);                   \
        return result;                                                                             \
    }

#define BOTH(blocking, immediate, ...)                                                             \
    BLOCKING(blocking, __VA_ARGS__) IMMEDIATE(immediate, __VA_ARGS__)

#define COMPLETING(name, parameters, arguments, count)                                             \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        struct noted before = requests_note(requests, count);                                      \
        int result = REAL(name) arguments;                                                         \
        requests_settle(before, requests, count);                                                  \
        return result;                                                                             \
    }

/* clang-format off */
#define SENDING(blocking, immediate)                                                               \
    BOTH(blocking, immediate, (const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm), \
         (data, count, type, to, tag, comm), lend(SOURCE, data, count, type), NOTHING)
SENDING(MPI_Send, MPI_Isend)
SENDING(MPI_Ssend, MPI_Issend)
SENDING(MPI_Rsend, MPI_Irsend)
BLOCKING(MPI_Recv, (void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status *status),
         (data, count, type, from, tag, comm, status), NOTHING, lend(TARGET, data, count, type))
IMMEDIATE(MPI_Irecv, (void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm),
          (data, count, type, from, tag, comm), NOTHING, lend(TARGET, data, count, type))
BLOCKING(MPI_Sendrecv,
         (const void *out, int out_count, MPI_Datatype out_type, int to, int out_tag, void *in, int in_count,
          MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm, MPI_Status *status),
         (out, out_count, out_type, to, out_tag, in, in_count, in_type, from, in_tag, comm, status),
         lend(SOURCE, out, out_count, out_type), lend(TARGET, in, in_count, in_type))
BLOCKING(MPI_Sendrecv_replace,
         (void *data, int count, MPI_Datatype type, int to, int out_tag, int from, int in_tag, MPI_Comm comm,
          MPI_Status *status),
         (data, count, type, to, out_tag, from, in_tag, comm, status), NOTHING, lend(TARGET, data, count, type))

BOTH(MPI_Bcast, MPI_Ibcast, (void *data, int count, MPI_Datatype type, int root, MPI_Comm comm),
     (data, count, type, root, comm), NOTHING, lend(TARGET, data, count, type))
#define REDUCING(blocking, immediate, last_parameters, last_arguments)                             \
    BOTH(blocking, immediate,                                                                      \
         (const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, LIST last_parameters), \
         (out, in, count, type, op, LIST last_arguments), lend(SOURCE, out, count, type), lend(TARGET, in, count, type))
REDUCING(MPI_Reduce, MPI_Ireduce, (int root, MPI_Comm comm), (root, comm))
REDUCING(MPI_Allreduce, MPI_Iallreduce, (MPI_Comm comm), (comm))
REDUCING(MPI_Scan, MPI_Iscan, (MPI_Comm comm), (comm))
REDUCING(MPI_Exscan, MPI_Iexscan, (MPI_Comm comm), (comm))

/* A side of a call is the rank's own part, or has an even or a varied part for each rank. */
#define OWN(side) int side##_count, MPI_Datatype side##_type
#define OWN_GIVEN(side) side##_count, side##_type
#define OWN_LENT(role, side, root) lend_own(role, side, OWN_GIVEN(side), root)
#define EVEN OWN
#define EVEN_GIVEN OWN_GIVEN
#define EVEN_LENT(role, side, root) lend_even(role, side, EVEN_GIVEN(side), root, comm)
#define VARIED(side) const int *side##_counts, const int *side##_offsets, MPI_Datatype side##_type
#define VARIED_GIVEN(side) side##_counts, side##_offsets, side##_type
#define VARIED_LENT(role, side, root) lend_varied(role, side, VARIED_GIVEN(side), root, comm)
#define DEALING(blocking, immediate, outward, inward, root, last_parameters, last_arguments)       \
    BOTH(blocking, immediate, (const void *out, outward(out), void *in, inward(in), LIST last_parameters), \
         (out, outward##_GIVEN(out), in, inward##_GIVEN(in), LIST last_arguments),                 \
         outward##_LENT(SOURCE, out, root), inward##_LENT(TARGET, in, root))
DEALING(MPI_Gather, MPI_Igather, OWN, EVEN, root, (int root, MPI_Comm comm), (root, comm))
DEALING(MPI_Gatherv, MPI_Igatherv, OWN, VARIED, root, (int root, MPI_Comm comm), (root, comm))
DEALING(MPI_Scatter, MPI_Iscatter, EVEN, OWN, root, (int root, MPI_Comm comm), (root, comm))
DEALING(MPI_Scatterv, MPI_Iscatterv, VARIED, OWN, root, (int root, MPI_Comm comm), (root, comm))
DEALING(MPI_Allgather, MPI_Iallgather, OWN, EVEN, EVERY_RANK, (MPI_Comm comm), (comm))
DEALING(MPI_Allgatherv, MPI_Iallgatherv, OWN, VARIED, EVERY_RANK, (MPI_Comm comm), (comm))
DEALING(MPI_Alltoall, MPI_Ialltoall, EVEN, EVEN, EVERY_RANK, (MPI_Comm comm), (comm))
DEALING(MPI_Alltoallv, MPI_Ialltoallv, VARIED, VARIED, EVERY_RANK, (MPI_Comm comm), (comm))
BOTH(MPI_Reduce_scatter, MPI_Ireduce_scatter,
     (const void *out, void *in, const int *counts, MPI_Datatype type, MPI_Op op, MPI_Comm comm),
     (out, in, counts, type, op, comm), lend_all(SOURCE, out), lend_all(TARGET, in))

COMPLETING(MPI_Wait, (MPI_Request *requests, MPI_Status *status), (requests, status), 1)
COMPLETING(MPI_Test, (MPI_Request *requests, int *done, MPI_Status *status), (requests, done, status), 1)
COMPLETING(MPI_Waitall, (int count, MPI_Request *requests, MPI_Status *statuses), (count, requests, statuses), count)
COMPLETING(MPI_Testall, (int count, MPI_Request *requests, int *done, MPI_Status *statuses),
           (count, requests, done, statuses), count)
COMPLETING(MPI_Waitany, (int count, MPI_Request *requests, int *index, MPI_Status *status),
           (count, requests, index, status), count)
COMPLETING(MPI_Testany, (int count, MPI_Request *requests, int *index, int *done, MPI_Status *status),
           (count, requests, index, done, status), count)
COMPLETING(MPI_Waitsome, (int count, MPI_Request *requests, int *ended, int *indices, MPI_Status *statuses),
           (count, requests, ended, indices, statuses), count)
COMPLETING(MPI_Testsome, (int count, MPI_Request *requests, int *ended, int *indices, MPI_Status *statuses),
           (count, requests, ended, indices, statuses), count)
/* clang-format on */
