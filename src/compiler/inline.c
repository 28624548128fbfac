/* Bringing a callee's loops into the kernel's own body, where threads can divide them. */
#include "compiler/pointers.h"

/* Analyses take time in proportion to a body's branches times its variables. */
enum { MOST_INLINED = 32 };

struct inlining {
    struct kernel *kernel;
    int count;
};

struct calls {
    const struct function *callee;
    int count;
};

static bool count_calls(struct expr *expr, void *context)
{
    struct calls *calls = context;
    calls->count += expr->kind == EXPR_CALL && expr->callee == calls->callee;
    return true;
}

static bool find_loop(struct stmt *stmt, void *found)
{
    *(bool *)found |= stmt->kind == STMT_LOOP;
    return true;
}

/* Its variables and statements become the kernel's, so no other call may need them. */
static bool is_wanted(struct kernel *kernel, const struct function *callee)
{
    struct calls calls = { .callee = callee };
    bool has_loop = false;
    walk_stmts(callee->body, find_loop, &has_loop);
    if (!has_loop || stmt_leaves_by(callee->body, STMT_RETURN))
        return false;
    walk_kernel(kernel, count_calls, &calls);
    return calls.count == 1;
}

static void pass(struct arena *arena, struct var *parameter, struct expr *argument,
                 struct stmt *block)
{
    struct place place = block->place;
    struct expr *name = NEW(arena, struct expr, .kind = EXPR_VAR, .type = parameter->type,
                            .var = parameter, .place = place);
    vec_push(arena, &block->children,
             NEW(arena, struct stmt, .kind = STMT_DECLARE, .var = parameter, .place = place));
    vec_push(arena, &block->children,
             NEW(arena, struct stmt, .kind = STMT_EXPR, .place = place,
                 .expr = NEW(arena, struct expr, .kind = EXPR_ASSIGN, .type = parameter->type,
                             .a = name, .b = argument, .place = place)));
}

static bool expand(struct stmt *stmt, void *context)
{
    struct inlining *inlining = context;
    struct kernel *kernel = inlining->kernel;
    const struct expr *call = stmt->kind == STMT_EXPR ? stmt->expr : NULL;
    if (!call || call->kind != EXPR_CALL || inlining->count == MOST_INLINED ||
        !is_wanted(kernel, call->callee))
        return true;
    *stmt = (struct stmt){ .kind = STMT_BLOCK, .place = stmt->place };
    vec_each (argument, call->arguments)
        pass(kernel->arena, call->callee->parameters.items[argument_at], argument, stmt);
    vec_push(kernel->arena, &stmt->children, call->callee->body);
    inlining->count++;
    int kept = 0;
    vec_each (function, kernel->functions)
        if (function != call->callee)
            kernel->functions.items[kept++] = function;
    kernel->functions.count = kept;
    return true;
}

void calls_inline(struct kernel *kernel)
{
    walk_stmts(kernel->body, expand, &(struct inlining){ .kernel = kernel });
}
