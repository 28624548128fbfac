/* From a plan's names to this process's loops and places. */
#include "runtime/itinerary.h"

#include "base/file.h"
#include "plan/plan.h"

#include <inttypes.h>
#include <sys/stat.h>

static const struct plan *plan;

const char *program_identity(struct arena *arena)
{
    struct text facts = { .arena = arena }, words = { .arena = arena };
    struct stat status = { 0 };
    struct error ignored;
    stat("/proc/self/exe", &status);
    text_format(&facts, "%s %ld %ld %ld", path_installed(arena, -1, ""), (long)status.st_size,
                (long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    file_read("/proc/self/cmdline", &words, &ignored);
    size_t name_bytes = strlen(text_string(&words)); /* the same program has many names */
    text_append(&facts, text_string(&words) + name_bytes, words.length - name_bytes);
    const struct goal *goal = &runtime.settings.goal; /* each has a plan of its own */
    if (goal->objective != OBJECTIVE_TIME || goal->capped)
        text_format(&facts, " %s %ld", objective_name(goal->objective), (long)goal->cap_watts);
    return arena_format(arena, "%016" PRIx64, hash_bytes(facts.data, facts.length));
}

/* A kept plan that is damaged is as good as none. A record is of what the policy would do. */
static const struct plan *find_plan(struct arena *arena, const struct settings *settings)
{
    struct error error;
    if (settings->plan) {
        const struct plan *named = plan_read(arena, settings->plan, &error);
        if (!named)
            runtime_die("%s", error.message);
        return named;
    }
    bool automatic = settings->devices.count == 1 && same(settings->devices.items[0], "auto");
    if (!automatic || settings->record || !plan_kept_path(arena, "", false))
        return NULL;
    const char *kept = plan_kept_path(arena, program_identity(arena), false);
    return kept && file_is_regular(kept) ? plan_read(arena, kept, &error) : NULL;
}

void itinerary_load(struct arena *arena)
{
    struct settings *settings = &runtime.settings;
    plan = settings->forced ? NULL : find_plan(arena, settings);
    if (!plan)
        return;
    vec_each (route, plan->routes)
        vec_each (leg, route.legs) {
            strings *devices = &settings->devices;
            if (same(leg.device, "cpu") || strings_contain(devices, leg.device))
                continue;
            if (devices->count > 0 && same(devices->items[devices->count - 1], "auto") &&
                !node_number(leg.device))
                settings->required_devices = --devices->count; /* it may be the same card */
            if (devices->count < MOST_PLACES - 1)
                vec_push(arena, devices, leg.device);
        }
}

static int place_named(const struct loop *loop, const char *device)
{
    for (int place = HOST + 1; place < place_count; place++)
        if (places[place].guest == loop->guest && same(places[place].request, device))
            return place;
    return same(device, "cpu") ? HOST : UNPLANNED;
}

void itinerary_attach(struct loop *loop)
{
    int kernel =
        plan && (loop->kernel->shape || loop->guest) ? names_find(&plan->kernels, loop->name) : -1;
    if (kernel < 0)
        return;
    loop->route = &plan->routes.items[kernel];
    vec_each (leg, loop->route->legs) {
        int place = place_named(loop, leg.device);
        if (place > HOST && runtime.offloads && places[place].allowed)
            loop_build(loop, place, HM_RT_SPREAD);
        if (place > HOST && loop->guest)
            place_start(place);
    }
}

int itinerary_next(struct loop *loop, double work)
{
    int leg = loop->route ? route_leg(loop->route, atomic_fetch_add(&loop->routed, 1), work) : -1;
    int place = leg < 0 ? UNPLANNED : place_named(loop, loop->route->legs.items[leg].device);
    return place > HOST &&
                   (places[place].progress == FAILED || !(places[place].allowed || loop->guest))
               ? UNPLANNED
               : place;
}
