/* Lowering initialisers, as written, to assignments. */
#include "compiler/lowering.h"

/* A compound literal is cleared by assignments within an expression, so it must be small. */
enum { MOST_LITERAL_BYTES = 1024 };

/* One pair of braces, and how much of it has been used. */
struct list {
    cursors items;
    int next;
};

static bool is_designation(struct lowering *l, CXCursor item)
{
    return item.kind == CXCursor_UnexposedExpr &&
           strchr(".[", l->parse->source->plain[cursor_extent(item).start]) &&
           cursor_children(l->arena, item).count > 1;
}

static long part_count(const struct type *type)
{
    return type->kind == TYPE_ARRAY ? type->count : type->fields.count;
}

static struct expr *part_of(struct lowering *l, CXCursor where, struct expr *whole, long index)
{
    if (index < 0 || index >= part_count(whole->type))
        refuse(l, where, "has more initialisers than members");
    if (whole->type->kind == TYPE_ARRAY)
        return make_deref(
            l, make_offset(l, decayed(l, whole), make_int(l, TYPE_OF_INT, index, whole->place)));
    struct field *field = whole->type->fields.items[index];
    if (field->type->kind == TYPE_OPAQUE || field->type->size == 0)
        refuse(l, where, "initialises the member '%s', whose type devices lack", field->name);
    return make_member(l, whole, field);
}

static void initialise(struct lowering *l, struct expr *target, CXCursor initialiser, exprs *out);

/* Initialises `target` from the list's next items, which may lack the braces for it. */
static void take_items(struct lowering *l, struct expr *target, struct list *list, exprs *out)
{
    CXCursor item = list->items.items[list->next];
    bool whole = item.kind == CXCursor_InitListExpr || !type_is_aggregate(target->type) ||
                 target->type->is_complex ||
                 cursor_unwrapped(l->arena, item).kind == CXCursor_StringLiteral ||
                 lower_type(l, cursor_type(item)) == target->type;
    if (whole) {
        list->next++;
        initialise(l, target, item, out);
        return;
    }
    long parts = target->type->is_union ? 1 : part_count(target->type);
    for (long i = 0; i < parts && list->next < list->items.count &&
                     !is_designation(l, list->items.items[list->next]);
         i++)
        take_items(l, part_of(l, item, target, i), list, out);
}

/* Handles `.a[2].b = value`, and returns the index of its first part. */
static long designate(struct lowering *l, struct expr *target, CXCursor item, bool is_last,
                      exprs *out)
{
    cursors path = cursor_children(l->arena, item);
    CXCursor value = path.items[--path.count];
    struct extent designators = { cursor_extent(item).start, cursor_extent(value).start };
    if (strstr(source_code(l->parse->source, designators), "...") || (path.count > 1 && !is_last))
        refuse(l, item, "uses a range or a nested designator in an initialiser");
    long first = 0;
    vec_each (step, path) {
        long index = -1;
        if (step.kind == CXCursor_MemberRef)
            index = record_field(l, item, target->type, clang_getCursorReferenced(step))->index;
        else
            cursor_integer(l->arena, step, &index);
        first = step_at == 0 ? index : first;
        target = part_of(l, item, target, index);
    }
    initialise(l, target, value, out);
    return first;
}

static void initialise(struct lowering *l, struct expr *target, CXCursor initialiser, exprs *out)
{
    if (initialiser.kind != CXCursor_InitListExpr) {
        struct expr *value = decayed(l, lower_expr(l, initialiser));
        if (type_is_aggregate(target->type) && !target->type->is_complex &&
            value->type != target->type)
            refuse(l, initialiser, "leaves out the braces after a designator");
        if (target->type->kind == TYPE_POINTER && value->type->kind != TYPE_POINTER &&
            (value->kind != EXPR_INT || value->integer != 0))
            refuse(l, initialiser, "converts between a pointer and a number");
        vec_push(l->arena, out, make_assign(l, target, value));
        return;
    }
    struct list list = { .items = cursor_children(l->arena, initialiser) };
    if (!type_is_aggregate(target->type)) {
        if (list.items.count)
            initialise(l, target, list.items.items[0], out);
        return;
    }
    for (long part = 0; list.next < list.items.count; part++) {
        CXCursor item = list.items.items[list.next];
        if (!is_designation(l, item)) {
            take_items(l, part_of(l, item, target, part), &list, out);
            continue;
        }
        list.next++;
        bool is_last =
            list.next == list.items.count || is_designation(l, list.items.items[list.next]);
        part = designate(l, target, item, is_last, out);
    }
}

exprs lower_initialiser(struct lowering *l, struct expr *target, CXCursor initialiser)
{
    exprs assignments = { 0 };
    initialise(l, target, initialiser, &assignments);
    return assignments;
}

static void clear(struct lowering *l, CXCursor where, struct expr *target, exprs *out)
{
    if (!type_is_aggregate(target->type))
        vec_push(l->arena, out, make_assign(l, target, make_int(l, TYPE_OF_INT, 0, target->place)));
    for (long i = 0; type_is_aggregate(target->type) && i < part_count(target->type); i++)
        clear(l, where, part_of(l, where, target, i), out);
}

static struct type *small_type_of(struct lowering *l, CXCursor where)
{
    struct type *type = lower_usable_type(l, where, cursor_type(where));
    if (type->size > MOST_LITERAL_BYTES)
        refuse(l, where, "has a compound literal or constant of more than %d bytes",
               MOST_LITERAL_BYTES);
    return type;
}

static struct var *lend_object(struct lowering *l, CXCursor declaration, struct var *object)
{
    struct kernel *kernel = l->kernel;
    struct place place = object->place;
    struct var *pointer =
        var_new(kernel, VAR_LOCAL, object->name, type_pointer(l->arena, object->type), place);
    pointer->lent = true;
    append_declaration(l, kernel->prologue, object, object->lasting);
    append_declaration(l, kernel->prologue, pointer, false);
    append_expr(
        l, kernel->prologue,
        make_assign(l, make_var(l, pointer, place), make_address(l, make_var(l, object, place))));
    return remember(l, &l->captures, declaration, pointer);
}

static struct var *copy_of(struct lowering *l, CXCursor declaration, struct type *type)
{
    return var_new(l->kernel, VAR_LOCAL, cursor_name(l->arena, declaration), type,
                   l->kernel->place);
}

struct var *lend_scratch(struct lowering *l, CXCursor declaration, bool must_fill)
{
    struct var *object = copy_of(l, declaration, own_type(l, declaration));
    object->must_fill = must_fill;
    object->lasting = !must_fill;
    return lend_object(l, declaration, object);
}

struct var *lend_constant(struct lowering *l, CXCursor where, CXCursor declaration)
{
    CXCursor initialiser =
        clang_Cursor_getVarDeclInitializer(clang_getCursorDefinition(declaration));
    struct var *object = copy_of(l, declaration, small_type_of(l, where));
    object->lasting = true;
    struct var *pointer = lend_object(l, declaration, object);
    exprs steps = { 0 };
    if (!clang_Cursor_isNull(initialiser))
        initialise(l, make_var(l, object, object->place), initialiser, &steps);
    vec_each (step, steps)
        append_expr(l, l->kernel->prologue, step);
    return pointer;
}

struct expr *lower_compound_literal(struct lowering *l, CXCursor literal)
{
    cursors operands = cursor_operands(l->arena, literal);
    struct type *type = small_type_of(l, literal);
    struct place place = place_of(l, literal);
    struct expr *object = make_var(l, new_temporary(l, type, place), place);
    exprs steps = { 0 };
    clear(l, literal, object, &steps);
    initialise(l, object, operands.items[operands.count - 1], &steps);
    struct expr *address = make_address(l, object);
    for (int i = steps.count - 1; i >= 0; i--)
        address = make_binary(l, OP_COMMA, steps.items[i], address);
    return make_deref(l, address);
}
