/* Summing a mapping's events by kernel, array and device. */
#include "report/page.h"

#include <stdlib.h>

struct tallying {
    const struct problem *problem;
    struct accounts accounts;
    int *array_of; /* each buffer */
};

static void note_choice(struct tallying *t, struct kernel_account *kernel, const struct event *run)
{
    int other = -1;
    each_device (device, launch_devices(t->problem, run->launch) & ~copies_only(run->device))
        if (other < 0 ||
            run_cost(t->problem, run->launch, device) < run_cost(t->problem, run->launch, other))
            other = device;
    if (other < 0)
        return;
    t->accounts.has_choice = true;
    kernel->other = other;
    kernel->chosen_s += run->seconds;
    kernel->other_s += run_cost(t->problem, run->launch, other);
}

static void note(const struct event *event, void *context)
{
    struct tallying *t = context;
    struct accounts *all = &t->accounts;
    const struct profile *profile = t->problem->profile;
    struct kernel_account *kernel = &all->kernels.items[profile->launches[event->launch].kernel];
    if (event->kind == EVENT_STARTUP) {
        all->startup_s += event->seconds;
    } else if (event->kind == EVENT_RUN) {
        all->run_s[event->device] += event->seconds;
        kernel->seconds += event->seconds;
        kernel->launches[event->device]++;
        note_choice(t, kernel, event);
    } else {
        struct array_account *array = &all->arrays.items[t->array_of[event->buffer]];
        double bytes = profile->buffers.items[event->buffer].bytes;
        all->copy_s += event->seconds;
        kernel->copying_s += event->seconds;
        array->seconds += event->seconds;
        array->moved_bytes += bytes;
        array->copies++;
        array->last_puller = event->device == HOST ? kernel->kernel : array->last_puller;
    }
}

/* A record calls the pieces of an array NAME#NUMBER+OFFSET. */
static const char *array_name(struct arena *arena, const char *buffer)
{
    const char *number = strrchr(buffer, '#'), *offset = number ? strchr(number, '+') : NULL;
    return offset ? arena_copy(arena, buffer, (size_t)(offset - buffer)) : buffer;
}

static int falling(double a, double b)
{
    return (a < b) - (a > b);
}

static int by_kernel_time(const void *left, const void *right)
{
    const struct kernel_account *a = left, *b = right;
    return a->seconds != b->seconds ? falling(a->seconds, b->seconds) : a->kernel - b->kernel;
}

static int by_copying_time(const void *left, const void *right)
{
    const struct array_account *a = left, *b = right;
    return a->seconds != b->seconds ? falling(a->seconds, b->seconds) : strcmp(a->name, b->name);
}

struct accounts accounts_take(const struct report *report)
{
    struct arena *arena = report->arena;
    const struct profile *profile = report->problem->profile;
    struct tallying t = { .problem = report->problem,
                          .array_of =
                              arena_allocate(arena, (size_t)profile->buffers.count * sizeof(int)) };
    struct accounts *all = &t.accounts;
    struct names arrays = { 0 };
    for (int kernel = 0; kernel < profile->kernel_names.list.count; kernel++)
        vec_push(arena, &all->kernels, (struct kernel_account){ .kernel = kernel, .other = -1 });
    vec_each (buffer, profile->buffer_names.list) {
        int array = t.array_of[buffer_at] = names_add(arena, &arrays, array_name(arena, buffer));
        while (all->arrays.count <= MAX(array, 0))
            vec_push(arena, &all->arrays,
                     (struct array_account){ .name = arrays.list.items[array], .last_puller = -1 });
        all->arrays.items[array].bytes += profile->buffers.items[buffer_at].bytes;
    }
    schedule_walk(report->problem, report->shown.devices, note, &t);
    if (all->kernels.count > 1)
        qsort(all->kernels.items, (size_t)all->kernels.count, sizeof *all->kernels.items,
              by_kernel_time);
    if (all->arrays.count > 1)
        qsort(all->arrays.items, (size_t)all->arrays.count, sizeof *all->arrays.items,
              by_copying_time);
    return *all;
}
