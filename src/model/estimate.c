/* The models behind first estimates. Their constants were measured on an H200 beside 16 Xeon cores.
 */
#include "model/estimate.h"

#include "base/memory.h"

/* Compute-bound loops take about 0.15 ns an operation, memory-bound ones 0.3. */
static const double CORE_OPERATION_S = 0.25e-9;
/* An empty `parallel for` takes 5.6 us on 16 threads. */
static const double FORK_S = 2e-6, FORK_PER_THREAD_S = 0.2e-6;
/* A launch that is waited for takes 10.4 us, and a copy of its result 9 us. Any launch may be. */
static const double DEVICE_LAUNCH_S = 20e-6;
/* One GPU thread is several times slower than a core. With these, 132 multiprocessors match 264
 * cores: less than most wide loops achieve, so a first move errs towards staying. */
static const double GPU_THREAD_SLOWDOWN = 8, GPU_LANES_PER_UNIT = 16;
/* Between pageable copies (6 to 12 GB/s) and registered ones (53 GB/s). */
static const double LINK_LATENCY_S = 10e-6, LINK_BYTES_PER_S = 20e9;
/* Below this, a copy's time says more about latency than about rate. */
static const double TELLING_BYTES = 1 << 20;

struct processor processor_host(int threads)
{
    return (struct processor){ .launch_s = FORK_S + FORK_PER_THREAD_S * threads,
                               .operation_s = CORE_OPERATION_S,
                               .lanes = threads };
}

struct processor processor_device(int units, bool is_cpu)
{
    return (struct processor){ .launch_s = DEVICE_LAUNCH_S,
                               .operation_s = CORE_OPERATION_S * (is_cpu ? 1 : GPU_THREAD_SLOWDOWN),
                               .lanes = units * (is_cpu ? 1 : GPU_LANES_PER_UNIT) };
}

double correction_factor(const struct correction *correction, double otherwise)
{
    int count = (int)MIN(correction->count, CORRECTION_SAMPLES);
    for (int i = 0; i < count; i++) {
        int below = 0;
        for (int j = 0; j < count; j++)
            below += correction->ratios[j] < correction->ratios[i] ||
                     (correction->ratios[j] == correction->ratios[i] && j < i);
        if (below == (count - 1) / 2)
            return correction->ratios[i];
    }
    return otherwise;
}

static void correction_add(struct correction *correction, double fixed_s, double modelled_s,
                           double measured_s)
{
    /* A time below the fixed cost must not make large launches look free. */
    double variable_s = MAX(measured_s - fixed_s, MIN(modelled_s, measured_s) / 2);
    if (modelled_s > 0)
        correction->ratios[correction->count++ % CORRECTION_SAMPLES] = variable_s / modelled_s;
}

static double compute_seconds(const struct processor *processor, struct demand demand)
{
    return demand.work * processor->operation_s / MAX(1, MIN(demand.width, processor->lanes));
}

double processor_seconds(const struct processor *processor, struct demand demand, double factor)
{
    return processor->launch_s + factor * compute_seconds(processor, demand);
}

void processor_observe(const struct processor *processor, struct demand demand, double measured_s,
                       struct correction *correction)
{
    correction_add(correction, processor->launch_s, compute_seconds(processor, demand), measured_s);
}

struct link link_default(void)
{
    return (struct link){ .latency_s = LINK_LATENCY_S, .bytes_per_s = LINK_BYTES_PER_S };
}

double link_seconds(const struct link *link, double bytes)
{
    if (bytes <= 0)
        return 0;
    return link->latency_s + correction_factor(&link->correction, 1) * bytes / link->bytes_per_s;
}

void link_observe(struct link *link, double bytes, double measured_s)
{
    if (bytes >= TELLING_BYTES)
        correction_add(&link->correction, link->latency_s, bytes / link->bytes_per_s, measured_s);
}
