/* Looking through a region, or a whole program, for what would see a loop's private values. */
#include "compiler/usage.h"

#include "base/parcel.h"
#include "compiler/first_use.h"

/* What code outside worksharing loops does with the variable, and whether any of those reads it
 * before setting it. */
struct survey {
    struct query query;
    bool reads, sets, takes_address;
    cursors entered; /* functions */
};

static bool is_worksharing(const struct unit *unit, CXCursor code)
{
    vec_each (directive, unit->directives)
        if (directive_shares_loop(directive) && site_governs(&unit->sites[directive_at], code))
            return true;
    return false;
}

static void survey_code(struct survey *s, CXCursor code);

static void survey_function(struct survey *s, struct definition function)
{
    if (clang_Cursor_isNull(function.cursor))
        return;
    vec_each (entered, s->entered)
        if (clang_equalCursors(entered, function.cursor))
            return;
    vec_push(function.unit->arena, &s->entered, function.cursor);
    struct unit *caller = s->query.unit;
    s->query.unit = function.unit;
    survey_code(s, function.cursor);
    s->query.unit = caller;
}

static void survey_code(struct survey *s, CXCursor code)
{
    struct query *q = &s->query;
    struct arena *arena = q->unit->arena;
    if (!query_may_concern(q, code) || code.kind == CXCursor_UnaryExpr)
        return;
    if (code.kind == CXCursor_ForStmt && is_worksharing(q->unit, code)) {
        s->reads |= first_use(q, code) == USE_READ;
        return;
    }
    cursors parts = cursor_children(arena, code);
    bool sets = code.kind == CXCursor_BinaryOperator &&
                clang_getCursorBinaryOperatorKind(code) == CXBinaryOperator_Assign &&
                query_names_part(q, parts.items[0]);
    s->sets |= sets;
    if (code.kind == CXCursor_UnaryOperator &&
        clang_getCursorUnaryOperatorKind(code) == CXUnaryOperator_AddrOf)
        s->takes_address |= query_names_part(q, parts.items[0]);
    s->reads |= code.kind == CXCursor_DeclRefExpr &&
                (query_names_part(q, code) || query_points_into(q, code));
    for (int i = sets; i < parts.count; i++)
        survey_code(s, parts.items[i]);
    CXCursor callee = code.kind == CXCursor_CallExpr && q->global ? call_target(arena, code)
                                                                  : clang_getNullCursor();
    if (!clang_Cursor_isNull(callee))
        survey_function(s, program_find(q->program, q->unit, callee));
}

static bool find_assignment(const struct query *q, CXCursor code)
{
    if (!query_may_concern(q, code))
        return false;
    cursors parts = cursor_children(q->unit->arena, code);
    enum CXUnaryOperatorKind unary = clang_getCursorUnaryOperatorKind(code);
    bool assigns = code.kind == CXCursor_CompoundAssignOperator ||
                   (code.kind == CXCursor_BinaryOperator &&
                    clang_getCursorBinaryOperatorKind(code) == CXBinaryOperator_Assign) ||
                   (unary >= CXUnaryOperator_PostInc && unary <= CXUnaryOperator_PreDec);
    if (assigns && query_names_part(q, parts.items[0]))
        return true;
    vec_each (part, parts)
        if (find_assignment(q, part))
            return true;
    return false;
}

bool usage_assigns(struct unit *unit, CXCursor code, CXCursor variable)
{
    struct query query = query_begin(NULL, unit, variable);
    return find_assignment(&query, code);
}

/* From the end of `loop` to the end of `code`, which holds it. */
static enum use use_after(struct query *q, CXCursor code, const struct site *loop)
{
    if (site_governs(loop, code))
        return USE_NONE;
    size_t at = cursor_extent(loop->statement).start;
    cursors parts = cursor_children(q->unit->arena, code);
    int holder = parts.count - 1;
    while (holder >= 0 && cursor_extent(parts.items[holder]).start > at)
        holder--;
    enum use use = holder < 0 ? USE_READ : use_after(q, parts.items[holder], loop);
    if (use != USE_NONE)
        return use;
    if (code.kind == CXCursor_CompoundStmt)
        return first_use_in(q, parts, holder + 1);
    vec_each (part, parts)
        if (cursor_is_loop(code) && first_use(q, part) == USE_READ)
            return USE_READ;
    return USE_NONE;
}

static bool is_aggregate(CXCursor variable)
{
    enum CXTypeKind kind = cursor_type(variable).kind;
    return cursor_is_array(variable) || kind == CXType_Record;
}

static bool starts_set(CXCursor variable)
{
    CXCursor definition = clang_getCursorDefinition(variable);
    return variable.kind == CXCursor_ParmDecl ||
           (!clang_Cursor_isNull(definition) &&
            !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(definition)));
}

enum role usage_in_region(struct program *program, struct unit *unit, const struct site *loop,
                          CXCursor variable)
{
    CXCursor scope = loop->outer ? loop->outer->statement : loop->function;
    struct survey s = { .query = query_begin(program, unit, variable) };
    const char *name = s.query.name;
    const struct directive *region = loop->outer ? loop->outer->directive : NULL;
    bool inside = !region || cursor_offset(variable) > region->line.start;
    bool reduced = !inside && directive_lists(region, "reduction", name);
    bool given = inside ? starts_set(variable) : !directive_lists(region, "private", name);
    s.query.around = loop->outer;
    s.query.hopeful = true;
    survey_code(&s, scope);
    if (!given && !s.reads && !s.sets)
        return s.query.unsure ? ROLE_UNSURE : ROLE_SCRATCH;

    struct query exact = query_begin(program, unit, variable);
    exact.around = loop->outer;
    bool followed = !is_aggregate(variable) && !s.takes_address && !reduced &&
                    !strstr(source_code(unit->source, cursor_extent(scope)), "goto");
    if (followed && first_use(&exact, loop->statement) != USE_READ &&
        use_after(&exact, scope, loop) != USE_READ)
        return ROLE_SCRATCH;
    return find_assignment(&exact, loop->statement) ? ROLE_CARRIED : ROLE_INPUT;
}

struct known_variable {
    CXCursor variable;
    bool scratch;
};

struct calls {
    cursors called, escaped;              /* definitions */
    VEC(struct definition) entries;       /* functions that something unseen may call */
    VEC(struct known_variable) variables; /* that have been asked about */
    bool opaque;                          /* some file cannot be read */
};

static void find_calls(struct program *program, struct unit *unit, CXCursor code)
{
    cursors parts = cursor_children(program->arena, code);
    CXCursor callee =
        code.kind == CXCursor_CallExpr ? call_target(program->arena, code) : clang_getNullCursor();
    bool calls = !clang_Cursor_isNull(callee);
    if (code.kind == CXCursor_DeclRefExpr)
        callee = clang_getCursorReferenced(code);
    if (callee.kind == CXCursor_FunctionDecl) {
        cursors *list = calls ? &program->calls->called : &program->calls->escaped;
        CXCursor definition = program_find(program, unit, callee).cursor;
        if (!cursors_have(*list, definition))
            vec_push(program->arena, list, definition);
    }
    for (int i = calls; i < parts.count; i++)
        find_calls(program, unit, parts.items[i]);
}

static void find_entries(struct program *program)
{
    struct calls *calls = program->calls = NEW(program->arena, struct calls);
    VEC(struct definition) all = { 0 };
    vec_each (unit, program->units) {
        calls->opaque |= !unit_open(unit)->parse;
        for (int i = 0; unit->parse && i < unit->parse->top_level.count; i++) {
            CXCursor cursor = unit->parse->top_level.items[i];
            size_t offset = cursor_offset(cursor);
            if (offset >= unit->source->length || source_in_system_header(unit->source, offset))
                continue;
            find_calls(program, unit, cursor);
            if (cursor.kind == CXCursor_FunctionDecl && clang_isCursorDefinition(cursor))
                vec_push(program->arena, &all, (struct definition){ unit, cursor });
        }
    }
    vec_each (function, all)
        if (!cursors_have(calls->called, function.cursor) ||
            cursors_have(calls->escaped, function.cursor) ||
            (program->library && clang_getCursorLinkage(function.cursor) == CXLinkage_External))
            vec_push(program->arena, &calls->entries, function);
}

static bool is_scratch(struct program *program, struct unit *unit, CXCursor variable, bool hopeful)
{
    struct survey s = { .query = query_begin(program, unit, variable) };
    s.query.global = true;
    s.query.hopeful = hopeful;
    vec_each (entry, program->calls->entries)
        survey_function(&s, entry);
    return !s.reads && !(hopeful && (s.sets || starts_set(variable)));
}

static bool may_be_used_unseen(const struct program *program, CXCursor variable)
{
    if (clang_getCursorLinkage(variable) != CXLinkage_External)
        return false;
    const char *symbol = cursor_symbol(program->arena, variable);
    vec_each (path, program->others)
        if (file_mentions(path, symbol, strlen(symbol) + 1))
            return true;
    return program->library || program->calls->opaque;
}

bool usage_is_scratch(struct program *program, struct unit *unit, CXCursor variable)
{
    if (!program->calls)
        find_entries(program);
    vec_each (known, program->calls->variables)
        if (cursor_same_entity(known.variable, variable))
            return known.scratch;
    bool scratch = !may_be_used_unseen(program, variable) &&
                   (is_scratch(program, unit, variable, true) ||
                    (!is_aggregate(variable) && is_scratch(program, unit, variable, false)));
    vec_push(program->arena, &program->calls->variables,
             (struct known_variable){ variable, scratch });
    return scratch;
}

bool usage_is_left_to(struct program *program, struct unit *home, const struct site *loop,
                      CXCursor variable)
{
    if (!program->calls)
        find_entries(program);
    struct query query = query_begin(program, home, variable);
    query.global = query.hopeful = true;
    struct query own = query;
    own.around = loop;
    own.doubts_arms = true; /* as they may be dormant, and so hidden from the proof */
    bool left =
        !may_be_used_unseen(program, variable) && first_use(&own, loop->statement) == USE_SET;
    query.apart = loop;
    query.every_read = true;
    vec_each (entry, program->calls->entries) {
        query.unit = entry.unit;
        query.aliases = (cursors){ 0 };
        left = left && first_use(&query, entry.cursor) != USE_READ;
    }
    return left;
}
