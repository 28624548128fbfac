/* The list of loops, and each one's books. */
#include "runtime/loop.h"

#include "runtime/itinerary.h"
#include "runtime/power.h"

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
                             .touch_share = NAN,
                             .serial_s = PEEK(loop->serial_s) };
    for (int place = HOST + 1; place < place_count; place++)
        course.touch_share = fmin(course.touch_share, policy_touch_share(&loop->policy, place));
    return course;
}

void loop_note_launch(struct loop *loop, double work)
{
    if (!loop_is_to_come(loop))
        return;
    POKE(loop->first_work, work);
    POKE(loop->serial_s, MAX(0, clock_seconds() - runtime.began_s - PEEK(busy_s)));
}

double loop_launches(const struct loop *loop)
{
    return floor(loop->work / MAX(PEEK(loop->first_work), 1));
}

void loop_hindered(struct loop *loop, const struct error *cause)
{
    if (!loop->hindrance)
        loop->hindrance = must_copy(cause->message);
}

void loop_hindered_by(struct loop *loop, const char *cause)
{
    struct error error;
    fail(&error, "%s", cause);
    runtime_lock();
    loop_hindered(loop, &error);
    runtime_unlock();
}

/* It writes only what changes, as every thread of the team has this in its cache. */
void loop_settle_meetings(struct loop *loop, double work)
{
    struct meetings *meetings = &loop->meetings;
    double least_work = runtime.settings.forced || runtime.settings.record ? 0 : 2 * work;
    if (work == 0 || least_work > PEEK(meetings->least_work))
        POKE(meetings->least_work, least_work);
    if (PEEK(meetings->epoch) != PEEK(runtime.epoch))
        POKE(meetings->epoch, PEEK(runtime.epoch));
}

static void take_linked(struct hm_rt_kernel *kernel)
{
    if (!kernel->linked)
        return;
    if (!kernel->linked->stands || kernel->linked->stands())
        *kernel = *kernel->linked;
    else
        kernel->hindrance = "the linker or the loader has put another function in a callee's place";
}

void loops_add(struct hm_rt_kernel *const *kernels, int count, bool maybe_loading)
{
    for (int i = 0; i < count; i++) {
        struct loop *loop = *end = must_allocate(sizeof *loop);
        take_linked(kernels[i]);
        loop->kernel = kernels[i];
        loop->hindrance = loop->kernel->hindrance ? must_copy(loop->kernel->hindrance) : NULL;
        loop->name = must_copy(loop->kernel->name);
        loop->guest = loop->kernel->flags & HM_RT_GUEST;
        loop->identity = loop->kernel->identity;
        loop->variant = HM_RT_SPREAD;
        loop->objective = runtime.settings.goal.objective;
        loop->maybe_loading = maybe_loading;
        kernels[i]->state = loop;
        end = &loop->next;
    }
    power_begin();
    for (int i = 0; i < count; i++)
        itinerary_attach(kernels[i]->state);
}
