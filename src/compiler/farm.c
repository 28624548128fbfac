/* Recognising a farm: a parallel loop over jobs that stays on the host, around one that can leave.
 */
#include "compiler/verdict.h"

#include "compiler/spread.h"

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
    bool is_new = callee.kind == CXCursor_FunctionDecl;
    vec_each (known, visit->callees)
        is_new &= !clang_equalCursors(known, callee);
    if (is_new)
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
    vec_each (callee, callees)
        if (!inner->outer && clang_equalCursors(callee, inner->function))
            return true;
    return inner->outer == jobs;
}

/* gcc gives a nested loop one thread, so a race in it does no harm there, and its directive has
 * never been put to the test. */
static const struct access *find_race(const struct verdict *loop)
{
    struct nest *nest = loop->nest;
    loops lanes = { nest->loops.items, 1 };
    vec_each (root, loop->kernel->roots) {
        accesses all = { 0 };
        struct spread alone = { 0 };
        const struct access *write = NULL;
        vec_each (access, nest->accesses)
            if (access.root == root) {
                vec_push(nest->arena, &all, access);
                write = access.writes ? &nest->accesses.items[access_at] : write;
            }
        if (write && !root->was_value && !lanes_independent(nest, &alone, lanes, all))
            return write;
    }
    return NULL;
}

static void join(struct verdict *jobs, struct verdict *inner)
{
    const struct access *race = find_race(inner);
    if (!race) {
        inner->farm = jobs;
    } else if (inner->loop.site->outer) {
        inner->kernel = NULL;
        inner->nest = NULL;
        inner->spread = NULL;
        deny(inner->unit->arena, &inner->refusal, race->place,
             "runs on one thread within the loop on line %d, and its iterations may share parts of "
             "'%s'",
             jobs->loop.site->directive->place.line, race->root->name);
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
