/* The learnt models, on made-up machines whose true times are known. */
#include "check.h"
#include "model/score.h"

#include <math.h>

enum { KERNELS = 40, SIZES = 5, THREADS = 16, UNITS = 132 };

struct machine {
    struct arena arena;
    struct predictor host, gpu;
    samples on_host, on_gpu;
};

static double between(uint64_t *seed, double low, double high)
{
    return low * pow(high / low, (double)draw(seed, 0, 1000) / 1000);
}

static struct predictor unlike_the_default(enum processor_kind kind, uint64_t *seed, double factor)
{
    struct predictor truth = predictor_default(kind);
    for (int term = 0; term < TERMS; term++)
        truth.weights_s[term] *= factor * between(seed, 0.4, 2.5);
    return truth;
}

static struct demand random_kernel(uint64_t *seed)
{
    struct demand demand = { .bytes = between(seed, 0.01, 4) };
    for (int feature = 0; feature < HM_RT_FEATURES; feature++) {
        demand.features[feature] = draw(seed, 0, 2) ? between(seed, 0.01, 0.4) : 0;
        demand.work += demand.features[feature];
    }
    demand.host_width = demand.device_width = between(seed, 1e-6, 1e-2);
    return demand;
}

static struct sample timed(const struct predictor *truth, struct sample sample, int lanes,
                           uint64_t *seed)
{
    sample.lanes = lanes;
    sample.seconds =
        cost_seconds(predictor_cost(truth, &sample.demand, lanes)) * between(seed, 0.95, 1.05);
    return sample;
}

/* Its cores are quick and its GPU slow, so the defaults choose badly. */
static void make_up(struct machine *m, uint64_t seed)
{
    *m = (struct machine){ .host = unlike_the_default(PROCESSOR_HOST, &seed, 0.4) };
    m->gpu = unlike_the_default(PROCESSOR_GPU, &seed, 3);
    for (uint64_t kernel = 0; kernel < KERNELS; kernel++) {
        struct demand unit = random_kernel(&seed);
        for (int size = 0; size < SIZES; size++) {
            struct sample sample = { .kernel = kernel,
                                     .launches = 3,
                                     .demand = demand_part(&unit, pow(10, 6 + size)) };
            vec_push(&m->arena, &m->on_host, timed(&m->host, sample, THREADS, &seed));
            vec_push(&m->arena, &m->on_gpu, timed(&m->gpu, sample, UNITS, &seed));
        }
    }
}

/* The mean factor by which it is out, on kernels that it has not seen. */
static double miss(const struct predictor *learnt, const struct predictor *truth, int lanes)
{
    enum { TRIES = 200 };
    uint64_t seed = 99;
    double sum = 0;
    for (int i = 0; i < TRIES; i++) {
        struct demand unit = random_kernel(&seed),
                      demand = demand_part(&unit, between(&seed, 1e5, 1e12));
        sum += fabs(log(cost_seconds(predictor_cost(learnt, &demand, lanes)) /
                        cost_seconds(predictor_cost(truth, &demand, lanes))));
    }
    return exp(sum / TRIES);
}

TEST(the_predictor_finds_a_machine_despite_spikes_and_odd_kernels)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        struct machine m;
        struct predictor host, gpu, usual = predictor_default(PROCESSOR_GPU);
        struct error error;
        make_up(&m, seed);
        for (int i = 0; i < m.on_gpu.count; i += 23)
            m.on_gpu.items[i].seconds *= 30;
        for (int i = 0; i < 3 * SIZES; i++) { /* their counts are known to be wrong */
            m.on_host.items[i].seconds *= 1000;
            m.on_host.items[i].demand.guessed = true;
        }
        assert_true(predictor_train(PROCESSOR_HOST, m.on_host, &host, &error));
        assert_true(predictor_train(PROCESSOR_GPU, m.on_gpu, &gpu, &error));
        assert_true(miss(&usual, &m.gpu, UNITS) > 2);
        assert_true(miss(&host, &m.host, THREADS) < 1.15);
        assert_true(miss(&gpu, &m.gpu, UNITS) < 1.15);
        arena_free(&m.arena);
    }
}

TEST(without_samples_the_predictor_is_the_default)
{
    struct predictor learnt, usual = predictor_default(PROCESSOR_HOST);
    struct error error;
    assert_true(predictor_train(PROCESSOR_HOST, (samples){ 0 }, &learnt, &error));
    assert_near(miss(&learnt, &usual, THREADS), 1, 1e-9);
    assert_near(learnt.error, usual.error, 1e-9);
}

TEST(both_models_choose_well_for_kernels_that_were_held_out)
{
    enum { HELD = 10 * SIZES };
    struct score score = { 0 };
    for (uint64_t seed = 1; seed <= 4; seed++) {
        struct machine m;
        struct error error;
        make_up(&m, seed);
        contests held = contests_between(&m.arena, (samples){ m.on_host.items, HELD }, m.on_gpu);
        assert_int_equal(held.count, HELD);
        for (int i = 0; i < HELD; i++) /* which would ruin any model that had seen them */
            m.on_host.items[i].seconds = 1e9;
        assert_true(score_held_out(m.on_host, m.on_gpu, PROCESSOR_GPU, held, &score, &error));
        arena_free(&m.arena);
    }
    assert_int_equal(score.right[ONLY_HOST] + score.right[ONLY_DEVICE], score.cases);
    assert_true(score.right[BY_BOTH] >= 0.93 * score.cases);
    assert_true(score.right[BY_CLASSIFIER] >= 0.85 * score.cases);
    assert_true(score.right[BY_CLASSIFIER] > MAX(score.right[ONLY_HOST], score.right[ONLY_DEVICE]));
    assert_true(score.right[BY_DEFAULTS] < 0.85 * score.cases);
    assert_true(score.seconds[BY_BOTH] < 1.05 * score.best_s);
}

TEST(the_classifier_has_no_opinion_from_few_kernels_or_one_winner)
{
    struct machine m;
    struct classifier classifier;
    struct error error;
    make_up(&m, 1);
    contests all = contests_between(&m.arena, m.on_host, m.on_gpu);
    assert_true(classifier_train((contests){ all.items, 4 * SIZES }, &classifier, &error));
    assert_near(classifier_odds(&classifier, &all.items[0].host.demand, THREADS), 0, 0);
    for (int i = 0; i < all.count; i++)
        all.items[i].device.seconds = 2 * all.items[i].host.seconds;
    assert_true(classifier_train(all, &classifier, &error));
    assert_near(classifier_odds(&classifier, &all.items[0].host.demand, THREADS), 0, 0);
    arena_free(&m.arena);
}

TEST(the_classifier_overrules_only_a_close_prediction)
{
    assert_near(classifier_advise(5, 1, 0.9, 0.5), 0.9, 0);
    assert_near(classifier_advise(0, 1, 0.9, 0.5), 0.9, 0);
    assert_true(classifier_advise(-5, 1, 0.9, 0.5) > 1);
    assert_true(classifier_advise(5, 1, 1.1, 0.5) < 1);
    assert_true(classifier_advise(-50, 1, 0.5, 0.5) < 1);
}

RUN_TESTS(CASE(the_predictor_finds_a_machine_despite_spikes_and_odd_kernels),
          CASE(without_samples_the_predictor_is_the_default),
          CASE(both_models_choose_well_for_kernels_that_were_held_out),
          CASE(the_classifier_has_no_opinion_from_few_kernels_or_one_winner),
          CASE(the_classifier_overrules_only_a_close_prediction))
