/* Each thread's nest of counted loops. */
#include "runtime/countdown.h"

#include "runtime/runtime.h"

enum { DEEPEST = 4 };

static PER_THREAD struct level {
    unsigned loop;
    long trips, left;
} nest[DEEPEST];
static PER_THREAD int depth;

/* A loop's test also ends any inner loops that a longjmp has left. */
EXPORT void hm_rt_countdown(unsigned loop, long trips_left)
{
    int at = 0;
    while (at < depth && nest[at].loop != loop)
        at++;
    if (at == DEEPEST)
        return;
    if (at == depth || trips_left > nest[at].trips)
        nest[at] = (struct level){ .loop = loop, .trips = trips_left };
    nest[at].left = trips_left;
    depth = at + (trips_left > 0);
}

/* Of the outermost loop, with the fraction that inner ones have left of its present trip. */
static double trips_left(void)
{
    double fraction = 1;
    for (int at = depth - 1; at > 0; at--)
        fraction = ((double)(nest[at].left - 1) + fraction) / (double)nest[at].trips;
    return (double)(nest[0].left - 1) + fraction;
}

void countdown_update(struct countdown *countdown, double work)
{
    countdown->known = false;
    if (depth == 0)
        return;
    double left = trips_left(), done = countdown->trips_left - left;
    if (countdown->loop != nest[0].loop || done < 0 || countdown->passes == 0) {
        *countdown =
            (struct countdown){ nest[0].loop, left, work, .passes = countdown->passes + 1 };
    } else if (done > 0) {
        countdown->known = true;
        countdown->work_ahead = (work - countdown->work) / done * left;
    }
}

double countdown_launches(const struct countdown *countdown, double work)
{
    return MAX(countdown->work_ahead / MAX(work, 1) - 1, 0);
}
