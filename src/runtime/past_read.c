/* Reading the history in the background. */
#include "runtime/past.h"

#include "base/file.h"
#include "base/library.h"

#include <errno.h>
#include <math.h>
#include <time.h>

/* Reading takes about this long, so loops that have taken less go without. */
static const double WORTH_READING_S = 2e-3;
/* A launch waits for it this share of its own time, and no longer than a slow disk needs. */
static const double WAITING_SHARE = 0.1, LONGEST_WAIT_S = 0.03;

struct recollection {
    struct loop *loop;
    struct origin origin;
    struct experience experiences[MOST_PLACES];
    courses courses;
};

/* The reader has this to itself until it posts `done`. The arena is never freed. */
static struct {
    struct arena arena;
    VEC(struct recollection) loops;
    int threads;
    struct processor processors[MOST_PLACES]; /* a device's key is empty if it is unknown */
    bool succeeded;
    sem_t done;
} reading;
static enum { IDLE, READING, GIVEN_UP } state;
static bool has_begun;

/* A program that has SQLite itself may yet want to configure it, which must come before any use. */
bool past_may_use_sqlite(void)
{
    return !program_has_symbol("sqlite3_open");
}

/* A forked child would find the reader's locks in any state. */
bool past_is_usable(void)
{
    return runtime.settings.history && !(runtime.forked && has_begun);
}

struct origin past_origin(struct arena *arena, const struct loop *loop)
{
    struct origin origin = { .program = runtime.program,
                             .name = arena_format(arena, "%s", loop->name),
                             .kernel = loop->identity };
    for (const struct loop *earlier = loops_first(); earlier != loop; earlier = earlier->next)
        origin.ordinal += earlier->identity == loop->identity;
    return origin;
}

bool past_await(sem_t *done, double seconds)
{
    double end_s = clock_seconds() + seconds;
    struct timespec end = { (time_t)end_s, (long)(1e9 * (end_s - floor(end_s))) };
    while (sem_clockwait(done, CLOCK_MONOTONIC, &end) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

static void read_store(struct store *store, void *unused)
{
    (void)unused;
    struct processor *known = reading.processors;
    history_read_facts(store, known[HOST].key, &known[HOST]);
    processors devices = history_devices(store, known[HOST].key);
    for (int place = HOST + 1; place < place_count; place++) {
        const struct processor *device = processor_find(devices, places[place].request);
        known[place] = device ? *device : processor_new(NULL);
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

static void *read_in_background(void *unused)
{
    struct error ignored;
    struct device host = host_device();
    reading.processors[HOST] = processor_new(&host);
    /* A first store is made now, so that it does not hold up the exit. */
    const char *path = store_path(&reading.arena);
    enum store_access access = path && file_is_regular(path) ? STORE_READ : STORE_WRITE;
    reading.succeeded =
        past_may_use_sqlite() && store_use(&reading.arena, access, read_store, unused, &ignored);
    sem_post(&reading.done);
    return NULL;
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
    has_begun = true;
    sem_init(&reading.done, 0, 0);
    state = runtime_spawn(read_in_background, NULL) ? READING : GIVEN_UP;
}

/* This run's corrections were to the estimates that these replace. */
static void take_in(int place)
{
    const struct processor *known = &reading.processors[place];
    if (!*known->key || (places[place].found && !same(known->key, place_processor(place)->key)))
        return;
    bool retrained = known->trained && !place_processor(place)->trained;
    if (retrained || !places[place].found)
        *place_processor(place) = *known;
    vec_each (past, reading.loops) {
        struct timing_state *timing = &past.loop->timings[place];
        timing->experience = past.experiences[place];
        if (retrained || timing->experience.samples.count > 0)
            timing->correction.count = 0;
        past.loop->courses = past.courses;
    }
}

void past_recall(struct loop *loop, double host_s, int threads)
{
    if (!past_is_usable())
        return;
    if (state == IDLE && !loop->recalled && PEEK(busy_s) + host_s >= WORTH_READING_S) {
        begin_reading(threads);
        if (state != READING || host_s * WAITING_SHARE < WORTH_READING_S / 2 ||
            !past_await(&reading.done, MIN(host_s * WAITING_SHARE, LONGEST_WAIT_S)))
            return;
    } else if (state != READING || sem_trywait(&reading.done) != 0) {
        return;
    }
    state = reading.succeeded ? IDLE : GIVEN_UP;
    for (int place = HOST; reading.succeeded && place < place_count; place++)
        take_in(place);
}
