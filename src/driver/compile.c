/* Standing in for cc1. The real one compiles the original source, which gives the diagnostics, the
 * exit status and the dependency files. Meanwhile the source is translated and compiled, and that
 * assembly replaces the original's. If any of this fails, the original's stays. */
#include "compiler/translate.h"
#include "driver/stage.h"

#include <stdlib.h>

struct compilation {
    struct arena *arena;
    const char *program, *input, *output;
    bool preprocessed;
    strings preprocessor_flags, flags;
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
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(flag, prefixes[i]))
            return true;
    return among(flag, "-v -version -H");
}

static bool is_for_preprocessor(const char *flag)
{
    return strchr("DUAIi", flag[1]) || among(flag, "-C -CC -P -trigraphs -traditional-cpp") ||
           starts_with(flag, "-finput-charset");
}

/* False if the command makes no object code from OpenMP source. */
static bool read_command(struct compilation *c, strings command)
{
    bool openmp = false;
    c->program = command.items[0];
    for (int i = 1; i < command.count; i++) {
        const char *flag = command.items[i];
        const char *value = takes_value(flag) && i + 1 < command.count ? command.items[++i] : NULL;
        if (among(flag, "-E -fsyntax-only") || starts_with(flag, "--output-pch") ||
            starts_with(flag, "--help") || starts_with(flag, "-fcompare-debug"))
            return false;
        openmp = same(flag, "-fopenmp") || (openmp && !same(flag, "-fno-openmp"));
        if (flag[0] != '-' || !flag[1]) {
            c->input = flag;
        } else if (same(flag, "-o")) {
            c->output = value;
        } else if (!only_reports(flag) && !among(flag, "-C -CC -P")) {
            c->preprocessed |= same(flag, "-fpreprocessed");
            strings *list = is_for_preprocessor(flag) ? &c->preprocessor_flags : &c->flags;
            vec_push(c->arena, list, flag);
            if (value)
                vec_push(c->arena, list, value);
        }
    }
    return openmp && c->input && c->output;
}

static strings joined(struct arena *arena, strings first, strings second)
{
    strings all = { 0 };
    vec_each (word, first)
        vec_push(arena, &all, word);
    vec_each (word, second)
        vec_push(arena, &all, word);
    return all;
}

static strings words(struct arena *arena, const char *const *list)
{
    strings all = { 0 };
    for (; *list; list++)
        vec_push(arena, &all, *list);
    return all;
}

#define WORDS(...) words(arena, (const char *const[]){ __VA_ARGS__, NULL })

static int run(struct arena *arena, strings command, struct streams streams)
{
    struct error error;
    pid_t child = process_start(arena, command, streams, &error);
    if (child < 0)
        file_write(streams.err, error.message, strlen(error.message), &error);
    return process_wait(child);
}

/* gcc's predefined macros describe the host, but source that is preprocessed already lacks them. */
static int preprocess(const struct compilation *c, const char *into, struct streams streams)
{
    struct arena *arena = c->arena;
    strings command = joined(arena, WORDS(c->program), c->preprocessor_flags);
    vec_each (flag, c->flags)
        if (!same(flag, "-fpreprocessed"))
            vec_push(arena, &command, flag);
    command = joined(arena, command,
                     WORDS(TRANSLATE_PREPROCESSOR_FLAGS, c->preprocessed ? "/dev/null" : c->input));
    streams.out = into;
    int status = run(arena, command, streams);
    if (status != 0 || !c->preprocessed)
        return status;

    struct text macros = { .arena = arena }, text = { .arena = arena }, all = { .arena = arena };
    struct error error;
    if (!file_read(into, &macros, &error) ||
        !file_read(streams.in ? streams.in : c->input, &text, &error))
        return EXIT_FAILURE;
    const char *start = text_string(&text);
    const char *first_marker = starts_with(start, "# ")
                                   ? arena_copy(arena, start, strcspn(start, "\n"))
                                   : arena_format(arena, "# 1 %s", quote_c(arena, c->input));
    text_format(&all, "%s\n%s%s\n%s", first_marker, strchr(macros.data, '\n') + 1, first_marker,
                start);
    return file_write(into, all.data, all.length, &error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int compile_translation(const struct compilation *c, const char *assembly,
                               struct streams streams)
{
    struct arena *arena = c->arena;
    const char *plain = scratch_file(arena), *translated = scratch_file(arena);
    const char *translator = path_installed(arena, STAGE_DEPTH, TRANSLATE_PROGRAM);
    int status = preprocess(c, plain, streams);
    if (status == 0)
        status =
            run(arena,
                joined(arena, WORDS(translator, "rewrite", c->input, plain, translated), c->flags),
                streams);
    if (status != 0)
        return status;
    /* Stubs shift the code, and a short loop that comes to straddle a cache line can take 1.8 times
     * as long. Aligned, it does at least as well as in gcc's own layout. The user's flags override.
     */
    strings command = joined(arena, WORDS(c->program, "-falign-loops=64"), c->flags);
    return run(arena,
               joined(arena, command, WORDS("-fpreprocessed", "-w", translated, "-o", assembly)),
               streams);
}

static bool copy_file(struct arena *arena, const char *from, const char *to)
{
    struct text content = { .arena = arena };
    struct error error;
    if (file_read(from, &content, &error) &&
        file_write(to, text_string(&content), content.length, &error))
        return true;
    complain("%s", error.message);
    return false;
}

static void report_failure(const struct compilation *c, const char *log_path, int status)
{
    struct text log = { .arena = c->arena };
    struct error error;
    file_read(log_path, &log, &error);
    const char *cause = strstr(text_string(&log), "error");
    cause = cause ? cause : text_string(&log);
    complain("warning: the loops of %s stay on the host: translation failed with status %d: %.*s",
             c->input, status, (int)strcspn(cause, "\n"), cause);
}

int stage_compile(struct arena *arena, strings command)
{
    struct compilation c = { .arena = arena };
    if (!read_command(&c, command) || (!same(c.input, "-") && !file_is_regular(c.input)))
        return process_become(arena, command);

    /* Standard input can be read only once, and standard output written only once. */
    const char *input = same(c.input, "-") ? scratch_file(arena) : NULL;
    const char *original = scratch_file(arena), *translated = scratch_file(arena);
    if (input && !copy_file(arena, "-", input))
        return EXIT_FAILURE;
    bool direct = file_is_regular(c.output) && !starts_with(c.output, "/dev/");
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
        report_failure(&c, log, translation);
    if (translation != 0 && direct)
        return EXIT_SUCCESS;
    return copy_file(arena, translation == 0 ? translated : original, c.output) ? EXIT_SUCCESS
                                                                                : EXIT_FAILURE;
}
