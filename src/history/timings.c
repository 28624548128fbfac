/* What is known of kernels: samples, curves, and the course of whole runs. */
#include "history/history.h"
#include "history/schema.h"

#include <math.h>

/* Noise only adds time, so a run lowers a stored time at once, but raises it by this much
 * at most. */
static const double MOST_RISE = 1.25;
/* A time that changes by more has its curve fitted again. */
static const double REFITTED_CHANGE = 0.15;
enum { SAMPLES_OF_A_KERNEL = 64, COURSES_OF_A_LOOP = 32 };

#define SAMPLE_COLUMNS                                                                             \
    "lanes, launches, age_s, seconds, work, bytes, host_width, device_width, "                     \
    "guessed, " FEATURE_COLUMNS
#define NOW "CAST(strftime('%s') AS INTEGER)"

static bool is_amount(double value)
{
    return value >= 0 && value < 1e100;
}

static samples read_samples(struct arena *arena, struct query *query)
{
    samples all = { 0 };
    while (query_next(query)) {
        struct sample sample = { .kernel = (uint64_t)query_integer(query) };
        struct demand *demand = &sample.demand;
        sample.lanes = (int)query_integer(query);
        sample.launches = query_integer(query);
        double *const amounts[] = { &sample.age_s,  &sample.seconds,     &demand->work,
                                    &demand->bytes, &demand->host_width, &demand->device_width };
        bool sound = true;
        for (size_t i = 0; i < COUNT_OF(amounts); i++)
            sound &= is_amount(*amounts[i] = query_real(query));
        demand->guessed = query_integer(query);
        for (int feature = 0; feature < HM_RT_FEATURES; feature++)
            sound &= is_amount(demand->features[feature] = query_real(query));
        if (sound && sample.lanes > 0 && sample.seconds > 0)
            vec_push(arena, &all, sample);
    }
    return all;
}

static struct curve read_curve(struct query *query)
{
    struct curve curve = { 0 };
    while (query_next(query)) {
        int64_t degree = query_integer(query);
        curve.degree = (int)MAX(0, MIN(degree, HISTORY_MOST_DEGREE));
        curve.r2 = query_real(query);
        curve.low = query_real(query);
        curve.high = query_real(query);
        for (int power = 0; power <= curve.degree; power++)
            curve.coefficients[power] = query_real(query);
    }
    return curve;
}

static power_samples read_draws(struct store *store, uint64_t kernel, const char *device)
{
    power_samples all = { 0 };
    struct query *query = store_query(
        store,
        "SELECT warps, watts, work_per_s FROM draws WHERE kernel = ? AND device = ? ORDER BY warps",
        "kt", kernel, device);
    while (query_next(query)) {
        struct power_sample draw;
        bool sound = is_amount(draw.warps = query_real(query));
        sound &= is_amount(draw.watts = query_real(query));
        sound &= is_amount(draw.work_per_s = query_real(query));
        if (sound && draw.warps >= 1 && draw.work_per_s > 0)
            vec_push(store_arena(store), &all, draw);
    }
    return all;
}

struct experience history_experience(struct store *store, uint64_t kernel, const char *device,
                                     int lanes)
{
    struct experience experience = { .lanes = lanes, .draws = read_draws(store, kernel, device) };
    samples all = read_samples(store_arena(store),
                               store_query(store,
                                           "SELECT kernel, " SAMPLE_COLUMNS
                                           " FROM samples WHERE kernel = ? AND device = "
                                           "? ORDER BY lanes = ? DESC, used DESC LIMIT ?",
                                           "ktii", kernel, device, lanes, SAMPLES_OF_A_KERNEL));
    vec_each (sample, all)
        if (sample_life_s(&sample) > 0)
            vec_push(store_arena(store), &experience.samples, sample);
    if (experience.samples.count > 0)
        experience.curve =
            read_curve(store_query(store,
                                   "SELECT degree, r2, low, high, a0, a1, a2, a3 FROM curves WHERE "
                                   "kernel = ? AND device = ? AND lanes = ?",
                                   "kti", kernel, device, lanes));
    return experience;
}

samples history_samples(struct store *store, const char *device, const char *program, int most)
{
    return read_samples(
        store_arena(store),
        store_query(
            store,
            "SELECT kernel, " SAMPLE_COLUMNS
            " FROM samples WHERE device = ? AND program = coalesce(?, program) AND launches > 1 "
            "ORDER BY program = '" EXERCISE_NAME "' DESC, used DESC LIMIT ?",
            "tti", device, program, most));
}

/* Of a new sample and the stored one in its bin. A lone launch never displaces the mean
 * of several. */
static struct sample merged(struct sample fresh, struct sample old)
{
    double old_s = old.seconds * fresh.demand.work / fmax(old.demand.work, 1);
    if (sample_life_s(&old) <= 0 || old_s <= 0)
        return fresh;
    fresh.seconds =
        fmin(fresh.seconds, old.launches > 1 && fresh.launches < 2 ? old_s : MOST_RISE * old_s);
    fresh.launches = MAX(fresh.launches, old.launches);
    return fresh;
}

#define CURVE_KEY "kernel = ? AND device = ? AND lanes = ?"

void history_write_sample(struct store *store, const struct origin *origin, const char *device,
                          const struct sample *sample)
{
    const struct demand *demand = &sample->demand;
    int bin = demand_bin(demand);
    struct sample kept = *sample;
    samples stored = read_samples(store_arena(store),
                                  store_query(store,
                                              "SELECT kernel, " SAMPLE_COLUMNS
                                              " FROM samples WHERE " CURVE_KEY " AND bin = ?",
                                              "ktii", origin->kernel, device, sample->lanes, bin));
    vec_each (old, stored) {
        kept = merged(kept, old);
        if (fabs(kept.seconds / old.seconds - 1) > REFITTED_CHANGE)
            store_run(store, "DELETE FROM curves WHERE " CURVE_KEY, "kti", origin->kernel, device,
                      sample->lanes);
    }
    store_run(store,
              "REPLACE INTO samples (kernel, device, bin, program, name, used, " SAMPLE_COLUMNS ") "
              "VALUES (?, ?, ?, ?, ?, " NOW ", ?, ?, 0, ?, ?, ?, ?, ?, ?, " FEATURE_VALUES ")",
              "ktittikdddddiF", origin->kernel, device, bin, origin->program,
              origin->name,                                      /* where */
              kept.lanes, (uint64_t)kept.launches, kept.seconds, /* how long */
              demand->work, demand->bytes, demand->host_width, demand->device_width,
              demand->guessed, demand->features);
}

void history_write_draw(struct store *store, const struct origin *origin, const char *device,
                        struct power_sample draw)
{
    store_run(store, "REPLACE INTO draws VALUES (?, ?, ?, ?, ?, ?)", "ktiddd", origin->kernel,
              device, ilogb(draw.warps), draw.warps, draw.watts, draw.work_per_s);
}

void history_age(struct store *store, uint64_t kernel, double seconds)
{
    store_run(store,
              "UPDATE samples SET age_s = age_s + ? WHERE kernel = ? AND device NOT LIKE 'cpu %'",
              "dk", seconds, kernel);
}

void history_write_curve(struct store *store, uint64_t kernel, const char *device,
                         const struct experience *experience)
{
    const struct curve *curve = &experience->curve;
    const double *a = curve->coefficients;
    store_run(store,
              "REPLACE INTO curves SELECT ?1, ?2, ?3, count(*), ?, ?, ?, ?, ?, ?, ?, ? FROM "
              "samples WHERE kernel = ?1 AND device = ?2 AND lanes = ?3 AND launches > 1",
              "ktiiddddddd", kernel, device, experience->lanes, curve->degree, curve->r2,
              curve->low, curve->high, a[0], a[1], a[2], a[3]);
}

courses history_courses(struct store *store, const struct origin *origin)
{
    courses all = { 0 };
    struct query *query = store_query(
        store,
        "SELECT arguments, first_work, steps, earlier_steps, touch_share, serial_s "
        "FROM runs WHERE program = ? AND kernel = ? AND ordinal = ? ORDER BY used DESC LIMIT ?",
        "tkii", origin->program, origin->kernel, origin->ordinal, COURSES_OF_A_LOOP);
    while (query_next(query)) {
        struct course course = { .arguments = (uint64_t)query_integer(query) };
        bool sound = is_amount(course.first_work = query_real(query));
        sound &= is_amount(course.steps = query_real(query));
        sound &= is_amount(course.earlier_steps = query_real(query));
        course.touch_share = query_real(query);
        sound &= is_amount(course.serial_s = query_real(query));
        if (sound && course.first_work > 0 && !(course.touch_share < 0))
            vec_push(store_arena(store), &all, course);
    }
    return all;
}

void history_write_course(struct store *store, const struct origin *origin, struct course course)
{
    store_run(
        store,
        "WITH own AS (SELECT * FROM runs WHERE program = ?1 AND kernel = ?2 AND ordinal = ?3) "
        "REPLACE INTO runs VALUES (?1, ?2, ?3, ?4, ?5, " NOW ", ?6, ?7, "
        "coalesce((SELECT steps FROM own WHERE octave = ?4 AND arguments = ?5), ?7), "
        "coalesce(?8, (SELECT touch_share FROM own WHERE touch_share >= 0 ORDER BY used DESC)), "
        "?9)",
        "tkiikdddd", origin->program, origin->kernel, origin->ordinal,
        ilogb(fmax(course.first_work, 1)), course.arguments, course.first_work, course.steps,
        course.touch_share, course.serial_s);
}

static void drop_orphans(struct store *store)
{
    store_run(store, "DELETE FROM curves WHERE kernel NOT IN (SELECT kernel FROM samples)", "");
    store_run(store,
              "DELETE FROM draws WHERE kernel NOT IN (SELECT kernel FROM samples UNION SELECT "
              "kernel FROM runs)",
              "");
}

bool history_forget(struct store *store, const char *program)
{
    bool known = false;
    struct query *query = store_query(
        store,
        "SELECT 1 FROM runs WHERE program = ?1 UNION SELECT 1 FROM samples WHERE program = ?1", "t",
        program);
    while (query_next(query))
        known = true;
    store_run(store, "DELETE FROM samples WHERE program = ?", "t", program);
    store_run(store, "DELETE FROM runs WHERE program = ?", "t", program);
    drop_orphans(store);
    return known;
}

static bool is_too_large(struct store *store)
{
    double bytes = 0;
    struct query *query = store_query(store,
                                      "SELECT (page_count - freelist_count) * page_size FROM "
                                      "pragma_page_count, pragma_freelist_count, pragma_page_size",
                                      "");
    while (query_next(query))
        bytes = query_real(query);
    return bytes > HISTORY_MOST_BYTES;
}

/* A quarter at a time, so that few runs have to. Calibration's samples go last. */
void history_trim(struct store *store)
{
    enum { MOST_ROUNDS = 32 };
    static const char *const tables[] = { "samples", "runs" };
    for (int round = 0; round < MOST_ROUNDS && is_too_large(store); round++) {
        for (size_t i = 0; i < COUNT_OF(tables); i++)
            store_run(store,
                      arena_format(store_arena(store),
                                   "DELETE FROM %s WHERE rowid IN (SELECT rowid FROM %s ORDER BY "
                                   "program = '" EXERCISE_NAME
                                   "', used, rowid LIMIT (SELECT count(*) / 4 FROM %s))",
                                   tables[i], tables[i], tables[i]),
                      "");
        drop_orphans(store);
    }
}
