/* Lowering calls: builtins by name, and the file's own functions by cloning them. */
#include "compiler/builtin.h"
#include "compiler/lowering.h"

static struct type *type_of_letter(char letter, struct type *argument)
{
    if (letter == '*')
        return argument == &type_float ? argument : &type_double;
    if (letter == 'f' || letter == 'd')
        return letter == 'f' ? &type_float : &type_double;
    return type_integer(letter == 'i' || letter == 'I' ? 4 : 8, letter == 'i' || letter == 'l');
}

static struct expr *lower_builtin(struct lowering *l, CXCursor call, const struct builtin *builtin)
{
    int count = clang_Cursor_getNumArguments(call);
    if (count + 1 != (int)strlen(builtin->signature))
        refuse(l, call, "calls %s() with %d arguments", builtin->name, count);
    struct expr *expr =
        NEW(l->arena, struct expr, .kind = EXPR_BUILTIN, .builtin = builtin,
            .type = type_of_letter(builtin->signature[0], NULL), .place = place_of(l, call));
    for (int i = 0; i < count; i++) {
        struct expr *argument = lower_expr(l, clang_Cursor_getArgument(call, (unsigned)i));
        struct type *type = type_of_letter(builtin->signature[i + 1], argument->type);
        vec_push(l->arena, &expr->arguments, convert(l, argument, type));
    }
    return expr;
}

/* Hints to the host's optimiser leave just their first argument. */
static struct expr *lower_hint(struct lowering *l, CXCursor call)
{
    struct expr *pointer = lower_expr(l, clang_Cursor_getArgument(call, 0));
    for (int i = 1; i < clang_Cursor_getNumArguments(call); i++)
        if (!expr_is_pure(lower_expr(l, clang_Cursor_getArgument(call, (unsigned)i))))
            refuse(l, call, "gives a hint an argument with side effects");
    return convert(l, pointer, lower_type(l, cursor_type(call)));
}

static CXCursor find_helper(struct lowering *l, const char *name)
{
    if (starts_with(name, "__builtin_"))
        name += strlen("__builtin_");
    const char *wanted = arena_format(l->arena, "hm_rt_%s", name);
    for (int i = l->parse->top_level.count - 1; i >= 0; i--) {
        CXCursor helper = l->parse->top_level.items[i];
        if (cursor_offset(helper) < l->parse->source->length)
            break;
        if (same(cursor_name(l->arena, helper), wanted))
            return helper;
    }
    return clang_getNullCursor();
}

/* Whether the linker may put another function in this one's place. */
static bool is_replaceable(struct lowering *l, CXCursor definition)
{
    const struct source *source = l->parse->source;
    cursors parts = cursor_children(l->arena, definition);
    vec_each (part, parts)
        if (clang_isAttribute(part.kind) &&
            among(source_code(source, cursor_extent(part)), "weak __weak__"))
            return true;
    return strings_contain(&source->weak_names, cursor_name(l->arena, definition));
}

static struct function *lower_function(struct lowering *l, CXCursor call, CXCursor definition)
{
    vec_each (known, l->functions)
        if (cursor_same_entity(known.definition, definition))
            return known.function;
    const char *name = cursor_name(l->arena, definition);
    for (const struct frame *frame = l->frame; frame->function; frame = frame->caller)
        if (cursor_same_entity(frame->definition, definition))
            refuse(l, call, "calls %s(), which is recursive", name);
    if (clang_Cursor_isVariadic(definition) && clang_Cursor_getNumArguments(definition) > 0)
        refuse(l, call, "calls %s(), which takes a variable number of arguments", name);
    if (is_replaceable(l, definition))
        refuse(l, call, "calls %s(), which is weak: the linker may choose another", name);
    require_plain_code(l, definition, definition);

    struct function *function =
        NEW(l->arena, struct function, .name = name, .body = make_block(l, place_of(l, definition)),
            .returns = lower_usable_type(l, definition, clang_getCursorResultType(definition)));
    struct frame frame = { .caller = l->frame,
                           .definition = definition,
                           .function = function,
                           .temporaries = function->body };
    l->frame = &frame;
    bool has_pointers = function->returns->kind == TYPE_POINTER;
    for (int i = 0; i < clang_Cursor_getNumArguments(definition); i++) {
        struct var *parameter =
            declare_var(l, clang_Cursor_getArgument(definition, (unsigned)i), function->body);
        vec_push(l->arena, &function->parameters, parameter);
        has_pointers |= parameter->type->kind == TYPE_POINTER;
    }
    cursors parts = cursor_children(l->arena, definition);
    struct stmt *body = lower_stmt(l, parts.items[parts.count - 1]);
    vec_each (stmt, body->children)
        append_stmt(l, function->body, stmt);
    l->frame = frame.caller;

    function->id = l->kernel->functions.count;
    vec_push(l->arena, &l->kernel->functions, function);
    if (!has_pointers)
        vec_push(l->arena, &l->functions, (struct known_function){ definition, function });
    return function;
}

static struct expr *call_function(struct lowering *l, CXCursor call, CXCursor definition)
{
    struct function *callee = lower_function(l, call, definition);
    if (clang_Cursor_getNumArguments(call) != callee->parameters.count)
        refuse(l, call, "calls %s() with the wrong number of arguments", callee->name);
    struct expr *expr = NEW(l->arena, struct expr, .kind = EXPR_CALL, .type = callee->returns,
                            .callee = callee, .place = place_of(l, call));
    vec_each (parameter, callee->parameters) {
        struct expr *argument =
            decayed(l, lower_expr(l, clang_Cursor_getArgument(call, (unsigned)parameter_at)));
        if (argument->type->kind != parameter->type->kind &&
            !(type_is_number(argument->type) && type_is_number(parameter->type)))
            refuse(l, call, "calls %s() without its prototype", callee->name);
        vec_push(l->arena, &expr->arguments, convert(l, argument, parameter->type));
    }
    return expr;
}

struct expr *lower_call(struct lowering *l, CXCursor call)
{
    const struct source *source = l->parse->source;
    CXCursor name_cursor = cursor_unwrapped(l->arena, cursor_children(l->arena, call).items[0]);
    CXCursor declaration = clang_getCursorReferenced(name_cursor);
    if (name_cursor.kind != CXCursor_DeclRefExpr || declaration.kind != CXCursor_FunctionDecl)
        refuse(l, call, "calls a function through a pointer");
    const char *name = cursor_name(l->arena, declaration);
    if (among(name, "__builtin_prefetch __builtin_assume_aligned"))
        return lower_hint(l, call);
    CXCursor definition = clang_getCursorDefinition(declaration);
    bool defined = !clang_Cursor_isNull(definition);

    /* A name means the library's function only if a system header declares it. */
    bool from_library = starts_with(name, "__builtin_") ||
                        source_in_system_header(source, cursor_offset(declaration));
    if (from_library && (!defined || source_in_system_header(source, cursor_offset(definition)))) {
        CXCursor helper =
            cursor_offset(call) < source->length ? find_helper(l, name) : clang_getNullCursor();
        const struct builtin *builtin = builtin_find(name);
        if (!clang_Cursor_isNull(helper))
            return call_function(l, call, helper);
        if (builtin)
            return lower_builtin(l, call, builtin);
    }
    if (starts_with(name, "omp_"))
        refuse(l, call, "calls %s(), which is about host threads", name);
    if (!defined)
        refuse(l, call, "calls %s(), which %s", name,
               from_library ? "devices lack" : "is defined in another file");
    return call_function(l, call, definition);
}
