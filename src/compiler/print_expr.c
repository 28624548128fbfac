/* Printing expressions, in the C that CUDA and OpenCL read alike. */
#include "compiler/builtin.h"
#include "compiler/pointers.h"
#include "compiler/printer.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

/* Decimal where no rounding is involved in reading it back; else hexadecimal. */
const char *print_real(struct printer *p, const struct type *type, double value)
{
    const char *suffix = type->size == 4 ? "f" : "";
    if (!isfinite(value)) {
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        return arena_format(p->arena, "(%s)%s(0x%lxL)", print_type(p, type, NULL),
                            p->dialect->double_from_bits, bits);
    }
    if (fabs(value) < 1e6 && value * 64 == floor(value * 64))
        return arena_format(p->arena, value == floor(value) ? "%.1f%s" : "%.12g%s", value, suffix);
    return arena_format(p->arena, "%a%s /* %g */", value, suffix, value);
}

static const char *integer_text(struct printer *p, const struct type *type, long value)
{
    if (type->kind == TYPE_POINTER || type->size < 4 ||
        (type->size == 4 && type->is_signed && value != INT_MIN))
        return arena_format(p->arena, "%ld", value);
    if (!type->is_signed)
        return arena_format(p->arena, type->size == 4 ? "%luu" : "%luUL", (unsigned long)value);
    if (type->size == 4)
        return "(-2147483647 - 1)";
    return value == LONG_MIN ? "(-9223372036854775807L - 1)"
                             : arena_format(p->arena, "%ldL", value);
}

/* C's levels, loosest first. The bitwise and shift operators always get brackets, for
 * the reader. */
enum level {
    COMMA,
    ASSIGNMENT,
    CHOICE,
    OR,
    AND,
    BITWISE,
    COMPARISON,
    SUM,
    PRODUCT,
    PREFIX,
    POSTFIX
};

struct printed {
    const char *text;
    enum level level;
};

static struct printed print_node(struct printer *p, const struct expr *expr);

static const char *operand(struct printer *p, const struct expr *expr, enum level least)
{
    struct printed printed = print_node(p, expr);
    return printed.level >= least ? printed.text : arena_format(p->arena, "(%s)", printed.text);
}

#define AT(level, ...) ((struct printed){ arena_format(p->arena, __VA_ARGS__), level })

static struct printed print_binary(struct printer *p, const struct expr *expr)
{
    enum op op = expr->kind == EXPR_OFFSET ? OP_ADD : expr->op;
    if (op == OP_COMMA)
        return AT(COMMA, "%s, %s", operand(p, expr->a, COMMA), operand(p, expr->b, COMMA));
    enum level level = op == OP_OR             ? OR
                       : op == OP_AND          ? AND
                       : operator_compares(op) ? COMPARISON
                       : op <= OP_SUB          ? SUM
                       : op <= OP_REM          ? PRODUCT
                                               : BITWISE;
    enum level right = level == BITWISE ? PREFIX : level + 1;
    enum level left = level == BITWISE || level == COMPARISON ? right : level;
    return AT(level, "%s %s %s", operand(p, expr->a, left), operator_text(op),
              operand(p, expr->b, right));
}

/* An lvalue as it lies in memory, where a pointer is a number. */
static struct printed print_stored(struct printer *p, const struct expr *expr)
{
    const struct expr *a = expr->a;
    const char *kept = print_kept(p, expr);
    if (kept)
        return AT(POSTFIX, "%s", kept);
    if (expr->kind == EXPR_VAR)
        return AT(POSTFIX, "%s", print_name(p, expr->var));
    if (expr->kind == EXPR_DEREF && a->kind == EXPR_OFFSET)
        return AT(POSTFIX, "%s[%s]", operand(p, a->a, POSTFIX), operand(p, a->b, ASSIGNMENT));
    if (expr->kind == EXPR_DEREF)
        return AT(PREFIX, "*%s", operand(p, a, PREFIX));
    if (a->kind == EXPR_DEREF && a->a->kind != EXPR_OFFSET)
        return AT(POSTFIX, "%s->%s", operand(p, a->a, POSTFIX), print_field_name(p, expr->field));
    return AT(POSTFIX, "%s.%s", operand(p, a, POSTFIX), print_field_name(p, expr->field));
}

/* The device's pointer of `type` for a host address within `root`. */
static struct printed print_followed(struct printer *p, const struct type *type,
                                     const struct var *root, const char *address)
{
    const char *bytes = arena_format(p->arena, "%schar *", p->dialect->shared);
    if (!root)
        return AT(PREFIX, "(%s)(%s)", print_type(p, type, NULL), address);
    const char *helper =
        print_helper(p, bytes, "hm_follow",
                     arena_format(p->arena,
                                  "(%sroot, unsigned long origin, unsigned long address)\n"
                                  "{ return address ? root + (long)(address - origin) : 0; }\n",
                                  bytes));
    return AT(PREFIX, "(%s)%s((%s)%s, %s_origin, %s)", print_type(p, type, NULL), helper, bytes,
              print_name(p, root), print_name(p, root), address);
}

static const char *host_address(struct printer *p, const struct var *root,
                                const struct expr *pointer)
{
    const char *bytes = arena_format(p->arena, "%schar *", p->dialect->shared);
    if (!root)
        return arena_format(p->arena, "(unsigned long)%s", operand(p, pointer, PREFIX));
    const char *helper =
        print_helper(p, "unsigned long", "hm_on_host",
                     arena_format(p->arena,
                                  "(%sroot, unsigned long origin, %spointer)\n"
                                  "{ return pointer ? origin + (pointer - root) : 0; }\n",
                                  bytes, bytes));
    return arena_format(p->arena, "%s((%s)%s, %s_origin, (%s)%s)", helper, bytes,
                        print_name(p, root), print_name(p, root), bytes,
                        operand(p, pointer, PREFIX));
}

static struct printed print_pointer_store(struct printer *p, const struct expr *expr)
{
    const char *target = print_stored(p, expr->a).text, *op = operator_text(expr->op);
    if (expr->op == OP_NONE)
        return print_followed(
            p, expr->type, expr->var,
            arena_format(p->arena, "%s = %s", target, host_address(p, expr->var, expr->b)));
    long bytes = expr->type->target->size;
    const char *moved =
        arena_format(p->arena, "%s %s= %ldL * %s", target, op, bytes, operand(p, expr->b, PREFIX));
    if (expr->postfix)
        moved = arena_format(p->arena, "(%s) - %s%ldL", moved, op, bytes);
    return print_followed(p, expr->type, expr->a->var, moved);
}

static struct printed print_assignment(struct printer *p, const struct expr *expr)
{
    const char *op = operator_text(expr->op);
    if (expr_is_stored_pointer(expr->a))
        return print_pointer_store(p, expr);
    if (expr->atomic && (expr->op != OP_NONE || expr->postfix))
        return AT(POSTFIX, "%s(&%s, %s)", print_atomic_helper(p, expr),
                  operand(p, expr->a, POSTFIX), operand(p, expr->b, ASSIGNMENT));
    if (expr->postfix)
        return AT(POSTFIX, "%s%s%s", operand(p, expr->a, POSTFIX), op, op);
    return AT(ASSIGNMENT, "%s %s= %s", operand(p, expr->a, PREFIX), op,
              operand(p, expr->b, ASSIGNMENT));
}

static struct printed print_call(struct printer *p, const struct expr *expr)
{
    struct text arguments = { .arena = p->arena };
    vec_each (argument, expr->arguments) {
        const char *text = operand(p, argument, ASSIGNMENT);
        /* A builtin is overloaded, so a comparison must not reach it as a bool. */
        if (expr->kind == EXPR_BUILTIN && argument->type->kind == TYPE_INT)
            text = arena_format(p->arena, "(%s)(%s)", print_type(p, argument->type, NULL), text);
        text_join(&arguments, ", ", text);
    }
    if (expr->kind == EXPR_CALL) {
        print_context(p, expr->callee, false, &arguments);
        return AT(POSTFIX, "%s(%s)", print_callee_name(p, expr->callee), text_string(&arguments));
    }
    const char *name = expr->builtin->spelling[p->dialect_index];
    if (expr->type->kind == TYPE_INT)
        return AT(PREFIX, "(%s)%s(%s)", print_type(p, expr->type, NULL), name, arguments.data);
    return AT(POSTFIX, "%s(%s)", name, arguments.data);
}

static bool is_constant(const struct expr *expr, long value)
{
    bool narrow = expr->type->size < 8; /* whose -1 may be unsigned */
    return expr->kind == EXPR_INT && (narrow ? (int)expr->integer : expr->integer) == value;
}

/* x, if `expr` is an integer's -x, 0 - x, x * -1, -1 * x or x / -1. */
static const struct expr *negated(const struct expr *expr)
{
    if (expr->type->kind != TYPE_INT || (expr->kind != EXPR_UNARY && expr->kind != EXPR_BINARY))
        return NULL;
    bool divides = expr->op == OP_DIV && expr->type->is_signed;
    if (expr->op == OP_NEGATE || ((expr->op == OP_MUL || divides) && is_constant(expr->b, -1)))
        return expr->a;
    return (expr->op == OP_SUB && is_constant(expr->a, 0)) ||
                   (expr->op == OP_MUL && is_constant(expr->a, -1))
               ? expr->b
               : NULL;
}

static struct printed print_node(struct printer *p, const struct expr *expr)
{
    const struct expr *a = expr->a, *opposite = p->hides_negation ? negated(expr) : NULL;
    if (opposite)
        return AT(PREFIX, "(%s)hm_negate%ld(%s)", print_type(p, expr->type, NULL),
                  8 * expr->type->size, operand(p, opposite, ASSIGNMENT));
    switch (expr->kind) {
    case EXPR_INT:
        return AT(PREFIX, "%s", integer_text(p, expr->type, expr->integer));
    case EXPR_FLOAT:
        return AT(PREFIX, "%s", print_real(p, expr->type, expr->real));
    case EXPR_VAR:
    case EXPR_DEREF:
    case EXPR_MEMBER:
        if (expr_is_stored_pointer(expr))
            return print_followed(p, expr->type, expr->var, print_stored(p, expr).text);
        return print_stored(p, expr);
    case EXPR_ADDRESS:
        if (!type_equal(expr->type->target, a->type))
            return print_node(p, a);
        return AT(PREFIX, "&%s",
                  expr_is_stored_pointer(a) ? print_stored(p, a).text : operand(p, a, POSTFIX));
    case EXPR_UNARY: { /* two minus signs must not meet */
        const char *text = operand(p, a, PREFIX);
        return AT(PREFIX, text[0] == '-' ? "%s(%s)" : "%s%s", operator_text(expr->op), text);
    }
    case EXPR_OFFSET:
    case EXPR_BINARY:
        return print_binary(p, expr);
    case EXPR_ASSIGN:
        return print_assignment(p, expr);
    case EXPR_CHOICE:
        return AT(CHOICE, "%s ? %s : %s", operand(p, a, OR), operand(p, expr->b, CHOICE),
                  operand(p, expr->c, CHOICE));
    case EXPR_CAST: {
        struct objects targets = pointer_targets(expr);
        return AT(PREFIX, "(%s)%s", print_type(p, expr->type, &targets), operand(p, a, PREFIX));
    }
    default:
        return print_call(p, expr);
    }
}

struct hazard {
    bool negates, shifts;
};

static bool find_hazard(struct expr *expr, void *context)
{
    struct hazard *hazard = context;
    hazard->negates |= negated(expr) != NULL;
    hazard->shifts |= expr->type->kind == TYPE_INT &&
                      (expr->op == OP_SHR || expr->op == OP_DIV || expr->op == OP_REM);
    return true;
}

/* CUDA 13.0's assembler can fold a negation into a shift-and-add, which then negates last: for odd
 * i, `i + (-i >> 1)` comes out one too large. Division by a constant has such shifts too. */
void print_negation_helpers(struct printer *p)
{
    struct hazard hazard = { 0 };
    vec_each (function, p->kernel->functions)
        walk_exprs(function->body, find_hazard, &hazard);
    walk_exprs(p->kernel->body, find_hazard, &hazard);
    p->hides_negation = hazard.negates && hazard.shifts;
    if (p->hides_negation)
        text_add(&p->types, "static __device__ inline unsigned hm_negate32(unsigned x)\n"
                            "{ asm(\"not.b32 %0, %0;\" : \"+r\"(x)); return x + 1; }\n"
                            "static __device__ inline unsigned long hm_negate64(unsigned long x)\n"
                            "{ asm(\"not.b64 %0, %0;\" : \"+l\"(x)); return x + 1; }\n");
}

const char *print_expr(struct printer *p, const struct expr *expr)
{
    return expr ? print_node(p, expr).text : "";
}
