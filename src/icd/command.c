/* Commands run one after another, whatever their queues, in the order that they become ready. The
 * thread that enqueues one starts it, unless a user event holds it up. */
#include "icd/icd.h"

#include <stdlib.h>

cl_command_queue busy_queue;

struct deferred {
    struct deferred *next;
    struct order order; /* with its own wait list */
    const struct task *task;
    cl_event event;
    _Alignas(max_align_t) char details[];
};

static struct deferred *deferred;

cl_int order_check(const struct order *order)
{
    if (!object_is(order->queue, QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (!order->waits != !order->wait_count)
        return CL_INVALID_EVENT_WAIT_LIST;
    for (cl_uint i = 0; i < order->wait_count; i++) {
        if (!object_is(order->waits[i], EVENT))
            return CL_INVALID_EVENT_WAIT_LIST;
        if (order->waits[i]->head.context != order->queue->head.context)
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

/* `later` is where the commands before it end. */
static bool is_ready(const struct order *order, const struct deferred *later)
{
    bool marks = order->type == CL_COMMAND_MARKER || order->type == CL_COMMAND_BARRIER;
    bool in_order = !(order->queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) ||
                    (marks && order->wait_count == 0);
    for (cl_uint i = 0; i < order->wait_count; i++)
        if (!event_is_under_way(order->waits[i]))
            return false;
    for (const struct deferred *earlier = deferred; order->queue->deferred && earlier != later;
         earlier = earlier->next)
        if (earlier->order.queue == order->queue &&
            (in_order || earlier->order.type == CL_COMMAND_BARRIER))
            return false;
    return true;
}

static bool follows_failure(const struct order *order)
{
    for (cl_uint i = 0; i < order->wait_count; i++)
        if (order->waits[i]->status < 0)
            return true;
    return false;
}

static cl_int run(const struct task *task, void *details, cl_event event)
{
    if (task->on_unit)
        return task->on_unit(details, event);
    hm_rt_guest_finish();
    event_stamp(event, START_NS);
    task->on_host(details);
    return CL_SUCCESS;
}

/* Returns the task's own status. */
static cl_int start(const struct order *order, const struct task *task, void *details,
                    cl_event event)
{
    bool doomed = follows_failure(order);
    event_stamp(event, SUBMIT_NS);
    cl_int status = doomed ? CL_SUCCESS : run(task, details, event);
    if (event)
        event_begin(event, doomed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : status);
    return status;
}

static void defer(const struct order *order, const struct task *task, const void *details,
                  cl_event event)
{
    struct deferred *command = must_allocate(sizeof *command + task->bytes), **end = &deferred;
    cl_event *waits = must_allocate((order->wait_count + 1) * sizeof(cl_event));
    for (cl_uint i = 0; i < order->wait_count; i++)
        waits[i] = object_hold(order->waits[i]);
    command->order = *order;
    command->order.waits = waits;
    command->task = task;
    command->event = object_hold(event);
    if (task->keep)
        task->keep(memcpy(command->details, details, task->bytes));
    order->queue->deferred++;
    while (*end)
        end = &(*end)->next;
    *end = command;
}

/* A command waits only for earlier ones, so one pass finds all that can start. */
void commands_resume(void)
{
    for (struct deferred **at = &deferred; *at;) {
        struct deferred *command = *at;
        if (!is_ready(&command->order, command)) {
            at = &command->next;
            continue;
        }
        *at = command->next;
        command->order.queue->deferred--;
        start(&command->order, command->task, command->details, command->event);
        if (command->task->drop)
            command->task->drop(command->details);
        for (cl_uint i = 0; i < command->order.wait_count; i++)
            object_drop(command->order.waits[i]);
        free((void *)command->order.waits);
        object_drop(command->event);
        free(command);
    }
    icd_announce();
}

cl_int order_submit(const struct order *order, const struct task *task, void *details)
{
    bool ready = is_ready(order, NULL);
    cl_int status = CL_SUCCESS;
    cl_event event = order->event || order->blocking || !ready
                         ? event_new(order->queue->head.context, order->queue, order->type)
                         : NULL;
    if (ready)
        status = start(order, task, details, event);
    else
        defer(order, task, details, event);
    if (status == CL_SUCCESS && order->blocking && event_await(event) < 0)
        status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    if (status == CL_SUCCESS && order->event)
        *order->event = event;
    else if (event)
        object_abandon(event);
    return status;
}

static cl_int mark(void *unused, cl_event event)
{
    (void)unused;
    cl_event *real = event_hand_over(event);
    return real && busy_queue
               ? REAL(busy_queue)->clEnqueueMarkerWithWaitList(busy_queue, 0, NULL, real)
               : CL_SUCCESS;
}

cl_int order_submit_empty(const struct order *order)
{
    static const struct task task = { .on_unit = mark };
    return order_submit(order, &task, NULL);
}

static cl_int enqueue_mark(struct order order)
{
    LOCKED;
    cl_int status = order_check(&order);
    return status ? status : order_submit_empty(&order);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *waits,
                                   cl_event *event)
{
    return enqueue_mark((struct order){ queue, CL_COMMAND_MARKER, false, count, waits, event });
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *waits,
                                    cl_event *event)
{
    return enqueue_mark((struct order){ queue, CL_COMMAND_BARRIER, false, count, waits, event });
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
    return event ? clEnqueueMarkerWithWaitList(queue, 0, NULL, event) : CL_INVALID_VALUE;
}

cl_int clEnqueueBarrier(cl_command_queue queue)
{
    return clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    cl_int status = count && events ? clEnqueueBarrierWithWaitList(queue, count, events, NULL)
                                    : CL_INVALID_VALUE;
    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}

/* Data moves when a launch needs it, so this only keeps its place in the order. */
cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                                  cl_mem_migration_flags flags, cl_uint wait_count,
                                  const cl_event *waits, cl_event *event)
{
    LOCKED;
    const cl_mem_migration_flags known =
        CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    struct order order = { queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, false, wait_count, waits, event };
    cl_int status = order_check(&order);
    if (status == CL_SUCCESS && (count == 0 || !buffers || (flags & ~known)))
        status = CL_INVALID_VALUE;
    for (cl_uint i = 0; status == CL_SUCCESS && i < count; i++)
        status = buffer_check(buffers[i], &order, 0, 0);
    return status ? status : order_submit_empty(&order);
}

cl_int clFlush(cl_command_queue queue)
{
    LOCKED;
    if (!object_is(queue, QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    return busy_queue ? REAL(busy_queue)->clFlush(busy_queue) : CL_SUCCESS;
}

cl_int clFinish(cl_command_queue queue)
{
    LOCKED;
    if (!object_is(queue, QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    while (queue->deferred > 0)
        icd_wait();
    cl_command_queue real = busy_queue;
    icd_unlock();
    cl_int status = real ? REAL(real)->clFinish(real) : CL_SUCCESS;
    icd_lock();
    buffers_settle();
    return status;
}
