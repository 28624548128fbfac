/* Estimates follow measurements, and shrug off spikes. */
#include "check.h"
#include "model/estimate.h"

static double after(const double *measured_s, int count, struct demand asked)
{
    struct processor host = processor_host(16);
    struct correction correction = { 0 };
    for (int i = 0; i < count; i++)
        processor_observe(&host, (struct demand){ 1e9, 1000 }, measured_s[i], &correction);
    return processor_seconds(&host, asked, correction_factor(&correction, 1));
}

TEST(a_measurement_scales_with_work_and_width)
{
    const double once[] = { 0.1 };
    assert_near(after(once, 1, (struct demand){ 1e9, 1000 }), 0.1, 1e-9);
    assert_near(after(once, 1, (struct demand){ 3e9, 1000 }), 0.3, 1e-4);
    assert_near(after(once, 1, (struct demand){ 1e9, 4 }), 0.4, 1e-4);
}

TEST(spikes_are_ignored_and_a_lasting_change_is_not)
{
    struct demand same = { 1e9, 1000 };
    assert_near(after((double[]){ 5, 0.1 }, 2, same), 0.1, 1e-9);
    assert_near(after((double[]){ 0.1, 0.1, 0.1, 7, 9 }, 5, same), 0.1, 1e-9);
    assert_near(after((double[]){ 0.1, 0.1, 0.1, 0.1, 0.1, 2, 2, 2 }, 8, same), 2, 1e-9);
}

TEST(a_narrow_loop_is_slower_on_a_gpu_and_a_wide_one_faster)
{
    struct processor host = processor_host(16), gpu = processor_device(132, false);
    struct demand narrow = { 1e9, 16 }, wide = { 1e9, 1e6 };
    assert_true(processor_seconds(&gpu, narrow, 1) > processor_seconds(&host, narrow, 1));
    assert_true(processor_seconds(&gpu, wide, 1) < processor_seconds(&host, wide, 1));
}

TEST(a_link_learns_its_rate_from_large_copies_only)
{
    struct link link = link_default();
    double before_s = link_seconds(&link, 1e9);
    link_observe(&link, 8, 1);
    assert_near(link_seconds(&link, 1e9), before_s, 0);
    link_observe(&link, 1e8, 0.1);
    assert_near(link_seconds(&link, 1e9), 1, 1e-3);
    assert_near(link_seconds(&link, 0), 0, 0);
}

RUN_TESTS(CASE(a_measurement_scales_with_work_and_width),
          CASE(spikes_are_ignored_and_a_lasting_change_is_not),
          CASE(a_narrow_loop_is_slower_on_a_gpu_and_a_wide_one_faster),
          CASE(a_link_learns_its_rate_from_large_copies_only))
