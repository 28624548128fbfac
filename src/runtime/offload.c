/* Sending data, launching, and collecting what cannot stay on the device. */
#include "runtime/offload.h"

#include "runtime/gauge.h"
#include "runtime/mirror.h"
#include "runtime/power.h"
#include "runtime/residence.h"
#include "runtime/scalar.h"
#include "runtime/verify.h"

#include <stdlib.h>

/* Under the lock, and too large for the stacks that some programs give their threads. */
static struct argument arguments[MOST_ARGUMENTS], roots[HM_RT_MAX_ROOTS];
static struct mirror *mirrors[HM_RT_MAX_ROOTS];
static bool wanted_back[HM_RT_MAX_ROOTS];

/* What a launch that runs alongside has written outside blocks. */
static struct debts {
    struct mirror *mirrors[MOST_OWED];
    struct piece pieces[MOST_OWED];
    int count;
} debts[MOST_PLACES];

/* Device memory that serves one launch after another. */
static struct space {
    struct buffer *buffer;
    size_t bytes;
} result_spaces[MOST_PLACES], tandem_spaces[MOST_PLACES], scratch_spaces[MOST_PLACES];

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
                       bool queued, struct buffer *stand_in, double *began_s, struct error *error)
{
    for (int i = 0; i < kernel->root_count; i++) {
        const struct region *region = &survey->regions[i];
        bool exists = region->origin || (kernel->roots[i].flags & HM_RT_REACHED);
        roots[i] = pointer(exists ? stand_in : NULL, 0);
        if (!region->block)
            continue;
        roots[i] = pointer(residence_send(region->block, region_start(region), region_end(region),
                                          place, queued, error),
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

static void owe_piece(struct debts *owed, struct mirror *mirror, struct piece piece)
{
    mirror->held = true;
    owed->mirrors[owed->count] = mirror;
    owed->pieces[owed->count++] = piece;
}

static void collect(struct hm_rt_launch *launch, const struct survey *survey, int place,
                    bool alongside)
{
    for (int i = 0; i < launch->kernel->root_count; i++) {
        const struct region *region = &survey->regions[i];
        if (region->writes && region->block)
            residence_written(region->block, region_start(region), region_end(region), place);
    }
    for (int i = 0; i < launch->kernel->root_count; i++) {
        const struct region *region = &survey->regions[i];
        for (int piece = 0; region->writes && piece < region_piece_count(region); piece++)
            if (alongside)
                owe_piece(&debts[place], mirrors[i], region_piece(region, piece));
            else
                collect_piece(launch, i, region, region_piece(region, piece));
    }
}

bool offload_sends_back(const struct region *region)
{
    size_t from[MOST_PLACES] = { 0 }, away = 0;
    if (!region->writes || !region->block)
        return false;
    residence_missing(region->block, region_start(region), region_end(region), HOST, from);
    for (int place = HOST + 1; place < place_count; place++)
        away += from[place];
    return away < region_bytes(region) / 2;
}

/* Returns the time of the copies that cannot be queued. */
static double send_back(const struct hm_rt_kernel *kernel, const struct survey *survey, int place)
{
    double deferred_s = 0;
    for (int i = 0; i < kernel->root_count; i++) {
        const struct region *region = &survey->regions[i];
        if (wanted_back[i] &&
            !residence_land(region->block, region_start(region), region_end(region), place))
            deferred_s +=
                link_seconds(place_link(place, DOWN, false), (double)region_bytes(region));
    }
    return deferred_s;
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
    power_limit(kernel->state, build->place, seats, &grid);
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
static int list_arguments(const struct hm_rt_launch *launch, const struct survey *survey, int place,
                          struct buffer *results)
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
    arguments[count++] = (struct argument){ .kind = ARGUMENT_BUFFER, .buffer = results };
    return count;
}

static size_t result_bytes(const struct hm_rt_kernel *kernel, const struct outcome *outcome)
{
    return (size_t)kernel->last_bytes + outcome->groups * (size_t)kernel->row_bytes;
}

static void fetch_results(const struct hm_rt_kernel *kernel, int place, struct buffer *results,
                          struct outcome *outcome)
{
    size_t bytes = result_bytes(kernel, outcome);
    outcome->results = bytes ? must_resize(NULL, bytes) : NULL;
    if (bytes)
        place_download(place, outcome->results, results, 0, bytes, COPY_PAGEABLE);
}

/* Gives the kernel all that it needs, and returns the buffer for its results, or NULL. */
static struct buffer *prepare(const struct hm_rt_kernel *kernel, const struct survey *survey,
                              int place, enum offload_manner manner, size_t bytes,
                              size_t scratch_bytes, double *mirrored_s, struct error *error)
{
    static const long no_stop;
    bool alongside = manner >= OFFLOAD_ALONGSIDE;
    if (!alongside)
        residences_begin_launch();
    struct buffer *results =
        provide(&(alongside ? tandem_spaces : result_spaces)[place], place, bytes, error);
    if (!results ||
        (scratch_bytes && !provide(&scratch_spaces[place], place, scratch_bytes, error)))
        return NULL;
    for (int i = 0; alongside && i < kernel->root_count; i++)
        wanted_back[i] = offload_sends_back(&survey->regions[i]);
    if (manner == OFFLOAD_ALONGSIDE)
        place_mark(place, MARK_BEGUN);
    bool sent = send_roots(kernel, survey, place, alongside, results, mirrored_s, error) &&
                (!kernel->stop ||
                 place_upload(place, results, 0, &no_stop, sizeof no_stop, COPY_PAGEABLE, error));
    return sent ? results : NULL;
}

bool offload(struct hm_rt_launch *launch, const struct survey *survey, const struct build *build,
             enum offload_manner manner, struct outcome *outcome, struct error *error)
{
    const struct hm_rt_kernel *kernel = launch->kernel;
    int place = build->place, seats = kernel->flags & HM_RT_BY_THREAD ? launch->threads : 1;
    bool timed = manner == OFFLOAD_TIMED, alongside = manner >= OFFLOAD_ALONGSIDE;
    struct grid grid = choose_grid(kernel, survey, build, seats);
    *outcome = (struct outcome){ .groups = grid_group_count(&grid), .seats = seats };
    size_t scratch_bytes = scratch_needed(launch, survey->variant, &grid);

    double mirrored_s = 0, first_touch_s = places[place].first_touch_s;
    struct buffer *results = prepare(kernel, survey, place, manner, result_bytes(kernel, outcome),
                                     scratch_bytes, &mirrored_s, error);
    if (results && alongside)
        place_mark(place, MARK_SENT);
    else if (timed)
        place_finish(place);
    double began_s = timed ? clock_seconds() : 0;
    if (!results ||
        ((kernel->flags & HM_RT_CLEARS) &&
         !place_clear(place, scratch_spaces[place].buffer, 0, scratch_bytes, error)) ||
        !place_launch(build, &grid, arguments, list_arguments(launch, survey, place, results),
                      error)) {
        place_finish(place); /* the host is about to write to what may still be on its way */
        return false;
    }
    double queued_s = timed ? clock_seconds() : 0;
    if (alongside)
        place_mark(place, MARK_RUN);
    else if (timed || !runtime.protects)
        place_finish(place);
    outcome->seconds = timed ? clock_seconds() - began_s : 0;
    if (timed && runtime.protects)
        outcome->waiting_s = MIN(began_s + outcome->seconds - queued_s,
                                 place_processor(place)->predictor.weights_s[TERM_LAUNCH]);
    gauge_note(kernel->state, place, power_warps(place, &grid), survey->demand.work, began_s,
               outcome->seconds);
    collect(launch, survey, place, alongside);
    if (alongside) {
        outcome->deferred_s = send_back(kernel, survey, place);
        place_mark(place, MARK_ENDED);
        return true;
    }
    fetch_results(kernel, place, results, outcome);
    outcome->whole_s =
        timed ? clock_seconds() - mirrored_s + places[place].first_touch_s - first_touch_s : 0;
    return true;
}

void offload_join(const struct hm_rt_kernel *kernel, int place, struct outcome *outcome)
{
    place_finish(place);
    outcome->seconds = place_marked_s(place, MARK_SENT, MARK_RUN);
    outcome->whole_s = place_marked_s(place, MARK_BEGUN, MARK_ENDED);
    fetch_results(kernel, place, tandem_spaces[place].buffer, outcome);
    for (struct debts *owed = &debts[place]; owed->count > 0;) {
        struct mirror *mirror = owed->mirrors[--owed->count];
        mirror_collect(mirror, owed->pieces[owed->count]);
        mirror->held = false;
    }
}
