/* Printing atomic assignments as functions: a device's own operation, or else compare and swap. */
#include "compiler/pointers.h"
#include "compiler/printer.h"

static const char *word_type(const struct printer *p, long bytes)
{
    return bytes < 8                        ? "unsigned"
           : p->dialect_index == HM_RT_CUDA ? "unsigned long long"
                                            : "unsigned long";
}

/* The call that does it and gives the old value, or NULL. */
static const char *native_call(struct printer *p, const struct expr *expr)
{
    static const char *const names[][HM_RT_DIALECTS] = {
        [OP_ADD] = { "Add", "add" },     [OP_SUB] = { "Add", "add" },
        [OP_BIT_AND] = { "And", "and" }, [OP_BIT_OR] = { "Or", "or" },
        [OP_BIT_XOR] = { "Xor", "xor" },
    };
    const struct type *type = expr->type;
    bool cuda = p->dialect_index == HM_RT_CUDA, adds = expr->op == OP_ADD || expr->op == OP_SUB;
    const char *name = expr->op <= OP_BIT_XOR ? names[expr->op][p->dialect_index] : NULL;
    const char *sign = expr->op == OP_SUB ? "-" : "", *word = word_type(p, type->size);
    if (!name || expr->reversed || type->size < 4)
        return NULL;
    if (type->kind == TYPE_FLOAT)
        return cuda && expr->b->type == type
                   ? arena_format(p->arena, "atomicAdd(at, %soperand)", sign)
                   : NULL;
    if (!cuda && type->size == 8 && !adds)
        return NULL;
    return arena_format(p->arena, "%s%s((%s%s *)at, %s(%s)operand)",
                        cuda              ? "atomic"
                        : type->size == 8 ? "atom_"
                                          : "atomic_",
                        name, p->dialect->shared, word, sign, word);
}

static const char *new_value(struct printer *p, const struct expr *expr)
{
    const char *op = operator_text(expr->op), *type = print_type(p, expr->type, NULL);
    if (expr->op == OP_NONE)
        return "operand";
    if (expr->op == OP_MIN || expr->op == OP_MAX)
        return arena_format(p->arena, "operand %s old ? operand : old", op);
    return arena_format(p->arena, expr->reversed ? "(%s)(operand %s old)" : "(%s)(old %s operand)",
                        type, op);
}

/* A narrow number is swapped as a part of its word. A swap that would change nothing is
 * left out. */
static const char *swapping_loop(struct printer *p, const struct expr *expr)
{
    long bytes = expr->type->size, word_bytes = MAX(bytes, 4);
    const char *type = print_type(p, expr->type, NULL), *word = word_type(p, bytes);
    const char *shared = p->dialect->shared;
    return arena_format(
        p->arena,
        "    int part = (unsigned long)at %% %ld / %ld;\n"
        "    %s%s *whole = (%s%s *)(at - part);\n"
        "    union { %s word; %s parts[%ld]; } seen, next;\n"
        "    seen.word = *(volatile %s%s *)whole;\n"
        "    %s old;\n"
        "    for (;;) {\n"
        "        next.word = seen.word;\n"
        "        old = seen.parts[part];\n"
        "        next.parts[part] = %s;\n"
        "        %s found = next.word == seen.word ? seen.word : %s(whole, seen.word, next.word);\n"
        "        if (found == seen.word) break;\n"
        "        seen.word = found;\n"
        "    }\n",
        word_bytes, bytes, shared, word, shared, word, word, type, word_bytes / bytes, shared, word,
        type, new_value(p, expr), word, p->dialect->swap[bytes == 8]);
}

const char *print_atomic_helper(struct printer *p, const struct expr *assignment)
{
    static const char extension[] = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n";
    struct objects targets = lvalue_objects(assignment->a);
    bool own = objects_private(p->kernel, &targets) || assignment->a->kind == EXPR_VAR;
    const char *type = print_type(p, assignment->type, NULL), *native = native_call(p, assignment);
    const char *body = own      ? arena_format(p->arena, "    %s old = *at;\n    *at = %s;\n", type,
                                               new_value(p, assignment))
                       : native ? arena_format(p->arena, "    %s old = %s;\n", type, native)
                                : swapping_loop(p, assignment);
    if (p->dialect_index == HM_RT_OPENCL && assignment->type->size == 8 &&
        !strstr(p->types.data, extension))
        text_add(&p->types, extension);
    return print_helper(p, type, "hm_atomic",
                        arena_format(p->arena, "(%s%s *at, %s operand)\n{\n%s    return %s;\n}\n",
                                     own ? "" : p->dialect->shared, type,
                                     print_type(p, assignment->b->type, NULL), body,
                                     assignment->postfix ? "old" : new_value(p, assignment)));
}
