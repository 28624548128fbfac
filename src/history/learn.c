/* Reading samples, fitting, and writing the result back. */
#include "history/learn.h"

/* Fewer sizes than this say no more than the nearest of them. */
enum { FEWEST_SIZES = 4 };
enum { CURVES_AT_ONCE = 256 };

struct stale_curve {
    uint64_t kernel;
    const char *device;
    struct experience experience;
};
typedef VEC(struct stale_curve) stale_curves;

static void read_stale_curves(struct store *store, void *context)
{
    struct query *query = store_query(store,
                                      "SELECT kernel, device, lanes FROM samples LEFT JOIN curves "
                                      "USING (kernel, device, lanes) WHERE launches > 1 "
                                      "GROUP BY kernel, device, lanes HAVING count(*) >= ? AND "
                                      "count(*) IS NOT curves.samples LIMIT ?",
                                      "ii", FEWEST_SIZES, CURVES_AT_ONCE);
    while (query_next(query)) {
        struct stale_curve stale = { .kernel = (uint64_t)query_integer(query) };
        stale.device = query_text(query);
        stale.experience =
            history_experience(store, stale.kernel, stale.device, (int)query_integer(query));
        vec_push(store_arena(store), (stale_curves *)context, stale);
    }
}

static void write_curves(struct store *store, void *context)
{
    vec_each (stale, *(stale_curves *)context)
        history_write_curve(store, stale.kernel, stale.device, &stale.experience);
}

static bool fit(struct arena *arena, struct experience *experience, struct error *error)
{
    VEC(struct timing) timings = { 0 };
    vec_each (sample, experience->samples)
        if (sample.lanes == experience->lanes && sample.launches > 1 && sample.demand.work > 0)
            vec_push(arena, &timings, (struct timing){ sample.demand.work, sample.seconds });
    struct curve_demands demands = { CURVE_DEFAULTS.r2, HISTORY_MOST_DEGREE };
    return timings.count == 0 ||
           curve_fit(timings.items, timings.count, demands, &experience->curve, error);
}

bool learn_curves(struct arena *arena, struct error *error)
{
    stale_curves all = { 0 };
    if (!store_use(arena, STORE_READ, read_stale_curves, &all, error))
        return false;
    for (int i = 0; i < all.count; i++)
        if (!fit(arena, &all.items[i].experience, error))
            return false;
    return all.count == 0 || store_use(arena, STORE_WRITE, write_curves, &all, error);
}

struct pupil {
    struct processor processor;
    samples samples;
    int stored; /* how many the store has */
};

struct lesson {
    struct processor host;
    VEC(struct pupil) pupils; /* the host first */
    bool due;
};

static void enrol(struct store *store, struct lesson *lesson, struct processor processor)
{
    struct pupil pupil = { .processor = processor };
    struct query *query = store_query(
        store, "SELECT count(*) FROM samples WHERE device = ? AND launches > 1 AND NOT guessed",
        "t", processor.key);
    while (query_next(query))
        pupil.stored = (int)query_integer(query);
    double trained_on = history_fact(store, lesson->host.key, processor.key, TRAINED_ON);
    lesson->due |= pupil.stored != (trained_on > 0 ? trained_on : 0);
    vec_push(store_arena(store), &lesson->pupils, pupil);
}

static void read_lesson(struct store *store, void *context)
{
    struct lesson *lesson = context;
    enrol(store, lesson, lesson->host);
    processors devices = history_devices(store, lesson->host.key);
    vec_each (device, devices)
        enrol(store, lesson, device);
    for (int i = 0; lesson->due && i < lesson->pupils.count; i++) {
        struct pupil *pupil = &lesson->pupils.items[i];
        pupil->samples = history_samples(store, pupil->processor.key, NULL, TRAINING_SAMPLES);
    }
}

static void write_lesson(struct store *store, void *context)
{
    const struct lesson *lesson = context;
    vec_each (pupil, lesson->pupils)
        history_write_models(store, lesson->host.key, &pupil.processor, pupil.stored);
}

bool learn_models(struct arena *arena, const struct device *host, bool afresh, struct error *error)
{
    struct lesson lesson = { .host = processor_new(host), .due = afresh };
    if (!store_use(arena, STORE_READ, read_lesson, &lesson, error))
        return false;
    for (int i = 0; lesson.due && i < lesson.pupils.count; i++) {
        struct processor *processor = &lesson.pupils.items[i].processor;
        samples own = lesson.pupils.items[i].samples;
        if (!predictor_train(processor->predictor.kind, own, &processor->predictor, error) ||
            (i > 0 &&
             !classifier_train(contests_between(arena, lesson.pupils.items[0].samples, own),
                               &processor->classifier, error)))
            return false;
    }
    return !lesson.due || store_use(arena, STORE_WRITE, write_lesson, &lesson, error);
}
