/* Taking up a role: keeper, proxy or worker. */
#include "base/text.h"
#include "worker/worker.h"

#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* What each rank on a machine tells the others there. */
struct neighbour {
    int rank;
    cpu_set_t allowed;
};

struct surroundings {
    bool beside_program;
    int local_rank; /* among the machine's workers */
};

/* Workers that have been given the same cores divide them. */
static void take_share(const cpu_set_t *allowed, int index, int sharers)
{
    int total = CPU_COUNT(allowed), first = index * total / sharers;
    int end = MAX((index + 1) * total / sharers, first + 1);
    cpu_set_t own;
    CPU_ZERO(&own);
    for (size_t core = 0, seen = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, allowed) && (int)seen++ >= first && (int)seen <= end)
            CPU_SET(core, &own);
    sched_setaffinity(0, sizeof own, &own);
}

static struct surroundings settle_in(int rank)
{
    MPI_Comm machine;
    struct neighbour self = { .rank = rank };
    struct surroundings found = { 0 };
    int count, index = 0, sharers = 0;
    sched_getaffinity(0, sizeof self.allowed, &self.allowed);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &count);
    struct neighbour *all = must_allocate((size_t)count * sizeof *all);
    MPI_Allgather(&self, sizeof self, MPI_BYTE, all, sizeof self, MPI_BYTE, machine);
    MPI_Comm_free(&machine);
    for (const struct neighbour *other = all; other < all + count; other++) {
        bool shares = other->rank > 0 && CPU_EQUAL(&other->allowed, &self.allowed);
        found.beside_program |= other->rank == 0;
        found.local_rank += other->rank > 0 && other->rank < rank;
        index += shares && other->rank < rank;
        sharers += shares;
    }
    free(all);
    if (rank > 0)
        take_share(&self.allowed, index, MAX(sharers, 1));
    return found;
}

static _Noreturn void give_up(const char *message)
{
    complain("%s", message);
    exit(EXIT_FAILURE);
}

static void be_proxy(const char *socket_name, int workers)
{
    int count = workers * CHANNELS;
    struct stream *streams = must_allocate((size_t)count * sizeof *streams);
    for (int i = 0; i < count; i++) {
        streams[i] = (struct stream){ wire_connect(socket_name), 1 + i / CHANNELS, i % CHANNELS };
        if (streams[i].fd < 0)
            give_up(
                "the first rank cannot reach the program; list its machine first among the hosts");
    }
    relay(streams, count);
    free(streams);
}

/* A GPU beside the program is the program's own. */
static bool open_device(const char *name, struct surroundings where, struct device *device,
                        struct error *error)
{
    char local_rank[16];
    snprintf(local_rank, sizeof local_rank, "%d", where.local_rank);
    setenv("OMPI_COMM_WORLD_LOCAL_RANK", local_rank, true);
    bool automatic = same(name, "auto");
    if (!same(name, "cpu") && !(automatic && (where.beside_program || !gpu_may_exist()))) {
        if (device_find(name, device, error) && device->backend->open(device, error))
            return true;
        if (!automatic)
            return false;
    }
    *device = cores_device();
    return true;
}

static void be_worker(const char *device_name, struct surroundings where)
{
    struct stream streams[CHANNELS];
    struct device device;
    struct error error;
    int served[CHANNELS];
    for (int channel = 0; channel < CHANNELS; channel++) {
        int ends[2];
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
            give_up("a worker cannot make its sockets");
        streams[channel] = (struct stream){ ends[0], 0, channel };
        served[channel] = ends[1];
    }
    serve(open_device(device_name, where, &device, &error) ? &device : NULL, &error, served);
    relay(streams, CHANNELS);
}

static const char *option(int count, char **words, const char *name, const char *otherwise)
{
    for (int at = 1; at + 1 < count; at += 2)
        if (same(words[at], name))
            return words[at + 1];
    return otherwise;
}

int main(int count, char **words)
{
    const char *socket_name = option(count, words, "--join", NULL);
    const char *kept = option(count, words, "--keep", NULL);
    if (!socket_name) {
        complain("a worker is started by 'hetmap run --nodes N'; see 'hetmap worker --help'");
        return EXIT_USAGE;
    }
    if (kept)
        return keep_workers((int)strtol(kept, NULL, 10), socket_name);
    int rank, ranks, threading;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    if (threading < MPI_THREAD_FUNNELED)
        give_up("a worker needs threads, and this MPI allows none; use an Open MPI that does");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    struct surroundings where = settle_in(rank);
    if (rank == 0)
        be_proxy(socket_name, ranks - 1);
    else
        be_worker(option(count, words, "--device", "auto"), where);
    MPI_Finalize();
    _exit(EXIT_SUCCESS); /* a kernel may still be running */
}
