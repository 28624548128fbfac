/* Copying and filling buffers. The unit that ran the last launch does it, so the data
 * stays there. */
#include "icd/icd.h"

enum { MOST_PATTERN_BYTES = 128 };

struct copy {
    cl_mem from, to; /* a fill has no `from` */
    struct box source, target;
    size_t region[3];
    char pattern[MOST_PATTERN_BYTES];
    size_t pattern_bytes;
};

struct attempt {
    const struct copy *copy;
    int from_use, to_use;
    cl_event event;
    cl_int status;
};

static bool is_one_row(const struct copy *c)
{
    return c->region[1] == 1 && c->region[2] == 1;
}

/* As drivers check each coordinate against the pitches. */
static void locate(cl_mem buffer, struct box box, size_t origin[3])
{
    size_t start = buffer->origin + box.start;
    origin[0] = start % box.slice_bytes % box.row_bytes;
    origin[1] = start % box.slice_bytes / box.row_bytes;
    origin[2] = start / box.slice_bytes;
}

static bool enqueue(void *context, int unit, struct buffer *const *buffers, struct error *error)
{
    struct attempt *attempt = context;
    const struct copy *c = attempt->copy;
    cl_command_queue queue = unit_handles(unit)->queue;
    cl_mem to = buffer_real(c->to, unit, buffers, attempt->to_use);
    cl_mem from = c->from ? buffer_real(c->from, unit, buffers, attempt->from_use) : NULL;
    size_t source[3], target[3], to_offset = c->to->origin + c->target.start;
    cl_event *real = event_hand_over(attempt->event);
    if (!c->from) {
        attempt->status = REAL(queue)->clEnqueueFillBuffer(queue, to, c->pattern, c->pattern_bytes,
                                                           to_offset, c->region[0], 0, NULL, real);
    } else if (is_one_row(c)) {
        attempt->status =
            REAL(queue)->clEnqueueCopyBuffer(queue, from, to, c->from->origin + c->source.start,
                                             to_offset, c->region[0], 0, NULL, real);
    } else {
        locate(c->from, c->source, source);
        locate(c->to, c->target, target);
        attempt->status = REAL(queue)->clEnqueueCopyBufferRect(
            queue, from, to, source, target, c->region, c->source.row_bytes, c->source.slice_bytes,
            c->target.row_bytes, c->target.slice_bytes, 0, NULL, real);
    }
    busy_queue = attempt->status == CL_SUCCESS ? queue : busy_queue;
    return attempt->status == CL_SUCCESS || fail(error, "error %d", attempt->status);
}

static cl_int run(void *details, cl_event event)
{
    const struct copy *c = details;
    struct attempt attempt = { .copy = c,
                               .event = event,
                               .status = CL_MEM_OBJECT_ALLOCATION_FAILURE };
    struct guest_launch launch = { .enqueue = enqueue, .context = &attempt };
    each_unit(unit) launch.possible = launch.built |= copies_only(unit);
    attempt.to_use = launch_add(&launch, c->to, c->target.start, c->target.end, true);
    if (c->from)
        attempt.from_use = launch_add(&launch, c->from, c->source.start, c->source.end, false);
    return hm_rt_guest_launch(&launch) ? CL_SUCCESS : attempt.status;
}

static void run_on_host(void *details)
{
    const struct copy *c = details;
    const struct box *source = &c->source, *target = &c->target;
    const char *from =
        buffer_touch(c->from, source->start, source->end - source->start, GUEST_READS);
    char *to = buffer_touch(c->to, target->start, target->end - target->start, GUEST_WRITES);
    box_copy(to, target, from, source, c->region);
}

static void keep(void *details)
{
    const struct copy *c = details;
    object_hold(c->from);
    object_hold(c->to);
}

static void drop(void *details)
{
    const struct copy *c = details;
    object_drop(c->from);
    object_drop(c->to);
}

static const struct task task = {
    .on_unit = run, .keep = keep, .drop = drop, .bytes = sizeof(struct copy)
};
static const struct task host_task = {
    .on_host = run_on_host, .keep = keep, .drop = drop, .bytes = sizeof(struct copy)
};

static bool overlaps(const struct copy *c)
{
    struct box source = c->source, target = c->target;
    source.start += c->from->origin;
    target.start += c->to->origin;
    return c->from->block == c->to->block && boxes_meet(&source, &target, c->region);
}

/* Two parts of a buffer are one real buffer, within which a driver copies only at equal pitches. */
static bool needs_host(const struct copy *c)
{
    return c->from->block == c->to->block && !is_one_row(c) &&
           (c->source.row_bytes != c->target.row_bytes ||
            c->source.slice_bytes != c->target.slice_bytes);
}

static cl_int enqueue_copy(struct order order, cl_mem from, cl_mem to,
                           const size_t *const origins[2], const size_t *region,
                           const size_t pitches[4])
{
    LOCKED;
    struct copy c = { .from = from, .to = to };
    cl_int status = order_check(&order);
    status = status ? status : buffer_check(from, &order, 0, 0);
    status = status ? status : buffer_check(to, &order, 0, 0);
    status = status ? status : box_make(origins[0], region, pitches[0], pitches[1], &c.source);
    status = status ? status : box_make(origins[1], region, pitches[2], pitches[3], &c.target);
    if (status != CL_SUCCESS)
        return status;
    if (c.source.end > from->bytes || c.target.end > to->bytes ||
        (from == to && c.source.row_bytes != c.target.row_bytes &&
         c.source.slice_bytes != c.target.slice_bytes))
        return CL_INVALID_VALUE;
    if (region[0] == 0)
        return order.type == CL_COMMAND_COPY_BUFFER ? order_submit_empty(&order) : CL_INVALID_VALUE;
    memcpy(c.region, region, sizeof c.region);
    if (overlaps(&c))
        return CL_MEM_COPY_OVERLAP;
    return order_submit(&order, needs_host(&c) ? &host_task : &task, &c);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t bytes, cl_uint count, const cl_event *waits,
                           cl_event *event)
{
    const size_t source[3] = { from_offset }, target[3] = { to_offset };
    return enqueue_copy((struct order){ queue, CL_COMMAND_COPY_BUFFER, false, count, waits, event },
                        from, to, (const size_t *[]){ source, target }, (size_t[]){ bytes, 1, 1 },
                        (size_t[4]){ 0 });
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *source,
                               const size_t *target, const size_t *region, size_t from_row,
                               size_t from_slice, size_t to_row, size_t to_slice, cl_uint count,
                               const cl_event *waits, cl_event *event)
{
    return enqueue_copy(
        (struct order){ queue, CL_COMMAND_COPY_BUFFER_RECT, false, count, waits, event }, from, to,
        (const size_t *[]){ source, target }, region,
        (size_t[]){ from_row, from_slice, to_row, to_slice });
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_bytes, size_t offset, size_t bytes, cl_uint count,
                           const cl_event *waits, cl_event *event)
{
    LOCKED;
    struct order order = { queue, CL_COMMAND_FILL_BUFFER, false, count, waits, event };
    cl_int status = order_check(&order);
    status = status ? status : buffer_check(buffer, &order, offset, bytes);
    if (status != CL_SUCCESS)
        return status;
    if (!pattern || __builtin_popcountl(pattern_bytes) != 1 || pattern_bytes > MOST_PATTERN_BYTES ||
        offset % pattern_bytes != 0 || bytes % pattern_bytes != 0)
        return CL_INVALID_VALUE;
    if (bytes == 0)
        return order_submit_empty(&order);
    struct copy c = { .to = buffer,
                      .target = { .start = offset, .end = offset + bytes },
                      .region = { bytes, 1, 1 },
                      .pattern_bytes = pattern_bytes };
    memcpy(c.pattern, pattern, pattern_bytes);
    return order_submit(&order, &task, &c);
}
