/* Buffers and sub-buffers. Each family has one block of the runtime's. */
#include "icd/icd.h"

#include <stdlib.h>

static const cl_mem_flags KERNEL_FLAGS = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
static const cl_mem_flags HOST_FLAGS =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
static const cl_mem_flags POINTER_FLAGS =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

static cl_mem away;

static bool flags_are_sound(cl_mem_flags flags)
{
    return !(flags & ~(KERNEL_FLAGS | HOST_FLAGS | POINTER_FLAGS)) &&
           __builtin_popcountll(flags & KERNEL_FLAGS) <= 1 &&
           __builtin_popcountll(flags & HOST_FLAGS) <= 1 &&
           (!(flags & CL_MEM_USE_HOST_PTR) || (flags & POINTER_FLAGS) == CL_MEM_USE_HOST_PTR);
}

static void destroy(void *object)
{
    cl_mem buffer = object;
    bool told = buffer->destructors;
    for (struct callback *next; buffer->destructors; buffer->destructors = next) {
        next = buffer->destructors->next;
        callback_put_off(buffer->destructors);
    }
    if (told) { /* the program may free its memory then */
        hm_rt_guest_finish();
        return;
    }
    for (struct mapping *next; buffer->mappings; buffer->mappings = next) {
        next = buffer->mappings->next;
        buffer_whole(buffer)->direct_mappings -= !buffer->mappings->owned;
        mapping_free(buffer->mappings);
    }
    if (buffer->in_place)
        REAL(buffer->in_place)->clReleaseMemObject(buffer->in_place);
    if (buffer->parent)
        object_drop(buffer->parent);
    else
        hm_rt_guest_release(buffer->block);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void *pointer,
                      cl_int *status)
{
    LOCKED;
    if (!object_is(context, CONTEXT))
        return created(NULL, CL_INVALID_CONTEXT, status);
    if (!flags_are_sound(flags))
        return created(NULL, CL_INVALID_VALUE, status);
    if (bytes == 0 || bytes > limits()->buffer_bytes)
        return created(NULL, CL_INVALID_BUFFER_SIZE, status);
    if (!pointer != !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
        return created(NULL, CL_INVALID_HOST_PTR, status);
    struct block *block = hm_rt_guest_allocate(bytes, flags & CL_MEM_USE_HOST_PTR ? pointer : NULL);
    if (!block)
        return created(NULL, CL_MEM_OBJECT_ALLOCATION_FAILURE, status);
    cl_mem buffer = object_new(sizeof *buffer, BUFFER, context, destroy);
    buffer->flags = flags ? flags : CL_MEM_READ_WRITE;
    buffer->bytes = bytes;
    buffer->block = block;
    if (pointer && !block->borrowed)
        memcpy(block->start, pointer, bytes);
    return created(buffer, CL_SUCCESS, status);
}

/* A sub-buffer may allow less than its parent, and inherits what it does not say. */
static bool inherit(cl_mem_flags parent, cl_mem_flags *flags)
{
    cl_mem_flags kernel = *flags & KERNEL_FLAGS, host = *flags & HOST_FLAGS;
    bool sound =
        flags_are_sound(*flags) && !(*flags & POINTER_FLAGS) &&
        (!kernel || !(parent & (CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)) || (kernel & parent)) &&
        (!host || !(parent & HOST_FLAGS) || (host & (parent | CL_MEM_HOST_NO_ACCESS)));
    *flags |= parent & (POINTER_FLAGS | (kernel ? 0 : KERNEL_FLAGS) | (host ? 0 : HOST_FLAGS));
    return sound;
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *info, cl_int *status)
{
    LOCKED;
    const cl_buffer_region *region = info;
    if (!object_is(parent, BUFFER) || parent->parent)
        return created(NULL, CL_INVALID_MEM_OBJECT, status);
    if (!inherit(parent->flags, &flags) || type != CL_BUFFER_CREATE_TYPE_REGION || !region ||
        region->origin > parent->bytes || region->size > parent->bytes - region->origin)
        return created(NULL, CL_INVALID_VALUE, status);
    if (region->size == 0)
        return created(NULL, CL_INVALID_BUFFER_SIZE, status);
    if (region->origin % MAX(limits()->alignment_bits / 8, 1) != 0)
        return created(NULL, CL_MISALIGNED_SUB_BUFFER_OFFSET, status);
    cl_mem buffer = object_new(sizeof *buffer, BUFFER, parent->head.context, destroy);
    buffer->flags = flags;
    buffer->parent = object_hold(parent);
    buffer->origin = region->origin;
    buffer->bytes = region->size;
    buffer->block = parent->block;
    parent->has_parts = true;
    return created(buffer, CL_SUCCESS, status);
}

cl_int clRetainMemObject(cl_mem buffer)
{
    return object_retain(buffer, BUFFER, CL_INVALID_MEM_OBJECT);
}

cl_int clReleaseMemObject(cl_mem buffer)
{
    return object_release(buffer, BUFFER, CL_INVALID_MEM_OBJECT);
}

cl_int clSetMemObjectDestructorCallback(cl_mem buffer, void (*notify)(cl_mem, void *), void *data)
{
    LOCKED;
    if (!object_is(buffer, BUFFER))
        return CL_INVALID_MEM_OBJECT;
    if (!notify)
        return CL_INVALID_VALUE;
    struct callback *callback = must_allocate(sizeof *callback);
    *callback = (struct callback){
        .next = buffer->destructors, .on_buffer = notify, .object = buffer, .data = data
    };
    buffer->destructors = callback;
    return CL_SUCCESS;
}

cl_int clGetMemObjectInfo(cl_mem buffer, cl_mem_info name, size_t capacity, void *value,
                          size_t *bytes)
{
    LOCKED;
    struct question question = { capacity, value, bytes };
    cl_uint mapped = 0;
    if (!object_is(buffer, BUFFER))
        return CL_INVALID_MEM_OBJECT;
    switch (name) {
    case CL_MEM_TYPE:
        return ANSWER(question, cl_mem_object_type, CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS:
        return ANSWER(question, cl_mem_flags, buffer->flags);
    case CL_MEM_SIZE:
        return ANSWER(question, size_t, buffer->bytes);
    case CL_MEM_HOST_PTR:
        return ANSWER(question, void *,
                      buffer->block->borrowed ? buffer->block->start + buffer->origin : NULL);
    case CL_MEM_MAP_COUNT:
        for (const struct mapping *mapping = buffer->mappings; mapping; mapping = mapping->next)
            mapped++;
        return ANSWER(question, cl_uint, mapped);
    case CL_MEM_REFERENCE_COUNT:
        return ANSWER(question, cl_uint, buffer->head.references);
    case CL_MEM_CONTEXT:
        return ANSWER(question, cl_context, buffer->head.context);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return ANSWER(question, cl_mem, buffer->parent);
    case CL_MEM_OFFSET:
        return ANSWER(question, size_t, buffer->origin);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int buffer_check(cl_mem buffer, const struct order *order, size_t offset, size_t bytes)
{
    if (!object_is(buffer, BUFFER))
        return CL_INVALID_MEM_OBJECT;
    if (buffer->head.context != order->queue->head.context)
        return CL_INVALID_CONTEXT;
    return offset <= buffer->bytes && bytes <= buffer->bytes - offset ? CL_SUCCESS
                                                                      : CL_INVALID_VALUE;
}

bool buffer_allows(cl_mem buffer, bool reads, bool writes)
{
    return !(buffer->flags & (CL_MEM_HOST_NO_ACCESS | (reads ? CL_MEM_HOST_WRITE_ONLY : 0) |
                              (writes ? CL_MEM_HOST_READ_ONLY : 0)));
}

char *buffer_touch(cl_mem buffer, size_t offset, size_t bytes, enum guest_access access)
{
    size_t start = buffer->origin + offset;
    hm_rt_guest_touch(buffer->block, start, start + bytes, access);
    return buffer->block->start + start;
}

int launch_add(struct guest_launch *launch, cl_mem buffer, size_t start, size_t end, bool writes)
{
    struct guest_use use = { buffer->block, buffer->origin + start, buffer->origin + end, writes };
    int at = 0;
    launch->wants_host |= buffer_whole(buffer)->direct_mappings > 0;
    for (; at < launch->use_count; at++)
        if (launch->uses[at].block == use.block && launch->uses[at].start == use.start &&
            launch->uses[at].end == use.end) {
            launch->uses[at].writes |= writes;
            return at;
        }
    if (at == HM_RT_MAX_ROOTS)
        return -1;
    launch->uses[launch->use_count++] = use;
    return at;
}

/* OpenCL lets a driver work in a copy of the host's memory. Those for cpus do not, unless the
 * memory is badly aligned, but each case is tried. */
static bool works_in_place(const struct opencl_handles *unit, bool aligned)
{
    static _Alignas(PAGE_BYTES) volatile char pages[2 * PAGE_BYTES];
    static bool tried[2], works[2];
    if (tried[aligned])
        return works[aligned];
    const cl_icd_dispatch *cl = REAL(unit->context);
    volatile char *data = pages + (aligned ? 0 : sizeof(int));
    cl_mem probe =
        cl->clCreateBuffer(unit->context, CL_MEM_USE_HOST_PTR, PAGE_BYTES, (void *)data, NULL);
    tried[aligned] = true;
    works[aligned] = probe;
    for (char round = 1; works[aligned] && round <= 2; round++) {
        data[0] = round;
        works[aligned] =
            !cl->clEnqueueCopyBuffer(unit->queue, probe, probe, 0, 1, 1, 0, NULL, NULL) &&
            !cl->clFinish(unit->queue) && data[1] == round;
    }
    if (probe)
        cl->clReleaseMemObject(probe);
    return works[aligned];
}

cl_mem buffer_real(cl_mem buffer, int unit, struct buffer *const *buffers, int use)
{
    cl_mem whole = buffer_whole(buffer);
    const struct opencl_handles *handles = unit_handles(unit);
    char *start = whole->block->start;
    if (buffers && whole->block->borrowed && !whole->away && (cpu_requested || limits()->is_cpu)) {
        whole->away = true;
        whole->next_away = away;
        away = object_hold(whole);
    }
    if (!buffers && !whole->in_place && works_in_place(handles, (uintptr_t)start % PAGE_BYTES == 0))
        whole->in_place =
            REAL(handles->context)
                ->clCreateBuffer(handles->context, CL_MEM_USE_HOST_PTR, whole->bytes, start, NULL);
    return buffers ? (cl_mem)buffers[use] : whole->in_place;
}

void buffers_settle(void)
{
    while (away) {
        cl_mem buffer = away;
        away = buffer->next_away;
        buffer->away = false;
        buffer_touch(buffer, 0, buffer->bytes, GUEST_WRITES);
        object_drop(buffer);
    }
}
