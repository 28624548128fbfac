/* Reading the host compiler's semantics from its flags and predefined macros. */
#include "compiler/host.h"

#include <stdlib.h>

static const char *macro(const struct source *source, const char *name)
{
    vec_each (line, source->predefined)
        if (starts_with(line, name) && line[strlen(name)] == ' ')
            return line + strlen(name) + 1;
    return NULL;
}

/* What follows `prefix` in the last flag that has it, or NULL. */
static const char *last_flag(strings flags, const char *prefix)
{
    const char *value = NULL;
    vec_each (flag, flags)
        if (starts_with(flag, prefix))
            value = flag + strlen(prefix);
    return value;
}

/* Whether -fNAME is given and not withdrawn by a later -fno-NAME. */
static bool switched_on(strings flags, const char *name)
{
    bool on = false;
    vec_each (flag, flags) {
        if (starts_with(flag, "-f") && starts_with(flag + 2, name))
            on = true;
        else if (starts_with(flag, "-fno-") && same(flag + 5, name))
            on = false;
    }
    return on;
}

static bool fuses(const struct source *source, strings flags)
{
    const char *level = last_flag(flags, "-O"), *contract = last_flag(flags, "-ffp-contract=");
    if (!macro(source, "__FP_FAST_FMA") || !level || !*level || among(level, "0 1 g"))
        return false;
    if (contract)
        return same(contract, "fast");
    return !macro(source, "__STRICT_ANSI__") || macro(source, "__FAST_MATH__");
}

static bool vectorises(strings flags)
{
    const char *level = last_flag(flags, "-O");
    if (!level || same(level, "0") || last_flag(flags, "-fno-tree-vectorize"))
        return false;
    return among(level, "3 fast") || switched_on(flags, "tree-vectorize");
}

static const char *tuning(struct arena *arena, strings flags)
{
    const char *level = last_flag(flags, "-O"), *machine = last_flag(flags, "-march=");
    return arena_format(arena, "-O%s -march=%s %d %d", level ? level : "0", machine ? machine : "",
                        vectorises(flags), switched_on(flags, "fast-math"));
}

/* Its lines may look like directives, and its quotes unbalanced. */
static bool has_raw_string(const char *text)
{
    for (const char *at = text; (at = strstr(at + 1, "R\""));) {
        size_t tag = strcspn(at + 2, "()\\\" \t\n");
        if (strchr(" \t\n(,={LuU8", at[-1]) && tag <= 16 && at[2 + tag] == '(')
            return true;
    }
    return false;
}

static const char *obstacle(const struct source *source, strings flags)
{
    static const char *const changes_meaning[] = {
        "wrapv",
        "trapv",
        "single-precision-constant",
        "rounding-math",
        "pack-struct",
        "sso-struct",
        "ms-extensions",
        "plan9-extensions",
        "exec-charset",
        "profile-arcs",
        "test-coverage",
        "profile-generate",
        "profile-use",
        "instrument-functions",
    };
    for (size_t i = 0; i < COUNT_OF(changes_meaning); i++)
        if (switched_on(flags, changes_meaning[i]))
            return arena_format(source->arena, "devices cannot honour -f%s", changes_meaning[i]);
    const char *evaluation = macro(source, "__FLT_EVAL_METHOD__");
    if (evaluation && same(evaluation, "2"))
        return "the host computes with excess floating-point precision";
#ifdef __x86_64__
    const char *machine = "__x86_64__";
#else
    const char *machine = "__aarch64__";
#endif
    if (!macro(source, machine) || !macro(source, "__LP64__") || !macro(source, "__linux__"))
        return "it is compiled for another kind of machine";
    if (source->retargets) /* `gcc -E` ignores such pragmas, and the macros that they define */
        return "the file changes gcc's options with a pragma";
    if (source->length && has_raw_string(source->text))
        return "the file has a raw string literal";
    if (strstr(source->text, "scalar_storage_order"))
        return "the file sets the byte order of structures";
    return NULL;
}

static const char *standard_flag(const struct source *source)
{
    const char *version = macro(source, "__STDC_VERSION__");
    long year = version ? strtol(version, NULL, 10) / 100 : 0;
    const char *standard = year > 2018 ? "2x" : year > 1999 ? "11" : year == 1999 ? "99" : "89";
    return arena_format(source->arena, "-std=%s%s", macro(source, "__STRICT_ANSI__") ? "c" : "gnu",
                        standard);
}

struct host host_describe(const struct source *source, strings flags)
{
    struct arena *arena = source->arena;
    struct host host = { .obstacle = obstacle(source, flags),
                         .tuning = tuning(arena, flags),
                         .vectorises = vectorises(flags),
                         .fuses = fuses(source, flags),
                         .common = switched_on(flags, "common") };
    const char *model = last_flag(flags, "-mcmodel=");
    if (!model || same(model, "small"))
        host.static_section = ".bss.hetmap";
    else if (macro(source, "__x86_64__") && !last_flag(flags, "-mlarge-data-threshold"))
        host.static_section = ".lbss";

    vec_push(arena, &host.parser_flags, standard_flag(source));
    vec_push(arena, &host.parser_flags,
             macro(source, "__CHAR_UNSIGNED__") ? "-funsigned-char" : "-fsigned-char");
    if (switched_on(flags, "short-enums"))
        vec_push(arena, &host.parser_flags, "-fshort-enums");
    if (switched_on(flags, "short-wchar"))
        vec_push(arena, &host.parser_flags, "-fshort-wchar");
    return host;
}
