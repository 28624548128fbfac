/* An MPI program with OpenMP loops. Each call is given an array that a loop has just written, and
 * is large enough for MPI to have the kernel copy it. With ONE_SIDED it also makes calls that
 * hetmap does not follow. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 1 << 17, HALO = 4096, STEPS = 8 };
static int rank, ranks;

static void stir(unsigned *values, int count)
{
    unsigned salt = rank + 1;
#pragma omp parallel for
    for (int i = 0; i < count; i++)
        values[i] = values[i] * 1664525 + i * salt;
}

static void show(const char *what, const unsigned *values, int count)
{
    unsigned own = 0, all;
#pragma omp parallel for reduction(+ : own)
    for (int i = 0; i < count; i++)
        own += values[i] * (2 * i + 1);
    MPI_Reduce(&own, &all, 1, MPI_UNSIGNED, MPI_BXOR, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%s %u\n", what, all);
}

#define TRY(call)                                                                                  \
    do {                                                                                           \
        stir(a, N), stir(b, N);                                                                    \
        call;                                                                                      \
        show(#call, a, N), show("and", b, N);                                                      \
    } while (0)

static void exchange(unsigned *a, unsigned *b, int next, int last, int polls)
{
    MPI_Request requests[2];
    MPI_Irecv(b, N, MPI_UNSIGNED, last, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(a, N / 2, MPI_UNSIGNED, next, 0, MPI_COMM_WORLD, &requests[1]);
    stir(a + N / 2, N / 2);
    for (int done = !polls; !done;)
        MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* Types may lead far from the pointer, and arguments that MPI ignores may be anything. */
static void try_odd_arguments(unsigned *a, unsigned *b)
{
    MPI_Comm world = MPI_COMM_WORLD, lenient, half, between;
    MPI_Datatype unit = MPI_UNSIGNED, far, junk = (MPI_Datatype)8;
    int part = N / ranks, distance = 64 * N;
    MPI_Type_indexed(1, &part, &distance, unit, &far);
    MPI_Type_commit(&far);
    TRY(MPI_Alltoall(a - distance, 1, far, b - distance, 1, far, world));
    TRY(MPI_Allgather(a - distance, 1, far, b - distance, 1, far, world));
    TRY(MPI_Scatter(a - distance, 1, rank ? junk : far, b - distance, 1, far, 0, world));
    TRY(MPI_Allgather(MPI_IN_PLACE, 1, junk, b, part, unit, world));

    MPI_Comm_split(world, rank % 2, rank, &half);
    MPI_Intercomm_create(half, 0, world, 1 - rank % 2, 0, &between);
    int root = rank % 2 ? 0 : rank ? MPI_PROC_NULL : MPI_ROOT;
    TRY(MPI_Gather(a, part, rank % 2 ? unit : junk, b, part, rank ? junk : unit, root, between));

    MPI_Comm_dup(world, &lenient);
    MPI_Comm_set_errhandler(lenient, MPI_ERRORS_RETURN);
    TRY(b[0] = MPI_Send(a, N, MPI_DATATYPE_NULL, rank, 0, lenient));
}

static void try_all(unsigned *a, unsigned *b, int next, int last)
{
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Datatype unit = MPI_UNSIGNED, column;
    MPI_Request request;
    int part = N / ranks;
    MPI_Type_vector(N / 64, 16, 64, unit, &column);
    MPI_Type_commit(&column);
    TRY(rank % 2 ? MPI_Recv(b, N, unit, last, 0, world, MPI_STATUS_IGNORE)
                 : MPI_Send(a, N, unit, next, 0, world));
    TRY(MPI_Sendrecv(a + 3, 1, column, next, 0, b + 7, 1, column, last, 0, world,
                     MPI_STATUS_IGNORE));
    TRY(exchange(a, b, next, last, 0));
    TRY(exchange(a, b, next, last, 1));
    TRY(MPI_Bcast(a, N, unit, ranks - 1, world));
    TRY(MPI_Allreduce(a, b, N, unit, MPI_SUM, world));
    TRY(MPI_Allreduce(MPI_IN_PLACE, b, N, unit, MPI_MAX, world));
    TRY(MPI_Alltoall(a, part, unit, b, part, unit, world));
    TRY(MPI_Gather(a, part, unit, b, part, unit, 0, world));
    TRY(MPI_Scatter(a, part, unit, b, part, unit, 0, world));
    TRY((MPI_Iallgather(a, part, unit, b, part, unit, world, &request),
         MPI_Wait(&request, MPI_STATUS_IGNORE)));
    int *counts = calloc(ranks, sizeof *counts), *offsets = calloc(ranks, sizeof *offsets);
    for (int i = 0; i < ranks; i++)
        counts[i] = part, offsets[i] = 64 * N + i * part;
    TRY(MPI_Allgatherv(a, part, unit, b - 64 * N, counts, offsets, unit, world));
    TRY(MPI_Gatherv(a, part, unit, rank ? NULL : b - 64 * N, rank ? NULL : counts, offsets, unit, 0,
                    world));
    free(counts), free(offsets);
#ifdef ONE_SIDED
    MPI_Win window;
    MPI_Win_create(b, N * sizeof *b, sizeof *b, MPI_INFO_NULL, world, &window);
    TRY((MPI_Win_fence(0, window), MPI_Put(a, N, unit, next, 0, N, unit, window),
         MPI_Win_fence(0, window)));
    MPI_Win_free(&window);
#endif
}

int main(int count, char **words)
{
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    unsigned *a = calloc(N, sizeof *a), *b = calloc(N, sizeof *b);
    int next = (rank + 1) % ranks, last = (rank + ranks - 1) % ranks;
    if (count == 1)
        try_all(a, b, next, last), try_odd_arguments(a, b);
    for (int step = 0; step < STEPS; step++) {
        stir(a, N);
        MPI_Sendrecv(a + N - HALO, HALO, MPI_UNSIGNED, next, 0, a, HALO, MPI_UNSIGNED, last, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    show("halos", a, N);
    free(a), free(b);
    return MPI_Finalize();
}
