/* Recognising canonical loop headers. */
#include "compiler/header.h"

static bool is_counter(struct arena *arena, const struct header *header, CXCursor cursor)
{
    cursor = cursor_unwrapped(arena, cursor);
    return cursor.kind == CXCursor_DeclRefExpr && cursor_same_entity(cursor, header->counter);
}

static bool read_start(struct arena *arena, struct header *header)
{
    CXCursor start = header->parts.start;
    cursors parts = cursor_children(arena, start);
    if (start.kind == CXCursor_DeclStmt && parts.count == 1) {
        header->declared = true;
        header->counter = parts.items[0];
        header->first = clang_Cursor_getVarDeclInitializer(header->counter);
        return !clang_Cursor_isNull(header->first);
    }
    if (start.kind != CXCursor_BinaryOperator ||
        clang_getCursorBinaryOperatorKind(start) != CXBinaryOperator_Assign)
        return false;
    CXCursor target = cursor_unwrapped(arena, parts.items[0]);
    header->counter = clang_getCursorReferenced(target);
    header->first = parts.items[1];
    return target.kind == CXCursor_DeclRefExpr;
}

static bool read_step(struct arena *arena, struct header *header)
{
    CXCursor step = cursor_unwrapped(arena, header->parts.step);
    cursors parts = cursor_operands(arena, step);
    if (parts.count == 0 || !is_counter(arena, header, parts.items[0]))
        return false;
    header->stride = clang_getNullCursor();
    if (step.kind == CXCursor_UnaryOperator) {
        enum CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(step);
        header->subtracts = kind == CXUnaryOperator_PostDec || kind == CXUnaryOperator_PreDec;
        return kind >= CXUnaryOperator_PostInc && kind <= CXUnaryOperator_PreDec;
    }
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(step);
    if (kind == CXBinaryOperator_AddAssign || kind == CXBinaryOperator_SubAssign) {
        header->subtracts = kind == CXBinaryOperator_SubAssign;
        header->stride = parts.items[1];
        return true;
    }
    if (kind != CXBinaryOperator_Assign)
        return false;
    CXCursor sum = cursor_unwrapped(arena, parts.items[1]);
    kind = clang_getCursorBinaryOperatorKind(sum);
    if (kind != CXBinaryOperator_Add && kind != CXBinaryOperator_Sub)
        return false;
    parts = cursor_operands(arena, sum);
    header->subtracts = kind == CXBinaryOperator_Sub;
    bool on_left = is_counter(arena, header, parts.items[0]);
    header->stride = parts.items[on_left];
    return on_left || (!header->subtracts && is_counter(arena, header, parts.items[1]));
}

static bool read_test(struct arena *arena, struct header *header)
{
    CXCursor test = cursor_unwrapped(arena, header->parts.test);
    if (test.kind != CXCursor_BinaryOperator)
        return false;
    cursors sides = cursor_operands(arena, test);
    bool on_left = is_counter(arena, header, sides.items[0]);
    if (!on_left && !is_counter(arena, header, sides.items[1]))
        return false;
    header->bound = sides.items[on_left];
    header->bound_on_left = !on_left;
    switch (clang_getCursorBinaryOperatorKind(test)) {
    case CXBinaryOperator_LT:
        header->test = on_left ? OP_LT : OP_GT;
        return true;
    case CXBinaryOperator_LE:
        header->test = on_left ? OP_LE : OP_GE;
        return true;
    case CXBinaryOperator_GT:
        header->test = on_left ? OP_GT : OP_LT;
        return true;
    case CXBinaryOperator_GE:
        header->test = on_left ? OP_GE : OP_LE;
        return true;
    case CXBinaryOperator_NE: { /* OpenMP allows it only with a step of 1 or -1 */
        long stride = 1;
        if (!clang_Cursor_isNull(header->stride) && !cursor_integer(arena, header->stride, &stride))
            return false;
        header->test = header->subtracts == ((int)stride < 0) ? OP_LT : OP_GT;
        return true;
    }
    default:
        return false;
    }
}

bool header_read(const struct parse *parse, CXCursor loop, struct header *header)
{
    if (loop.kind != CXCursor_ForStmt)
        return false;
    struct for_parts parts = for_parts_of(parse, loop);
    *header = (struct header){ .parts = parts };
    if (clang_Cursor_isNull(parts.start) || clang_Cursor_isNull(parts.test) ||
        clang_Cursor_isNull(parts.step) || !read_start(parse->arena, header))
        return false;
    header->name = cursor_name(parse->arena, header->counter);
    return read_step(parse->arena, header) && read_test(parse->arena, header);
}

CXCursor header_nested_loop(const struct parse *parse, CXCursor body)
{
    if (body.kind == CXCursor_ForStmt)
        return body;
    CXCursor only = clang_getNullCursor();
    if (body.kind != CXCursor_CompoundStmt)
        return only;
    cursors children = cursor_children(parse->arena, body);
    vec_each (child, children) {
        if (child.kind == CXCursor_NullStmt)
            continue;
        if (!clang_Cursor_isNull(only))
            return clang_getNullCursor();
        only = child;
    }
    return header_nested_loop(parse, only);
}
