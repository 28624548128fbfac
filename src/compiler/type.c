/* The types of the tree. Numbers have one instance each, so they compare by address. */
#include "compiler/tree.h"

struct type type_void = { .kind = TYPE_VOID, .size = 1, .align = 1 };
struct type type_bool = { .kind = TYPE_BOOL, .size = 1, .align = 1 };
struct type type_float = { .kind = TYPE_FLOAT, .size = 4, .align = 4, .is_signed = true };
struct type type_double = { .kind = TYPE_FLOAT, .size = 8, .align = 8, .is_signed = true };

struct type *type_integer(long size, bool is_signed)
{
    static struct type integers[2][9];
    struct type *type = &integers[is_signed][size];
    *type = (struct type){ .kind = TYPE_INT, .size = size, .align = size, .is_signed = is_signed };
    return type;
}

struct type *type_complex(struct type *part)
{
    static struct {
        struct type type;
        struct field parts[2], *fields[2];
    } both[2];
    __typeof__(*both) *one = &both[part == &type_double];
    for (int i = 0; i < 2; i++) {
        one->parts[i] = (struct field){ i ? "imaginary" : "real", part, i * part->size, i };
        one->fields[i] = &one->parts[i];
    }
    one->type = (struct type){ .kind = TYPE_RECORD,
                               .size = 2 * part->size,
                               .align = part->align,
                               .is_complex = true,
                               .target = part,
                               .fields = { one->fields, 2 },
                               .name = "a complex number" };
    return &one->type;
}

struct type *type_pointer(struct arena *arena, struct type *target)
{
    return NEW(arena, struct type, .kind = TYPE_POINTER, .size = 8, .align = 8, .target = target);
}

struct type *type_array(struct arena *arena, struct type *element, long count)
{
    return NEW(arena, struct type, .kind = TYPE_ARRAY, .size = count * element->size,
               .align = element->align, .target = element, .count = count);
}

bool type_equal(const struct type *a, const struct type *b)
{
    if (a == b)
        return true;
    if (a->kind != b->kind || (a->kind != TYPE_POINTER && a->kind != TYPE_ARRAY))
        return false;
    return a->count == b->count && type_equal(a->target, b->target);
}

bool type_is_integer(const struct type *type)
{
    return type->kind == TYPE_INT || type->kind == TYPE_BOOL;
}

bool type_is_number(const struct type *type)
{
    return type_is_integer(type) || type->kind == TYPE_FLOAT;
}

bool type_is_aggregate(const struct type *type)
{
    return type->kind == TYPE_ARRAY || type->kind == TYPE_RECORD;
}

bool type_holds_pointers(const struct type *type)
{
    vec_each (field, type->fields)
        if (type_holds_pointers(field->type))
            return true;
    return type->kind == TYPE_POINTER ||
           (type->kind == TYPE_ARRAY && type_holds_pointers(type->target));
}

struct type *type_innermost(struct type *type)
{
    while (type->kind == TYPE_ARRAY)
        type = type->target;
    return type;
}

static char letter_of(const struct type *type)
{
    if (type->kind == TYPE_BOOL)
        return '?';
    if (type->kind == TYPE_FLOAT)
        return type->size == 4 ? 'f' : 'd';
    return (type->is_signed ? "bhil" : "BHIL")[__builtin_ctzl((unsigned long)type->size)];
}

/* Past this many records in an array, its layout is plain bytes rather than a very long string. */
enum { MOST_REPEATED_RECORDS = 256 };

static void add_layout(struct text *out, const struct type *type, long times)
{
    if (times == 0 || type->size == 0)
        return;
    if (type->kind == TYPE_ARRAY) {
        add_layout(out, type->target, times * type->count);
    } else if (type_is_number(type)) {
        text_format(out, "%.0ld%c", times == 1 ? 0 : times, letter_of(type));
    } else if (type->kind != TYPE_RECORD || type->is_union || times > MOST_REPEATED_RECORDS) {
        text_format(out, "%ldB", times * type->size);
    } else {
        for (; times > 0; times--) {
            long at = 0;
            vec_each (field, type->fields) {
                if (field->type->kind == TYPE_OPAQUE)
                    continue;
                if (field->offset > at)
                    text_format(out, "%ldx", field->offset - at);
                add_layout(out, field->type, 1);
                at = field->offset + field->type->size;
            }
            if (type->size > at)
                text_format(out, "%ldx", type->size - at);
        }
    }
}

const char *type_layout(struct arena *arena, const struct type *type)
{
    struct text out = { .arena = arena };
    add_layout(&out, type, 1);
    return out.length ? out.data : "B";
}

const char *host_type(struct arena *arena, const struct type *number)
{
    static const char *const integers[] = {
        [1] = "char", [2] = "short", [4] = "int", [8] = "long"
    };
    if (number->kind == TYPE_FLOAT)
        return number->size == 4 ? "float" : "double";
    return arena_format(arena, "%ssigned %s", number->is_signed ? "" : "un",
                        integers[number->size]);
}
