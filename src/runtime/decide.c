/* From measurements and residences to the policy's seconds, and from its choice to a slice. */
#include "runtime/decide.h"

#include "runtime/residence.h"

/* Using CUDA at all adds 0.4 s to a process, and compiling a small kernel takes 60 to 90 ms. */
static const double STARTUP_S = 0.4, BUILD_S = 0.08;
/* A loop that may never run again is compiled only if this much is at stake: exit waits for builds.
 */
static const double BUILD_WORTH_S = 0.02;
/* Before it has been found, a GPU is taken for a middling one. */
enum { ASSUMED_UNITS = 64 };
/* Allocating on a device and registering the host's pages, for a block's first move. */
static const double SETUP_S = 0.3e-3, SETUP_BYTES_PER_S = 20e9;
/* One core streams about this much, whether it is the program's or the runtime's. */
static const double CORE_BYTES_PER_S = 8e9;
/* A slice is extrapolated 64 times, and its page faults or a descheduled thread with it. So an
 * estimate can start a device only after several samples and some time, or after much time. */
static const double SOME_EVIDENCE_S = 0.04, MUCH_EVIDENCE_S = 0.2;
enum { SEVERAL_SAMPLES = 3 };
/* A launch is cut into slices only if this much is at stake... */
static const double SLICE_WORTH_S = 0.01;
/* ...and while a device gets ready they last this long, which hides their barriers. */
static const double SLICE_S = 0.015;
enum {
    PROBE_SHARE = 64,   /* a first slice is one part in this many */
    LEAST_ROUNDS = 4,   /* iterations for each thread, below which a launch is not cut */
    TIMED_EVERY = 32,   /* timing a launch means waiting for it */
    RETIMED_FACTOR = 4, /* a launch this much larger or smaller than the last timed one is timed */
};

_Atomic double busy_s;

static struct policy_run run;
static struct policy_use uses[HM_RT_MAX_ROOTS];
static struct policy_launch question;

static struct processor processor_of(int place)
{
    const struct device *device = &places[place].device;
    return places[place].found ? processor_device(device->units, device->is_cpu)
                               : processor_device(ASSUMED_UNITS, false);
}

static double bytes_of(const struct region *region)
{
    return (double)(region->high - region->low);
}

/* Copying around costs the same at every launch, so it is part of running. */
static double mirror_seconds(const struct survey *survey, int root_count, int place)
{
    double seconds = 0;
    for (const struct region *region = survey->regions; region < survey->regions + root_count;
         region++) {
        double bytes = region->block ? 0 : bytes_of(region);
        seconds += bytes / CORE_BYTES_PER_S + link_seconds(&places[place].up, bytes);
        if (region->writes)
            seconds += 4 * bytes / CORE_BYTES_PER_S + link_seconds(&places[place].down, bytes);
    }
    return seconds;
}

static struct policy_option device_option(const struct loop *loop, const struct survey *survey,
                                          int place)
{
    const struct build *build = loop->builds[place][survey->variant];
    enum progress device = places[place].progress, kernel = build ? build->progress : NOT_BEGUN;
    struct processor processor = processor_of(place);
    /* Until the device has run it, the host's time tells how good the count of operations is. */
    double factor = correction_factor(&loop->corrections[place],
                                      correction_factor(&loop->corrections[HOST], 1));
    return (struct policy_option){
        .possible = device != FAILED && kernel != FAILED,
        .run_s = processor_seconds(&processor, survey->device, factor) +
                 mirror_seconds(survey, loop->kernel->root_count, place),
        .startup_s = device == NOT_BEGUN ? STARTUP_S : 0,
        .wait_s = (device == READY ? 0 : STARTUP_S) + (kernel == READY ? 0 : BUILD_S),
    };
}

/* Unprotected pages show no touches, but the host cannot have touched more than it had time for. */
static void price_use(struct policy_use *use, const struct region *region, double touchable_bytes,
                      double launches)
{
    double bytes = bytes_of(region);
    for (int place = 0; place < place_count; place++) {
        size_t from[MOST_PLACES] = { 0 };
        residence_missing(region->block, region_start(region), region_end(region), place, from);
        double missing = (double)from[HOST];
        for (int source = HOST + 1; source < place_count; source++) {
            use->fetch_s[place] += link_seconds(&places[source].down, (double)from[source]);
            missing += (double)from[source];
        }
        if (place == HOST)
            continue;
        const struct link *up = &places[place].up, *down = &places[place].down;
        double touched = MIN(touchable_bytes, (double)from[HOST] * launches);
        use->fetch_s[place] += link_seconds(up, missing);
        if (!residence_has_buffer(region->block, place))
            use->fetch_s[place] += SETUP_S + bytes / SETUP_BYTES_PER_S;
        use->up_s[place] += link_seconds(up, bytes);
        use->down_s[place] += link_seconds(down, bytes);
        use->touched_s[place] +=
            link_seconds(up, touched) + (region->writes ? link_seconds(down, touched) : 0);
    }
}

static void price_uses(const struct survey *survey, int root_count, double launches)
{
    const struct region *regions = survey->regions;
    double idle_s = clock_seconds() - PEEK(busy_s), total_bytes = 0;
    for (int i = 0; i < root_count; i++)
        total_bytes += regions[i].block ? bytes_of(&regions[i]) : 0;
    question.use_count = 0;
    for (int i = 0; i < root_count; i++) {
        struct block *block = regions[i].block;
        if (!block)
            continue;
        struct policy_use *use = uses;
        while (use < uses + question.use_count && use->buffer != &block->policy)
            use++;
        if (use == uses + question.use_count)
            uses[question.use_count++] = (struct policy_use){ .buffer = &block->policy };
        use->writes |= regions[i].writes;
        double since_s = block->policy.seen ? MAX(0, idle_s - block->idle_mark_s) : 0;
        price_use(use, &regions[i],
                  since_s * CORE_BYTES_PER_S * bytes_of(&regions[i]) / total_bytes, launches);
        block->idle_mark_s = idle_s;
    }
}

struct sample {
    double seconds, work, launches;
};

/* Turns the tally into a sample, and returns it. */
static struct sample take_tally(struct loop *loop, const struct processor *host)
{
    struct sample sum = { PEEK(loop->tally.seconds), PEEK(loop->tally.work),
                          PEEK(loop->tally.launches) };
    tally_clear(&loop->tally);
    if (sum.launches > 0)
        processor_observe(host, (struct demand){ sum.work / sum.launches, loop->host_width },
                          sum.seconds / sum.launches, &loop->corrections[HOST]);
    loop->host_s += sum.seconds;
    return sum;
}

static bool is_measured(const struct loop *loop)
{
    return loop->host_s >=
           (loop->corrections[HOST].count >= SEVERAL_SAMPLES ? SOME_EVIDENCE_S : MUCH_EVIDENCE_S);
}

/* Kernels that have come round again will probably want the device too. */
static void start_device(struct loop *first, int place)
{
    loop_build(first, place, first->variant);
    for (struct loop *loop = loops_first(); loop; loop = loop->next)
        if (loop->kernel && loop->repeats)
            loop_build(loop, place, loop->variant);
}

static long choose_slice(const struct loop *loop, const struct hm_rt_launch *launch,
                         struct policy_choice choice, int threads)
{
    long left = launch->count - launch->from;
    double host_s = question.options[HOST].run_s, iterations = 0;
    bool guessed = launch->kernel->flags & HM_RT_WORK_GUESSED,
         worthwhile = choice.saving_s > SLICE_WORTH_S;
    if (!(launch->kernel->flags & HM_RT_DIVISIBLE) || left < (long)LEAST_ROUNDS * threads)
        return 0;
    if (worthwhile && places[choice.wanted].progress != NOT_BEGUN)
        iterations = (double)left * SLICE_S / host_s;
    else if ((worthwhile && !question.measured) || (guessed && loop->corrections[HOST].count == 0))
        iterations = (double)launch->count / PROBE_SHARE;
    else if (worthwhile && guessed) /* later iterations may be longer than those seen so far */
        iterations = (double)launch->from;
    if (iterations == 0 || iterations > (double)left / 2)
        return 0;
    return MAX((long)iterations / threads, 1) * threads;
}

static bool needs_timing(const struct loop *loop, int place, double work)
{
    double ratio = work / MAX(loop->timed_work[place], 1);
    return loop->corrections[place].count < 2 || loop->untimed[place] >= TIMED_EVERY ||
           ratio > RETIMED_FACTOR || ratio < 1.0 / RETIMED_FACTOR;
}

static bool fetches_nothing(int place)
{
    for (int i = 0; i < question.use_count; i++)
        if (uses[i].fetch_s[place] > 0)
            return false;
    return true;
}

struct decision decide(struct loop *loop, const struct hm_rt_launch *launch,
                       const struct survey *survey, int threads)
{
    struct processor host = processor_host(threads);
    struct sample past = take_tally(loop, &host);
    loop->repeats |= launch->from == 0 && past.launches > 0;
    loop->variant = survey->variant;
    question = (struct policy_launch){
        .kernel = &loop->policy,
        .uses = uses,
        .options[HOST] = { .possible = true,
                           .run_s =
                               processor_seconds(&host, survey->host,
                                                 correction_factor(&loop->corrections[HOST], 1)) },
        .measured = is_measured(loop),
    };
    for (int place = HOST + 1; place < place_count; place++)
        question.options[place] = device_option(loop, survey, place);
    price_uses(survey, launch->kernel->root_count, MAX(past.launches, 1));
    /* What ran on the host since the last decision counts as so many launches like this one, but
     * never as more time than it took. */
    double times =
        MIN(past.work / MAX(survey->host.work, 1), past.seconds / question.options[HOST].run_s);
    policy_learn(&run, &question, HOST, MIN(times, past.launches));

    struct policy_choice choice = policy_choose(&run, &question);
    if (choice.start)
        start_device(loop, choice.wanted);
    else if (places[choice.wanted].progress != NOT_BEGUN &&
             (loop->repeats || choice.saving_s > BUILD_WORTH_S))
        loop_build(loop, choice.wanted, survey->variant);

    struct decision decision = { .place = choice.place,
                                 .slice = choose_slice(loop, launch, choice, threads) };
    bool waits = question.options[choice.place].wait_s > 0;
    if (waits && decision.slice && !runtime.settings.record && fetches_nothing(HOST) &&
        !choice.trial)
        decision.place = HOST; /* better to work than to wait */
    if (choice.trial && decision.place == HOST)
        decision.slice = 0;
    decision.timed = decision.place != HOST &&
                     (choice.trial || needs_timing(loop, decision.place, survey->device.work));
    decision.settled = decision.place == HOST && !decision.slice && !choice.trial;
    loop->host_width = decision.slice ? survey->host.width * (double)decision.slice /
                                            (double)(launch->count - launch->from)
                                      : survey->host.width;
    return decision;
}

void decide_observe(struct loop *loop, const struct survey *survey, struct decision decision,
                    double seconds)
{
    int place = decision.place;
    struct processor processor = processor_of(place);
    loop->untimed[place] = decision.timed ? 0 : loop->untimed[place] + 1;
    if (decision.timed) {
        processor_observe(&processor, survey->device, seconds, &loop->corrections[place]);
        loop->timed_work[place] = survey->device.work;
    }
    for (int i = 0; i < question.use_count; i++)
        memset(uses[i].touched_s, 0, sizeof uses[i].touched_s);
    policy_learn(&run, &question, place, 1);
}
