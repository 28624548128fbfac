/* A run that begins as an earlier one did will probably come to the same loops. */
#include "runtime/ahead.h"

#include "runtime/loop.h"
#include "runtime/residence.h"

#include <math.h>

/* With every core busy, a device's start takes this share of the time longer. */
static const double HINDRANCE = 1.0 / 3;

static bool has_repeated_before(const struct loop *loop)
{
    vec_each (course, loop->courses)
        if (course.steps >= 2)
            return true;
    return false;
}

/* Kernels that come round again will probably want the device too, and so may the next few in the
 * source. Those are compiled while the device starts, and so hold nothing up. */
void ahead_start(const struct loop *current, int place)
{
    enum { LOOPS_AHEAD = 3 };
    int ahead = LOOPS_AHEAD;
    place_start(place);
    for (struct loop *loop = loops_first(); loop; loop = loop->next)
        if (loop->kernel && (loop->repeats || has_repeated_before(loop)))
            loop_build(loop, place, loop->variant);
    for (struct loop *loop = current->next; loop && ahead > 0; loop = loop->next)
        if (loop->kernel && loop->kernel->shape && loop_is_to_come(loop)) {
            loop_build(loop, place, loop->variant);
            ahead--;
        }
}

void ahead_foresee(struct policy_run *run, const struct policy_launch *question,
                   const struct loop *current, int threads)
{
    static bool foreseen;
    for (struct loop *loop = loops_first(); loop && question->foreseen && !foreseen;
         loop = loop->next)
        for (int place = HOST + 1; place < place_count && loop_is_to_come(loop); place++)
            policy_promise(run, &loop->policy, place, timing_saved_before(loop, place, threads));
    foreseen |= question->foreseen;
    for (int place = HOST + 1; place < place_count; place++)
        if (policy_starts_ahead(run, question, place))
            ahead_start(current, place);
}

/* NaN if this command has not run before. */
static double serial_before_s(const struct loop *loop)
{
    vec_each (course, loop->courses)
        if (course.arguments == runtime.arguments)
            return course.serial_s;
    return NAN;
}

/* The serial code between this loop and the first that will be worth waiting for the device. */
static double serial_between_s(const struct loop *current, int place)
{
    double least_s = INFINITY;
    for (const struct loop *loop = loops_first(); loop; loop = loop->next)
        if (loop_is_to_come(loop) &&
            loop->policy.promised_s[place] > place_processor(place)->open_s)
            least_s = fmin(least_s, serial_before_s(loop) - serial_before_s(current));
    return MAX(least_s, 0);
}

/* The copies that running the launch on a device spares: those of the arrays that it fills, less
 * those of its inputs that would have to go there. */
static double spared_s(const struct survey *survey, int root_count, int place)
{
    double seconds = 0;
    for (const struct region *r = survey->regions; r < survey->regions + root_count; r++) {
        size_t from[MOST_PLACES] = { 0 };
        if (!r->block)
            continue;
        residence_missing(r->block, region_start(r), region_end(r), place, from);
        double copy_s = link_seconds(place_link(place, UP, true), (double)from[HOST]);
        seconds += !r->writes ? -copy_s : residence_seems_blank(r->block) ? copy_s : 0;
    }
    return seconds;
}

/* The host can fill arrays while the device starts, but they must then be sent. Waiting for the
 * device instead loses only the serial code that could have run meanwhile. */
int ahead_filler(const struct policy_launch *question, const struct loop *current,
                 const struct survey *survey)
{
    if (!question->foreseen || current->work > 0 || runtime.settings.record)
        return HOST;
    for (int place = HOST + 1; place < place_count; place++) {
        const struct policy_option *option = &question->options[place];
        enum progress device = places[place].progress;
        if (!option->possible || device == NOT_BEGUN || places[place].remote)
            continue;
        double lost_s = option->run_s + serial_between_s(current, place) +
                        (device == READY ? option->wait_s : 0);
        if (isfinite(lost_s) && lost_s < HINDRANCE * question->options[HOST].run_s +
                                             spared_s(survey, current->kernel->root_count, place))
            return place;
    }
    return HOST;
}
