/* Time curves and crossovers: of kernels that a profile has at several sizes, and of a table. */
#include "model/crossover.h"
#include "report/page.h"

#include <math.h>

enum { MOST_CHARTS = 6, MOST_TIMINGS = 400, LINE_POINTS = 60, LEAST_SIZES = 3 };

static struct chart_series series_of(struct arena *arena, struct series timed,
                                     const struct curve *curve)
{
    struct chart_series series = { .name = timed.device };
    for (int i = 0; i < timed.timings.count; i += timed.timings.count / MOST_TIMINGS + 1)
        vec_push(arena, &series.dots,
                 (struct point){ timed.timings.items[i].size, timed.timings.items[i].seconds });
    for (int i = 0; i <= LINE_POINTS && curve->low > 0; i++) {
        double size = curve->low * pow(curve->high / curve->low, (double)i / LINE_POINTS);
        vec_push(arena, &series.line, (struct point){ size, curve_seconds(curve, size) });
    }
    return series;
}

/* Returns false, having written nothing, if no device has enough sizes. */
static bool add_chart(struct page *page, const char *safe_title, const char *x_title,
                      timing_set devices)
{
    struct arena *arena = page->arena;
    struct curve *curves = arena_allocate(arena, (size_t)devices.count * sizeof *curves);
    struct chart chart = { .x_title = x_title };
    struct text notes = { .arena = arena };
    struct error error;
    int sizes = 0;
    vec_each (device, devices) {
        if (!curve_fit(device.timings.items, device.timings.count, CURVE_DEFAULTS,
                       &curves[device_at], &error)) {
            text_format(page->out, "<h3>%s</h3>\n<p>%s</p>\n", safe_title,
                        html_text(arena, error.message));
            return true;
        }
        sizes = MAX(sizes, curves[device_at].sizes);
        vec_push(arena, &chart.series, series_of(arena, device, &curves[device_at]));
    }
    if (sizes < LEAST_SIZES)
        return false;
    crossovers found = crossovers_find(arena, curves, devices.count);
    vec_each (crossover, found) {
        vec_push(arena, &chart.marks, crossover.size);
        text_format(&notes, "%s at %.4g: %s is fastest below, and %s above. ",
                    crossover.extrapolated ? "Extrapolated crossover" : "Crossover", crossover.size,
                    html_name(arena, devices.items[crossover.below].device),
                    html_name(arena, devices.items[crossover.above].device));
    }
    text_format(page->out, "<h3>%s</h3>\n<p class=\"crossovers\">%s</p>\n", safe_title,
                notes.length        ? notes.data
                : devices.count > 1 ? "The curves do not cross."
                                    : "");
    chart_draw(page->out, &chart);
    return true;
}

/* Of a kernel with many launches, a scattered few. */
static timing_set timings_of(const struct page *page, const struct kernel_account *kernel)
{
    const struct profile *profile = page->profile;
    timing_set devices = { 0 };
    uint64_t launches = 0;
    for (int device = 0; device < device_count(profile); device++)
        launches += kernel->launches[device];
    for (int device = 0; device < device_count(profile) && devices.count < COLOURS; device++) {
        struct series timed = { .device = profile->device_names.list.items[device] };
        for (size_t i = 0; i < profile->launch_count; i++) {
            struct timing timing = { profile->launches[i].work,
                                     launch_seconds(profile, i)[device] };
            if (profile->launches[i].kernel == kernel->kernel && timing.size > 0 &&
                timing.seconds > 0 && hash_bytes(&i, sizeof i) % launches < MOST_TIMINGS)
                vec_push(page->arena, &timed.timings, timing);
        }
        if (timed.timings.count)
            vec_push(page->arena, &devices, timed);
    }
    return devices;
}

void page_curves(struct page *page)
{
    enum { MOST_TRIED = 30 };
    text_add(page->out, "<h2 id=\"curves\">Time curves</h2>\n");
    int charts = add_chart(page, "The table of timings", "size", page->report->timings);
    vec_each (kernel, page->accounts.kernels)
        if (charts < MOST_CHARTS && kernel_at < MOST_TRIED)
            charts += add_chart(page, kernel_html(page, kernel.kernel), "work in a launch",
                                timings_of(page, &kernel));
    if (charts == 0)
        text_add(
            page->out,
            "<p class=\"soft\">No kernel has launches of three sizes. <code>hetmap fit</code> "
            "times a program at several, and <code>--timings</code> shows its table here.</p>\n");
}
