/* Processors, and the named numbers that are known of each. */
#include "base/text.h"
#include "history/history.h"

#include <math.h>
#include <stdio.h>

/* Using CUDA at all adds 0.25 to 0.3 s to a process. */
static const double OPEN_S = 0.2, CLOSE_S = 0.1;
/* mpirun takes about this long on one machine. Nothing waits for workers to end. */
static const double NODE_OPEN_S = 0.5;
enum { MIDDLING_UNITS = 64, MOST_LANES = 1 << 20 };

static struct processor with_defaults(enum processor_kind kind, int lanes)
{
    struct processor processor = { .lanes = MAX(lanes, 1),
                                   .predictor = predictor_default(kind),
                                   .open_s = OPEN_S,
                                   .close_s = CLOSE_S };
    if (kind == PROCESSOR_HOST)
        processor.cpu_power = cpu_power_default(processor.lanes);
    if (kind == PROCESSOR_GPU)
        processor.card_power = card_power_default();
    for (int direction = 0; direction < DIRECTIONS; direction++)
        for (int pinned = 0; pinned < 2; pinned++)
            processor.links[direction][pinned] = link_default(pinned);
    return processor;
}

struct processor processor_new(const struct device *device)
{
    if (!device)
        return with_defaults(PROCESSOR_GPU, MIDDLING_UNITS);
    struct processor processor = with_defaults(!device->backend ? PROCESSOR_HOST
                                               : device->is_cpu ? PROCESSOR_CPU_DEVICE
                                                                : PROCESSOR_GPU,
                                               device->units);
    snprintf(processor.key, sizeof processor.key, "%s %s",
             device->backend ? device->backend->kind : "cpu", device->model);
    snprintf(processor.name, sizeof processor.name, "%s", device->name);
    if (!device->backend || !device->backend->is_remote)
        return processor;
    struct link link = { .latency_s = device->latency_s, .bytes_per_s = device->bytes_per_s };
    for (int i = 0; i < 2 * DIRECTIONS; i++)
        processor.links[i / 2][i % 2] = link;
    processor.predictor.weights_s[TERM_LAUNCH] += device->latency_s;
    processor.open_s = NODE_OPEN_S;
    processor.close_s = 0;
    return processor;
}

processors history_devices(struct store *store, const char *host)
{
    processors all = { 0 };
    struct query *query =
        store_query(store,
                    "SELECT kind, lanes, name, device FROM devices WHERE host = ? AND kind IN (?, "
                    "?) AND lanes BETWEEN 1 AND ? ORDER BY lanes DESC, name",
                    "tiii", host, PROCESSOR_GPU, PROCESSOR_CPU_DEVICE, MOST_LANES);
    while (query_next(query)) {
        enum processor_kind kind = (enum processor_kind)query_integer(query);
        struct processor device = with_defaults(kind, (int)query_integer(query));
        snprintf(device.name, sizeof device.name, "%s", query_text(query));
        snprintf(device.key, sizeof device.key, "%s", query_text(query));
        history_read_facts(store, host, &device);
        vec_push(store_arena(store), &all, device);
    }
    return all;
}

const struct processor *processor_find(processors devices, const char *request)
{
    for (const struct processor *device = devices.items; device < devices.items + devices.count;
         device++)
        if (same(request, "auto")
                ? device->predictor.kind == PROCESSOR_GPU && !starts_with(device->name, "node")
                : same(device->name, request) || (starts_with(device->name, request) &&
                                                  same(device->name + strlen(request), "0")))
            return device;
    return NULL;
}

enum sign { POSITIVE, NOT_NEGATIVE, ANY_SIGN };

struct fact {
    const char *name;
    double *value;
    enum sign sign; /* a stored value of another is passed over */
};
typedef VEC(struct fact) facts;

static void add_device_facts(struct arena *arena, struct processor *device, facts *all)
{
    vec_push(arena, all, (struct fact){ "open s", &device->open_s, POSITIVE });
    vec_push(arena, all, (struct fact){ "close s", &device->close_s, NOT_NEGATIVE });
    for (int direction = 0; direction < DIRECTIONS; direction++)
        for (int pinned = 0; pinned < 2; pinned++) {
            struct link *link = &device->links[direction][pinned];
            const char *name = arena_format(arena, "%s %s", direction == UP ? "up" : "down",
                                            pinned ? "pinned" : "pageable");
            vec_push(arena, all,
                     (struct fact){ arena_format(arena, "%s latency s", name), &link->latency_s,
                                    POSITIVE });
            vec_push(arena, all,
                     (struct fact){ arena_format(arena, "%s bytes/s", name), &link->bytes_per_s,
                                    POSITIVE });
        }
}

#define IDLE_WATTS "idle W"

static void add_power_facts(struct arena *arena, struct processor *processor, facts *all)
{
    struct cpu_power *cpu = &processor->cpu_power;
    struct card_power *card = &processor->card_power;
    const struct fact of_host[] = { { IDLE_WATTS, &cpu->idle_watts, POSITIVE },
                                    { "base W", &cpu->base_watts, POSITIVE },
                                    { "W a core", &cpu->watts_per_core, POSITIVE } };
    const struct fact of_card[] = { { IDLE_WATTS, &card->idle_watts, POSITIVE },
                                    { "awake W", &card->awake_watts, POSITIVE },
                                    { "copy W", &card->copy_watts, POSITIVE },
                                    { "sleep W", &card->sleep_watts, POSITIVE } };
    for (size_t i = 0; processor->predictor.kind == PROCESSOR_HOST && i < COUNT_OF(of_host); i++)
        vec_push(arena, all, of_host[i]);
    for (size_t i = 0; processor->predictor.kind == PROCESSOR_GPU && i < COUNT_OF(of_card); i++)
        vec_push(arena, all, of_card[i]);
}

static void add_model_facts(struct arena *arena, struct processor *processor, facts *all)
{
    vec_push(arena, all, (struct fact){ "predictor error", &processor->predictor.error, POSITIVE });
    for (int term = 0; term < TERMS; term++)
        if (processor->predictor.weights_s[term] > 0)
            vec_push(arena, all,
                     (struct fact){ arena_format(arena, "predictor %s", term_name(arena, term)),
                                    &processor->predictor.weights_s[term], POSITIVE });
    for (int trait = 0; processor->predictor.kind != PROCESSOR_HOST && trait < TRAITS; trait++)
        vec_push(arena, all,
                 (struct fact){ arena_format(arena, "classifier %s", trait_name(arena, trait)),
                                &processor->classifier.weights[trait], ANY_SIGN });
}

static bool is_credible(struct fact fact, double value)
{
    return isfinite(value) &&
           (value > 0 || fact.sign == ANY_SIGN || (value == 0 && fact.sign == NOT_NEGATIVE));
}

void history_read_facts(struct store *store, const char *host, struct processor *processor)
{
    facts all = { 0 };
    add_device_facts(store_arena(store), processor, &all);
    add_power_facts(store_arena(store), processor, &all);
    add_model_facts(store_arena(store), processor, &all);
    struct query *query =
        store_query(store, "SELECT name, value FROM facts WHERE host = ? AND device = ?", "tt",
                    host, processor->key);
    while (query_next(query)) {
        const char *name = query_text(query);
        double value = query_real(query);
        processor->trained |= same(name, TRAINED_ON) && value > 0;
        processor->metered |= same(name, IDLE_WATTS) && value > 0;
        vec_each (fact, all)
            if (same(fact.name, name) && is_credible(fact, value))
                *fact.value = value;
    }
}

double history_fact(struct store *store, const char *host, const char *device, const char *name)
{
    double value = NAN;
    struct query *query =
        store_query(store, "SELECT value FROM facts WHERE host = ? AND device = ? AND name = ?",
                    "ttt", host, device, name);
    while (query_next(query))
        value = query_real(query);
    return value;
}

void history_write_fact(struct store *store, const char *host, const char *device, const char *name,
                        double value)
{
    store_run(store, "REPLACE INTO facts VALUES (?, ?, ?, ?)", "tttd", host, device, name, value);
}

static void write_facts(struct store *store, const char *host, struct processor processor,
                        void (*add)(struct arena *, struct processor *, facts *))
{
    facts all = { 0 };
    add(store_arena(store), &processor, &all);
    vec_each (fact, all)
        history_write_fact(store, host, processor.key, fact.name, *fact.value);
}

void history_write_device(struct store *store, const char *host, const struct processor *device)
{
    write_facts(store, host, *device, add_device_facts);
    store_run(store, "REPLACE INTO devices VALUES (?, ?, ?, ?, ?)", "tttii", host, device->name,
              device->key, device->predictor.kind, device->lanes);
}

void history_write_power(struct store *store, const char *host, const struct processor *processor)
{
    write_facts(store, host, *processor, add_power_facts);
}

void history_write_models(struct store *store, const char *host, const struct processor *processor,
                          int count)
{
    write_facts(store, host, *processor, add_model_facts);
    history_write_fact(store, host, processor->key, TRAINED_ON, count);
}
