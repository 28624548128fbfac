/* Guests' buffers and launches. */
#include "runtime/guest_place.h"
#include "runtime/itinerary.h"
#include "runtime/record.h"
#include "runtime/residence.h"
#include "runtime/stats.h"

#include <stdlib.h>

/* Timing a launch drains the queue, and waking a driver's threads takes up to 0.1 ms. */
static const double TIMING_INTERVAL_S = 0.01;
enum { FIRST_TIMINGS = 3 };

/* Under the lock. */
static struct survey survey;
static struct buffer *buffers[HM_RT_MAX_ROOTS];

void hm_rt_guest_finish(void)
{
    if (!runtime.queued)
        return;
    runtime_lock();
    places_finish();
    runtime_unlock();
}

void hm_rt_guest_enter(bool inside)
{
    in_platform = inside;
}

struct block *hm_rt_guest_allocate(size_t bytes, void *memory)
{
    runtime_lock();               /* so that the runtime's heap makes no block of its own */
    if (memory && runtime.tracks) /* a driver cannot take the faults of an OpenMP loop's array */
        objects_surrender(memory, bytes);
    struct block *block = must_allocate(sizeof *block);
    *block =
        (struct block){ .start = memory ? memory
                                        : aligned_alloc(PAGE_BYTES, round_up(bytes, PAGE_BYTES)),
                        .bytes = bytes,
                        .declared = true,
                        .borrowed = memory };
    if (!block->start) {
        free(block);
        block = NULL;
    }
    runtime_unlock();
    return block;
}

void hm_rt_guest_release(struct block *block)
{
    runtime_lock();
    if (guests.last == HOST) /* a kernel may still be at work in it */
        places_finish();
    residence_discard(block);
    if (!block->borrowed)
        free(block->start);
    free(block);
    runtime_unlock();
}

void hm_rt_guest_touch(struct block *block, size_t start, size_t end, enum guest_access access)
{
    runtime_lock();
    places_finish();
    residence_use(block, start, end, access != GUEST_OVERWRITES, access != GUEST_READS);
    runtime_unlock();
}

struct loop *hm_rt_guest_loop(const char *name, uint64_t identity)
{
    static struct hm_rt_root roots[HM_RT_MAX_ROOTS];
    runtime_lock();
    struct loop *loop = loops_first();
    while (loop && !(loop->guest && same(loop->name, name)))
        loop = loop->next;
    if (!loop) {
        struct hm_rt_kernel *kernel = must_allocate(sizeof *kernel);
        for (int i = 0; i < HM_RT_MAX_ROOTS; i++)
            roots[i].name = "buffer";
        *kernel = (struct hm_rt_kernel){
            .name = must_copy(name), .flags = HM_RT_GUEST, .roots = roots, .identity = identity
        };
        loops_add(&kernel, 1, false);
        loop = kernel->state;
    }
    runtime_unlock();
    return loop;
}

static void take_survey(const struct guest_launch *launch)
{
    survey.demand = demand_of_items(launch->items);
    for (int i = 0; i < launch->use_count; i++) {
        const struct guest_use *use = &launch->uses[i];
        survey.regions[i] = (struct region){ .low = use->block->start + use->start,
                                             .high = use->block->start + use->end,
                                             .block = use->block,
                                             .writes = use->writes };
    }
    if (launch->loop) /* it was made here, and its roots are this launch's */
        ((struct hm_rt_kernel *)launch->loop->kernel)->root_count = launch->use_count;
}

static bool send(const struct guest_launch *launch, int place, struct error *error)
{
    if (place != guests.last)
        places_finish();
    residences_begin_launch();
    for (int i = 0; i < launch->use_count; i++) {
        const struct guest_use *use = &launch->uses[i];
        if (place == HOST)
            residence_fetch(use->block, use->start, use->end, use->writes);
        else if (!(buffers[i] =
                       residence_send(use->block, use->start, use->end, place, false, error)))
            return false;
    }
    return true;
}

static bool run(const struct guest_launch *launch, int place, bool timed, struct error *error)
{
    int unit = guest_unit_of(place);
    if (!(guest_await(unit) || fail(error, "%s", places[unit].failure.message)) ||
        !(copies_has(launch->built, unit) || launch->build(launch->context, unit, error)) ||
        !send(launch, place, error))
        return false;
    if (timed)
        places_finish();
    double began_s = timed ? clock_seconds() : 0;
    if (!launch->enqueue(launch->context, unit, place == HOST ? NULL : buffers, error))
        return false;
    place_note_launch(unit);
    guests.last = place;
    if (timed)
        places_finish();
    double seconds = timed ? clock_seconds() - began_s : 0;
    for (const struct guest_use *use = launch->uses; use < launch->uses + launch->use_count; use++)
        if (use->writes && place != HOST)
            residence_written(use->block, use->start, use->end, place);
    if (launch->loop) {
        POKE(busy_s, PEEK(busy_s) + seconds);
        record_launch(launch->loop, &survey, place, survey.demand.work, seconds);
        timing_observe(launch->loop, place, &survey.demand, seconds);
    }
    return true;
}

/* The places that these units give. */
static copies places_of(copies units)
{
    return (units & ~copies_only(HOST)) |
           (guests.host_unit != HOST && copies_has(units, guests.host_unit) ? copies_only(HOST)
                                                                            : 0);
}

static bool is_worth_timing(const struct loop *loop, int place)
{
    static double next_s;
    if (!timing_is_due(loop, place, &survey.demand))
        return false;
    double now_s = clock_seconds();
    if (now_s < next_s && loop->timings[place].correction.count >= FIRST_TIMINGS)
        return false;
    next_s = now_s + TIMING_INTERVAL_S;
    return true;
}

/* A plan's place, else the candidates' best, else any that is left. */
static int place_once(const struct guest_launch *launch, int given, copies left,
                      struct error *error, bool *ran)
{
    struct loop *loop = launch->loop;
    copies among = left & guests.candidates ? left & guests.candidates : left;
    bool follows = given != UNPLANNED && copies_has(left, given);
    bool asks = loop && !follows && (among & guests.candidates) && copies_are_several(among);
    bool timed = false;
    int place = follows ? given
                : asks  ? guest_choose(loop, &survey, among, launch->built, &timed)
                        : copies_source(among);
    if (loop)
        timed |= runtime.settings.record ||
                 ((asks || runtime.settings.history) && !follows && is_worth_timing(loop, place));
    *ran = run(launch, place, timed, error);
    if (*ran && asks)
        guest_observe(place);
    return place;
}

bool hm_rt_guest_launch(const struct guest_launch *launch)
{
    struct loop *loop = launch->loop;
    struct error error;
    bool ran = false;
    int place = HOST;
    runtime_lock();
    take_survey(launch);
    int given = loop ? itinerary_next(loop, survey.demand.work) : guests.last;
    given = launch->wants_host ? HOST : given;
    if (loop) {
        loop_note_launch(loop, survey.demand.work);
        record_enter();
        record_prepare(&survey, loop->kernel);
    }
    for (copies left = places_of(launch->possible); left && !ran; left &= ~copies_only(place)) {
        place = place_once(launch, given, left, &error, &ran);
        if (loop && !ran)
            loop_hindered(loop, &error);
    }
    if (loop && !ran)
        record_leave();
    runtime_unlock();
    if (ran && loop && runtime.settings.stats)
        stats_count_launch(loop, place);
    return ran;
}
