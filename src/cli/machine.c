/* The table of processors that `calibrate` and `history` share. */
#include "cli/machine.h"

#include <math.h>

/* Facts that only calibration measures, by the names that its program prints. */
static const struct rate {
    const char *fact, *key, *label, *unit;
} rates[] = {
    { "float operations/s", "float_operations_per_s", "float", "Gop/s" },
    { "double operations/s", "double_operations_per_s", "double", "Gop/s" },
    { "memory bytes/s", "memory_bytes_per_s", "memory", "GB/s" },
};

const char *brief_seconds(struct arena *arena, double seconds)
{
    if (seconds >= 0.9995)
        return arena_format(arena, seconds < 100 ? "%.3g s" : "%.0f s", seconds);
    return seconds >= 0.9995e-3 ? arena_format(arena, "%.3g ms", 1e3 * seconds)
                                : arena_format(arena, "%.3g us", 1e6 * seconds);
}

struct subject {
    struct store *store;
    const char *host;
    const struct processor *processor;
};

static double fact(const struct subject *subject, const char *name)
{
    return history_fact(subject->store, subject->host, subject->processor->key, name);
}

/* Only CUDA registers memory. */
static int kinds_of_memory(const struct processor *processor)
{
    return processor->predictor.kind == PROCESSOR_HOST ? 0
           : starts_with(processor->key, "cuda")       ? 2
                                                       : 1;
}

static void add_power_text(const struct processor *processor, struct text *out)
{
    const struct cpu_power *cpu = &processor->cpu_power;
    const struct card_power *card = &processor->card_power;
    const char *basis = processor->metered ? "measured" : "assumed";
    if (processor->predictor.kind == PROCESSOR_HOST)
        text_format(out, "    power      %.0f W idle, else %.0f W + %.3g W a core (%s)\n",
                    cpu->idle_watts, cpu->base_watts, cpu->watts_per_core, basis);
    if (processor->predictor.kind == PROCESSOR_GPU)
        text_format(out,
                    "    power      %.0f W idle, %.0f W open, %.0f W copying; "
                    "a kernel that waits adds %.3g W x warps^(2/3) (%s)\n",
                    card->idle_watts, card->awake_watts, card->copy_watts, card->sleep_watts,
                    basis);
}

static void add_text(const struct subject *subject, struct text *out)
{
    struct arena *arena = out->arena;
    const struct processor *processor = subject->processor;
    const char *model = strchr(processor->key, ' ');
    text_format(out, "%s:%s\n", printable(arena, processor->name),
                printable(arena, model ? model : ""));
    if (processor->predictor.kind != PROCESSOR_HOST)
        text_format(out, "    start-up   %s, and %s at exit\n",
                    brief_seconds(arena, processor->open_s),
                    brief_seconds(arena, processor->close_s));
    if (fact(subject, "launch s") > 0)
        text_format(out, "    launch     %s\n", brief_seconds(arena, fact(subject, "launch s")));
    for (const struct rate *rate = rates; rate < rates + COUNT_OF(rates); rate++)
        if (fact(subject, rate->fact) > 0)
            text_format(out, "    %-10s %.1f %s\n", rate->label, 1e-9 * fact(subject, rate->fact),
                        rate->unit);
    for (int pinned = 0; pinned < kinds_of_memory(processor); pinned++)
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            const struct link *link = &processor->links[direction][pinned];
            text_format(out, "    copy %-5s %s latency, %.1f GB/s, %s\n",
                        direction == UP ? "to" : "from", brief_seconds(arena, link->latency_s),
                        1e-9 * link->bytes_per_s, pinned ? "pinned" : "pageable");
        }
    add_power_text(processor, out);
    if (processor->trained)
        text_format(out, "    predictor  samples: %.0f; typically out by a factor of %.2f\n",
                    fact(subject, TRAINED_ON), exp(processor->predictor.error));
    else
        text_add(out, "    predictor  the default\n");
}

static void add_member(struct text *out, const char *key, double value)
{
    if (isfinite(value))
        text_format(out, ", \"%s\": %.6g", key, value);
}

static void add_power_json(const struct processor *processor, struct text *out)
{
    const struct cpu_power *cpu = &processor->cpu_power;
    const struct card_power *card = &processor->card_power;
    if (processor->predictor.kind == PROCESSOR_CPU_DEVICE)
        return;
    text_format(out, ", \"power\": {\"basis\": \"%s\"",
                processor->metered ? "measured" : "assumed");
    if (processor->predictor.kind == PROCESSOR_HOST) {
        add_member(out, "idle_watts", cpu->idle_watts);
        add_member(out, "base_watts", cpu->base_watts);
        add_member(out, "watts_per_core", cpu->watts_per_core);
    } else {
        add_member(out, "idle_watts", card->idle_watts);
        add_member(out, "awake_watts", card->awake_watts);
        add_member(out, "copy_watts", card->copy_watts);
        add_member(out, "sleep_watts", card->sleep_watts);
    }
    text_add(out, "}");
}

static void add_json(const struct subject *subject, struct text *out)
{
    const struct processor *processor = subject->processor;
    text_format(out, "\n  {\"name\": %s, \"key\": %s", quote_json(out->arena, processor->name),
                quote_json(out->arena, processor->key));
    if (processor->predictor.kind != PROCESSOR_HOST) {
        add_member(out, "startup_s", processor->open_s);
        add_member(out, "exit_s", processor->close_s);
    }
    add_member(out, "launch_s", fact(subject, "launch s"));
    for (const struct rate *rate = rates; rate < rates + COUNT_OF(rates); rate++)
        add_member(out, rate->key, fact(subject, rate->fact));
    add_member(out, "trained_on", processor->trained ? fact(subject, TRAINED_ON) : NAN);
    add_member(out, "typical_factor", exp(processor->predictor.error));
    add_power_json(processor, out);
    text_add(out, ", \"links\": [");
    for (int pinned = 0; pinned < kinds_of_memory(processor); pinned++)
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            const struct link *link = &processor->links[direction][pinned];
            text_format(out,
                        "%s{\"direction\": \"%s\", \"memory\": \"%s\", \"latency_s\": %.6g, "
                        "\"bytes_per_s\": %.6g}",
                        pinned || direction ? ", " : "", direction == UP ? "to" : "from",
                        pinned ? "pinned" : "pageable", link->latency_s, link->bytes_per_s);
        }
    text_add(out, "]}");
}

struct processor machine_host(struct store *store)
{
    struct device cpu = host_device();
    struct processor host = processor_new(&cpu);
    history_read_facts(store, host.key, &host);
    return host;
}

void machine_describe(struct store *store, bool json, struct text *out)
{
    struct processor host = machine_host(store);
    processors devices = history_devices(store, host.key);
    for (int i = -1; i < devices.count; i++) {
        struct subject subject = { store, host.key, i < 0 ? &host : &devices.items[i] };
        text_add(out, !json ? "" : i < 0 ? "[" : ",");
        (json ? add_json : add_text)(&subject, out);
    }
    text_add(out, json ? "]" : "");
}
