/* Reading and writing buffers. The host does these itself, as soon as they are ready. */
#include "icd/icd.h"

#include <stdlib.h>

struct transfer {
    cl_mem buffer;
    char *pointer;
    struct box inside, outside;
    size_t region[3];
    bool writes;
};

static void run_transfer(void *details)
{
    const struct transfer *t = details;
    const size_t *region = t->region, bytes = t->inside.end - t->inside.start;
    enum guest_access access = !t->writes                                   ? GUEST_READS
                               : bytes == region[0] * region[1] * region[2] ? GUEST_OVERWRITES
                                                                            : GUEST_WRITES;
    /* A program may write a buffer from that buffer's own memory, which the touch
     * would overwrite. */
    const struct block *block = t->buffer->block;
    char *first = t->pointer + t->outside.start, *aside = NULL;
    size_t outside_bytes = t->outside.end - t->outside.start;
    if (t->writes && block->residence && first < block->start + block->bytes &&
        block->start < first + outside_bytes)
        first = aside = memcpy(must_resize(NULL, outside_bytes), first, outside_bytes);
    char *start = buffer_touch(t->buffer, t->inside.start, bytes, access);
    if (t->writes)
        box_copy(start, &t->inside, first, &t->outside, region);
    else
        box_copy(first, &t->outside, start, &t->inside, region);
    free(aside);
}

static void keep(void *details)
{
    object_hold(((struct transfer *)details)->buffer);
}

static void drop(void *details)
{
    object_drop(((struct transfer *)details)->buffer);
}

static cl_int enqueue_box(struct order order, struct transfer t, const size_t *const origins[2],
                          const size_t *region, const size_t pitches[4])
{
    LOCKED;
    static const struct task task = {
        .on_host = run_transfer, .keep = keep, .drop = drop, .bytes = sizeof t
    };
    cl_int status = order_check(&order);
    status = status ? status : buffer_check(t.buffer, &order, 0, 0);
    status = status ? status : box_make(origins[0], region, pitches[0], pitches[1], &t.inside);
    status = status ? status : box_make(origins[1], region, pitches[2], pitches[3], &t.outside);
    if (status != CL_SUCCESS)
        return status;
    if (!t.pointer || t.inside.end > t.buffer->bytes)
        return CL_INVALID_VALUE;
    if (!buffer_allows(t.buffer, !t.writes, t.writes))
        return CL_INVALID_OPERATION;
    if (region[0] == 0)
        return order.type == CL_COMMAND_READ_BUFFER || order.type == CL_COMMAND_WRITE_BUFFER
                   ? order_submit_empty(&order)
                   : CL_INVALID_VALUE;
    memcpy(t.region, region, sizeof t.region);
    return order_submit(&order, &task, &t);
}

static cl_int enqueue_run(struct order order, struct transfer t, size_t offset, size_t bytes)
{
    const size_t origin[3] = { offset }, zeros[4] = { 0 }, region[3] = { bytes, 1, 1 };
    return enqueue_box(order, t, (const size_t *[]){ origin, zeros }, region, zeros);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t bytes, void *pointer, cl_uint count, const cl_event *waits,
                           cl_event *event)
{
    return enqueue_run(
        (struct order){ queue, CL_COMMAND_READ_BUFFER, blocking, count, waits, event },
        (struct transfer){ .buffer = buffer, .pointer = pointer }, offset, bytes);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t bytes, const void *pointer, cl_uint count, const cl_event *waits,
                            cl_event *event)
{
    return enqueue_run(
        (struct order){ queue, CL_COMMAND_WRITE_BUFFER, blocking, count, waits, event },
        (struct transfer){ .buffer = buffer, .pointer = (char *)pointer, .writes = true }, offset,
        bytes);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                               const size_t *origin, const size_t *host_origin,
                               const size_t *region, size_t row, size_t slice, size_t host_row,
                               size_t host_slice, void *pointer, cl_uint count,
                               const cl_event *waits, cl_event *event)
{
    return enqueue_box(
        (struct order){ queue, CL_COMMAND_READ_BUFFER_RECT, blocking, count, waits, event },
        (struct transfer){ .buffer = buffer, .pointer = pointer },
        (const size_t *[]){ origin, host_origin }, region,
        (size_t[]){ row, slice, host_row, host_slice });
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                const size_t *origin, const size_t *host_origin,
                                const size_t *region, size_t row, size_t slice, size_t host_row,
                                size_t host_slice, const void *pointer, cl_uint count,
                                const cl_event *waits, cl_event *event)
{
    return enqueue_box(
        (struct order){ queue, CL_COMMAND_WRITE_BUFFER_RECT, blocking, count, waits, event },
        (struct transfer){ .buffer = buffer, .pointer = (char *)pointer, .writes = true },
        (const size_t *[]){ origin, host_origin }, region,
        (size_t[]){ row, slice, host_row, host_slice });
}
