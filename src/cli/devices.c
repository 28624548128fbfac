/* hetmap devices: what this machine can run loops on. */
#include "cli/options.h"
#include "device/meter.h"
#include "runtime/settings.h"

#include <stdio.h>
#include <stdlib.h>

static void print_row(const struct device *device, bool automatic)
{
    printf("%-9s %5d  %7.1f GiB  %-9s  %s\n", device->name, device->units,
           (double)device->memory_bytes / (1 << 30), automatic ? "yes" : "no", device->model);
    if (device->latency_s > 0)
        printf("%41s%.0f us a round trip, %.2f GB/s\n", "", 1e6 * device->latency_s,
               1e-9 * device->bytes_per_s);
}

static void print_object(struct arena *arena, const struct device *device, bool automatic)
{
    printf("%s\n  {\"name\": \"%s\", \"kind\": \"%s\", \"model\": %s, \"units\": %d, "
           "\"memory_bytes\": %zu, "
           "\"automatic\": %s}",
           device->backend ? "," : "", device->name,
           device->backend ? device->backend->kind : "cpu", quote_json(arena, device->model),
           device->units, device->memory_bytes, automatic ? "true" : "false");
}

struct gap {
    const char *key, *what, *reason;
    const char *remedy; /* NULL if the reason has it */
};
typedef VEC(struct gap) gaps;

static void add_meter_gaps(struct arena *arena, gaps *found)
{
    const struct meters *meters = meters_find(arena);
    const char *trouble = meters->all.items[0].trouble.message;
    if (*trouble)
        vec_push(
            arena, found,
            (struct gap){
                "cpu_meter", "meter for the cpu", trouble,
                "RAPL needs Intel's or AMD's own hardware and the intel_rapl_msr module, and most "
                "virtual machines hide it. Without it, --cpu-watts sets the model." });
    trouble = meters->no_cards.message;
    for (int i = 1; i < meters->all.count && !*trouble; i++)
        trouble = meters->all.items[i].trouble.message;
    if (*trouble)
        vec_push(
            arena, found,
            (struct gap){
                "gpu_meter", "meter for a GPU", trouble,
                "NVML comes with NVIDIA's driver, and counts energy on Volta and later cards." });
}

static gaps find_gaps(struct arena *arena, const struct error *missing)
{
    gaps found = { 0 };
    for (int i = 0; i < BACKEND_COUNT; i++)
        if (missing[i].message[0])
            vec_push(arena, &found,
                     (struct gap){
                         backends[i]->kind, arena_format(arena, "%s device", backends[i]->kind),
                         missing[i].message,
                         backends[i] == &cuda_backend ? "It needs an NVIDIA card and its driver; "
                                                        "nvidia-smi should list the card, "
                                                        "and CUDA_VISIBLE_DEVICES must not hide it."
                                                      : NULL });
    add_meter_gaps(arena, &found);
    return found;
}

static void print_gaps(struct arena *arena, gaps found, bool json)
{
    fputs(json ? "],\n \"missing\": {" : "", stdout);
    vec_each (gap, found)
        if (json)
            printf("%s\"%s\": %s", gap_at ? ", " : "", gap.key, quote_json(arena, gap.reason));
        else
            printf("\nNo %s: %s\n%s%s", gap.what, gap.reason, gap.remedy ? gap.remedy : "",
                   gap.remedy ? "\n" : "");
    fputs(json ? "}}\n" : "", stdout);
}

static bool add_nodes(struct arena *arena, struct device_list *list, struct error *error)
{
    struct settings settings;
    if (!settings_read(arena, &settings, error))
        return false;
    nodes_configure(settings.nodes, path_installed(arena, CLI_DEPTH, "."));
    for (int number = 1; number <= settings.nodes.count && list->count < MOST_DEVICES; number++)
        if (!node_find(number, &list->items[list->count++], error))
            return false;
    return true;
}

static int run(struct arena *arena, strings arguments)
{
    bool json = false;
    const char *nodes = NULL;
    const struct option options[] = { { "--json", .on = &json },
                                      { "--nodes", .text = &nodes },
                                      { 0 } };
    struct syntax syntax = { &devices_command, .options = options };
    if (options_read(arena, syntax, arguments, NULL) != EXIT_SUCCESS)
        return EXIT_USAGE;

    struct device_list *list = NEW(arena, struct device_list);
    struct error missing[BACKEND_COUNT], ignored, error;
    struct device host = host_device(), chosen = { 0 };
    devices_list(list, missing);
    device_find("auto", &chosen, &ignored);
    if (nodes && (setenv("HETMAP_NODES", nodes, true) != 0 || !add_nodes(arena, list, &error)))
        return report(&error);

    fputs(json ? "{\"version\": 1, \"devices\": ["
               : "name      units       memory  automatic  model\n",
          stdout);
    for (int i = -1; i < list->count; i++) {
        const struct device *device = i < 0 ? &host : &list->items[i];
        bool automatic = i < 0 || same(device->name, chosen.name) || device->backend->is_remote;
        if (json)
            print_object(arena, device, automatic);
        else
            print_row(device, automatic);
    }
    print_gaps(arena, find_gaps(arena, missing), json);
    return EXIT_SUCCESS;
}

const struct command devices_command = {
    .name = "devices",
    .summary = "list the devices of this machine",
    .help = "usage: hetmap devices [--nodes N] [--json]\n\n"
            "Lists the devices that --device can name, which of them automatic mode uses,\n"
            "and why a kind or a meter is missing. Units are cores, or a GPU's multiprocessors.\n\n"
            "  --nodes N  also start so many workers, as 'hetmap run' would, and time their links\n"
            "  --json     the result as JSON\n\n"
            "example: hetmap devices --nodes 2\n",
    .run = run,
};
