/* Standing in for cc1. The real one compiles the original source, which gives the diagnostics, the
 * exit status and the dependency files. Meanwhile the source is translated and compiled, and that
 * assembly replaces the original's. If any of this fails, the original's stays. Either gets the
 * file's parcel. */
#include "compiler/translate.h"
#include "driver/carry.h"
#include "driver/stage.h"

#include <stdlib.h>
#include <unistd.h>

struct compilation {
    struct arena *arena;
    const char *program, *input, *output;
    bool preprocessed, unexpanded, openmp, carries;
    strings preprocessor_flags, flags;
    struct parcel parcel; /* without a tag if there is none */
};

static bool takes_value(const char *flag)
{
    return among(flag, "-o -D -U -A -I -MD -MMD -MF -MT -MQ -include -imacros -iprefix -iquote "
                       "-isystem -idirafter -isysroot -imultiarch -imultilib -iwithprefix "
                       "-iwithprefixbefore -dumpbase -dumpbase-ext -dumpdir -auxbase "
                       "-auxbase-strip -aux-info --param");
}

/* Flags whose reports and side files come from the original source alone. */
static bool only_reports(const char *flag)
{
    static const char *const prefixes[] = {
        "-M",
        "-W",
        "-pedantic",
        "-aux-info",
        "-fdump-",
        "-fopt-info",
        "-fanalyzer",
        "-fstack-usage",
        "-fcallgraph-info",
        "-fdiagnostics-",
        "-ftime-report",
        "-fsave-optimization-record",
    };
    /* From gcc 14 on, some former warnings are errors that only these withdraw, and -w does not. */
    if (starts_with(flag, "-Wno-"))
        return false;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(flag, prefixes[i]))
            return true;
    return among(flag, "-v -version -H");
}

static bool is_for_preprocessor(const char *flag)
{
    return strchr("DUAIi", flag[1]) || among(flag, "-trigraphs -traditional-cpp") ||
           starts_with(flag, "-finput-charset");
}

/* False if the command makes no object code that hetmap has any use for. */
static bool read_command(struct compilation *c, strings command)
{
    c->program = command.items[0];
    for (int i = 1; i < command.count; i++) {
        const char *flag = command.items[i];
        const char *value = takes_value(flag) && i + 1 < command.count ? command.items[++i] : NULL;
        if (among(flag, "-E -fsyntax-only") || starts_with(flag, "--output-pch") ||
            starts_with(flag, "--help") || starts_with(flag, "-fcompare-debug"))
            return false;
        c->openmp = same(flag, "-fopenmp") || (c->openmp && !same(flag, "-fno-openmp"));
        if (flag[0] != '-' || !flag[1]) {
            c->input = flag;
        } else if (same(flag, "-o")) {
            c->output = value;
        } else if (same(flag, "-fpreprocessed")) {
            c->preprocessed = true;
        } else if (same(flag, "-fdirectives-only")) {
            c->unexpanded = true;
        } else if (!only_reports(flag) && !among(flag, "-C -CC -P")) {
            strings *list = is_for_preprocessor(flag) ? &c->preprocessor_flags : &c->flags;
            vec_push(c->arena, list, flag);
            if (value)
                vec_push(c->arena, list, value);
        }
    }
    c->carries = carry_is_wanted() && !strings_contain(&c->flags, "-lang-asm");
    return (c->openmp || c->carries) && c->input && c->output;
}

static int run_preprocessor(const struct compilation *c, strings input, const char *into,
                            struct streams streams)
{
    struct arena *arena = c->arena;
    strings command = joined(arena, WORDS(c->program), c->preprocessor_flags);
    command = joined(arena, joined(arena, command, c->flags), WORDS(TRANSLATE_PREPROCESSOR_FLAGS));
    streams.out = into;
    return run_tool(arena, joined(arena, command, input), streams);
}

/* Input that is preprocessed already still goes through cc1, which converts its character set and
 * expands what -fdirectives-only left. It lacks the predefined macros, which describe the host. */
static int complete_preprocessed(const struct compilation *c, const char *into,
                                 struct streams streams)
{
    struct arena *arena = c->arena;
    const char *predefined = scratch_file(arena);
    strings input = WORDS("-fpreprocessed", c->input);
    if (c->unexpanded)
        vec_push(arena, &input, "-fdirectives-only");
    int status = run_preprocessor(c, input, into, streams);
    if (status == 0)
        status = run_preprocessor(c, WORDS("/dev/null"), predefined, streams);
    if (status != 0)
        return status;

    struct text macros = { .arena = arena }, text = { .arena = arena }, all = { .arena = arena };
    struct error error;
    if (!file_read(predefined, &macros, &error) || !file_read(into, &text, &error))
        return EXIT_FAILURE;
    const char *start = text_string(&text);
    if (strstr(start, "\n#pragma GCC pch_preprocess "))
        return strstr(start, "\n#pragma omp ")
                   ? tool_failed(streams, "a precompiled header hides part of the source")
                   : TRANSLATE_UNCHANGED;
    const char *first_marker = starts_with(start, "# ")
                                   ? arena_copy(arena, start, strcspn(start, "\n"))
                                   : arena_format(arena, "# 1 %s", quote_c(arena, c->input));
    text_format(&all, "%s\n%s%s\n%s", first_marker, strchr(macros.data, '\n') + 1, first_marker,
                start);
    return file_write(into, all.data, all.length, &error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void prepare_parcel(struct compilation *c, const char *plain)
{
    struct text text = { .arena = c->arena };
    struct error ignored;
    if (c->carries && file_read(plain, &text, &ignored))
        c->parcel = carry_prepare(c->arena, c->input, &text, c->flags, c->openmp);
}

static int compile_translation(struct compilation *c, const char *assembly, struct streams streams)
{
    struct arena *arena = c->arena;
    const char *plain = scratch_file(arena), *translated = scratch_file(arena);
    const char *translator = path_installed(arena, STAGE_DEPTH, TRANSLATE_PROGRAM);
    /* Like -MD, these ask for a dependency file, and each run of cc1 would append to it. */
    unsetenv("DEPENDENCIES_OUTPUT");
    unsetenv("SUNPRO_DEPENDENCIES");
    int status = c->preprocessed ? complete_preprocessed(c, plain, streams)
                                 : run_preprocessor(c, WORDS(c->input), plain, streams);
    if (status == 0)
        prepare_parcel(c, plain);
    if (!c->openmp)
        return TRANSLATE_UNCHANGED;
    strings request = WORDS(translator, "rewrite", translated, c->parcel.tag ? c->parcel.tag : "",
                            c->input, plain, "--");
    if (status == 0)
        status = run_tool(arena, joined(arena, request, c->flags), streams);
    if (status != 0)
        return status;
    c->parcel.waits = file_mentions(translated, LINKED_PREFIX, strlen(LINKED_PREFIX));
    /* Stubs shift the code, and a short loop that comes to straddle a cache line can take 1.8 times
     * as long. Aligned, it does at least as well as in gcc's own layout. The user's
     * flags override. */
    strings command = joined(arena, WORDS(c->program, "-falign-loops=64"), c->flags);
    return run_tool(
        arena, joined(arena, command, WORDS("-fpreprocessed", "-w", translated, "-o", assembly)),
        streams);
}

static bool copy_file(struct arena *arena, const char *from, const char *to, struct parcel *parcel)
{
    struct text content = { .arena = arena };
    struct error error;
    bool read = file_read(from, &content, &error);
    if (read && parcel && parcel->tag)
        carry_append(parcel, &content);
    if (read && file_write(to, text_string(&content), content.length, &error))
        return true;
    complain("%s", error.message);
    return false;
}

/* Whether what is written there cannot be replaced afterwards. */
static bool is_stream(const char *path)
{
    return same(path, "-") || starts_with(path, "/dev/") ||
           (access(path, F_OK) == 0 && !file_is_regular(path) && !file_is_folder(path));
}

int stage_compile(struct arena *arena, strings command)
{
    struct compilation c = { .arena = arena };
    if (!read_command(&c, command) || (!same(c.input, "-") && !file_is_regular(c.input)))
        return process_become(arena, command);

    /* Standard input can be read only once, and standard output written only once. */
    const char *input = same(c.input, "-") ? scratch_file(arena) : NULL;
    const char *original = scratch_file(arena), *translated = scratch_file(arena);
    if (input && !copy_file(arena, "-", input, NULL))
        return EXIT_FAILURE;
    bool direct = !is_stream(c.output);
    for (int i = 1; !direct && i + 1 < command.count; i++)
        if (same(command.items[i], "-o"))
            command.items[i + 1] = original;

    struct error error;
    pid_t reporter = process_start(arena, command, (struct streams){ .in = input }, &error);
    if (reporter < 0) {
        complain("%s", error.message);
        return EXIT_FAILURE;
    }
    const char *log = scratch_file(arena);
    int translation =
        compile_translation(&c, translated, (struct streams){ .in = input, .err = log });
    int status = process_wait(reporter);
    if (status != 0)
        return process_pass_on(status);
    if (translation != 0 && translation != TRANSLATE_UNCHANGED)
        warn_of_failure(arena, arena_format(arena, "the loops of %s", c.input), log, translation);
    const char *assembly = translation == 0 ? translated : direct ? c.output : original;
    return copy_file(arena, assembly, c.output, &c.parcel) ? EXIT_SUCCESS : EXIT_FAILURE;
}
