/* hetmap devices: what this machine can run loops on. */
#include "cli/cli.h"
#include "device/device.h"

#include <stdio.h>
#include <stdlib.h>

static void print_row(const struct device *device, bool automatic)
{
    printf("%-9s %5d  %7.1f GiB  %-9s  %s\n", device->name, device->units,
           (double)device->memory_bytes / (1 << 30), automatic ? "yes" : "no", device->model);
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

static int run(struct arena *arena, strings arguments)
{
    vec_each (argument, arguments)
        if (!same(argument, "--json"))
            return usage_error(&devices_command, "unknown argument '%s'", argument);
    bool json = arguments.count > 0;
    struct device_list *list = NEW(arena, struct device_list);
    struct error missing[BACKEND_COUNT], ignored;
    struct device host = host_device(), chosen = { 0 };
    devices_list(list, missing);
    device_find("auto", &chosen, &ignored);

    fputs(json ? "{\"version\": 1, \"devices\": ["
               : "name      units       memory  automatic  model\n",
          stdout);
    for (int i = -1; i < list->count; i++) {
        const struct device *device = i < 0 ? &host : &list->items[i];
        bool automatic = i < 0 || same(device->name, chosen.name);
        if (json)
            print_object(arena, device, automatic);
        else
            print_row(device, automatic);
    }
    struct text absent = { .arena = arena };
    for (int i = 0; i < BACKEND_COUNT; i++) {
        const char *kind = backends[i]->kind, *reason = missing[i].message;
        if (*reason && json)
            text_join(&absent, ", ",
                      arena_format(arena, "\"%s\": %s", kind, quote_json(arena, reason)));
        else if (*reason)
            text_format(&absent, "\nNo %s device: %s\n", kind, reason);
    }
    printf(json ? "],\n \"missing\": {%s}}\n" : "%s", text_string(&absent));
    return EXIT_SUCCESS;
}

const struct command devices_command = {
    .name = "devices",
    .summary = "list the devices of this machine",
    .help = "usage: hetmap devices [--json]\n\n"
            "Lists the devices that --device can name, which of them automatic mode uses,\n"
            "and why a kind is missing. Units are cores, or a GPU's multiprocessors.\n",
    .run = run,
};
