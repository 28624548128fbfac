/* From estimates and prices to the policy's question, and from its choice to a slice. */
#include "runtime/decide.h"

#include "runtime/ahead.h"
#include "runtime/load.h"
#include "runtime/pairing.h"
#include "runtime/past.h"
#include "runtime/power.h"
#include "runtime/price.h"

#include <math.h>

/* Compiling a small kernel takes 60 to 90 ms. One that a device has run before is in the cache. */
static const double BUILD_S = 0.08, CACHED_BUILD_S = 2e-3;
/* A loop that may never run again is compiled only if this much is at stake: exit waits for builds.
 */
static const double BUILD_WORTH_S = 0.02;
/* A slice is extrapolated many times, and its page faults or a descheduled thread with it. So an
 * estimate can start a device only after several samples and some time, or after much time; or
 * after a little, if the history has samples too. */
static const double LITTLE_EVIDENCE_S = 5e-3, SOME_EVIDENCE_S = 0.04, MUCH_EVIDENCE_S = 0.2;
enum { SEVERAL_SAMPLES = 3 };
/* The model alone can, at three times a GPU's start-up: it is seldom that far out. */
static const double SURELY_LONG_S = 1;
/* A launch is cut into slices only if this much is at stake... */
static const double SLICE_WORTH_S = 0.01;
/* ...and they last about this long, which hides their barriers. */
static const double SLICE_S = 0.015;
/* One that only checks the history needs no more than a little evidence. */
static const double CHECKING_SLICE_S = 6.5e-3;
/* With every core busy, a start takes a third longer, and the host's loops three times as long. So
 * the host waits for a device that needs less than this share of its time. With cores to spare, it
 * waits only if that rests on more than the default weights. */
static const double PATIENT_SHARE = 0.15;
/* It also waits if its launches are shorter than this and use every core. The starting thread then
 * holds up each barrier for a time slice: launches of 0.4 ms were measured to take 4. */
static const double CRAWLING_S = 2e-3;
enum {
    PROBE_SHARE = 64, /* a first slice is at most one part in this many */
    LEAST_ROUNDS = 4, /* iterations for each thread, below which a launch is not cut */
    /* A core is as fast as this many of a GPU's threads at the very least. */
    THREADS_FOR_A_CORE = 4,
};
/* A device that would only help the host starts for savings of this many times its start-up, if
 * they are this share of the time. */
static const double HELPER_MARGIN = 2, HELPER_SHARE = 0.2;

static struct policy_run run;
static struct policy_use uses[HM_RT_MAX_ROOTS];
static struct policy_launch question;

static bool has_run_before(const struct loop *loop, int place)
{
    return loop->timings[place].experience.samples.count > 0;
}

static struct policy_option device_option(const struct loop *loop, const struct survey *survey,
                                          int place, int threads)
{
    const struct build *build = loop->builds[place][survey->variant];
    enum progress device = places[place].progress, kernel = build ? build->progress : NOT_BEGUN;
    const struct processor *processor = place_processor(place);
    struct copying copying = price_copying(loop->kernel, survey, place);
    double startup_s = processor->open_s + processor->close_s;
    double build_s = has_run_before(loop, place) ? CACHED_BUILD_S : BUILD_S;
    return (struct policy_option){
        .possible = device != FAILED && kernel != FAILED && places[place].allowed,
        .hopeless = processor->predictor.kind == PROCESSOR_GPU &&
                    survey->demand.device_width <= THREADS_FOR_A_CORE * threads,
        .run_s = timing_on_device(loop, place, &survey->demand, threads, copying.awaited) +
                 copying.seconds,
        .startup_s = device == NOT_BEGUN ? startup_s : 0,
        .wait_s = (device == READY ? 0 : startup_s) + (kernel == READY ? 0 : build_s),
    };
}

static bool can_slice(const struct hm_rt_launch *launch, int threads)
{
    return (launch->kernel->flags & HM_RT_DIVISIBLE) &&
           launch->count - launch->from >= (long)LEAST_ROUNDS * threads;
}

/* The history is evidence enough, unless the time depends on the data, or it has only lone launches
 * and a slice can check them. */
static bool is_measured(const struct loop *loop, bool sliceable)
{
    long count = loop->timings[HOST].correction.count;
    vec_each (sample, loop->timings[HOST].experience.samples)
        if (!sample.demand.guessed && (sample.launches > 1 || !sliceable))
            return true;
    if (has_run_before(loop, HOST) && count > 0)
        return loop->host_s >= LITTLE_EVIDENCE_S;
    return loop->host_s >= (count >= SEVERAL_SAMPLES ? SOME_EVIDENCE_S : MUCH_EVIDENCE_S);
}

/* Nothing can measure a launch that cannot be sliced, until it is too late. */
static bool is_surely_long(const struct loop *loop, const struct survey *survey, int threads)
{
    return survey->certain_share * timing_on_host(loop, &survey->demand, threads) >= SURELY_LONG_S;
}

/* A countdown multiplies the estimate by hundreds, so the run must have shown it several times. */
static bool can_count_on(const struct loop *loop)
{
    return loop->countdown.known && PEEK(busy_s) >= SOME_EVIDENCE_S &&
           loop->timings[HOST].correction.count >= SEVERAL_SAMPLES;
}

/* Until something tells what the host does to the data between launches, it may spoil all gain. */
static void look_ahead(const struct loop *loop, double work)
{
    struct course so_far = loop_course(loop);
    struct outlook outlook = outlook_from(loop->courses, so_far);
    question.ahead = MAX(0, outlook.steps * so_far.first_work / MAX(work, 1) - 1);
    question.foreseen = outlook.foreseen;
    question.hinted = outlook.hinted;
    if (can_count_on(loop)) {
        question.ahead = MAX(question.ahead, loop->countdown.work_ahead / MAX(work, 1) - 1);
        question.hinted |= loop->countdown.passes == 1; /* else an uncounted loop is around it */
    }
    double seen = loop->repeats && !isnan(so_far.touch_share) ? so_far.touch_share : 1;
    question.touch_share = isnan(outlook.touch_share) ? seen : outlook.touch_share;
}

/* Under another objective the policy still counts in seconds, but in those of the host alone. */
static void weigh_question(const struct loop *loop, int threads)
{
    /* An open card goes on drawing more, for about as long as other code has run so far. */
    double others_s = MAX(0, clock_seconds() - runtime.began_s - loop->host_s);
    for (int place = HOST + 1; place < place_count; place++) {
        struct policy_option *option = &question.options[place];
        double waiting = power_waiting_weight(loop->objective, place, threads);
        option->run_s *= power_weight(loop, copies_only(place), threads);
        option->wait_s *= waiting;
        if (option->startup_s > 0)
            option->startup_s = waiting * option->startup_s +
                                others_s * MAX(power_surcharge(loop->objective, place, threads), 0);
        for (struct policy_use *use = uses; use < uses + question.use_count; use++) {
            use->fetch_s[place] *= waiting;
            use->up_s[place] *= waiting;
            use->down_s[place] *= waiting;
            use->touched_s[place] *= waiting;
        }
    }
}

static void put_question(struct loop *loop, const struct survey *survey, int threads, bool measured,
                         struct tallied past)
{
    double host_s = timing_on_host(loop, &survey->demand, threads);
    question = (struct policy_launch){
        .kernel = &loop->policy,
        .uses = uses,
        .use_count = price_uses(loop->kernel, survey, MAX(past.launches, 1), uses),
        .options[HOST] = { .possible = true, .run_s = host_s },
        .measured = measured,
    };
    for (int place = HOST + 1; place < place_count; place++)
        question.options[place] = device_option(loop, survey, place, threads);
    look_ahead(loop, survey->demand.work);
}

/* What ran on the host since the last decision counts as so many launches like this one, but never
 * as more time than it took. */
static double launches_like(struct tallied past, double work)
{
    double times = MIN(past.work / MAX(work, 1), past.seconds / question.options[HOST].run_s);
    return MIN(times, past.launches);
}

static long choose_slice(const struct loop *loop, const struct hm_rt_launch *launch,
                         struct policy_choice choice, int threads)
{
    long left = launch->count - launch->from;
    double slice_s = !question.measured && has_run_before(loop, HOST) ? CHECKING_SLICE_S : SLICE_S;
    double iterations = 0, brief = (double)left * slice_s / question.options[HOST].run_s;
    bool guessed = launch->kernel->flags & HM_RT_WORK_GUESSED,
         worthwhile = choice.saving_s > SLICE_WORTH_S;
    if (!can_slice(launch, threads))
        return 0;
    if (worthwhile && places[choice.wanted].progress != NOT_BEGUN)
        iterations = brief;
    else if ((worthwhile && !question.measured) ||
             (guessed && loop->timings[HOST].correction.count == 0))
        /* Slices grow, so that a stall at each one's barrier cannot pass for work. */
        iterations = MAX(MIN(brief, (double)launch->count / PROBE_SHARE), (double)launch->from);
    else if (worthwhile && guessed) /* later iterations may be longer than those seen so far */
        iterations = (double)launch->from;
    if (iterations == 0 || iterations > (double)left / 2)
        return 0;
    return MAX((long)iterations / threads, 1) * threads;
}

static bool fetches_nothing(int place)
{
    for (int i = 0; i < question.use_count; i++)
        if (uses[i].fetch_s[place] > 0)
            return false;
    return true;
}

static bool is_worth_waiting_for(const struct loop *loop, struct policy_choice choice, int threads)
{
    const struct policy_option *wanted = &question.options[choice.wanted];
    double host_s = question.options[HOST].run_s;
    if (wanted->wait_s == 0 || places[choice.wanted].progress == NOT_BEGUN ||
        choice.saving_s + choice.promised_s < wanted->wait_s)
        return false;
    bool hinders = threads == runtime.cores && places[choice.wanted].progress == PENDING;
    bool known =
        has_run_before(loop, choice.wanted) ||
        (place_processor(choice.wanted)->trained && !(loop->kernel->flags & HM_RT_WORK_GUESSED));
    double share = wanted->run_s / host_s + (question.ahead > 0 ? question.touch_share : 0);
    return (hinders && host_s < CRAWLING_S) || ((known || hinders) && share <= PATIENT_SHARE);
}

/* A GPU that the policy wants anyway will soon have shown what it needs alone, while sharing on a
 * wrong guess moves the data twice. */
static bool will_be_shown(const struct pairing *offer, struct policy_choice choice)
{
    return offer->guessed && choice.wanted != HOST && !places[choice.wanted].remote;
}

/* Gets devices ready that would lose to the host, but gain beside it. Returns the last, or HOST. */
static int engage_helpers(struct loop *loop, const struct hm_rt_launch *launch,
                          const struct pairing *offer, double times)
{
    static double forgone_s;
    int helper = HOST;
    if (offer->gain_s < HELPER_SHARE * question.options[HOST].run_s ||
        !tandem_can_cut(launch, loop, offer))
        return HOST;
    forgone_s += times * offer->gain_s;
    double ahead_s =
        offer->gain_s * (1 + MIN(question.ahead, POLICY_CREDIT * forgone_s / offer->gain_s));
    for (int place = HOST + 1; place < place_count; place++) {
        if (!copies_has(offer->sides, place) || question.options[place].wait_s == 0)
            continue;
        helper = place;
        if (question.measured &&
            forgone_s + ahead_s >= HELPER_MARGIN * question.options[place].startup_s)
            loop_build(loop, place, loop->variant);
    }
    return helper;
}

struct decision decide(struct loop *loop, const struct hm_rt_launch *launch,
                       const struct survey *survey, int threads)
{
    past_recall(loop, &survey->demand, threads);
    load_watch();
    struct tallied past = timing_take_tally(loop);
    loop->repeats |= launch->from == 0 && past.launches > 0;
    if (launch->from == 0)
        countdown_update(&loop->countdown, loop->work);
    loop->variant = survey->variant;
    bool sliceable = can_slice(launch, threads);
    put_question(loop, survey, threads,
                 is_measured(loop, sliceable) ||
                     (!sliceable && is_surely_long(loop, survey, threads)),
                 past);
    struct pairing ready = { 0 }, ideal = { 0 };
    bool has_nodes = runtime.settings.nodes.count > 0; /* which gain only by working together */
    if (sliceable && tandem_is_possible(launch)) {
        pairing_observe(loop, &question, survey->demand.work);
        ready = pairing_offer(loop, &question, &survey->demand, threads, true);
        ideal = ready.sides && !has_nodes
                    ? ready
                    : pairing_offer(loop, &question, &survey->demand, threads, false);
    }
    if (loop->objective != OBJECTIVE_TIME)
        weigh_question(loop, threads);
    double times = launches_like(past, survey->demand.work);
    policy_learn(&run, &question, HOST, times);

    struct policy_choice choice = policy_choose(&run, &question);
    if (choice.start || (places[choice.wanted].progress != NOT_BEGUN &&
                         (loop->repeats || choice.saving_s + choice.promised_s > BUILD_WORTH_S)))
        loop_build(loop, choice.wanted, survey->variant);
    if (choice.start)
        ahead_start(loop, choice.wanted);
    else
        ahead_foresee(&run, &question, loop, threads);
    int filler = ahead_filler(&question, loop, survey);
    if (filler != HOST)
        return (struct decision){ .place = filler };

    struct policy_choice hope = choice;
    int helper = (choice.wanted == HOST && !ready.sides) || has_nodes
                     ? engage_helpers(loop, launch, &ideal, times)
                     : HOST;
    if (helper != HOST)
        hope = (struct policy_choice){ .wanted = helper, .saving_s = ideal.gain_s };
    struct decision decision = { .place = choice.place,
                                 .slice = choose_slice(loop, launch, hope, threads) };
    if (has_nodes && helper != HOST && decision.slice && !runtime.settings.record)
        return (struct decision){ .place = HOST,
                                  .slice = decision.slice }; /* until all are ready */
    if (question.measured && !will_be_shown(&ready, choice) &&
        (!choice.trial || copies_has(ready.sides, choice.place)))
        decision.pairing = ready;
    if (decision.pairing.sides && choice.trial) { /* a tandem times each of its sides anyway */
        choice.trial = false;
        decision.place = choice.place = choice.wanted;
    }
    bool waits = question.options[choice.place].wait_s > 0;
    if (is_worth_waiting_for(loop, choice, threads))
        decision.place = choice.wanted;
    else if (waits && decision.slice && !runtime.settings.record && fetches_nothing(HOST) &&
             !choice.trial)
        decision.place = HOST; /* better to work than to wait */
    if (choice.trial && decision.place == HOST)
        decision.slice = 0;
    loop->timings[choice.place].on_trial |= choice.trial;
    decision.timed = choice.trial;
    decision.settled = decision.place == HOST && !decision.slice && !choice.trial && !ready.sides;
    return decision;
}

void decide_observe(int place)
{
    for (int i = 0; i < question.use_count; i++)
        memset(uses[i].touched_s, 0, sizeof uses[i].touched_s);
    policy_learn(&run, &question, place, 1);
}
