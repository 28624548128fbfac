/* What a record says of the machine: its devices, their links, and what each draws. */
#include "runtime/journal.h"

#include "runtime/past.h"
#include "runtime/power.h"

#include <math.h>
#include <stdlib.h>

enum { PROBES = 5, PROBE_BYTES = 8 << 20 };

double journal_round(double value)
{
    double unit = value > 0 ? pow(10, 3 - floor(log10(value))) : 1;
    return round(value * unit) / unit;
}

/* The shortest of a few copies, or 0 if the device has no room for them. */
static double probe(int place, size_t bytes, bool up)
{
    struct buffer *buffer = place_allocate(place, bytes);
    char *data = must_allocate(bytes);
    bool pinned =
        buffer && bytes == PROBE_BYTES && place_pin(place, data, bytes); /* as blocks are */
    enum copy_manner manner = pinned ? COPY_PINNED : COPY_PAGEABLE;
    double least_s = 0;
    struct error ignored;
    for (int i = 0; buffer && i < PROBES; i++) {
        double began_s = clock_seconds();
        if (up)
            place_upload(place, buffer, 0, data, bytes, manner, &ignored);
        else
            place_download(place, data, buffer, 0, bytes, manner);
        least_s = i ? MIN(least_s, clock_seconds() - began_s) : clock_seconds() - began_s;
    }
    if (pinned)
        place_unpin(place, data);
    if (buffer)
        place_release(place, buffer);
    free(data);
    return least_s;
}

/* The rate is that of the run's own copies, if it made large ones. */
static struct profile_link measure_link(int place, bool up)
{
    const struct link *link = place_link(place, up ? UP : DOWN, true);
    double latency_s = probe(place, sizeof(long), up);
    if (link->correction.count == 0)
        probe(place, PROBE_BYTES, up);
    return (struct profile_link){ journal_round(latency_s), journal_round(link_bytes_per_s(link)),
                                  0 };
}

static void declare_devices(struct profile *profile, int devices[MOST_PLACES])
{
    profile_add_device(profile, "cpu",
                       (struct profile_device){
                           .watts = ABSENT, .startup_watts = ABSENT, .memory_bytes = ABSENT });
    for (int place = HOST + 1; place < place_count; place++) {
        const struct place *p = &places[place];
        int device = p->progress == READY ? names_find(&profile->device_names, p->device.name) : 0;
        if (device < 0) {
            device = profile_add_device(
                profile, p->device.name,
                (struct profile_device){
                    .watts = ABSENT,
                    .startup_watts = ABSENT,
                    .memory_bytes = (double)p->device.memory_bytes,
                    .startup_s = journal_round(p->ready_s - p->started_s + p->setup_s) });
            profile->links[HOST][device] = measure_link(place, true);
            profile->links[device][HOST] = measure_link(place, false);
            for (int other = HOST + 1; other < device; other++)
                profile_link_through_host(profile, device, other);
        }
        devices[place] = device;
    }
}

/* A profile has one figure for a device's kernels, so they count by the time that they took. */
static double mean_watts(int place)
{
    double joules = 0, seconds = 0;
    for (const struct loop *loop = loops_first(); loop; loop = loop->next) {
        const struct timing_state *timing = &loop->timings[place];
        double loop_s = loop->work * timing->timed_s / MAX(timing->timed_work, 1) + 1e-9;
        joules += loop_s * power_of_launch(loop, place);
        seconds += loop_s;
    }
    return joules / seconds;
}

/* A thread that waits for a device spins, and the profile counts a link's watts beyond
 * idle ones. */
static void declare_power(struct profile *profile, const int devices[MOST_PLACES])
{
    past_recall_now();
    struct cpu_power line = power_of_host();
    profile->devices[HOST].watts = journal_round(cpu_watts(&line, power_team()));
    profile->devices[HOST].idle_watts = journal_round(cpu_watts(&line, 1));
    for (int place = HOST + 1; place < place_count; place++) {
        const struct card_power *card = &place_processor(place)->card_power;
        int device = devices[place];
        if (device == HOST)
            continue;
        profile->devices[device].watts = journal_round(mean_watts(place));
        profile->devices[device].idle_watts = journal_round(card->idle_watts);
        profile->devices[device].startup_watts = journal_round(card->awake_watts);
        profile->links[HOST][device].watts = profile->links[device][HOST].watts =
            journal_round(MAX(card->copy_watts - card->idle_watts, 0));
    }
}

void journal_declare_machine(struct profile *profile, int devices[MOST_PLACES])
{
    declare_devices(profile, devices);
    declare_power(profile, devices);
}
