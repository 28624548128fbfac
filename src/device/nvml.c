/* The energy counters and power readings of NVIDIA's cards, through NVML, loaded on demand. */
#include "base/library.h"
#include "base/text.h"
#include "device/meter.h"

#include <stdio.h>

static struct {
    int (*init)(void);
    const char *(*error_string)(int);
    int (*count)(unsigned *);
    int (*by_index)(unsigned, const void **);
    int (*by_uuid)(const char *, const void **);
    int (*millijoules)(const void *, unsigned long long *); /* from Volta on */
    int (*milliwatts)(const void *, unsigned *);
} nvml;

static bool check(int status, const char *action, struct error *error)
{
    return status == 0 || fail(error, "NVML could not %s: %s", action, nvml.error_string(status));
}

static bool count(const struct counter *counter, uint64_t *millijoules, struct error *error)
{
    unsigned long long total = 0;
    bool read = check(nvml.millijoules(counter->own, &total), "read the energy", error);
    *millijoules = total;
    return read;
}

static bool watts(const struct meter *meter, double *value)
{
    unsigned milliwatts = 0;
    bool read = meter->counters.count && !nvml.milliwatts(meter->counters.items->own, &milliwatts);
    *value = 1e-3 * milliwatts;
    return read;
}

static const struct meter_source source = {
    .name = "NVML", .joules_per_count = 1e-3, .count = count, .watts = watts
};

static const char *uuid_text(struct arena *arena, const unsigned char *uuid)
{
    struct text text = { .arena = arena };
    text_add(&text, "GPU-");
    for (int i = 0; i < UUID_BYTES; i++)
        text_format(&text, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", uuid[i]);
    return text.data;
}

static struct error absence;
static unsigned card_count;

static void load(void)
{
    static const struct import imports[] = {
        { "nvmlInit_v2", (void *)&nvml.init },
        { "nvmlErrorString", (void *)&nvml.error_string },
        { "nvmlDeviceGetCount_v2", (void *)&nvml.count },
        { "nvmlDeviceGetHandleByIndex_v2", (void *)&nvml.by_index },
        { "nvmlDeviceGetHandleByUUID", (void *)&nvml.by_uuid },
        { "nvmlDeviceGetTotalEnergyConsumption", (void *)&nvml.millijoules },
        { "nvmlDeviceGetPowerUsage", (void *)&nvml.milliwatts },
    };
    if (library_load((const char *const[]){ "libnvidia-ml.so.1", NULL }, imports, COUNT_OF(imports),
                     &absence) &&
        check(nvml.init(), "start", &absence) &&
        check(nvml.count(&card_count), "count its cards", &absence) && card_count == 0)
        fail(&absence, "NVML sees no card");
}

static bool is_present(struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return card_count > 0 || fail(error, "%s", absence.message);
}

struct meter nvml_meter(struct arena *arena, const struct device *card)
{
    struct meter meter = { .source = &source };
    struct counter counter = { 0 };
    snprintf(meter.device, sizeof meter.device, "%s", card->name);
    if ((card->has_uuid || fail(&meter.trouble, "only NVIDIA's cards can be metered")) &&
        is_present(&meter.trouble) &&
        check(nvml.by_uuid(uuid_text(arena, card->uuid), &counter.own), "find the card",
              &meter.trouble))
        vec_push(arena, &meter.counters, counter);
    return meter;
}

/* NVML orders cards in its own way, and also shows those that CUDA_VISIBLE_DEVICES hides. So its
 * own list serves only where CUDA has none. */
void nvml_find(struct arena *arena, struct meters *meters)
{
    struct error ignored;
    if (!is_present(&meters->no_cards))
        return;
    struct device_list *cards = NEW(arena, struct device_list);
    cuda_backend.list(cards, &ignored);
    for (int i = 0; i < cards->count; i++) {
        snprintf(cards->items[i].name, sizeof cards->items[i].name, "cuda%d", i);
        vec_push(arena, &meters->all, nvml_meter(arena, &cards->items[i]));
    }
    for (unsigned i = 0; cards->count == 0 && i < card_count; i++) {
        struct meter meter = { .source = &source };
        struct counter counter = { 0 };
        snprintf(meter.device, sizeof meter.device, "gpu%u", i);
        if (check(nvml.by_index(i, &counter.own), "find the card", &meter.trouble))
            vec_push(arena, &meter.counters, counter);
        vec_push(arena, &meters->all, meter);
    }
}
