/* The split against exhaustive search with formulas of its own, and the laws against the thesis. */
#include "check.h"
#include "plan/split.h"

#include <math.h>

static double amount(uint64_t *seed, double low, double high)
{
    return low * pow(high / low, 1e-4 * (double)draw(seed, 0, 10000));
}

static struct map_model random_model(uint64_t *seed)
{
    struct map_model m = { .items = ceil(amount(seed, 1, 1e5)) };
    m.other_watts = (double)draw(seed, 0, 2) * 40;
    m.cpu.cores = (int)draw(seed, 1, 5);
    m.cpu.seconds_per_item = amount(seed, 1e-4, 1e-2);
    m.cpu.power.idle_watts = amount(seed, 1, 40);
    m.cpu.power.base_watts = amount(seed, 1, 60);
    m.cpu.power.watts_per_core = amount(seed, 0.5, 60);
    m.gpu.blocks = (int)draw(seed, 1, 4);
    m.gpu.warps = (int)draw(seed, 1, 5);
    m.gpu.idle_watts = amount(seed, 1, 60);
    m.gpu.speed.seconds_per_item = amount(seed, 1e-4, 1e-1);
    m.gpu.speed.saturation_warps = draw(seed, 0, 1) ? amount(seed, 1, 5) : INFINITY;
    m.gpu.speed.most_items_per_s = draw(seed, 0, 2) ? INFINITY : amount(seed, 100, 1e4);
    m.gpu.power = (struct gpu_power){ .alpha = 2.2, .warp_exponent = 0.5 };
    m.gpu.power.base_watts = amount(seed, 10, 100);
    m.gpu.power.watts_per_block = amount(seed, 0.1, 20);
    m.gpu.power.watts_per_warp = amount(seed, 0.01, 10);
    m.gpu.power.watts_per_warp_block = amount(seed, 0.1, 20);
    m.link.latency_s = amount(seed, 1e-6, 0.1);
    m.link.bytes_per_s = amount(seed, 1e6, 1e9);
    m.link.watts = amount(seed, 1, 80);
    m.link.bytes_in = amount(seed, 1, 1e4);
    m.link.bytes_out = amount(seed, 1, 1e4);
    return m;
}

static struct split evaluate(const struct map_model *m, int n, int b, int w, double g)
{
    const struct gpu_power *p = &m->gpu.power;
    const struct gpu_speed *s = &m->gpu.speed;
    double t_cpu = (1 - g) * m->items * m->cpu.seconds_per_item / n;
    double t_gpu =
        g * m->items *
        fmax(s->seconds_per_item / (b * fmin(w, s->saturation_warps)), 1 / s->most_items_per_s);
    double t_copy = g == 0 ? 0
                           : 2 * m->link.latency_s + g * m->items *
                                                         (m->link.bytes_in + m->link.bytes_out) /
                                                         m->link.bytes_per_s;
    double p_cpu = m->cpu.power.base_watts + m->cpu.power.watts_per_core * n;
    double p_gpu = p->base_watts + p->watts_per_block * b +
                   (p->watts_per_warp + p->watts_per_warp_block * b) * p->alpha * sqrt(w);
    double t = fmax(t_cpu, t_copy + t_gpu);
    return (struct split){ .seconds = t,
                           .joules = p_cpu * t_cpu + m->cpu.power.idle_watts * (t - t_cpu) +
                                     p_gpu * t_gpu + m->link.watts * t_copy +
                                     m->gpu.idle_watts * (t - t_copy - t_gpu) + m->other_watts * t,
                           .watts = m->other_watts + (g == 1 ? m->cpu.power.idle_watts : p_cpu) +
                                    (g == 0 ? m->gpu.idle_watts : p_gpu) };
}

static double value_of(struct split split, enum objective objective)
{
    return objective == OBJECTIVE_TIME ? split.seconds
                                       : split.joules * pow(split.seconds, objective - 1);
}

/* Tries shares of whole items, in steps of about 1%. */
static double exhaust(const struct map_model *m, enum objective objective, double cap_watts,
                      double *least_watts)
{
    enum { STEPS = 100 };
    double least = *least_watts = INFINITY;
    for (int n = 1; n <= m->cpu.cores; n++)
        for (int b = 1; b <= m->gpu.blocks; b++)
            for (int w = 1; w <= m->gpu.warps; w++)
                for (int step = 0; step <= STEPS; step++) {
                    struct split each =
                        evaluate(m, n, b, w, ceil(m->items * step / STEPS) / m->items);
                    *least_watts = fmin(*least_watts, each.watts);
                    least =
                        each.watts <= cap_watts ? fmin(least, value_of(each, objective)) : least;
                }
    return least;
}

TEST(no_configuration_beats_the_split_and_its_figures_are_the_formulas)
{
    int shared = 0, refused = 0;
    for (uint64_t start = 0; start < 2000; start++) {
        uint64_t seed = start;
        struct map_model model = random_model(&seed);
        enum objective objective = (enum objective)(start % 4);
        double cap_watts = draw(&seed, 0, 1) ? amount(&seed, 50, 400) : INFINITY, least_watts;
        double least = exhaust(&model, objective, cap_watts, &least_watts);
        struct split best;
        if (!split_choose(&model, objective, cap_watts, SPLIT_ANY, &best)) {
            assert_true(least == INFINITY && best.watts > cap_watts);
            assert_true(best.watts <= least_watts * (1 + 1e-12));
            assert_true(split_choose(&model, objective, best.watts, SPLIT_ANY, &best));
            refused++;
            continue;
        }
        assert_in_range(best.cores, 1, model.cpu.cores);
        assert_in_range(best.blocks, 1, model.gpu.blocks);
        assert_in_range(best.warps, 1, model.gpu.warps);
        assert_true(best.gpu_share >= 0 && best.gpu_share <= 1);
        struct split own = evaluate(&model, best.cores, best.blocks, best.warps, best.gpu_share);
        assert_near(best.seconds / own.seconds, 1, 1e-9);
        assert_near(best.joules / own.joules, 1, 1e-9);
        assert_true(own.watts <= cap_watts && value_of(own, objective) <= least * (1 + 1e-9));
        shared += best.gpu_share > 0 && best.gpu_share < 1;
    }
    assert_true(shared > 200 && refused > 50);
}

TEST(table_4_2_gives_its_published_line)
{
    static const double slopes[] = { 0.3715, 0.6870, 1.0340, 1.3725, 1.7195, 2.0568, 2.4074,
                                     2.7522, 3.1070, 3.4508, 3.7878, 4.1219, 4.4831 };
    static const double warps[] = { 1, 18, 30 };
    struct arena arena = { 0 };
    struct error error;
    gpu_samples samples = { 0 };
    for (size_t b = 0; b < COUNT_OF(slopes); b++)
        for (size_t w = 0; w < COUNT_OF(warps); w++)
            vec_push(
                &arena, &samples,
                (struct gpu_sample){ (double)b + 1, warps[w], 57.44 + slopes[b] * sqrt(warps[w]) });
    struct gpu_power power = { .warp_exponent = 0.5 };
    assert_true(gpu_power_fit(samples, &power, &error));
    assert_near(power.watts_per_warp, 0.005, 0.0005);
    assert_near(power.watts_per_warp_block, 0.3438, 0.00005);
    assert_near(power.base_watts, 57.44, 1e-9);
    arena_free(&arena);
}

TEST(six_samples_and_then_one_recover_a_law)
{
    for (uint64_t start = 0; start < 50; start++) {
        uint64_t seed = start;
        struct gpu_power kernel = random_model(&seed).gpu.power, reference = kernel;
        struct gpu_power fitted = { .warp_exponent = 0.5 };
        struct gpu_sample six[] = { { 1, 1, 0 },  { 1, 18, 0 },  { 1, 30, 0 },
                                    { 13, 1, 0 }, { 13, 18, 0 }, { 13, 30, 0 } };
        struct error error;
        reference.alpha = 1;
        for (size_t i = 0; i < COUNT_OF(six); i++)
            six[i].value = gpu_watts(&reference, six[i].blocks, six[i].warps);
        assert_false(gpu_power_fit((gpu_samples){ six, 4 }, &fitted, &error));
        assert_true(gpu_power_fit((gpu_samples){ six, 6 }, &fitted, &error));
        assert_true(gpu_power_scale((struct gpu_sample){ 5, 9, gpu_watts(&kernel, 5, 9) }, &fitted,
                                    &error));
        assert_near(gpu_watts(&fitted, 11, 27) / gpu_watts(&kernel, 11, 27), 1, 1e-9);
    }
}

TEST(the_time_law_finds_the_limits_that_its_samples_show)
{
    static const struct gpu_speed laws[] = { { 1e-3, INFINITY, INFINITY, 0 },
                                             { 1e-3, 6.5, INFINITY, 0 },
                                             { 1e-3, INFINITY, 2e5, 0 },
                                             { 1e-3, 6.5, 2e5, 0 },
                                             { 1e-3, INFINITY, INFINITY, 2e-7 } };
    for (const struct gpu_speed *law = laws; law < laws + COUNT_OF(laws); law++) {
        struct gpu_sample six[] = { { 1, 1, 0 },   { 1, 18, 0 },   { 1, 30, 0 },
                                    { 132, 1, 0 }, { 132, 18, 0 }, { 132, 30, 0 } };
        for (size_t i = 0; i < COUNT_OF(six); i++)
            six[i].value =
                gpu_items_per_s(law, six[i].blocks, six[i].warps) * (i % 2 ? 1.005 : 0.995);
        struct gpu_speed fitted = gpu_speed_fit((gpu_samples){ six, COUNT_OF(six) });
        assert_true(!isinf(fitted.saturation_warps) == !isinf(law->saturation_warps));
        assert_true(!isinf(fitted.most_items_per_s) == !isinf(law->most_items_per_s));
        for (int b = 1; b <= 132; b += 13)
            for (int w = 1; w <= 32; w++)
                assert_near(gpu_items_per_s(&fitted, b, w) / gpu_items_per_s(law, b, w), 1, 0.01);
    }
}

/* Table 6.2 has joules and seconds for 2, 4, 8 and 16 cores. */
TEST(the_cpu_line_from_two_samples_is_within_5_percent_of_the_thesis)
{
    struct cpu_sample ends[] = { { 2, 611.99 / 14.21 }, { 16, 147.06 / 1.92 } };
    struct cpu_power power = { 0 }, assumed = cpu_power_default(16);
    struct error error;
    assert_false(cpu_power_fit((cpu_samples){ ends, 1 }, &power, &error));
    assert_true(cpu_power_fit((cpu_samples){ ends, 2 }, &power, &error));
    assert_near(cpu_joules(&power, 6.86, 4 * 6.86) / 333.066, 1, 0.05);
    assert_near(cpu_joules(&power, 3.49, 8 * 3.49) / 208.60, 1, 0.05);
    assert_near(cpu_watts(&assumed, 16) / ends[1].watts, 1, 0.05);
}

RUN_TESTS(CASE(no_configuration_beats_the_split_and_its_figures_are_the_formulas),
          CASE(table_4_2_gives_its_published_line), CASE(six_samples_and_then_one_recover_a_law),
          CASE(the_time_law_finds_the_limits_that_its_samples_show),
          CASE(the_cpu_line_from_two_samples_is_within_5_percent_of_the_thesis))
