/* Steady loads for the meters to read. */
#include "cli/wattage.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { REST_US = 5000, COPY_BYTES = 64 << 20 };

/* Lenzi's reference: it keeps its warps awake for about 4 ms, and touches nothing. */
static const char SLEEP_KERNEL[] =
    "extern \"C\" __global__ void hm_main()\n"
    "{\n"
    "    for (long long end = clock64() + 8000000; clock64() < end;) {}\n"
    "}\n";

static bool rest(void *unused)
{
    (void)unused;
    usleep(REST_US);
    return true;
}

static bool read_watts(struct meter *meter, bool (*work)(void *), void *context, double *watts,
                       struct error *error)
{
    struct draw draw = { 0 };
    bool drawn = meter_draw(meter, work, context, &draw);
    *watts = draw.watts;
    return drawn || (meter->trouble.message[0] && fail(error, "%s", meter->trouble.message));
}

static void *compute(void *ended)
{
    enum { CHAINS = 16 };
    volatile double chains[CHAINS] = { 0 };
    while (!*(atomic_bool *)ended)
        for (int i = 0; i < CHAINS; i++)
            chains[i] = chains[i] * 0.75 + 0.25;
    return NULL;
}

static bool sample_cores(struct arena *arena, struct meter *meter, struct cpu_sample *sample,
                         struct error *error)
{
    pthread_t *threads = arena_allocate(arena, (size_t)sample->cores * sizeof *threads);
    atomic_bool ended = false;
    int started = 0;
    while (started < sample->cores && pthread_create(&threads[started], NULL, compute, &ended) == 0)
        started++;
    sample->cores = started;
    bool read = read_watts(meter, rest, NULL, &sample->watts, error);
    ended = true;
    while (started > 0)
        pthread_join(threads[--started], NULL);
    return read;
}

bool wattage_of_host(struct arena *arena, struct cpu_power *power, struct error *error)
{
    struct meter meter = powercap_find(arena);
    struct cpu_sample ends[] = { { .cores = 1 }, { .cores = host_cores() } };
    return read_watts(&meter, rest, NULL, &power->idle_watts, error) &&
           sample_cores(arena, &meter, &ends[0], error) &&
           sample_cores(arena, &meter, &ends[1], error) &&
           cpu_power_fit((cpu_samples){ ends, COUNT_OF(ends) }, power, error) &&
           ((power->watts_per_core > 0 && power->base_watts > 0) ||
            fail(error, "its meter does not follow the busy cores; is the machine busy?"));
}

struct load {
    struct device *card;
    struct error *error;
    struct buffer *buffer;
    char *data;
    struct program *program;
    struct grid grid;
};

static bool copy(void *context)
{
    struct load *l = context;
    const struct backend *backend = l->card->backend;
    return backend->upload(l->card, l->buffer, 0, l->data, COPY_BYTES, COPY_PINNED, l->error) &&
           backend->download(l->card, l->data, l->buffer, 0, COPY_BYTES, COPY_PINNED, l->error);
}

static bool read_copying(struct load *l, struct meter *meter, double *watts)
{
    const struct backend *backend = l->card->backend;
    l->buffer = backend->allocate(l->card, COPY_BYTES);
    if (!l->buffer)
        return fail(l->error, "there is no room for %d MiB", COPY_BYTES >> 20);
    l->data = must_allocate(COPY_BYTES);
    for (size_t i = 0; i < COPY_BYTES; i++) /* lines that never change would draw less */
        l->data[i] = (char)(i * i >> 5);
    bool pinned = backend->pin(l->card, l->data, COPY_BYTES);
    bool read = read_watts(meter, copy, l, watts, l->error);
    if (pinned)
        backend->unpin(l->card, l->data);
    free(l->data);
    backend->release(l->card, l->buffer);
    return read;
}

static bool launch(void *context)
{
    struct load *l = context;
    return l->card->backend->launch(l->card, l->program, &l->grid, NULL, 0, l->error) &&
           l->card->backend->finish(l->card, l->error);
}

/* A card stays awake for a second or two after a process has closed it. */
static bool read_idle(struct meter *meter, double *idle_watts, struct error *error)
{
    enum { MOST_READINGS = 7 };
    static const double fallen_share = 0.9;
    double first_watts = 0, watts;
    for (int reading = 0; reading < MOST_READINGS; reading++) {
        bool fallen = reading > 0 && *idle_watts < fallen_share * first_watts;
        if (!read_watts(meter, rest, NULL, &watts, error))
            return false;
        first_watts = reading ? first_watts : watts;
        *idle_watts = reading ? MIN(*idle_watts, watts) : watts;
        if (fallen) /* the reading before may have seen only a part of the fall */
            break;
    }
    return true;
}

bool wattage_of_card(struct device *card, struct meter *meter, struct card_power *power,
                     struct gpu_sample sleeping[FITTING_SAMPLES], struct error *error)
{
    struct load load = { .card = card, .error = error };
    int most_members;
    if (card->backend != &cuda_backend)
        return fail(error, "only CUDA's cards can be metered");
    if (!read_idle(meter, &power->idle_watts, error) || !card->backend->open(card, error) ||
        !(load.program = card->backend->build(card, SLEEP_KERNEL, false, &most_members, error)) ||
        !read_watts(meter, rest, NULL, &power->awake_watts, error) ||
        !read_copying(&load, meter, &power->copy_watts))
        return false;
    gpu_fitting_grid(card->units, sleeping);
    for (struct gpu_sample *sample = sleeping; sample < sleeping + FITTING_SAMPLES; sample++) {
        load.grid = grid_of_warps((size_t)sample->blocks, (size_t)sample->warps);
        if (!read_watts(meter, launch, &load, &sample->value, error))
            return false;
    }
    card_fit_reference(power, (gpu_samples){ sleeping, FITTING_SAMPLES });
    return (power->sleep_watts > 0 ||
            fail(error, "its meter does not follow the busy warps; is the card busy?"));
}
