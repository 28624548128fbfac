/* The farm's simulator, against closed forms, invariants, and a net that is stepped tick
 * by tick. */
#include "check.h"
#include "sim/farm.h"

#include <math.h>

enum { MOST_TEST_JOBS = 24, MOST_TEST_PARTS = 4, MOST_TEST_PROCESSORS = 6 };

static struct farm_model even(double prologue_s, double gp_s, double sp_s, double epilogue_s)
{
    return (struct farm_model){
        .sections = { { prologue_s, 1 }, { 0, 1 }, { gp_s, 1 }, { sp_s, 1 }, { epilogue_s, 1 } }
    };
}

static double seconds_of(struct farm_model model, long gp, long sp, long jobs, long parts,
                         bool sync)
{
    return farm_simulate(&model, (struct configuration){ gp, sp, jobs, parts, sync }).seconds;
}

TEST(closed_forms_hold)
{
    for (int sync = 0; sync < 2; sync++) {
        /* One job: its two kinds of work overlap, and parts spread over the SPs. */
        assert_near(seconds_of(even(1, 5, 12, 2), 1, 1, 1, 1, sync), 1 + 12 + 2, 1e-9);
        assert_near(seconds_of(even(1, 5, 12, 2), 3, 2, 1, 6, sync), 1 + 6 + 2, 1e-9);
        assert_near(seconds_of(even(1, 5, 12, 2), 1, 4, 1, 4, sync), 1 + 5 + 2, 1e-9);
        /* Bound by the GPs: whole rounds of jobs. */
        assert_near(seconds_of(even(10, 80, 1, 10), 4, 4, 10, 1, sync), 3 * 10, 1e-9);
        /* Bound by one SP: it is busy but for the first prologue and the last epilogue. */
        assert_near(seconds_of(even(10, 0, 100, 20), 4, 1, 10, 1, sync), 1 + 100 + 2, 1e-9);
    }
    /* One GP that waits does it all in a row; one that does not keeps both busy. */
    assert_near(seconds_of(even(10, 0, 10, 0), 1, 1, 10, 1, true), 20, 1e-9);
    assert_near(seconds_of(even(10, 0, 10, 0), 1, 1, 10, 1, false), 11, 1e-9);
    /* Amdahl's law, in each job and each request. */
    struct farm_model serial = { .sections = {
                                     [PROLOGUE] = { 8, 0.5 }, [SP_WORK] = { 16, 0.75 } } };
    assert_near(seconds_of(serial, 4, 12, 4, 3, false), (4 + 1) + (4 + 1), 1e-9);
}

/* Each token of the net, moved at every tick. Times are whole ticks. */
enum phase { UNBEGUN, LEADING, WORKING, AWAITING, ENDING, ENDED };
struct token {
    enum phase phase;
    long until, requests_done_at, unserved;
};

static bool advance(struct token *job, long now, const long *ticks, struct configuration c)
{
    bool served = job->unserved == 0 && job->requests_done_at <= now;
    if (job->phase == AWAITING ? !(c.sync && served)
                               : job->phase == UNBEGUN || job->phase == ENDED || job->until > now)
        return false;
    job->until = now + (job->phase == LEADING ? ticks[GP_WORK] : ticks[EPILOGUE]);
    job->phase++;
    return true;
}

static long tick_by_tick(const long *ticks, struct configuration c)
{
    struct token jobs[MOST_TEST_JOBS] = { 0 };
    long sp_until[MOST_TEST_PROCESSORS] = { 0 };
    for (long now = 0;; now++) {
        long idle = c.gp, ended = 0;
        for (struct token *job = jobs; job < jobs + c.jobs; job++) {
            while (advance(job, now, ticks, c))
                continue;
            for (long sp = 0; sp < c.sp && job->phase > LEADING && job->unserved > 0; sp++)
                if (sp_until[sp] <= now) {
                    job->requests_done_at = sp_until[sp] = now + ticks[SP_WORK];
                    job->unserved--;
                }
            idle -=
                job->phase != UNBEGUN && job->phase != ENDED && (job->phase != AWAITING || c.sync);
            ended += job->phase == ENDED;
        }
        if (ended == c.jobs)
            return now;
        for (struct token *job = jobs; job < jobs + c.jobs && idle > 0; job++)
            if (!c.sync && job->phase == AWAITING && !job->unserved && job->requests_done_at <= now)
                *job = (struct token){ ENDING, now + ticks[EPILOGUE], 0, 0 }, idle--;
        for (struct token *job = jobs; job < jobs + c.jobs && idle > 0; job++)
            if (job->phase == UNBEGUN)
                *job = (struct token){ LEADING, now + ticks[PROLOGUE] + ticks[ISSUE], 0, c.parts },
                idle--;
    }
}

static struct configuration any_configuration(uint64_t *seed)
{
    struct configuration c = { .gp = draw(seed, 1, MOST_TEST_PROCESSORS) };
    c.sp = draw(seed, 1, MOST_TEST_PROCESSORS);
    c.jobs = draw(seed, 1, MOST_TEST_JOBS);
    c.parts = draw(seed, 1, MOST_TEST_PARTS);
    c.sync = draw(seed, 0, 1);
    return c;
}

TEST(it_equals_the_net_tick_by_tick)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 3000; trial++) {
        struct farm_model model = { 0 };
        long ticks[SECTIONS];
        for (int i = 0; i < SECTIONS; i++) {
            ticks[i] = draw(&seed, i == ISSUE || i == GP_WORK ? 0 : 1, i == SP_WORK ? 15 : 6);
            model.sections[i].seconds = 0.1 * (double)ticks[i];
        }
        struct configuration c = any_configuration(&seed);
        assert_near(farm_simulate(&model, c).seconds, 0.1 * (double)tick_by_tick(ticks, c), 1e-9);
    }
}

static struct farm_model any_model(uint64_t *seed)
{
    struct farm_model model = { 0 };
    for (int i = 0; i < SECTIONS; i++) {
        model.sections[i].seconds = pow(10, 0.01 * (double)draw(seed, -200, 200));
        model.sections[i].parallel = 1 - pow(10, 0.01 * (double)draw(seed, -400, 0));
        model.crowding[i] = 0.01 * (double)draw(seed, 0, 50);
    }
    model.cores = 8 * draw(seed, 0, 1);
    return model;
}

TEST(invariants_hold_on_random_farms)
{
    uint64_t seed = 2;
    for (int trial = 0; trial < 3000; trial++) {
        struct farm_model model = any_model(&seed), slower = model;
        struct configuration c = any_configuration(&seed);
        struct forecast f = farm_simulate(&model, c);
        double work_s = f.seconds * (f.gp_busy * (double)c.gp + f.sp_busy * (double)c.sp);
        assert_true(f.gp_busy + f.gp_blocked <= 1 + 1e-9 && f.sp_busy <= 1 + 1e-9);
        assert_true(f.seconds <= work_s * (1 + 1e-9)); /* something is always at work */
        assert_true(f.speedup <= (double)(c.gp + c.sp));
        assert_true(c.sync ? f.epilogue_wait_s == 0 : f.gp_blocked == 0);
        assert_true(c.sp < c.jobs * c.parts || f.request_wait_s == 0);
        for (int i = 0; i < SECTIONS; i++)
            slower.sections[i].seconds *= 4;
        assert_near(farm_simulate(&slower, c).seconds, 4 * f.seconds, 1e-9 * f.seconds);
    }
}

TEST(the_search_finds_the_best_of_all)
{
    enum { ITEMS = 40, WANTED = 5 };
    uint64_t seed = 3;
    for (int trial = 0; trial < 100; trial++) {
        struct farm_model model = any_model(&seed);
        struct search search = { .most_gp = 4, .most_sp = 5, .most_together = 7, .wanted = WANTED };
        struct forecast best[WANTED];
        double least_s = INFINITY;
        model.items = ITEMS;
        for (long n = 0; n < 4L * 5 * 2; n++)
            for (long jobs = 1, gp = 1 + n % 4, sp = 1 + n / 4 % 5; jobs <= ITEMS; jobs++)
                for (long parts = 1; gp + sp <= 7 && jobs * parts <= ITEMS; parts++)
                    least_s = fmin(least_s, seconds_of(model, gp, sp, jobs, parts, n >= 20));
        assert_int_equal(farm_search(&model, &search, best), WANTED);
        assert_true(best[0].seconds <= 1.01 * least_s);
        for (int i = 0; i < WANTED; i++) {
            struct configuration c = best[i].configuration;
            assert_true(c.gp <= 4 && c.sp <= 5 && c.gp + c.sp <= 7 && c.jobs * c.parts <= ITEMS);
            assert_true(i == 0 || best[i].seconds >= best[i - 1].seconds * (1 - 1e-8));
        }
    }
}

TEST(two_sizes_of_job_give_a_sections_cost)
{
    struct section_cost truth = { 1.596, 0.97 };
    struct line_sums sums = { 0 };
    section_observe(&sums, 1.0 / 64, section_seconds(truth, 64));
    assert_near(section_seconds(section_fit(&sums, 0), 64), section_seconds(truth, 64), 1e-12);
    section_observe(&sums, 1.0 / 512, section_seconds(truth, 512));
    assert_near(section_fit(&sums, 0).seconds, truth.seconds, 1e-9);
    assert_near(section_fit(&sums, 0).parallel, truth.parallel, 1e-9);
}

TEST(busy_processors_slow_each_other)
{
    struct farm_model model = even(0, 60, 0, 0);
    model.cores = 5;
    model.crowding[GP_WORK] = crowding_fit((struct crowded){ 11, 0.25 }, (struct crowded){ 14, 1 });
    assert_near(model.crowding[GP_WORK], 0.4, 1e-12);
    assert_near(seconds_of(model, 1, 1, 30, 1, false), 60, 1e-9);
    assert_near(seconds_of(model, 3, 1, 30, 1, true), 20 * 1.2, 1e-9);
    assert_near(seconds_of(model, 10, 1, 30, 1, false), 6 * 1.4, 1e-9);
    assert_near(seconds_of(model, 10, 1, 1, 1, false), 60, 1e-9);
    model.overhead_s = 2;
    assert_near(seconds_of(model, 1, 1, 30, 1, false), 62, 1e-9);
    /* Crowds that are alike, or a gain, are noise. */
    assert_true(crowding_fit((struct crowded){ 11, 0.9 }, (struct crowded){ 14, 1 }) == 0);
    assert_true(crowding_fit((struct crowded){ 14, 0 }, (struct crowded){ 11, 1 }) == 0);
}

RUN_TESTS(CASE(closed_forms_hold), CASE(it_equals_the_net_tick_by_tick),
          CASE(invariants_hold_on_random_farms), CASE(the_search_finds_the_best_of_all),
          CASE(two_sizes_of_job_give_a_sections_cost), CASE(busy_processors_slow_each_other))
