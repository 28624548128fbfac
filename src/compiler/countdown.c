/* Making the serial loops around kernels tell the runtime how many trips they have left. */
#include "compiler/header.h"
#include "compiler/query.h"
#include "compiler/rewrite.h"

enum { LONGEST_BOUND = 1000 }; /* characters; checking one takes time in the square of that */

struct known_function {
    CXCursor function;
    bool launches;
};

struct search {
    struct unit *unit;
    verdicts judged;
    VEC(struct known_function) functions;
};

/* Whether it holds a jump out of itself; a `break` or `continue` only if the flag is set. */
static bool may_jump(struct arena *arena, CXCursor code, bool breaks, bool continues)
{
    if (code.kind == CXCursor_BreakStmt || code.kind == CXCursor_ContinueStmt)
        return code.kind == CXCursor_BreakStmt ? breaks : continues;
    if (code.kind == CXCursor_ReturnStmt || code.kind == CXCursor_GotoStmt ||
        code.kind == CXCursor_IndirectGotoStmt)
        return true;
    cursors parts = clang_isStatement(code.kind) ? cursor_children(arena, code) : (cursors){ 0 };
    breaks &= !cursor_is_loop(code) && code.kind != CXCursor_SwitchStmt;
    vec_each (part, parts)
        if (may_jump(arena, part, breaks, continues && !cursor_is_loop(code)))
            return true;
    return false;
}

static bool launches(struct search *s, CXCursor code);

static bool callee_launches(struct search *s, CXCursor call)
{
    struct arena *arena = s->unit->arena;
    CXCursor function = clang_getCursorDefinition(call_target(arena, call));
    if (clang_Cursor_isNull(function))
        return false;
    vec_each (known, s->functions)
        if (clang_equalCursors(known.function, function))
            return known.launches;
    int index = s->functions.count;
    vec_push(arena, &s->functions, (struct known_function){ function, false });
    bool found = launches(s, function);
    return s->functions.items[index].launches = found;
}

/* Whether it comes to a kernel without passing a test. Counting a loop that seldom does so could
 * slow it down. */
static bool launches(struct search *s, CXCursor code)
{
    vec_each (loop, s->judged)
        if (site_governs(loop->loop.site, code))
            return loop->kernel;
    enum CXBinaryOperatorKind binary = clang_getCursorBinaryOperatorKind(code);
    if (code.kind == CXCursor_IfStmt || code.kind == CXCursor_SwitchStmt ||
        code.kind == CXCursor_ConditionalOperator || binary == CXBinaryOperator_LAnd ||
        binary == CXBinaryOperator_LOr)
        return false;
    if (code.kind == CXCursor_CallExpr && callee_launches(s, code))
        return true;
    cursors parts = cursor_children(s->unit->arena, code);
    vec_each (part, parts) {
        if (launches(s, part))
            return true;
        if (may_jump(s->unit->arena, part, true, true))
            break;
    }
    return false;
}

/* Whether evaluating it once more changes nothing. */
static bool is_repeatable(struct arena *arena, CXCursor expression)
{
    long constant;
    expression = cursor_unwrapped(arena, expression);
    CXType type = cursor_type(expression);
    enum CXBinaryOperatorKind binary = clang_getCursorBinaryOperatorKind(expression);
    if (cursor_integer(arena, expression, &constant))
        return true;
    if (clang_isVolatileQualifiedType(type) || type.kind == CXType_Atomic)
        return false;
    if (expression.kind != CXCursor_DeclRefExpr && expression.kind != CXCursor_MemberRefExpr &&
        expression.kind != CXCursor_ArraySubscriptExpr &&
        clang_getCursorUnaryOperatorKind(expression) != CXUnaryOperator_Deref &&
        (binary < CXBinaryOperator_Mul || binary > CXBinaryOperator_Shr))
        return false;
    cursors operands = cursor_operands(arena, expression);
    vec_each (operand, operands)
        if (!is_repeatable(arena, operand))
            return false;
    return true;
}

static bool is_plain_integer(struct arena *arena, CXCursor expression)
{
    enum CXTypeKind kind = cursor_type(expression).kind;
    return kind >= CXType_Char_U && kind <= CXType_LongLong && is_repeatable(arena, expression);
}

/* OpenMP prescribes the form of the loops that it governs, and of those that it collapses. */
static bool is_serial(const struct unit *unit, CXCursor loop)
{
    size_t start = cursor_extent(loop).start;
    for (const struct site *site = unit->sites; site < unit->sites + unit->directives.count; site++)
        if (directive_has_body(site->directive) && !same(site->directive->name, "parallel") &&
            site->directive->line.start < start && start < cursor_extent(site->statement).end)
            return false;
    return true;
}

/* `i < n` becomes `hm_rt_countdown(LOOP, n - i), i < n`. */
static void count_down(struct search *s, CXCursor loop)
{
    struct unit *unit = s->unit;
    struct arena *arena = unit->arena;
    struct header header;
    long stride = 1;
    if (!is_serial(unit, loop) || !header_read(unit->parse, loop, &header) ||
        !launches(s, header.parts.body) || may_jump(arena, header.parts.body, true, false))
        return;
    const char *bound = source_code(unit->source, cursor_extent(header.bound));
    if (strlen(bound) > LONGEST_BOUND || strchr(bound, '{')) /* a copy would declare a type again */
        return;
    cursors sides = cursor_operands(arena, cursor_unwrapped(arena, header.parts.test));
    if (!is_plain_integer(arena, sides.items[0]) || !is_plain_integer(arena, sides.items[1]) ||
        (!clang_Cursor_isNull(header.stride) && !cursor_integer(arena, header.stride, &stride)) ||
        stride <= 0)
        return;
    bool up = header_counts_up(&header), inclusive = header_is_inclusive(&header);
    size_t test_at = cursor_extent(header.parts.test).start;
    source_insert(
        unit->source, test_at,
        arena_format(arena,
                     "hm_rt_countdown ? hm_rt_countdown(%uU, (long)((unsigned long)(%s) - "
                     "(unsigned long)(%s) + %ld) / %ld) : (void)0, ",
                     (unsigned)(hash_bytes(unit->name, strlen(unit->name)) + test_at),
                     up ? bound : header.name, up ? header.name : bound, stride - !inclusive,
                     stride));
}

static enum CXChildVisitResult visit(CXCursor code, CXCursor parent, CXClientData search)
{
    (void)parent;
    if (code.kind == CXCursor_ForStmt)
        count_down(search, code);
    return clang_isStatement(code.kind) ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

void countdowns_splice(struct unit *unit, verdicts judged)
{
    struct search search = { .unit = unit, .judged = judged };
    if (judged.count == 0 ||
        strings_contain(&unit->flags, "-fopenacc")) /* it may govern any loop */
        return;
    for (int i = 0; i < unit->parse->top_level.count; i++) {
        CXCursor function = unit->parse->top_level.items[i];
        if (function.kind == CXCursor_FunctionDecl &&
            !source_in_system_header(unit->source, cursor_offset(function)) &&
            !parse_error_in(unit->parse, function))
            clang_visitChildren(function, visit, &search);
    }
}
