/* Lowering variables: locals, private copies, and captures of the host's. */
#include "base/parcel.h"
#include "compiler/lowering.h"

#include <limits.h>

static struct var *bound(const bindings *list, CXCursor declaration)
{
    vec_each (binding, *list)
        if (cursor_same_entity(binding.declaration, declaration))
            return binding.var;
    return NULL;
}

struct var *remember(struct lowering *l, bindings *list, CXCursor declaration, struct var *var)
{
    vec_push(l->arena, list, (struct binding){ .declaration = declaration, .var = var });
    return var;
}

static struct var *new_capture(struct lowering *l, enum var_kind kind, const char *name,
                               struct type *type, const char *host)
{
    struct var *var = var_new(l->kernel, kind, name, type, l->kernel->place);
    var->host = host;
    vec_push(l->arena, kind == VAR_ROOT ? &l->kernel->roots : &l->kernel->values, var);
    return var;
}

struct var *capture_value(struct lowering *l, const char *name, struct type *type, const char *host)
{
    return new_capture(l, VAR_VALUE, name, type, host);
}

struct var *capture_root(struct lowering *l, const char *name, struct type *type, const char *host)
{
    return new_capture(l, VAR_ROOT, name, type, host);
}

struct var *new_temporary(struct lowering *l, struct type *type, struct place place)
{
    struct var *var = var_new(l->kernel, VAR_LOCAL, "literal", type, place);
    append_declaration(l, l->frame->temporaries, var, false);
    return var;
}

/* libclang hides the lengths of a host variable's rows, so the stub measures them. Returns the
 * host expression for one fixed-size element. */
static const char *capture_rows(struct lowering *l, const char *name, struct type *pointer)
{
    const char *level = arena_format(l->arena, "*%s", name);
    for (struct row *row = pointer->rows; row; row = row->next) {
        row->length = capture_value(
            l, arena_format(l->arena, "%s_row", name), TYPE_OF_LONG,
            arena_format(l->arena, "sizeof(%s) / %ld", level, MAX(pointer->target->size, 1)));
        level = arena_format(l->arena, "*%s", level);
    }
    return level;
}

/* Where the link finds a variable that the loop's own stub may not have captured. */
static void locate(struct lowering *l, struct var *var, CXCursor declaration)
{
    CXCursor first = clang_getCanonicalCursor(declaration);
    const char *symbol = cursor_symbol(l->arena, declaration);
    enum CXLinkageKind linkage = clang_getCursorLinkage(declaration);
    var->declared_at = l->unit == l->home ? cursor_offset(first) : 0;
    var->bytes = MAX((long)clang_Type_getSizeOf(cursor_type(declaration)), 0);
    if (linkage == CXLinkage_External)
        var->symbol = symbol;
    else if (linkage == CXLinkage_Internal && l->unit->tag && unit_has_alias(l->unit, symbol))
        var->symbol = parcel_alias(l->arena, l->unit->tag, symbol);
}

struct var *capture(struct lowering *l, CXCursor declaration)
{
    const char *name = cursor_name(l->arena, declaration);
    struct type *type = lower_var_type(l, declaration, true);
    bool in_register = clang_Cursor_getStorageClass(declaration) == CX_SC_Register;
    if (type_is_number(type)) {
        struct var *value = capture_value(l, name, type, name);
        value->in_register = in_register;
        locate(l, value, declaration);
        return value;
    }

    bool is_record = type->kind == TYPE_RECORD;
    struct var *root = capture_root(l, name, is_record ? type_pointer(l->arena, type) : type, name);
    locate(l, root, declaration);
    root->by_address = is_record || cursor_is_array(declaration);
    root->sized = root->by_address && !root->type->target->open_ended &&
                  cursor_type(declaration).kind != CXType_IncompleteArray;
    if (root->by_address && in_register)
        refuse(l, declaration, "'%s' is a register aggregate, which has no address", name);
    const char *element = is_record ? name : capture_rows(l, name, type);
    if (!l->frame->function)
        check_layout(l, element, root->type->target);
    return root;
}

static void require_readable(struct lowering *l, CXCursor where, CXCursor declaration)
{
    const char *name = cursor_name(l->arena, declaration);
    if (clang_isInvalidDeclaration(declaration) || parse_error_in(l->parse, declaration))
        refuse(l, where, "uses '%s', whose declaration libclang cannot read", name);
}

/* The expressions in a declarator's brackets, outermost first. */
static cursors written_lengths(struct lowering *l, CXCursor declaration)
{
    CXCursor initialiser = clang_Cursor_getVarDeclInitializer(declaration);
    size_t end = clang_Cursor_isNull(initialiser) ? SIZE_MAX : cursor_extent(initialiser).start;
    cursors all = cursor_operands(l->arena, declaration), lengths = { 0 };
    for (int i = all.count - 1; i >= 0; i--) { /* libclang lists the innermost first */
        size_t at = cursor_extent(all.items[i]).start;
        if (at > cursor_offset(declaration) && at < end)
            vec_push(l->arena, &lengths, all.items[i]);
    }
    return lengths;
}

/* NULL unless every length is a constant. */
static struct type *fixed_array(struct lowering *l, CXType type, cursors lengths, int level)
{
    if (type.kind != CXType_VariableArray)
        return lower_type(l, type);
    long count;
    if (level >= lengths.count || !cursor_integer(l->arena, lengths.items[level], &count) ||
        count < 1 || count > INT_MAX)
        return NULL;
    struct type *element =
        fixed_array(l, clang_getCanonicalType(clang_getArrayElementType(type)), lengths, level + 1);
    return element && element->kind != TYPE_OPAQUE && element->size <= INT_MAX
               ? type_array(l->arena, element, count)
               : NULL;
}

/* After `const int n = 3`, C calls `a[n]` an array of variable length, but its size is known. */
struct type *own_type(struct lowering *l, CXCursor declaration)
{
    CXType type = cursor_type(declaration);
    struct type *fixed = declaration.kind == CXCursor_VarDecl && type.kind == CXType_VariableArray
                             ? fixed_array(l, type, written_lengths(l, declaration), 0)
                             : NULL;
    return fixed ? fixed : lower_var_type(l, declaration, false);
}

static int reduction_of(struct lowering *l, CXCursor declaration, const struct clause *clause)
{
    static const struct {
        const char *symbol;
        int operation;
    } known[] = {
        { "+", HM_RT_SUM },    { "-", HM_RT_SUM },     { "*", HM_RT_PRODUCT },
        { "min", HM_RT_MIN },  { "max", HM_RT_MAX },   { "&", HM_RT_BIT_AND },
        { "|", HM_RT_BIT_OR }, { "^", HM_RT_BIT_XOR }, { "&&", HM_RT_AND },
        { "||", HM_RT_OR },
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (same(clause->modifier, known[i].symbol))
            return known[i].operation;
    refuse(l, declaration, "uses the reduction '%s', which is not built into OpenMP",
           clause->modifier);
}

struct private_var *privatise(struct lowering *l, CXCursor declaration)
{
    const struct directive *directive = l->directive;
    const char *name = cursor_name(l->arena, declaration);
    struct type *type = own_type(l, declaration);
    const struct clause *reduction = directive_lists(directive, "reduction", name);
    struct private_var *entry =
        NEW(l->arena, struct private_var, .host = name,
            .var = var_new(l->kernel, VAR_LOCAL, name, type, l->kernel->place),
            .first = directive_lists(directive, "firstprivate", name),
            .last = directive_lists(directive, "lastprivate", name),
            .reduction = reduction ? reduction_of(l, declaration, reduction) : 0);
    if (reduction && type->is_complex)
        refuse(l, declaration,
               "uses the complex reduction variable '%s' other than by += or -=", name);
    if (reduction && !type_is_number(type))
        refuse(l, declaration, "reduces '%s', which is not a number", name);
    if (entry->reduction == HM_RT_SUM && type->kind == TYPE_BOOL)
        refuse(l, declaration, "sums the _Bool '%s', which gcc leaves to the thread count", name);
    if (type->kind == TYPE_POINTER)
        capture_rows(l, name, type);
    if (entry->last)
        check_layout(l, name, type);
    if (entry->first)
        append_expr(l, l->kernel->prologue,
                    make_assign(l, make_var(l, entry->var, l->kernel->place),
                                make_var(l, capture(l, declaration), l->kernel->place)));
    vec_push(l->arena, &l->kernel->privates, entry);
    remember(l, &l->frame->bindings, declaration, entry->var);
    return entry;
}

/* `linear(x: s)` gives each iteration x + index * s, and keeps the last iteration's result. */
static struct var *privatise_linear(struct lowering *l, CXCursor declaration)
{
    struct private_var *entry = privatise(l, declaration);
    long stride = 1;
    vec_each (clause, l->directive->clauses)
        if (same(clause.name, "linear") && same(clause.modifier, entry->host) &&
            !clause_number(clause.argument, &stride))
            refuse(l, declaration, "the linear step of '%s' is not a plain number", entry->host);
    if (l->collapsed_loops.count)
        refuse(l, declaration, "has a linear variable in collapsed loops");
    if (entry->var->type->kind != TYPE_INT)
        refuse(l, declaration, "the linear variable '%s' is not an integer", entry->host);
    struct place place = l->kernel->place;
    struct expr *moved = make_binary(l, OP_MUL, make_var(l, l->kernel->index, place),
                                     make_int(l, TYPE_OF_LONG, stride, place));
    struct expr *start = convert(l, make_var(l, capture(l, declaration), place), TYPE_OF_LONG);
    append_expr(
        l, l->kernel->prologue,
        make_assign(l, make_var(l, entry->var, place), make_binary(l, OP_ADD, start, moved)));
    entry->preset = entry->last = entry->linear = true;
    entry->step = stride;
    l->kernel->divisible = false;
    return entry->var;
}

static bool is_linear(const struct directive *directive, const char *name)
{
    vec_each (clause, directive->clauses)
        if (same(clause.name, "linear") &&
            (clause.modifier[0] ? same(clause.modifier, name)
                                : strings_contain(&clause.items, name)))
            return true;
    return false;
}

/* Iterations update the original, atomically. */
static struct var *reduce_array(struct lowering *l, CXCursor declaration,
                                const struct clause *reduction)
{
    struct var *root = capture(l, declaration);
    root->flags |= HM_RT_FOLDED | HM_RT_ATOMIC;
    root->reduction = reduction_of(l, declaration, reduction);
    if (root->reduction == HM_RT_AND || root->reduction == HM_RT_OR)
        refuse(l, declaration, "reduces the array '%s' with %s", root->name, reduction->modifier);
    return remember(l, &l->frame->bindings, declaration, root);
}

/* The variable that a data clause makes for the loop's body, or NULL if it is shared. */
static struct var *apply_clauses(struct lowering *l, CXCursor where, CXCursor declaration)
{
    const struct directive *directive = l->directive;
    const char *name = cursor_name(l->arena, declaration);
    bool first = directive_lists(directive, "firstprivate", name);
    bool last = directive_lists(directive, "lastprivate", name);
    if (is_linear(directive, name))
        return privatise_linear(l, declaration);
    const struct clause *reduction = directive_lists(directive, "reduction", name);
    struct type *type = lower_var_type(l, declaration, true);
    if (reduction && type->kind == TYPE_POINTER)
        return reduce_array(l, declaration, reduction);
    if (first && (cursor_is_array(declaration) || type->kind == TYPE_RECORD)) {
        if (last)
            refuse(l, where, "the aggregate '%s' is both firstprivate and lastprivate", name);
        struct var *root = capture(l, declaration);
        root->flags |= HM_RT_SNAPSHOT;
        return remember(l, &l->frame->bindings, declaration, root);
    }
    if (first || last || reduction || directive_lists(directive, "private", name))
        return privatise(l, declaration)->var;
    return lower_region_private(l, where, declaration);
}

/* Files that declare one external variable alike share its capture. */
static struct var *captured(struct lowering *l, CXCursor declaration)
{
    struct var *var = bound(&l->captures, declaration);
    if (var || clang_getCursorLinkage(declaration) != CXLinkage_External)
        return var;
    const char *symbol = cursor_symbol(l->arena, declaration);
    vec_each (old, l->captures)
        if (clang_getCursorLinkage(old.declaration) == CXLinkage_External &&
            same(cursor_symbol(l->arena, old.declaration), symbol)) {
            if (cursor_is_array(old.declaration) != cursor_is_array(declaration) ||
                !type_equal(lower_var_type(l, old.declaration, true),
                            lower_var_type(l, declaration, true)))
                refuse(l, declaration, "uses '%s', whose type differs between files", symbol);
            return old.var;
        }
    return NULL;
}

static struct var *capture_shared(struct lowering *l, CXCursor where, CXCursor declaration)
{
    struct var *var = capture(l, declaration);
    var->place = place_of(l, where);
    /* A global that a callee or the body declares may be hidden at the loop, or not yet known. */
    var->distant =
        l->frame->function != NULL || cursor_offset(declaration) > l->directive->line.start;
    CXCursor parent = clang_getCursorLexicalParent(clang_getCanonicalCursor(declaration));
    if (var->distant && l->unit == l->home && parent.kind != CXCursor_TranslationUnit)
        refuse(l, where, "uses '%s', which is declared extern inside a function", var->name);
    return remember(l, &l->captures, declaration, var);
}

/* gcc leaves no symbol for a static variable that is never changed, or never read. */
static bool is_folded_away(struct lowering *l, CXCursor declaration)
{
    const char *symbol = cursor_symbol(l->arena, declaration);
    return l->unit != l->home && clang_getCursorLinkage(declaration) == CXLinkage_Internal &&
           (!l->unit->opaque || clang_isConstQualifiedType(cursor_type(declaration))) &&
           !symbol[parcel_symbol_length(symbol)] && !unit_has_alias(l->unit, symbol);
}

struct expr *lower_reference(struct lowering *l, CXCursor reference)
{
    CXCursor declaration = clang_getCursorReferenced(reference);
    if (declaration.kind != CXCursor_VarDecl && declaration.kind != CXCursor_ParmDecl)
        refuse(l, reference, "takes the address of the function '%s'",
               cursor_name(l->arena, reference));
    if (host_text(l, reference))
        refuse(l, reference, "uses a string or a stream other than for a message before exiting");
    struct var *var = bound(&l->frame->bindings, declaration);
    if (!var) {
        require_readable(l, reference, declaration);
        if (!cursor_is_array(declaration) && declaration.kind != CXCursor_ParmDecl)
            lower_usable_type(l, reference, cursor_type(declaration));
        var = l->frame->function ? NULL : apply_clauses(l, reference, declaration);
    }
    var = var ? var : captured(l, declaration);
    if (!var && is_folded_away(l, declaration))
        var = lend_constant(l, reference, declaration);
    var = var ? var : lower_threadprivate(l, reference, declaration);
    var = var ? var : capture_shared(l, reference, declaration);
    struct expr *expr = make_var(l, var, place_of(l, reference));
    return var->lent || (var->by_address && !cursor_is_array(declaration)) ? make_deref(l, expr)
                                                                           : expr;
}

static void compute_rows(struct lowering *l, CXCursor declaration, struct row *row, cursors lengths,
                         int level, struct stmt *block)
{
    if (!row)
        return;
    const char *name = cursor_name(l->arena, declaration);
    if (level >= lengths.count)
        refuse(l, declaration, "the row length of '%s' is hidden in a typedef", name);
    compute_rows(l, declaration, row->next, lengths, level + 1, block);
    struct place place = place_of(l, declaration);
    struct expr *length = convert(l, lower_expr(l, lengths.items[level]), TYPE_OF_LONG);
    if (row->next)
        length = make_binary(l, OP_MUL, length, make_var(l, row->next->length, place));
    row->length =
        var_new(l->kernel, VAR_LOCAL, arena_format(l->arena, "%s_row", name), TYPE_OF_LONG, place);
    append_declaration(l, block, row->length, false);
    append_expr(l, block, make_assign(l, make_var(l, row->length, place), length));
}

struct var *declare_var(struct lowering *l, CXCursor declaration, struct stmt *block)
{
    if (clang_isInvalidDeclaration(declaration))
        refuse(l, declaration, "has a declaration that libclang cannot read");
    struct type *type = own_type(l, declaration);
    if (type->rows) {
        bool own_length = cursor_type(declaration).kind == CXType_VariableArray;
        compute_rows(l, declaration, type->rows, written_lengths(l, declaration), own_length,
                     block);
    }
    struct var *var = var_new(l->kernel, VAR_LOCAL, cursor_name(l->arena, declaration), type,
                              place_of(l, declaration));
    return remember(l, &l->frame->bindings, declaration, var);
}
