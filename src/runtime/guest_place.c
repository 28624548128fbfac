/* Making a place of each OpenCL device, and reading the settings' names as those places. */
#include "runtime/guest_place.h"

#include "runtime/span.h"

#include <stdlib.h>

struct guest_places guests;
/* Of the settings. It waits until a device is used, as libraries list devices just to see. */
static struct error refusal;

bool guest_await(int unit)
{
    if (refusal.message[0])
        runtime_die("%s", refusal.message);
    if (places[unit].progress == READY)
        return true;
    place_start(unit);
    runtime_unlock();
    progress_await(&places[unit].progress);
    runtime_lock();
    return places[unit].progress == READY;
}

static void add_places(void)
{
    struct device_list *list = must_allocate(sizeof *list);
    devices_list_opencl(list);
    for (int i = 0; i < list->count && place_count < MOST_PLACES; i++) {
        struct place *place = &places[place_count];
        *place = (struct place){ .device = list->items[i],
                                 .processor = processor_new(&list->items[i]),
                                 .found = true,
                                 .guest = true };
        place->request = place->device.name;
        guests.machine.devices[place_count] = opencl_handles(&place->device).device;
        if (place->device.is_cpu && guests.host_unit == HOST)
            guests.host_unit = place_count;
        place_count++;
    }
    free(list);
}

static int largest_gpu(void)
{
    int best = HOST;
    for (int place = HOST + 1; place < place_count; place++)
        if (places[place].guest && !places[place].device.is_cpu &&
            (best == HOST || places[place].device.units > places[best].device.units))
            best = place;
    return best;
}

/* HOST if there is none. */
static int unit_named(const char *name)
{
    for (int place = HOST + 1; place < place_count; place++) {
        const char *own = places[place].request;
        if (places[place].guest &&
            (same(own, name) || (starts_with(own, name) && same(own + strlen(name), "0"))))
            return place;
    }
    fail(&refusal, "no OpenCL driver reaches a device '%s', so OpenCL programs cannot use it",
         name);
    return HOST;
}

static void add_unit(int unit)
{
    struct guest_machine *machine = &guests.machine;
    for (int i = 0; i < machine->unit_count; i++)
        if (machine->units[i] == unit)
            return;
    machine->units[machine->unit_count++] = unit;
}

static void add_candidate(int place)
{
    if (guest_unit_of(place) == HOST)
        return;
    guests.last = guests.candidates ? guests.last : place;
    guests.candidates |= copies_only(place);
    add_unit(guest_unit_of(place));
}

/* A GPU comes first, as that is what OpenCL programs are written for. */
static void choose_candidates(void)
{
    const struct settings *settings = &runtime.settings;
    vec_each (name, settings->devices)
        if (name_at < settings->required_devices && !same(name, "auto") && unit_named(name) != HOST)
            add_candidate(unit_named(name));
    if (!settings->forced && !guests.candidates)
        add_candidate(largest_gpu());
    if (!settings->forced || settings->devices.count == 0)
        add_candidate(HOST);
    if (settings->forced && settings->devices.count == 0 && !guests.candidates)
        fail(&refusal, NO_CPU_DRIVER);
    for (int i = 0; i < guests.machine.unit_count; i++)
        guests.machine.chosen |= copies_only(guests.machine.units[i]);
    for (int place = HOST + 1; place < place_count; place++)
        if (places[place].guest)
            add_unit(place);
}

/* The exit handler comes after the drivers' own, and so runs before them. */
const struct guest_machine *hm_rt_guest_begin(void)
{
    const struct settings *settings = &runtime.settings;
    if (settings->verify || settings->goal.capped || settings->share > 0)
        fail(&refusal, "--verify, --power-cap and --share do not work for OpenCL programs");
    runtime_lock();
    add_places();
    choose_candidates();
    runtime.has_guests = true;
    runtime.settings.history |= runtime.wants_history && addresses_are_unlimited() &&
                                (settings->forced || copies_are_several(guests.candidates));
    runtime_unlock();
    atexit(runtime_stop);
    return &guests.machine;
}

struct opencl_handles hm_rt_guest_open(int unit)
{
    if (places[unit].progress != READY) { /* else this may be within a launch, which has the lock */
        runtime_lock();
        guest_await(unit);
        runtime_unlock();
    }
    return places[unit].progress == READY ? opencl_handles(&places[unit].device)
                                          : (struct opencl_handles){ 0 };
}
