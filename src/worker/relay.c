/* Carrying byte streams over MPI. An empty message ends one. */
#include "base/process.h"
#include "worker/worker.h"

#include <errno.h>
#include <mpi.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/socket.h>

enum { CHUNK_BYTES = 256 << 10 };
/* MPI has nothing to sleep on, so the relay looks again after a share of the time that it has been
 * idle. Looking takes a few microseconds from a core that may be running a kernel. */
static const double SPINNING_S = 100e-6, NAP_SHARE = 0.05, BUSY_NAP_S = 250e-6;
static const double DORMANT_AFTER_S = 2, DORMANT_NAP_S = 2e-3;

/* Each direction holds one chunk, so a slow reader holds its writer up. */
struct flow {
    MPI_Request sending, receiving;
    int delivered, received; /* bytes of `in` */
    char out[CHUNK_BYTES], in[CHUNK_BYTES];
};

enum activity { IDLE, MOVED, CLOSED };

static enum activity carry_out(struct stream stream, struct flow *flow)
{
    int sent;
    MPI_Test(&flow->sending, &sent, MPI_STATUS_IGNORE);
    if (!sent)
        return IDLE;
    ssize_t bytes = recv(stream.fd, flow->out, sizeof flow->out, MSG_DONTWAIT);
    if (bytes <= 0)
        return bytes < 0 && (errno == EAGAIN || errno == EINTR) ? IDLE : CLOSED;
    MPI_Isend(flow->out, (int)bytes, MPI_BYTE, stream.rank, stream.channel, MPI_COMM_WORLD,
              &flow->sending);
    return MOVED;
}

static enum activity carry_in(struct stream stream, struct flow *flow)
{
    if (flow->delivered == flow->received) {
        MPI_Status status;
        int arrived;
        if (flow->receiving == MPI_REQUEST_NULL)
            MPI_Irecv(flow->in, sizeof flow->in, MPI_BYTE, stream.rank, stream.channel,
                      MPI_COMM_WORLD, &flow->receiving);
        MPI_Test(&flow->receiving, &arrived, &status);
        if (!arrived)
            return IDLE;
        MPI_Get_count(&status, MPI_BYTE, &flow->received);
        flow->delivered = 0;
        if (flow->received == 0)
            return CLOSED;
    }
    ssize_t bytes = send(stream.fd, flow->in + flow->delivered,
                         (size_t)(flow->received - flow->delivered), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (bytes < 0)
        return errno == EAGAIN || errno == EINTR ? IDLE : CLOSED;
    flow->delivered += (int)bytes;
    return MOVED;
}

static void nap(const struct stream *streams, const struct flow *flows, struct pollfd *watched,
                int count, double idle_s)
{
    double nap_s = idle_s > DORMANT_AFTER_S ? DORMANT_NAP_S : MIN(NAP_SHARE * idle_s, BUSY_NAP_S);
    for (int i = 0; i < count; i++) {
        int events = (flows[i].sending == MPI_REQUEST_NULL ? POLLIN : 0) |
                     (flows[i].delivered < flows[i].received ? POLLOUT : 0);
        watched[i] = (struct pollfd){ streams[i].fd, (short)events, 0 };
    }
    if (idle_s < SPINNING_S)
        sched_yield();
    else
        ppoll(watched, (nfds_t)count, &(struct timespec){ .tv_nsec = (long)(1e9 * nap_s) }, NULL);
}

/* The other end may be gone, so sends are let go of rather than waited for. */
static void hang_up(struct stream stream, struct flow *flow)
{
    if (flow->receiving != MPI_REQUEST_NULL) {
        MPI_Cancel(&flow->receiving);
        MPI_Request_free(&flow->receiving);
    }
    if (flow->sending != MPI_REQUEST_NULL)
        MPI_Request_free(&flow->sending);
    MPI_Isend(NULL, 0, MPI_BYTE, stream.rank, stream.channel, MPI_COMM_WORLD, &flow->sending);
    MPI_Request_free(&flow->sending);
}

void relay(const struct stream *streams, int count)
{
    struct flow *flows = must_allocate((size_t)count * sizeof *flows);
    struct pollfd *watched = must_allocate((size_t)count * sizeof *watched);
    for (int i = 0; i < count; i++)
        flows[i].sending = flows[i].receiving = MPI_REQUEST_NULL;
    double active_s = seconds_now();
    for (enum activity most = IDLE; most != CLOSED;) {
        most = IDLE;
        for (int i = 0; i < count; i++) {
            enum activity out = carry_out(streams[i], &flows[i]),
                          in = carry_in(streams[i], &flows[i]);
            if (streams[i].channel != CHANNEL_PULSE || MAX(out, in) == CLOSED)
                most = MAX(most, MAX(out, in));
        }
        active_s = most == MOVED ? seconds_now() : active_s;
        if (most < MOVED)
            nap(streams, flows, watched, count, seconds_now() - active_s);
    }
    for (int i = 0; i < count; i++)
        hang_up(streams[i], &flows[i]);
    free(watched); /* MPI may still have the flows */
}
