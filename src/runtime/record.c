/* Turning launches and touches into the journal's events. */
#include "runtime/record.h"

#include "plan/profile.h"
#include "runtime/claim.h"
#include "runtime/journal.h"
#include "runtime/residence.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_TOUCHES = 128 };
/* Less of the host's own time than this waits to join the next stretch of it. */
static const double NOTABLE_S = 1e-3;

static enum { UNCLAIMED, RECORDING, DECLINED } status;
static atomic_int launches_in_progress;
static _Atomic double left_s; /* when the last launch ended */
static double host_s;         /* not yet in the journal */
static struct stretch touches[MOST_TOUCHES];
static int touch_count;

static bool is_recording(void)
{
    return status == RECORDING && !runtime.forked;
}

static void add_host_event(void)
{
    journal_add((struct event){ .kernel = HOST_KERNEL,
                                .stretch_count = touch_count,
                                .seconds = MAX(host_s, 0),
                                .ahead = ABSENT },
                touches);
    touch_count = 0;
    host_s = 0;
}

static void add_touch(struct stretch touch)
{
    for (struct stretch *old = touches; old < touches + touch_count; old++)
        if (old->object == touch.object && old->reads == touch.reads &&
            old->writes == touch.writes && old->start <= touch.end && touch.start <= old->end) {
            old->start = MIN(old->start, touch.start);
            old->end = MAX(old->end, touch.end);
            return;
        }
    if (touch_count == MOST_TOUCHES)
        add_host_event();
    touches[touch_count++] = touch;
}

static void save(bool partial)
{
    struct error error;
    host_s += launches_in_progress ? 0 : clock_seconds() - left_s;
    add_host_event();
    if (!journal_save(runtime.settings.record, partial, &error))
        complain("%s", error.message);
}

static void enter(double now_s)
{
    if (status == UNCLAIMED) {
        status = claim_output(runtime.settings.record, RECORD_PREPARED_VARIABLE, "") ? RECORDING
                                                                                     : DECLINED;
        left_s = runtime.began_s;
        if (status == RECORDING)
            journal_open(runtime.settings.record);
    }
    if (!is_recording())
        return;
    if (runtime.settings.record_limit_s > 0 &&
        now_s - runtime.began_s > runtime.settings.record_limit_s) {
        save(true);
        _exit(RECORD_CUT_OFF);
    }
    if (launches_in_progress++ == 0)
        host_s += MAX(now_s - left_s, 0);
}

void record_enter(void)
{
    if (runtime.settings.record)
        enter(clock_seconds());
}

void record_arrive(void)
{
    double now_s = clock_seconds();
    runtime_lock();
    enter(now_s);
    runtime_unlock();
}

void record_depart(void)
{
    if (PEEK(launches_in_progress) == 0)
        POKE(left_s, clock_seconds());
}

/* A new block takes over a dead object of its size, so that temporaries do not fill the table. */
static int new_object(const struct block *block, const char *name)
{
    struct recorded_object *all = recorded_objects;
    int chosen = 0, last = 1;
    for (; last < MOST_OBJECTS && all[last].name; last++)
        if (!all[last].live && (!chosen || all[last].bytes == block->bytes))
            chosen = last;
    if (last < MOST_OBJECTS && (!chosen || all[chosen].bytes != block->bytes)) {
        all[last] = (struct recorded_object){ .name = must_copy(name),
                                              .bytes = block->bytes,
                                              .live = true };
        return last;
    }
    if (chosen) {
        all[chosen].bytes = MAX(all[chosen].bytes, block->bytes);
        all[chosen].live = true;
        add_touch((struct stretch){ .object = chosen, .writes = true, .end = all[chosen].bytes });
    }
    return chosen;
}

void record_prepare(const struct survey *survey, const struct hm_rt_kernel *kernel)
{
    for (int i = 0; is_recording() && i < kernel->root_count; i++) {
        struct block *block = survey->regions[i].block;
        int *object = block ? residence_unwatch(block) : NULL;
        if (!object || *object)
            continue;
        *object = new_object(block, kernel->roots[i].name);
        recorded_objects[*object].blank = !block->declared && residence_seems_blank(block);
    }
}

/* ABSENT unless the count is other than the last one, less the launches since. */
static double count_ahead(struct recorded_steps *steps, double work)
{
    countdown_update(&steps->countdown, steps->work);
    steps->work += work;
    double believed = --steps->ahead;
    if (steps->countdown.known)
        steps->ahead = round(countdown_launches(&steps->countdown, work));
    return steps->ahead != believed ? steps->ahead : ABSENT;
}

void record_launch(struct loop *loop, const struct survey *survey, int place, double work,
                   double seconds)
{
    if (!is_recording())
        return;
    struct stretch stretches[HM_RT_MAX_ROOTS];
    int count = 0;
    for (int i = 0; survey && i < loop->kernel->root_count; i++) {
        const struct region *region = &survey->regions[i];
        int object = region->block ? residence_watch(region->block, region_start(region),
                                                     region_end(region), region->writes)
                                   : 0;
        if (!object)
            continue;
        /* What a kernel writes is sent first, in case it writes only a part, unless it is blank. */
        bool reads = !region->writes || !recorded_objects[object].blank;
        recorded_objects[object].blank = false;
        stretches[count++] = (struct stretch){ object, reads, region->writes, region_start(region),
                                               region_end(region) };
    }
    if (touch_count > 0 || host_s >= NOTABLE_S)
        add_host_event();
    double ahead = count_ahead(&loop->recorded, work);
    journal_add((struct event){ loop->name, place, count, seconds, work, ahead }, stretches);
    record_leave();
}

void record_leave(void)
{
    if (is_recording() && --launches_in_progress == 0)
        left_s = clock_seconds();
}

void record_touch(int object, size_t start, size_t end, bool reads, bool writes, double seconds)
{
    if (!is_recording() || !object)
        return;
    add_touch((struct stretch){ object, reads, writes, start, end });
    host_s -= launches_in_progress ? 0 : seconds;
}

void record_release(int object)
{
    if (object)
        recorded_objects[object].live = false;
}

void record_write(void)
{
    if (!is_recording())
        return;
    runtime_lock();
    save(false);
    runtime_unlock();
}
