/* Metering a child, and saying for each figure where it comes from. */
#include "cli/energy.h"

#include "base/json.h"
#include "base/process.h"
#include "runtime/settings.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

struct figure {
    double joules;     /* NaN if unknown */
    const char *basis; /* "measured", "modelled" or "unknown" */
    const char *method;
};

struct cpu_power cpu_power_of(const struct processor *host)
{
    struct arena arena = { 0 };
    struct settings settings;
    struct error ignored;
    bool given = settings_read(&arena, &settings, &ignored) && settings.cpu_power_given;
    arena_free(&arena);
    return given ? settings.cpu_power : host->cpu_power;
}

static void read_host(struct store *store, void *host)
{
    history_read_facts(store, ((struct processor *)host)->key, host);
}

struct metering *metering_start(struct arena *arena)
{
    struct device cpu = host_device();
    struct processor host = processor_new(&cpu);
    struct error ignored;
    store_use(arena, STORE_READ, read_host, &host, &ignored);
    struct metering *metering =
        NEW(arena, struct metering, .arena = arena, .cpu = cpu_power_of(&host),
            .core_s = -core_seconds(RUSAGE_CHILDREN));
    metering->meters = meters_find(arena);
    meters_start(metering->meters);
    return metering;
}

void metering_stop(struct metering *metering)
{
    meters_stop(metering->meters);
    metering->core_s += core_seconds(RUSAGE_CHILDREN);
}

static struct figure figure_of(const struct metering *metering, const struct meter *meter)
{
    struct arena *arena = metering->arena;
    const struct cpu_power *cpu = &metering->cpu;
    const char *source = meter->source->name, *trouble = meter->trouble.message;
    if (isnan(meter->joules) && meter == metering->meters->all.items)
        return (struct figure){
            cpu_joules(cpu, metering->meters->seconds, metering->core_s), "modelled",
            arena_format(arena, "%g W idle, else %g W + %g W a core, for %.2f s of cores; %s",
                         cpu->idle_watts, cpu->base_watts, cpu->watts_per_core, metering->core_s,
                         trouble)
        };
    if (isnan(meter->joules))
        return (struct figure){ NAN, "unknown", trouble };
    struct text method = { .arena = arena };
    text_format(&method, "%s's %s, give or take %.2f J", source,
                *trouble ? "power readings" : "counter", meter->margin_joules);
    if (*trouble)
        text_format(&method, "; %s", trouble);
    else if (meter_disagrees(metering->meters, meter))
        text_format(&method, "; but its power readings add up to %.1f J", meter->sampled_joules);
    return (struct figure){ meter->joules, "measured", method.data };
}

/* It is only as good as its weakest part. */
static struct figure total_of(const struct metering *metering)
{
    struct figure total = { .basis = "measured" };
    for (int i = 0; i < metering->meters->all.count; i++) {
        struct figure part = figure_of(metering, &metering->meters->all.items[i]);
        total.joules += part.joules;
        if (!same(part.basis, "measured"))
            total.basis = part.basis;
    }
    total.method = arena_format(metering->arena, "in %.3f s", metering->meters->seconds);
    return total;
}

double metering_joules(const struct metering *metering)
{
    return total_of(metering).joules;
}

static void add_row(struct text *out, const char *name, struct figure figure, double seconds)
{
    if (isnan(figure.joules))
        text_format(out, "%-7s %11s %8s", name, "-", "-");
    else
        text_format(out, "%-7s %11.2f %8.1f", name, figure.joules, figure.joules / seconds);
    text_format(out, "  %s: %s\n", figure.basis, figure.method);
}

const char *metering_table(const struct metering *metering)
{
    const struct meters *meters = metering->meters;
    struct text out = { .arena = metering->arena };
    text_format(&out, "%-7s %11s %8s\n", "device", "joules", "watts");
    for (const struct meter *meter = meters->all.items;
         meter < meters->all.items + meters->all.count; meter++)
        add_row(&out, meter->device, figure_of(metering, meter), meters->seconds);
    add_row(&out, "total", total_of(metering), meters->seconds);
    if (meters->no_cards.message[0] && gpu_may_exist())
        text_format(&out, "No GPU is metered: %s\n", meters->no_cards.message);
    return out.data;
}

static const char *known_number(struct arena *arena, double value)
{
    return isnan(value) ? "null" : json_number(arena, round(1e6 * value) / 1e6);
}

const char *metering_json(const struct metering *metering)
{
    struct arena *arena = metering->arena;
    const struct meters *meters = metering->meters;
    struct figure total = total_of(metering);
    struct text out = { .arena = arena };
    text_format(
        &out, "{\"version\": 1, \"seconds\": %s, \"joules\": %s, \"basis\": \"%s\", \"devices\": [",
        known_number(arena, meters->seconds), known_number(arena, total.joules), total.basis);
    for (int i = 0; i < meters->all.count; i++) {
        const struct meter *meter = &meters->all.items[i];
        struct figure figure = figure_of(metering, meter);
        text_format(&out,
                    "%s\n  {\"name\": \"%s\", \"joules\": %s, \"basis\": \"%s\", \"method\": %s, "
                    "\"sampled_joules\": %s}",
                    i ? "," : "", meter->device, known_number(arena, figure.joules), figure.basis,
                    quote_json(arena, figure.method), known_number(arena, meter->sampled_joules));
    }
    text_add(&out, "]}\n");
    return out.data;
}
