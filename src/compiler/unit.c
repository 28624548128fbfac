/* Finding a file's loops, and taking each through lowering and the analyses. */
#include "compiler/unit.h"

#include "compiler/features.h"
#include "compiler/pointers.h"
#include "compiler/sharing.h"

/* The statement that follows each directive, and the function that it is in. */
struct search {
    struct unit *unit;
    size_t *starts;
    struct site *sites;
    CXCursor function;
};

static enum CXChildVisitResult visit_code(CXCursor cursor, CXCursor parent, CXClientData data)
{
    struct search *search = data;
    struct unit *unit = search->unit;
    if (cursor.kind == CXCursor_VarDecl && parent.kind == CXCursor_DeclStmt &&
        clang_Cursor_getStorageClass(cursor) == CX_SC_Static)
        vec_push(unit->arena, &unit->statics, cursor);
    if (!clang_isStatement(cursor.kind))
        return CXChildVisit_Continue;
    size_t start = cursor_extent(cursor).start;
    for (int i = 0; i < unit->directives.count; i++)
        if (search->starts[i] == start && clang_Cursor_isNull(search->sites[i].statement)) {
            search->sites[i].statement = cursor;
            search->sites[i].function = search->function;
        }
    return CXChildVisit_Recurse;
}

static struct site *find_sites(struct unit *unit)
{
    size_t count = (size_t)unit->directives.count;
    struct search search = { .unit = unit,
                             .starts = arena_allocate(unit->arena, count * sizeof(size_t)),
                             .sites = arena_allocate(unit->arena, count * sizeof(struct site)) };
    vec_each (directive, unit->directives) {
        search.starts[directive_at] = source_skip_space(unit->source, directive->line.end);
        search.sites[directive_at] = (struct site){ .directive = directive,
                                                    .function = clang_getNullCursor(),
                                                    .statement = clang_getNullCursor() };
    }
    if (!unit->parse)
        return search.sites;
    vec_each (cursor, unit->parse->top_level) {
        if (source_in_system_header(unit->source, cursor_offset(cursor)))
            continue;
        if (cursor.kind == CXCursor_VarDecl && !clang_Cursor_hasVarDeclExternalStorage(cursor))
            vec_push(unit->arena, &unit->statics, cursor);
        search.function = cursor;
        if (cursor.kind == CXCursor_FunctionDecl)
            clang_visitChildren(cursor, visit_code, &search);
    }
    return search.sites;
}

/* The innermost directive whose statement holds the one at `index`, or NULL. */
static const struct directive *enclosing(const struct site *sites, int index)
{
    for (int i = index - 1; i >= 0; i--)
        if (directive_has_body(sites[i].directive) && !clang_Cursor_isNull(sites[i].statement) &&
            sites[index].directive->line.start < cursor_extent(sites[i].statement).end)
            return sites[i].directive;
    return NULL;
}

static void translate(struct unit *unit, struct verdict *loop)
{
    struct refusal *refusal = &loop->refusal;
    struct kernel *kernel = lower_loop(unit->parse, unit->directives, &loop->site, refusal);
    if (!kernel || !sharing_prepare(kernel, refusal) || !pointers_analyse(kernel, refusal) ||
        !sharing_check(kernel, refusal) || !reductions_check(kernel, refusal))
        return;
    struct nest *nest = nest_build(kernel, refusal);
    if (!nest || !nest_check_races(nest, refusal))
        return;
    loop->kernel = kernel;
    loop->nest = nest;
    loop->spread = spread_choose(kernel, nest);
    features_complete(kernel, nest, loop->spread, unit->host.vectorises);
}

static void judge(struct unit *unit, struct verdict *loop, const struct directive *outer)
{
    struct arena *arena = unit->arena;
    const struct directive *directive = loop->site.directive;
    struct refusal *refusal = &loop->refusal;
    if (unit->host.obstacle)
        deny(arena, refusal, directive->place, "%s", unit->host.obstacle);
    else if (starts_with(directive->name, "for"))
        deny(arena, refusal, directive->place,
             "belongs to a parallel region; only a combined 'parallel for' can leave the host");
    else if (!same(directive->name, "parallel for") && !same(directive->name, "parallel for simd"))
        deny(arena, refusal, directive->place, "'omp %s' is not translated", directive->name);
    else if (outer)
        deny(arena, refusal, directive->place, "is nested in the 'omp %s' on line %d", outer->name,
             outer->place.line);
    else
        translate(unit, loop);
}

static const char *loop_name(const struct unit *unit, struct place place)
{
    const char *name = arena_format(unit->arena, "%s:%d", base_name(place.file), place.line);
    int earlier = 0; /* a macro can put several on one line */
    vec_each (loop, unit->loops)
        earlier += starts_with(loop->name, name) && strchr("#", loop->name[strlen(name)]);
    return earlier ? arena_format(unit->arena, "%s#%d", name, earlier + 1) : name;
}

struct unit *unit_analyse(struct source *source, strings flags)
{
    struct arena *arena = source->arena;
    struct unit *unit = NEW(arena, struct unit, .arena = arena, .source = source,
                            .host = host_describe(source, flags));
    vec_each (line, source->directives) {
        struct directive *directive = directive_parse(source, line);
        vec_push(arena, &unit->directives, directive);
        if (among("target", directive->name) || among("teams", directive->name))
            unit->host.obstacle =
                "the file manages devices itself, with 'omp target' or 'omp teams'";
    }
    struct error error;
    if (!unit->host.obstacle && !(unit->parse = parse_open(source, &unit->host, &error)))
        unit->host.obstacle = arena_format(arena, "%s", error.message);

    struct site *sites = find_sites(unit);
    vec_each (directive, unit->directives) {
        if (!directive_shares_loop(directive))
            continue;
        struct site site = sites[directive_at];
        struct verdict *loop =
            NEW(arena, struct verdict, .site = site, .name = loop_name(unit, directive->place),
                .function =
                    clang_Cursor_isNull(site.function) ? NULL : cursor_name(arena, site.function));
        judge(unit, loop, enclosing(sites, directive_at));
        vec_push(arena, &unit->loops, loop);
    }
    return unit;
}

void unit_close(struct unit *unit)
{
    if (unit->parse)
        parse_close(unit->parse);
}
