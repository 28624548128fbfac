/* Making, reading and writing plans. */
#include "plan/plan.h"

#include "base/file.h"

#include <math.h>

/* A launch this much larger or smaller than any that was recorded is another problem. */
static const double WORK_MARGIN = 2;

int route_leg(const struct route *route, long launch, double work)
{
    int low = 0;
    for (int high = route->legs.count; low < high;) {
        int middle = low + (high - low) / 2;
        if (route->legs.items[middle].end <= (double)launch)
            low = middle + 1;
        else
            high = middle;
    }
    bool expected =
        work * WORK_MARGIN >= route->least_work && work <= route->most_work * WORK_MARGIN;
    return low < route->legs.count && expected ? low : -1;
}

struct plan *plan_from_mapping(struct arena *arena, const struct profile *profile,
                               const uint8_t *devices)
{
    struct plan *plan = NEW(arena, struct plan);
    for (size_t i = 0; i < profile->launch_count; i++) {
        if (profile->program && same(kernel_name(profile, i), HOST_KERNEL))
            continue;
        int kernel = names_add(arena, &plan->kernels, kernel_name(profile, i));
        if (kernel == plan->routes.count)
            vec_push(arena, &plan->routes, (struct route){ .least_work = INFINITY });
        struct route *route = &plan->routes.items[kernel];
        const char *device = profile->device_names.list.items[devices[i]];
        struct leg last =
            route->legs.count ? route->legs.items[route->legs.count - 1] : (struct leg){ 0 };
        if (last.device != device)
            vec_push(arena, &route->legs, (struct leg){ device, last.end });
        route->legs.items[route->legs.count - 1].end++;
        double work = profile->launches[i].work;
        route->least_work = MIN(route->least_work, work);
        route->most_work = MAX(route->most_work, work > 0 ? work : INFINITY);
    }
    return plan;
}

static void write_plan(FILE *out, const void *context)
{
    const struct plan *plan = context;
    struct arena arena = { 0 };
    fprintf(out,
            "{\"format\": \"" PLAN_FORMAT "\", \"version\": %d,\n"
            " \"help\": \"To pin a kernel in every run, leave it only a name and a device.\",\n"
            " \"kernels\": [",
            PLAN_VERSION);
    vec_each (route, plan->routes) {
        fprintf(out, "%s\n  {\"name\": %s", route_at ? "," : "",
                quote_json(&arena, plan->kernels.list.items[route_at]));
        fputs(route.legs.count > 1 ? ", \"legs\": [" : ", ", out);
        vec_each (leg, route.legs)
            fprintf(out,
                    route.legs.count > 1 ? "%s\n    {\"device\": %s, \"launches\": %.0f}"
                                         : "%s\"device\": %s, \"launches\": %.0f",
                    leg_at ? "," : "", quote_json(&arena, leg.device),
                    leg.end - (leg_at ? route.legs.items[leg_at - 1].end : 0));
        fputs(route.legs.count > 1 ? "]" : "", out);
        if (route.most_work < INFINITY)
            fprintf(out, ", \"least_work\": %.0f, \"most_work\": %.0f", route.least_work,
                    route.most_work);
        fputs("}", out);
    }
    fputs("]}\n", out);
    arena_free(&arena);
}

bool plan_save(const struct plan *plan, const char *path, struct error *error)
{
    return file_save(path, write_plan, plan, error);
}

static void read_leg(struct arena *arena, struct json_file *file, const struct json *item,
                     struct route *route)
{
    const struct json *device = json_expect(file, item, "device", JSON_STRING, true);
    double launches = json_member_amount(file, item, "launches", INFINITY);
    double before = route->legs.count ? route->legs.items[route->legs.count - 1].end : 0;
    if (device)
        vec_push(arena, &route->legs, (struct leg){ device->string, before + launches });
}

static void read_route(struct arena *arena, struct json_file *file, const struct json *item,
                       struct plan *plan)
{
    const struct json *name = json_expect(file, item, "name", JSON_STRING, true);
    const struct json *legs = json_expect(file, item, "legs", JSON_ARRAY, false);
    struct route route = {
        .least_work = json_member_amount(file, item, "least_work", 0),
        .most_work = json_member_amount(file, item, "most_work", INFINITY),
    };
    if (!legs ||
        json_member(item, "device")) /* a device that the user has added outranks the legs */
        read_leg(arena, file, item, &route);
    else
        json_each (leg, legs)
            read_leg(arena, file, leg, &route);
    if (name && names_add(arena, &plan->kernels, name->string) < plan->routes.count)
        json_refuse(file, name, "the kernel \"%s\" is listed twice", name->string);
    vec_push(arena, &plan->routes, route);
}

struct plan *plan_read(struct arena *arena, const char *path, struct error *error)
{
    struct json_file file = { .path = path, .name = path, .error = error };
    const struct json *root = json_read(arena, &file, NULL);
    if (!root || !json_check_format(&file, root, PLAN_FORMAT, PLAN_VERSION))
        return NULL;
    struct plan *plan = NEW(arena, struct plan);
    const struct json *kernels = json_expect(&file, root, "kernels", JSON_ARRAY, true);
    json_each (item, kernels)
        read_route(arena, &file, item, plan);
    return file.failed ? NULL : plan;
}

const char *plan_kept_path(struct arena *arena, const char *program, bool create)
{
    const char *folder = strchr(program, '/') ? NULL : path_data(arena, "plans", create);
    return folder ? arena_format(arena, "%s/%s.json", folder, program) : NULL;
}
