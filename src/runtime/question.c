/* What each place would take for a launch, how sure that is, and what lies ahead. */
#include "runtime/question.h"

#include "runtime/power.h"
#include "runtime/price.h"

#include <math.h>

/* Compiling a small kernel takes 60 to 90 ms. One that a device has run before is in the cache. */
static const double BUILD_S = 0.08, CACHED_BUILD_S = 2e-3;
/* A slice is extrapolated many times, and its page faults or a descheduled thread with it. So an
 * estimate can start a device only after several samples and some time, or after much time; or
 * after a little, if the history has samples too. */
static const double LITTLE_EVIDENCE_S = 5e-3, SOME_EVIDENCE_S = 0.04, MUCH_EVIDENCE_S = 0.2;
enum { SEVERAL_SAMPLES = 3 };
/* The model alone can, at three times a GPU's start-up: it is seldom that far out. */
static const double SURELY_LONG_S = 1;
/* A core is as fast as this many of a GPU's threads at the very least. */
enum { THREADS_FOR_A_CORE = 4 };

static struct policy_option device_option(const struct loop *loop, const struct survey *survey,
                                          int place, int threads)
{
    const struct build *build = loop->builds[place][survey->variant];
    enum progress device = places[place].progress, kernel = build ? build->progress : NOT_BEGUN;
    const struct processor *processor = place_processor(place);
    struct copying copying = price_copying(loop->kernel, survey, place);
    double startup_s = processor->open_s + processor->close_s;
    double build_s = loop_has_run_before(loop, place) ? CACHED_BUILD_S : BUILD_S;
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

/* The history is evidence enough, unless the time depends on the data, or it has only lone launches
 * and a slice can check them. */
static bool is_measured(const struct loop *loop, bool sliceable)
{
    long count = loop->timings[HOST].correction.count;
    vec_each (sample, loop->timings[HOST].experience.samples)
        if (!sample.demand.guessed && (sample.launches > 1 || !sliceable))
            return true;
    if (loop_has_run_before(loop, HOST) && count > 0)
        return loop->host_s >= LITTLE_EVIDENCE_S;
    return loop->host_s >= (count >= SEVERAL_SAMPLES ? SOME_EVIDENCE_S : MUCH_EVIDENCE_S);
}

/* Nothing can measure a launch that cannot be sliced, until it is too late. */
static bool is_surely_long(const struct loop *loop, const struct survey *survey, int threads)
{
    return survey->certain_share * timing_on_host(loop, &survey->demand, threads) >= SURELY_LONG_S;
}

/* A stall that spoilt the history's lone launches has not touched the model. So they need no check
 * if a device that has run the kernel saves much by both. */
static bool surely_pays(const struct policy_launch *question, const struct loop *loop,
                        const struct survey *survey, int threads)
{
    if (!loop_has_run_before(loop, HOST))
        return false;
    struct cost model = predictor_cost(&place_processor(HOST)->predictor, &survey->demand, threads);
    double host_s = MIN(question->options[HOST].run_s, survey->certain_share * cost_seconds(model));
    for (int place = HOST + 1; place < place_count; place++) {
        const struct policy_option *option = &question->options[place];
        if (option->possible && loop_has_run_before(loop, place) &&
            (1 + question->ahead) * (host_s - option->run_s) >= SURELY_LONG_S)
            return true;
    }
    return false;
}

/* Until something tells what the host does to the data between launches, it may spoil all gain. */
static void look_ahead(struct policy_launch *question, const struct loop *loop, double work)
{
    struct course so_far = loop_course(loop);
    struct outlook outlook = outlook_from(loop->courses, so_far);
    question->ahead = MAX(0, outlook.steps * so_far.first_work / MAX(work, 1) - 1);
    question->foreseen = outlook.foreseen;
    question->hinted = outlook.hinted;
    if (loop->countdown.known &&
        policy_trusts_count(loop->timings[HOST].correction.count, PEEK(busy_s))) {
        question->ahead = MAX(question->ahead, countdown_launches(&loop->countdown, work));
        question->counted = countdown_tells_end(&loop->countdown);
    }
    double seen = loop->repeats && !isnan(so_far.touch_share) ? so_far.touch_share : 1;
    question->touch_share = isnan(outlook.touch_share) ? seen : outlook.touch_share;
}

void question_weigh(struct policy_launch *question, const struct loop *loop, int threads)
{
    /* An open card goes on drawing more, for about as long as other code has run so far. */
    double others_s = MAX(0, clock_seconds() - runtime.began_s - loop->host_s);
    for (int place = HOST + 1; place < place_count; place++) {
        struct policy_option *option = &question->options[place];
        double waiting = power_waiting_weight(loop->objective, place, threads);
        option->run_s *= power_weight(loop, copies_only(place), threads);
        option->wait_s *= waiting;
        if (option->startup_s > 0)
            option->startup_s = waiting * option->startup_s +
                                others_s * MAX(power_surcharge(loop->objective, place, threads), 0);
        for (int i = 0; i < question->use_count; i++) {
            struct policy_use *use = &question->uses[i];
            use->fetch_s[place] *= waiting;
            use->up_s[place] *= waiting;
            use->down_s[place] *= waiting;
            use->touched_s[place] *= waiting;
        }
    }
}

void question_put(struct policy_launch *question, struct loop *loop, const struct survey *survey,
                  int threads, bool sliceable, double launches)
{
    static struct policy_use uses[HM_RT_MAX_ROOTS];
    double host_s = timing_on_host(loop, &survey->demand, threads);
    *question = (struct policy_launch){
        .kernel = &loop->policy,
        .uses = uses,
        .use_count = price_uses(loop->kernel, survey, MAX(launches, 1), uses),
        .options[HOST] = { .possible = true, .run_s = host_s },
    };
    for (int place = HOST + 1; place < place_count; place++)
        question->options[place] = device_option(loop, survey, place, threads);
    look_ahead(question, loop, survey->demand.work);
    question->measured =
        is_measured(loop, sliceable) || (sliceable ? surely_pays(question, loop, survey, threads)
                                                   : is_surely_long(loop, survey, threads));
}

void question_clear_touches(struct policy_launch *question)
{
    for (int i = 0; i < question->use_count; i++)
        memset(question->uses[i].touched_s, 0, sizeof question->uses[i].touched_s);
}
