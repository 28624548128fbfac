/* Definite assignment of one variable, over any C. What is not understood counts as a read. */
#include "compiler/first_use.h"

enum { MOST_CALL_DEPTH = 8 };

static enum use perhaps(enum use use)
{
    return use == USE_READ ? USE_READ : USE_NONE;
}

/* Of parts that all run, in any order. */
static enum use together(enum use a, enum use b)
{
    if (a == USE_READ || b == USE_NONE)
        return a;
    return b;
}

static enum use use_in_function(struct query *q, struct definition function)
{
    struct unit *caller = q->unit;
    q->unit = function.unit;
    enum use use = first_use(q, function.cursor);
    q->unit = caller;
    return use;
}

/* Of a callee that is given no pointer into the variable. */
static enum use use_by_name(struct query *q, struct definition callee)
{
    /* Any function whose address is taken has been looked at. */
    if (!q->global || clang_Cursor_isNull(callee.cursor))
        return USE_NONE;
    vec_each (known, q->callees)
        if (clang_equalCursors(known.function, callee.cursor))
            return q->every_read && known.use == USE_SET ? USE_READ : known.use;
    int index = q->callees.count;
    vec_push(q->unit->arena, &q->callees, (struct known_use){ callee.cursor, USE_NONE });
    enum use use = use_in_function(q, callee);
    return q->callees.items[index].use = use;
}

static enum use use_by_unseen(struct query *q, CXCursor function, int argument)
{
    if (clang_Cursor_isNull(function))
        return USE_READ;
    const char *name = cursor_name(q->unit->arena, function);
    bool builtin = starts_with(name, "__builtin_");
    name += builtin ? strlen("__builtin_") : 0;
    if (!builtin && !source_in_system_header(q->unit->source, cursor_offset(function))) {
        q->unsure |= !q->program->whole;
        return q->program->whole ? USE_READ : USE_SET;
    }
    bool fills =
        among(name, argument == 0 ? "memset memcpy" : "sincos sincosf modf modff frexp frexpf");
    return fills ? USE_SET : USE_READ;
}

static enum use use_in_call(struct query *q, CXCursor call)
{
    struct arena *arena = q->unit->arena;
    CXCursor target = call_target(arena, call);
    struct definition callee = { NULL, target };
    if (!clang_Cursor_isNull(target))
        callee = program_find(q->program, q->unit, target);
    bool seen = !clang_Cursor_isNull(callee.cursor) && callee.unit && callee.unit->parse &&
                !source_in_system_header(callee.unit->source, cursor_offset(callee.cursor));
    cursors outer = q->aliases, inner = { 0 };
    enum use use = USE_NONE;
    for (int i = 0; q->hopeful && i < clang_Cursor_getNumArguments(call); i++) {
        if (!query_points_into(q, clang_Cursor_getArgument(call, (unsigned)i)))
            continue;
        if (!seen)
            use = together(use, use_by_unseen(q, target, i));
        else if (i >= clang_Cursor_getNumArguments(callee.cursor) || q->depth == MOST_CALL_DEPTH)
            return USE_READ;
        else
            vec_push(arena, &inner, clang_Cursor_getArgument(callee.cursor, (unsigned)i));
    }
    if (use != USE_NONE)
        return use;
    q->aliases = inner;
    q->depth++;
    use = inner.count ? use_in_function(q, callee) : use_by_name(q, callee);
    q->depth--;
    q->aliases = outer;
    return use;
}

static bool may_jump(const struct query *q, CXCursor code)
{
    return code_has_word(q->unit, code, "break") || code_has_word(q->unit, code, "continue") ||
           code_has_word(q->unit, code, "return") || code_has_word(q->unit, code, "goto");
}

enum use first_use_in(struct query *q, cursors statements, int first)
{
    bool set = false, sure = !q->jumped;
    for (int i = first; i < statements.count; i++) {
        CXCursor statement = statements.items[i];
        if (statement.kind == CXCursor_CaseStmt || statement.kind == CXCursor_DefaultStmt ||
            statement.kind == CXCursor_LabelStmt)
            set = sure = false;
        enum use use = set ? USE_NONE : first_use(q, statement);
        if (use == USE_READ)
            return USE_READ;
        set |= use == USE_SET;
        sure &= set || q->hopeful || !may_jump(q, statement);
    }
    q->jumped = !sure;
    return set && sure ? USE_SET : USE_NONE;
}

/* The first part always runs; the others are a choice, or a loop. */
static enum use use_in_branches(struct query *q, CXCursor code, cursors parts)
{
    enum use first = first_use(q, parts.items[0]);
    if (first != USE_NONE)
        return first;
    enum use all = USE_NONE;
    int setting = 0;
    bool every_read = q->every_read;
    q->every_read |= q->doubts_arms;
    for (int i = 1; i < parts.count; i++) {
        enum use use = first_use(q, parts.items[i]);
        all = together(all, use);
        setting += use == USE_SET;
    }
    q->every_read = every_read;
    bool surely = parts.count == 3 ? setting == 2 : q->hopeful && code.kind == CXCursor_WhileStmt;
    return surely ? all : perhaps(all);
}

static enum use use_in_for(struct query *q, CXCursor loop)
{
    struct for_parts parts = for_parts_of(q->unit->parse, loop);
    const CXCursor order[] = { parts.start, parts.test, parts.body, parts.step };
    enum use use = USE_NONE;
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        use = together(use, clang_Cursor_isNull(order[i]) ? USE_NONE : first_use(q, order[i]));
        if (use == USE_SET && i < 2)
            return use;
    }
    return q->hopeful ? use : perhaps(use);
}

/* Of finding the place that an lvalue names. */
static enum use use_in_place(struct query *q, CXCursor place)
{
    struct arena *arena = q->unit->arena;
    place = cursor_unwrapped(arena, place);
    cursors operands = cursor_operands(arena, place);
    enum use use = USE_NONE;
    vec_each (operand, operands) {
        bool whole = cursor_type(operand).kind == CXType_Record ||
                     is_array_value(cursor_unwrapped(arena, operand));
        use = together(use, whole && query_names_part(q, operand) ? use_in_place(q, operand)
                                                                  : first_use(q, operand));
    }
    return use;
}

/* A pointer into the variable is followed while it stays in local variables. */
static enum use use_in_keeping(struct query *q, CXCursor holder, CXCursor value)
{
    if (clang_Cursor_isNull(value) || !query_points_into(q, value))
        return USE_NONE;
    bool local = holder.kind == CXCursor_ParmDecl ||
                 (holder.kind == CXCursor_VarDecl && !clang_Cursor_hasVarDeclGlobalStorage(holder));
    if (local)
        vec_push(q->unit->arena, &q->aliases, holder);
    return local ? USE_NONE : USE_READ;
}

static enum use use_in_operator(struct query *q, CXCursor code, cursors parts)
{
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(code);
    if (kind == CXBinaryOperator_LAnd || kind == CXBinaryOperator_LOr)
        return use_in_branches(q, code, parts);
    CXCursor target = cursor_unwrapped(q->unit->arena, parts.items[0]);
    bool assigns = kind == CXBinaryOperator_Assign, whole = target.kind == CXCursor_DeclRefExpr;
    enum use left =
        assigns && query_names_part(q, target)
            ? together(use_in_place(q, target), whole || q->hopeful ? USE_SET : USE_NONE)
            : first_use(q, parts.items[0]);
    /* In a loop, code that has been passed may read through the pointer next time round. */
    if (assigns && q->every_read && query_points_into(q, parts.items[1]) &&
        !query_points_into(q, target))
        return USE_READ;
    if (assigns)
        left = together(left, use_in_keeping(q, whole ? clang_getCursorReferenced(target) : target,
                                             parts.items[1]));
    if (kind == CXBinaryOperator_Comma && left != USE_NONE)
        return left;
    return together(left, first_use(q, parts.items[1]));
}

static bool hides_pointers(CXCursor code)
{
    return code.kind == CXCursor_InitListExpr || code.kind == CXCursor_ReturnStmt ||
           code.kind == CXCursor_GCCAsmStmt ||
           (code.kind == CXCursor_CStyleCastExpr && cursor_type(code).kind != CXType_Pointer &&
            cursor_type(code).kind != CXType_Void);
}

static enum use use_without_directives(struct query *q, CXCursor code)
{
    cursors parts = cursor_children(q->unit->arena, code);
    bool address = code.kind == CXCursor_UnaryOperator &&
                   clang_getCursorUnaryOperatorKind(code) == CXUnaryOperator_AddrOf;
    if (clang_isExpression(code.kind) && query_names_part(q, address ? parts.items[0] : code)) {
        address |= is_array_value(cursor_unwrapped(q->unit->arena, code));
        bool taken = clang_getCursorUnaryOperatorKind(code) == CXUnaryOperator_AddrOf;
        return address && q->hopeful ? use_in_place(q, taken ? parts.items[0] : code) : USE_READ;
    }
    switch (code.kind) {
    case CXCursor_UnaryExpr: /* sizeof */
        return USE_NONE;
    case CXCursor_StmtExpr:
        return cursor_type(code).kind == CXType_Pointer ? USE_READ : first_use_in(q, parts, 0);
    case CXCursor_CompoundStmt:
    case CXCursor_DeclStmt:
    case CXCursor_DoStmt:
        return first_use_in(q, parts, 0);
    case CXCursor_IfStmt:
    case CXCursor_WhileStmt:
    case CXCursor_SwitchStmt:
    case CXCursor_ConditionalOperator:
        return use_in_branches(q, code, parts);
    case CXCursor_ForStmt:
        return use_in_for(q, code);
    case CXCursor_BinaryOperator:
        return use_in_operator(q, code, parts);
    default:
        break;
    }
    enum use use = USE_NONE;
    vec_each (part, parts)
        use = together(use, first_use(q, part));
    if (code.kind == CXCursor_CallExpr && use == USE_NONE)
        return use_in_call(q, code);
    if (code.kind == CXCursor_VarDecl)
        use = together(use, use_in_keeping(q, code, clang_Cursor_getVarDeclInitializer(code)));
    vec_each (part, parts)
        if (hides_pointers(code) && clang_isExpression(part.kind) && query_points_into(q, part))
            return USE_READ;
    if (code.kind == CXCursor_VarDecl && !q->global && query_is_variable(q, code))
        return together(use, USE_SET);
    /* `a ?: b` and the like, which libclang does not name, may not run all their parts. */
    return code.kind == CXCursor_UnexposedExpr && parts.count > 1 ? perhaps(use) : use;
}

static bool clause_reads(const struct query *q, const struct directive *directive)
{
    vec_each (clause, directive->clauses)
        if (!among(clause.name, "private shared copyin") &&
            text_has_word(clause.argument, strchr(clause.argument, 0), q->name))
            return true;
    return false;
}

/* Under a directive, a thread may not run a statement at all, or may run it on a copy. */
enum use first_use(struct query *q, CXCursor code)
{
    bool governed = false, hidden = false, jumped = q->jumped;
    vec_each (directive, q->unit->directives) {
        const struct site *site = &q->unit->sites[directive_at];
        if (site == q->apart && site_governs(site, code))
            return q->aliases.count ? USE_READ : USE_NONE;
        if (site == q->around || !site_governs(site, code))
            continue;
        if (clause_reads(q, directive))
            return USE_READ;
        governed = true;
        hidden |= directive_lists(directive, "private", q->name) != NULL;
    }
    if (hidden || !query_may_concern(q, code))
        return USE_NONE;
    q->jumped = false;
    enum use use = use_without_directives(q, code);
    q->jumped = jumped;
    return governed || q->every_read ? perhaps(use) : use;
}
