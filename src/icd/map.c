/* Mapping buffers. A mapping is the block itself; or a copy, if there is the choice and a kernel
 * may meanwhile write to another sub-buffer on the same page. */
#include "icd/icd.h"

#include <stdlib.h>

static const cl_map_flags WRITING = CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION;

struct visit {
    cl_mem buffer;
    struct mapping mapping;
    bool *frees; /* for an unmap: whether its caller frees the memory */
};

void mapping_free(struct mapping *mapping)
{
    if (mapping->owned)
        free(mapping->pointer);
    free(mapping);
}

static bool is_direct(const struct visit *visit)
{
    return !visit->mapping.owned;
}

static void map(void *details)
{
    const struct visit *visit = details;
    const struct mapping *mapping = &visit->mapping;
    bool discards = mapping->flags == CL_MAP_WRITE_INVALIDATE_REGION;
    enum guest_access access = discards                                         ? GUEST_OVERWRITES
                               : is_direct(visit) && (mapping->flags & WRITING) ? GUEST_WRITES
                                                                                : GUEST_READS;
    const char *data = buffer_touch(visit->buffer, mapping->offset, mapping->bytes, access);
    if (!is_direct(visit) && !discards)
        memcpy(mapping->pointer, data, mapping->bytes);
}

/* A device may have taken a copy of a direct mapping meanwhile, so that is touched again. */
static void unmap(void *details)
{
    const struct visit *visit = details;
    const struct mapping *mapping = &visit->mapping;
    if (!(mapping->flags & WRITING))
        return;
    char *data = buffer_touch(visit->buffer, mapping->offset, mapping->bytes,
                              is_direct(visit) ? GUEST_WRITES : GUEST_OVERWRITES);
    if (!is_direct(visit))
        memcpy(data, mapping->pointer, mapping->bytes);
}

static void keep(void *details)
{
    object_hold(((struct visit *)details)->buffer);
}

static void drop(void *details)
{
    object_drop(((struct visit *)details)->buffer);
}

/* The copy that waits takes the memory over. */
static void keep_unmap(void *details)
{
    struct visit *visit = details;
    keep(visit);
    *visit->frees = false;
}

static void drop_unmap(void *details)
{
    const struct visit *visit = details;
    if (visit->mapping.owned)
        free(visit->mapping.pointer);
    drop(details);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t bytes, cl_uint count,
                         const cl_event *waits, cl_event *event, cl_int *status_out)
{
    LOCKED;
    static const struct task task = {
        .on_host = map, .keep = keep, .drop = drop, .bytes = sizeof(struct visit)
    };
    struct order order = { queue, CL_COMMAND_MAP_BUFFER, blocking, count, waits, event };
    cl_int status = order_check(&order);
    status = status ? status : buffer_check(buffer, &order, offset, bytes);
    if (status != CL_SUCCESS)
        return created(NULL, status, status_out);
    if (bytes == 0 || flags > CL_MAP_WRITE_INVALIDATE_REGION)
        return created(NULL, CL_INVALID_VALUE, status_out);
    if (!buffer_allows(buffer, flags & CL_MAP_READ, flags & WRITING))
        return created(NULL, CL_INVALID_OPERATION, status_out);

    struct mapping *mapping = must_allocate(sizeof *mapping);
    *mapping = (struct mapping){ .offset = offset,
                                 .bytes = bytes,
                                 .flags = flags ? flags : CL_MAP_READ | CL_MAP_WRITE,
                                 .owned = !buffer->block->borrowed &&
                                          (buffer->parent || buffer->has_parts) };
    mapping->pointer = mapping->owned ? aligned_alloc(PAGE_BYTES, round_up(bytes, PAGE_BYTES))
                                      : buffer->block->start + buffer->origin + offset;
    status =
        mapping->pointer
            ? order_submit(&order, &task, &(struct visit){ .buffer = buffer, .mapping = *mapping })
            : CL_MAP_FAILURE;
    if (status != CL_SUCCESS) {
        mapping_free(mapping);
        return created(NULL, status, status_out);
    }
    mapping->next = buffer->mappings;
    buffer->mappings = mapping;
    buffer_whole(buffer)->direct_mappings += !mapping->owned;
    return created(mapping->pointer, CL_SUCCESS, status_out);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *pointer, cl_uint count,
                               const cl_event *waits, cl_event *event)
{
    LOCKED;
    static const struct task task = {
        .on_host = unmap, .keep = keep_unmap, .drop = drop_unmap, .bytes = sizeof(struct visit)
    };
    struct order order = { queue, CL_COMMAND_UNMAP_MEM_OBJECT, false, count, waits, event };
    cl_int status = order_check(&order);
    status = status ? status : buffer_check(buffer, &order, 0, 0);
    if (status != CL_SUCCESS)
        return status;
    struct mapping **at = &buffer->mappings;
    while (*at && (*at)->pointer != pointer)
        at = &(*at)->next;
    struct mapping *mapping = *at;
    if (!mapping)
        return CL_INVALID_VALUE;
    *at = mapping->next;
    buffer_whole(buffer)->direct_mappings -= !mapping->owned;
    status = order_submit(&order, &task, &(struct visit){ buffer, *mapping, &mapping->owned });
    mapping_free(mapping);
    return status;
}
