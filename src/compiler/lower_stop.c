/* Lowering error exits. The device notes the numbers of the message, and the host makes
 * the calls. */
#include "compiler/lowering.h"
#include "compiler/query.h"

static const char printing[] = "printf fprintf puts fputs putchar putc fputc fflush "
                               "__printf_chk __fprintf_chk";
static const char ending[] = "exit _exit _Exit quick_exit abort errx __assert_fail";

const char *host_text(struct lowering *l, CXCursor expression)
{
    for (;;) {
        expression = cursor_unwrapped(l->arena, expression);
        if (clang_getCursorUnaryOperatorKind(expression) != CXUnaryOperator_Extension)
            break;
        expression = cursor_operands(l->arena, expression).items[0];
    }
    if (expression.kind == CXCursor_StringLiteral) {
        const char *text = source_code(l->parse->source, cursor_extent(expression));
        CXCursor function = l->frame->function ? l->frame->definition : l->loop->site->function;
        return starts_with(text, "__") /* __func__ and its like */
                   ? quote_c(l->arena, cursor_name(l->arena, function))
                   : text;
    }
    if (expression.kind != CXCursor_DeclRefExpr)
        return NULL;
    vec_each (binding, l->frame->bindings)
        if (binding.text && cursor_same_entity(binding.declaration, expression))
            return binding.text;
    const char *name = cursor_name(l->arena, expression);
    return among(name, "stdout stderr") && is_from_library(l, clang_getCursorReferenced(expression))
               ? arena_format(l->arena, "hm_rt_%s", name)
               : NULL;
}

/* The call that a statement is, if it is of one of the library's `functions`; else a
 * null cursor. */
static CXCursor call_among(struct lowering *l, CXCursor statement, const char *functions)
{
    CXCursor call = cursor_unwrapped(l->arena, statement);
    if (call.kind == CXCursor_CStyleCastExpr && cursor_type(call).kind == CXType_Void)
        call = cursor_unwrapped(l->arena, cursor_operands(l->arena, call).items[0]);
    CXCursor function =
        call.kind == CXCursor_CallExpr ? call_target(l->arena, call) : clang_getNullCursor();
    bool listed = !clang_Cursor_isNull(function) && is_from_library(l, function) &&
                  among(cursor_name(l->arena, function), functions);
    return listed ? call : clang_getNullCursor();
}

/* Returns the host's expression for it. */
static const char *add_number(struct lowering *l, CXCursor argument, struct expr *numbers)
{
    struct expr *value = lower_value(l, argument);
    if (!type_is_number(value->type))
        refuse(l, argument,
               "prints something other than numbers and literal strings before exiting");
    if (numbers->arguments.count == HM_RT_MAX_STOP_VALUES)
        refuse(l, argument, "prints more than %d numbers before exiting", HM_RT_MAX_STOP_VALUES);
    bool real = value->type->kind == TYPE_FLOAT;
    vec_push(l->arena, &numbers->arguments, convert(l, value, real ? &type_double : TYPE_OF_LONG));
    return arena_format(l->arena, "%sstop->values[%d].%c",
                        value->type->size < 8 && !real ? "(int)" : "", numbers->arguments.count - 1,
                        real ? 'd' : 'i');
}

static struct host_call host_call_of(struct lowering *l, CXCursor call, struct expr *numbers)
{
    struct host_call made = { .function = cursor_name(l->arena, call_target(l->arena, call)) };
    struct text arguments = { .arena = l->arena };
    for (int i = 0; i < clang_Cursor_getNumArguments(call); i++) {
        CXCursor argument = clang_Cursor_getArgument(call, (unsigned)i);
        const char *text = host_text(l, argument);
        text_join(&arguments, ", ", text ? text : add_number(l, argument, numbers));
        if (i == 0)
            made.first_type = text ? "const void *" : "int";
    }
    made.arguments = text_string(&arguments);
    return made;
}

struct stmt *lower_stop(struct lowering *l, cursors statements, int *next)
{
    int last = *next;
    while (last + 1 < statements.count &&
           !clang_Cursor_isNull(call_among(l, statements.items[last], printing)))
        last++;
    if (clang_Cursor_isNull(call_among(l, statements.items[last], ending)))
        return NULL;
    struct place place = place_of(l, statements.items[*next]);
    struct expr *numbers =
        NEW(l->arena, struct expr, .kind = EXPR_LIST, .type = &type_void, .place = place);
    host_calls calls = { 0 };
    for (; *next <= last; ++*next) {
        CXCursor call = call_among(l, statements.items[*next], *next < last ? printing : ending);
        vec_push(l->arena, &calls, host_call_of(l, call, numbers));
    }
    vec_push(l->arena, &l->kernel->stops, calls);
    if (l->frame->function)
        l->frame->function->stops = true;
    return NEW(l->arena, struct stmt, .kind = STMT_STOP, .place = place, .expr = numbers,
               .site = l->kernel->stops.count);
}
