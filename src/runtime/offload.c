/* Sending data, launching, and collecting what cannot stay on the device. */
#include "runtime/offload.h"

#include "runtime/mirror.h"
#include "runtime/residence.h"
#include "runtime/scalar.h"
#include "runtime/verify.h"

#include <stdlib.h>

/* Under the lock, and too large for the stacks that some programs give their threads. */
static struct argument arguments[MOST_ARGUMENTS];
static struct mirror *mirrors[HM_RT_MAX_ROOTS];

static struct {
    struct buffer *buffer;
    size_t bytes;
} result_space[MOST_PLACES];

static struct buffer *result_buffer(int place, size_t bytes, struct error *error)
{
    enum { LEAST_BYTES = 256 << 10 }; /* enough for most kernels, so it is seldom replaced */
    if (result_space[place].buffer && result_space[place].bytes >= bytes)
        return result_space[place].buffer;
    if (result_space[place].buffer)
        place_release(place, result_space[place].buffer);
    result_space[place].bytes = MAX(bytes, (size_t)LEAST_BYTES);
    return result_space[place].buffer =
               residences_allocate(place, result_space[place].bytes, error);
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
static bool send_roots(const struct hm_rt_launch *launch, const struct survey *survey, int place,
                       struct buffer *stand_in, struct argument *roots, double *began_s,
                       struct error *error)
{
    int count = launch->kernel->root_count;
    for (int i = 0; i < count; i++) {
        const struct region *region = &survey->regions[i];
        const char *address = (const char *)launch->pointers[i].address;
        roots[i] = pointer(address ? stand_in : NULL, 0);
        if (!region->block)
            continue;
        roots[i] = pointer(
            residence_send(region->block, region_start(region), region_end(region), place, error),
            MARGIN_BYTES + (address - region->block->start));
        if (!roots[i].buffer)
            return false;
    }
    *began_s = clock_seconds();
    if (!mirrors_send(survey->regions, count, place, mirrors, error))
        return false;
    for (int i = 0; i < count; i++)
        if (mirrors[i])
            roots[i] = pointer(mirrors[i]->buffer,
                               (long)mirrors[i]->offset +
                                   ((const char *)launch->pointers[i].address - mirrors[i]->low));
    return true;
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
        if (!region->writes || !mirrors[i])
            continue;
        if (!runtime.settings.verify) {
            mirror_collect(mirrors[i], region);
            continue;
        }
        char *fetched = mirror_fetch(mirrors[i], region);
        verify_expect_memory(launch, i, region,
                             mirrors[i]->snapshot + (region->low - mirrors[i]->low), fetched);
        mirror_accept(mirrors[i], region, fetched, false);
        free(fetched);
    }
}

bool offload(struct hm_rt_launch *launch, const struct survey *survey, const struct build *build,
             bool timed, struct outcome *outcome, struct error *error)
{
    const struct hm_rt_kernel *kernel = launch->kernel;
    int place = build->place, count = 0;
    struct grid grid = grid_choose(&places[place].device, survey->lengths, build->most_members,
                                   kernel->row_bytes > 0);
    *outcome = (struct outcome){ .groups = grid_group_count(&grid) };
    size_t result_bytes = (size_t)kernel->last_bytes + outcome->groups * (size_t)kernel->row_bytes;

    double mirrored_s, first_touch_s = places[place].first_touch_s;
    residences_begin_launch();
    struct buffer *results = result_buffer(place, result_bytes, error);
    for (int axis = 0; axis < HM_RT_AXES; axis++) {
        arguments[count++] = number(&survey->firsts[axis], sizeof(long));
        arguments[count++] = number(&survey->lengths[axis], sizeof(long));
    }
    for (int i = 0; kernel->value_layout[i]; i++)
        arguments[count++] = number(&launch->values[i], scalar_bytes(kernel->value_layout[i]));
    if (!results ||
        !send_roots(launch, survey, place, results, arguments + count, &mirrored_s, error))
        return false;
    count += kernel->root_count;
    arguments[count++] = (struct argument){ .kind = ARGUMENT_BUFFER, .buffer = results };

    if (timed)
        place_finish(place);
    double began_s = timed ? clock_seconds() : 0;
    if (!place_launch(build, &grid, arguments, count, error))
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

void outcome_apply(const struct outcome *outcome, const struct hm_rt_kernel *kernel, int index,
                   void *variable)
{
    const struct hm_rt_result *result = &kernel->results[index];
    if (result->operation == HM_RT_LAST) {
        memcpy(variable, outcome->results + result->offset, (size_t)result->bytes);
        return;
    }
    scalar_fold_many(result->layout[0], result->operation, variable,
                     outcome->results + kernel->last_bytes + result->offset,
                     (size_t)kernel->row_bytes, outcome->groups);
}
