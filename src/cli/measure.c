/* Measuring a device's start, its copies and its power. */
#include "cli/measure.h"

#include "base/process.h"
#include "cli/wattage.h"
#include "model/squares.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PATIENCE_S = 15, /* with a child */
    STARTS = 3,
    COPIES = 5, /* of each size */
    SIZES = 9,  /* each 8 times the last, from 4 bytes to 64 MiB */
    LARGEST_BYTES = 4 << 3 * (SIZES - 1),
};

/* A child's question and answer. */
struct errand {
    bool (*run)(struct errand *);
    strings names;
    struct device_list list;
    struct processor processor;
    struct error error;
};

static bool run_errand(void *data, struct error *error)
{
    struct errand *errand = data;
    alarm(PATIENCE_S);
    return errand->run(errand) || fail(error, "%s", errand->error.message);
}

static bool in_child(bool (*run)(struct errand *), struct errand *errand, struct error *error)
{
    struct error lost;
    fail(&lost, "the driver crashed, or did not answer in %d s", PATIENCE_S);
    errand->run = run;
    return process_apart(run_errand, errand, sizeof *errand, lost.message, error);
}

static bool is_listed(const struct device_list *list, const char *name)
{
    for (int i = 0; i < list->count; i++)
        if (same(list->items[i].name, name))
            return true;
    return false;
}

static bool list_devices(struct errand *errand)
{
    struct device_list *list = &errand->list;
    vec_each (name, errand->names) {
        struct device device;
        if (!device_find(name, &device, &errand->error))
            return false;
        if (!is_listed(list, device.name) && list->count < MOST_DEVICES)
            list->items[list->count++] = device;
    }
    if (errand->names.count > 0)
        return true;
    struct error missing[BACKEND_COUNT];
    devices_list(list, missing);
    devices_prefer_gpus(list);
    return true;
}

bool measure_list(strings names, struct device_list *list, struct error *error)
{
    struct errand errand = { .names = names };
    bool listed = in_child(list_devices, &errand, error);
    *list = errand.list;
    return listed;
}

static bool open_device(struct errand *errand)
{
    struct device *device = &errand->list.items[0];
    for (int i = 0; i < DRIVER_SETTINGS; i++)
        setenv(driver_settings[i].name, driver_settings[i].value, false);
    double began_s = seconds_now();
    bool open = device_find(errand->processor.name, device, &errand->error) &&
                device->backend->open(device, &errand->error);
    errand->processor.open_s = seconds_now() - began_s;
    return open;
}

struct copier {
    struct device *device;
    struct buffer *buffer;
    char *data;
    bool pinned;
    struct error *error;
};

/* The shortest of a few; 0 after a failure. A small upload may only have been queued. */
static double time_copy(const struct copier *c, enum direction direction, size_t bytes)
{
    const struct backend *backend = c->device->backend;
    enum copy_manner manner = c->pinned ? COPY_PINNED : COPY_PAGEABLE;
    double least_s = INFINITY;
    for (int i = 0; i < COPIES; i++) {
        double began_s = seconds_now();
        bool copied =
            direction == UP
                ? backend->upload(c->device, c->buffer, 0, c->data, bytes, manner, c->error)
                : backend->download(c->device, c->data, c->buffer, 0, bytes, manner, c->error);
        if (!copied || !backend->finish(c->device, c->error))
            return 0;
        least_s = fmin(least_s, seconds_now() - began_s);
    }
    return least_s;
}

/* Least squares in relative error, so that small copies give the latency and large ones
 * the rate. */
static bool fit_link(const struct copier *c, enum direction direction, struct link *link)
{
    double matrix[SIZES][2], ones[SIZES], solution[2];
    for (int i = 0; i < SIZES; i++) {
        size_t bytes = LARGEST_BYTES >> 3 * i;
        double seconds = time_copy(c, direction, bytes);
        if (seconds == 0)
            return false;
        matrix[i][0] = 1 / seconds;
        matrix[i][1] = (double)bytes / LARGEST_BYTES / seconds;
        ones[i] = 1;
    }
    if (!squares_solve(SIZES, 2, matrix[0], ones, solution, c->error))
        return false;
    *link = (struct link){ .latency_s = solution[0], .bytes_per_s = LARGEST_BYTES / solution[1] };
    return (solution[0] > 0 && solution[1] > 0) ||
           fail(c->error, "its copies take erratic times; is it busy?");
}

static bool time_links(struct errand *errand)
{
    if (!open_device(errand))
        return false;
    struct device *device = &errand->list.items[0];
    struct copier c = { .device = device,
                        .buffer = device->backend->allocate(device, LARGEST_BYTES),
                        .data = mmap(NULL, LARGEST_BYTES, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                        .error = &errand->error };
    if (!c.buffer || c.data == MAP_FAILED)
        return fail(c.error, "there is no room for %d MiB", LARGEST_BYTES >> 20);
    memset(c.data, 1, LARGEST_BYTES);
    for (int pinned = 0; pinned < 2; pinned++) {
        c.pinned =
            pinned && device->backend->pin && device->backend->pin(device, c.data, LARGEST_BYTES);
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            struct link *links = errand->processor.links[direction];
            if (pinned && !c.pinned)
                links[true] = links[false];
            else if (!fit_link(&c, (enum direction)direction, &links[pinned]))
                return false;
        }
    }
    return true;
}

static bool meter_card(struct errand *errand)
{
    struct device *card = &errand->list.items[0];
    struct gpu_sample sleeping[FITTING_SAMPLES];
    static struct arena arena; /* the child's */
    if (!device_find(errand->processor.name, card, &errand->error))
        return false;
    struct meter meter = nvml_meter(&arena, card);
    return wattage_of_card(card, &meter, &errand->processor.card_power, sleeping, &errand->error);
}

bool measure_power(struct arena *arena, struct processor *processor, struct error *error)
{
    struct errand errand = { .processor = *processor };
    if (processor->predictor.kind == PROCESSOR_HOST
            ? !wattage_of_host(arena, &errand.processor.cpu_power, error)
            : !in_child(meter_card, &errand, error))
        return false;
    *processor = errand.processor;
    return processor->metered = true;
}

bool measure_device(struct processor *device, struct error *error)
{
    struct errand errand = { .processor = *device };
    if (!in_child(time_links, &errand, error))
        return false;
    *device = errand.processor;
    device->open_s = device->close_s = 0;
    for (int start = 0; start < STARTS; start++) {
        double began_s = seconds_now();
        if (!in_child(open_device, &errand, error))
            return false;
        device->open_s += errand.processor.open_s / STARTS;
        device->close_s += (seconds_now() - began_s - errand.processor.open_s) / STARTS;
    }
    return true;
}
