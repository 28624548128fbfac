/* Running the tools that the stages need beside the one that they stand in for. */
#include "driver/stage.h"

#include <stdlib.h>

strings joined(struct arena *arena, strings first, strings second)
{
    strings all = { 0 };
    vec_each (word, first)
        vec_push(arena, &all, word);
    vec_each (word, second)
        vec_push(arena, &all, word);
    return all;
}

strings words(struct arena *arena, const char *const *list)
{
    strings all = { 0 };
    for (; *list; list++)
        vec_push(arena, &all, *list);
    return all;
}

int tool_failed(struct streams streams, const char *cause)
{
    struct error error;
    file_write(streams.err, cause, strlen(cause), &error);
    return EXIT_FAILURE;
}

int run_tool(struct arena *arena, strings command, struct streams streams)
{
    struct error error;
    pid_t child = process_start(arena, command, streams, &error);
    if (child < 0)
        return tool_failed(streams, error.message);
    return process_wait(child);
}

/* For the link, gcc exports a search path that starts with hetmap's folder. */
int run_plain_gcc(struct arena *arena, strings arguments, struct streams streams)
{
    const char *gcc = getenv("COLLECT_GCC"), *search = getenv("COMPILER_PATH");
    search = search && strstr(search, STAGE_FOLDER) ? arena_format(arena, "%s", search) : NULL;
    if (search)
        unsetenv("COMPILER_PATH");
    int status = run_tool(arena, joined(arena, WORDS(gcc ? gcc : "gcc"), arguments), streams);
    if (search)
        setenv("COMPILER_PATH", search, 1);
    return status;
}

void warn_of_failure(struct arena *arena, const char *loops, const char *log_path, int status)
{
    struct text log = { .arena = arena };
    struct error error;
    file_read(log_path, &log, &error);
    const char *cause = strstr(text_string(&log), "error");
    cause = cause ? cause : text_string(&log);
    complain("warning: %s stay on the host: translation failed with status %d: %.*s", loops, status,
             (int)strcspn(cause, "\n"), cause);
}
