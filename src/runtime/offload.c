/* Sending data, launching, and collecting what cannot stay on the device. */
#include "runtime/offload.h"

#include "runtime/mirror.h"
#include "runtime/residence.h"
#include "runtime/scalar.h"
#include "runtime/verify.h"

#include <stdlib.h>

/* Under the lock, and too large for the stacks that some programs give their threads. */
static struct argument arguments[MOST_ARGUMENTS], roots[HM_RT_MAX_ROOTS];
static struct mirror *mirrors[HM_RT_MAX_ROOTS];

/* Device memory that serves one launch after another. */
static struct space {
    struct buffer *buffer;
    size_t bytes;
} result_spaces[MOST_PLACES], scratch_spaces[MOST_PLACES];

static struct buffer *provide(struct space *space, int place, size_t bytes, struct error *error)
{
    enum { LEAST_BYTES = 256 << 10 }; /* enough for most kernels, so it is seldom replaced */
    if (space->buffer && space->bytes >= bytes)
        return space->buffer;
    if (space->buffer)
        place_release(place, space->buffer);
    space->bytes = MAX(bytes, (size_t)LEAST_BYTES);
    return space->buffer = residences_allocate(place, space->bytes, error);
}

static struct argument number(const void *value, size_t bytes)
{
    return (struct argument){ .kind = ARGUMENT_NUMBER, .number = value, .bytes = bytes };
}

static struct argument pointer(struct buffer *buffer, long offset)
{
    return (struct argument){ .kind = ARGUMENT_POINTER, .buffer = buffer, .offset = offset };
}

/* A root that reaches nothing may still be tested, so it is null only if the host's is. */
static bool send_roots(const struct hm_rt_kernel *kernel, const struct survey *survey, int place,
                       struct buffer *stand_in, double *began_s, struct error *error)
{
    for (int i = 0; i < kernel->root_count; i++) {
        const struct region *region = &survey->regions[i];
        bool exists = region->origin || (kernel->roots[i].flags & HM_RT_REACHED);
        roots[i] = pointer(exists ? stand_in : NULL, 0);
        if (!region->block)
            continue;
        roots[i] = pointer(
            residence_send(region->block, region_start(region), region_end(region), place, error),
            MARGIN_BYTES + (region->origin - region->block->start));
        if (!roots[i].buffer)
            return false;
    }
    *began_s = clock_seconds();
    if (!mirrors_send(survey->regions, kernel->root_count, place, mirrors, error))
        return false;
    for (int i = 0; i < kernel->root_count; i++)
        if (mirrors[i])
            roots[i] =
                pointer(mirrors[i]->buffer,
                        (long)mirrors[i]->offset + (survey->regions[i].origin - mirrors[i]->low));
    return true;
}

static void collect_piece(struct hm_rt_launch *launch, int root, const struct region *region,
                          struct piece piece)
{
    struct mirror *mirror = mirrors[root];
    if (!runtime.settings.verify) {
        mirror_collect(mirror, piece);
        return;
    }
    char *fetched = mirror_fetch(mirror, piece);
    verify_expect_memory(launch, root, region, piece, mirror->snapshot + (piece.low - mirror->low),
                         fetched);
    mirror_accept(mirror, piece, fetched, false);
    free(fetched);
}

static void collect(struct hm_rt_launch *launch, const struct survey *survey, int place)
{
    for (int i = 0; i < launch->kernel->root_count; i++) {
        const struct region *region = &survey->regions[i];
        if (region->writes && region->block)
            residence_written(region->block, region_start(region), region_end(region), place);
    }
    for (int i = 0; i < launch->kernel->root_count; i++) {
        const struct region *region = &survey->regions[i];
        for (int piece = 0; region->writes && piece < region_piece_count(region); piece++)
            collect_piece(launch, i, region, region_piece(region, piece));
    }
}

static size_t most_scratch_bytes(const struct device *device)
{
    enum { MEMORY_PARTS = 8, CPU_BYTES = 256 << 20 };
    return MIN(device->is_cpu ? (size_t)CPU_BYTES : device->memory_bytes / MEMORY_PARTS,
               device->largest_buffer_bytes);
}

/* Each of `seats` threads of the team has groups of its own, along the second axis. */
static struct grid choose_grid(const struct hm_rt_kernel *kernel, const struct survey *survey,
                               const struct build *build, int seats)
{
    const struct device *device = &places[build->place].device;
    long lengths[HM_RT_AXES];
    memcpy(lengths, survey->lengths, sizeof lengths);
    lengths[0] = (lengths[0] + seats - 1) / seats;
    if ((kernel->flags & HM_RT_GANGED) && survey->variant == HM_RT_SPREAD &&
        device->backend->dialect == HM_RT_CUDA)
        lengths[0] = MAX(lengths[0] * HM_RT_GANG, WARP);
    if ((kernel->flags & HM_RT_TILED) && survey->variant == HM_RT_SPREAD &&
        (double)lengths[0] * (double)lengths[1] >= HM_RT_LEAST_TILED)
        for (int axis = 0; axis < 2; axis++)
            lengths[axis] = MAX(lengths[axis] / HM_RT_TILE, 1);
    struct grid grid = grid_choose(device, lengths, build->most_members, kernel->row_bytes > 0,
                                   survey->demand.work / seats);
    long own_bytes = kernel->scratch_bytes[survey->variant];
    if (own_bytes)
        grid_limit(&grid, most_scratch_bytes(device) / (size_t)(seats * own_bytes));
    grid.groups[1] *= (size_t)seats;
    return grid;
}

static size_t scratch_needed(const struct hm_rt_launch *launch, int variant,
                             const struct grid *grid)
{
    const struct hm_rt_kernel *kernel = launch->kernel;
    long pools = variant == HM_RT_SPREAD ? launch->count - launch->from : 0;
    return (size_t)(pools * kernel->pool_bytes) +
           grid_thread_count(grid) * (size_t)kernel->scratch_bytes[variant];
}

/* Returns their number. */
static int list_arguments(const struct hm_rt_launch *launch, const struct survey *survey, int place)
{
    const struct hm_rt_kernel *kernel = launch->kernel;
    int count = 0;
    for (int axis = 0; axis < HM_RT_AXES; axis++) {
        arguments[count++] = number(&survey->firsts[axis], sizeof(long));
        arguments[count++] = number(&survey->lengths[axis], sizeof(long));
    }
    for (int i = 0; kernel->value_layout[i]; i++)
        arguments[count++] = number(&launch->values[i], scalar_bytes(kernel->value_layout[i]));
    for (int i = 0; i < kernel->root_count; i++) {
        arguments[count++] = roots[i];
        if (kernel->roots[i].flags & HM_RT_MAPPED)
            arguments[count++] = number((const void *)&survey->regions[i].origin, sizeof(long));
    }
    if (kernel->scratch_bytes[HM_RT_PLAIN])
        arguments[count++] =
            (struct argument){ .kind = ARGUMENT_BUFFER, .buffer = scratch_spaces[place].buffer };
    arguments[count++] =
        (struct argument){ .kind = ARGUMENT_BUFFER, .buffer = result_spaces[place].buffer };
    return count;
}

bool offload(struct hm_rt_launch *launch, const struct survey *survey, const struct build *build,
             bool timed, struct outcome *outcome, struct error *error)
{
    static const long no_stop;
    const struct hm_rt_kernel *kernel = launch->kernel;
    int place = build->place, seats = kernel->flags & HM_RT_BY_THREAD ? launch->threads : 1;
    struct grid grid = choose_grid(kernel, survey, build, seats);
    *outcome = (struct outcome){ .groups = grid_group_count(&grid), .seats = seats };
    size_t result_bytes = (size_t)kernel->last_bytes + outcome->groups * (size_t)kernel->row_bytes;
    size_t scratch_bytes = scratch_needed(launch, survey->variant, &grid);

    double mirrored_s, first_touch_s = places[place].first_touch_s;
    residences_begin_launch();
    struct buffer *results = provide(&result_spaces[place], place, result_bytes, error);
    if (!results ||
        (scratch_bytes && !provide(&scratch_spaces[place], place, scratch_bytes, error)) ||
        !send_roots(kernel, survey, place, results, &mirrored_s, error) ||
        (kernel->stop && !place_upload(place, results, 0, &no_stop, sizeof no_stop, false, error)))
        return false;

    if (timed)
        place_finish(place);
    double began_s = timed ? clock_seconds() : 0;
    if (((kernel->flags & HM_RT_CLEARS) &&
         !place_clear(place, scratch_spaces[place].buffer, 0, scratch_bytes, error)) ||
        !place_launch(build, &grid, arguments, list_arguments(launch, survey, place), error))
        return false;
    if (timed || !runtime.protects) {
        place_finish(place);
        outcome->seconds = clock_seconds() - began_s;
    }
    collect(launch, survey, place);
    if (result_bytes) {
        outcome->results = must_resize(NULL, result_bytes);
        place_download(place, outcome->results, results, 0, result_bytes, false);
    }
    outcome->whole_s =
        timed ? clock_seconds() - mirrored_s + places[place].first_touch_s - first_touch_s : 0;
    return true;
}
