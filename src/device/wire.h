/* What a program and its workers say to each other, over byte streams that MPI carries. */
#pragma once
#include "device/device.h"

#include <stdatomic.h>

/* Each worker has these streams. Builds have their own, as they run beside other work. */
enum channel { CHANNEL_WORK, CHANNEL_BUILDS, CHANNEL_PULSE, CHANNELS };
enum { PULSE_MS = 250 }; /* a worker sends a byte this often, whatever else it is doing */

/* A worker begins with this text. Kernels share data byte for byte, and the structures below travel
 * as they are, so it has to equal the program's. */
struct signature {
    char text[128];
};
struct signature wire_signature(void);

/* And then with this. */
struct introduction {
    char model[128];
    uint64_t memory_bytes, largest_buffer_bytes;
    int32_t units, is_cpu, dialect, spare;
    struct error failure; /* empty, unless it has no device */
};

/* Those from ORDER_ALLOCATE on are answered. The others' failures show in all later answers. */
enum operation {
    ORDER_RELEASE,
    ORDER_UPLOAD, /* its bytes follow */
    ORDER_CLEAR,
    ORDER_LAUNCH, /* a struct wire_launch follows, with only `bytes` of its arguments */
    ORDER_MARK,   /* `offset` says which */
    ORDER_ALLOCATE,
    ORDER_DOWNLOAD, /* its bytes follow the answer, unless that is a failure */
    ORDER_BUILD,    /* the source follows; `offset` says whether to fuse */
    ORDER_FINISH,
};

struct order {
    uint64_t operation, handle, offset, bytes;
};

struct wire_argument {
    uint64_t kind, bytes, handle, number;
    int64_t offset;
};

struct wire_launch {
    struct grid grid;
    struct wire_argument arguments[MOST_ARGUMENTS];
};

struct answer {
    uint64_t handle, most_members;
    double marks_s[MARKS]; /* since MARK_BEGUN, once the device has finished */
    struct error failure;
};

/* Tells a worker that has stopped from one that is busy. */
struct pulse {
    int fd;
    double patience_s;
    atomic_ulong beats;
};

struct wire {
    int fd;
    struct pulse *pulse; /* NULL waits for ever */
};

/* False if the other end has gone, with errno ETIMEDOUT if it has only fallen silent. */
bool wire_send(struct wire wire, const void *data, size_t bytes);
bool wire_receive(struct wire wire, void *data, size_t bytes);

/* A socket in Linux's abstract namespace, which leaves nothing behind. These give -1 on failure. */
int wire_listen(const char *name);
int wire_connect(const char *name);
/* Only a connection from the same user. */
int wire_accept(int listener);
