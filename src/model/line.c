/* West's running sums, which lose no digits to a large mean. */
#include "model/line.h"

void line_add(struct line_sums *sums, double x, double y, double weight)
{
    double dx = x - sums->mean_x, dy = y - sums->mean_y;
    sums->weight += weight;
    sums->mean_x += dx * (weight / sums->weight);
    sums->mean_y += dy * (weight / sums->weight);
    sums->xx += weight * dx * (x - sums->mean_x);
    sums->xy += weight * dx * (y - sums->mean_y);
    sums->yy += weight * dy * (y - sums->mean_y);
}

bool line_fit(const struct line_sums *sums, struct line *line)
{
    if (!(sums->xx > 0))
        return false;
    double slope = sums->xy / sums->xx;
    *line =
        (struct line){ sums->mean_y - slope * sums->mean_x, slope, sums->yy - slope * sums->xy };
    return true;
}
