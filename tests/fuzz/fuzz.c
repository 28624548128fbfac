/* libFuzzer's way into each reader that the project has written, and into what then uses a file
 * that it accepts. FUZZ names the reader; tools/fuzz builds and runs this. */
#include "base/file.h"
#include "cli/timings.h"
#include "compiler/directive.h"
#include "plan/plan.h"
#include "plan/split.h"
#include "report/report.h"
#include "sim/farm.h"

#include <math.h>
#include <stdlib.h>

static void try_pragmas(struct arena *arena, const char *path)
{
    struct text text = { .arena = arena }, edited = { .arena = arena };
    struct error error;
    long number;
    file_read(path, &text, &error);
    struct source *source = source_scan(arena, "fuzz.c", &text, text.length % 2);
    vec_each (line, source->directives) {
        const struct directive *directive = directive_parse(source, line);
        source_skip_space(source, line.end);
        directive_lists(directive, "reduction", "x");
        directive_has_body(directive);
        source_insert(source, line.start, source_marker(source, line.start));
        vec_each (clause, directive->clauses) {
            clause_number(clause.argument, &number);
            source_code(source, clause.extent);
        }
    }
    source_write_edited(source, &edited);
}

static void try_profile(struct arena *arena, const char *path)
{
    struct error error;
    struct profile *profile = profile_read(path, &error);
    struct text page = { .arena = arena };
    struct report report = { .arena = arena, .title = "fuzz", .solver = "exact" };
    if (profile && (report.problem = problem_new(arena, profile, PLAIN_TIME, &error)) &&
        solve(arena, report.problem, "exact", report.options, &report.shown, &error) &&
        report_page(&report, &page, &error))
        plan_from_mapping(arena, profile, report.shown.devices);
    profile_free(profile);
}

static void try_plan(struct arena *arena, const char *path)
{
    struct error error;
    const struct plan *plan = plan_read(arena, path, &error);
    for (int i = 0; plan && i < plan->routes.count; i++)
        route_leg(&plan->routes.items[i], i, 100);
}

static void try_timings(struct arena *arena, const char *path)
{
    struct error error;
    struct curve curve;
    timing_set set = { 0 };
    if (timings_read(arena, path, &set, &error))
        vec_each (series, set)
            curve_fit(series.timings.items, series.timings.count, CURVE_DEFAULTS, &curve, &error);
}

static void try_farm(struct arena *arena, const char *path)
{
    (void)arena;
    struct error error;
    struct farm_model model;
    struct forecast best[2];
    struct search search = {
        .fixed.jobs = 1, .most_gp = 2, .most_sp = 2, .most_together = 4, .wanted = 2
    };
    if (farm_read(path, &model, &error) &&
        (farm_search(&model, &search, best) == 0 || !isfinite(best->speedup + best->gp_busy)))
        abort();
}

static void try_split(struct arena *arena, const char *path)
{
    (void)arena;
    struct error error;
    struct map_model model;
    struct split best;
    if (map_model_read(path, &model, &error) &&
        model.cpu.cores * model.gpu.blocks * model.gpu.warps < 20000)
        split_choose(&model, OBJECTIVE_EDP, INFINITY, SPLIT_ANY, &best);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    static const struct {
        const char *name;
        void (*try)(struct arena *, const char *);
    } readers[] = {
        { "pragmas", try_pragmas }, { "profile", try_profile }, { "plan", try_plan },
        { "timings", try_timings }, { "farm", try_farm },       { "split", try_split }
    };
    struct arena arena = { 0 };
    struct error error;
    const char *path = scratch_file(&arena), *chosen = getenv("FUZZ");
    file_write(path, data, bytes, &error);
    for (size_t i = 0; chosen && i < COUNT_OF(readers); i++)
        if (same(readers[i].name, chosen))
            readers[i].try(&arena, path);
    scratch_close(path);
    arena_free(&arena);
    return 0;
}
