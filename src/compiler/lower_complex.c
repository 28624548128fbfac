/* Lowering complex arithmetic to calls of helpers. As in C, a real operand stays real, which keeps
 * infinities and the signs of zeroes. */
#include "compiler/lowering.h"
#include "compiler/query.h"

static bool is_complex(CXCursor cursor)
{
    return cursor_type(cursor).kind == CXType_Complex;
}

static struct type *part_type(struct type *type)
{
    return type->is_complex ? type->target : type;
}

static struct expr *helper(struct lowering *l, const char *name, const struct type *part,
                           struct expr *a, struct expr *b)
{
    return call_helper(l, arena_format(l->arena, "%s%s", name, part == &type_float ? "f" : ""), a,
                       b);
}

static struct expr *zero(struct lowering *l, struct place place)
{
    return make_int(l, TYPE_OF_INT, 0, place);
}

struct expr *convert_complex(struct lowering *l, struct expr *expr, struct type *type)
{
    const struct type *from = expr->type;
    if (!from->is_complex)
        return helper(l, "cmake", type->target, expr, zero(l, expr->place));
    if (type->is_complex)
        return helper(l, "cconvert", type->target, expr, NULL);
    if (type->kind == TYPE_BOOL)
        return convert(l, helper(l, "cdiffer", from->target, expr, zero(l, expr->place)), type);
    return convert(l, make_member(l, expr, from->fields.items[0]), type);
}

/* Without the conversions that libclang shows from a real operand to a complex one. */
static struct expr *lower_operand(struct lowering *l, CXCursor cursor)
{
    while (is_complex(cursor) && !clang_Cursor_isNull(cursor_wrapped(l->arena, cursor)))
        cursor = cursor_wrapped(l->arena, cursor);
    return lower_value(l, cursor);
}

static struct expr *arithmetic(struct lowering *l, enum op op, struct expr *a, struct expr *b)
{
    bool wide = part_type(a->type) == &type_double || part_type(b->type) == &type_double;
    struct type *part = wide ? &type_double : &type_float;
    if (op == OP_EQ || op == OP_NE)
        return make_binary(l, op, helper(l, "cdiffer", part, a, b), zero(l, a->place));
    static const char *const of_complex[] = {
        [OP_ADD] = "cadd", [OP_SUB] = "csub", [OP_MUL] = "cmul", [OP_DIV] = "cdiv"
    };
    static const char *const of_real[] = {
        [OP_ADD] = "craise", [OP_SUB] = "clower", [OP_MUL] = "cscale", [OP_DIV] = "cshrink"
    };
    if (!b->type->is_complex)
        return helper(l, of_real[op], part, a, b);
    if (a->type->is_complex || op == OP_DIV)
        return helper(l, of_complex[op], part, a, b);
    if (op == OP_SUB)
        return helper(l, "craise", part, helper(l, "cneg", part, b, NULL), a);
    return helper(l, of_real[op], part, b, a);
}

/* The parts of a complex sum are two reductions. */
static struct expr *reduced_part(struct lowering *l, const char *name, struct field *field)
{
    const char *host = arena_format(l->arena, "__%s__ %s", field->index ? "imag" : "real", name);
    vec_each (entry, l->kernel->privates)
        if (same(entry->host, host))
            return make_var(l, entry->var, l->kernel->place);
    struct var *var = var_new(l->kernel, VAR_LOCAL, name, field->type, l->kernel->place);
    vec_push(l->arena, &l->kernel->privates,
             NEW(l->arena, struct private_var, .var = var, .host = host, .reduction = HM_RT_SUM));
    return make_var(l, var, l->kernel->place);
}

static bool is_summed(struct lowering *l, CXCursor target)
{
    CXCursor declaration = clang_getCursorReferenced(target);
    if (l->frame->function || target.kind != CXCursor_DeclRefExpr || !is_complex(target) ||
        cursor_offset(declaration) > l->directive->line.start)
        return false;
    const struct clause *clause =
        directive_lists(l->directive, "reduction", cursor_name(l->arena, target));
    return clause && among(clause->modifier, "+ -");
}

/* `z += e`, `z -= e`, `z = z + e` or `z = z - e`; else NULL. */
static struct expr *lower_summing(struct lowering *l, CXCursor cursor, cursors operands)
{
    CXCursor target = cursor_unwrapped(l->arena, operands.items[0]);
    if (operator_of(cursor) == OP_NONE) {
        cursor = cursor_unwrapped(l->arena, operands.items[1]);
        operands = cursor_operands(l->arena, cursor);
        if (cursor.kind != CXCursor_BinaryOperator ||
            !cursor_same_entity(cursor_unwrapped(l->arena, operands.items[0]), target))
            return NULL;
    }
    enum op op = operator_of(cursor);
    if (op != OP_ADD && op != OP_SUB)
        return NULL;
    struct type *type = lower_usable_type(l, target, cursor_type(target));
    struct place place = place_of(l, cursor);
    struct expr *term = make_var(l, new_temporary(l, type, place), place);
    struct expr *steps = make_assign(l, term, lower_operand(l, operands.items[1]));
    vec_each (field, type->fields) {
        struct expr *update = make_assign(l, reduced_part(l, cursor_name(l->arena, target), field),
                                          make_member(l, term, field));
        update->op = op;
        steps = make_binary(l, OP_COMMA, steps, update);
    }
    return steps;
}

static struct expr *lower_complex_binary(struct lowering *l, CXCursor cursor, cursors operands)
{
    enum op op = operator_of(cursor);
    bool updates = cursor.kind == CXCursor_CompoundAssignOperator;
    if ((updates || op == OP_NONE) && is_summed(l, cursor_unwrapped(l->arena, operands.items[0])))
        return lower_summing(l, cursor, operands);
    if (op == OP_NONE || op == OP_COMMA || op == OP_AND || op == OP_OR)
        return NULL;
    struct expr *a = lower_operand(l, operands.items[0]), *b = lower_operand(l, operands.items[1]);
    struct expr *value = arithmetic(l, op, a, b);
    if (updates && !expr_is_pure(a))
        refuse(l, cursor, "updates a complex number through a subscript with side effects");
    return updates ? make_assign(l, a, value)
                   : convert(l, value, lower_usable_type(l, cursor, cursor_type(cursor)));
}

static struct expr *lower_complex_unary(struct lowering *l, CXCursor cursor, CXCursor operand)
{
    enum CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(cursor);
    struct type *type = lower_usable_type(l, operand, cursor_type(operand));
    if (kind == CXUnaryOperator_Real || kind == CXUnaryOperator_Imag)
        return make_member(l, lower_expr(l, operand),
                           type->fields.items[kind == CXUnaryOperator_Imag]);
    if (kind == CXUnaryOperator_Minus || kind == CXUnaryOperator_Not)
        return helper(l, kind == CXUnaryOperator_Not ? "conj" : "cneg", type->target,
                      lower_expr(l, operand), NULL);
    if (kind >= CXUnaryOperator_PostInc && kind <= CXUnaryOperator_PreDec)
        refuse(l, cursor, "increments a complex number");
    return NULL;
}

struct expr *lower_complex(struct lowering *l, CXCursor cursor, cursors operands)
{
    bool concerned = is_complex(cursor);
    vec_each (operand, operands)
        concerned |= is_complex(operand);
    if (!concerned)
        return NULL;
    if (cursor.kind == CXCursor_BinaryOperator || cursor.kind == CXCursor_CompoundAssignOperator)
        return lower_complex_binary(l, cursor, operands);
    if (cursor.kind == CXCursor_UnaryOperator && is_complex(operands.items[0]))
        return lower_complex_unary(l, cursor, operands.items[0]);
    bool literal = cursor.kind == CXCursor_ImaginaryLiteral;
    if (!literal &&
        (cursor.kind != CXCursor_CallExpr || operands.count != 3 ||
         !same(cursor_name(l->arena, call_target(l->arena, cursor)), "__builtin_complex")))
        return NULL;
    struct type *part = lower_usable_type(l, cursor, cursor_type(cursor))->target;
    return helper(l, "cmake", part,
                  literal ? zero(l, place_of(l, cursor)) : lower_value(l, operands.items[1]),
                  lower_value(l, operands.items[literal ? 0 : 2]));
}
