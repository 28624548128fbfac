/* Standing in for collect2: add the runtime, and any kernels that only the link can make, to a
 * dynamic link that uses OpenMP or hetmap.h. */
#include "driver/stage.h"

#ifdef __x86_64__
#define NATIVE_EMULATION "elf_x86_64"
#else
#define NATIVE_EMULATION "-maarch64linux"
#endif

static bool calls_for_runtime(const char *word)
{
    return among(word, "-lgomp gomp --library=gomp -lhetmap") ||
           strstr(base_name(word), "libgomp.");
}

static bool wants_runtime(strings command)
{
    bool wanted = false;
    vec_each (word, command)
        wanted |= calls_for_runtime(word);
    return wanted && strings_contain(&command, NATIVE_EMULATION) &&
           strings_contain(&command, "-lc") && !strings_contain(&command, "-static") &&
           !strings_contain(&command, "-r");
}

int stage_link(struct arena *arena, strings command)
{
    strings whole = with_responses(arena, command);
    if (!wants_runtime(whole))
        return process_become(arena, command);
    const char *kernels = link_kernels(arena, whole);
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
        if (kernels && !added && same(word, "-lc"))
            vec_push(arena, &linked, kernels);
        for (size_t i = 0; !added && same(word, "-lc") && i < COUNT_OF(addition); i++)
            vec_push(arena, &linked, addition[i]);
        added |= same(word, "-lc");
        vec_push(arena, &linked, word);
    }
    return process_become(arena, linked);
}
