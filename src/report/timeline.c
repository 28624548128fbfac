/* The timeline: a lane for each device and one for copies. Events are summed into columns, so that
 * a million launches take no more room than a thousand. */
#include "report/page.h"

#include <math.h>

enum { COLUMNS = 900, LABEL = 100, LANE = 30, GAP = 6, MOST_LANES = 16, TICKS = 5 };
/* What may fill a column: the longest kernels, and then these. */
enum { OTHER_KERNELS = COLOURS, STARTING, INWARD, OUTWARD, FILLS };

struct lane {
    int device; /* or -1, for copies */
    double filled[COLUMNS][FILLS];
};

struct timeline {
    const struct page *page;
    struct lane *lanes; /* the last is for copies */
    int count, lane_of[MOST_PROFILE_DEVICES], *rank_of_kernel;
    double columns_per_s;
};

static void add_event(const struct event *event, void *context)
{
    struct timeline *t = context;
    int lane = event->kind == EVENT_COPY ? t->count - 1 : t->lane_of[event->device];
    int kernel = t->page->profile->launches[event->launch].kernel;
    int fill = event->kind == EVENT_RUN       ? MIN(t->rank_of_kernel[kernel], OTHER_KERNELS)
               : event->kind == EVENT_STARTUP ? STARTING
               : event->device == HOST        ? INWARD
                                              : OUTWARD;
    double from = event->start_s * t->columns_per_s, to = from + event->seconds * t->columns_per_s;
    for (int column = (int)from; lane >= 0 && column < COLUMNS && column < to; column++)
        t->lanes[lane].filled[column][fill] += MIN(to, column + 1) - MAX(from, column);
}

static const char *fill_name(const struct page *page, int fill)
{
    if (fill < OTHER_KERNELS)
        return kernel_html(page, page->accounts.kernels.items[fill].kernel);
    return fill == OTHER_KERNELS ? "other kernels"
           : fill == STARTING    ? "start-up"
           : fill == INWARD      ? arena_format(page->arena, "copy to %s", device_html(page, HOST))
                                 : "copy to a device";
}

/* Where each fill ends, from the bottom up. Anything that is there at all gets a pixel. */
static void stack(const double *filled, int tops[FILLS])
{
    double sum = 0;
    for (int fill = 0, top = 0; fill < FILLS; fill++) {
        sum += filled[fill];
        top = filled[fill] > 1e-9 ? MAX((int)lround(sum * LANE), MAX(top, 1)) : top;
        tops[fill] = MIN(top, LANE);
    }
}

static void draw_fill(const struct timeline *t, int (*tops)[FILLS], int fill, int y)
{
    const struct page *page = t->page;
    struct text shapes = { .arena = page->arena };
    for (int start = 0, end; start < COLUMNS; start = end) {
        int top = tops[start][fill], bottom = fill ? tops[start][fill - 1] : 0;
        for (end = start + 1;
             end < COLUMNS && tops[end][fill] == top && (!fill || tops[end][fill - 1] == bottom);)
            end++;
        if (top > bottom)
            text_format(&shapes, "M%d %dh%dv%dh-%dz", LABEL + start, y + LANE - top, end - start,
                        top - bottom, end - start);
    }
    if (shapes.length)
        text_format(
            page->out,
            "<path class=\"%s\" fill=\"currentColor\"%s d=\"%s\"><title>%s</title></path>\n",
            fill >= INWARD ? "ink" : html_colour(page->arena, fill),
            fill == STARTING || fill == OUTWARD ? " opacity=\"0.45\"" : "", shapes.data,
            fill_name(page, fill));
}

static void draw_lane(const struct timeline *t, const struct lane *lane, int y)
{
    const struct page *page = t->page;
    int(*tops)[FILLS] = arena_allocate(page->arena, COLUMNS * sizeof *tops);
    text_format(page->out,
                "<text y=\"%d\">%s</text><rect class=\"lane\" x=\"%d\" y=\"%d\" width=\"%d\" "
                "height=\"%d\"/>\n",
                y + LANE / 2 + 4, lane->device < 0 ? "copies" : device_html(page, lane->device),
                LABEL, y, COLUMNS, LANE);
    for (int column = 0; column < COLUMNS; column++)
        stack(lane->filled[column], tops[column]);
    for (int fill = 0; fill < FILLS; fill++)
        draw_fill(t, tops, fill, y);
}

static struct timeline lay_out(const struct page *page)
{
    struct arena *arena = page->arena;
    struct timeline t = { .page = page,
                          .lanes = arena_allocate(arena, (MOST_LANES + 1) * sizeof *t.lanes),
                          .rank_of_kernel = arena_allocate(
                              arena, (size_t)page->accounts.kernels.count * sizeof(int)),
                          .columns_per_s = COLUMNS / page->report->shown.cost };
    for (int device = 0; device < device_count(page->profile); device++) {
        bool shown = (device == HOST || page->accounts.run_s[device] > 0) && t.count < MOST_LANES;
        t.lane_of[device] = shown ? t.count : -1;
        if (shown)
            t.lanes[t.count++].device = device;
    }
    t.lanes[t.count++].device = -1;
    vec_each (kernel, page->accounts.kernels)
        t.rank_of_kernel[kernel.kernel] = kernel_at;
    schedule_walk(page->report->problem, page->report->shown.devices, add_event, &t);
    return t;
}

void page_timeline(struct page *page)
{
    struct text *out = page->out;
    double total_s = page->report->shown.cost;
    if (!isfinite(COLUMNS / total_s))
        return;
    struct timeline t = lay_out(page);
    int height = t.count * (LANE + GAP);
    text_format(out,
                "<h2>Timeline</h2>\n<svg id=\"timeline\" viewBox=\"0 0 %d %d\" role=\"img\" "
                "aria-label=\"What each device does over time\" shape-rendering=\"crispEdges\">\n",
                LABEL + COLUMNS, height + 16);
    for (int lane = 0; lane < t.count; lane++)
        draw_lane(&t, &t.lanes[lane], lane * (LANE + GAP));
    for (int tick = 0; tick <= TICKS; tick++)
        text_format(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">%s</text>\n",
                    LABEL + tick * COLUMNS / TICKS, height + 10,
                    tick == 0       ? "start"
                    : tick == TICKS ? "end"
                                    : "middle",
                    html_seconds(page->arena, total_s * tick / TICKS));
    text_add(out, "</svg>\n<p>");
    for (int fill = 0; fill < MIN(page->accounts.kernels.count, OTHER_KERNELS + 1); fill++)
        html_key(out, fill, fill_name(page, fill));
    text_format(
        out,
        "</p>\n<p class=\"soft\">Height is the share of each moment. Grey on a device is its "
        "start-up. Copies to %s are solid, and others faint. <code>--trace</code> writes every "
        "event, for Perfetto.</p>\n",
        device_html(page, HOST));
}
