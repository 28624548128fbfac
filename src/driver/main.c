/* Standing in for one of gcc's own programs: find the real one, then add hetmap's part. */
#include "driver/stage.h"

#include <stdlib.h>

/* gcc passes its options on as 'a' 'b', with a quote inside as '\''. */
static strings driver_options(struct arena *arena)
{
    strings options = { 0 };
    const char *at = getenv("COLLECT_GCC_OPTIONS");
    while (at && *at == '\'') {
        struct text option = { .arena = arena };
        for (at++; *at && (*at != '\'' || starts_with(at, "'\\''")); at += *at == '\'' ? 4 : 1)
            text_append(&option, at, 1);
        vec_push(arena, &options, text_string(&option));
        at += *at ? 1 + strspn(at + 1, " ") : 0;
    }
    return options;
}

/* Asks gcc which program it would have run without hetmap's folder. */
static const char *real_program(struct arena *arena, const char *name, struct error *error)
{
    strings options = driver_options(arena), query = { 0 };
    for (int i = 0; i + 1 < options.count; i++)
        if (same(options.items[i], "-B") && !ends_with(options.items[i + 1], STAGE_FOLDER))
            vec_push(arena, &query, arena_format(arena, "-B%s", options.items[i + 1]));
    vec_push(arena, &query, arena_format(arena, "-print-prog-name=%s", name));

    struct streams streams = { .out = scratch_file(arena), .err = scratch_file(arena) };
    struct text path = { .arena = arena }, log = { .arena = arena };
    if (run_plain_gcc(arena, query, streams) != 0 || !file_read(streams.out, &path, error) ||
        path.length < 2 || strstr(path.data, STAGE_FOLDER)) {
        file_read(streams.err, &log, error);
        fail(error, "the compiler cannot find its own %s; HETMAP_CC must name a gcc%s%s", name,
             log.length ? ": " : "", text_string(&log));
        return NULL;
    }
    path.data[path.length - 1] = '\0';
    return path.data;
}

int main(int count, char **arguments)
{
    static struct arena arena;
    struct error error;
    const char *name = base_name(arguments[0]), *real = real_program(&arena, name, &error);
    if (!real) {
        complain("%s", error.message);
        return EXIT_FAILURE;
    }
    strings command = { 0 };
    vec_push(&arena, &command, real);
    for (int i = 1; i < count; i++)
        vec_push(&arena, &command, arguments[i]);
    return same(name, "cc1") ? stage_compile(&arena, command) : stage_link(&arena, command);
}
