/* The policy, played against one buffer that every launch reads and writes. */
#include "base/memory.h"
#include "check.h"
#include "plan/policy.h"

enum { GPU = 1 };

struct world {
    double copy_s, startup_s;
    struct policy_run run;
    struct policy_buffer buffer;
    struct policy_kernel kernels[2];
    int home;
    bool touched; /* by the host, unobserved, since the last launch */
    double total_s;
    double ahead, touch_share; /* what the history says */
    bool foreseen, counted, hinted;
};

/* Returns where it ran. The policy is told `believed_s` for the GPU. */
static int launch(struct world *w, int kernel, double host_s, double gpu_s, double believed_s)
{
    struct policy_use use = { .buffer = &w->buffer,
                              .writes = true,
                              .up_s[GPU] = w->copy_s,
                              .down_s[GPU] = w->copy_s,
                              .touched_s[GPU] = w->touched ? 2 * w->copy_s : 0 };
    use.fetch_s[!w->home] = w->copy_s;
    struct policy_launch question = {
        .kernel = &w->kernels[kernel],
        .uses = &use,
        .use_count = 1,
        .measured = true,
        .ahead = w->ahead = MAX(0, w->ahead - 1),
        .touch_share = w->touch_share,
        .foreseen = w->foreseen,
        .counted = w->counted,
        .hinted = w->hinted,
        .options = { { .possible = true, .run_s = host_s },
                     { .possible = true, .run_s = believed_s, .startup_s = w->startup_s } },
    };
    struct policy_choice choice = policy_choose(&w->run, &question);
    policy_learn(&w->run, &question, choice.place, 1);
    w->total_s += (choice.start ? w->startup_s : 0) + use.fetch_s[choice.place] +
                  (choice.place == GPU ? gpu_s : host_s);
    w->startup_s = choice.start ? 0 : w->startup_s;
    w->home = choice.place;
    w->touched = false;
    return choice.place;
}

static int repeat(struct world *w, int times, double host_s, double gpu_s)
{
    int on_gpu = 0;
    while (times-- > 0)
        on_gpu += launch(w, 0, host_s, gpu_s, gpu_s);
    return on_gpu;
}

static void touch(struct world *w)
{
    if (w->home == GPU) {
        policy_touch(&w->buffer, GPU, 2 * w->copy_s);
        w->total_s += w->copy_s;
    }
    w->touched = w->home == HOST;
    w->home = HOST;
}

TEST(data_moves_once_the_savings_forgone_have_paid_for_the_round_trip)
{
    struct world w = { .copy_s = 10 };
    assert_int_equal(repeat(&w, 19, 2, 1),
                     0); /* no single launch could pay, so greedy never moves */
    repeat(&w, 2, 2, 1);
    assert_int_equal(repeat(&w, 1000, 2, 1), 1000);
}

TEST(a_short_run_never_starts_the_device)
{
    struct world w = { .copy_s = 1e-4, .startup_s = 0.3 };
    assert_int_equal(repeat(&w, 100, 1e-3, 1e-5), 0);
    assert_near(w.startup_s, 0.3, 0);
    repeat(&w, 210, 1e-3, 1e-5);
    assert_int_equal(w.home, GPU);
}

TEST(one_long_launch_starts_the_device_at_once_but_not_on_a_guess)
{
    struct policy_launch question = {
        .kernel = &(struct policy_kernel){ .host_s = 0 },
        .options = { { .possible = true, .run_s = 3 },
                     { .possible = true, .run_s = 0.1, .startup_s = 0.3, .wait_s = 0.4 } },
    };
    struct policy_choice choice =
        policy_choose(&(struct policy_run){ .forgone_s = { 0 } }, &question);
    assert_true(choice.wanted == GPU && choice.place == HOST && !choice.start);
    question.measured = true;
    choice = policy_choose(&(struct policy_run){ .forgone_s = { 0 } }, &question);
    assert_true(choice.start && choice.place == GPU);
}

TEST(data_that_the_host_rewrites_stays_unless_each_launch_pays_for_both_copies)
{
    struct world cheap = { .copy_s = 6, .startup_s = 50 }, dear = { .copy_s = 6, .startup_s = 50 };
    int moved = 0;
    for (int round = 0; round < 1000; round++) {
        assert_int_equal(launch(&cheap, 0, 11, 1, 1), HOST);
        moved += launch(&dear, 0, 31, 1, 1);
        touch(&cheap);
        touch(&dear);
    }
    assert_near(cheap.startup_s, 50, 0);
    assert_true(moved > 990);
}

TEST(two_kernels_part_ways_when_that_is_worth_the_copies)
{
    struct world w = { .copy_s = 1 };
    for (int round = 0; round < 20; round++) {
        assert_int_equal(launch(&w, 0, 30, 1, 1), GPU);
        assert_int_equal(launch(&w, 1, 30, 3000, 3000), HOST);
    }
    struct world heavy = { .copy_s = 10 };
    for (int round = 0; round < 20; round++) {
        assert_int_equal(launch(&heavy, 0, 50, 1, 1), GPU);
        assert_int_equal(launch(&heavy, 1, 1, 2, 2), GPU);
    }
}

TEST(a_losing_device_is_tried_again_at_a_bounded_cost)
{
    struct world w = { .copy_s = 1 };
    int trials = repeat(&w, 10000, 1, 5);
    assert_true(trials >= 10);
    assert_true(w.total_s <= 1.021 * 10000);
}

TEST(no_sequence_costs_more_than_three_times_the_optimum)
{
    for (uint64_t start = 0; start < 300; start++) {
        uint64_t seed = start;
        struct world w = { .copy_s = (double)draw(&seed, 1, 60) };
        double best_s[2] = { 0, w.copy_s };
        for (int phase = 0; phase < 40; phase++) {
            double seconds[2] = { (double)draw(&seed, 1, 20), (double)draw(&seed, 1, 20) };
            for (long times = draw(&seed, 1, 30); times > 0; times--) {
                launch(&w, phase % 2, seconds[HOST], seconds[GPU], seconds[GPU]);
                double on_host_s = MIN(best_s[HOST], best_s[GPU] + w.copy_s) + seconds[HOST];
                best_s[GPU] = MIN(best_s[GPU], best_s[HOST] + w.copy_s) + seconds[GPU];
                best_s[HOST] = on_host_s;
            }
        }
        assert_true(w.total_s <= 3 * MIN(best_s[HOST], best_s[GPU]));
    }
}

TEST(a_promise_starts_the_device_and_moves_the_data_early)
{
    struct world w = { .copy_s = 0.02, .startup_s = 0.4, .ahead = 1000 };
    assert_int_equal(repeat(&w, 8, 1e-3, 1e-5), 0); /* a run this short still loses nothing */
    assert_in_range(repeat(&w, 992, 1e-3, 1e-5), 985, 992);
}

TEST(no_promise_counts_where_touches_or_the_copy_would_eat_it)
{
    struct world touched = { .copy_s = 1e-4, .startup_s = 0.4, .ahead = 1000, .touch_share = 1 };
    assert_int_equal(repeat(&touched, 150, 1e-3, 1e-5), 0);
    struct world far = { .copy_s = 0.4, .startup_s = 0.4, .ahead = 1000, .foreseen = true };
    assert_int_equal(repeat(&far, 700, 1e-3, 1e-5), 0);
    assert_near(touched.startup_s + far.startup_s, 0.8, 0);
}

TEST(a_run_that_is_known_to_end_soon_does_not_start_the_device)
{
    struct world blind = { .copy_s = 1e-4, .startup_s = 0.4 }, warned = blind;
    warned.ahead = 300;
    warned.foreseen = true;
    assert_true(repeat(&blind, 300, 1e-3, 1e-5) > 0);
    assert_int_equal(repeat(&warned, 300, 1e-3, 1e-5), 0);
    assert_true(repeat(&warned, 600, 1e-3, 1e-5) > 0); /* but not for ever */
}

TEST(a_hint_of_the_end_holds_a_start_back_until_it_has_been_paid_for)
{
    struct world hinted = { .copy_s = 1e-4, .startup_s = 0.4, .ahead = 300, .hinted = true };
    assert_int_equal(repeat(&hinted, 380, 1e-3, 1e-5), 0);
    assert_true(repeat(&hinted, 50, 1e-3, 1e-5) > 0);
}

TEST(a_counted_run_starts_the_device_early_or_never)
{
    for (int steps = 205; steps < 600; steps += 10) {
        /* Touches are thought to take a third of the gain, and turn out to take none. */
        struct world w = { .startup_s = 0.3, .ahead = steps, .touch_share = 0.33, .counted = true };
        repeat(&w, 10, 1e-3, 1e-6);
        bool early = w.startup_s == 0;
        repeat(&w, steps - 10, 1e-3, 1e-6);
        assert_int_equal(early, steps > 450);
        w.counted = false;
        launch(&w, 1, 1e-3, 1e-6, 1e-6);
        assert_int_equal(w.startup_s == 0, early);
    }
}

TEST(the_last_of_a_few_long_steps_does_not_start_the_device_but_further_work_does)
{
    struct world w = { .startup_s = 0.3 };
    launch(&w, 0, 0.14, 1e-3, 1e-3);
    w.counted = true;
    w.ahead = 2;
    assert_int_equal(repeat(&w, 2, 0.14, 1e-3), 0);
    w.counted = false;
    assert_in_range(repeat(&w, 100, 1e-3, 1e-6), 40, 60);
}

RUN_TESTS(CASE(the_last_of_a_few_long_steps_does_not_start_the_device_but_further_work_does),
          CASE(a_counted_run_starts_the_device_early_or_never),
          CASE(a_hint_of_the_end_holds_a_start_back_until_it_has_been_paid_for),
          CASE(a_promise_starts_the_device_and_moves_the_data_early),
          CASE(no_promise_counts_where_touches_or_the_copy_would_eat_it),
          CASE(a_run_that_is_known_to_end_soon_does_not_start_the_device),
          CASE(data_moves_once_the_savings_forgone_have_paid_for_the_round_trip),
          CASE(a_short_run_never_starts_the_device),
          CASE(one_long_launch_starts_the_device_at_once_but_not_on_a_guess),
          CASE(data_that_the_host_rewrites_stays_unless_each_launch_pays_for_both_copies),
          CASE(two_kernels_part_ways_when_that_is_worth_the_copies),
          CASE(a_losing_device_is_tried_again_at_a_bounded_cost),
          CASE(no_sequence_costs_more_than_three_times_the_optimum))
