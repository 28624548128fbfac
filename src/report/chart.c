/* A chart of seconds against something else, in SVG. */
#include "report/page.h"

#include <math.h>

enum { WIDTH = 680, HEIGHT = 270, LEFT = 64, RIGHT = 20, TOP = 12, BOTTOM = 40, MOST_TICKS = 8 };

struct axis {
    double low, high;  /* logarithms to base ten */
    double start, end; /* in the picture */
};

static bool is_drawn(struct point point)
{
    return point.x > 0 && point.y > 0 && isfinite(point.x) && isfinite(point.y);
}

static void take_in(struct axis *x, struct axis *y, struct point point)
{
    if (!is_drawn(point))
        return;
    x->low = MIN(x->low, log10(point.x));
    x->high = MAX(x->high, log10(point.x));
    y->low = MIN(y->low, log10(point.y));
    y->high = MAX(y->high, log10(point.y));
}

static void widen(struct axis *axis)
{
    double margin = MAX(0.05 * (axis->high - axis->low), 0.02);
    axis->low -= margin;
    axis->high += margin;
}

static double position(struct axis axis, double value)
{
    return axis.start +
           (log10(value) - axis.low) / (axis.high - axis.low) * (axis.end - axis.start);
}

/* Powers of ten; 1, 2 and 5 of them over a short range; or even steps over a very short one. */
static int find_ticks(struct axis axis, double ticks[MOST_TICKS])
{
    static const double thirds[] = { 1, 2, 5 };
    double span = axis.high - axis.low, low = pow(10, axis.low), high = pow(10, axis.high);
    double rough = (high - low) / 4, step = pow(10, floor(log10(rough)));
    step *= rough > 5 * step ? 5 : rough > 2 * step ? 2 : 1;
    int count = 0, decades = (int)ceil(span / (MOST_TICKS - 1));
    for (int i = 0; count < MOST_TICKS; i++) {
        int decade = i / 3;
        double tick = span < 0.8   ? step * (floor(low / step) + i * (rough > 1.4 * step ? 2 : 1))
                      : span < 2.4 ? pow(10, floor(axis.low) + decade) * thirds[i % 3]
                                   : pow(10, floor(axis.low) + i * decades);
        if (!(tick <= high))
            break;
        if (tick >= low)
            ticks[count++] = tick;
    }
    return count;
}

static void draw_axes(struct text *out, struct axis x, struct axis y, const char *x_title)
{
    double ticks[MOST_TICKS];
    for (int i = 0, count = find_ticks(y, ticks); i < count; i++) {
        double at = position(y, ticks[i]);
        text_format(out,
                    "<line x1=\"%d\" x2=\"%d\" y1=\"%.1f\" y2=\"%.1f\"/>"
                    "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n",
                    LEFT, WIDTH - RIGHT, at, at, LEFT - 6, at + 4,
                    html_seconds(out->arena, ticks[i]));
    }
    for (int i = 0, count = find_ticks(x, ticks); i < count; i++)
        text_format(out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%g</text>\n",
                    position(x, ticks[i]), HEIGHT - BOTTOM + 16, ticks[i]);
    text_format(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
                (LEFT + WIDTH - RIGHT) / 2, HEIGHT - 4, x_title);
}

static void draw_series(struct text *out, struct axis x, struct axis y, struct chart_series series,
                        int rank)
{
    text_format(out, "<g class=\"%s\"><polyline points=\"", html_colour(out->arena, rank));
    vec_each (point, series.line)
        if (is_drawn(point) && log10(point.y) >= y.low && log10(point.y) <= y.high)
            text_format(out, "%.1f,%.1f ", position(x, point.x), position(y, point.y));
    text_add(out, "\"/>");
    vec_each (dot, series.dots)
        if (is_drawn(dot))
            text_format(
                out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\"><title>%g: %s</title></circle>",
                position(x, dot.x), position(y, dot.y), dot.x, html_seconds(out->arena, dot.y));
    text_add(out, "</g>\n");
}

/* The dots set the range. */
void chart_draw(struct text *out, const struct chart *chart)
{
    struct axis x = { INFINITY, -INFINITY, LEFT, WIDTH - RIGHT };
    struct axis y = { INFINITY, -INFINITY, HEIGHT - BOTTOM, TOP };
    vec_each (series, chart->series)
        vec_each (dot, series.dots)
            take_in(&x, &y, dot);
    if (x.low > x.high)
        return;
    widen(&x);
    widen(&y);
    text_format(
        out,
        "<svg class=\"chart\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"Time against %s\">\n",
        WIDTH, HEIGHT, chart->x_title);
    draw_axes(out, x, y, chart->x_title);
    vec_each (mark, chart->marks)
        if (log10(mark) >= x.low && log10(mark) <= x.high)
            text_format(out, "<line class=\"mark\" x1=\"%.1f\" x2=\"%.1f\" y1=\"%d\" y2=\"%d\"/>\n",
                        position(x, mark), position(x, mark), TOP, HEIGHT - BOTTOM);
    for (int i = chart->series.count; i-- > 0;) /* the first lies on top */
        draw_series(out, x, y, chart->series.items[i], i);
    text_add(out, "</svg>\n<p>");
    vec_each (series, chart->series)
        html_key(out, series_at, html_name(out->arena, series.name));
    text_add(out, "</p>\n");
}
