/* Contexts and command queues. All of them share the real devices' own. */
#include "icd/icd.h"

enum { MOST_PROPERTIES = 2 };

struct _cl_context {
    struct object_head head;
    cl_context_properties properties[2 * MOST_PROPERTIES + 1];
    size_t property_words; /* with the final zero; 0 if none were given */
};

static cl_int check_properties(const cl_context_properties *properties, size_t *words)
{
    bool has_platform = false, has_sync = false;
    const cl_context_properties *at = properties;
    for (; at && *at; at += 2) {
        bool *seen = *at == CL_CONTEXT_PLATFORM            ? &has_platform
                     : *at == CL_CONTEXT_INTEROP_USER_SYNC ? &has_sync
                                                           : NULL;
        if (!seen || *seen || (seen == &has_sync && at[1] != CL_TRUE && at[1] != CL_FALSE))
            return CL_INVALID_PROPERTY;
        if (seen == &has_platform && at[1] != (cl_context_properties)&the_platform)
            return CL_INVALID_PLATFORM;
        *seen = true;
    }
    *words = properties ? (size_t)(at - properties) + 1 : 0;
    return CL_SUCCESS;
}

typedef void context_callback(const char *, const void *, size_t, void *);

/* Errors reach the program through statuses alone, so its callback is never called. */
static cl_context create(const cl_context_properties *properties, cl_int devices_status,
                         context_callback *notify, const void *data, cl_int *status_out)
{
    size_t words = 0;
    cl_int status = check_properties(properties, &words);
    status = status ? status : !notify && data ? CL_INVALID_VALUE : devices_status;
    if (status != CL_SUCCESS)
        return created(NULL, status, status_out);
    cl_context context = object_new(sizeof *context, CONTEXT, NULL, NULL);
    context->property_words = words;
    for (size_t i = 0; i < words; i++)
        context->properties[i] = properties[i];
    return created(context, CL_SUCCESS, status_out);
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices, context_callback *notify, void *data,
                           cl_int *status)
{
    return create(properties, count ? check_devices(count, devices) : CL_INVALID_VALUE, notify,
                  data, status);
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                   context_callback *notify, void *data, cl_int *status)
{
    return create(properties, check_device_type(type), notify, data, status);
}

cl_int clRetainContext(cl_context context)
{
    return object_retain(context, CONTEXT, CL_INVALID_CONTEXT);
}

cl_int clReleaseContext(cl_context context)
{
    return object_release(context, CONTEXT, CL_INVALID_CONTEXT);
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t capacity, void *value,
                        size_t *bytes)
{
    LOCKED;
    struct question question = { capacity, value, bytes };
    if (!object_is(context, CONTEXT))
        return CL_INVALID_CONTEXT;
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return ANSWER(question, cl_uint, context->head.references);
    case CL_CONTEXT_NUM_DEVICES:
        return ANSWER(question, cl_uint, 1);
    case CL_CONTEXT_DEVICES:
        return ANSWER(question, cl_device_id, &the_device);
    case CL_CONTEXT_PROPERTIES:
        return answer(question, context->properties,
                      context->property_words * sizeof *context->properties);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *status)
{
    LOCKED;
    const cl_command_queue_properties known =
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
    if (!object_is(context, CONTEXT))
        return created(NULL, CL_INVALID_CONTEXT, status);
    if (device != &the_device)
        return created(NULL, CL_INVALID_DEVICE, status);
    if (properties & ~known)
        return created(NULL, CL_INVALID_VALUE, status);
    cl_command_queue queue = object_new(sizeof *queue, QUEUE, context, NULL);
    queue->properties = properties;
    return created(queue, CL_SUCCESS, status);
}

/* It is OpenCL 2.0's, but programs call it without asking for the version. */
cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *list, cl_int *status)
{
    bool given = list && list[0] == CL_QUEUE_PROPERTIES;
    if (list && list[given ? 2 : 0])
        return created(NULL, CL_INVALID_VALUE, status);
    return clCreateCommandQueue(context, device, given ? list[1] : 0, status);
}

cl_int clRetainCommandQueue(cl_command_queue queue)
{
    return object_retain(queue, QUEUE, CL_INVALID_COMMAND_QUEUE);
}

cl_int clReleaseCommandQueue(cl_command_queue queue)
{
    clFlush(queue);
    return object_release(queue, QUEUE, CL_INVALID_COMMAND_QUEUE);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t capacity,
                             void *value, size_t *bytes)
{
    LOCKED;
    struct question question = { capacity, value, bytes };
    if (!object_is(queue, QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    switch (name) {
    case CL_QUEUE_CONTEXT:
        return ANSWER(question, cl_context, queue->head.context);
    case CL_QUEUE_DEVICE:
        return ANSWER(question, cl_device_id, &the_device);
    case CL_QUEUE_REFERENCE_COUNT:
        return ANSWER(question, cl_uint, queue->head.references);
    case CL_QUEUE_PROPERTIES:
        return ANSWER(question, cl_command_queue_properties, queue->properties);
    default:
        return CL_INVALID_VALUE;
    }
}
