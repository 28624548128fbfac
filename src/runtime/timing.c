/* Keeping a loop's measurements, and estimating from them. */
#include "runtime/timing.h"

#include "runtime/load.h"
#include "runtime/power.h"

/* Where the host is slower or faster than modelled by up to this factor, that is its own affair.
 * The rest is put down to the count of operations, and so holds for devices too. */
static const double HOST_PECULIARITY = 2;
/* Slices double in size, and their times scatter by less than this. */
static const double REFUTING_FACTOR = 1.5;
/* A loop that takes more than this many times what its history says may be in a passing stall.
 * Multiplied by the launches that the history promises, that would start a device for nothing. */
static const double STALL_FACTOR = 4, LONGEST_STALL_S = 0.15;
enum {
    MOST_MEASURES = 64, /* of a loop in a place */
    TIMED_IN_A_BIN = 3,
    TIMED_EVERY = 32,
    RETIMED_FACTOR = 4, /* a launch this much larger or smaller than the last timed one is timed */
};

static struct arena arena;

static struct measure *measure_of(const struct timing_state *state, int bin, int lanes)
{
    for (int i = state->measures.count; i-- > 0;)
        if (state->measures.items[i].bin == bin && state->measures.items[i].sample.lanes == lanes)
            return &state->measures.items[i];
    return NULL;
}

static void add_measure(struct timing_state *state, struct sample sum, double most_s)
{
    int bin = demand_bin(&sum.demand);
    struct measure *measure = measure_of(state, bin, sum.lanes);
    if (measure) {
        double scale = measure->sample.demand.work / MAX(sum.demand.work, 1);
        measure->sample.launches += sum.launches;
        measure->sample.seconds += scale * sum.seconds;
        measure->most_s = MAX(measure->most_s, scale * most_s);
    } else if (runtime.settings.history && state->measures.count < MOST_MEASURES) {
        vec_push(&arena, &state->measures, (struct measure){ bin, sum, most_s });
    }
}

struct sample measure_sample(const struct measure *measure)
{
    struct sample mean = measure->sample;
    if (mean.launches > 1)
        mean.seconds = (mean.seconds - measure->most_s) / (double)(mean.launches - 1);
    return mean;
}

/* Before this run's corrections. */
static struct cost known_cost(const struct loop *loop, int place, const struct demand *demand,
                              int lanes)
{
    return experience_cost(&loop->timings[place].experience, &place_processor(place)->predictor,
                           demand, lanes);
}

static struct cost corrected_cost(const struct timing_state *state, struct cost known)
{
    return cost_scaled(known, correction_scale(&state->correction, known));
}

/* A place that does better on trial was misjudged, or has lost its load. */
static void correct(struct timing_state *state, struct cost known, double seconds)
{
    if (state->on_trial && seconds < cost_seconds(corrected_cost(state, known)))
        state->correction.count = 0;
    state->on_trial = false;
    correction_add(&state->correction, known, seconds);
}

/* Smaller launches that made a larger one look much too slow had measured something else, as when
 * two threads share a core and each barrier takes a time slice. */
static void correct_host(struct timing_state *state, struct cost known, double work, double seconds)
{
    if (work >= REFUTING_FACTOR * state->timed_work &&
        REFUTING_FACTOR * seconds <= cost_seconds(corrected_cost(state, known)))
        state->correction.count = 0;
    state->timed_work = work;
    correct(state, known, seconds);
}

void timing_announce(struct loop *loop, const struct demand *demand, int threads)
{
    loop->announced = (struct sample){ .demand = *demand, .lanes = threads };
    POKE(loop->tally.alike_work, demand->work);
}

static double take(_Atomic double *sum)
{
    double value = PEEK(*sum);
    POKE(*sum, 0);
    return value;
}

/* A device that an earlier run misjudged would otherwise never be started again. */
static void drop_stale_experience(struct loop *loop)
{
    for (int place = HOST + 1; place < place_count; place++) {
        struct timing_state *state = &loop->timings[place];
        if (state->correction.count == 0 && loop->host_s > experience_life_s(&state->experience))
            state->experience = (struct experience){ 0 };
    }
}

struct tallied timing_take_tally(struct loop *loop)
{
    struct tally *tally = &loop->tally;
    struct tallied all = { take(&tally->seconds), take(&tally->work), take(&tally->launches) };
    struct sample alike = loop->announced;
    if (all.launches == 0)
        return all;
    double slowdown = load_slowdown(alike.lanes);
    loop->host_s += all.seconds;
    loop->work += all.work;
    drop_stale_experience(loop);
    struct demand mean =
        demand_part(&alike.demand, all.work / all.launches / MAX(alike.demand.work, 1));
    correct_host(&loop->timings[HOST], known_cost(loop, HOST, &mean, alike.lanes), mean.work,
                 all.seconds / all.launches / slowdown);

    alike.launches = (long)take(&tally->alike_launches);
    alike.seconds = take(&tally->alike_s) / slowdown;
    double most_s = take(&tally->alike_most_s) / slowdown;
    if (alike.launches > 0)
        add_measure(&loop->timings[HOST], alike, most_s);
    return all;
}

bool timing_is_due(const struct loop *loop, int place, const struct demand *demand)
{
    const struct timing_state *state = &loop->timings[place];
    double ratio = demand->work / MAX(state->timed_work, 1);
    if (ratio > RETIMED_FACTOR || ratio < 1.0 / RETIMED_FACTOR)
        return true;
    if (load_is_shared(place)) /* each wait would cost a turn */
        return false;
    if (state->correction.count < TIMED_IN_A_BIN || state->untimed >= TIMED_EVERY)
        return true;
    if (!runtime.settings.history || state->measures.count == MOST_MEASURES)
        return false;
    const struct measure *measure =
        measure_of(state, demand_bin(demand), place_processor(place)->lanes);
    return !measure || measure->sample.launches < TIMED_IN_A_BIN;
}

void timing_observe(struct loop *loop, int place, const struct demand *demand, double seconds)
{
    struct timing_state *state = &loop->timings[place];
    loop->work += demand->work;
    if (place == HOST) { /* a guest's, which has no tally */
        loop->host_s += seconds > 0 ? seconds : state->timed_s;
        drop_stale_experience(loop);
    }
    state->untimed = seconds > 0 ? 0 : state->untimed + 1;
    if (seconds <= 0)
        return;
    state->timed_s = seconds;
    double slowdown = power_slowdown(loop, place, demand, false);
    seconds /= slowdown;
    int lanes = place_processor(place)->lanes;
    struct cost known = known_cost(loop, place, demand, lanes);
    double alone_s = load_alone_seconds(place, seconds, cost_seconds(corrected_cost(state, known)));
    state->timed_work = demand->work;
    if (alone_s > 0 || seconds < cost_seconds(corrected_cost(state, known)))
        correct(state, known, alone_s > 0 ? alone_s : seconds);
    if (!load_is_shared(place) && slowdown == 1)
        add_measure(
            state,
            (struct sample){ .demand = *demand, .lanes = lanes, .launches = 1, .seconds = seconds },
            seconds);
}

void timing_forget(struct loop *loop, int place)
{
    struct timing_state *state = &loop->timings[place];
    state->correction.count = 0;
    state->measures.count = 0;
    state->timed_work = 0;
}

double timing_on_host(const struct loop *loop, const struct demand *demand, int threads)
{
    struct cost known = known_cost(loop, HOST, demand, threads);
    double seconds = cost_seconds(corrected_cost(&loop->timings[HOST], known));
    if (loop_has_run_before(loop, HOST) && loop->host_s < LONGEST_STALL_S)
        seconds = MIN(seconds, STALL_FACTOR * cost_seconds(known));
    return seconds * load_slowdown(threads);
}

/* For a device that has never run the kernel: both learnt models, and what the host's times say of
 * the count of operations. */
static double predicted_seconds(const struct loop *loop, int place, const struct demand *demand,
                                int threads)
{
    const struct processor *host = place_processor(HOST), *device = place_processor(place);
    struct cost modelled = predictor_cost(&host->predictor, demand, threads);
    struct cost believed =
        corrected_cost(&loop->timings[HOST], known_cost(loop, HOST, demand, threads));
    struct cost cost = predictor_cost(&device->predictor, demand, device->lanes);
    if (places[place].remote && device->predictor.kind != PROCESSOR_GPU) /* cores like the host's */
        return cost.fixed_s + believed.variable_s * threads / device->lanes;
    double surprise = modelled.variable_s > 0 ? believed.variable_s / modelled.variable_s : 1;
    if (demand->guessed)
        return cost.fixed_s + surprise * cost.variable_s;
    cost.variable_s *= surprise / MAX(1 / HOST_PECULIARITY, MIN(surprise, HOST_PECULIARITY));
    return classifier_advise(classifier_odds(&device->classifier, demand, threads),
                             cost_seconds(believed), cost_seconds(cost),
                             predictors_error(&host->predictor, &device->predictor));
}

static double alone_seconds(const struct loop *loop, int place, const struct demand *demand,
                            int threads)
{
    const struct timing_state *state = &loop->timings[place], *host = &loop->timings[HOST];
    if (!timing_is_known(state))
        return predicted_seconds(loop, place, demand, threads);
    struct cost known = known_cost(loop, place, demand, place_processor(place)->lanes);
    /* If its time depends on the data, the host shows how this run's differ from earlier ones'. */
    if (state->correction.count == 0 && demand->guessed && host->experience.samples.count > 0)
        known.variable_s *=
            correction_scale(&host->correction, known_cost(loop, HOST, demand, threads)).variable;
    return cost_seconds(corrected_cost(state, known));
}

double timing_on_device(const struct loop *loop, int place, const struct demand *demand,
                        int threads, bool awaited)
{
    double alone_s = alone_seconds(loop, place, demand, threads);
    return load_shared_seconds(place, alone_s * power_slowdown(loop, place, demand, true), awaited);
}

double timing_saved_before(const struct loop *loop, int place, int threads)
{
    vec_each (course, loop->courses)
        vec_each (sample, loop->timings[place].experience.samples) {
            if (course.arguments != runtime.arguments || sample.demand.work != course.first_work)
                continue;
            double host_s = cost_seconds(known_cost(loop, HOST, &sample.demand, threads));
            double saved_s = host_s * (1 - course.touch_share) - sample.seconds;
            return saved_s > 0 ? saved_s * MIN(course.steps, course.earlier_steps) : 0;
        }
    return 0;
}
