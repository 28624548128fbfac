/* Events. One whose command is a unit's follows the real event, when it is asked or watched. */
#include "base/process.h"
#include "icd/icd.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

static cl_event watched, *watched_end = &watched; /* in the order that they will end */

static void destroy(void *object)
{
    cl_event event = object;
    if (event->real)
        REAL(event->real)->clReleaseEvent(event->real);
    for (struct callback *next; event->callbacks; event->callbacks = next) {
        next = event->callbacks->next;
        free(event->callbacks);
    }
    object_drop(event->queue);
}

static bool is_profiled(cl_event event)
{
    return event->queue && (event->queue->properties & CL_QUEUE_PROFILING_ENABLE);
}

void event_stamp(cl_event event, int time)
{
    if (event && is_profiled(event))
        event->times[time] = (cl_ulong)(1e9 * seconds_now());
}

cl_event event_new(cl_context context, cl_command_queue queue, cl_command_type type)
{
    cl_event event = object_new(sizeof *event, EVENT, context, destroy);
    event->queue = object_hold(queue);
    event->type = type;
    event->status = queue ? CL_QUEUED : CL_SUBMITTED;
    event_stamp(event, QUEUED_NS);
    return event;
}

static void set_status(cl_event event, cl_int status)
{
    if (event->queue && status <= CL_COMPLETE && event->status > CL_COMPLETE)
        buffers_settle();
    event->status = MIN(event->status, status);
    for (struct callback **at = &event->callbacks; *at;) {
        struct callback *callback = *at;
        if (event->status > callback->status) {
            at = &callback->next;
            continue;
        }
        *at = callback->next;
        callback->status = MIN(event->status, 0) ? event->status : callback->status;
        callback_put_off(callback);
    }
    if (event->status <= CL_COMPLETE)
        icd_announce();
}

/* Each unit has a clock of its own, so its times count from when it got the command. */
static void take_times(cl_event event)
{
    static const cl_profiling_info names[EVENT_TIMES] = { CL_PROFILING_COMMAND_QUEUED,
                                                          CL_PROFILING_COMMAND_SUBMIT,
                                                          CL_PROFILING_COMMAND_START,
                                                          CL_PROFILING_COMMAND_END };
    cl_ulong real[EVENT_TIMES] = { 0 }, given_ns = event->times[START_NS];
    for (int i = 0; i < EVENT_TIMES; i++)
        REAL(event->real)
            ->clGetEventProfilingInfo(event->real, names[i], sizeof *real, &real[i], NULL);
    for (int i = START_NS; i < EVENT_TIMES; i++)
        event->times[i] = MAX(given_ns + MAX(real[i], real[0]) - real[0], event->times[i - 1]);
}

static void follow(cl_event event)
{
    cl_int status = CL_OUT_OF_RESOURCES;
    if (!event->real)
        return;
    REAL(event->real)
        ->clGetEventInfo(event->real, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                         NULL);
    if (status == CL_COMPLETE && is_profiled(event))
        take_times(event);
    if (status <= CL_COMPLETE) {
        REAL(event->real)->clReleaseEvent(event->real);
        event->real = NULL;
    }
    set_status(event, status);
}

cl_int event_await(cl_event event)
{
    object_hold(event);
    while (event->status > CL_COMPLETE) {
        cl_event real = event->real;
        if (!real) {
            icd_wait();
            continue;
        }
        REAL(real)->clRetainEvent(real);
        icd_unlock();
        REAL(real)->clWaitForEvents(1, &real);
        REAL(real)->clReleaseEvent(real);
        icd_lock();
        follow(event);
    }
    cl_int status = event->status;
    object_drop(event);
    return status;
}

/* A driver's own thread must not run callbacks: one that called the platform could find it waiting
 * for that driver. */
static void *watch(void *unused)
{
    for (icd_enter();;) {
        cl_event event = watched;
        if (!event) {
            icd_wait();
            continue;
        }
        watched = event->next_watched;
        watched_end = watched ? watched_end : &watched;
        event_await(event);
        object_drop(event);
    }
    return unused;
}

static void watch_if_needed(cl_event event)
{
    static bool started;
    if (!event->real || !event->callbacks || event->watched)
        return;
    event->watched = true;
    *watched_end = object_hold(event);
    watched_end = &event->next_watched;
    icd_announce();
    if (started)
        return;
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    started = pthread_create(&thread, NULL, watch, NULL) == 0 && pthread_detach(thread) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

cl_event *event_hand_over(cl_event event)
{
    event_stamp(event, START_NS);
    return event ? &event->real : NULL;
}

void event_begin(cl_event event, cl_int status)
{
    if (event->real) /* the program may poll it, or wait in a callback, without a flush */
        REAL(busy_queue)->clFlush(busy_queue);
    else
        event_stamp(event, END_NS);
    set_status(event, event->real ? CL_SUBMITTED : status);
    watch_if_needed(event);
}

bool event_is_under_way(cl_event event)
{
    return event->real || event->status <= CL_COMPLETE;
}

cl_event clCreateUserEvent(cl_context context, cl_int *status)
{
    LOCKED;
    if (!object_is(context, CONTEXT))
        return created(NULL, CL_INVALID_CONTEXT, status);
    return created(event_new(context, NULL, CL_COMMAND_USER), CL_SUCCESS, status);
}

cl_int clSetUserEventStatus(cl_event event, cl_int status)
{
    LOCKED;
    if (!object_is(event, EVENT) || event->queue)
        return CL_INVALID_EVENT;
    if (status > CL_COMPLETE)
        return CL_INVALID_VALUE;
    if (event->status <= CL_COMPLETE)
        return CL_INVALID_OPERATION;
    set_status(event, status);
    commands_resume();
    return CL_SUCCESS;
}

cl_int clRetainEvent(cl_event event)
{
    return object_retain(event, EVENT, CL_INVALID_EVENT);
}

cl_int clReleaseEvent(cl_event event)
{
    return object_release(event, EVENT, CL_INVALID_EVENT);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    LOCKED;
    if (count == 0 || !events)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        if (!object_is(events[i], EVENT))
            return CL_INVALID_EVENT;
        if (events[i]->head.context != events[0]->head.context)
            return CL_INVALID_CONTEXT;
    }
    bool failed = false;
    for (cl_uint i = 0; i < count; i++)
        failed |= event_await(events[i]) < 0;
    return failed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS;
}

cl_int clSetEventCallback(cl_event event, cl_int status, void (*notify)(cl_event, cl_int, void *),
                          void *data)
{
    LOCKED;
    if (!object_is(event, EVENT))
        return CL_INVALID_EVENT;
    if (!notify || status < CL_COMPLETE || status > CL_SUBMITTED)
        return CL_INVALID_VALUE;
    struct callback *callback = must_allocate(sizeof *callback);
    *callback = (struct callback){ .next = event->callbacks,
                                   .on_event = notify,
                                   .object = event,
                                   .data = data,
                                   .status = status };
    event->callbacks = callback;
    set_status(event, event->status);
    watch_if_needed(event);
    return CL_SUCCESS;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t capacity, void *value,
                      size_t *bytes)
{
    LOCKED;
    struct question question = { capacity, value, bytes };
    if (!object_is(event, EVENT))
        return CL_INVALID_EVENT;
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
        return ANSWER(question, cl_command_queue, event->queue);
    case CL_EVENT_CONTEXT:
        return ANSWER(question, cl_context, event->head.context);
    case CL_EVENT_COMMAND_TYPE:
        return ANSWER(question, cl_command_type, event->type);
    case CL_EVENT_REFERENCE_COUNT:
        return ANSWER(question, cl_uint, event->head.references);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        follow(event);
        return ANSWER(question, cl_int, event->status);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t capacity, void *value,
                               size_t *bytes)
{
    LOCKED;
    if (!object_is(event, EVENT))
        return CL_INVALID_EVENT;
    follow(event);
    if (!is_profiled(event) || event->status != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    if (name < CL_PROFILING_COMMAND_QUEUED || name > CL_PROFILING_COMMAND_END)
        return CL_INVALID_VALUE;
    return ANSWER(((struct question){ capacity, value, bytes }), cl_ulong,
                  event->times[name - CL_PROFILING_COMMAND_QUEUED]);
}
