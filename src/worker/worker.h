/* The program behind `hetmap worker`. As the keeper it runs mpirun; as the first rank it is the
 * program's proxy; and as any other it serves a device.
 *
 *     program == sockets == proxy == MPI == worker == sockets == its threads */
#pragma once
#include "device/wire.h"

/* keeper.c: detaches itself, and returns an exit status. Standard input leads to the program. */
int keep_workers(int count, const char *socket_name);

/* relay.c */
struct stream {
    int fd, rank, channel;
};
/* Carries each socket's bytes to its rank and channel, and back, until one end closes. */
void relay(const struct stream *streams, int count);

/* serve.c: starts the threads that serve a device on these sockets. Without a device, they tell the
 * program the cause. */
void serve(const struct device *device, const struct error *absence, const int fds[CHANNELS]);

/* cores.c: this process's cores as a device, which builds kernels with its own C compiler. */
struct device cores_device(void);

/* cores_build.c */
/* A kernel's arguments each begin one of `slots`. It runs one of the threads of a grid. */
typedef void kernel_entry(const uint64_t *slots, const size_t *thread, const size_t *threads);
/* From OpenCL C without barriers between threads. NULL after a failure. */
kernel_entry *cores_build(const char *source, bool fuses, struct error *error);
