/* Printing statements and callees. */
#include "compiler/printer.h"

static void print_vline(struct printer *p, const char *format, va_list arguments, const char *end)
    __attribute__((format(printf, 2, 0)));

static void print_vline(struct printer *p, const char *format, va_list arguments, const char *end)
{
    const char *line = arena_vformat(p->arena, format, arguments);
    text_format(&p->code, "%*s%s%s\n", *line || *end ? 4 * p->indent : 0, "", line,
                *line ? end : end + !!*end);
    p->place.line++;
}

void print_line(struct printer *p, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_vline(p, format, arguments, "");
    va_end(arguments);
}

void print_open(struct printer *p, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_vline(p, format, arguments, " {");
    va_end(arguments);
    p->indent++;
}

void print_close(struct printer *p)
{
    p->indent--;
    print_line(p, "}");
}

/* Only the file's name is given, so that a kernel's text, and its place in the cache, does not
 * depend on where it was built. */
static void print_place(struct printer *p, struct place place)
{
    bool same_file = p->place.file && same(p->place.file, place.file);
    if (same_file && (place.line == p->place.line || place.line == p->last_line)) {
        p->last_line = place.line;
        return;
    }
    text_format(&p->code, "#line %d%s%s\n", MAX(place.line, 1), same_file ? "" : " ",
                same_file ? "" : quote_c(p->arena, base_name(place.file)));
    p->place = place;
    p->last_line = place.line;
}

/* The assignment that `stmt` starts with, if it is the first value of the variable
 * just declared. */
static const struct expr *initialiser_of(const struct stmt *declaration, const struct stmt *stmt)
{
    struct expr *expr = stmt->kind == STMT_EXPR ? stmt->expr : NULL;
    bool sets = declaration->kind == STMT_DECLARE && !declaration->zeroed &&
                !declaration->var->in_scratch && expr && expr->kind == EXPR_ASSIGN &&
                expr->op == OP_NONE && expr_is_var(expr->a, declaration->var);
    return sets ? expr->b : NULL;
}

static void print_stmt(struct printer *p, struct stmt *stmt);

/* A caller goes on with the value until its statement ends, and 1 is the least likely to trap. */
static const char *leaving(struct printer *p)
{
    if (!p->function)
        return "goto hm_done;";
    const struct type *type = p->function->returns;
    if (type->kind == TYPE_VOID)
        return "return;";
    return type_is_number(type) ? "return 1;"
                                : arena_format(p->arena, "{ %s hm_none = { 0 }; return hm_none; }",
                                               print_type(p, type, NULL));
}

static bool find_stopping_call(struct expr *expr, void *found)
{
    *(bool *)found |= expr->kind == EXPR_CALL && expr->callee->stops;
    return true;
}

/* Follows a statement's own expressions, if a callee in them may have come to an error exit. */
static void print_stop_test(struct printer *p, const struct stmt *stmt)
{
    bool may_stop = false;
    walk_expr(stmt->start, find_stopping_call, &may_stop);
    walk_expr(stmt->expr, find_stopping_call, &may_stop);
    walk_expr(stmt->step, find_stopping_call, &may_stop);
    if (may_stop)
        print_line(p, "if (*hm_stopped) %s", leaving(p));
}

/* The first thread to stop fills in a struct hm_rt_stop. */
static void print_stop(struct printer *p, const struct stmt *stmt)
{
    const char *shared = p->dialect->shared;
    print_open(p, "if (!*hm_stopped && %s((%sunsigned *)hm_results, 0u, %du) == 0)",
               p->dialect->swap[0], shared, stmt->site);
    vec_each (number, stmt->expr->arguments)
        print_line(p, "((%s%s *)hm_results)[%d] = (%s);", shared, print_type(p, number->type, NULL),
                   number_at + 1, print_expr(p, number));
    print_close(p);
    print_line(p, "*hm_stopped = 1;");
    print_line(p, "%s", leaving(p));
}

void print_body(struct printer *p, struct stmt *stmt)
{
    if (stmt->kind != STMT_BLOCK) {
        print_stmt(p, stmt);
        return;
    }
    for (int i = 0; i < stmt->children.count; i++) {
        struct stmt *child = stmt->children.items[i];
        const struct expr *value = i + 1 < stmt->children.count && !p->in_tile
                                       ? initialiser_of(child, stmt->children.items[i + 1])
                                       : NULL;
        if (!value) {
            print_stmt(p, child);
            continue;
        }
        print_place(p, child->place);
        print_line(p, value->op == OP_COMMA ? "%s = (%s);" : "%s = %s;",
                   print_declarator(p, child->var), print_expr(p, value));
        print_stop_test(p, stmt->children.items[++i]);
    }
}

void print_iteration(struct printer *p, struct stmt *stmt)
{
    if (!stmt_leaves_by(stmt, STMT_CONTINUE)) {
        print_body(p, stmt);
        return;
    }
    print_open(p, "do");
    print_body(p, stmt);
    p->indent--;
    print_line(p, "} while (0);");
}

/* Counting in `long` cannot wrap back into range. */
static const char *lane_value(struct printer *p, const struct loop *lane, int axis)
{
    long stride = 1;
    poly_is_constant(lane->stride, &stride);
    return arena_format(p->arena, "(long)(%s) %c hm_index%d%s", print_expr(p, lane->stmt->start->b),
                        lane->downward ? '-' : '+', p->spread->place[axis],
                        stride == 1 ? "" : arena_format(p->arena, " * %ld", stride));
}

void print_lane_counter(struct printer *p, const struct loop *lane, int axis)
{
    print_line(p, "%s = (%s)(%s);", print_name(p, lane->var), print_type(p, lane->var->type, NULL),
               lane_value(p, lane, axis));
}

/* This thread's one iteration of a loop. */
static void print_lane(struct printer *p, const struct loop *lane, int axis)
{
    /* Without a test around them, a device's compiler can keep a thread's sums in registers. */
    bool tested = !p->spread->uniform[axis];
    if (tested)
        print_open(p, "if (%s %s (long)(%s))", lane_value(p, lane, axis), operator_text(lane->test),
                   print_expr(p, lane->bound));
    print_lane_counter(p, lane, axis);
    print_iteration(p, lane->stmt->body);
    if (tested)
        print_close(p);
}

static void print_loop(struct printer *p, struct stmt *loop)
{
    const struct loop *lane;
    int axis = p->spread ? spread_axis_of(p->spread, loop, &lane) : 0;
    if (axis) {
        print_lane(p, lane, axis);
        return;
    }
    if (print_search(p, loop))
        return;
    print_open(p, "for (%s; %s; %s)", print_expr(p, loop->start), print_expr(p, loop->expr),
               print_expr(p, loop->step));
    print_stop_test(p, loop);
    print_body(p, loop->body);
    print_close(p);
}

static void print_if(struct printer *p, struct stmt *stmt)
{
    print_open(p, "if (%s)", print_expr(p, stmt->expr));
    print_stop_test(p, stmt);
    print_body(p, stmt->body);
    if (stmt->other) {
        p->indent--;
        print_open(p, "} else");
        print_stop_test(p, stmt);
        print_body(p, stmt->other);
    }
    print_close(p);
}

static void print_in_switch(struct printer *p, struct stmt *stmt)
{
    bool scoped = stmt->kind == STMT_BLOCK || stmt->kind == STMT_LOOP;
    if (scoped)
        print_open(p, "%s", "");
    print_stmt(p, stmt);
    if (scoped)
        print_close(p);
}

/* C++ will not jump past an initialised declaration, so those go in front or in a scope. */
static void print_switch(struct printer *p, struct stmt *stmt)
{
    vec_each (child, stmt->body->children)
        if (child->kind == STMT_DECLARE)
            print_stmt(p, child);
    print_open(p, "switch (%s)", print_expr(p, stmt->expr));
    vec_each (child, stmt->body->children)
        if (child->kind != STMT_DECLARE)
            print_in_switch(p, child);
    print_close(p);
}

static void print_case(struct printer *p, const struct stmt *stmt)
{
    p->indent--;
    if (stmt->expr)
        print_line(p, "case %s:;", print_expr(p, stmt->expr));
    else
        print_line(p, "default:;");
    p->indent++;
}

static void print_stmt(struct printer *p, struct stmt *stmt)
{
    if (stmt->kind != STMT_BLOCK)
        print_place(p, stmt->place);
    switch (stmt->kind) {
    case STMT_BLOCK: /* every name is unique, so it needs no scope */
        print_body(p, stmt);
        break;
    case STMT_DECLARE:
        if (!stmt->var->lasting)
            print_declaration(p, stmt->var, stmt->zeroed);
        break;
    case STMT_EXPR:
        if (!print_relayed(p, stmt))
            print_line(p, "%s;", print_expr(p, stmt->expr));
        break;
    case STMT_IF:
        print_if(p, stmt);
        break;
    case STMT_LOOP:
        print_loop(p, stmt);
        break;
    case STMT_DO:
        print_open(p, "do");
        print_stop_test(p, stmt);
        print_body(p, stmt->body);
        p->indent--;
        print_line(p, "} while (%s);", print_expr(p, stmt->expr));
        break;
    case STMT_SWITCH:
        print_switch(p, stmt);
        break;
    case STMT_CASE:
        print_case(p, stmt);
        break;
    case STMT_BREAK:
    case STMT_CONTINUE:
        print_line(p, "%s;", stmt->kind == STMT_BREAK ? "break" : "continue");
        break;
    case STMT_RETURN:
        print_line(p, "return%s%s;", stmt->expr ? " " : "", print_expr(p, stmt->expr));
        return;
    case STMT_DORMANT:
        print_line(p, "/* A launch that may come here stays on the host. */");
        return;
    case STMT_STOP:
        print_stop(p, stmt);
        return;
    }
    print_stop_test(p, stmt);
}

void print_function(struct printer *p, const struct function *function)
{
    struct text parameters = { .arena = p->arena };
    p->function = function;
    vec_each (parameter, function->parameters)
        text_join(&parameters, ", ", print_declarator(p, parameter));
    print_context(p, function, true, &parameters);
    const char *returns = print_type(p, function->returns, &function->returned);
    print_place(p, function->body->place);
    print_open(p, "%s %s %s(%s)", p->dialect->function, returns, print_callee_name(p, function),
               parameters.length ? parameters.data : "void");
    print_body(p, function->body);
    stmts body = function->body->children;
    /* C lets a function end without a value if the caller ignores it; C++ does not. */
    if (function->returns->kind != TYPE_VOID &&
        (body.count == 0 || body.items[body.count - 1]->kind != STMT_RETURN)) {
        print_line(p, "%s hm_none = { 0 };", returns);
        print_line(p, "return hm_none;");
    }
    print_close(p);
    print_line(p, "%s", "");
}
