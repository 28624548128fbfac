/* Curves recover the law behind noisy timings, and crossovers agree with a plain search. */
#include "check.h"
#include "model/crossover.h"

#include <math.h>

enum { TRIALS = 200, SIZES = 16, MOST_CURVES = 5 };
static const double LARGEST = 1e6, NOISE = 0.03;

static double uniform(uint64_t *seed)
{
    return (double)draw(seed, 0, 1000000) / 1e6;
}

/* Nearly normal, with a deviation of 1. */
static double normal(uint64_t *seed)
{
    return 2 * (uniform(seed) + uniform(seed) + uniform(seed)) - 3;
}

static double law(int degree, double size)
{
    return 1e-4 + 1e-2 * pow(size / LARGEST, degree);
}

/* Sizes rise in even steps, or by a constant factor. */
static void sample(struct timing *timings, int count, int degree, bool even, double noise,
                   uint64_t *seed)
{
    for (int i = 0; i < count; i++) {
        double size = LARGEST * (even ? (i + 1.0) / count : pow(100, i / (count - 1.0) - 1));
        timings[i] = (struct timing){ size, law(degree, size) * (1 + noise * normal(seed)) };
    }
}

static struct curve fitted(const struct timing *timings, int count)
{
    struct curve curve;
    struct error error;
    assert_true(curve_fit(timings, count, CURVE_DEFAULTS, &curve, &error));
    return curve;
}

static bool follows_law(const struct curve *curve, int degree, double tolerance)
{
    for (int tenth = 2; tenth <= 9; tenth++) {
        double size = LARGEST * tenth / 10;
        if (fabs(curve_seconds(curve, size) / law(degree, size) - 1) > tolerance)
            return false;
    }
    return curve->degree == degree;
}

TEST(exact_timings_give_the_exact_law)
{
    uint64_t seed = 1;
    struct timing timings[SIZES];
    for (int degree = 1; degree <= CURVE_DEFAULTS.most_degree; degree++)
        for (int count = degree + 2; count <= SIZES; count++) {
            sample(timings, count, degree, count % 2, 0, &seed);
            struct curve curve = fitted(timings, count);
            assert_true(follows_law(&curve, degree, 1e-9));
            assert_near(curve.r2, 1, 1e-12);
            assert_int_equal(curve.spikes, 0);
        }
}

TEST(noise_does_not_raise_the_degree)
{
    uint64_t seed = 2;
    struct timing timings[SIZES];
    for (int degree = 1; degree <= 3; degree++) {
        int right = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            sample(timings, SIZES, degree, trial % 2, NOISE, &seed);
            struct curve curve = fitted(timings, SIZES);
            right += follows_law(&curve, degree, 3 * NOISE);
        }
        assert_in_range(right, TRIALS * 97 / 100, TRIALS);
    }
}

TEST(spikes_and_dips_are_left_out)
{
    uint64_t seed = 3;
    struct timing timings[SIZES];
    for (int degree = 1; degree <= 3; degree++) {
        int right = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            sample(timings, SIZES, degree, trial % 2, NOISE, &seed);
            timings[draw(&seed, 0, SIZES / 2 - 1)].seconds *= 2 + 20 * uniform(&seed);
            timings[draw(&seed, SIZES / 2, SIZES - 1)].seconds *= trial % 4 ? 3 : 0.1;
            struct curve curve = fitted(timings, SIZES);
            right += curve.spikes >= 2 && follows_law(&curve, degree, 3 * NOISE);
        }
        assert_in_range(right, TRIALS * 90 / 100, TRIALS);
    }
}

TEST(repeats_outvote_a_spike_in_any_order)
{
    const struct timing timings[] = { { 2, 90 }, { 1, 1 }, { 3, 3 }, { 2, 2 },
                                      { 1, 70 }, { 3, 3 }, { 1, 1 } };
    struct curve curve = fitted(timings, COUNT_OF(timings));
    assert_int_equal(curve.sizes, 3);
    assert_near(curve_seconds(&curve, 10), 10, 1e-9);
}

TEST(a_slowdown_at_the_largest_sizes_is_not_dropped)
{
    uint64_t seed = 4;
    struct timing timings[SIZES];
    sample(timings, SIZES, 1, true, 0, &seed);
    for (int i = SIZES - 3; i < SIZES; i++)
        timings[i].seconds *= 3;
    assert_true(fitted(timings, SIZES).high >= timings[SIZES - 2].size);
}

TEST(few_sizes_and_the_demands_bound_the_degree)
{
    const struct timing cubes[] = {
        { 1, 1 }, { 2, 8 }, { 3, 27 }, { 4, 64 }, { 5, 125 }, { 6, 216 }
    };
    const int degrees[] = { 0, 1, 1, 2, 3, 3 };
    for (int count = 1; count <= 6; count++)
        assert_in_range(fitted(cubes, count).degree, MIN(count - 1, 1), degrees[count - 1]);
    struct curve curve;
    struct error error;
    assert_true(curve_fit(cubes, 6, (struct curve_demands){ 1, 2 }, &curve, &error));
    assert_int_equal(curve.degree, 2);
    assert_true(curve_fit(cubes, 6, (struct curve_demands){ 0.3, 6 }, &curve, &error));
    assert_int_equal(curve.degree, 1);
}

TEST(zeros_fit_and_impossible_timings_fail)
{
    assert_int_equal(fitted((struct timing[]){ { 1, 0 }, { 2, 0 }, { 3, 0 } }, 3).degree, 0);
    struct curve curve = fitted((struct timing[]){ { 0, 0 }, { 1, 2 }, { 2, 4 } }, 3);
    assert_near(curve_seconds(&curve, 5), 10, 1e-9);
    struct error error;
    const struct timing bad[] = { { 1, -1 }, { -1, 1 }, { 1, NAN }, { INFINITY, 1 } };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(curve_fit(&bad[i], 1, CURVE_DEFAULTS, &curve, &error));
    assert_false(curve_fit(bad, 0, CURVE_DEFAULTS, &curve, &error));
}

static struct curve random_curve(uint64_t *seed)
{
    struct curve curve = { .degree = (int)draw(seed, 0, 4), .low = 1, .high = 100 };
    for (int power = 0; power <= curve.degree; power++)
        curve.coefficients[power] = (uniform(seed) - 0.3) / pow(30, power);
    return curve;
}

TEST(crossovers_name_the_fastest_at_every_size)
{
    uint64_t seed = 5;
    int total = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct arena arena = { 0 };
        struct curve curves[MOST_CURVES];
        int count = (int)draw(&seed, 1, MOST_CURVES);
        for (int i = 0; i < count; i++)
            curves[i] = random_curve(&seed);
        crossovers found = crossovers_find(&arena, curves, count);
        int next = 0, fastest = curve_fastest(curves, count, 1);
        for (int step = 100; step <= 10000; step++) {
            double size = step / 100.0;
            for (; next < found.count && found.items[next].size <= size; next++) {
                struct crossover crossover = found.items[next];
                assert_int_equal(crossover.extrapolated, crossover.size < 1);
                if (crossover.extrapolated)
                    continue;
                assert_int_equal(crossover.below, fastest);
                assert_int_not_equal(crossover.above, fastest);
                fastest = crossover.above;
                total++;
            }
            assert_int_equal(curve_fastest(curves, count, size), fastest);
        }
        arena_free(&arena);
    }
    assert_true(total > TRIALS / 2);
}

static int crossover_count(struct curve a, struct curve b, struct crossover *first)
{
    struct arena arena = { 0 };
    a.low = b.low = 1;
    a.high = b.high = 10;
    crossovers found = crossovers_find(&arena, (struct curve[]){ a, b }, 2);
    *first = found.count ? found.items[0] : (struct crossover){ 0 };
    arena_free(&arena);
    return found.count;
}

TEST(beyond_the_timings_only_rising_curves_cross)
{
    const struct curve line = { .degree = 1, .coefficients = { 0, 1 } };
    const struct curve flat = { .coefficients = { 50 } };
    const struct curve arch = { .degree = 2, .coefficients = { 50, 20, -1 } };
    struct crossover first;
    assert_int_equal(crossover_count(line, flat, &first), 1);
    assert_near(first.size, 50, 1e-9);
    assert_true(first.extrapolated && first.below == 0 && first.above == 1);
    assert_int_equal(crossover_count(line, arch, &first), 0);
    assert_int_equal(crossover_count(line, line, &first), 0);
}

RUN_TESTS(CASE(exact_timings_give_the_exact_law), CASE(noise_does_not_raise_the_degree),
          CASE(spikes_and_dips_are_left_out), CASE(repeats_outvote_a_spike_in_any_order),
          CASE(a_slowdown_at_the_largest_sizes_is_not_dropped),
          CASE(few_sizes_and_the_demands_bound_the_degree),
          CASE(zeros_fit_and_impossible_timings_fail),
          CASE(crossovers_name_the_fastest_at_every_size),
          CASE(beyond_the_timings_only_rising_curves_cross))
