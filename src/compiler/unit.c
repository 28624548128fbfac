/* Opening a file, and finding the statement under each of its directives. */
#include "compiler/unit.h"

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
    if (!clang_isStatement(cursor.kind) && !clang_isExpression(cursor.kind))
        return CXChildVisit_Continue;
    size_t start = cursor_extent(cursor).start;
    for (int i = 0; i < unit->directives.count; i++)
        if (search->starts[i] == start && clang_Cursor_isNull(search->sites[i].statement)) {
            search->sites[i].statement = cursor;
            search->sites[i].function = search->function;
        }
    return clang_isStatement(cursor.kind) ? CXChildVisit_Recurse : CXChildVisit_Continue;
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
static const struct site *enclosing(const struct site *sites, int index)
{
    for (int i = index - 1; i >= 0; i--)
        if (directive_has_body(sites[i].directive) && !clang_Cursor_isNull(sites[i].statement) &&
            sites[index].directive->line.start < cursor_extent(sites[i].statement).end)
            return &sites[i];
    return NULL;
}

struct unit *unit_open(struct unit *unit)
{
    struct arena *arena = unit->arena;
    if (unit->source)
        return unit;
    unit->source =
        source_scan(arena, unit->name, &unit->text, strings_contain(&unit->flags, "-dD"));
    unit->host = host_describe(unit->source, unit->flags);
    vec_each (line, unit->source->directives) {
        struct directive *directive = directive_parse(unit->source, line);
        vec_push(arena, &unit->directives, directive);
        if (among("target", directive->name) || among("teams", directive->name))
            unit->host.obstacle =
                "the file manages devices itself, with 'omp target' or 'omp teams'";
    }
    struct error error;
    if (!unit->host.obstacle && !(unit->parse = parse_open(unit->source, &unit->host, &error)))
        unit->host.obstacle = arena_format(arena, "%s", error.message);
    unit->sites = find_sites(unit);
    for (int i = 0; i < unit->directives.count; i++)
        unit->sites[i].outer = enclosing(unit->sites, i);
    return unit;
}

void unit_close(struct unit *unit)
{
    if (unit->parse)
        parse_close(unit->parse);
}

bool unit_has_alias(const struct unit *unit, const char *name)
{
    return !unit->symbols || strings_contain(unit->symbols, name);
}

struct definition program_find(const struct program *program, struct unit *unit,
                               CXCursor declaration)
{
    struct definition own = { unit, clang_getCursorDefinition(declaration) };
    if (!clang_Cursor_isNull(own.cursor))
        return own;
    const char *name = cursor_symbol(program->arena, declaration);
    vec_each (other, program->units) {
        if (other == unit ||
            !(other->opaque ? strstr(other->text.data, name) != NULL : unit_has_alias(other, name)))
            continue;
        if (!unit_open(other)->parse && other->symbols)
            return (struct definition){ other, clang_getNullCursor() };
        for (int i = other->parse ? other->parse->top_level.count : 0; i-- > 0;) {
            CXCursor cursor = other->parse->top_level.items[i];
            if (cursor.kind == CXCursor_FunctionDecl && clang_isCursorDefinition(cursor) &&
                clang_getCursorLinkage(cursor) == CXLinkage_External &&
                !(other->opaque && clang_Cursor_isFunctionInlined(cursor)) &&
                same(cursor_symbol(program->arena, cursor), name))
                return (struct definition){ other, cursor };
        }
    }
    return (struct definition){ NULL, own.cursor };
}

bool site_governs(const struct site *site, CXCursor statement)
{
    if (site->statement.kind != statement.kind)
        return false;
    struct extent own = cursor_extent(site->statement), other = cursor_extent(statement);
    return own.start == other.start && own.end == other.end && directive_has_body(site->directive);
}
