/* Standing in for collect2: add the runtime to a dynamic link that uses OpenMP. */
#include "driver/stage.h"

#ifdef __x86_64__
#define NATIVE_EMULATION "elf_x86_64"
#else
#define NATIVE_EMULATION "-maarch64linux"
#endif

static bool names_openmp(const char *word)
{
    return among(word, "-lgomp gomp --library=gomp") || strstr(base_name(word), "libgomp.");
}

/* Given a response file, gcc moves the user's objects and libraries to one of its own, a word to a
 * line. */
static bool lists_openmp(struct arena *arena, const char *path)
{
    struct text list = { .arena = arena };
    struct error error;
    if (!file_is_regular(path) || !file_read(path, &list, &error))
        return false;
    for (const char *word; (word = strsep(&list.data, "\n"));)
        if (names_openmp(word))
            return true;
    return false;
}

static bool wants_runtime(struct arena *arena, strings command)
{
    bool openmp = false;
    vec_each (word, command)
        openmp |= word[0] == '@' ? lists_openmp(arena, word + 1) : names_openmp(word);
    return openmp && strings_contain(&command, NATIVE_EMULATION) &&
           strings_contain(&command, "-lc") && !strings_contain(&command, "-static") &&
           !strings_contain(&command, "-r");
}

int stage_link(struct arena *arena, strings command)
{
    if (!wants_runtime(arena, command))
        return process_become(arena, command);
    /* It goes just before libc, so that it interposes on libc but not on an allocator that the
     * program chose. References to it are weak, which --as-needed would not count. */
    const char *folder = path_installed(arena, STAGE_DEPTH, "lib");
    const char *const addition[] = {
        "--push-state", "--no-as-needed",
        "-Bdynamic",    arena_format(arena, "%s/" RUNTIME_NAME, folder),
        "--pop-state",  "-rpath",
        folder,         "-rpath",
        "$ORIGIN",
    };
    strings linked = { 0 };
    bool added = false;
    vec_each (word, command) {
        for (size_t i = 0; !added && same(word, "-lc") && i < COUNT_OF(addition); i++)
            vec_push(arena, &linked, addition[i]);
        added |= same(word, "-lc");
        vec_push(arena, &linked, word);
    }
    return process_become(arena, linked);
}
