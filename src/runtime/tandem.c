/* The devices' copies and kernels are queued, and the host then runs its own part, so no core is
 * lost to driving them. Seams follow on the host when the devices have finished. The last
 * iterations are always a device's, and its results are folded in last. */
#include "runtime/tandem.h"

#include "runtime/launch.h"
#include "runtime/pairing.h"
#include "runtime/part.h"
#include "runtime/residence.h"
#include "runtime/seam.h"
#include "runtime/stats.h"

#include <stdlib.h>

/* A sample is this share of the work, and must fill the device to say anything. */
static const double SAMPLE_SHARE = 1.0 / 32;

/* One at a time. It is its thread's from `begin` until `taken` is cleared. */
static struct {
    atomic_bool taken;
    struct part parts[MOST_PLACES]; /* from the last iterations to the first */
    int part_count;
    int next_seam; /* lies before this part */
    long host_end;
    bool host_began;
    bool copies; /* each part has its own of what is written, and there are no seams */
    double host_work, host_s, expected_s, slowest_s, began_s, fetching_s, stepped_s;
} tandem;
static struct survey survey; /* under the lock */

bool tandem_is_possible(const struct hm_rt_launch *launch)
{
    const struct hm_rt_kernel *kernel = launch->kernel;
    const struct settings *settings = &runtime.settings;
    for (int i = 0; i < kernel->root_count; i++)
        if (kernel->roots[i].flags & (HM_RT_REACHED | HM_RT_JOINED | HM_RT_ATOMIC))
            return false;
    return (kernel->flags & HM_RT_DIVISIBLE) && !kernel->stop && launch->count - launch->from > 1 &&
           runtime.protects && settings->share != 0 && !settings->record &&
           !settings->goal.capped && !tandem.taken && launch->company != COMPANY_FARM;
}

static struct part new_part(int place, long from, long to)
{
    return (struct part){ .place = place, .from = from, .to = to, .copies = tandem.copies };
}

static bool is_untried_twin(const struct loop *loop, int place, int sampled)
{
    const struct processor *own = place_processor(place), *other = place_processor(sampled);
    return loop->timings[place].correction.count == 0 && same(own->key, other->key) &&
           own->lanes == other->lanes;
}

/* It is cut from the end, so the rest stays in one piece. */
static bool run_sample(struct hm_rt_launch *rest, struct loop *loop, struct pairing *pairing)
{
    int place = pairing->unproven;
    double work = launch_work(rest, rest->count - rest->from);
    struct part *part = &tandem.parts[0];
    *part = new_part(place, seam_start_for(rest, SAMPLE_SHARE * work), rest->count);
    if (!survey_part(rest, part->from, part->to, &survey) ||
        !place_is_filled(place, survey.demand.device_width) || !part_send(part, rest, loop))
        return false;
    part_join(part, loop);
    tandem.part_count = 1;
    rest->count = part->from;
    for (int twin = HOST + 1; twin < place_count && part->outcome.seconds > 0; twin++)
        if (twin == place || is_untried_twin(loop, twin, place))
            pairing->run_s[twin] = part_run_s(part) * work / part->work;
    pairing_balance(pairing);
    return true;
}

/* Lists the devices' parts after those that there are, and returns the new number. */
static int cut(struct hm_rt_launch rest, const struct pairing *pairing)
{
    double work = launch_work(&rest, rest.count - rest.from);
    int count = tandem.part_count;
    for (int place = place_count - 1; place > HOST && rest.count > rest.from; place--) {
        if (!copies_has(pairing->sides, place))
            continue;
        bool last = copies_source(pairing->sides) == place;
        long start = last ? rest.from : seam_start_for(&rest, pairing->shares[place] * work);
        long end = start;
        if (!last && (start == rest.from || !(tandem.copies || seam_find(&rest, start, &end))))
            break;
        tandem.parts[count++] = new_part(place, start, rest.count);
        rest.count = end;
    }
    tandem.host_end = rest.count;
    return count;
}

static void open_for_host(const struct hm_rt_launch *launch, long from, long to)
{
    double began_s = clock_seconds();
    if (from < to && survey_part(launch, from, to, &survey))
        launch_fetch(&survey, launch->kernel);
    tandem.fetching_s += clock_seconds() - began_s;
}

/* A copy from a device waits for all that has been queued there, so what one part needs from
 * another's device comes home before any begins. */
static void open_for_others(const struct hm_rt_launch *launch, int count)
{
    for (struct part *part = tandem.parts + tandem.part_count; part < tandem.parts + count;
         part++) {
        if (!survey_part(launch, part->from, part->to, &survey))
            continue;
        for (struct region *r = survey.regions; r < survey.regions + launch->kernel->root_count;
             r++)
            if (r->block)
                residence_relay(r->block, region_start(r), region_end(r),
                                tandem.copies && r->writes ? HOST : part->place);
    }
}

/* Beside a GPU, copying all that is written at each launch costs more than the host can add. */
static bool has_only_nodes(const struct pairing *pairing)
{
    for (int place = HOST + 1; place < place_count; place++)
        if (copies_has(pairing->sides, place) && !places[place].remote)
            return false;
    return true;
}

bool tandem_can_cut(const struct hm_rt_launch *launch, struct loop *loop,
                    const struct pairing *pairing)
{
    tandem.part_count = 0;
    tandem.copies = false;
    bool surveyed = survey_part(launch, launch->from, launch->count, &survey);
    bool may_copy = surveyed && has_only_nodes(pairing) && seam_allows_copies(launch, &survey);
    bool can = surveyed && survey_writes_only_blocks(&survey, launch->kernel->root_count) &&
               cut(*launch, pairing) > 0;
    tandem.copies = may_copy && !can;
    can = can || (tandem.copies && cut(*launch, pairing) > 0);
    if (!can)
        pairing_rest(loop);
    return can;
}

bool tandem_begin(const struct hm_rt_launch *launch, struct loop *loop, struct pairing pairing,
                  int threads)
{
    struct hm_rt_launch rest = *launch;
    tandem.fetching_s = tandem.host_s = 0;
    tandem.began_s = clock_seconds();
    if (!tandem_can_cut(launch, loop, &pairing))
        return false;
    /* Without a sample, only later launches can correct the model. */
    if (pairing.unproven != HOST && !run_sample(&rest, loop, &pairing) && loop_launches(loop) == 0)
        return false;

    /* First, as a copy from a device waits for all that has been queued there. */
    int count = cut(rest, &pairing);
    if (count - tandem.part_count > 1)
        open_for_others(launch, count);
    open_for_host(launch, launch->from, tandem.host_end);
    struct demand demand = survey.demand;
    while (tandem.part_count < count && part_send(&tandem.parts[tandem.part_count], launch, loop))
        tandem.part_count++;
    if (tandem.part_count == 0) {
        pairing_rest(loop);
        return false;
    }
    tandem.expected_s = pairing_finish_s(&pairing, pairing.shares);
    bool has_part = tandem.host_end > launch->from;
    tandem.host_work = has_part ? demand.work : 0;
    timing_take_tally(loop);
    if (has_part)
        timing_announce(loop, &demand, threads);
    POKE(loop->quick_work, 0);
    memcpy(loop->tandem.shares, pairing.shares, sizeof pairing.shares);
    tandem.next_seam = tandem.part_count;
    tandem.host_began = false;
    return tandem.taken = true;
}

/* A tandem's first launch also sets the data in place, and so tells nothing of the next. */
static void join_all(struct loop *loop)
{
    tandem.slowest_s = tandem.host_s;
    for (struct part *part = tandem.parts; part < tandem.parts + tandem.part_count; part++) {
        if (part->joined)
            continue;
        part_join(part, loop);
        tandem.slowest_s = MAX(tandem.slowest_s, part->outcome.whole_s);
        if (tandem_is_running(&loop->tandem))
            correction_add(&loop->tandem.moving[part->place], (struct cost){ 0, part->work },
                           MAX(part->outcome.whole_s - part_run_s(part), LEAST_S));
    }
}

/* A part that takes longer than its share of the whole, as on a device that it cannot fill, counts
 * as overhead. And whatever the host had to fetch, something else has had to send, or will. */
static void close_accounts(struct loop *loop)
{
    double work = tandem.host_work;
    struct tandem_state *state = &loop->tandem;
    double overhead_s = clock_seconds() - tandem.began_s -
                        MIN(tandem.slowest_s, tandem.expected_s) + tandem.fetching_s;
    for (int i = 0; i < tandem.part_count; i++)
        overhead_s += tandem.parts[i].outcome.deferred_s;
    if (tandem_is_running(state))
        correction_add(&state->overhead, (struct cost){ 0, 1 }, MAX(overhead_s, LEAST_S));
    state->last = tandem.host_work > 0 ? copies_only(HOST) : 0;
    for (int i = 0; i < tandem.part_count; i++) {
        state->last |= copies_only(tandem.parts[i].place);
        work += tandem.parts[i].work;
    }
    state->launches++;
    state->host_shares += tandem.host_work / MAX(work, 1);
}

static int run_on_host(struct hm_rt_launch *launch, long from, long to)
{
    launch->from = from;
    launch->to = to;
    launch->finished = false;
    launch->stage = STAGE_TANDEM;
    launch->began_s = clock_seconds();
    return HM_RT_RUN_HOST;
}

static int take_results(struct hm_rt_launch *launch, struct loop *loop)
{
    for (int i = tandem.part_count; i-- > 0;) {
        outcome_apply(&tandem.parts[i].outcome, launch->kernel, 0, launch->results);
        free(tandem.parts[i].outcome.results);
    }
    for (int place = HOST + 1; runtime.settings.stats && place < place_count; place++)
        if (copies_has(loop->tandem.last, place))
            stats_count_launch(loop, place);
    tandem.taken = false;
    return HM_RT_TAKE_RESULTS;
}

int tandem_step(struct hm_rt_launch *launch, struct loop *loop)
{
    if (!tandem.host_began) {
        tandem.host_began = true;
        tandem.stepped_s = clock_seconds();
        if (tandem.host_end > launch->from)
            return run_on_host(launch, launch->from, tandem.host_end);
    } else if (tandem.next_seam == tandem.part_count) {
        tandem.host_s = clock_seconds() - launch->began_s;
        tally_add(&loop->tally, tandem.host_work, tandem.host_s);
    }
    runtime_lock();
    if (tandem.next_seam == tandem.part_count)
        join_all(loop);
    long from = 0, to = 0;
    while (from == to && tandem.next_seam > 0) {
        int seam = --tandem.next_seam;
        from = seam + 1 < tandem.part_count ? tandem.parts[seam + 1].to : tandem.host_end;
        to = tandem.parts[seam].from;
    }
    open_for_host(launch, from, to);
    if (from == to)
        close_accounts(loop);
    runtime_unlock();
    if (from < to)
        return run_on_host(launch, from, to);
    POKE(busy_s, PEEK(busy_s) + clock_seconds() - tandem.stepped_s);
    return take_results(launch, loop);
}
