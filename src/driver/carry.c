/* Aliases are added to the assembly, since taking addresses in C would change gcc's code. */
#include "driver/carry.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { LINE_BYTES = 4096 };

bool carry_is_wanted(void)
{
    const char *setting = getenv("HETMAP_CARRY"), *options = getenv("COLLECT_GCC_OPTIONS");
    return !(setting && same(setting, "0")) && !(options && strstr(options, "'-S'"));
}

/* `# LINE "FOLDER/FILE" FLAGS` loses its folder. Returns whether the file is one of gcc's own. */
static bool add_marker(struct text *out, const char *line, const char *end)
{
    const char *name = memchr(line, '"', (size_t)(end - line));
    const char *slash = name ? memrchr(name, '/', (size_t)(end - name)) : NULL;
    text_append(out, line, (size_t)((slash ? name + 1 : end) - line));
    if (slash)
        text_append(out, slash + 1, (size_t)(end - slash - 1));
    return name && name[1] == '<';
}

/* Of the macros, only the predefined ones are of use. */
static struct text squeezed(struct arena *arena, const char *text, bool openmp)
{
    struct text out = { .arena = arena };
    bool predefined = false;
    for (const char *end; *text; text = end + (*end != 0)) {
        end = strchrnul(text, '\n');
        bool macro = starts_with(text, "#define ") || starts_with(text, "#undef ");
        if (starts_with(text, "# ") && isdigit((unsigned char)text[2]))
            predefined = add_marker(&out, text, end);
        else if (macro ? predefined && !memchr(text, '/', (size_t)(end - text))
                       : openmp || !starts_with(text, "#pragma omp "))
            text_append(&out, text, (size_t)(end - text));
        text_add(&out, "\n");
    }
    return out;
}

struct parcel carry_prepare(struct arena *arena, const char *name, const struct text *preprocessed,
                            strings flags, bool openmp)
{
    struct parcel parcel = { .name = base_name(name),
                             .source = squeezed(arena, text_string(preprocessed), openmp) };
    uint64_t hash = hash_bytes(text_string(&parcel.source), parcel.source.length);
    vec_each (flag, flags)
        if (flag[0] == '-' && flag[1] && strchr("fmO", flag[1]) && !strpbrk(flag, "/ \n")) {
            vec_push(arena, &parcel.flags, flag);
            hash = 31 * hash + hash_bytes(flag, strlen(flag));
        }
    parcel.tag = arena_format(arena, "%016" PRIx64, hash);
    return parcel;
}

/* The plain identifier after a directive, or NULL. */
static const char *operand_of(struct arena *arena, const char *line, const char *directive)
{
    line += strspn(line, " \t");
    if (!starts_with(line, directive) || !isblank((unsigned char)line[strlen(directive)]))
        return NULL;
    line += strlen(directive) + 1;
    size_t length = parcel_symbol_length(line);
    bool plain = length && strchr(",\n", line[length]) && !starts_with(line, "hm_rt_");
    return plain ? arena_copy(arena, line, length) : NULL;
}

static bool line_ends_with(const char *line, const char *word)
{
    size_t length = strcspn(line, "\n");
    return length >= strlen(word) && starts_with(line + length - strlen(word), word);
}

/* gcc says that a symbol is global before it gives its type. */
static strings aliased_symbols(struct arena *arena, const char *assembly)
{
    strings symbols = { 0 };
    const char *global = "", *name;
    for (const char *line = assembly; line; line = (line = strchr(line, '\n')) ? line + 1 : NULL) {
        if ((name = operand_of(arena, line, ".globl")) ||
            (name = operand_of(arena, line, ".global")) ||
            (name = operand_of(arena, line, ".weak")))
            global = name;
        else if ((name = operand_of(arena, line, ".type"))
                     ? line_ends_with(line, same(name, global) ? "function" : "object")
                     : ((name = operand_of(arena, line, ".local")) ||
                        (name = operand_of(arena, line, ".set"))) &&
                           !same(name, global))
            vec_push(arena, &symbols, name);
    }
    return symbols;
}

static void add_bytes(struct text *assembly, const char *bytes)
{
    for (size_t length; (length = strnlen(bytes, LINE_BYTES)) > 0; bytes += length) {
        text_add(assembly, "\t.ascii\t\"");
        for (const char *at = bytes; at < bytes + length; at++)
            if (*at >= ' ' && *at <= '~' && !strchr("\"\\", *at))
                text_append(assembly, at, 1);
            else
                text_format(assembly, "\\%03o", (unsigned char)*at);
        text_add(assembly, "\"\n");
    }
}

/* The flag "e" has the linker leave the section out. */
void carry_append(struct parcel *parcel, struct text *assembly)
{
    struct arena *arena = assembly->arena;
    if (!parcel_is_opaque(parcel))
        parcel->symbols = aliased_symbols(arena, text_string(assembly));
    vec_each (name, parcel->symbols) {
        const char *alias = parcel_alias(arena, parcel->tag, name);
        text_format(assembly, "\t.weak\t%s\n\t.hidden\t%s\n\t.set\t%s,%s\n", alias, alias, alias,
                    name);
    }
    text_add(assembly, "\t.section\t.hetmap.source,\"e\",%progbits\n");
    add_bytes(assembly, parcel_pack(arena, parcel));
}
