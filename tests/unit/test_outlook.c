/* What earlier runs are taken to say of this one's length. */
#include "check.h"
#include "model/outlook.h"

#include <math.h>

static struct course run(uint64_t arguments, double size, double steps)
{
    return (struct course){
        .arguments = arguments, .first_work = size, .steps = steps, .earlier_steps = steps
    };
}

#define AFTER(so_far, ...)                                                                         \
    outlook_from((courses){ (struct course[]){ __VA_ARGS__ },                                      \
                            sizeof((struct course[]){ __VA_ARGS__ }) / sizeof(struct course) },    \
                 so_far)

TEST(a_first_run_has_no_outlook)
{
    struct outlook outlook = outlook_from((courses){ 0 }, run(1, 1e6, 5));
    assert_true(outlook.steps == 0 && !outlook.foreseen && isnan(outlook.touch_share));
}

TEST(a_repeated_run_is_foreseen_until_it_outlasts_the_last)
{
    struct outlook early = AFTER(run(1, 1e6, 30), run(2, 1e6, 7), run(1, 1e6, 100));
    assert_true(early.steps == 70 && early.foreseen);
    struct outlook late = AFTER(run(1, 1e6, 130), run(1, 1e6, 100));
    assert_true(late.steps == 0 && !late.foreseen);
}

TEST(runs_that_disagree_promise_the_shortest)
{
    struct course erratic = run(1, 1e6, 1000);
    erratic.earlier_steps = 10;
    struct outlook outlook = AFTER(run(1, 1e6, 0), erratic);
    assert_true(outlook.steps == 10 && !outlook.foreseen);
    assert_near(AFTER(run(9, 1e8, 0), run(1, 1e6, 500), run(2, 1e6, 50)).steps, 100, 0);
}

TEST(a_new_size_follows_the_nearest_with_more_or_fewer_steps)
{
    assert_near(AFTER(run(9, 1e8, 0), run(1, 1e3, 5), run(2, 1e6, 400)).steps, 800, 0);
    assert_near(AFTER(run(9, 1e6, 0), run(2, 16e6, 400)).steps, 200, 1e-9);
}

TEST(new_arguments_at_a_known_size_need_two_witnesses)
{
    assert_near(AFTER(run(9, 1e6, 0), run(1, 1e6, 400)).steps, 0, 0);
    assert_near(AFTER(run(9, 1e6, 0), run(1, 1e6, 400), run(2, 1e6, 420)).steps, 400, 0);
}

RUN_TESTS(CASE(a_first_run_has_no_outlook),
          CASE(a_repeated_run_is_foreseen_until_it_outlasts_the_last),
          CASE(runs_that_disagree_promise_the_shortest),
          CASE(a_new_size_follows_the_nearest_with_more_or_fewer_steps),
          CASE(new_arguments_at_a_known_size_need_two_witnesses))
