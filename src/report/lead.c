/* The top of a page: the time in all, what would help most, and what ran where and why. */
#include "report/page.h"

#include <stdlib.h>

enum { MOST_KERNEL_ROWS = 30, MOST_ARRAY_ROWS = 10, MOST_STAYERS = 20, MOST_HINTS = 5 };
/* A hint is for this share of the time or more. An array bounces from this many times its size. */
static const double WORTH_SAYING = 0.02, BOUNCING = 2.5;

static bool is_host_code(const struct page *page, const struct kernel_account *kernel)
{
    return same(page->profile->kernel_names.list.items[kernel->kernel], HOST_KERNEL);
}

static int main_device(const struct page *page, const struct kernel_account *kernel)
{
    int most = HOST;
    for (int device = 0; device < device_count(page->profile); device++)
        most = kernel->launches[device] > kernel->launches[most] ? device : most;
    return most;
}

static const char *share_of_run(const struct page *page, double seconds)
{
    double total_s = page->report->shown.cost;
    return arena_format(page->arena, "%.0f%%", total_s > 0 ? 100 * seconds / total_s : 0);
}

static const char *reason_for(const struct page *page, const struct kernel_account *kernel)
{
    struct arena *arena = page->arena;
    const char *hindrance =
        page->report->hindrances ? page->report->hindrances[kernel->kernel] : NULL;
    int device = main_device(page, kernel);
    if (is_host_code(page, kernel))
        return "The program's own code, between the loops that can leave the host";
    if (hindrance && device == HOST)
        return html_text(arena, hindrance);
    if (kernel->other < 0)
        return page->accounts.has_choice ? "It has a time on no other device"
                                         : "The record has no time elsewhere to compare";
    const char *other =
        kernel->other == device ? "the other choice" : device_html(page, kernel->other);
    const char *elsewhere_s = html_seconds(arena, kernel->other_s);
    if (kernel->chosen_s <= kernel->other_s)
        return arena_format(arena, "It would take %s on %s", elsewhere_s, other);
    if (!solution_is_optimal(&page->report->shown))
        return arena_format(arena, "The solver's choice; it would take %s on %s, without copies",
                            elsewhere_s, other);
    bool unused = page->accounts.run_s[kernel->other] == 0 &&
                  page->profile->devices[kernel->other].startup_s > 0;
    return arena_format(arena, "It would take %s on %s, but %s would cost more than that saves",
                        elsewhere_s, other, unused ? "start-up and copies" : "moving its data");
}

static void add_summary(const struct page *page)
{
    struct arena *arena = page->arena;
    struct text *out = page->out, keys = { .arena = arena };
    const struct accounts *all = &page->accounts;
    const struct solution *shown = &page->report->shown;
    const char *subject = !all->has_choice ? "This run of"
                          : solution_is_optimal(shown)
                              ? "The best mapping of"
                              : arena_format(arena, "The mapping by <code>%s</code> of",
                                             html_name(arena, page->report->solver));
    text_format(out, "<p id=\"summary\">%s %s launches takes <b>%s</b>", subject,
                html_count(arena, page->profile->launch_count), html_seconds(arena, shown->cost));
    vec_each (contender, page->comparison.all)
        if (contender_at == HOST && contender.solution.devices &&
            contender.solution.cost > shown->cost)
            text_format(out, ", against %s on %s alone",
                        html_seconds(arena, contender.solution.cost), device_html(page, HOST));
    text_add(
        out,
        ".</p>\n<p class=\"soft\">Launches take the profile's times; copies are modelled from its "
        "links.</p>\n<div class=\"bar\">");
    for (int part = 0, devices = device_count(page->profile), rank = 0; part < devices + 2;
         part++) {
        double seconds = part < devices    ? all->run_s[part]
                         : part == devices ? all->copy_s
                                           : all->startup_s;
        if (seconds <= 0)
            continue;
        const char *name = part < devices    ? device_html(page, part)
                           : part == devices ? "copies"
                                             : "start-up";
        int colour =
            rank < COLOURS ? COLOURS - 1 - rank++ : COLOURS; /* kernels begin at the other end */
        text_format(out, "<span class=\"%s\" style=\"flex:%.5f\"></span>",
                    html_colour(arena, colour), 100 * seconds / shown->cost);
        html_key(&keys, colour, arena_format(arena, "%s %s", name, html_seconds(arena, seconds)));
    }
    text_format(out, "</div><p>%s</p>\n", text_string(&keys));
}

struct hint {
    double seconds;
    const char *text;
};
typedef VEC(struct hint) hints;

static void hint_at_host(const struct page *page, hints *all)
{
    struct arena *arena = page->arena;
    struct hint costliest = { 0 };
    vec_each (kernel, page->accounts.kernels)
        if (is_host_code(page, &kernel))
            vec_push(
                arena, all,
                (struct hint){
                    kernel.seconds,
                    "The program's own code is serial, or has loops that cannot leave the host. "
                    "<code>hetmap explain</code> gives the line and the reason for each." });
        else if (!costliest.text && main_device(page, &kernel) == HOST)
            costliest =
                (struct hint){ kernel.seconds,
                               arena_format(arena,
                                            "<code>%s</code> is the costliest loop left on %s. %s.",
                                            kernel_html(page, kernel.kernel),
                                            device_html(page, HOST), reason_for(page, &kernel)) };
    if (costliest.text)
        vec_push(arena, all, costliest);
}

static void hint_at_arrays(const struct page *page, hints *all)
{
    struct arena *arena = page->arena;
    vec_each (array, page->accounts.arrays) {
        if (array_at >= MOST_HINTS || array.moved_bytes < BOUNCING * array.bytes ||
            array.copies < 3)
            continue;
        const char *puller = array.last_puller < 0
                                 ? ""
                                 : arena_format(arena,
                                                " It comes back for <code>%s</code>; using it "
                                                "there less often would save that.",
                                                kernel_html(page, array.last_puller));
        vec_push(arena, all,
                 (struct hint){
                     array.seconds,
                     arena_format(arena, "<code>%s</code> bounces: its %s are copied as %s.%s",
                                  html_name(arena, array.name), html_bytes(arena, array.bytes),
                                  html_bytes(arena, array.moved_bytes), puller) });
    }
}

static int by_seconds(const void *left, const void *right)
{
    const struct hint *a = left, *b = right;
    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

static void add_hints(const struct page *page)
{
    struct arena *arena = page->arena;
    struct text items = { .arena = arena };
    hints all = { 0 };
    vec_push(arena, &all,
             (struct hint){
                 page->accounts.startup_s,
                 "Devices take this long to start. Doing more in one run would spread that." });
    vec_each (contender, page->comparison.all)
        if (same(contender.solver, "online") && contender.solution.devices)
            vec_push(arena, &all,
                     (struct hint){
                         contender.solution.cost - page->comparison.best,
                         "Automatic mode, replayed, takes this much longer than the best mapping. "
                         "<code>hetmap tune</code> keeps that mapping for later runs." });
    hint_at_host(page, &all);
    hint_at_arrays(page, &all);
    qsort(all.items, (size_t)all.count, sizeof *all.items, by_seconds);
    vec_each (hint, all)
        if (hint_at < MOST_HINTS && hint.seconds > WORTH_SAYING * page->report->shown.cost)
            text_format(&items, "<li><b>%s (%s).</b> %s</li>\n", html_seconds(arena, hint.seconds),
                        share_of_run(page, hint.seconds), hint.text);
    if (!page->accounts.has_choice)
        text_add(
            &items,
            "<li>Each launch has a time on one device only. <code>hetmap tune --record FILE</code> "
            "times it on all, and that profile shows what another mapping would gain.</li>\n");
    text_format(page->out,
                items.length ? "<h2>What would help most</h2>\n<ol id=\"hints\">\n%s</ol>\n" : "%s",
                text_string(&items));
}

static void add_kernel(const struct page *page, const struct kernel_account *kernel)
{
    struct arena *arena = page->arena;
    struct text where = { .arena = arena };
    for (int device = 0; device < device_count(page->profile); device++)
        if (kernel->launches[device])
            text_join(&where, ", ",
                      arena_format(arena, "%s&nbsp;on&nbsp;%s",
                                   html_count(arena, kernel->launches[device]),
                                   device_html(page, device)));
    text_format(
        page->out,
        "<tr><td><code>%s</code></td><td>%s</td><td class=\"n\">%s</td><td class=\"n\">%s</td>"
        "<td class=\"n\">%s</td><td>%s</td></tr>\n",
        kernel_html(page, kernel->kernel), text_string(&where),
        html_seconds(arena, kernel->seconds), share_of_run(page, kernel->seconds),
        html_seconds(arena, kernel->copying_s), reason_for(page, kernel));
}

static void add_rest(const struct page *page, int count, int shown, const char *what)
{
    if (count > shown)
        text_format(page->out, "<p class=\"soft\">%s more %s are left out.</p>\n",
                    html_count(page->arena, (size_t)(count - shown)), what);
}

static void add_kernels(const struct page *page)
{
    struct text *out = page->out;
    text_add(out, "<h2 id=\"kernels\">What runs where, and why</h2>\n");
    html_table(out, "Kernel|Launches|>Time|>Share|>Its copies|Why");
    vec_each (kernel, page->accounts.kernels)
        if (kernel_at < MOST_KERNEL_ROWS)
            add_kernel(page, &kernel);
    vec_each (stayer, page->report->stayers)
        if (stayer_at < MOST_STAYERS)
            text_format(out,
                        "<tr><td><code>%s</code></td><td colspan=\"4\" class=\"soft\">Within "
                        "<code>" HOST_KERNEL "</code></td><td>%s</td></tr>\n",
                        html_name(page->arena, stayer.name), html_text(page->arena, stayer.reason));
    text_add(out, HTML_TABLE_END);
    add_rest(page, page->accounts.kernels.count, MOST_KERNEL_ROWS, "kernels, each shorter,");
    add_rest(page, page->report->stayers.count, MOST_STAYERS, "loops that cannot leave the host");
}

static void add_arrays(const struct page *page)
{
    struct arena *arena = page->arena;
    int moved = 0;
    vec_each (array, page->accounts.arrays) {
        if (array.copies == 0 || moved++ >= MOST_ARRAY_ROWS)
            continue;
        if (moved == 1) {
            text_add(page->out, "<h2 id=\"arrays\">What moves</h2>\n");
            html_table(page->out, "Array|>Size|>Copies|>Moved|>Time");
        }
        text_format(page->out,
                    "<tr><td><code>%s</code></td><td class=\"n\">%s</td><td class=\"n\">%s</td>"
                    "<td class=\"n\">%s</td><td class=\"n\">%s</td></tr>\n",
                    html_name(arena, array.name), html_bytes(arena, array.bytes),
                    html_count(arena, array.copies), html_bytes(arena, array.moved_bytes),
                    html_seconds(arena, array.seconds));
    }
    text_add(page->out, moved ? HTML_TABLE_END : "");
    add_rest(page, moved, MOST_ARRAY_ROWS, "arrays");
}

void page_lead(struct page *page)
{
    add_summary(page);
    add_hints(page);
    add_kernels(page);
    page_timeline(page);
    add_arrays(page);
}
