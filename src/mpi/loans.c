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
} *_Atomic pending;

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

/* The pointer itself may lie outside the array, as types and offsets count from it. */
struct loan lend_varied(enum role role, const void *data, const int *counts, const int *offsets,
                        MPI_Datatype type, int root, MPI_Comm comm)
{
    int between_groups, rank, ranks, first = 0;
    MPI_Aint ignored, stride, low;
    if (!lending || data == MPI_IN_PLACE)
        return (struct loan){ 0 };
    REAL(PMPI_Comm_test_inter)(comm, &between_groups);
    REAL(PMPI_Comm_rank)(comm, &rank);
    (between_groups ? REAL(PMPI_Comm_remote_size) : REAL(PMPI_Comm_size))(comm, &ranks);
    if (root != EVERY_RANK && root != (between_groups ? MPI_ROOT : rank))
        return (struct loan){ 0 };
    while (first + 1 < ranks && counts[first] == 0)
        first++;
    REAL(PMPI_Type_get_extent)(type, &ignored, &stride);
    REAL(PMPI_Type_get_true_extent)(type, &low, &ignored);
    return lend_all(role, (const char *)data + low + offsets[first] * stride);
}

struct loan lend(enum role role, const void *data, int count, MPI_Datatype type)
{
    struct loan array;
    MPI_Aint ignored, stride, low, length;
    if (!lending || count <= 0 || !data || data == MPI_IN_PLACE)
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
    *entry = (struct pending){ pending, *request, loans };
    pending = entry;
    pthread_mutex_unlock(&lock);
}

MPI_Request *requests_note(const MPI_Request *requests, int count)
{
    size_t bytes = (size_t)count * sizeof(MPI_Request);
    return pending && count > 0 ? memcpy(must_allocate(bytes), requests, bytes) : NULL;
}

/* MPI may have given the handle to another thread's new request already, so the oldest ends. */
static void end_request(MPI_Request request)
{
    struct pending *oldest = NULL, *before_oldest = NULL;
    pthread_mutex_lock(&lock);
    for (struct pending *entry = pending, *before = NULL; entry;
         before = entry, entry = entry->next)
        if (entry->request == request) {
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
void requests_settle(MPI_Request *before, const MPI_Request *after, int count)
{
    for (int i = 0; before && i < count; i++)
        if (before[i] != after[i])
            end_request(before[i]);
    free((void *)before);
}
