/* hetmap explain: preprocess files, and let the translator describe them. */
#include "cli/options.h"
#include "compiler/translate.h"
#include "driver/stage.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct request {
    const char *mode;
    strings files, flags;
};

static int read_request(struct arena *arena, strings arguments, struct request *request)
{
    for (int at = 0; at < arguments.count; at++) {
        const char *word = arguments.items[at];
        if (same(word, "--json")) {
            request->mode = "json";
        } else if (option_with_value(arguments, &at, "--code", &request->mode)) {
            if (!among(request->mode, "cuda opencl host"))
                return usage_error(&explain_command, "--code takes cuda, opencl or host, not '%s'",
                                   request->mode);
        } else if (among(word,
                         "-o -MF -MT -MQ")) { /* so that a pasted compile command writes nothing */
            at++;
        } else if (among(word, "-I -D -U -include -imacros -isystem -iquote -idirafter -x") &&
                   at + 1 < arguments.count) {
            vec_push(arena, &request->flags, word);
            vec_push(arena, &request->flags, arguments.items[++at]);
        } else if (word[0] != '-' && word[0] != '@') {
            vec_push(arena, &request->files, word);
        } else if (!starts_with(word, "-M") && !among(word, "-c -S -P -C -CC")) {
            vec_push(arena, &request->flags, word);
        }
    }
    return EXIT_SUCCESS;
}

static int run_gcc(struct arena *arena, const struct request *request, const char *const *words,
                   const char *out)
{
    strings command = host_compiler(arena);
    vec_each (flag, request->flags)
        vec_push(arena, &command, flag);
    vec_push(arena, &command, "-isystem"); /* for hetmap.h */
    vec_push(arena, &command, path_installed(arena, CLI_DEPTH, STAGE_FOLDER "include"));
    for (; *words; words++)
        vec_push(arena, &command, *words);
    struct error error;
    pid_t child = process_start(arena, command, (struct streams){ .out = out }, &error);
    return child < 0 ? report(&error) : process_wait(child);
}

/* Returns the file that holds the result, or NULL having said why. */
static const char *preprocess(struct arena *arena, const struct request *request, const char *file)
{
    const char *preprocessed = scratch_file(arena);
    if (access(file, R_OK) != 0 || !file_is_regular(file)) {
        complain("cannot read %s: %s", file,
                 access(file, R_OK) ? strerror(errno) : "it is not a plain file");
        return NULL;
    }
    const char *const checking[] = { "-fsyntax-only", "-w", "-fopenmp", "-xc", file, NULL };
    const char *const expanding[] = { TRANSLATE_PREPROCESSOR_FLAGS, "-fopenmp", "-xc", file, NULL };
    bool failed =
        run_gcc(arena, request, checking, NULL) || run_gcc(arena, request, expanding, preprocessed);
    return failed ? NULL : preprocessed;
}

static int run(struct arena *arena, strings arguments)
{
    struct request request = { .mode = "text" };
    int status = read_request(arena, arguments, &request);
    if (status != EXIT_SUCCESS)
        return status;
    if (request.files.count == 0)
        return usage_error(&explain_command, "name a C file");

    const char *const words[] = { path_installed(arena, CLI_DEPTH, TRANSLATE_PROGRAM), request.mode,
                                  "-", "tag" };
    strings command = { 0 };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        vec_push(arena, &command, words[i]);
    vec_each (file, request.files) {
        const char *preprocessed = preprocess(arena, &request, file);
        if (!preprocessed)
            return EXIT_FAILURE;
        vec_push(arena, &command, file);
        vec_push(arena, &command, preprocessed);
    }
    vec_push(arena, &command, "--");
    vec_each (flag, request.flags)
        vec_push(arena, &command, flag);
    struct error error;
    pid_t child = process_start(arena, command, (struct streams){ 0 }, &error);
    return child < 0 ? report(&error) : process_wait(child) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command explain_command = {
    .name = "explain",
    .summary = "say which loops of a file can leave the host, and why others cannot",
    .help = "usage: hetmap explain FILE.c... [--json] [--code cuda|opencl|host] [GCC-ARGUMENTS]\n\n"
            "For each worksharing loop: what it reads and writes, which loops become device\n"
            "threads and what it costs; or the line that keeps it on the host, and why.\n"
            "Name all the files that a loop calls into.\n\n"
            "  --json      the same as JSON\n"
            "  --code X    the generated kernels, or the whole file as gcc gets it\n\n"
            "example: hetmap explain solver.c physics.c -Iinclude -DN=4096\n",
    .run = run,
};
