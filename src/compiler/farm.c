/* Recognising a farm: a parallel loop over jobs that stays on the host, around one that
 * can leave. */
#include "compiler/verdict.h"

struct visit {
    struct arena *arena;
    cursors callees;
};

static enum CXChildVisitResult note_callee(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    struct visit *visit = data;
    if (cursor.kind != CXCursor_CallExpr)
        return CXChildVisit_Recurse;
    CXCursor callee = clang_getCursorDefinition(clang_getCursorReferenced(cursor));
    if (callee.kind == CXCursor_FunctionDecl && !cursors_have(visit->callees, callee))
        vec_push(visit->arena, &visit->callees, callee);
    return CXChildVisit_Recurse;
}

/* All the file's functions that a statement may come to. */
static cursors callees_of(struct arena *arena, CXCursor statement)
{
    struct visit visit = { .arena = arena };
    clang_visitChildren(statement, note_callee, &visit);
    vec_each (callee, visit.callees)
        clang_visitChildren(callee, note_callee, &visit);
    return visit.callees;
}

static bool holds(const struct site *jobs, cursors callees, const struct site *inner)
{
    return inner->outer ? inner->outer == jobs : cursors_have(callees, inner->function);
}

/* gcc gives a nested loop one thread, so a race in it does no harm there, and its directive has
 * never been put to the test. Each launch checks what its subscripts leave open. */
static void join(struct verdict *jobs, struct verdict *inner)
{
    struct arena *arena = inner->unit->arena;
    const char *sum = verdict_common_sum(inner);
    if (!sum && nest_moves_evenly(inner->nest)) {
        inner->farm = jobs;
    } else if (inner->loop.site->outer) {
        inner->kernel = NULL;
        inner->nest = NULL;
        inner->spread = NULL;
        deny(arena, &inner->refusal, inner->loop.site->directive->place,
             "is nested in the loop on line %d, and %s", jobs->loop.site->directive->place.line,
             sum ? arena_format(arena, "other jobs may be adding to '%s' too", sum)
                 : "its iterations may share what they write");
    }
}

bool farm_may_hold(const struct site *site)
{
    const struct site *outer = site->outer;
    if (starts_with(site->directive->name, "parallel for"))
        return !outer && !among("simd", site->directive->name);
    return same(site->directive->name, "for") &&
           (!outer || (same(outer->directive->name, "parallel") && !outer->outer));
}

void farms_find(verdicts judged)
{
    vec_each (jobs, judged) {
        const struct site *site = jobs->loop.site;
        if (jobs->kernel || !farm_may_hold(site) || clang_Cursor_isNull(site->statement))
            continue;
        cursors callees = callees_of(jobs->unit->arena, site->statement);
        vec_each (inner, judged)
            if (inner->kernel && inner->nest && !inner->farm &&
                !worksharing_is_in_team(&inner->loop) && holds(site, callees, inner->loop.site))
                join(jobs, inner);
    }
}
