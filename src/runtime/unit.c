/* Registering translated files as they are loaded and unloaded. */
#include "runtime/heap.h"
#include "runtime/loop.h"
#include "runtime/module.h"

/* The loops of a file from a later release get no state, and so stay on the host. */
EXPORT void hm_rt_unit_add(const struct hm_rt_unit *unit)
{
    struct segment segment;
    if (unit->version > HM_RT_VERSION || in_runtime)
        return;
    bool found = segment_find(unit, &segment);
    runtime_lock();
    loops_add(unit->kernels, unit->kernel_count, found && !segment.in_program);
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
