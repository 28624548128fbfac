/* Carrying out the program's orders on this worker's device. */
#include "worker/worker.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STAGING_BYTES = 1 << 20, STACK_BYTES = 16 << 20 };

static struct device device;
static struct wire wires[CHANNELS];

/* Of the work thread. After a queued order has failed, no data on the device can be trusted. */
static struct error failure;
static char staging[STAGING_BYTES];
static bool marked;

/* The relay ends the process when the program has gone. */
static void require(bool connected)
{
    if (!connected)
        pthread_exit(NULL);
}

static bool is_sound(void)
{
    return !failure.message[0];
}

static void upload(struct order order)
{
    for (size_t done = 0, bytes; done < order.bytes; done += bytes) {
        bytes = MIN(order.bytes - done, sizeof staging);
        require(wire_receive(wires[CHANNEL_WORK], staging, bytes));
        if (is_sound())
            device.backend->upload(&device, (struct buffer *)order.handle, order.offset + done,
                                   staging, bytes, COPY_PAGEABLE, &failure);
    }
}

/* The answer has gone, so only hanging up can take it back. */
static void download(struct order order)
{
    for (size_t done = 0, bytes; done < order.bytes; done += bytes) {
        bytes = MIN(order.bytes - done, sizeof staging);
        if (!device.backend->download(&device, staging, (struct buffer *)order.handle,
                                      order.offset + done, bytes, COPY_PAGEABLE, &failure)) {
            complain("%s", failure.message);
            _exit(EXIT_FAILURE);
        }
        require(wire_send(wires[CHANNEL_WORK], staging, bytes));
    }
}

static void launch(struct order order)
{
    static struct wire_launch sent;
    static struct argument arguments[MOST_ARGUMENTS];
    const struct wire_argument *given = sent.arguments;
    size_t count = MIN(order.bytes / sizeof *given, (size_t)MOST_ARGUMENTS);
    require(wire_receive(wires[CHANNEL_WORK], &sent, sizeof sent.grid + count * sizeof *given));
    for (size_t i = 0; i < count; i++)
        arguments[i] = (struct argument){ .kind = (unsigned)given[i].kind,
                                          .number = &given[i].number,
                                          .bytes = given[i].bytes,
                                          .buffer = (struct buffer *)given[i].handle,
                                          .offset = given[i].offset };
    if (is_sound())
        device.backend->launch(&device, (struct program *)order.handle, &sent.grid, arguments,
                               (int)count, &failure);
}

static void answer_order(struct order order)
{
    struct answer answer = { 0 };
    if (is_sound() && order.operation == ORDER_ALLOCATE)
        answer.handle = (uintptr_t)device.backend->allocate(&device, order.bytes);
    else if (is_sound() && device.backend->finish(&device, &failure) && marked)
        for (enum queue_mark mark = MARK_SENT; mark < MARKS; mark++)
            answer.marks_s[mark] = device.backend->marked_s(&device, MARK_BEGUN, mark);
    answer.failure = failure;
    require(wire_send(wires[CHANNEL_WORK], &answer, sizeof answer));
    if (is_sound() && order.operation == ORDER_DOWNLOAD)
        download(order);
}

static void *take_work(void *unused)
{
    for (struct order order; wire_receive(wires[CHANNEL_WORK], &order, sizeof order);) {
        struct buffer *buffer = (struct buffer *)order.handle;
        if (order.operation >= ORDER_ALLOCATE) {
            answer_order(order);
        } else if (order.operation == ORDER_UPLOAD) {
            upload(order);
        } else if (order.operation == ORDER_LAUNCH) {
            launch(order);
        } else if (order.operation == ORDER_RELEASE) {
            device.backend->release(&device, buffer);
        } else if (order.operation == ORDER_MARK) {
            device.backend->mark(&device, (enum queue_mark)order.offset);
            marked = order.offset == MARK_ENDED;
        } else if (is_sound()) {
            device.backend->clear(&device, buffer, order.offset, order.bytes, &failure);
        }
    }
    return unused;
}

static void *take_builds(void *unused)
{
    for (struct order order; wire_receive(wires[CHANNEL_BUILDS], &order, sizeof order);) {
        struct answer answer = { 0 };
        struct error error;
        char *source = must_allocate(order.bytes + 1);
        int most_members = 0;
        require(wire_receive(wires[CHANNEL_BUILDS], source, order.bytes));
        answer.handle =
            (uintptr_t)device.backend->build(&device, source, order.offset, &most_members, &error);
        answer.most_members = (uint64_t)most_members;
        if (!answer.handle)
            answer.failure = error;
        free(source);
        require(wire_send(wires[CHANNEL_BUILDS], &answer, sizeof answer));
    }
    return unused;
}

static void *beat(void *unused)
{
    while (wire_send(wires[CHANNEL_PULSE], "", 1))
        usleep(1000 * PULSE_MS);
    return unused;
}

static void start(void *(*run)(void *))
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (pthread_create(&thread, &attributes, run, NULL) != 0) {
        complain("a worker cannot start its threads");
        _exit(EXIT_FAILURE);
    }
    pthread_attr_destroy(&attributes);
}

void serve(const struct device *given, const struct error *absence, const int fds[CHANNELS])
{
    struct signature signature = wire_signature();
    struct introduction self = { .failure = given ? (struct error){ "" } : *absence };
    for (int channel = 0; channel < CHANNELS; channel++)
        wires[channel].fd = fds[channel];
    if (given) {
        device = *given;
        memcpy(self.model, device.model, sizeof self.model);
        self.memory_bytes = device.memory_bytes;
        self.largest_buffer_bytes = device.largest_buffer_bytes;
        self.units = device.units;
        self.is_cpu = device.is_cpu;
        self.dialect = device.backend->dialect;
    }
    wire_send(wires[CHANNEL_WORK], &signature, sizeof signature);
    wire_send(wires[CHANNEL_WORK], &self, sizeof self);
    start(beat);
    if (given) {
        start(take_work);
        start(take_builds);
    }
}
