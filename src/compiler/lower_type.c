/* Lowering types, and having gcc confirm their layouts. */
#include "compiler/lowering.h"

#include <limits.h>

static struct type *opaque_type(struct lowering *l, CXType type, const char *name)
{
    long size = (long)clang_Type_getSizeOf(type), align = (long)clang_Type_getAlignOf(type);
    return NEW(l->arena, struct type, .kind = TYPE_OPAQUE, .size = MAX(size, 0),
               .align = MAX(align, 1), .name = name ? name : type_spelling(l->arena, type));
}

struct field_list {
    struct arena *arena;
    cursors cursors;
};

static enum CXVisitorResult list_field(CXCursor field, CXClientData data)
{
    struct field_list *list = data;
    vec_push(list->arena, &list->cursors, field);
    return CXVisit_Continue;
}

static cursors fields_of(struct lowering *l, CXType record)
{
    struct field_list list = { .arena = l->arena };
    clang_Type_visitFields(record, list_field, &list);
    return list.cursors;
}

static struct field *lower_field(struct lowering *l, struct type *record, CXCursor cursor)
{
    CXType declared = cursor_type(cursor);
    const char *name = cursor_name(l->arena, cursor);
    struct field *field = NEW(l->arena, struct field, .name = strchr(name, ' ') ? "" : name,
                              .offset = (long)clang_Cursor_getOffsetOfField(cursor) / 8,
                              .index = record->fields.count, .type = lower_type(l, declared));
    if (clang_Cursor_isBitField(cursor))
        field->type = opaque_type(l, declared, "a bit-field");
    else if (field->offset % field->type->align || record->align < field->type->align)
        field->type = opaque_type(l, declared, "a member of a packed structure");
    record->open_ended |= field->type->open_ended || field->type->size == 0;
    return field;
}

/* Without the place that an unnamed record's spelling has, which differs between files. */
static void add_spelling(struct text *out, CXType type)
{
    const char *spelling = type_spelling(out->arena, type), *unnamed = strstr(spelling, "(unnamed");
    unnamed = unnamed ? unnamed : strstr(spelling, "(anonymous");
    text_format(out, "%.*s %lld ", unnamed ? (int)(unnamed - spelling) : INT_MAX, spelling,
                clang_Type_getSizeOf(type));
}

static void add_signature(struct lowering *l, struct text *out, CXType type)
{
    add_spelling(out, type);
    while (type.kind == CXType_ConstantArray)
        type = clang_getCanonicalType(clang_getArrayElementType(type));
    cursors fields = type.kind == CXType_Record ? fields_of(l, type) : (cursors){ 0 };
    vec_each (field, fields) {
        const char *name = cursor_name(l->arena, field);
        text_format(out, "{%s %lld ", strchr(name, ' ') ? "" : name,
                    clang_Cursor_getOffsetOfField(field));
        add_signature(l, out, cursor_type(field));
        text_add(out, "}");
    }
}

static struct type *lower_record(struct lowering *l, CXType type)
{
    CXCursor declaration = clang_getTypeDeclaration(type);
    vec_each (known, l->records)
        if (cursor_same_entity(known.declaration, declaration))
            return known.type;
    struct text signature = { .arena = l->arena };
    add_signature(l, &signature, cursor_type(declaration));
    struct type *twin = NULL;
    vec_each (known, l->records)
        if (clang_Cursor_getTranslationUnit(known.declaration) !=
                clang_Cursor_getTranslationUnit(declaration) &&
            same(known.signature, signature.data))
            twin = known.type;
    struct type *record = twin ? twin : opaque_type(l, type, NULL);
    vec_push(l->arena, &l->records, (struct known_record){ declaration, record, signature.data });
    if (twin)
        return twin;
    if (record->size == 0 || clang_isInvalidDeclaration(declaration) ||
        parse_error_in(l->parse, declaration))
        return record;
    record->kind = TYPE_RECORD;
    record->is_union = declaration.kind == CXCursor_UnionDecl;
    cursors fields = fields_of(l, type);
    vec_each (field, fields)
        vec_push(l->arena, &record->fields, lower_field(l, record, field));
    return record;
}

static struct type *lower_pointer(struct lowering *l, CXType target)
{
    struct row *rows = NULL;
    target = clang_getCanonicalType(target);
    for (; target.kind == CXType_VariableArray;
         target = clang_getCanonicalType(clang_getArrayElementType(target)))
        rows = NEW(l->arena, struct row, .next = rows);
    struct type *pointer = type_pointer(l->arena, lower_type(l, target));
    pointer->rows = rows;
    return pointer;
}

static struct type *lower_array(struct lowering *l, CXType type)
{
    struct type *element = lower_type(l, clang_getArrayElementType(type));
    if (element->kind == TYPE_OPAQUE)
        return opaque_type(l, type, element->name);
    return type_array(l->arena, element, MAX((long)clang_getArraySize(type), 0));
}

struct type *lower_type(struct lowering *l, CXType type)
{
    type = clang_getCanonicalType(type);
    long size = (long)clang_Type_getSizeOf(type);
    if (clang_isVolatileQualifiedType(type))
        return opaque_type(l, type, NULL);
    switch (type.kind) {
    case CXType_Void:
        return &type_void;
    case CXType_Bool:
        return &type_bool;
    case CXType_Char_U:
    case CXType_UChar:
    case CXType_UShort:
    case CXType_UInt:
    case CXType_ULong:
    case CXType_ULongLong:
        return type_integer(size, false);
    case CXType_Char_S:
    case CXType_SChar:
    case CXType_Short:
    case CXType_Int:
    case CXType_Long:
    case CXType_LongLong:
        return type_integer(size, true);
    case CXType_Float:
        return &type_float;
    case CXType_Double:
        return &type_double;
    case CXType_Complex: {
        struct type *part = lower_type(l, clang_getElementType(type));
        return part->kind == TYPE_FLOAT ? type_complex(part) : opaque_type(l, type, NULL);
    }
    case CXType_Enum:
        return lower_type(l, clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)));
    case CXType_Pointer:
        return lower_pointer(l, clang_getPointeeType(type));
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
        return lower_array(l, type);
    case CXType_Record:
        return lower_record(l, type);
    case CXType_VariableArray:
        return opaque_type(l, type, "a private array of variable length");
    default:
        return opaque_type(l, type, NULL);
    }
}

static struct type *usable(struct lowering *l, CXCursor where, struct type *type)
{
    if (type->kind == TYPE_OPAQUE)
        refuse(l, where, "uses %s, which devices lack", type->name);
    return type;
}

struct type *lower_usable_type(struct lowering *l, CXCursor where, CXType type)
{
    return usable(l, where, lower_type(l, type));
}

struct type *lower_var_type(struct lowering *l, CXCursor declaration, bool decay)
{
    CXType type = cursor_type(declaration), element = clang_getArrayElementType(type);
    if (element.kind != CXType_Invalid && !clang_isVolatileQualifiedType(type) &&
        (decay || declaration.kind == CXCursor_ParmDecl))
        return lower_pointer(l, element);
    return lower_usable_type(l, declaration, type);
}

struct field *record_field(struct lowering *l, CXCursor where, struct type *record, CXCursor field)
{
    cursors fields = fields_of(l, cursor_type(clang_getCursorSemanticParent(field)));
    vec_each (candidate, fields)
        if (candidate_at < record->fields.count && cursor_same_entity(candidate, field)) {
            struct field *found = record->fields.items[candidate_at];
            if (found->offset * 8 != clang_Cursor_getOffsetOfField(field) &&
                found->type->kind != TYPE_OPAQUE)
                break;
            usable(l, where, found->type);
            return found;
        }
    refuse(l, where, "uses a member that hetmap cannot place");
}

static void check_members(struct lowering *l, const char *lvalue, const struct type *type,
                          long base)
{
    vec_each (field, type->fields) {
        if (field->type->kind == TYPE_OPAQUE || field->type->size == 0)
            continue;
        if (!field->name[0]) {
            check_members(l, lvalue, field->type, base + field->offset);
            continue;
        }
        vec_push(l->arena, &l->loop->layout_checks,
                 arena_format(l->arena, "__builtin_offsetof(__typeof__(%s), %s) == %ld", lvalue,
                              field->name, base + field->offset));
        check_layout(l, arena_format(l->arena, "(%s).%s", lvalue, field->name), field->type);
    }
}

/* A handle's structure may be defined further down, with the functions that use it. */
static bool is_complete_at_loop(const struct lowering *l, const struct type *record)
{
    vec_each (known, l->records)
        if (known.type == record)
            return cursor_offset(clang_getCursorDefinition(known.declaration)) <
                   l->directive->line.start;
    return false;
}

void check_layout(struct lowering *l, const char *lvalue, const struct type *type)
{
    if (type->kind == TYPE_ARRAY)
        check_layout(l, arena_format(l->arena, "(%s)[0]", lvalue), type->target);
    if (type->kind != TYPE_RECORD || !is_complete_at_loop(l, type))
        return;
    vec_push(l->arena, &l->loop->layout_checks,
             arena_format(l->arena, "sizeof(%s) == %ld", lvalue, type->size));
    check_members(l, lvalue, type, 0);
}
