/* Reading the history in the background. */
#include "runtime/past.h"

#include "base/file.h"
#include "runtime/power.h"

/* Reading takes about this long, so loops that have taken less go without. */
static const double WORTH_READING_S = 2e-3;
/* A long launch waits for it this share of its own time, and no longer than a slow disk needs. */
static const double WORTH_WAITING_S = 0.01, WAITING_SHARE = 0.1, LONGEST_WAIT_S = 0.03;
/* A team that has every core waits too, for as long as making a store takes. Beside it, the reader
 * can leave two of its threads on one core, which was measured to stall it for up to 0.1 s. */
static const double CROWDED_WAIT_S = 6e-3;
/* A library that is being loaded holds up the reader for good. */
static const double NEEDED_WAIT_S = 0.3;

struct recollection {
    struct loop *loop;
    struct origin origin;
    struct experience experiences[MOST_PLACES];
    courses courses;
};

/* The reader has this to itself until its errand has ended. The arena is never freed. */
static struct {
    struct arena arena;
    VEC(struct recollection) loops;
    int threads;
    struct processor processors[MOST_PLACES]; /* a device's key is empty if it is unknown */
    _Atomic double idle_card_watts;
    struct errand errand;
} reading;
static enum { IDLE, READING, GIVEN_UP } state;

static void read_store(struct store *store, void *unused)
{
    (void)unused;
    struct processor *known = reading.processors;
    history_read_facts(store, known[HOST].key, &known[HOST]);
    processors devices = history_devices(store, known[HOST].key);
    const struct processor *card = processor_find(devices, "auto");
    reading.idle_card_watts = card ? card->card_power.idle_watts : 0;
    for (int place = HOST + 1; place < place_count; place++) {
        const struct processor *device = processor_find(devices, places[place].request);
        known[place] = device ? *device : processor_new(NULL);
        if (places[place].guest) { /* a card's name stands for it under CUDA */
            known[place] = processor_new(&places[place].device);
            history_read_facts(store, known[HOST].key, &known[place]);
        }
    }
    for (int i = 0; i < reading.loops.count; i++) {
        struct recollection *past = &reading.loops.items[i];
        past->courses = history_courses(store, &past->origin);
        for (int place = HOST; place < place_count; place++)
            past->experiences[place] =
                history_experience(store, past->origin.kernel, known[place].key,
                                   place == HOST ? reading.threads : known[place].lanes);
    }
}

/* A first store is made now, so that it does not hold up the exit. */
static bool read_in_background(void)
{
    struct error ignored;
    struct device host = host_device();
    reading.processors[HOST] = processor_new(&host);
    const char *path = store_path(&reading.arena);
    return store_use(&reading.arena, path && file_is_regular(path) ? STORE_READ : STORE_WRITE,
                     read_store, NULL, &ignored);
}

static void begin_reading(int threads)
{
    reading.loops.count = 0;
    reading.threads = threads;
    for (struct loop *loop = loops_first(); loop; loop = loop->next)
        if (loop->identity && !loop->recalled) {
            loop->recalled = true;
            vec_push(
                &reading.arena, &reading.loops,
                (struct recollection){ .loop = loop, .origin = past_origin(&reading.arena, loop) });
        }
    state = errand_begin(&reading.errand, read_in_background) ? READING : GIVEN_UP;
}

/* This run's corrections were to the estimates that these replace. */
static void take_in(int place)
{
    const struct processor *known = &reading.processors[place];
    if (!*known->key || (places[place].found && !same(known->key, place_processor(place)->key)))
        return;
    bool retrained = known->trained && !place_processor(place)->trained;
    struct processor *processor = place_processor(place);
    if (retrained || !places[place].found || (places[place].guest && !PEEK(runtime.epoch)))
        *processor = *known;
    processor->cpu_power = known->cpu_power;
    processor->card_power = known->card_power;
    vec_each (past, reading.loops) {
        struct timing_state *timing = &past.loop->timings[place];
        timing->experience = past.experiences[place];
        if (retrained || timing->experience.samples.count > 0)
            timing->correction.count = 0;
        past.loop->courses = past.courses;
    }
}

static void await_reading(double seconds)
{
    if (state != READING || !errand_await(&reading.errand, seconds))
        return;
    state = reading.errand.succeeded ? IDLE : GIVEN_UP;
    for (int place = HOST; state == IDLE && place < place_count; place++)
        take_in(place);
}

void past_recall(struct loop *loop, const struct demand *demand, int threads)
{
    if (!runtime.settings.history)
        return;
    bool unread = state == IDLE && !loop->recalled;
    double host_s = unread ? timing_on_host(loop, demand, threads) : 0;
    bool due = unread && PEEK(busy_s) + host_s >= WORTH_READING_S;
    if (due)
        begin_reading(threads);
    double wait_s = host_s >= WORTH_WAITING_S ? MIN(host_s * WAITING_SHARE, LONGEST_WAIT_S) : 0;
    await_reading(due ? MAX(wait_s, threads == runtime.cores ? CROWDED_WAIT_S : 0) : 0);
}

void past_recall_now(void)
{
    static bool has_read; /* the processors are wanted even where no loop can leave the host */
    static bool held_up;
    await_reading(held_up ? 0 : NEEDED_WAIT_S);
    held_up = state == READING;
    bool unread = !has_read;
    for (const struct loop *loop = loops_first(); loop; loop = loop->next)
        unread |= loop->identity && !loop->recalled;
    if (!runtime.settings.history || state != IDLE || !unread)
        return;
    has_read = true;
    begin_reading(power_team());
    await_reading(NEEDED_WAIT_S);
    held_up = state == READING;
}

double past_idle_card_watts(void)
{
    return reading.idle_card_watts > 0 ? reading.idle_card_watts : card_power_default().idle_watts;
}

void past_catch_up(void)
{
    await_reading(0);
}
