/* The host's line, and Lenzi's one-sample heuristic for each kernel on a GPU. */
#include "runtime/power.h"

#include "runtime/gauge.h"
#include "runtime/openmp.h"
#include "runtime/past.h"

#include <math.h>

/* A kernel that is tiled in registers can draw a card's limit with a quarter of the warps. */
static const double MOST_ALPHA = 8;
/* A kernel is widened by this factor at most for each reading, and aims at this share of
 * its room. */
static const double MOST_GROWTH = 4, AIM = 0.97;

static int team; /* under a cap */

static bool has_nvidia_card(void)
{
    static int answer = -1;
    if (answer < 0)
        answer = nvidia_may_exist();
    return answer;
}

/* Until a device has been found or is known from the history, its name is all there is to go by. */
static bool is_card(int place)
{
    const char *name = places[place].request;
    return place_is_gpu(place) && places[place].progress != FAILED &&
           (*place_processor(place)->key || starts_with(name, "cuda") ||
            (same(name, "auto") && has_nvidia_card()));
}

static const struct card_power *card(int place)
{
    return &place_processor(place)->card_power;
}

struct cpu_power power_of_host(void)
{
    return runtime.settings.cpu_power_given ? runtime.settings.cpu_power
                                            : place_processor(HOST)->cpu_power;
}

static double host_watts(double cores)
{
    struct cpu_power line = power_of_host();
    return cpu_watts(&line, cores);
}

int power_team(void)
{
    return team                  ? team
           : omp_get_max_threads ? MIN(omp_get_max_threads(), runtime.cores)
                                 : runtime.cores;
}

/* Of all devices but those in `busy`. A card that the run may not use draws its idle power too. */
static double resting_watts(copies busy)
{
    double watts = 0;
    bool has_card = false;
    for (int place = HOST + 1; place < place_count; place++) {
        if (!is_card(place))
            continue;
        has_card = true;
        if (!copies_has(busy, place))
            watts += places[place].progress == NOT_BEGUN ? card(place)->idle_watts
                                                         : card(place)->awake_watts;
    }
    return has_card || !has_nvidia_card() ? watts : past_idle_card_watts();
}

/* The least that the devices draw if this one is used. */
static double opened_watts(int place)
{
    return resting_watts(copies_only(place)) + (is_card(place) ? card(place)->copy_watts : 0);
}

static int cores_beside(double devices_watts)
{
    int cores = runtime.cores;
    while (cores > 0 && host_watts(cores) + devices_watts > runtime.settings.goal.cap_watts)
        cores--;
    return cores;
}

/* The team cannot shrink later, as programs size arrays by it. So it makes room only for a device
 * that the user or a plan has named. */
void power_begin(void)
{
    const struct settings *settings = &runtime.settings;
    if (!settings->goal.capped || team)
        return;
    past_recall_now();
    int last = place_count - 1;
    bool named = last != HOST && !same(places[last].request, "auto");
    bool opens = named && (settings->forced || cores_beside(opened_watts(last)) > 0);
    double devices_watts = opens ? opened_watts(last) : resting_watts(0);
    int cores = cores_beside(devices_watts);
    if (cores == 0)
        runtime_die(
            "nothing runs within the power cap; the least possible is %ld W, of which %ld W "
            "for devices ('hetmap calibrate' measures theirs)",
            (long)ceil(host_watts(1) + devices_watts), lround(devices_watts));
    if (omp_set_num_threads && cores < power_team())
        omp_set_num_threads(cores);
    team = MIN(cores, power_team());
    double room_watts = settings->goal.cap_watts - host_watts(team) - resting_watts(0);
    for (int place = last; place > HOST; place--) {
        double opening_watts = opened_watts(place) - resting_watts(0);
        places[place].allowed = (opens && place == last) || opening_watts <= room_watts;
        room_watts -= places[place].allowed ? opening_watts : 0;
    }
}

/* What a kernel may draw beyond what its card does when it is merely open. */
static double room_watts(int place)
{
    double cores = fmin(gauge_busy_cores(place), team);
    return AIM * (goal_cap_watts(runtime.settings.goal) - host_watts(MAX(cores, 1)) -
                  resting_watts(copies_only(place)) - card(place)->awake_watts);
}

static struct power_sample guessed_draw(int place, double alpha)
{
    struct gpu_power law = card_reference(card(place));
    double warps = USEFUL_WARPS * place_processor(place)->lanes;
    law.alpha = alpha;
    return (struct power_sample){ .warps = warps, .watts = gpu_watts(&law, 1, warps) };
}

/* This run's reading; else the widest of the history's that is within the cap; else a guess with
 * this alpha. What drew more than the cap says little, as it may draw as much with far
 * fewer warps. */
static struct power_sample known_draw(const struct loop *loop, int place, double alpha)
{
    const struct timing_state *state = &loop->timings[place];
    struct power_sample known = guessed_draw(place, alpha);
    vec_each (draw, state->experience.draws)
        if (AIM * (draw.watts - card(place)->awake_watts) <= room_watts(place))
            known = draw;
    known = state->draw.warps > 0 ? state->draw : known;
    known.watts = MAX(known.watts, card(place)->awake_watts + 1);
    return known;
}

double power_of_kernel(const struct loop *loop, int place, double warps)
{
    struct power_sample known = known_draw(loop, place, USUAL_ALPHA);
    double awake_watts = card(place)->awake_watts;
    return awake_watts + (known.watts - awake_watts) * pow(warps / known.warps, TOTAL_EXPONENT);
}

/* Towards more warps the power is taken to rise in proportion, which is as fast as it can. */
static double warps_within_room(struct power_sample known, int place)
{
    double ratio = MAX(room_watts(place), 0) / (known.watts - card(place)->awake_watts);
    return known.warps * (ratio > 1 ? MIN(ratio, MOST_GROWTH) : pow(ratio, 1 / TOTAL_EXPONENT));
}

/* A reading of a small launch must not hold a large one back more than no reading would. */
static double allowed_warps(const struct loop *loop, int place, double alpha)
{
    if (!runtime.settings.goal.capped)
        return INFINITY;
    struct power_sample known = known_draw(loop, place, alpha);
    double warps = warps_within_room(known, place);
    if (warps >= MOST_GROWTH * known.warps)
        warps = MAX(warps, warps_within_room(guessed_draw(place, MOST_ALPHA), place));
    return warps >= RESIDENT_WARPS * place_processor(place)->lanes ? INFINITY : MAX(warps, 1);
}

double power_of_launch(const struct loop *loop, int place)
{
    if (!place_is_gpu(place))
        return host_watts(power_team()) - host_watts(1);
    return power_of_kernel(
        loop, place,
        MIN(known_draw(loop, place, USUAL_ALPHA).warps, allowed_warps(loop, place, USUAL_ALPHA)));
}

/* Energy times the kth power of time is least where time, weighted by this root of power, is. */
static double weight(enum objective objective, double watts, int threads)
{
    return objective == OBJECTIVE_TIME ? 1
                                       : pow(watts / (host_watts(threads) + resting_watts(0)),
                                             1.0 / (objective - OBJECTIVE_TIME));
}

/* A thread that waits for a device spins. */
double power_weight(const struct loop *loop, copies working, int threads)
{
    if (loop->objective == OBJECTIVE_TIME)
        return 1;
    double watts = host_watts(copies_has(working, HOST) ? threads : 1) + resting_watts(working);
    for (int place = HOST + 1; place < place_count; place++)
        watts += copies_has(working, place) ? power_of_launch(loop, place) : 0;
    return weight(loop->objective, watts, threads);
}

double power_waiting_weight(enum objective objective, int place, int threads)
{
    return weight(objective, host_watts(1) + opened_watts(place), threads);
}

double power_surcharge(enum objective objective, int place, int threads)
{
    double watts = resting_watts(copies_only(place)) + card(place)->awake_watts;
    return weight(objective, host_watts(threads) + watts, threads) - 1;
}

void power_limit(const struct loop *loop, int place, int seats, struct grid *grid)
{
    if (!runtime.settings.goal.capped || (!place_is_gpu(place) && team >= runtime.cores))
        return;
    /* Where the host's cores are the device, each runs one group at a time. */
    size_t members = grid_thread_count(grid) / grid_group_count(grid);
    double threads = place_is_gpu(place)
                         ? WARP * MAX(allowed_warps(loop, place, MOST_ALPHA) / seats, 1)
                         : (double)(members * (size_t)MAX(team / seats, 1));
    if (threads < (double)grid_thread_count(grid))
        grid_limit(grid, (size_t)threads);
}

double power_warps(int place, const struct grid *grid)
{
    return MIN(ceil((double)grid_thread_count(grid) / WARP),
               RESIDENT_WARPS * place_processor(place)->lanes);
}

double power_slowdown(const struct loop *loop, int place, const struct demand *demand, bool settled)
{
    if (!runtime.settings.goal.capped)
        return 1;
    if (!place_is_gpu(place))
        return (double)runtime.cores / team;
    double useful = MIN(demand->device_width / WARP, USEFUL_WARPS * place_processor(place)->lanes);
    return MAX(useful / allowed_warps(loop, place,
                                      settled && gauge_works(place) ? USUAL_ALPHA : MOST_ALPHA),
               1);
}
