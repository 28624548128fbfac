/* Estimates follow measurements, and shrug off spikes. */
#include "check.h"
#include "model/estimate.h"

static struct demand arithmetic(double work, double width)
{
    return (struct demand){ .work = work,
                            .features = { [HM_RT_DOUBLE] = work, [HM_RT_SCALAR] = work },
                            .host_width = width,
                            .device_width = width };
}

static struct cost on_host(struct demand demand)
{
    struct predictor host = predictor_default(PROCESSOR_HOST);
    return predictor_cost(&host, &demand, 16);
}

static double after(struct demand timed, const double *measured_s, int count, struct demand asked)
{
    struct correction correction = { 0 };
    for (int i = 0; i < count; i++)
        correction_add(&correction, on_host(timed), measured_s[i]);
    return cost_seconds(cost_scaled(on_host(asked), correction_scale(&correction, on_host(asked))));
}

TEST(a_measurement_scales_with_work_and_width)
{
    const double once[] = { 0.1 };
    struct demand timed = arithmetic(1e9, 1024);
    assert_near(after(timed, once, 1, timed), 0.1, 1e-9);
    assert_near(after(timed, once, 1, arithmetic(3e9, 1024)), 0.3, 1e-4);
    assert_near(after(timed, once, 1, arithmetic(1e9, 4)), 0.4, 1e-4);
}

TEST(a_slow_fork_says_little_of_large_launches)
{
    struct demand tiny = arithmetic(100, 16), large = arithmetic(1e9, 1024);
    double usual_s = cost_seconds(on_host(large)), slow_s = 2 * cost_seconds(on_host(tiny));
    assert_near(after(tiny, &slow_s, 1, tiny), slow_s, 1e-12);
    assert_near(after(tiny, &slow_s, 1, large), 2 * usual_s, 1e-3 * usual_s);
}

TEST(work_that_was_not_counted_scales_with_the_iterations)
{
    double slice_s = 0.01;
    assert_near(after(arithmetic(1e3, 16), &slice_s, 1, arithmetic(64e3, 1024)), 0.64, 0.01);
}

TEST(spikes_are_ignored_and_a_lasting_change_is_not)
{
    struct demand same = arithmetic(1e9, 1024);
    assert_near(after(same, (double[]){ 5, 0.1 }, 2, same), 0.1, 1e-9);
    assert_near(after(same, (double[]){ 0.1, 0.1, 0.1, 7, 9 }, 5, same), 0.1, 1e-9);
    assert_near(after(same, (double[]){ 0.1, 0.1, 0.1, 0.1, 0.1, 2, 2, 2 }, 8, same), 2, 1e-9);
}

static double on_gpu(struct demand demand)
{
    struct predictor gpu = predictor_default(PROCESSOR_GPU);
    return cost_seconds(predictor_cost(&gpu, &demand, 132));
}

TEST(a_narrow_or_tiny_loop_is_slower_on_a_gpu_and_a_wide_one_faster)
{
    struct demand narrow = arithmetic(1e9, 16), tiny = arithmetic(1e4, 1e3),
                  wide = arithmetic(1e9, 1e6);
    assert_true(on_gpu(narrow) > cost_seconds(on_host(narrow)));
    assert_true(on_gpu(tiny) > cost_seconds(on_host(tiny)));
    assert_true(on_gpu(wide) < cost_seconds(on_host(wide)));
}

static double experienced(const struct experience *experience, double work, int lanes)
{
    struct predictor host = predictor_default(PROCESSOR_HOST);
    struct demand demand = arithmetic(work, 1024);
    return cost_seconds(experience_cost(experience, &host, &demand, lanes));
}

TEST(experience_gives_its_curve_within_range_and_the_nearest_sample_beyond)
{
    struct sample seen[] = {
        { .demand = arithmetic(1e9, 1024), .lanes = 16, .launches = 5, .seconds = 1 },
        { .demand = arithmetic(4e9, 1024), .lanes = 16, .launches = 5, .seconds = 16 },
        { .demand = arithmetic(8e9, 1024), .lanes = 16, .launches = 1, .seconds = 900 },
        { .demand = arithmetic(1e9, 1024), .lanes = 2, .launches = 5, .seconds = 3 },
    };
    struct experience experience = { .samples = { seen, COUNT_OF(seen) }, .lanes = 16 };
    assert_near(experienced(&experience, 1.5e9, 16), 1.5, 1e-3);
    experience.curve =
        (struct curve){ .degree = 2, .coefficients = { 0, 0, 1e-18 }, .low = 1e9, .high = 4e9 };
    assert_near(experienced(&experience, 1.5e9, 16), 2.25, 1e-3);
    assert_near(experienced(&experience, 8e9, 16), 32, 1e-2); /* not the lone launch */
    assert_near(experienced(&experience, 1.5e9, 2), 4.5, 1e-3);
    experience.curve.coefficients[2] *= 2; /* it no longer fits the samples */
    assert_near(experienced(&experience, 1.5e9, 16), 1.5, 1e-3);
}

TEST(a_link_learns_its_rate_from_large_copies_only)
{
    struct link link = link_default(true);
    double before_s = link_seconds(&link, 1e9);
    link_observe(&link, 8, 1);
    assert_near(link_seconds(&link, 1e9), before_s, 0);
    link_observe(&link, 1e8, 0.1);
    assert_near(link_seconds(&link, 1e9), 1, 1e-3);
    assert_near(link_seconds(&link, 0), 0, 0);
}

RUN_TESTS(CASE(a_measurement_scales_with_work_and_width),
          CASE(a_slow_fork_says_little_of_large_launches),
          CASE(work_that_was_not_counted_scales_with_the_iterations),
          CASE(spikes_are_ignored_and_a_lasting_change_is_not),
          CASE(a_narrow_or_tiny_loop_is_slower_on_a_gpu_and_a_wide_one_faster),
          CASE(experience_gives_its_curve_within_range_and_the_nearest_sample_beyond),
          CASE(a_link_learns_its_rate_from_large_copies_only))
