/* A thread follows the steps of the card's counter. The energy between two of them, beyond what the
 * card draws when it is merely open, is put down to the kernels that ran meanwhile. */
#include "runtime/gauge.h"

#include "base/process.h"
#include "device/meter.h"
#include "runtime/load.h"
#include "runtime/past.h"
#include "runtime/power.h"

#include <math.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <unistd.h>

/* The counter steps every 0.1 s, and looking for a step costs 4 ms a time. */
enum { BETWEEN_STEPS_US = 85000 };
/* With kernels for less of the time, a few watts of drift would be a large part of their power. */
static const double LEAST_DUTY = 0.1;
/* Without a cap the power only sways close choices. So a device is read once it has worked for this
 * long, for launches that lose little by being waited for, and so many times. */
static const double WORTH_READING_S = 0.5, WORTH_WAITING_S = 0.2e-3;
/* Opening the meter and seeing two steps take this long, and exit would wait for part of it. */
static const double FIRST_READING_S = 0.3;
enum { UNCAPPED_READINGS = 30, MOST_STINTS = 1 << 16 };

struct step {
    double at_s, joules, core_s;
};

struct stint {
    struct loop *loop;
    double warps, work, began_s, ended_s;
};

static struct gauge {
    pthread_mutex_t lock; /* of `latest`, which the thread sets */
    struct step latest;
    sem_t wanted;
    atomic_bool failed;

    bool started;
    struct step taken;
    VEC(struct stint) stints; /* since then */
    double spoilt_s;          /* until when a kernel may have run that is not among them */
    double worked_s, busy_cores;
    int readings;
} gauges[MOST_PLACES];
static struct arena arena;
static pthread_rwlock_t in_library = PTHREAD_RWLOCK_INITIALIZER;

static void *follow_meter(void *argument)
{
    struct gauge *gauge = argument;
    struct arena own = { 0 };
    pthread_rwlock_rdlock(&in_library);
    struct meter meter = nvml_meter(&own, &places[gauge - gauges].device);
    while (meter_await_step(&meter)) {
        pthread_rwlock_unlock(&in_library);
        struct step step = { meter.last_step_s, meter.counted_joules, core_seconds(RUSAGE_SELF) };
        pthread_mutex_lock(&gauge->lock);
        gauge->latest = step;
        pthread_mutex_unlock(&gauge->lock);
        usleep(BETWEEN_STEPS_US);
        /* Under a cap it never rests, as one launch may last for many steps. */
        while (!runtime.settings.goal.capped && sem_wait(&gauge->wanted) != 0)
            continue;
        pthread_rwlock_rdlock(&in_library);
    }
    pthread_rwlock_unlock(&in_library);
    gauge->failed = true;
    arena_free(&own);
    return NULL;
}

static double overlap_s(struct stint stint, struct step from, struct step to)
{
    return MAX(0, MIN(stint.ended_s, to.at_s) - MAX(stint.began_s, from.at_s));
}

/* Each kernel's estimate is out by the same factor, as far as one reading can tell. */
static void learn(struct gauge *gauge, int place, struct step from, struct step to)
{
    double awake_watts = place_processor(place)->card_power.awake_watts;
    double seconds = to.at_s - from.at_s, worked_s = 0, expected_joules = 0;
    gauge->busy_cores = (to.core_s - from.core_s) / seconds;
    vec_each (stint, gauge->stints) {
        worked_s += overlap_s(stint, from, to);
        expected_joules += overlap_s(stint, from, to) *
                           (power_of_kernel(stint.loop, place, stint.warps) - awake_watts);
    }
    if (worked_s < LEAST_DUTY * seconds || load_is_shared(place))
        return;
    double factor = MAX(to.joules - from.joules - awake_watts * seconds, 0) / expected_joules;
    for (struct loop *loop = loops_first(); loop; loop = loop->next) {
        struct stint last = { 0 };
        vec_each (stint, gauge->stints)
            if (stint.loop == loop && overlap_s(stint, from, to) > 0)
                last = stint;
        if (last.loop)
            loop->timings[place].draw = (struct power_sample){
                .warps = last.warps,
                .watts =
                    awake_watts + factor * (power_of_kernel(loop, place, last.warps) - awake_watts),
                .work_per_s = last.work / (last.ended_s - last.began_s),
            };
    }
}

static void take_reading(int place)
{
    struct gauge *gauge = &gauges[place];
    pthread_mutex_lock(&gauge->lock);
    struct step latest = gauge->latest;
    pthread_mutex_unlock(&gauge->lock);
    if (latest.at_s == gauge->taken.at_s)
        return;
    if (gauge->taken.at_s > gauge->spoilt_s)
        learn(gauge, place, gauge->taken, latest);
    gauge->taken = latest;
    gauge->readings++;
    int kept = 0;
    vec_each (stint, gauge->stints)
        if (stint.ended_s > latest.at_s)
            gauge->stints.items[kept++] = stint;
    gauge->stints.count = kept;
}

/* By the count of its steps, or by earlier runs. */
static bool may_end_before_reading(const struct loop *loop, int place)
{
    const struct timing_state *state = &loop->timings[place];
    struct course so_far = loop_course(loop);
    struct outlook outlook = outlook_from(loop->courses, so_far);
    double work = countdown_tells_end(&loop->countdown) ? loop->countdown.work_ahead
                  : outlook.foreseen                    ? outlook.steps * so_far.first_work
                                                        : INFINITY;
    return state->timed_s == 0 || work * state->timed_s < FIRST_READING_S * state->timed_work;
}

static bool wants_reading(const struct loop *loop, int place)
{
    const struct gauge *gauge = &gauges[place];
    if (gauge->failed || !place_is_gpu(place))
        return false;
    return runtime.settings.goal.capped ||
           (loop->objective != OBJECTIVE_TIME && gauge->worked_s >= WORTH_READING_S &&
            gauge->readings < UNCAPPED_READINGS &&
            (gauge->started || !may_end_before_reading(loop, place)));
}

bool gauge_prepare(const struct loop *loop, int place)
{
    struct gauge *gauge = &gauges[place];
    if (runtime.settings.goal.capped && !loop->recalled)
        past_recall_now();
    if (gauge->started)
        take_reading(place);
    if (!wants_reading(loop, place))
        return runtime.settings.goal.capped || /* so that the host's team is never busy as well */
               (loop->objective != OBJECTIVE_TIME && !gauge->started &&
                loop->timings[place].timed_s >= WORTH_WAITING_S);
    if (!gauge->started) {
        gauge->started = true;
        pthread_mutex_init(&gauge->lock, NULL);
        sem_init(&gauge->wanted, 0, 0);
        gauge->failed = !runtime_spawn(follow_meter, gauge);
    }
    int asked = 0;
    if (sem_getvalue(&gauge->wanted, &asked) == 0 && asked == 0)
        sem_post(&gauge->wanted);
    return true;
}

void gauge_note(struct loop *loop, int place, double warps, double work, double began_s,
                double seconds)
{
    struct gauge *gauge = &gauges[place];
    gauge->worked_s += seconds;
    if (seconds == 0 || !wants_reading(loop, place) || !gauge->started ||
        gauge->stints.count == MOST_STINTS)
        gauge->spoilt_s = INFINITY;
    else if (gauge->spoilt_s == INFINITY)
        gauge->spoilt_s = began_s;
    if (gauge->spoilt_s != INFINITY)
        vec_push(&arena, &gauge->stints,
                 (struct stint){ loop, warps, work, began_s, began_s + seconds });
}

bool gauge_works(int place)
{
    return !gauges[place].failed && !load_is_shared(place);
}

void gauges_catch_up(void)
{
    for (int place = HOST + 1; place < place_count; place++)
        if (gauges[place].started)
            take_reading(place);
}

double gauge_busy_cores(int place)
{
    return gauges[place].busy_cores;
}

void gauges_stop(void)
{
    pthread_rwlock_wrlock(&in_library);
}
