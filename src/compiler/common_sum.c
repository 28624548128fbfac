/* Finding the reduction variables that threads which run one loop at once would share. */
#include "compiler/verdict.h"

struct mention {
    struct arena *arena;
    const char *name;
    size_t before; /* the loop's own variables may have the same name */
    CXCursor declaration;
};

static enum CXChildVisitResult find_mention(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    struct mention *m = data;
    CXCursor declaration = clang_getCursorReferenced(cursor);
    if (cursor.kind != CXCursor_DeclRefExpr || cursor_offset(declaration) > m->before ||
        !same(cursor_name(m->arena, declaration), m->name))
        return CXChildVisit_Recurse;
    m->declaration = declaration;
    return CXChildVisit_Break;
}

/* Whether each thread that comes to the loop has a variable of this name to itself. */
static bool is_callers_own(const struct verdict *loop, const char *name)
{
    static const char *const clauses[] = { "private", "firstprivate", "lastprivate", "reduction" };
    const struct site *site = loop->loop.site;
    struct mention m = { loop->unit->arena, name, site->directive->line.start,
                         clang_getNullCursor() };
    clang_visitChildren(site->statement, find_mention, &m);
    if (clang_Cursor_isNull(m.declaration))
        return false;
    bool automatic = clang_Cursor_hasVarDeclGlobalStorage(m.declaration) != 1;
    const struct site *around = worksharing_is_in_team(&loop->loop) ? NULL : site->outer;
    for (const struct site *outer = around; outer; outer = outer->outer) {
        if (automatic && cursor_offset(m.declaration) > outer->directive->line.start)
            return true;
        for (size_t i = 0; i < COUNT_OF(clauses); i++)
            if (directive_lists(outer->directive, clauses[i], name))
                return true;
    }
    return automatic && !around;
}

const char *verdict_common_sum(const struct verdict *loop)
{
    vec_each (entry, loop->kernel->privates)
        if (entry->reduction && !entry->carried && !is_callers_own(loop, entry->host))
            return entry->host;
    vec_each (root, loop->kernel->roots)
        if ((root->flags & HM_RT_FOLDED) && !(root->flags & HM_RT_PARTIAL))
            return root->name;
    return NULL;
}
