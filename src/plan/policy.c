/* The online policy. */
#include "plan/policy.h"

#include "base/memory.h"

/* Trying a losing place again may cost this share of a kernel's time... */
static const double TRIAL_SHARE = 0.02;
/* ...and is not worth the bother more often than this. */
static const double LEAST_TRIAL_INTERVAL_S = 0.1;

/* A run that has forgone some savings is as likely as not to have as many ahead of it. So a device
 * starts when those behind and those ahead together would pay for it. */
static const double SAVINGS_AHEAD = 1;
/* When the end is foreseen or counted, forgone savings count for only this much, in case it never
 * comes. More would start a device during the last steps of a run that had promised too little. */
static const double WHEN_FORESEEN = 0.5;
/* When it is only hinted at, they count in full, but none are assumed beyond the hint. */
static const double WHEN_HINTED = 1;
/* Copies are not in a promise, so one that no launch has yet weighed must be this much larger. */
static const double AHEAD_MARGIN = 2;

static double clamp(double value, double low, double high)
{
    return MAX(low, MIN(value, high));
}

/* The host is likely to want the results in a buffer that nothing is known about. */
static double lean_of(const struct policy_use *use, int place)
{
    return use->buffer->seen ? use->buffer->lean_s[place] : -use->down_s[place];
}

/* The lean counts only as far as this launch decides where the buffer will be valid. */
static double most_stake(const struct policy_use *use, int place)
{
    return use->writes ? MAX(use->up_s[place], use->fetch_s[place]) : use->fetch_s[place];
}

static double stake(const struct policy_use *use, int place)
{
    double least = use->writes ? use->down_s[place] : use->fetch_s[HOST];
    return clamp(lean_of(use, place), -least, most_stake(use, place));
}

static double cost_now(const struct policy_launch *launch, int place)
{
    double cost_s = launch->options[place].run_s;
    for (int i = 0; i < launch->use_count; i++)
        cost_s += launch->uses[i].fetch_s[place];
    return cost_s;
}

static double promise(const struct policy_launch *launch, int place)
{
    const struct policy_option *option = &launch->options[place];
    double saving_s = launch->options[HOST].run_s * (1 - launch->touch_share) - option->run_s;
    return place != HOST && saving_s > 0 ? launch->ahead * saving_s : 0;
}

static double credit(const struct policy_run *run, const struct policy_launch *launch, int place)
{
    double saving_s = launch->options[HOST].run_s - launch->options[place].run_s;
    return POLICY_CREDIT * (run->forgone_s[place] + (launch->measured ? MAX(0, saving_s) : 0));
}

static double score(const struct policy_launch *launch, int place, double promised_s)
{
    double stakes_s = promised_s, most_s = 0;
    for (int i = 0; place != HOST && i < launch->use_count; i++) {
        stakes_s += stake(&launch->uses[i], place);
        most_s += most_stake(&launch->uses[i], place);
    }
    return cost_now(launch, place) - MIN(stakes_s, most_s);
}

static bool end_is_known(const struct policy_launch *launch)
{
    return launch->foreseen || launch->counted;
}

/* What the run's past says of the savings that lie ahead. */
static double behind(const struct policy_run *run, const struct policy_launch *launch, int place)
{
    double weight = end_is_known(launch) ? WHEN_FORESEEN
                    : launch->hinted     ? WHEN_HINTED
                                         : 1 + SAVINGS_AHEAD;
    return WHEN_FORESEEN * run->counted_s[place] +
           weight * (run->forgone_s[place] - run->counted_s[place]);
}

/* The first copies are in the saving of this launch, as far as the promise has not paid for them.
 * Where the end is known, the past must not tip the scales for one of the last launches. */
static bool earns_start(const struct policy_run *run, const struct policy_launch *launch,
                        struct policy_choice choice)
{
    int place = choice.wanted;
    double startup_s = launch->options[place].startup_s;
    double paid_s = score(launch, place, 0) - score(launch, place, choice.promised_s);
    double now_s = (launch->measured ? choice.saving_s : 0) - paid_s;
    double all_s =
        run->promised_s[place] - launch->kernel->promised_s[place] + promise(launch, place);
    double by_promise_s = MIN(all_s, credit(run, launch, place)) + now_s;
    double by_past_s = behind(run, launch, place) + (end_is_known(launch) ? MIN(now_s, 0) : now_s);
    return startup_s > 0 && MAX(by_promise_s, by_past_s) >= startup_s;
}

bool policy_starts_ahead(const struct policy_run *run, const struct policy_launch *launch,
                         int place)
{
    const struct policy_option *option = &launch->options[place];
    double others_s = run->promised_s[place] - launch->kernel->promised_s[place];
    double shown_s = launch->kernel->host_s + launch->options[HOST].run_s;
    return launch->foreseen && option->possible && option->startup_s > 0 &&
           MIN(others_s / AHEAD_MARGIN, POLICY_CREDIT * shown_s) >= option->startup_s;
}

/* Running once in `place` instead of `usual`, and bringing back what it writes. */
static double trial_cost(const struct policy_launch *launch, int place, int usual)
{
    double cost_s =
        cost_now(launch, place) + launch->options[place].wait_s - cost_now(launch, usual);
    for (int i = 0; i < launch->use_count; i++)
        if (launch->uses[i].writes)
            cost_s += launch->uses[i].down_s[place] + launch->uses[i].up_s[usual];
    return cost_s;
}

struct policy_choice policy_choose(const struct policy_run *run, const struct policy_launch *launch)
{
    const struct policy_option *options = launch->options;
    struct policy_choice choice = { .place = HOST, .wanted = HOST };
    double scores[MOST_PLACES];
    for (int place = 0; place < MOST_PLACES; place++) {
        double promised_s = MIN(promise(launch, place), credit(run, launch, place));
        scores[place] =
            options[place].possible ? score(launch, place, promised_s) : __builtin_inf();
        if (scores[place] < scores[choice.wanted]) {
            choice.wanted = place;
            choice.promised_s = promised_s;
        }
    }
    choice.saving_s = scores[HOST] - scores[choice.wanted];
    choice.start = earns_start(run, launch, choice);

    for (int place = 0; place < MOST_PLACES; place++) {
        bool started = options[place].startup_s == 0 || (choice.start && place == choice.wanted);
        if (started && scores[place] + options[place].wait_s <
                           scores[choice.place] + options[choice.place].wait_s)
            choice.place = place;
    }
    for (int place = 0; place < MOST_PLACES && choice.place == choice.wanted; place++) {
        double untried_s = launch->kernel->untried_s[place];
        if (place != choice.place && options[place].possible && !options[place].hopeless &&
            options[place].startup_s == 0 && untried_s >= LEAST_TRIAL_INTERVAL_S &&
            untried_s * TRIAL_SHARE >= trial_cost(launch, place, choice.place)) {
            choice.place = place;
            choice.trial = true;
        }
    }
    return choice;
}

/* How far a lean can still move towards the device, or away from it. */
static double headroom(const struct policy_use *use, int place, bool towards)
{
    double most = MAX(use->up_s[place], use->fetch_s[place]), lean_s = lean_of(use, place);
    return MAX(0, towards ? most - lean_s : lean_s + use->down_s[place]) +
           (towards ? use->touched_s[place] : 0);
}

static void shift_leans(const struct policy_launch *launch, int place, double times)
{
    double gain_s = times * (launch->options[HOST].run_s - launch->options[place].run_s);
    double room_s = 0;
    for (int i = 0; i < launch->use_count; i++)
        room_s += headroom(&launch->uses[i], place, gain_s > 0);
    for (int i = 0; i < launch->use_count; i++) {
        const struct policy_use *use = &launch->uses[i];
        double share = room_s > 0 ? headroom(use, place, gain_s > 0) / room_s : 0;
        /* However great the savings, the touches after each launch would still have to be paid. */
        double most =
            MAX(use->up_s[place], use->fetch_s[place]) - use->touched_s[place] / MAX(times, 1);
        use->buffer->lean_s[place] =
            clamp(lean_of(use, place) + share * gain_s - use->touched_s[place], -use->down_s[place],
                  most);
    }
}

/* What `other` would have saved with the data already there. First copies are the
 * leans' concern. */
static double forgone(const struct policy_launch *launch, int place, int other, double times)
{
    double saving_s = times * (launch->options[place].run_s - launch->options[other].run_s);
    for (int i = 0; i < launch->use_count; i++)
        saving_s -= launch->uses[i].touched_s[other];
    return MAX(0, saving_s);
}

/* Once a kernel's steps are counted, what it has forgone is no sign of more to come. That holds for
 * other kernels' questions too, such as that of a checksum after its last step. */
static void add_forgone(struct policy_run *run, const struct policy_launch *launch, int place,
                        double seconds)
{
    double *uncounted_s = &launch->kernel->uncounted_s[place];
    run->forgone_s[place] += seconds;
    *uncounted_s += seconds;
    if (launch->counted) {
        run->counted_s[place] += *uncounted_s;
        *uncounted_s = 0;
    }
}

void policy_promise(struct policy_run *run, struct policy_kernel *kernel, int place, double seconds)
{
    run->promised_s[place] += seconds - kernel->promised_s[place];
    kernel->promised_s[place] = seconds;
}

static void keep_accounts(struct policy_run *run, const struct policy_launch *launch, int place)
{
    struct policy_kernel *kernel = launch->kernel;
    policy_promise(run, kernel, place, promise(launch, place));
    for (const struct policy_use *use = launch->uses; use < launch->uses + launch->use_count;
         use++) {
        kernel->touched_s[place] += use->touched_s[place] + use->buffer->touched_s[place];
        use->buffer->touched_s[place] = 0;
    }
}

void policy_learn(struct policy_run *run, const struct policy_launch *launch, int place,
                  double times)
{
    for (int other = 0; other < MOST_PLACES; other++)
        if (other != HOST && launch->options[other].possible) {
            shift_leans(launch, other, times);
            keep_accounts(run, launch, other);
        }
    launch->kernel->host_s += times * launch->options[HOST].run_s;
    for (int i = 0; i < launch->use_count; i++)
        launch->uses[i].buffer->seen = true;

    for (int other = 0; other < MOST_PLACES; other++) {
        const struct policy_option *option = &launch->options[other];
        if (!option->possible)
            continue;
        if (other != place)
            add_forgone(run, launch, other, forgone(launch, place, other, times));
        double *untried_s = &launch->kernel->untried_s[other];
        *untried_s =
            other == place && times > 0 ? 0 : *untried_s + times * launch->options[place].run_s;
    }
}

double policy_touch_share(const struct policy_kernel *kernel, int place)
{
    return kernel->host_s > 0 ? kernel->touched_s[place] / kernel->host_s : __builtin_nan("");
}

void policy_touch(struct policy_buffer *buffer, int place, double seconds)
{
    buffer->touched_s[place] += seconds;
    buffer->lean_s[place] -= seconds;
}
