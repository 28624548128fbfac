/* The steps of a launch, as the stub asks for them. */
#include "runtime/launch.h"

#include "runtime/decide.h"
#include "runtime/farming.h"
#include "runtime/gauge.h"
#include "runtime/itinerary.h"
#include "runtime/load.h"
#include "runtime/module.h"
#include "runtime/offload.h"
#include "runtime/openmp.h"
#include "runtime/record.h"
#include "runtime/residence.h"
#include "runtime/stats.h"
#include "runtime/team.h"
#include "runtime/verify.h"

#include <math.h>
#include <stdlib.h>

/* Asking the policy takes about a microsecond, so a loop that has settled on the host asks again
 * only after this much time in it, or when its work has doubled. */
static const double SETTLED_S = 4e-3, SETTLED_GROWTH = 2;

/* Following stored pointers for launches that then stay on the host may take this share of the
 * loop's time there, and always this long. */
static const double FOLLOWING_SHARE = 0.02, FREE_FOLLOWING_S = 30e-6;

static void count(struct loop *loop, int place)
{
    if (runtime.settings.stats)
        stats_count_launch(loop, place);
}

/* Naming a device that is absent is an error, even if no loop could have used it. One that is only
 * a candidate is not started just to find out. */
static void require_named_devices(void)
{
    for (int place = HOST + 1; place <= runtime.settings.required_devices; place++) {
        struct place *named = &places[place];
        bool due = runtime.settings.forced || named->progress == FAILED;
        if (named->found || !due || same(named->request, "auto"))
            continue;
        runtime_lock();
        place_start(place);
        runtime_unlock();
        progress_await(&named->progress);
        if (!named->found && !places_stopping())
            runtime_die("%s", named->failure.message);
    }
}

/* A library's constructor holds the loader's lock, without which no driver can start. */
static bool is_loading(struct loop *loop)
{
    if (PEEK(loop->maybe_loading) && !loader_is_calling())
        POKE(loop->maybe_loading, false);
    return PEEK(loop->maybe_loading);
}

int launch_on_host(struct hm_rt_launch *launch)
{
    count(launch->kernel->state, HOST);
    launch->to = launch->count;
    launch->finished = true;
    return HM_RT_RUN_HOST;
}

static int time_on_host(struct hm_rt_launch *launch, long iterations, double work)
{
    launch->to = launch->from + iterations;
    launch->work = work;
    launch->finished = false;
    launch->stage = STAGE_TIMING;
    launch->began_s = clock_seconds();
    return HM_RT_RUN_HOST;
}

double launch_work(const struct hm_rt_launch *launch, long iterations)
{
    struct hm_rt_shape shape;
    shape.touched = NULL;
    launch->kernel->shape(launch->values, launch->pointers, launch->from, launch->from + iterations,
                          &shape);
    return shape.work;
}

void launch_fetch(const struct survey *survey, const struct hm_rt_kernel *kernel)
{
    const struct region *regions = survey->regions;
    for (const struct region *region = regions; region < regions + kernel->root_count; region++)
        if (region->block)
            residence_fetch(region->block, region_start(region), region_end(region),
                            region->writes);
}

static int host_threads(const struct hm_rt_launch *launch)
{
    int threads = launch->threads > 0   ? launch->threads
                  : omp_get_max_threads ? omp_get_max_threads()
                                        : 1;
    return MIN(threads, runtime.cores);
}

/* What came of placing the rest of a launch. */
struct placement {
    struct decision decision;
    struct build *awaited; /* nothing has been done yet, for want of this */
    struct outcome outcome;
    bool in_tandem;
};

/* Returns whether the launch has been dealt with; if not, it is the host's. */
static bool try_device(struct hm_rt_launch *launch, struct loop *loop, const struct survey *survey,
                       struct placement *placed)
{
    struct error error;
    struct build *build = loop_build(loop, placed->decision.place, survey->variant);
    enum progress progress = build->progress;
    if (progress == PENDING) {
        placed->awaited = build;
        return true;
    }
    bool timed = (progress == READY && gauge_prepare(loop, build->place)) ||
                 placed->decision.timed || launch->company == COMPANY_FARM ||
                 timing_is_due(loop, build->place, &survey->demand);
    if (progress == READY && offload(launch, survey, build, timed ? OFFLOAD_TIMED : OFFLOAD_QUEUED,
                                     &placed->outcome, &error)) {
        loop->tandem.last = copies_only(build->place);
        if (lane > HOST)
            lane_note(survey, launch->kernel);
        record_launch(loop, survey, build->place, survey->demand.work,
                      placed->outcome.whole_s - placed->outcome.waiting_s);
        timing_observe(loop, build->place, &survey->demand, timed ? placed->outcome.seconds : 0);
        return true;
    }
    loop_hindered(loop, progress == READY ? &error : &build->failure);
    return false;
}

static struct survey survey; /* under the lock */
static const struct decision stay = { .place = HOST, .settled = true };

static void announce(const struct hm_rt_launch *launch, struct loop *loop,
                     const struct demand *whole, struct decision decision)
{
    struct demand demand = *whole;
    if (decision.slice) {
        double work = launch_work(launch, decision.slice);
        demand =
            demand_part(whole, (double)decision.slice / (double)(launch->count - launch->from));
        demand_reweigh(&demand, work);
    }
    timing_take_tally(loop);
    timing_announce(loop, &demand, host_threads(launch));
    POKE(loop->quick_work,
         decision.settled && !runtime.settings.record ? SETTLED_GROWTH * whole->work : 0);
    POKE(loop->quick_epoch, PEEK(runtime.epoch));
}

static double allowed_following_s(const struct hm_rt_launch *launch, const struct loop *loop,
                                  int given)
{
    if (launch->kernel->lead_count == 0 || given > HOST || loop->wanted_away ||
        runtime.settings.record)
        return INFINITY;
    struct demand demand = survey_demand(launch);
    double host_s = loop->host_s + timing_on_host(loop, &demand, host_threads(launch));
    double allowed_s = MAX(FOLLOWING_SHARE * host_s - loop->following_s, FREE_FOLLOWING_S);
    return allowed_s >= loop->last_following_s ? allowed_s : -1;
}

/* An attempt that has failed is not made again until twice the time can be spared. */
static void charge_following(struct loop *loop, double allowed_s, bool succeeded)
{
    loop->following_s += survey.following_s;
    if (allowed_s > 0)
        loop->last_following_s = (succeeded ? 1 : 2) * survey.following_s;
}

static struct pairing forced_pairing(const struct hm_rt_launch *launch, int place)
{
    struct pairing pairing = { 0 };
    if (runtime.settings.share > 0 && place > HOST && tandem_is_possible(launch)) {
        pairing.sides = copies_only(HOST) | copies_only(place);
        pairing.shares[place] = runtime.settings.share;
    }
    return pairing;
}

static struct placement place_locked(struct hm_rt_launch *launch, struct loop *loop, int given)
{
    struct placement placed = { .decision = { .place = given } };
    struct decision *decision = &placed.decision;
    struct error error;
    double allowed_s = allowed_following_s(launch, loop, given);
    bool surveyed = survey_take(launch, allowed_s, &survey, &error);
    loop->wanted_away = false;
    if (!surveyed) {
        loop_hindered(loop, &error);
        *decision = stay;
    } else {
        if (given == UNPLANNED)
            *decision = decide(loop, launch, &survey, host_threads(launch));
        else
            decision->pairing = forced_pairing(launch, given);
        if (runtime.settings.record)
            *decision = (struct decision){ .place = decision->place, .timed = true };
        if (lane > HOST && !runtime.settings.record)
            lane_prepare(&survey, launch->kernel);
        record_prepare(&survey, launch->kernel);
        loop->wanted_away = decision->place != HOST || decision->slice || decision->pairing.sides;
        if (launch->company == COMPANY_AHEAD && loop->wanted_away)
            *decision = (struct decision){ .place = HOST }; /* its team will meet next time */
        placed.in_tandem = decision->pairing.sides &&
                           tandem_begin(launch, loop, decision->pairing, host_threads(launch));
        if (placed.in_tandem && given == UNPLANNED)
            decide_observe(copies_source(decision->pairing.sides & ~copies_only(HOST)));
        if (placed.in_tandem)
            return placed;
        if (decision->place != HOST && try_device(launch, loop, &survey, &placed)) {
            if (given == UNPLANNED && !placed.awaited)
                decide_observe(decision->place);
            return placed;
        }
        *decision = decision->place == HOST ? *decision : stay;
        launch_fetch(&survey, launch->kernel);
    }
    loop->tandem.last = copies_only(HOST);
    charge_following(loop, allowed_s, surveyed);
    announce(launch, loop, &survey.demand, *decision);
    return placed;
}

static int take_outcome(struct hm_rt_launch *launch, const struct outcome *outcome, int place)
{
    const struct hm_rt_kernel *kernel = launch->kernel;
    const struct hm_rt_stop *stop = (const void *)outcome->results;
    count(kernel->state, place);
    if (!runtime.settings.verify) {
        if (kernel->stop && stop->site)
            kernel->stop(stop);
        for (int seat = 0; seat < outcome->seats; seat++)
            outcome_apply(outcome, kernel, seat, (seat ? team_launch(seat) : launch)->results);
        return HM_RT_TAKE_RESULTS;
    }
    verify_expect_results(launch, outcome);
    launch->to = launch->count;
    launch->finished = false;
    launch->stage = STAGE_VERIFYING + place;
    return HM_RT_RUN_HOST;
}

/* `given` is the place that the settings or a plan name, or UNPLANNED. */
static int place_rest(struct hm_rt_launch *launch, struct loop *loop, int given)
{
    struct placement placed;
    /* A wait counts as busy before the next decision, which would else take it for touches. */
    do {
        double began_s = clock_seconds();
        runtime_lock();
        placed = place_locked(launch, loop, given);
        runtime_unlock();
        if (placed.awaited)
            progress_await(&placed.awaited->progress);
        else if (placed.decision.place == HOST || !runtime.settings.forced)
            require_named_devices();
        POKE(busy_s, PEEK(busy_s) + clock_seconds() - began_s);
    } while (placed.awaited);

    if (placed.in_tandem)
        return tandem_step(launch, loop);
    if (placed.decision.place != HOST) {
        int next = take_outcome(launch, &placed.outcome, placed.decision.place);
        free(placed.outcome.results);
        return next;
    }
    if (given != UNPLANNED && !runtime.settings.record)
        return launch_on_host(launch);
    long iterations = placed.decision.slice ? placed.decision.slice : launch->count - launch->from;
    return time_on_host(launch, iterations, launch_work(launch, iterations));
}

static bool is_settled(struct loop *loop, double work)
{
    return work < PEEK(loop->quick_work) && PEEK(loop->quick_epoch) == PEEK(runtime.epoch) &&
           PEEK(loop->tally.seconds) < SETTLED_S;
}

/* Reading the clock twice is a large part of a brief launch, so most of those are not timed. */
static int stay_settled(struct hm_rt_launch *launch, struct loop *loop, double work)
{
    double seconds = launch->company == COMPANY_FARM ? 0 : tally_usual_s(&loop->tally, work);
    if (seconds == 0)
        return time_on_host(launch, launch->count, work);
    tally_add(&loop->tally, work, seconds);
    POKE(busy_s, PEEK(busy_s) + seconds);
    return launch_on_host(launch);
}

/* Without devices there is nothing to decide. */
static int time_for_history(struct hm_rt_launch *launch, struct loop *loop, double work)
{
    if (is_settled(loop, work))
        return stay_settled(launch, loop, work);
    struct demand demand = survey_demand(launch);
    runtime_lock();
    load_watch();
    announce(launch, loop, &demand, stay);
    runtime_unlock();
    return time_on_host(launch, launch->count, work);
}

/* Within a team that is no farm, each thread's launch would claim the savings of a whole device.
 * And the others may be using atomics on the same data. */
static bool may_be_nested(const struct hm_rt_launch *launch)
{
    const struct hm_rt_kernel *kernel = launch->kernel;
    for (int i = 0; i < kernel->root_count; i++)
        if (kernel->roots[i].flags & HM_RT_ATOMIC)
            return false;
    return launch->company == COMPANY_FARM || (runtime.settings.forced && runtime.offloads);
}

static int begin(struct hm_rt_launch *launch, struct loop *loop)
{
    if (in_runtime || lane == HOST || is_loading(loop))
        return launch_on_host(launch);
    bool combined = !(launch->kernel->flags & HM_RT_TEAM);
    bool nested = survey_is_nested(launch->kernel) && !may_be_nested(launch);
    if (launch->count <= 0 || launch->serial || (combined && launch->threads == 1) || nested) {
        require_named_devices();
        return launch_on_host(launch);
    }
    double work = launch->work = launch_work(launch, launch->count);
    loop_note_launch(loop, work);
    if (!runtime.offloads)
        return time_for_history(launch, loop, work);
    int given = lane > HOST               ? lane
                : runtime.settings.forced ? runtime.settings.devices.count
                                          : itinerary_next(loop, work);
    if (runtime.settings.record)
        record_arrive();
    else if (given == HOST && PEEK(runtime.epoch) == 0)
        return launch_on_host(launch);
    if (given == UNPLANNED && is_settled(loop, work))
        return stay_settled(launch, loop, work);
    return place_rest(launch, loop, given);
}

static void record_on_host(const struct hm_rt_launch *launch, struct loop *loop, double seconds)
{
    struct error ignored;
    runtime_lock();
    bool surveyed = survey_take(launch, INFINITY, &survey, &ignored);
    record_launch(loop, surveyed ? &survey : NULL, HOST, launch->work, seconds);
    runtime_unlock();
    record_depart();
}

static int resume(struct hm_rt_launch *launch, struct loop *loop)
{
    double seconds = clock_seconds() - launch->began_s;
    if (launch->company == COMPANY_FARM)
        seconds = farmed_seconds(loop, seconds);
    tally_add(&loop->tally, launch->work, seconds);
    POKE(busy_s, PEEK(busy_s) + seconds);
    if (launch->to == launch->count) {
        if (runtime.settings.record)
            record_on_host(launch, loop, seconds);
        count(loop, HOST);
        return HM_RT_DONE;
    }
    launch->from = launch->to;
    return place_rest(launch, loop, UNPLANNED);
}

int launch_step(struct hm_rt_launch *launch, struct loop *loop)
{
    if (launch->stage == STAGE_TIMING)
        return resume(launch, loop);
    if (launch->stage == STAGE_TANDEM)
        return tandem_step(launch, loop);
    if (launch->stage != STAGE_NEW) {
        verify_compare(launch, launch->stage - STAGE_VERIFYING);
        return HM_RT_DONE;
    }
    int next = begin(launch, loop);
    if (launch->company != COMPANY_NONE) {
        bool stays = next == HM_RT_RUN_HOST && launch->to == launch->count && !loop->wanted_away;
        loop_settle_meetings(loop, stays ? MAX(launch->work, 1) : 0);
    }
    return next;
}

EXPORT void hm_rt_count(struct hm_rt_kernel *kernel, int by_team)
{
    if (!kernel->state)
        return;
    if (runtime.offloads && runtime.settings.forced && !is_loading(kernel->state))
        require_named_devices();
    if (runtime.settings.stats && (!by_team || team_seat() == 0))
        stats_count_launch(kernel->state, HOST);
}
