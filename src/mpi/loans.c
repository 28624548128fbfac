/* Holding what MPI is using, for a call or for the life of a request. */
#include "mpi/loans.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

bool lending;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pending {
    struct pending *next;
    MPI_Request request;
    struct loans loans;
    unsigned long number; /* of those attached before it */
} *_Atomic pending;
static _Atomic unsigned long attached;

static struct loan hold(enum role role, struct loan loan)
{
    hm_rt_hold(loan.start, loan.bytes, role == TARGET);
    return loan;
}

struct loan lend_all(enum role role, const void *data)
{
    struct loan array;
    return hm_rt_array_at(data, &array.start, &array.bytes) ? hold(role, array)
                                                            : (struct loan){ 0 };
}

/* Asking about a null type would raise the error on MPI_COMM_WORLD, whose handler may not be the
 * call's. */
static bool may_lend(const void *data, MPI_Datatype type)
{
    static void *_Atomic null_type;
    if (!lending || data == MPI_IN_PLACE || !type)
        return false;
    if (!null_type)
        null_type = dlsym(RTLD_DEFAULT, "ompi_mpi_datatype_null");
    return type != null_type;
}

/* For how many ranks this one has a part; 0 if it is not the root. */
static int parts_held(int root, MPI_Comm comm)
{
    int between_groups, rank, ranks;
    if (REAL(PMPI_Comm_test_inter)(comm, &between_groups) != MPI_SUCCESS)
        return 0;
    REAL(PMPI_Comm_rank)(comm, &rank);
    (between_groups ? REAL(PMPI_Comm_remote_size) : REAL(PMPI_Comm_size))(comm, &ranks);
    return root == EVERY_RANK || root == (between_groups ? MPI_ROOT : rank) ? ranks : 0;
}

/* Between groups, those of the root's have no part. */
struct loan lend_own(enum role role, const void *data, int count, MPI_Datatype type, int root)
{
    return lend(role, data, root == MPI_ROOT || root == MPI_PROC_NULL ? 0 : count, type);
}

struct loan lend_even(enum role role, const void *data, int count, MPI_Datatype type, int root,
                      MPI_Comm comm)
{
    return lend(role, data, lending ? (MPI_Aint)count * parts_held(root, comm) : 0, type);
}

/* The pointer itself may lie outside the array, as types and offsets count from it. */
struct loan lend_varied(enum role role, const void *data, const int *counts, const int *offsets,
                        MPI_Datatype type, int root, MPI_Comm comm)
{
    int ranks = may_lend(data, type) && counts && offsets ? parts_held(root, comm) : 0, first = 0;
    MPI_Aint ignored, stride, low;
    if (ranks == 0)
        return (struct loan){ 0 };
    while (first + 1 < ranks && counts[first] == 0)
        first++;
    REAL(PMPI_Type_get_extent)(type, &ignored, &stride);
    REAL(PMPI_Type_get_true_extent)(type, &low, &ignored);
    return lend_all(role, (const char *)data + low + offsets[first] * stride);
}

struct loan lend(enum role role, const void *data, MPI_Aint count, MPI_Datatype type)
{
    struct loan array;
    MPI_Aint ignored, stride, low, length;
    if (count <= 0 || !data || !may_lend(data, type))
        return (struct loan){ 0 };
    REAL(PMPI_Type_get_true_extent)(type, &low, &length);
    if (!hm_rt_array_at((const char *)data + low, &array.start, &array.bytes))
        return (struct loan){ 0 };
    REAL(PMPI_Type_get_extent)(type, &ignored, &stride);
    MPI_Aint reach = (count - 1) * stride;
    low += (const char *)data - array.start;
    MPI_Aint start = MAX(low + MIN(reach, 0), 0);
    MPI_Aint end = MIN(low + length + MAX(reach, 0), (MPI_Aint)array.bytes);
    return hold(role, (struct loan){ array.start + start, (size_t)MAX(end - start, 0) });
}

void loans_end(struct loans loans)
{
    hm_rt_let_go(loans.source.start, loans.source.bytes);
    hm_rt_let_go(loans.target.start, loans.target.bytes);
}

void loans_attach(struct loans loans, const MPI_Request *request)
{
    if (!loans.source.bytes && !loans.target.bytes)
        return;
    struct pending *entry = must_allocate(sizeof *entry);
    pthread_mutex_lock(&lock);
    *entry = (struct pending){ pending, *request, loans, attached++ };
    pending = entry;
    pthread_mutex_unlock(&lock);
}

struct noted requests_note(const MPI_Request *requests, int count)
{
    size_t bytes = (size_t)count * sizeof(MPI_Request);
    if (!pending || count <= 0 || !requests)
        return (struct noted){ 0 };
    return (struct noted){ memcpy(must_allocate(bytes), requests, bytes), attached };
}

/* MPI may have given the handle to another thread's new request already. So the oldest ends, and
 * none that is newer than the call, as the one that has completed may have had no loans. */
static void end_request(MPI_Request request, unsigned long older_than)
{
    struct pending *oldest = NULL, *before_oldest = NULL;
    pthread_mutex_lock(&lock);
    for (struct pending *entry = pending, *before = NULL; entry;
         before = entry, entry = entry->next)
        if (entry->request == request && entry->number < older_than) {
            oldest = entry;
            before_oldest = before;
        }
    if (before_oldest)
        before_oldest->next = oldest->next;
    else if (oldest)
        pending = oldest->next;
    pthread_mutex_unlock(&lock);
    if (oldest)
        loans_end(oldest->loans);
    free(oldest);
}

/* MPI replaces the handle of a request that it has completed. */
void requests_settle(struct noted before, const MPI_Request *after, int count)
{
    for (int i = 0; before.requests && i < count; i++)
        if (before.requests[i] != after[i])
            end_request(before.requests[i], before.attached);
    free((void *)before.requests);
}
