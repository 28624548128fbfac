/* Moving whole messages over sockets, without waiting for ever on a worker that has stopped. */
#include "device/wire.h"

#include <errno.h>
#include <float.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { PROTOCOL_VERSION = 1 };

struct signature wire_signature(void)
{
    struct signature signature = { 0 };
    snprintf(signature.text, sizeof signature.text,
             "protocol %d, %s-endian, %zu-byte int, %zu-byte long, %zu-byte pointers, "
             "%d-bit and %d-bit mantissas",
             PROTOCOL_VERSION, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "little" : "big",
             sizeof(int), sizeof(long), sizeof(void *), FLT_MANT_DIG, DBL_MANT_DIG);
    return signature;
}

/* Silence is counted in waits rather than by the clock, which runs on while a job is suspended. */
static bool await(struct wire wire, short events)
{
    struct pulse *pulse = wire.pulse;
    struct pollfd watched[] = { { wire.fd, events, 0 }, { pulse ? pulse->fd : -1, POLLIN, 0 } };
    for (int silent_ms = 0; !pulse || silent_ms < 1e3 * pulse->patience_s;) {
        char beats[256];
        unsigned long before = pulse ? pulse->beats : 0;
        int ready = poll(watched, COUNT_OF(watched), pulse ? PULSE_MS : -1);
        if (watched[0].revents && ready > 0)
            return true;
        if (!pulse)
            continue;
        ssize_t heard = recv(pulse->fd, beats, sizeof beats, MSG_DONTWAIT);
        if (heard == 0 || (heard < 0 && errno != EAGAIN && errno != EINTR))
            watched[1].fd = -1;
        pulse->beats += heard > 0;
        silent_ms = pulse->beats != before ? 0 : silent_ms + (ready == 0) * PULSE_MS;
    }
    errno = ETIMEDOUT;
    return false;
}

static bool move(struct wire wire, char *data, size_t bytes, bool outward)
{
    while (bytes > 0) {
        ssize_t moved = outward ? send(wire.fd, data, bytes, MSG_DONTWAIT | MSG_NOSIGNAL)
                                : recv(wire.fd, data, bytes, MSG_DONTWAIT);
        if (moved == 0)
            errno = ECONNRESET;
        if (moved <= 0 &&
            !((errno == EAGAIN || errno == EINTR) && await(wire, outward ? POLLOUT : POLLIN)))
            return false;
        data += MAX(moved, 0);
        bytes -= (size_t)MAX(moved, 0);
    }
    return true;
}

bool wire_send(struct wire wire, const void *data, size_t bytes)
{
    return move(wire, (char *)data, bytes, true);
}

bool wire_receive(struct wire wire, void *data, size_t bytes)
{
    return move(wire, data, bytes, false);
}

static int open_socket(const char *name, bool listens)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || (listens ? bind(fd, &address, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0
                           : connect(fd, &address, sizeof address) == 0))
        return fd;
    close(fd);
    return -1;
}

int wire_listen(const char *name)
{
    return open_socket(name, true);
}

int wire_connect(const char *name)
{
    return open_socket(name, false);
}

int wire_accept(int listener)
{
    struct ucred peer;
    socklen_t bytes = sizeof peer;
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0 ||
        (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &bytes) == 0 && peer.uid == geteuid()))
        return fd;
    close(fd);
    return -1;
}
