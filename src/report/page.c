/* A page as a whole, and its sections that solve the profile again. */
#include "report/page.h"

#include <math.h>

/* Beyond this, GLPK takes longer than all the rest of a report. */
enum { MOST_MIP_LAUNCHES = 300 };

static void add_solvers(const struct page *page)
{
    struct arena *arena = page->arena;
    double worst = 0, best = page->comparison.best;
    vec_each (contender, page->comparison.all)
        worst = contender.solution.devices ? MAX(worst, contender.solution.cost) : worst;
    text_add(page->out, "<h2 id=\"solvers\">Solvers</h2>\n");
    html_table(page->out, "Solver|>Time|>Over the best||Launches");
    vec_each (contender, page->comparison.all) {
        const struct solution *solution = &contender.solution;
        text_format(page->out, "<tr><td><code>%s</code></td>", html_name(arena, contender.solver));
        if (!solution->devices) {
            text_format(page->out, "<td colspan=\"4\">%s</td></tr>\n",
                        html_text(arena, contender.error.message));
            continue;
        }
        text_format(page->out,
                    "<td class=\"n\">%s</td><td class=\"n\">%s</td><td style=\"width:25%%\"><span "
                    "class=\"meter %s\" "
                    "style=\"width:%.1f%%\"></span></td><td>%s</td></tr>\n",
                    html_seconds(arena, solution->cost),
                    solution_is_optimal(solution)
                        ? "optimal"
                        : arena_format(arena, "%.2f&times;",
                                       solution->cost == best ? 1 : solution->cost / best),
                    solution->cost == best ? "c2" : "cx",
                    worst > 0 ? 100 * solution->cost / worst : 0,
                    html_text(arena, mapping_summary(arena, page->profile, solution->devices)));
    }
    text_add(page->out, HTML_TABLE_END
             "<p class=\"soft\"><code>online</code> is automatic mode's policy, replayed.</p>\n");
}

static bool add_sweep(const struct page *page, struct error *error)
{
    struct arena *arena = page->arena;
    struct sweep_point points[SWEEP_POINTS];
    struct chart_series best = { .name = "best mapping" },
                        single = { .name = "best single device" };
    struct chart chart = { .x_title = "cost of copies, over the profile's" };
    const struct solution *exact =
        &page->comparison.all.items[page->comparison.all.count - 1].solution;
    if (!copies_sweep(arena, page->profile, PLAIN_TIME, "exact", page->report->options,
                      exact->devices ? exact : NULL, points, error))
        return false;
    for (const struct sweep_point *point = points; point < points + SWEEP_POINTS; point++) {
        vec_push(arena, &best.dots, (struct point){ point->scale, point->solution.cost });
        vec_push(arena, &single.dots, (struct point){ point->scale, point->single });
    }
    best.line = best.dots;
    single.line = single.dots;
    vec_push(arena, &chart.series, best);
    vec_push(arena, &chart.series, single);
    vec_push(arena, &chart.marks, 1);
    text_format(
        page->out,
        "<h2 id=\"sweep\">If copies cost more or less</h2>\n<p>At a tenth of their cost, the best "
        "mapping has %s. At five times, it has %s.</p>\n",
        html_text(arena, mapping_summary(arena, page->profile, points[0].solution.devices)),
        html_text(arena, mapping_summary(arena, page->profile,
                                         points[SWEEP_POINTS - 1].solution.devices)));
    chart_draw(page->out, &chart);
    return true;
}

static void add_energy_row(const struct page *page, const struct problem *energy,
                           const char *safe_label, mapping devices)
{
    double seconds = mapping_cost(page->report->problem, devices),
           joules = mapping_cost(energy, devices);
    text_format(page->out,
                "<tr><td>%s</td><td class=\"n\">%s</td><td class=\"n\">%.*g&nbsp;J</td>"
                "<td class=\"n\">%.0f&nbsp;W</td></tr>\n",
                safe_label, html_seconds(page->arena, seconds),
                joules < 999 ? 3 : (int)log10(joules) + 2, joules,
                seconds > 0 ? joules / seconds : 0);
}

static void add_energy(const struct page *page)
{
    struct arena *arena = page->arena;
    struct terms terms = PLAIN_TIME;
    struct solution frugal;
    struct error error;
    terms.goal.objective = OBJECTIVE_ENERGY;
    const struct problem *energy = problem_new(arena, page->profile, terms, &error);
    text_add(page->out, "<h2 id=\"energy\">Energy</h2>\n");
    if (!energy) {
        text_format(page->out, "<p class=\"soft\">Not known: %s.</p>\n",
                    html_text(arena, error.message));
        return;
    }
    html_table(page->out, "Mapping|>Time|>Energy|>Mean power");
    add_energy_row(page, energy, "The one above", page->report->shown.devices);
    if (page->accounts.has_choice &&
        solve(arena, energy, "exact", page->report->options, &frugal, &error))
        add_energy_row(page, energy, "For least energy", frugal.devices);
    vec_each (contender, page->comparison.all)
        if (contender_at < device_count(page->profile) && contender.solution.devices)
            add_energy_row(page, energy,
                           arena_format(arena, "On %s alone", device_html(page, contender_at)),
                           contender.solution.devices);
    text_add(page->out, HTML_TABLE_END
             "<p class=\"soft\">Modelled from the profile's watts, with idle devices counted. "
             "<code>hetmap run --energy</code> meters a run.</p>\n");
}

bool report_page(struct report *report, struct text *out, struct error *error)
{
    struct page page = { .report = report,
                         .profile = report->problem->profile,
                         .arena = report->arena,
                         .out = out,
                         .accounts = accounts_take(report) };
    bool has_choice = page.accounts.has_choice;
    struct contender shown = { .solver = report->solver, .solution = report->shown };
    if (has_choice && !solvers_compare(page.arena, report->problem, report->options,
                                       page.profile->launch_count <= MOST_MIP_LAUNCHES, &shown,
                                       &page.comparison, error))
        return false;
    html_begin(out, report->title);
    page_lead(&page);
    if (has_choice)
        add_solvers(&page);
    if (has_choice && !add_sweep(&page, error))
        return false;
    page_curves(&page);
    add_energy(&page);
    text_add(out, "</body></html>\n");
    return true;
}
