/* Printing names, types and declarations, in the C that CUDA and OpenCL read alike. */
#include "compiler/pointers.h"
#include "compiler/printer.h"

#include <ctype.h>

/* The suffix keeps a name apart from every keyword, builtin and other name. */
static const char *renamed(struct arena *arena, const char *name, const char *kind, int id)
{
    char *plain = arena_format(arena, "%s_%s%d", name + strspn(name, "_"), kind, id);
    for (char *at = plain; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
    return isdigit((unsigned char)plain[0]) ? arena_format(arena, "v%s", plain) : plain;
}

const char *print_name(struct printer *p, const struct var *var)
{
    const char *name = renamed(p->arena, var->name, "", var->id);
    if (p->in_tile && var->kind == VAR_LOCAL)
        return arena_format(p->arena, "%s[hm_cell]", name);
    return var->in_scratch ? arena_format(p->arena, "(*%s)", name) : name;
}

const char *print_callee_name(struct printer *p, const struct function *function)
{
    return renamed(p->arena, function->name, "f", function->id);
}

const char *print_field_name(struct printer *p, const struct field *field)
{
    return renamed(p->arena, field->name, "", field->index);
}

/* A pointer in memory keeps its host value, as a number. */
static const char *stored_type(struct printer *p, const struct type *type)
{
    return type->kind == TYPE_POINTER ? "unsigned long" : print_type(p, type, NULL);
}

/* Padding is spelt out, so the layout is the host's whatever the device's rules. */
static const char *record_definition(struct printer *p, const struct type *record)
{
    struct text out = { .arena = p->arena };
    text_format(&out, "%s __attribute__((aligned(%ld))) {\n", record->is_union ? "union" : "struct",
                record->align);
    if (record->is_union)
        text_format(&out, "    char bytes[%ld];\n", record->size);
    long end = 0;
    vec_each (field, record->fields) {
        if (field->type->kind == TYPE_OPAQUE || field->type->size == 0)
            continue;
        if (field->offset > end)
            text_format(&out, "    char gap%d[%ld];\n", field_at, field->offset - end);
        text_format(&out, "    %s %s;\n", stored_type(p, field->type), print_field_name(p, field));
        end = field->offset + field->type->size;
    }
    if (!record->is_union && record->size > end)
        text_format(&out, "    char gap[%ld];\n", record->size - end);
    text_add(&out, "}");
    return out.data;
}

static const char *aggregate_type(struct printer *p, const struct type *type)
{
    const char *kind = type->kind == TYPE_ARRAY ? "array" : "record";
    vec_each (old, p->declared)
        if (type_equal(old, type))
            return arena_format(p->arena, "%s%d", kind, old_at);
    const char *base =
        type->kind == TYPE_ARRAY ? stored_type(p, type->target) : record_definition(p, type);
    const char *name = arena_format(p->arena, "%s%d", kind, p->declared.count);
    vec_push(p->arena, &p->declared, type);
    if (type->kind == TYPE_ARRAY)
        text_format(&p->types, "typedef %s %s[%ld];\n", base, name, MAX(type->count, 1));
    else
        text_format(&p->types, "typedef %s %s;\n", base, name);
    return name;
}

const char *print_type(struct printer *p, const struct type *type, const struct objects *targets)
{
    static const char *const integers[2][4] = {
        { "unsigned char", "unsigned short", "unsigned", "unsigned long" },
        { "signed char", "short", "int", "long" },
    };
    switch (type->kind) {
    case TYPE_BOOL:
    case TYPE_INT:
        return integers[type->is_signed][__builtin_ctzl((unsigned long)type->size)];
    case TYPE_FLOAT:
        return type->size == 4 ? "float" : "double";
    case TYPE_POINTER:
        return arena_format(p->arena, "%s%s *",
                            targets && objects_private(p->kernel, targets) ? ""
                                                                           : p->dialect->shared,
                            stored_type(p, type->target));
    case TYPE_ARRAY:
    case TYPE_RECORD:
        return aggregate_type(p, type);
    default:
        return "void";
    }
}

const char *print_declarator(struct printer *p, const struct var *var)
{
    return arena_format(p->arena, var->type->kind == TYPE_POINTER ? "%s%s" : "%s %s",
                        print_type(p, var->type, &var->points_to), print_name(p, var));
}

static void print_in_scratch(struct printer *p, const struct var *var, const char *part,
                             long offset)
{
    const char *type = print_type(p, var->type, NULL), *shared = p->dialect->shared;
    print_line(p, "%s%s %s;", shared, type, print_name(p, var));
    print_line(p, "%s = (%s%s *)(%s + %ld);", renamed(p->arena, var->name, "", var->id), shared,
               type, part, offset);
}

void print_pool(struct printer *p)
{
    const char *part =
        arena_format(p->arena, "hm_pools + %ldL * hm_index%d",
                     scratch_bytes(p->kernel, p->spread, true, NULL), p->spread->place[0]);
    vec_each (var, p->spread->pooled)
        print_in_scratch(p, var, part, scratch_bytes(p->kernel, p->spread, true, var));
}

/* The runtime clears what lasts in scratch memory. */
void print_declaration(struct printer *p, const struct var *var, bool zeroed)
{
    if (p->in_tile && zeroed && !type_is_aggregate(var->type)) /* which would be unused */
        print_line(p, "%s = 0;", print_name(p, var));
    if (p->in_tile || (p->spread && vars_contain(&p->spread->pooled, var)))
        return;
    if (!var->in_scratch) {
        print_line(p, "%s%s;", print_declarator(p, var),
                   !zeroed                        ? ""
                   : type_is_aggregate(var->type) ? " = { 0 }"
                                                  : " = 0");
        return;
    }
    long offset = scratch_bytes(p->kernel, p->spread, false, var);
    print_in_scratch(p, var, "hm_scratch", offset);
    if (zeroed && !var->lasting)
        print_line(
            p, "for (long hm_byte = 0; hm_byte < %ld; hm_byte++) hm_scratch[%ld + hm_byte] = 0;",
            var->type->size, offset);
}

const char *print_helper(struct printer *p, const char *returns, const char *stem, const char *rest)
{
    const char *definition = arena_format(p->arena, "%s %s%s", returns, stem, rest);
    int number = 0;
    while (number < p->helpers.count && !same(p->helpers.items[number], definition))
        number++;
    if (number == p->helpers.count) {
        vec_push(p->arena, &p->helpers, definition);
        text_format(&p->types, "%s %s %s%d%s", p->dialect->function, returns, stem, number, rest);
    }
    return arena_format(p->arena, "%s%d", stem, number);
}

static bool collect_captures(struct expr *expr, void *context);

struct capture_list {
    struct arena *arena;
    vars vars;
    VEC(const struct function *) seen;
};

static void collect_from(struct capture_list *list, const struct function *function)
{
    vec_each (seen, list->seen)
        if (seen == function)
            return;
    vec_push(list->arena, &list->seen, function);
    walk_exprs(function->body, collect_captures, list);
}

static bool collect_captures(struct expr *expr, void *context)
{
    struct capture_list *list = context;
    if (expr->var && (expr->var->kind != VAR_LOCAL || expr->var->lent))
        vars_add(list->arena, &list->vars, expr->var);
    if (expr->kind == EXPR_CALL)
        collect_from(list, expr->callee);
    return true;
}

void print_context(struct printer *p, const struct function *function, bool declarations,
                   struct text *list)
{
    struct capture_list captures = { .arena = p->arena };
    const char *bytes = declarations ? arena_format(p->arena, "%schar *", p->dialect->shared) : "";
    collect_from(&captures, function);
    vec_each (var, captures.vars) {
        text_join(list, ", ", declarations ? print_declarator(p, var) : print_name(p, var));
        if (var->flags & HM_RT_MAPPED)
            text_format(list, ", %s%s_origin", declarations ? "unsigned long " : "",
                        print_name(p, var));
    }
    if (p->kernel->has_scratch)
        text_join(list, ", ", arena_format(p->arena, "%shm_scratch", bytes));
    if (function->stops)
        text_join(list, ", ",
                  arena_format(p->arena, "%shm_results, %shm_stopped", bytes,
                               declarations ? "int *" : ""));
}
