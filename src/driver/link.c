/* Standing in for collect2: add the runtime to a dynamic link that uses OpenMP. */
#include "driver/stage.h"

#ifdef __x86_64__
#define NATIVE_EMULATION "elf_x86_64"
#else
#define NATIVE_EMULATION "-maarch64linux"
#endif

static bool wants_runtime(strings command)
{
    bool openmp = false;
    vec_each (word, command)
        openmp |= same(word, "-lgomp") || starts_with(base_name(word), "libgomp.");
    return openmp && strings_contain(&command, NATIVE_EMULATION) &&
           strings_contain(&command, "-lc") && !strings_contain(&command, "-static") &&
           !strings_contain(&command, "-r");
}

int stage_link(struct arena *arena, strings command)
{
    if (!wants_runtime(command))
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
