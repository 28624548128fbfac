/* Calls on a ready device: counted, timed, and fatal when data is lost. */
#include "runtime/place.h"

#include "runtime/loop.h"
#include "runtime/stats.h"

#include <sys/mman.h>

static _Noreturn void lose(const struct place *place, const struct error *error)
{
    runtime_die("%s failed while it held the program's data: %s. A loop may have gone outside its "
                "arrays; HETMAP_DEVICE=cpu runs without devices",
                place->device.name, error->message);
}

struct processor *place_processor(int place)
{
    struct place *p = &places[place];
    if (p->identified || !p->found)
        return &p->processor;
    p->identified = true;
    struct processor found = processor_new(&p->device);
    if (!same(found.key, p->processor.key)) { /* so the history that was read is another's */
        p->processor = found;
        for (struct loop *loop = loops_first(); loop; loop = loop->next)
            loop->timings[place].experience = (struct experience){ 0 };
    }
    p->processor.lanes = found.lanes;
    if (p->remote) /* which may have been elsewhere in earlier runs */
        memcpy(p->processor.links, found.links, sizeof found.links);
    return &p->processor;
}

bool place_is_gpu(int place)
{
    return !places[place].remote && place_processor(place)->predictor.kind == PROCESSOR_GPU;
}

bool place_is_filled(int place, double threads)
{
    enum { FOR_A_MULTIPROCESSOR = 512, FOR_A_CORE = 16 };
    const struct processor *processor = place_processor(place);
    double each = processor->predictor.kind == PROCESSOR_GPU ? FOR_A_MULTIPROCESSOR : FOR_A_CORE;
    return threads >= each * processor->lanes;
}

const struct link *place_link(int place, enum direction direction, bool of_block)
{
    bool pins = !places[place].found || places[place].device.backend->pin;
    return &place_processor(place)->links[direction][of_block && pins];
}

struct buffer *place_allocate(int place, size_t bytes)
{
    struct device *device = &places[place].device;
    double began_s = clock_seconds();
    struct buffer *buffer = device->backend->allocate(device, bytes);
    places[place].setup_s += clock_seconds() - began_s;
    return buffer;
}

void place_release(int place, struct buffer *buffer)
{
    struct device *device = &places[place].device;
    device->backend->release(device, buffer);
}

static void note_queued(struct place *place)
{
    place->queued = true;
    atomic_store(&runtime.queued, true);
}

static void note_copy(int place, enum direction direction, enum copy_manner manner, size_t bytes,
                      double began_s)
{
    if (manner == COPY_QUEUED)
        note_queued(&places[place]);
    if (!places[place].queued) /* else the time includes a kernel's */
        link_observe(&place_processor(place)->links[direction][manner == COPY_PINNED],
                     (double)bytes, clock_seconds() - began_s);
    stats_count_transfer(bytes);
}

bool place_upload(int place, struct buffer *to, size_t offset, const void *from, size_t bytes,
                  enum copy_manner manner, struct error *error)
{
    struct device *device = &places[place].device;
    double began_s = clock_seconds();
    if (!device->backend->upload(device, to, offset, from, bytes, manner, error))
        return false;
    note_copy(place, UP, manner, bytes, began_s);
    return true;
}

static void note_idle(struct place *idle)
{
    bool any = false;
    idle->queued = false;
    for (int place = HOST + 1; place < place_count; place++)
        any |= places[place].queued;
    atomic_store(&runtime.queued, any);
}

void place_download(int place, void *to, struct buffer *from, size_t offset, size_t bytes,
                    enum copy_manner manner)
{
    struct place *p = &places[place];
    struct error error;
    double began_s = clock_seconds();
    if (!p->device.backend->download(&p->device, to, from, offset, bytes, manner, &error))
        lose(p, &error);
    note_copy(place, DOWN, manner, bytes, began_s);
    if (manner != COPY_QUEUED)
        note_idle(p);
}

bool place_clear(int place, struct buffer *buffer, size_t offset, size_t bytes, struct error *error)
{
    struct device *device = &places[place].device;
    return device->backend->clear(device, buffer, offset, bytes, error);
}

bool place_pin(int place, void *start, size_t bytes)
{
    struct device *device = &places[place].device;
    if (!device->backend->pin)
        return false;
    /* Registering would do this itself, but a loop on the host pays for it too: it is no set-up. */
    double began_s = clock_seconds();
    madvise(start, bytes, MADV_POPULATE_WRITE);
    double populated_s = clock_seconds();
    bool pinned = device->backend->pin(device, start, bytes);
    places[place].first_touch_s += populated_s - began_s;
    places[place].setup_s += clock_seconds() - populated_s;
    return pinned;
}

void place_unpin(int place, void *start)
{
    struct device *device = &places[place].device;
    places_finish(); /* any of them may have a copy of these pages queued */
    device->backend->unpin(device, start);
}

bool place_launch(const struct build *build, const struct grid *grid,
                  const struct argument *arguments, int count, struct error *error)
{
    struct place *p = &places[build->place];
    if (!p->device.backend->launch(&p->device, build->program, grid, arguments, count, error))
        return false;
    place_note_launch(build->place);
    return true;
}

void place_note_launch(int place)
{
    note_queued(&places[place]);
    atomic_fetch_add(&runtime.epoch, 1);
}

void place_mark(int place, enum queue_mark mark)
{
    struct device *device = &places[place].device;
    device->backend->mark(device, mark);
    note_queued(&places[place]);
}

double place_marked_s(int place, enum queue_mark from, enum queue_mark to)
{
    struct device *device = &places[place].device;
    return device->backend->marked_s(device, from, to);
}

void place_finish(int place)
{
    struct place *p = &places[place];
    struct error error;
    if (p->queued && !p->device.backend->finish(&p->device, &error))
        lose(p, &error);
    note_idle(p);
}

void places_finish(void)
{
    for (int place = HOST + 1; place < place_count; place++)
        place_finish(place);
}
