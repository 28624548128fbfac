/* Lowering calls: builtins by name, and the program's own functions by cloning them. */
#include "base/parcel.h"
#include "compiler/builtin.h"
#include "compiler/first_use.h"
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
static bool is_replaceable(const struct unit *unit, CXCursor definition)
{
    const struct source *source = unit->source;
    /* Other spellings are found out at start-up, unless the file has no aliases. */
    for (const char *at = source->text; unit->opaque && (at = strstr(at, "weak")); at++)
        if (!source_in_system_header(source, (size_t)(at - source->text)))
            return true;
    cursors parts = cursor_children(unit->arena, definition);
    vec_each (part, parts)
        if (clang_isAttribute(part.kind) &&
            among(source_code(source, cursor_extent(part)), "weak __weak__"))
            return true;
    return strings_contain(&source->weak_names, cursor_name(unit->arena, definition));
}

static void require_clonable(struct lowering *l, CXCursor call, struct definition callee,
                             const char *name)
{
    if (clang_Cursor_isNull(callee.cursor))
        refuse(l, call, "calls %s(), in a file where %s", name, callee.unit->host.obstacle);
    for (const struct frame *frame = l->frame; frame->function; frame = frame->caller)
        if (cursor_same_entity(frame->definition, callee.cursor))
            refuse(l, call, "calls %s(), which is recursive", name);
    if (clang_Cursor_isVariadic(callee.cursor) && clang_Cursor_getNumArguments(callee.cursor) > 0)
        refuse(l, call, "calls %s(), which takes a variable number of arguments", name);
    if (is_replaceable(callee.unit, callee.cursor))
        refuse(l, call, "calls %s(), which is weak: the linker may choose another", name);
}

static void enter_unit(struct lowering *l, struct unit *unit)
{
    l->unit = unit;
    l->parse = unit->parse;
    l->kernel->fuses &= unit->host.fuses;
}

/* `texts` has an entry for each parameter that is given one, which the clone then lacks. */
static struct function *lower_function(struct lowering *l, struct definition callee, strings texts)
{
    CXCursor definition = callee.cursor;
    vec_each (known, l->functions)
        if (cursor_same_entity(known.definition, definition))
            return known.function;
    struct unit *caller = l->unit;
    enter_unit(l, callee.unit);
    require_plain_code(l, definition, definition);
    struct function *function =
        NEW(l->arena, struct function, .name = cursor_name(l->arena, definition),
            .body = make_block(l, place_of(l, definition)),
            .returns = lower_usable_type(l, definition, clang_getCursorResultType(definition)));
    struct frame frame = { .caller = l->frame,
                           .definition = definition,
                           .function = function,
                           .temporaries = function->body };
    l->frame = &frame;
    bool has_pointers = type_holds_pointers(function->returns);
    for (int i = 0; i < clang_Cursor_getNumArguments(definition); i++) {
        CXCursor declaration = clang_Cursor_getArgument(definition, (unsigned)i);
        const char *text = i < texts.count ? texts.items[i] : NULL;
        struct var *parameter = text ? NULL : declare_var(l, declaration, function->body);
        if (text)
            vec_push(l->arena, &frame.bindings, (struct binding){ declaration, NULL, text });
        else
            vec_push(l->arena, &function->parameters, parameter);
        has_pointers |= text || type_holds_pointers(parameter->type);
    }
    cursors parts = cursor_children(l->arena, definition);
    struct stmt *body = lower_stmt(l, parts.items[parts.count - 1]);
    vec_each (stmt, body->children)
        append_stmt(l, function->body, stmt);
    if (function->stops && function->returns->kind == TYPE_POINTER)
        refuse(l, definition, "calls %s(), which may either return a pointer or end the program",
               function->name);
    l->frame = frame.caller;
    enter_unit(l, caller);

    function->id = l->kernel->functions.count;
    vec_push(l->arena, &l->kernel->functions, function);
    if (!has_pointers)
        vec_push(l->arena, &l->functions, (struct known_function){ definition, function });
    return function;
}

static struct expr *make_call(struct lowering *l, struct function *callee, struct place place)
{
    if (l->frame->function)
        l->frame->function->stops |= callee->stops;
    return NEW(l->arena, struct expr, .kind = EXPR_CALL, .type = callee->returns, .callee = callee,
               .place = place);
}

struct expr *call_helper(struct lowering *l, const char *name, struct expr *a, struct expr *b)
{
    struct definition helper = { l->unit, find_helper(l, name) };
    struct expr *call = make_call(l, lower_function(l, helper, (strings){ 0 }), a->place);
    vec_each (parameter, call->callee->parameters)
        vec_push(l->arena, &call->arguments, convert(l, parameter_at ? b : a, parameter->type));
    return call;
}

/* Between files, no compiler has checked the call against the definition. */
static bool fits(const struct type *given, const struct type *wanted, bool checked)
{
    if (given->kind == TYPE_POINTER && wanted->kind == TYPE_POINTER)
        return true;
    if (checked && type_is_number(given) && type_is_number(wanted))
        return true;
    return type_equal(given, wanted) ||
           (given->kind == TYPE_INT && wanted->kind == TYPE_INT && given->size == wanted->size);
}

static struct expr *call_function(struct lowering *l, CXCursor call, struct definition callee)
{
    strings texts = { 0 };
    cursors arguments = { 0 };
    for (int i = 0; i < clang_Cursor_getNumArguments(call); i++) {
        CXCursor argument = clang_Cursor_getArgument(call, (unsigned)i);
        vec_push(l->arena, &texts, host_text(l, argument));
        if (!texts.items[i])
            vec_push(l->arena, &arguments, argument);
    }
    struct expr *expr = make_call(l, lower_function(l, callee, texts), place_of(l, call));
    const char *name = expr->callee->name;
    bool checked = callee.unit == l->unit;
    if (texts.count != clang_Cursor_getNumArguments(callee.cursor) ||
        arguments.count != expr->callee->parameters.count)
        refuse(l, call, "calls %s() with the wrong number of arguments", name);
    vec_each (parameter, expr->callee->parameters) {
        struct expr *argument = lower_value(l, arguments.items[parameter_at]);
        if (!fits(argument->type, parameter->type, checked))
            refuse(l, call, "calls %s() without its prototype", name);
        vec_push(l->arena, &expr->arguments, convert(l, argument, parameter->type));
    }
    if (checked)
        return expr;
    struct type *expected = lower_type(l, cursor_type(call));
    if (expected->kind != TYPE_VOID && !fits(expr->type, expected, false))
        refuse(l, call, "calls %s() without its prototype", name);
    return convert(l, expr, expected);
}

/* Stands for a call that only the link can follow, so that its arguments are captured. */
static struct expr *call_unseen(struct lowering *l, CXCursor call, const char *name)
{
    wait_for_link(l, call,
                  arena_format(l->arena, "calls %s(), which is defined in another file", name));
    struct expr *list = NEW(l->arena, struct expr, .kind = EXPR_LIST, .place = place_of(l, call),
                            .type = lower_usable_type(l, call, cursor_type(call)));
    for (int i = 0; i < clang_Cursor_getNumArguments(call); i++) {
        CXCursor argument = clang_Cursor_getArgument(call, (unsigned)i);
        if (!host_text(l, argument))
            vec_push(l->arena, &list->arguments, lower_value(l, argument));
    }
    return list;
}

static void add_import(struct lowering *l, struct definition callee)
{
    const char *symbol = cursor_symbol(l->arena, callee.cursor);
    vec_each (old, l->kernel->imports)
        if (same(old.symbol, symbol))
            return;
    vec_push(l->arena, &l->kernel->imports,
             (struct import){ symbol, parcel_alias(l->arena, callee.unit->tag, symbol) });
}

/* A name means the library's function only if a system header declares it. */
bool is_from_library(const struct lowering *l, CXCursor declaration)
{
    const struct source *source = l->parse->source;
    CXCursor definition = clang_getCursorDefinition(declaration);
    return starts_with(cursor_name(l->arena, declaration), "__builtin_") ||
           source_in_system_header(
               source, cursor_offset(clang_Cursor_isNull(definition) ? declaration : definition));
}

bool has_variant(const struct lowering *l, CXCursor function)
{
    const struct source *source = l->unit->source;
    vec_each (directive, l->unit->directives) {
        if (!same(directive->name, "declare") || !directive_clause(directive, "variant"))
            continue;
        const char *declaration = source->plain + source_skip_space(source, directive->line.end);
        if (text_has_word(declaration, declaration + strcspn(declaration, ";{"),
                          cursor_name(l->arena, function)))
            return true;
    }
    return false;
}

struct expr *lower_call(struct lowering *l, CXCursor call)
{
    CXCursor declaration = call_target(l->arena, call);
    if (clang_Cursor_isNull(declaration))
        refuse(l, call, "calls a function through a pointer");
    const char *name = cursor_name(l->arena, declaration);
    if (among(name, "__builtin_prefetch __builtin_assume_aligned"))
        return lower_hint(l, call);
    if (has_variant(l, declaration))
        refuse(l, call, "calls %s(), which has a 'declare variant'", name);
    bool from_library = is_from_library(l, declaration);
    if (from_library) {
        bool in_helper = cursor_offset(call) >= l->parse->source->length;
        struct definition helper = { l->unit, find_helper(l, name) };
        const struct builtin *builtin = builtin_find(name);
        if (!in_helper && !clang_Cursor_isNull(helper.cursor))
            return call_function(l, call, helper);
        if (builtin)
            return lower_builtin(l, call, builtin);
    }
    if (starts_with(name, "omp_"))
        refuse(l, call, "calls %s(), which is about host threads", name);
    if (from_library && clang_Cursor_isNull(clang_getCursorDefinition(declaration)))
        refuse(l, call, "calls %s(), which devices lack", name);
    struct definition callee = program_find(l->program, l->unit, declaration);
    if (!callee.unit)
        return call_unseen(l, call, name);
    require_clonable(l, call, callee, name);
    if (callee.unit != l->unit && callee.unit->opaque && !callee.unit->sure)
        refuse(l, call, "calls %s(), compiled with -flto, where the linker may choose another",
               name);
    if (callee.unit != l->unit && !callee.unit->opaque)
        add_import(l, callee);
    return call_function(l, call, callee);
}
