/* Putting a guest's launch to the policy. Nothing is known of a kernel but its times. */
#include "runtime/guest_place.h"
#include "runtime/past.h"
#include "runtime/power.h"
#include "runtime/price.h"

/* Drivers take from 0.1 to 1 s over a program, unless they have it cached. */
static const double BUILD_S = 0.3;
/* For a host that cannot run the kernel, as the policy always weighs one. */
static const double UNABLE_FACTOR = 100;

static struct policy_run run;
static struct policy_use uses[HM_RT_MAX_ROOTS];
static struct policy_launch question;

static double known_s(const struct loop *loop, int place, const struct demand *demand)
{
    return place == HOST ? timing_on_host(loop, demand, runtime.cores)
                         : timing_on_device(loop, place, demand, runtime.cores, false);
}

static struct cost modelled(int place, const struct demand *demand)
{
    const struct processor *processor = place_processor(place);
    return predictor_cost(&processor->predictor, demand, processor->lanes);
}

/* Where it has never run, an item is taken to be as much longer than modelled as where it has. */
static double estimate_s(const struct loop *loop, int place, const struct demand *demand)
{
    if (timing_is_known(&loop->timings[place]))
        return known_s(loop, place, demand);
    struct cost cost = modelled(place, demand);
    for (int other = HOST; other < place_count; other++)
        if (timing_is_known(&loop->timings[other]))
            return cost.fixed_s + cost.variable_s * known_s(loop, other, demand) /
                                      cost_seconds(modelled(other, demand));
    return cost_seconds(cost);
}

static void put_question(struct loop *loop, const struct survey *survey, copies among, copies built)
{
    question = (struct policy_launch){ .kernel = &loop->policy, .uses = uses, .touch_share = 1 };
    question.use_count = price_uses(loop->kernel, survey, 0, uses);
    double longest_s = 0;
    for (int place = HOST; place < place_count; place++) {
        if (!copies_has(among, place))
            continue;
        int unit = guest_unit_of(place);
        double wait_s = (places[unit].progress == READY ? 0 : place_processor(unit)->open_s) +
                        (copies_has(built, unit) ? 0 : BUILD_S);
        question.options[place] = (struct policy_option){
            .possible = true,
            .run_s = estimate_s(loop, place, &survey->demand) *
                     power_weight(loop, copies_only(place), runtime.cores),
            .wait_s = wait_s,
        };
        longest_s = MAX(longest_s, question.options[place].run_s);
    }
    if (!copies_has(among, HOST))
        question.options[HOST] = (struct policy_option){ .possible = true,
                                                         .hopeless = true,
                                                         .run_s = UNABLE_FACTOR * longest_s,
                                                         .wait_s = UNABLE_FACTOR * BUILD_S };
}

/* Programs are built while the launch waits, and a build serves many kernels. So a place gets ready
 * once all launches together have lost as much by its not being so. */
int guest_choose(struct loop *loop, const struct survey *survey, copies among, copies built,
                 bool *trial)
{
    static double missed_s[MOST_PLACES];
    if (!loop->recalled)
        past_recall_now();
    put_question(loop, survey, among, built);
    struct policy_choice choice = policy_choose(&run, &question);
    int place = choice.place, wanted = choice.wanted;
    *trial = choice.trial;
    loop->timings[place].on_trial |= choice.trial;
    if (place != wanted && !choice.trial && copies_has(among, wanted)) {
        missed_s[wanted] += MAX(question.options[place].run_s - question.options[wanted].run_s, 0);
        if (missed_s[wanted] >= question.options[wanted].wait_s) {
            missed_s[wanted] = 0;
            place = wanted;
        }
    }
    return copies_has(among, place) ? place : copies_source(among);
}

void guest_observe(int place)
{
    policy_learn(&run, &question, place, 1);
}
