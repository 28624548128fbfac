/* Lowering expressions. */
#include "compiler/lowering.h"

/* Limits that keep the recursive passes within their stack, and translation quick. */
enum { MOST_DEPTH = 600, MOST_NODES = 200000 };

struct expr *make_int(struct lowering *l, struct type *type, long value, struct place place)
{
    return NEW(l->arena, struct expr, .kind = EXPR_INT, .type = type, .integer = value,
               .place = place);
}

static struct expr *make_real(struct lowering *l, struct type *type, double value,
                              struct place place)
{
    return NEW(l->arena, struct expr, .kind = EXPR_FLOAT, .type = type, .real = value,
               .place = place);
}

struct expr *make_var(struct lowering *l, struct var *var, struct place place)
{
    return NEW(l->arena, struct expr, .kind = EXPR_VAR, .type = var->type, .var = var,
               .place = place);
}

static struct expr *make(struct lowering *l, enum expr_kind kind, struct type *type, struct expr *a,
                         struct expr *b)
{
    return NEW(l->arena, struct expr, .kind = kind, .type = type, .a = a, .b = b,
               .place = a->place);
}

struct expr *make_binary(struct lowering *l, enum op op, struct expr *a, struct expr *b)
{
    bool logical = operator_compares(op) || op == OP_AND || op == OP_OR;
    struct expr *expr = make(l, EXPR_BINARY,
                             logical          ? TYPE_OF_INT
                             : op == OP_COMMA ? b->type
                                              : a->type,
                             a, b);
    expr->op = op;
    return expr;
}

struct expr *make_assign(struct lowering *l, struct expr *target, struct expr *value)
{
    return make(l, EXPR_ASSIGN, target->type, target, convert(l, value, target->type));
}

struct expr *make_address(struct lowering *l, struct expr *lvalue)
{
    if (lvalue->kind == EXPR_DEREF)
        return lvalue->a;
    return make(l, EXPR_ADDRESS, type_pointer(l->arena, lvalue->type), lvalue, NULL);
}

struct expr *decayed(struct lowering *l, struct expr *expr)
{
    if (expr->type->kind != TYPE_ARRAY)
        return expr;
    return make(l, EXPR_ADDRESS, type_pointer(l->arena, expr->type->target), expr, NULL);
}

/* A count of steps along `pointer`, as a count of its flat targets. */
static struct expr *in_elements(struct lowering *l, const struct expr *pointer, struct expr *steps)
{
    const struct row *row = pointer->type->rows;
    if (!row)
        return steps;
    return make_binary(l, OP_MUL, convert(l, steps, TYPE_OF_LONG),
                       make_var(l, row->length, steps->place));
}

struct expr *make_offset(struct lowering *l, struct expr *pointer, struct expr *index)
{
    return make(l, EXPR_OFFSET, pointer->type, pointer, in_elements(l, pointer, index));
}

/* A variable-length row can only decay, so it is already a pointer to the next level. */
struct expr *make_deref(struct lowering *l, struct expr *pointer)
{
    if (!pointer->type->rows)
        return make(l, EXPR_DEREF, pointer->type->target, pointer, NULL);
    struct expr *row = NEW(l->arena, struct expr);
    *row = *pointer;
    row->type = type_pointer(l->arena, pointer->type->target);
    row->type->rows = pointer->type->rows->next;
    return row;
}

static bool is_lvalue(const struct expr *expr)
{
    return expr->kind == EXPR_MEMBER ? is_lvalue(expr->a)
                                     : expr->kind == EXPR_VAR || expr->kind == EXPR_DEREF;
}

/* A copy of a value in a variable, so that pointers into it have a known target. */
static struct expr *materialised(struct lowering *l, struct expr *value)
{
    struct expr *copy = make_var(l, new_temporary(l, value->type, value->place), value->place);
    return make_deref(l,
                      make_binary(l, OP_COMMA, make_assign(l, copy, value), make_address(l, copy)));
}

struct expr *make_member(struct lowering *l, struct expr *record, struct field *field)
{
    if (field->type->kind == TYPE_ARRAY && !is_lvalue(record))
        record = materialised(l, record);
    if (field->type->kind == TYPE_ARRAY && field->type->size == 0) {
        /* A flexible array member lies past the record that devices declare. */
        struct type *bytes = type_pointer(l->arena, type_integer(1, false));
        struct expr *start = make(l, EXPR_CAST, bytes, make_address(l, record), NULL);
        start = make_offset(l, start, make_int(l, TYPE_OF_LONG, field->offset, record->place));
        return make(l, EXPR_CAST, type_pointer(l->arena, field->type->target), start, NULL);
    }
    struct expr *member = make(l, EXPR_MEMBER, field->type, record, NULL);
    member->field = field;
    return member;
}

static struct expr *zero_of(struct lowering *l, struct type *type, struct place place)
{
    return type->kind == TYPE_FLOAT ? make_real(l, type, 0, place) : make_int(l, type, 0, place);
}

static struct expr *is_nonzero(struct lowering *l, struct expr *expr)
{
    return make_binary(l, OP_NE, expr, zero_of(l, expr->type, expr->place));
}

struct expr *convert(struct lowering *l, struct expr *expr, struct type *type)
{
    expr = decayed(l, expr);
    if (type_equal(expr->type, type))
        return expr;
    if ((type->is_complex || expr->type->is_complex) && type->kind != TYPE_VOID)
        return convert_complex(l, expr, type);
    if (type->kind == TYPE_POINTER && expr->kind == EXPR_INT && expr->integer == 0)
        return make_int(l, type, 0, expr->place);
    if (type->kind == TYPE_BOOL) {
        expr = is_nonzero(l, expr);
    } else if (type->kind == TYPE_INT && expr->type->kind == TYPE_FLOAT) {
        /* Hosts convert through a wider signed type and wrap; devices would saturate. */
        if (type->size < 4)
            expr = make(l, EXPR_CAST, TYPE_OF_INT, expr, NULL);
        else if (type->size == 4 && !type->is_signed)
            expr = make(l, EXPR_CAST, TYPE_OF_LONG, expr, NULL);
    }
    return make(l, EXPR_CAST, type, expr, NULL);
}

struct expr *lower_value(struct lowering *l, CXCursor cursor)
{
    return decayed(l, lower_expr(l, cursor));
}

struct expr *lower_condition(struct lowering *l, CXCursor cursor)
{
    if (cursor_unwrapped(l->arena, cursor).kind == CXCursor_StringLiteral) /* assert(x && "why") */
        return make_int(l, TYPE_OF_INT, 1, place_of(l, cursor));
    struct expr *expr = lower_value(l, cursor);
    if (expr->type->is_complex)
        return convert(l, expr, &type_bool);
    return type_is_integer(expr->type) ? expr : is_nonzero(l, expr);
}

/* Refuses pointer arithmetic that needs a size which is not known. */
static struct expr *steppable(struct lowering *l, CXCursor where, struct expr *pointer)
{
    const struct type *type = pointer->type;
    if (type->kind != TYPE_POINTER || type->target->kind == TYPE_VOID)
        refuse(l, where, "does arithmetic on a void pointer or a vector");
    if (type->target->kind == TYPE_OPAQUE)
        refuse(l, where, "uses %s, which devices lack", type->target->name);
    if (type->rows && !type->rows->length)
        refuse(l, where, "subscripts a cast to a variable-length array; name it in a variable");
    return pointer;
}

/* Bytes may alias anything. Other reinterpretation depends on alignment and on the optimiser. */
static void require_plain_cast(struct lowering *l, CXCursor where, const struct expr *from,
                               const struct type *to)
{
    if (to->kind == TYPE_VOID || to->kind == TYPE_BOOL ||
        (from->kind == EXPR_INT && from->integer == 0))
        return;
    if ((from->type->kind == TYPE_POINTER) != (to->kind == TYPE_POINTER))
        refuse(l, where, "converts between a pointer and a number");
    if (type_is_aggregate(to) && !to->is_complex && !type_equal(from->type, to))
        refuse(l, where, "casts to a union");
    if (to->kind != TYPE_POINTER)
        return;
    const struct type *a = type_innermost(from->type->target), *b = type_innermost(to->target);
    bool same_width = a->kind == TYPE_INT && b->kind == TYPE_INT && a->size == b->size;
    bool opaque = (a->kind == TYPE_OPAQUE && a->size == 0) ||
                  b->kind == TYPE_OPAQUE; /* it has no uses of its own */
    bool parts = (a->is_complex && a->target == b) || (b->is_complex && b->target == a);
    if (!type_equal(a, b) && a->kind != TYPE_VOID && b->size != 1 && !same_width && !opaque &&
        !parts)
        refuse(l, where, "reinterprets memory through a pointer of another type");
}

static struct expr *lower_cast(struct lowering *l, CXCursor cursor, CXCursor operand)
{
    struct expr *expr = lower_value(l, operand);
    CXType target = cursor_type(cursor);
    if (clang_getArrayElementType(target).kind != CXType_Invalid)
        return expr; /* libclang shows array parameters undecayed */
    struct type *type = lower_usable_type(l, cursor, target);
    require_plain_cast(l, cursor, expr, type);
    if (cursor.kind == CXCursor_CStyleCastExpr && (type->rows || expr->type->rows))
        return make(l, EXPR_CAST, type, expr, NULL); /* flat types may agree while rows differ */
    if (type->rows && expr->type->kind == TYPE_POINTER && expr->type->target->kind == TYPE_ARRAY &&
        !expr->type->rows)
        return expr; /* its rows are fixed, whatever C calls them */
    return convert(l, expr, type);
}

struct type *promoted(struct type *type)
{
    return type_is_integer(type) && type->size < 4 ? TYPE_OF_INT : type;
}

static struct expr *make_update(struct lowering *l, CXCursor where, enum op op, struct expr *target,
                                struct expr *value)
{
    struct type *type = target->type;
    if (type->kind == TYPE_POINTER) {
        value = in_elements(l, steppable(l, where, target), value);
    } else if (type_is_integer(type) && (type->size < 4 || value->type->kind == TYPE_FLOAT)) {
        /* Spell out the conversions, which dialects do differently. */
        struct type *wide = op == OP_SHL || op == OP_SHR ? promoted(type) : promoted(value->type);
        if (expr_is_pure(target))
            return make_assign(l, target, make_binary(l, op, convert(l, target, wide), value));
        if (type->kind == TYPE_BOOL || value->type->kind == TYPE_FLOAT)
            refuse(l, where, "updates a narrow number through a subscript with side effects");
    }
    struct expr *update = make(l, EXPR_ASSIGN, type, target, value);
    update->op = op;
    return update;
}

static struct expr *lower_increment(struct lowering *l, CXCursor cursor, CXCursor operand,
                                    enum op op, bool postfix)
{
    struct expr *target = lower_expr(l, operand);
    if (target->type->kind == TYPE_BOOL || target->type->rows)
        refuse(l, cursor, "increments a _Bool or a pointer to variable-length rows");
    if (target->type->kind == TYPE_POINTER)
        steppable(l, cursor, target);
    struct expr *one = make_int(l, TYPE_OF_INT, 1, target->place);
    if (target->type->kind != TYPE_POINTER)
        one = target->type->kind == TYPE_FLOAT ? make_real(l, target->type, 1, target->place)
                                               : make_int(l, promoted(target->type), 1, one->place);
    struct expr *update = make(l, EXPR_ASSIGN, target->type, target, one);
    update->op = op;
    update->postfix = postfix;
    return update;
}

static struct expr *make_unary(struct lowering *l, enum op op, struct expr *operand)
{
    struct expr *expr =
        make(l, EXPR_UNARY, op == OP_NOT ? TYPE_OF_INT : operand->type, operand, NULL);
    expr->op = op;
    return expr;
}

static struct expr *lower_element_address(struct lowering *l, CXCursor subscript)
{
    cursors operands = cursor_operands(l->arena, subscript);
    struct expr *a = lower_value(l, operands.items[0]), *b = lower_value(l, operands.items[1]);
    bool swapped = a->type->kind != TYPE_POINTER;
    return make_offset(l, steppable(l, subscript, swapped ? b : a), swapped ? a : b);
}

static struct expr *lower_address(struct lowering *l, CXCursor cursor, CXCursor operand)
{
    CXCursor inner = cursor_unwrapped(l->arena, operand);
    if (inner.kind == CXCursor_ArraySubscriptExpr)
        return lower_element_address(l, inner);
    struct expr *lvalue = lower_expr(l, operand);
    bool parameter = clang_getCursorReferenced(inner).kind == CXCursor_ParmDecl &&
                     inner.kind == CXCursor_DeclRefExpr;
    bool array = clang_getArrayElementType(cursor_type(operand)).kind != CXType_Invalid;
    if (array && !parameter && lvalue->type->kind == TYPE_POINTER) /* it has decayed already */
        return make(l, EXPR_CAST, lower_type(l, cursor_type(cursor)), lvalue, NULL);
    return make_address(l, lvalue);
}

static struct expr *lower_unary(struct lowering *l, CXCursor cursor, CXCursor operand)
{
    switch (clang_getCursorUnaryOperatorKind(cursor)) {
    case CXUnaryOperator_PostInc:
        return lower_increment(l, cursor, operand, OP_ADD, true);
    case CXUnaryOperator_PostDec:
        return lower_increment(l, cursor, operand, OP_SUB, true);
    case CXUnaryOperator_PreInc:
        return lower_increment(l, cursor, operand, OP_ADD, false);
    case CXUnaryOperator_PreDec:
        return lower_increment(l, cursor, operand, OP_SUB, false);
    case CXUnaryOperator_AddrOf:
        return lower_address(l, cursor, operand);
    case CXUnaryOperator_Deref:
        return make_deref(l, steppable(l, cursor, lower_value(l, operand)));
    case CXUnaryOperator_Plus:
    case CXUnaryOperator_Extension:
        return lower_expr(l, operand);
    case CXUnaryOperator_Minus:
        return make_unary(l, OP_NEGATE, lower_value(l, operand));
    case CXUnaryOperator_Not:
        return make_unary(l, OP_COMPLEMENT, lower_value(l, operand));
    case CXUnaryOperator_LNot:
        return make_unary(l, OP_NOT, lower_condition(l, operand));
    default:
        refuse(l, cursor, "uses an operator that hetmap does not translate");
    }
}

enum op operator_of(CXCursor binary)
{
    static const enum op ops[] = {
        [CXBinaryOperator_Mul] = OP_MUL,     [CXBinaryOperator_MulAssign] = OP_MUL,
        [CXBinaryOperator_Div] = OP_DIV,     [CXBinaryOperator_DivAssign] = OP_DIV,
        [CXBinaryOperator_Rem] = OP_REM,     [CXBinaryOperator_RemAssign] = OP_REM,
        [CXBinaryOperator_Add] = OP_ADD,     [CXBinaryOperator_AddAssign] = OP_ADD,
        [CXBinaryOperator_Sub] = OP_SUB,     [CXBinaryOperator_SubAssign] = OP_SUB,
        [CXBinaryOperator_Shl] = OP_SHL,     [CXBinaryOperator_ShlAssign] = OP_SHL,
        [CXBinaryOperator_Shr] = OP_SHR,     [CXBinaryOperator_ShrAssign] = OP_SHR,
        [CXBinaryOperator_And] = OP_BIT_AND, [CXBinaryOperator_AndAssign] = OP_BIT_AND,
        [CXBinaryOperator_Xor] = OP_BIT_XOR, [CXBinaryOperator_XorAssign] = OP_BIT_XOR,
        [CXBinaryOperator_Or] = OP_BIT_OR,   [CXBinaryOperator_OrAssign] = OP_BIT_OR,
        [CXBinaryOperator_LT] = OP_LT,       [CXBinaryOperator_GT] = OP_GT,
        [CXBinaryOperator_LE] = OP_LE,       [CXBinaryOperator_GE] = OP_GE,
        [CXBinaryOperator_EQ] = OP_EQ,       [CXBinaryOperator_NE] = OP_NE,
        [CXBinaryOperator_LAnd] = OP_AND,    [CXBinaryOperator_LOr] = OP_OR,
        [CXBinaryOperator_Comma] = OP_COMMA,
    };
    return ops[clang_getCursorBinaryOperatorKind(binary)];
}

static struct expr *lower_pointer_arithmetic(struct lowering *l, CXCursor cursor, enum op op,
                                             struct expr *a, struct expr *b)
{
    if (a->type->kind != TYPE_POINTER)
        return make_offset(l, steppable(l, cursor, b), a);
    steppable(l, cursor, a);
    if (b->type->kind != TYPE_POINTER)
        return make_offset(
            l, a, op == OP_ADD ? b : make_unary(l, OP_NEGATE, convert(l, b, TYPE_OF_LONG)));
    struct expr *distance = make_binary(l, OP_SUB, a, b);
    distance->type = TYPE_OF_LONG;
    if (a->type->rows)
        return make_binary(l, OP_DIV, distance, make_var(l, a->type->rows->length, a->place));
    return distance;
}

static struct expr *lower_binary(struct lowering *l, CXCursor cursor, CXCursor left, CXCursor right)
{
    enum op op = operator_of(cursor);
    bool logical = op == OP_AND || op == OP_OR;
    struct expr *a = logical ? lower_condition(l, left) : lower_value(l, left);
    struct expr *b = logical ? lower_condition(l, right) : lower_value(l, right);
    if (op == OP_NONE)
        return make_assign(l, a, b);
    if (cursor.kind == CXCursor_CompoundAssignOperator)
        return make_update(l, cursor, op, a, b);
    if (a->type->kind == TYPE_POINTER || b->type->kind == TYPE_POINTER) {
        if (op == OP_ADD || op == OP_SUB)
            return lower_pointer_arithmetic(l, cursor, op, a, b);
        if (operator_compares(op))
            b = convert(l, b, a->type);
    }
    return make_binary(l, op, a, b);
}

static struct expr *lower_choice(struct lowering *l, cursors operands)
{
    struct expr *test = lower_condition(l, operands.items[0]);
    struct expr *yes = lower_value(l, operands.items[1]), *no = lower_value(l, operands.items[2]);
    struct expr *choice = make(l, EXPR_CHOICE, yes->type, test, yes);
    choice->c = convert(l, no, yes->type);
    return choice;
}

/* The member of `record` that holds `field`, which may lie inside anonymous members. */
static struct expr *select_member(struct lowering *l, CXCursor where, struct expr *record,
                                  CXCursor field)
{
    struct type *owner = lower_type(l, cursor_type(clang_getCursorSemanticParent(field)));
    if (record->type == owner)
        return make_member(l, record, record_field(l, where, owner, field));
    vec_each (member, record->type->fields) {
        if (member->name[0] || member->type->kind != TYPE_RECORD)
            continue;
        struct expr *found = select_member(l, where, make_member(l, record, member), field);
        if (found)
            return found;
    }
    return NULL;
}

static struct expr *lower_member(struct lowering *l, CXCursor cursor, CXCursor operand)
{
    struct expr *record = lower_value(l, operand);
    if (record->type->kind == TYPE_POINTER)
        record = make_deref(l, steppable(l, cursor, record));
    struct expr *member = select_member(l, cursor, record, clang_getCursorReferenced(cursor));
    if (!member)
        refuse(l, cursor, "uses a member that hetmap cannot place");
    return member;
}

static struct expr *lower_constant(struct lowering *l, CXCursor cursor)
{
    struct type *type = lower_type(l, cursor_type(cursor));
    long integer;
    double real;
    /* A name is left alone, since its address may be wanted; reading it is another node. */
    CXCursor named = clang_getCursorReferenced(cursor);
    if (cursor.kind == CXCursor_ParenExpr || cursor.kind == CXCursor_ArraySubscriptExpr ||
        cursor.kind == CXCursor_MemberRefExpr ||
        (cursor.kind == CXCursor_DeclRefExpr && named.kind != CXCursor_EnumConstantDecl))
        return NULL;
    if (type_is_integer(type) && cursor_integer(l->arena, cursor, &integer))
        return make_int(l, type, integer, place_of(l, cursor));
    if (type->kind == TYPE_FLOAT && cursor_real(l->arena, cursor, &real))
        return make_real(l, type, real, place_of(l, cursor));
    return NULL;
}

/* Other sizes are constants. */
static struct expr *lower_variable_size(struct lowering *l, CXCursor cursor, cursors operands)
{
    struct type *size_type = type_integer(8, false);
    struct place place = place_of(l, cursor);
    CXCursor operand = operands.count == 1 ? cursor_unwrapped(l->arena, operands.items[0]) : cursor;
    if (cursor_type(operand).kind == CXType_VariableArray) {
        struct expr *array = lower_expr(l, operand);
        if (array->type->kind == TYPE_ARRAY && expr_is_pure(array))
            return make_int(l, size_type, array->type->size, place);
        if (operand.kind != CXCursor_DeclRefExpr && expr_is_pure(array)) {
            const struct type *whole =
                lower_value(l, cursor_operands(l->arena, operand).items[0])->type;
            if (whole->rows && whole->rows->length && array->type->kind == TYPE_POINTER)
                return make_binary(l, OP_MUL,
                                   convert(l, make_var(l, whole->rows->length, place), size_type),
                                   make_int(l, size_type, whole->target->size, place));
        }
    }
    refuse(l, cursor, "takes the size of a variable-length array");
}

static struct expr *lower_node(struct lowering *l, CXCursor cursor)
{
    struct expr *constant = lower_constant(l, cursor);
    if (constant)
        return constant;
    cursors operands = cursor_operands(l->arena, cursor);
    struct expr *complex_value = lower_complex(l, cursor, operands);
    if (complex_value)
        return complex_value;
    switch (cursor.kind) {
    case CXCursor_DeclRefExpr:
        return lower_reference(l, cursor);
    case CXCursor_ParenExpr:
        return lower_expr(l, operands.items[0]);
    case CXCursor_CStyleCastExpr:
        return lower_cast(l, cursor, operands.items[operands.count - 1]);
    case CXCursor_UnaryOperator:
        return lower_unary(l, cursor, operands.items[0]);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return lower_binary(l, cursor, operands.items[0], operands.items[1]);
    case CXCursor_ConditionalOperator:
        return lower_choice(l, operands);
    case CXCursor_ArraySubscriptExpr:
        return make_deref(l, lower_element_address(l, cursor));
    case CXCursor_MemberRefExpr:
        return lower_member(l, cursor, operands.items[0]);
    case CXCursor_CallExpr:
        return lower_call(l, cursor);
    case CXCursor_CompoundLiteralExpr:
        return lower_compound_literal(l, cursor);
    case CXCursor_StringLiteral:
        refuse(l, cursor, "uses a string literal");
    case CXCursor_StmtExpr:
        return lower_statement_expr(l, cursor);
    case CXCursor_UnaryExpr:
        return lower_variable_size(l, cursor, operands);
    default:
        break;
    }
    if (!clang_Cursor_isNull(cursor_wrapped(l->arena, cursor)))
        return lower_cast(l, cursor, operands.items[0]);
    lower_usable_type(l, cursor, cursor_type(cursor));
    refuse(l, cursor, "uses a kind of expression that hetmap does not translate");
}

struct expr *lower_expr(struct lowering *l, CXCursor cursor)
{
    if (++l->depth > MOST_DEPTH)
        refuse(l, cursor, "nests more than %d levels deep", MOST_DEPTH);
    if (++l->node_count > MOST_NODES)
        refuse(l, cursor, "has more than %d operations, with its callees", MOST_NODES);
    struct expr *expr = lower_node(l, cursor);
    l->depth--;
    return expr;
}
