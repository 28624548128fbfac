/* Turning counters that wrap, stick and move in coarse steps into the energy of an interval. */
#include "device/meter.h"

#include "base/process.h"

#include <math.h>
#include <unistd.h>

/* RAPL wraps within minutes at full power, and power readings want to be frequent. */
static const long SAMPLE_NS = 100000000;
/* NVML's counter steps every 0.1 s, and RAPL's every millisecond. */
static const double STUCK_S = 0.5;
enum { STEP_POLL_US = 500 };
/* A step comes within two readings, which take NVML 9 ms, or far more if they wait for others'. */
static const double MOST_DOUBT_S = 0.013;
/* Recent cards report their mean power over the last second, so the readings lag. */
static const double LAG_S = 1, AGREEMENT = 0.1;

struct meters *meters_find(struct arena *arena)
{
    struct meters *meters = NEW(arena, struct meters, .lock = PTHREAD_MUTEX_INITIALIZER,
                                .ended = PTHREAD_COND_INITIALIZER);
    vec_push(arena, &meters->all, powercap_find(arena));
    nvml_find(arena, meters);
    return meters;
}

static bool works(const struct meter *meter)
{
    return !meter->trouble.message[0];
}

static void read_counters(struct meter *meter, bool first)
{
    uint64_t moved = 0, count;
    double asked_before_s = meter->asked_s;
    meter->asked_s = seconds_now();
    for (int i = 0; works(meter) && i < meter->counters.count; i++) {
        struct counter *counter = &meter->counters.items[i];
        if (!meter->source->count(counter, &count, &meter->trouble))
            return;
        if (!first && count < counter->last && counter->range < counter->last)
            fail(&meter->trouble, "its counter went backwards");
        moved += count - counter->last + (count < counter->last ? counter->range : 0);
        counter->last = count;
    }
    if (first || moved == 0)
        return;
    meter->counted_joules += (double)moved * meter->source->joules_per_count;
    meter->last_step_s = seconds_now();
    meter->doubt_s = meter->last_step_s - asked_before_s;
}

static void read_power(struct meter *meter)
{
    double watts = 0, now_s = seconds_now();
    bool read = meter->source->watts && meter->source->watts(meter, &watts) && watts > 0;
    meter->sampled_joules += read ? watts * (now_s - meter->sampled_s) : NAN;
    meter->sampled_s = now_s;
}

/* Leaves each meter's `last_step_s` at the first step from now on. */
static void await_first_steps(struct meter *meters, int count)
{
    for (int i = 0; i < count; i++)
        read_counters(&meters[i], meters[i].last_step_s == 0);
    double began_s = seconds_now();
    for (bool waiting = true; waiting; usleep(STEP_POLL_US)) {
        waiting = false;
        for (struct meter *meter = meters; meter < meters + count; meter++) {
            if (!works(meter) || meter->last_step_s > began_s)
                continue;
            bool late = seconds_now() - began_s > STUCK_S;
            read_counters(meter, false);
            if (late && works(meter) && meter->last_step_s <= began_s)
                fail(&meter->trouble, "its counter is stuck at %lu", meter->counters.items[0].last);
            waiting = true;
        }
    }
}

/* A step that is seen late would pass for a dip in the power, and the next one for a peak. */
static void await_steps(struct meter *meters, int count)
{
    bool doubtful = false;
    await_first_steps(meters, count);
    for (struct meter *meter = meters; meter < meters + count; meter++)
        doubtful |= works(meter) && meter->doubt_s > MOST_DOUBT_S;
    if (doubtful)
        await_first_steps(meters, count);
}

bool meter_await_step(struct meter *meter)
{
    await_steps(meter, 1);
    return works(meter);
}

static void *sample(void *argument)
{
    struct meters *meters = argument;
    pthread_mutex_lock(&meters->lock);
    while (meters->sampling) {
        struct timespec due;
        clock_gettime(CLOCK_MONOTONIC, &due);
        due.tv_sec += (due.tv_nsec + SAMPLE_NS) / 1000000000;
        due.tv_nsec = (due.tv_nsec + SAMPLE_NS) % 1000000000;
        pthread_cond_clockwait(&meters->ended, &meters->lock, CLOCK_MONOTONIC, &due);
        for (int i = 0; i < meters->all.count; i++) {
            read_power(&meters->all.items[i]);
            if (meters->all.items[i].counters.count && meters->all.items[i].counters.items[0].range)
                read_counters(&meters->all.items[i], false);
        }
    }
    pthread_mutex_unlock(&meters->lock);
    return NULL;
}

void meters_start(struct meters *meters)
{
    await_steps(meters->all.items, meters->all.count);
    meters->began_s = seconds_now();
    for (int i = 0; i < meters->all.count; i++) {
        struct meter *meter = &meters->all.items[i];
        meter->counted_joules = meter->sampled_joules = 0;
        meter->first_step_s = meter->last_step_s;
        meter->sampled_s = meters->began_s;
    }
    pthread_mutex_lock(&meters->lock);
    meters->sampling = pthread_create(&meters->sampler, NULL, sample, meters) == 0;
    pthread_mutex_unlock(&meters->lock);
}

/* A counter also covers a little after the interval. That part is taken at the power of its next
 * step, unless it is too little to matter. */
static void trim(struct meter *meter, double seconds)
{
    static const double negligible_share = 0.01;
    double joules = meter->counted_joules, stepped_s = meter->last_step_s;
    double excess_s = stepped_s - meter->first_step_s - seconds;
    double mean_watts = joules / (seconds + excess_s), watts = mean_watts;
    if (excess_s > negligible_share * seconds && meter_await_step(meter))
        watts = (meter->counted_joules - joules) / (meter->last_step_s - stepped_s);
    meter->joules =
        watts * excess_s < joules / 2 ? joules - watts * excess_s : mean_watts * seconds;
    meter->margin_joules = mean_watts * MIN(seconds, fabs(excess_s));
}

void meters_stop(struct meters *meters)
{
    meters->seconds = seconds_now() - meters->began_s;
    pthread_mutex_lock(&meters->lock);
    bool sampled = meters->sampling;
    meters->sampling = false;
    pthread_cond_signal(&meters->ended);
    pthread_mutex_unlock(&meters->lock);
    if (sampled)
        pthread_join(meters->sampler, NULL);
    await_steps(meters->all.items, meters->all.count);
    for (int i = 0; i < meters->all.count; i++) {
        struct meter *meter = &meters->all.items[i];
        if (meter->sampled_joules == 0)
            meter->sampled_joules = NAN;
        meter->joules = meter->sampled_joules;
        meter->margin_joules = meter->joules * MIN(1, LAG_S / meters->seconds);
        if (works(meter))
            trim(meter, meters->seconds);
    }
}

bool meter_disagrees(const struct meters *meters, const struct meter *meter)
{
    double larger = fmax(meter->joules, meter->sampled_joules);
    return fabs(meter->joules - meter->sampled_joules) >
           larger * (AGREEMENT + LAG_S / meters->seconds) + meter->margin_joules;
}
