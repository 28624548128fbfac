/* Giving each large, zeroed static object pages of its own, so that they can be protected. */
#include "compiler/rewrite.h"

enum { PAGE_BYTES = 4096 };

static bool is_movable(const struct unit *unit, CXCursor declaration)
{
    CXType type = cursor_type(declaration);
    CXCursor definition = clang_getCursorDefinition(declaration);
    if (clang_Type_getSizeOf(type) < LARGE_BYTES || clang_isInvalidDeclaration(declaration) ||
        clang_isConstQualifiedType(type) || clang_isVolatileQualifiedType(type) ||
        clang_Cursor_hasAttrs(declaration) || clang_getCursorTLSKind(declaration) != CXTLS_None)
        return false;
    if (!clang_Cursor_isNull(definition) &&
        !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(definition)))
        return false;
    if (unit->host.common && clang_getCursorLinkage(declaration) == CXLinkage_External)
        return false;
    const char *name = cursor_name(unit->arena, declaration);
    vec_each (directive, unit->directives)
        if (directive_lists(directive, "threadprivate", name))
            return false;
    const struct source *source = unit->source;
    char next = source->plain[source_skip_space(source, cursor_extent(declaration).end)];
    return (next == ',' || next == ';') && !strings_contain(&source->weak_names, name);
}

static bool is_repeated(const struct unit *unit, int index)
{
    for (int i = 0; i < index; i++)
        if (cursor_same_entity(unit->statics.items[i], unit->statics.items[index]))
            return true;
    return false;
}

/* `double a[N];` becomes `double a[N] PLACED, *spacer PLACED; DESCRIPTOR;`. */
static void align(struct unit *unit, CXCursor declaration)
{
    struct arena *arena = unit->arena;
    const char *name = cursor_name(arena, declaration);
    const char *placed =
        arena_format(arena, "__attribute__((aligned(%d), section(\"%s\"), no_reorder, used))",
                     PAGE_BYTES, unit->host.static_section);
    bool exported = clang_getCursorLinkage(declaration) == CXLinkage_External;
    size_t end = cursor_extent(declaration).end;
    source_insert(unit->source, end,
                  arena_format(arena, " %s, *hm_rt_after_%s %s%s", placed, name, placed,
                               exported ? " __attribute__((visibility(\"hidden\")))" : ""));
    source_insert(
        unit->source, source_find(unit->source, end, ";") + 1,
        arena_format(arena,
                     " static struct hm_rt_static hm_rt_static_%s __attribute__((used, retain, "
                     "aligned(8), section(\"hetmap_statics\"))) = "
                     "{ &%s, sizeof %s, &hm_rt_after_%s };",
                     name, name, name, name));
}

bool statics_align(struct unit *unit)
{
    bool any = false;
    vec_each (declaration, unit->statics)
        if (unit->host.static_section && is_movable(unit, declaration) &&
            !is_repeated(unit, declaration_at)) {
            align(unit, declaration);
            any = true;
        }
    return any;
}
