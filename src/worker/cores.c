/* The back end for a worker's own cores. Each call is done when it returns, and each group of a
 * grid has one member. */
#include "base/process.h"
#include "worker/worker.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

static double marks_s[MARKS];

static struct buffer *cores_allocate(struct device *device, size_t bytes)
{
    size_t alignment = bytes >= 2 * (size_t)HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : BUFFER_ALIGNMENT;
    void *start = bytes <= device->largest_buffer_bytes
                      ? aligned_alloc(alignment, round_up(bytes, alignment))
                      : NULL;
    if (start && alignment == HUGE_PAGE_BYTES)
        madvise(start, bytes, MADV_HUGEPAGE);
    return start;
}

static void cores_release(struct device *device, struct buffer *buffer)
{
    (void)device;
    free(buffer);
}

static bool cores_upload(struct device *device, struct buffer *to, size_t offset, const void *from,
                         size_t bytes, enum copy_manner manner, struct error *error)
{
    (void)device, (void)manner, (void)error;
    memcpy((char *)to + offset, from, bytes);
    return true;
}

static bool cores_download(struct device *device, void *to, struct buffer *from, size_t offset,
                           size_t bytes, enum copy_manner manner, struct error *error)
{
    (void)device, (void)manner, (void)error;
    memcpy(to, (const char *)from + offset, bytes);
    return true;
}

static bool cores_clear(struct device *device, struct buffer *buffer, size_t offset, size_t bytes,
                        struct error *error)
{
    (void)device, (void)error;
    memset((char *)buffer + offset, 0, bytes);
    return true;
}

static struct program *cores_build_program(struct device *device, const char *source, bool fuses,
                                           int *most_members, struct error *error)
{
    (void)device;
    *most_members = 1;
    return (struct program *)cores_build(source, fuses, error);
}

static bool cores_launch(struct device *device, struct program *program, const struct grid *grid,
                         const struct argument *arguments, int count, struct error *error)
{
    (void)error;
    uint64_t slots[2 * MOST_ARGUMENTS] = { 0 }, *slot = slots;
    for (const struct argument *a = arguments; a < arguments + count; a++) {
        if (a->kind == ARGUMENT_NUMBER)
            memcpy(slot++, a->number, a->bytes);
        else
            *slot++ = (uintptr_t)a->buffer;
        if (a->kind == ARGUMENT_POINTER)
            *slot++ = (uint64_t)a->offset;
    }
    const size_t *groups = grid->groups, total = grid_group_count(grid);
#pragma omp parallel for schedule(dynamic) num_threads(device->units)
    for (size_t group = 0; group < total; group++) {
        size_t thread[] = { group % groups[0], group / groups[0] % groups[1],
                            group / groups[0] / groups[1] };
        ((kernel_entry *)program)(slots, thread, groups);
    }
    return true;
}

static bool cores_finish(struct device *device, struct error *error)
{
    (void)device, (void)error;
    return true;
}

static void cores_mark(struct device *device, enum queue_mark mark)
{
    (void)device;
    marks_s[mark] = seconds_now();
}

static double cores_marked_s(struct device *device, enum queue_mark from, enum queue_mark to)
{
    (void)device;
    return marks_s[to] - marks_s[from];
}

struct device cores_device(void)
{
    static const struct backend backend = {
        .kind = "cpu",
        .dialect = HM_RT_OPENCL,
        .allocate = cores_allocate,
        .release = cores_release,
        .upload = cores_upload,
        .download = cores_download,
        .clear = cores_clear,
        .build = cores_build_program,
        .launch = cores_launch,
        .finish = cores_finish,
        .mark = cores_mark,
        .marked_s = cores_marked_s,
    };
    struct device device = host_device();
    device.backend = &backend;
    device.largest_buffer_bytes = device.memory_bytes;
    return device;
}
