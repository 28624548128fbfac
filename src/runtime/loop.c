/* Registering translated files as they are loaded and unloaded. */
#include "runtime/loop.h"

#include "runtime/heap.h"
#include "runtime/itinerary.h"
#include "runtime/module.h"

#include <math.h>

_Atomic double busy_s;

static struct loop *first, **end = &first;

struct loop *loops_first(void)
{
    return first;
}

struct build *loop_build(struct loop *loop, int place, int variant)
{
    struct build **build = &loop->builds[place][variant];
    if (!*build)
        *build = build_start(place, loop->kernel, variant);
    return *build;
}

struct course loop_course(const struct loop *loop)
{
    double first_work = MAX(PEEK(loop->first_work), 1);
    struct course course = { .arguments = runtime.arguments,
                             .first_work = first_work,
                             .steps = loop->work / first_work,
                             .touch_share = NAN };
    for (int place = HOST + 1; place < place_count; place++)
        course.touch_share = fmin(course.touch_share, policy_touch_share(&loop->policy, place));
    return course;
}

void loop_hindered(struct loop *loop, const struct error *cause)
{
    if (!loop->hindrance)
        loop->hindrance = must_copy(cause->message);
}

/* The loops of a file from a later release get no state, and so stay on the host. */
EXPORT void hm_rt_unit_add(const struct hm_rt_unit *unit)
{
    struct segment segment;
    if (unit->version > HM_RT_VERSION || in_runtime)
        return;
    bool found = segment_find(unit, &segment);
    runtime_lock();
    for (int i = 0; i < unit->kernel_count; i++) {
        struct loop *loop = *end = must_allocate(sizeof *loop);
        loop->kernel = unit->kernels[i];
        loop->name = must_copy(loop->kernel->name);
        loop->identity = loop->kernel->identity;
        loop->variant = HM_RT_SPREAD;
        loop->maybe_loading = found && !segment.in_program;
        unit->kernels[i]->state = loop;
        end = &loop->next;
        itinerary_attach(loop);
    }
    if (found && runtime.tracks) {
        heap_adopt_code(segment.module_start, segment.module_end);
        statics_add(unit);
    }
    runtime_unlock();
}

EXPORT void hm_rt_unit_remove(const struct hm_rt_unit *unit)
{
    struct segment segment;
    if (unit->version > HM_RT_VERSION || in_runtime || !segment_find(unit, &segment) ||
        segment.in_program)
        return;
    runtime_lock();
    for (int i = 0; i < unit->kernel_count; i++) {
        struct loop *loop = unit->kernels[i]->state;
        if (loop)
            loop->kernel = NULL;
        unit->kernels[i]->state = NULL;
    }
    statics_remove(unit);
    runtime_unlock();
}
