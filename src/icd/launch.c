/* Launching a kernel wherever the runtime places it. */
#include "icd/icd.h"

#include <stdlib.h>

/* CL_DEVICE_MAX_PARAMETER_SIZE allows more, but not that many buffers. */
enum { MOST_PARAMETERS = 4096 };

struct ndrange {
    cl_kernel kernel;
    struct setting *settings;
    cl_uint axes;
    size_t offset[3], items[3], group[3]; /* `group` is zeros if the driver is to choose */
};

struct attempt {
    const struct ndrange *range;
    struct guest_launch *launch;
    signed char uses[MOST_PARAMETERS]; /* of each parameter that has a buffer */
    cl_event event;
    cl_int status;
};

static size_t group_size(const struct ndrange *range)
{
    size_t size = 1;
    for (cl_uint axis = 0; axis < range->axes; axis++)
        size *= range->group[axis];
    return size;
}

static bool may_write(const struct ndrange *range, cl_uint index)
{
    const struct parameter *parameter = &range->kernel->parameters[index];
    cl_mem buffer = range->settings[index].buffer;
    return buffer && !(buffer->flags & CL_MEM_READ_ONLY) &&
           parameter->space != CL_KERNEL_ARG_ADDRESS_CONSTANT &&
           (!parameter->is_const || range->kernel->program->drops_const);
}

/* A source may differ between units, so this one may be the first to drop a `const`. */
static bool build(void *context, int unit, struct error *error)
{
    const struct attempt *attempt = context;
    cl_kernel kernel = attempt->range->kernel;
    if (!kernel_reach(kernel, unit, error))
        return false;
    for (cl_uint i = 0; i < kernel->count; i++)
        if (may_write(attempt->range, i))
            attempt->launch->uses[attempt->uses[i]].writes = true;
    return true;
}

/* Sets `part` if the argument is a sub-buffer, which the caller releases once it is enqueued. */
static cl_int set_buffer(cl_kernel real, cl_uint index, cl_mem buffer, cl_mem whole, cl_mem *part)
{
    cl_int status = buffer && !whole ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_SUCCESS;
    if (whole && buffer->origin > 0)
        whole = *part = REAL(whole)->clCreateSubBuffer(
            whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
            &(cl_buffer_region){ buffer->origin, buffer->bytes }, &status);
    return status ? status
                  : REAL(real)->clSetKernelArg(real, index, sizeof(cl_mem), (const void *)&whole);
}

static bool enqueue(void *context, int unit, struct buffer *const *buffers, struct error *error)
{
    struct attempt *attempt = context;
    const struct ndrange *range = attempt->range;
    struct version *version = &range->kernel->versions[unit];
    cl_command_queue queue = unit_handles(unit)->queue;
    cl_mem parts[HM_RT_MAX_ROOTS];
    uint64_t made = 0;
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < range->kernel->count && status == CL_SUCCESS; i++) {
        const struct setting *setting = &range->settings[i];
        int use = setting->buffer ? attempt->uses[i] : 0;
        if (setting->buffer && (made >> use & 1)) {
            status = REAL(queue)->clSetKernelArg(version->real, i, sizeof(cl_mem),
                                                 (const void *)&parts[use]);
        } else if (takes_buffer(&range->kernel->parameters[i])) {
            cl_mem part = NULL;
            status = set_buffer(
                version->real, i, setting->buffer,
                setting->buffer ? buffer_real(setting->buffer, unit, buffers, use) : NULL, &part);
            if (part) {
                parts[use] = part;
                made |= (uint64_t)1 << use;
            }
        } else if (version->stamps[i] != setting->stamp) {
            status = REAL(queue)->clSetKernelArg(version->real, i, setting->bytes, setting->value);
            version->stamps[i] = status == CL_SUCCESS ? setting->stamp : 0;
        }
    }
    if (status == CL_SUCCESS)
        status = REAL(queue)->clEnqueueNDRangeKernel(
            queue, version->real, range->axes, range->offset, range->items,
            range->group[0] ? range->group : NULL, 0, NULL, event_hand_over(attempt->event));
    for (; made; made &= made - 1)
        REAL(queue)->clReleaseMemObject(parts[__builtin_ctzll(made)]);
    busy_queue = status == CL_SUCCESS ? queue : busy_queue;
    if (buffers || status == CL_SUCCESS) /* else its own memory may yet do */
        version->refused_group = status == CL_SUCCESS ? 0 : group_size(range) + 1;
    attempt->status = attempt->status ? attempt->status : status;
    return status == CL_SUCCESS || fail(error, "a device refused it, with error %d", status);
}

/* A unit that has refused such a launch gets it again only if no other is left. */
static void find_units(const struct ndrange *range, struct guest_launch *launch)
{
    cl_kernel kernel = range->kernel;
    copies refusing = 0;
    launch->possible = launch->built = 0;
    each_unit(unit)
    {
        const struct version *version = &kernel->versions[unit];
        launch->possible |= copies_only(unit) & ~(kernel->program->failed | kernel->lacking);
        launch->built |= version->real ? copies_only(unit) : 0;
        refusing |= version->refused_group == group_size(range) + 1 ? copies_only(unit) : 0;
    }
    if (launch->possible & ~refusing)
        launch->possible &= ~refusing;
    if (!launch->built || launch->built == launch->possible)
        return;
    struct error ignored; /* a kernel costs nothing to make where its program has been built */
    each_unit(unit) if (kernel->program->real[unit] && copies_has(launch->possible, unit) &&
                        kernel_reach(kernel, unit, &ignored)) launch->built |= copies_only(unit);
}

/* The two large structures are filled as far as they are used, since this is done for
 * each launch. */
static cl_int run(void *details, cl_event event)
{
    const struct ndrange *range = details;
    cl_kernel kernel = range->kernel;
    struct attempt attempt;
    struct guest_launch launch;
    attempt.range = range;
    attempt.launch = &launch;
    attempt.event = event;
    attempt.status = CL_SUCCESS;
    launch.loop = kernel->loop;
    launch.build = build;
    launch.enqueue = enqueue;
    launch.context = &attempt;
    launch.use_count = 0;
    launch.wants_host = false;
    launch.items = 1;
    for (cl_uint axis = 0; axis < range->axes; axis++)
        launch.items *= (double)range->items[axis];
    for (cl_uint i = 0; i < kernel->count; i++) {
        cl_mem buffer = range->settings[i].buffer;
        int use = buffer ? launch_add(&launch, buffer, 0, buffer->bytes, may_write(range, i)) : 0;
        if (use < 0)
            return CL_OUT_OF_RESOURCES;
        attempt.uses[i] = (signed char)use;
    }
    find_units(range, &launch);
    return hm_rt_guest_launch(&launch) ? CL_SUCCESS
           : attempt.status            ? attempt.status
                                       : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

static void keep(void *details)
{
    struct ndrange *range = details;
    const struct setting *now = range->settings;
    object_hold(range->kernel);
    range->settings = must_allocate((range->kernel->count + 1) * sizeof *now);
    for (cl_uint i = 0; i < range->kernel->count; i++) {
        range->settings[i] = now[i];
        object_hold(now[i].buffer);
        if (now[i].value)
            range->settings[i].value =
                memcpy(must_allocate(now[i].bytes), now[i].value, now[i].bytes);
    }
}

static void drop(void *details)
{
    const struct ndrange *range = details;
    for (cl_uint i = 0; i < range->kernel->count; i++)
        object_drop(range->settings[i].buffer);
    settings_free(range->settings, range->kernel->count);
    object_drop(range->kernel);
}

static cl_int check_kernel(cl_kernel kernel, const struct order *order)
{
    if (!object_is(kernel, KERNEL))
        return CL_INVALID_KERNEL;
    if (kernel->head.context != order->queue->head.context)
        return CL_INVALID_CONTEXT;
    for (cl_uint i = 0; i < kernel->count; i++)
        if (!kernel->settings[i].stamp ||
            (kernel->settings[i].buffer && !object_is(kernel->settings[i].buffer, BUFFER)))
            return CL_INVALID_KERNEL_ARGS;
    return kernel->count > MOST_PARAMETERS ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

static cl_int read_range(const size_t *offset, const size_t *items, const size_t *group,
                         struct ndrange *range)
{
    if (range->axes < 1 || range->axes > 3)
        return CL_INVALID_WORK_DIMENSION;
    for (cl_uint axis = 0; axis < range->axes; axis++) {
        if (!items)
            return CL_INVALID_GLOBAL_WORK_SIZE;
        range->items[axis] = items[axis];
        range->offset[axis] = offset ? offset[axis] : 0;
        range->group[axis] = group ? group[axis] : 0;
        if (range->offset[axis] > SIZE_MAX - items[axis])
            return CL_INVALID_GLOBAL_OFFSET;
        if (range->group[axis] > limits()->group_sides[axis])
            return CL_INVALID_WORK_ITEM_SIZE;
        if (group && (group[axis] == 0 || items[axis] % group[axis] != 0))
            return CL_INVALID_WORK_GROUP_SIZE;
    }
    return group_size(range) > limits()->group ? CL_INVALID_WORK_GROUP_SIZE : CL_SUCCESS;
}

static cl_int enqueue_range(struct order order, cl_kernel kernel, cl_uint axes,
                            const size_t *offset, const size_t *items, const size_t *group)
{
    LOCKED;
    static const struct task task = {
        .on_unit = run, .keep = keep, .drop = drop, .bytes = sizeof(struct ndrange)
    };
    struct ndrange range = { .kernel = kernel, .axes = axes };
    cl_int status = order_check(&order);
    status = status ? status : check_kernel(kernel, &order);
    status = status ? status : read_range(offset, items, group, &range);
    if (status != CL_SUCCESS)
        return status;
    /* No items are an error in OpenCL 1.2, but not in the versions that drivers have. */
    for (cl_uint axis = 0; axis < axes; axis++)
        if (items[axis] == 0)
            return order_submit_empty(&order);
    range.settings = kernel->settings;
    return order_submit(&order, &task, &range);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                              const size_t *offset, const size_t *items, const size_t *group,
                              cl_uint count, const cl_event *waits, cl_event *event)
{
    return enqueue_range(
        (struct order){ queue, CL_COMMAND_NDRANGE_KERNEL, false, count, waits, event }, kernel,
        axes, offset, items, group);
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event *waits,
                     cl_event *event)
{
    const size_t one = 1;
    return enqueue_range((struct order){ queue, CL_COMMAND_TASK, false, count, waits, event },
                         kernel, 1, NULL, &one, &one);
}
