/* Too short an outlook delays a device's start, but too long a one wastes it. So wherever earlier
 * runs disagree, the shortest is believed. */
#include "model/outlook.h"

#include <math.h>

/* Sizes and lengths within this factor are alike. */
static const double ALIKE = 1.25;
/* A smaller problem is often a trial with fewer steps: half as many at a sixteenth of the size. */
static const double STEPS_EXPONENT = 0.25;
/* A larger one often takes more. Up to this factor that risks nothing: a run that forgoes half of a
 * device's start-up starts it in any case, only later. */
static const double MOST_MORE_STEPS = 2;

static double apart(double a, double b)
{
    return fmax(a / b, b / a);
}

static double fewest_steps(struct course course, struct course so_far)
{
    double size = so_far.first_work / course.first_work;
    return fmin(course.steps, course.earlier_steps) *
           (apart(size, 1) > ALIKE ? fmin(pow(size, STEPS_EXPONENT), MOST_MORE_STEPS) : 1);
}

struct outlook outlook_from(courses past, struct course so_far)
{
    double nearest = INFINITY;
    vec_each (course, past) {
        double distance = apart(course.first_work, so_far.first_work);
        double most = fmax(course.steps, course.earlier_steps);
        if (course.arguments == so_far.arguments && distance <= ALIKE)
            return (struct outlook){ .steps = fmax(0, fewest_steps(course, so_far) - so_far.steps),
                                     .touch_share = course.touch_share,
                                     .foreseen =
                                         so_far.steps <= ALIKE * most &&
                                         apart(course.steps, course.earlier_steps) <= ALIKE };
        nearest = fmin(nearest, distance);
    }
    struct outlook outlook = { .touch_share = NAN };
    double steps = INFINITY;
    int witnesses = 0;
    vec_each (course, past)
        if (apart(course.first_work, so_far.first_work) <= ALIKE * nearest) {
            steps = fmin(steps, fewest_steps(course, so_far));
            outlook.touch_share = fmax(outlook.touch_share, course.touch_share);
            witnesses++;
        }
    /* If the arguments have changed but the size has not, they may well give the number
     * of steps. */
    if (witnesses >= (nearest <= ALIKE ? 2 : 1)) {
        outlook.steps = fmax(0, steps - so_far.steps);
        outlook.hinted = so_far.steps <= ALIKE * steps;
    }
    return outlook;
}
