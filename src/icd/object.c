/* The lock, objects' lives, callbacks, and answering queries. */
#include "icd/icd.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct callback *put_off, **put_off_end = &put_off;

void icd_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void call(const struct callback *callback)
{
    if (callback->on_event)
        callback->on_event(callback->object, callback->status, callback->data);
    else if (callback->on_buffer)
        callback->on_buffer(callback->object, callback->data);
    else
        callback->on_program(callback->object, callback->data);
}

void icd_unlock(void)
{
    while (put_off) {
        struct callback *due = put_off;
        put_off = NULL;
        put_off_end = &put_off;
        pthread_mutex_unlock(&lock);
        for (const struct callback *callback = due; callback; callback = callback->next)
            call(callback);
        hm_rt_guest_enter(true); /* they may have come in and left again */
        pthread_mutex_lock(&lock);
        for (struct callback *next; due; due = next) {
            next = due->next;
            object_drop(due->object);
            free(due);
        }
    }
    pthread_mutex_unlock(&lock);
}

int icd_enter(void)
{
    hm_rt_guest_enter(true);
    icd_lock();
    return 0;
}

void icd_leave(const int *unused)
{
    (void)unused;
    icd_unlock();
    hm_rt_guest_enter(false);
}

/* A callback that is due may be what ends the wait. */
void icd_wait(void)
{
    if (put_off) {
        icd_unlock();
        icd_lock();
    } else {
        pthread_cond_wait(&changed, &lock);
    }
}

void icd_announce(void)
{
    pthread_cond_broadcast(&changed);
}

void callback_put_off(struct callback *callback)
{
    object_hold(callback->object);
    callback->next = NULL;
    *put_off_end = callback;
    put_off_end = &callback->next;
}

void *object_new(size_t bytes, enum kind kind, cl_context context, void (*destroy)(void *))
{
    struct object_head *head = must_allocate(bytes);
    *head = (struct object_head){ .dispatch = &dispatch,
                                  .kind = kind,
                                  .references = 1,
                                  .destroy = destroy,
                                  .context = object_hold(context) };
    return head;
}

bool object_is(const void *object, enum kind kind)
{
    const struct object_head *head = object;
    return head && head->dispatch == &dispatch && head->kind == kind;
}

void *object_hold(void *object)
{
    if (object)
        ((struct object_head *)object)->holds++;
    return object;
}

/* A buffer's destructors hold it again, so it ends in two steps. */
static void end_if_unused(struct object_head *head)
{
    if (head->references > 0 || head->holds > 0)
        return;
    if (head->destroy)
        head->destroy(head);
    if (head->holds > 0)
        return;
    object_drop(head->context);
    *(volatile enum kind *)&head->kind = DEAD;
    free(head);
}

void object_drop(void *object)
{
    if (!object)
        return;
    ((struct object_head *)object)->holds--;
    end_if_unused(object);
}

void object_abandon(void *object)
{
    ((struct object_head *)object)->references = 0;
    end_if_unused(object);
}

cl_int object_retain(void *object, enum kind kind, cl_int invalid)
{
    LOCKED;
    if (!object_is(object, kind))
        return invalid;
    ((struct object_head *)object)->references++;
    return CL_SUCCESS;
}

cl_int object_release(void *object, enum kind kind, cl_int invalid)
{
    LOCKED;
    struct object_head *head = object;
    if (!object_is(object, kind) || head->references == 0)
        return invalid;
    head->references--;
    end_if_unused(head);
    return CL_SUCCESS;
}

void *created(void *object, cl_int status, cl_int *status_out)
{
    if (status_out)
        *status_out = status;
    return object;
}

cl_int answer(struct question question, const void *value, size_t bytes)
{
    if (question.value && question.capacity < bytes)
        return CL_INVALID_VALUE;
    if (question.value && bytes)
        memcpy(question.value, value, bytes);
    if (question.bytes)
        *question.bytes = bytes;
    return CL_SUCCESS;
}

cl_int answer_text(struct question question, const char *text)
{
    return answer(question, text ? text : "", text ? strlen(text) + 1 : 1);
}
