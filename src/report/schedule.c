/* Laying a mapping out in time. */
#include "report/page.h"

void schedule_walk(const struct problem *problem, const uint8_t *devices,
                   void (*visit)(const struct event *, void *), void *context)
{
    struct arena arena = { 0 };
    state now = state_new(&arena, problem);
    copies started = 0;
    double now_s = 0;
    for (size_t i = 0; i < problem->profile->launch_count; i++) {
        int device = devices[i];
        double startup_s = copies_has(started, device) ? 0 : startup_cost(problem, device);
        if (startup_s > 0)
            visit(&(struct event){ EVENT_STARTUP, i, device, 0, 0, now_s, startup_s }, context);
        now_s += startup_s;
        started |= copies_only(device);
        each_use (use, problem->profile, i) {
            if (!use->reads || copies_has(now[use->buffer], device))
                continue;
            int from = cheapest_source(problem, use->buffer, now[use->buffer], device);
            double copy_s = copy_cost(problem, use->buffer, from, device);
            visit(&(struct event){ EVENT_COPY, i, device, use->buffer, from, now_s, copy_s },
                  context);
            now_s += copy_s;
        }
        double run_s = run_cost(problem, i, device);
        visit(&(struct event){ EVENT_RUN, i, device, 0, 0, now_s, run_s }, context);
        now_s += run_s;
        step_take(problem, now, i, device);
    }
    arena_free(&arena);
}
