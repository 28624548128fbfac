/* The cores' load is what the kernel has accounted to other processes. A device's is how long an
 * empty kernel waits for its turn, which needs no management library and works in containers. */
#include "runtime/load.h"

#include "base/file.h"
#include "base/process.h"
#include "runtime/loop.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* The kernel's accounts move in steps of 10 ms. A run shorter than the first look never
 * reads them. */
static const double FIRST_LOOK_S = 0.02, LOOK_INTERVAL_S = 0.1, LOOK_SHARE = 0.01;
/* Less than this is within the accounts' error. */
static const double NOTABLE_CORES = 0.5;
/* A desktop's chatter stays below this. */
static const double SPOILING_SLOWDOWN = 1.2;
/* A GPU gives each process that has work a turn of about this long. */
static const double TURN_S = 2e-3;
/* A probe lasts this long on an idle device, and probes take this share of the time at most. */
static const double PROBE_S = 3e-3, PROBE_SHARE = 0.02;
/* A launch that takes this many times as long as expected has the device probed. */
static const double SURPRISE = 1.5;
/* An empty kernel on an idle GPU takes 10 us. */
static const double NOTABLE_DELAY_S = 0.2e-3;
/* On a shared device, a launch shorter than this many waits may be nothing but waiting. */
static const double TELLING_DELAYS = 4;
/* When a load leaves, the times measured under it are checked this many times sooner. */
enum { RETRIAL_HASTE = 10 };

static struct {
    double next_look_s, looked_s;
    pid_t looker;              /* a forked child's own time starts afresh */
    double others_s;           /* other processes' time on our cores, until then */
    double taken, most;        /* cores that they took in the last interval, and in any */
    double taken_s, watched_s; /* over all intervals */
} cores;

struct sharing {
    double delay_s;          /* that others have for each turn of ours; 0 if there are none */
    double waits_per_launch; /* of launches that are each waited for: 1 if that ends our turn */
};

static struct {
    struct build *probe;
    struct sharing sharing;
    bool suspected;
    double most_delay_s, next_probe_s;
} devices[MOST_PLACES];

/* From lines of "cpuN user nice system ...". */
static double busy_seconds(void)
{
    static char accounts[128 << 10]; /* for a thousand cores, and not on the program's stack */
    double ticks = 0;
    file_peek("/proc/stat", accounts, sizeof accounts);
    for (char *rest = accounts, *line; (line = strsep(&rest, "\n")) && starts_with(line, "cpu");) {
        char *at = line + strlen("cpu");
        if (!isdigit((unsigned char)*at) || !CPU_ISSET(strtoul(at, &at, 10), &runtime.allowed))
            continue;
        for (int column = 0; column < 3; column++)
            ticks += (double)strtoull(at, &at, 10);
    }
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

static void hasten_trials(int place)
{
    for (struct loop *loop = loops_first(); loop; loop = loop->next)
        loop->policy.untried_s[place] *= RETRIAL_HASTE;
}

static void look_at_cores(double now_s)
{
    double others_s = busy_seconds() - core_seconds(RUSAGE_SELF) - core_seconds(RUSAGE_CHILDREN);
    double interval_s = cores.looker == getpid() ? now_s - cores.looked_s : 0;
    double taken = interval_s > 0 ? (others_s - cores.others_s) / interval_s : 0;
    if (cores.taken >= NOTABLE_CORES && taken < NOTABLE_CORES)
        hasten_trials(HOST);
    cores.taken = MAX(0, MIN(taken, runtime.cores));
    cores.most = MAX(cores.most, cores.taken);
    cores.taken_s += taken * interval_s;
    cores.watched_s += interval_s;
    cores.others_s = others_s;
    cores.looked_s = now_s;
    cores.looker = getpid();
    cores.next_look_s = now_s + MAX(LOOK_INTERVAL_S, (clock_seconds() - now_s) / LOOK_SHARE);
}

static double slowdown(double taken, int threads)
{
    return threads + taken >= runtime.cores + NOTABLE_CORES ? (threads + taken) / runtime.cores : 1;
}

double load_slowdown(int threads)
{
    return slowdown(cores.taken, threads);
}

bool load_has_crowded(int threads)
{
    return cores.watched_s > 0 &&
           slowdown(cores.taken_s / cores.watched_s, threads) >= SPOILING_SLOWDOWN;
}

double load_most_cores(void)
{
    return cores.most;
}

double load_most_delay_s(int place)
{
    return devices[place].most_delay_s;
}

static void build_probe(int place)
{
    static const struct hm_rt_kernel empty = {
        .source[HM_RT_CUDA][HM_RT_PLAIN] = "extern \"C\" __global__ void hm_main() {}\n",
        .source[HM_RT_OPENCL][HM_RT_PLAIN] = "__kernel void hm_main(void) {}\n",
    };
    devices[place].probe = build_start(place, &empty, HM_RT_PLAIN);
}

static double thread_seconds(void)
{
    struct timespec used = { 0 };
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static long preemptions(void)
{
    struct rusage used = { 0 };
    getrusage(RUSAGE_THREAD, &used);
    return used.ru_nivcsw;
}

/* If this thread lost its core meanwhile, only the time that it spun is surely the device's. */
static double time_empty_kernel(int place)
{
    static const struct grid one = { { 1, 1, 1 }, { 1, 1, 1 } };
    struct error ignored;
    long preempted = preemptions();
    double spun_s = thread_seconds(), began_s = clock_seconds();
    place_launch(devices[place].probe, &one, NULL, 0, &ignored);
    place_finish(place);
    double seconds = clock_seconds() - began_s;
    return preemptions() == preempted ? seconds : thread_seconds() - spun_s;
}

/* Launches empty kernels for longer than a turn, since a card may stay with a process that has just
 * used it. One wait may be this thread's own, so it takes two. */
static struct sharing measure_sharing(int place)
{
    double least_s = INFINITY, quick_s = 0;
    int launches = 0, waits = 0;
    place_finish(place);
    while (waits < 2 && quick_s < PROBE_S) {
        double seconds = time_empty_kernel(place);
        bool waited = seconds >= NOTABLE_DELAY_S;
        launches = waits ? launches + 1 : 0;
        waits += waited;
        least_s = waited ? MIN(least_s, seconds) : least_s;
        quick_s = waited ? 0 : quick_s + seconds;
    }
    return waits == 2 ? (struct sharing){ least_s, 1.0 / launches } : (struct sharing){ 0 };
}

static void probe(int place)
{
    double began_s = clock_seconds();
    bool was_shared = load_is_shared(place);
    struct sharing sharing = devices[place].sharing = measure_sharing(place);
    if (was_shared && !load_is_shared(place))
        hasten_trials(place);
    /* The latest times may be from after the load came. */
    for (struct loop *loop = loops_first(); loop && !was_shared && load_is_shared(place);
         loop = loop->next)
        timing_forget(loop, place);
    devices[place].suspected = false;
    devices[place].most_delay_s = MAX(devices[place].most_delay_s, sharing.delay_s);
    devices[place].next_probe_s = began_s + (clock_seconds() - began_s) / PROBE_SHARE;
}

static void probe_if_due(int place)
{
    if ((devices[place].suspected || load_is_shared(place)) &&
        devices[place].probe->progress == READY && clock_seconds() >= devices[place].next_probe_s)
        probe(place);
}

void load_watch(void)
{
    double now_s = clock_seconds();
    if (now_s >= MAX(cores.next_look_s, runtime.began_s + FIRST_LOOK_S))
        look_at_cores(now_s);
    for (int place = HOST + 1; place < place_count; place++)
        probe_if_due(place);
}

void load_finish(void)
{
    double now_s = clock_seconds();
    if (cores.looker && now_s - cores.looked_s >= LOOK_INTERVAL_S / 2)
        look_at_cores(now_s);
}

bool load_is_shared(int place)
{
    return devices[place].sharing.delay_s > 0;
}

double load_shared_seconds(int place, double alone_s, bool awaited)
{
    struct sharing sharing = devices[place].sharing;
    double waiting_s = awaited ? sharing.waits_per_launch * sharing.delay_s : 0;
    return alone_s + MAX(alone_s * sharing.delay_s / TURN_S, waiting_s);
}

double load_alone_seconds(int place, double measured_s, double expected_s)
{
    bool surprising = measured_s >= SURPRISE * expected_s + NOTABLE_DELAY_S;
    if (surprising && places[place].allowed && !places[place].remote && !runtime.settings.forced &&
        !load_is_shared(place)) {
        if (!devices[place].probe)
            build_probe(place);
        devices[place].suspected = true;
        probe_if_due(place);
    }
    double delay_s = devices[place].sharing.delay_s;
    return measured_s > TELLING_DELAYS * delay_s ? (measured_s - delay_s) / (1 + delay_s / TURN_S)
                                                 : 0;
}
