/* From the policy's choice to what is done now: starting, waiting, a slice or a tandem. */
#include "runtime/decide.h"

#include "runtime/ahead.h"
#include "runtime/load.h"
#include "runtime/pairing.h"
#include "runtime/past.h"
#include "runtime/question.h"

/* A loop that may never run again is compiled only if this much is at stake: exit waits
 * for builds. */
static const double BUILD_WORTH_S = 0.02;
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
};
/* A device that would only help the host starts for savings of this many times its start-up, if
 * they are this share of the time. */
static const double HELPER_MARGIN = 2, HELPER_SHARE = 0.2;

static struct policy_run run;
static struct policy_launch question;

static bool can_slice(const struct hm_rt_launch *launch, int threads)
{
    return (launch->kernel->flags & HM_RT_DIVISIBLE) &&
           launch->count - launch->from >= (long)LEAST_ROUNDS * threads;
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
    double slice_s =
        !question.measured && loop_has_run_before(loop, HOST) ? CHECKING_SLICE_S : SLICE_S;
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
        if (question.uses[i].fetch_s[place] > 0)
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
        loop_has_run_before(loop, choice.wanted) ||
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

/* Brings the books up to date, and returns what has run on the host since the last decision. */
static struct tallied catch_up(struct loop *loop, const struct hm_rt_launch *launch,
                               const struct survey *survey, int threads)
{
    past_recall(loop, &survey->demand, threads);
    load_watch();
    struct tallied past = timing_take_tally(loop);
    loop->repeats |= launch->from == 0 && past.launches > 0;
    if (launch->from == 0)
        countdown_update(&loop->countdown, loop->work);
    loop->variant = survey->variant;
    return past;
}

/* Nodes gain only by working together, so the host goes on looking for more of them. */
static bool has_nodes(void)
{
    return runtime.settings.nodes.count > 0;
}

/* Tandems of the places that can begin now, and of all that could be got ready. */
struct offers {
    struct pairing ready, ideal;
};

static struct offers gather_offers(struct loop *loop, const struct demand *demand, int threads)
{
    pairing_observe(loop, &question, demand->work);
    struct offers offers = { .ready = pairing_offer(loop, &question, demand, threads, true) };
    offers.ideal = offers.ready.sides && !has_nodes()
                       ? offers.ready
                       : pairing_offer(loop, &question, demand, threads, false);
    return offers;
}

static void get_ready(struct loop *loop, struct policy_choice choice, int threads)
{
    if (choice.start || (places[choice.wanted].progress != NOT_BEGUN &&
                         (loop->repeats || choice.saving_s + choice.promised_s > BUILD_WORTH_S)))
        loop_build(loop, choice.wanted, loop->variant);
    if (choice.start)
        ahead_start(loop, choice.wanted);
    else
        ahead_foresee(&run, &question, loop, threads);
}

static struct decision act_on(struct loop *loop, struct policy_choice choice,
                              const struct pairing *ready, long slice, int threads)
{
    struct decision decision = { .place = choice.place, .slice = slice };
    if (question.measured && !will_be_shown(ready, choice) &&
        (!choice.trial || copies_has(ready->sides, choice.place)))
        decision.pairing = *ready;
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
    decision.settled = decision.place == HOST && !decision.slice && !choice.trial && !ready->sides;
    return decision;
}

struct decision decide(struct loop *loop, const struct hm_rt_launch *launch,
                       const struct survey *survey, int threads)
{
    struct tallied past = catch_up(loop, launch, survey, threads);
    bool sliceable = can_slice(launch, threads);
    question_put(&question, loop, survey, threads, sliceable, past.launches);
    struct offers offers = { 0 };
    if (sliceable && tandem_is_possible(launch))
        offers = gather_offers(loop, &survey->demand, threads);
    if (loop->objective != OBJECTIVE_TIME)
        question_weigh(&question, loop, threads);
    double times = launches_like(past, survey->demand.work);
    policy_learn(&run, &question, HOST, times);

    struct policy_choice choice = policy_choose(&run, &question), hope = choice;
    get_ready(loop, choice, threads);
    int filler = ahead_filler(&question, loop, survey);
    if (filler != HOST)
        return (struct decision){ .place = filler };

    bool wants_help = (choice.wanted == HOST && !offers.ready.sides) || has_nodes();
    int helper = wants_help ? engage_helpers(loop, launch, &offers.ideal, times) : HOST;
    if (helper != HOST)
        hope = (struct policy_choice){ .wanted = helper, .saving_s = offers.ideal.gain_s };
    long slice = choose_slice(loop, launch, hope, threads);
    if (has_nodes() && helper != HOST && slice && !runtime.settings.record)
        return (struct decision){ .place = HOST, .slice = slice }; /* until all are ready */
    return act_on(loop, choice, &offers.ready, slice, threads);
}

void decide_observe(int place)
{
    question_clear_touches(&question);
    policy_learn(&run, &question, place, 1);
}
