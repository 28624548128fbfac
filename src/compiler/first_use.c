/* Definite assignment of one variable, over any C. What is not understood counts as a read. */
#include "compiler/first_use.h"

#include <ctype.h>

struct query query_begin(struct program *program, struct unit *unit, CXCursor variable,
                         bool hopeful)
{
    return (struct query){ .program = program,
                           .unit = unit,
                           .variable = variable,
                           .name = cursor_name(unit->arena, variable),
                           .hopeful = hopeful };
}

static bool is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static bool has_word(const char *start, const char *end, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = start; (at = memmem(at, (size_t)(end - at), word, length)); at += length)
        if ((at == start || !is_word_letter(at[-1])) && !is_word_letter(at[length]))
            return true;
    return false;
}

static bool code_has_word(const struct query *q, CXCursor code, const char *word)
{
    const struct source *source = q->unit->source;
    struct extent extent = cursor_extent(code);
    return extent.start <= extent.end && extent.end <= source->length &&
           has_word(source->text + extent.start, source->text + extent.end, word);
}

bool query_may_concern(const struct query *q, CXCursor code)
{
    return q->program || code_has_word(q, code, q->name);
}

static bool is_the_variable(const struct query *q, CXCursor declaration)
{
    if (cursor_same_entity(declaration, q->variable))
        return true;
    return q->program && declaration.kind == CXCursor_VarDecl &&
           clang_getCursorLinkage(declaration) == CXLinkage_External &&
           clang_getCursorLinkage(q->variable) == CXLinkage_External &&
           same(cursor_name(q->unit->arena, declaration), q->name);
}

static bool is_array_value(CXCursor expression)
{
    return expression.kind == CXCursor_DeclRefExpr
               ? cursor_is_array(clang_getCursorReferenced(expression))
               : clang_getArrayElementType(cursor_type(expression)).kind != CXType_Invalid;
}

bool query_names_part(const struct query *q, CXCursor expression)
{
    struct arena *arena = q->unit->arena;
    expression = cursor_unwrapped(arena, expression);
    if (expression.kind == CXCursor_DeclRefExpr)
        return is_the_variable(q, clang_getCursorReferenced(expression));
    cursors operands = cursor_operands(arena, expression);
    if (operands.count == 0)
        return false;
    CXCursor whole = cursor_unwrapped(arena, operands.items[0]);
    if (expression.kind == CXCursor_MemberRefExpr)
        return cursor_type(whole).kind == CXType_Record && query_names_part(q, whole);
    return expression.kind == CXCursor_ArraySubscriptExpr && is_array_value(whole) &&
           !code_has_word(q, operands.items[1], q->name) && query_names_part(q, whole);
}

CXCursor call_target(struct arena *arena, CXCursor call)
{
    CXCursor name = cursor_unwrapped(arena, cursor_children(arena, call).items[0]);
    CXCursor declaration = clang_getCursorReferenced(name);
    bool named = name.kind == CXCursor_DeclRefExpr && declaration.kind == CXCursor_FunctionDecl;
    return named ? declaration : clang_getNullCursor();
}

static enum use perhaps(enum use use)
{
    return use == USE_READ ? USE_READ : USE_NONE;
}

/* Of parts that all run, in any order. */
static enum use together(enum use a, enum use b)
{
    return a == USE_READ || b == USE_READ ? USE_READ : MAX(a, b);
}

static enum use use_in_callee(struct query *q, CXCursor call)
{
    CXCursor target = call_target(q->unit->arena, call);
    if (clang_Cursor_isNull(target)) /* any function whose address is taken has been looked at */
        return USE_NONE;
    struct definition callee = program_find(q->program, q->unit, target);
    if (clang_Cursor_isNull(callee.cursor))
        return USE_NONE;
    vec_each (known, q->callees)
        if (clang_equalCursors(known.function, callee.cursor))
            return known.use;
    int index = q->callees.count;
    vec_push(q->unit->arena, &q->callees, (struct known_use){ callee.cursor, USE_NONE });
    struct unit *caller = q->unit;
    q->unit = callee.unit;
    enum use use = first_use(q, callee.cursor);
    q->unit = caller;
    return q->callees.items[index].use = use;
}

static bool may_jump(const struct query *q, CXCursor code)
{
    return code_has_word(q, code, "break") || code_has_word(q, code, "continue") ||
           code_has_word(q, code, "return") || code_has_word(q, code, "goto");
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
    for (int i = 1; i < parts.count; i++) {
        enum use use = first_use(q, parts.items[i]);
        all = together(all, use);
        setting += use == USE_SET;
    }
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

static enum use use_in_operator(struct query *q, CXCursor code, cursors parts)
{
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(code);
    if (kind == CXBinaryOperator_LAnd || kind == CXBinaryOperator_LOr)
        return use_in_branches(q, code, parts);
    bool sets = kind == CXBinaryOperator_Assign && query_names_part(q, parts.items[0]);
    bool whole = cursor_unwrapped(q->unit->arena, parts.items[0]).kind == CXCursor_DeclRefExpr;
    enum use left = !sets ? first_use(q, parts.items[0]) : whole || q->hopeful ? USE_SET : USE_NONE;
    if (kind == CXBinaryOperator_Comma && left != USE_NONE)
        return left;
    return together(left, first_use(q, parts.items[1]));
}

static enum use use_without_directives(struct query *q, CXCursor code)
{
    cursors parts = cursor_children(q->unit->arena, code);
    bool address = code.kind == CXCursor_UnaryOperator &&
                   clang_getCursorUnaryOperatorKind(code) == CXUnaryOperator_AddrOf;
    if (clang_isExpression(code.kind) && query_names_part(q, address ? parts.items[0] : code)) {
        bool constant = clang_isConstQualifiedType(clang_getPointeeType(cursor_type(code)));
        address |= is_array_value(cursor_unwrapped(q->unit->arena, code));
        return address && q->hopeful && !constant ? USE_SET : USE_READ;
    }
    switch (code.kind) {
    case CXCursor_UnaryExpr: /* sizeof */
        return USE_NONE;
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
    if (code.kind == CXCursor_CallExpr && q->program && use == USE_NONE)
        return use_in_callee(q, code);
    if (code.kind == CXCursor_VarDecl && !q->program && is_the_variable(q, code))
        return together(use, USE_SET);
    /* `a ?: b` and the like, which libclang does not name, may not run all their parts. */
    return code.kind == CXCursor_UnexposedExpr && parts.count > 1 ? perhaps(use) : use;
}

static bool clause_reads(const struct query *q, const struct directive *directive)
{
    vec_each (clause, directive->clauses)
        if (!among(clause.name, "private shared copyin") &&
            has_word(clause.argument, strchr(clause.argument, 0), q->name))
            return true;
    return false;
}

/* Under a directive, a thread may not run a statement at all, or may run it on a copy. */
enum use first_use(struct query *q, CXCursor code)
{
    bool governed = false, hidden = false, jumped = q->jumped;
    vec_each (directive, q->unit->directives) {
        const struct site *site = &q->unit->sites[directive_at];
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
    return governed ? perhaps(use) : use;
}
