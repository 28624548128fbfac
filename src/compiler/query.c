/* Whether a piece of syntax names a variable, or points into it. */
#include "compiler/query.h"

#include <ctype.h>

struct query query_begin(struct program *program, struct unit *unit, CXCursor variable)
{
    return (struct query){ .program = program,
                           .unit = unit,
                           .variable = variable,
                           .name = cursor_name(unit->arena, variable) };
}

static bool is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

bool text_has_word(const char *start, const char *end, const char *word)
{
    size_t length = strlen(word);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)word[i] > '~') /* the text may spell it with escapes */
            return true;
    for (const char *at = start; (at = memmem(at, (size_t)(end - at), word, length)); at += length)
        if ((at == start || !is_word_letter(at[-1])) && !is_word_letter(at[length]))
            return true;
    return false;
}

bool code_has_word(const struct unit *unit, CXCursor code, const char *word)
{
    const struct source *source = unit->source;
    struct extent extent = cursor_extent(code);
    return extent.start <= extent.end && extent.end <= source->length &&
           text_has_word(source->text + extent.start, source->text + extent.end, word);
}

bool query_may_concern(const struct query *q, CXCursor code)
{
    return q->global || q->aliases.count > 0 || code_has_word(q->unit, code, q->name);
}

bool query_is_variable(const struct query *q, CXCursor declaration)
{
    if (cursor_same_entity(declaration, q->variable))
        return true;
    return q->global && declaration.kind == CXCursor_VarDecl &&
           clang_getCursorLinkage(declaration) == CXLinkage_External &&
           clang_getCursorLinkage(q->variable) == CXLinkage_External &&
           same(cursor_name(q->unit->arena, declaration), q->name);
}

bool is_array_value(CXCursor expression)
{
    if (expression.kind == CXCursor_DeclRefExpr)
        return cursor_is_array(clang_getCursorReferenced(expression));
    bool is_place = expression.kind == CXCursor_ArraySubscriptExpr ||
                    expression.kind == CXCursor_MemberRefExpr ||
                    clang_getCursorUnaryOperatorKind(expression) == CXUnaryOperator_Deref;
    return is_place && clang_getArrayElementType(cursor_type(expression)).kind != CXType_Invalid;
}

bool query_names_part(const struct query *q, CXCursor expression)
{
    struct arena *arena = q->unit->arena;
    expression = cursor_unwrapped(arena, expression);
    if (expression.kind == CXCursor_DeclRefExpr)
        return query_is_variable(q, clang_getCursorReferenced(expression));
    bool member = expression.kind == CXCursor_MemberRefExpr;
    if (!member && expression.kind != CXCursor_ArraySubscriptExpr &&
        clang_getCursorUnaryOperatorKind(expression) != CXUnaryOperator_Deref)
        return false;
    cursors operands = cursor_operands(arena, expression);
    vec_each (operand, operands)
        if (member && cursor_type(operand).kind == CXType_Record ? query_names_part(q, operand)
                                                                 : query_points_into(q, operand))
            return true;
    return false;
}

bool query_points_into(const struct query *q, CXCursor expression)
{
    struct arena *arena = q->unit->arena;
    expression = cursor_unwrapped(arena, expression);
    if (is_array_value(expression))
        return query_names_part(q, expression);
    CXType type = cursor_type(expression); /* that of an array parameter has not decayed */
    if (type.kind != CXType_Pointer && clang_getArrayElementType(type).kind == CXType_Invalid)
        return false;
    if (expression.kind == CXCursor_DeclRefExpr) {
        vec_each (alias, q->aliases)
            if (cursor_same_entity(alias, clang_getCursorReferenced(expression)))
                return true;
        return false;
    }
    enum CXUnaryOperatorKind unary = clang_getCursorUnaryOperatorKind(expression);
    if (expression.kind == CXCursor_ArraySubscriptExpr ||
        expression.kind == CXCursor_MemberRefExpr || unary == CXUnaryOperator_Deref)
        return false;
    cursors operands = cursor_operands(arena, expression);
    vec_each (operand, operands)
        if (unary == CXUnaryOperator_AddrOf ? query_names_part(q, operand)
                                            : query_points_into(q, operand))
            return true;
    return false;
}

CXCursor call_target(struct arena *arena, CXCursor call)
{
    CXCursor name = cursor_unwrapped(arena, cursor_children(arena, call).items[0]);
    CXCursor declaration = clang_getCursorReferenced(name);
    bool named = name.kind == CXCursor_DeclRefExpr && declaration.kind == CXCursor_FunctionDecl;
    return named ? declaration : clang_getNullCursor();
}
