/* Taking a loop through lowering and the analyses. */
#include "compiler/verdict.h"

#include "compiler/features.h"
#include "compiler/pointers.h"
#include "compiler/sharing.h"

/* The link sees each loop alone, and so could not tell whether this one may be a farm's. */
static struct kernel *lower_nested(struct verdict *verdict)
{
    struct unit *unit = verdict->unit;
    const struct site *site = verdict->loop.site;
    struct program *alone =
        NEW(unit->arena, struct program, .arena = unit->arena, .units = { &verdict->unit, 1 });
    struct kernel *kernel = lower_loop(alone, unit, &verdict->loop, &verdict->refusal);
    if (!verdict->loop.waits && !verdict->refusal.for_want_of_a_file)
        return kernel;
    verdict->loop.waits = false;
    verdict->refusal = (struct refusal){ 0 };
    deny(unit->arena, &verdict->refusal, site->directive->place,
         "is nested in the loop on line %d, and needs another file or a threadprivate variable",
         site->outer->directive->place.line);
    return NULL;
}

void verdict_lower(struct program *program, struct verdict *verdict)
{
    const struct unit *unit = verdict->unit;
    const struct site *outer = verdict->loop.site->outer;
    const struct directive *directive = verdict->loop.site->directive;
    struct refusal *refusal = &verdict->refusal;
    bool in_team = worksharing_is_in_team(&verdict->loop);
    const char *rest = directive->name + strlen(in_team ? "for" : "parallel for");
    if (unit->host.obstacle)
        deny(unit->arena, refusal, directive->place, "%s", unit->host.obstacle);
    else if ((!in_team && !starts_with(directive->name, "parallel for")) ||
             (*rest && !same(rest, " simd")))
        deny(unit->arena, refusal, directive->place, "'omp %s' is not translated", directive->name);
    else if (outer && !(in_team ? same(outer->directive->name, "parallel") : farm_may_hold(outer)))
        deny(unit->arena, refusal, directive->place, "is nested in the 'omp %s' on line %d",
             outer->directive->name, outer->directive->place.line);
    else if (outer && !in_team)
        verdict->kernel = lower_nested(verdict);
    else
        verdict->kernel = lower_loop(program, verdict->unit, &verdict->loop, refusal);
    if (verdict->kernel && !sharing_prepare(verdict->kernel, refusal))
        verdict->kernel = NULL;
}

void verdict_reach(struct program *program, struct verdict *verdict)
{
    verdict_lower(program, verdict);
    struct refusal *refusal = &verdict->refusal;
    struct kernel *kernel = verdict->kernel;
    if (!kernel || verdict->loop.waits)
        return;
    verdict->kernel = NULL;
    if (!pointers_analyse(kernel, refusal) || !sharing_check(kernel, refusal) ||
        !reductions_check(kernel, refusal) || !partials_settle(kernel, refusal))
        return;
    calls_inline(kernel);
    if (!arrays_fold(kernel, refusal))
        return;
    struct nest *nest = nest_build(kernel, refusal);
    if (!nest || !nest_check_races(nest, refusal))
        return;
    verdict->kernel = kernel;
    verdict->nest = nest;
    verdict->spread = spread_choose(kernel, nest);
    features_complete(kernel, nest, verdict->spread, verdict->unit->host.vectorises);
}

static const char *loop_name(struct arena *arena, verdicts earlier, struct place place)
{
    const char *name = arena_format(arena, "%s:%d", base_name(place.file), place.line);
    int alike = 0; /* a macro can put several on one line */
    vec_each (verdict, earlier)
        alike += starts_with(verdict->name, name) && strchr("#", verdict->name[strlen(name)]);
    return alike ? arena_format(arena, "%s#%d", name, alike + 1) : name;
}

verdicts verdicts_list(struct unit *unit)
{
    struct arena *arena = unit_open(unit)->arena;
    verdicts all = { 0 };
    vec_each (directive, unit->directives) {
        const struct site *site = &unit->sites[directive_at];
        bool placed = !clang_Cursor_isNull(site->function);
        if (directive_shares_loop(directive))
            vec_push(arena, &all,
                     NEW(arena, struct verdict, .unit = unit, .loop.site = site,
                         .name = loop_name(arena, all, directive->place),
                         .function = placed ? cursor_name(arena, site->function) : NULL));
    }
    return all;
}
