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

/* References to the runtime are weak, which --as-needed would not count. */
static void add_library(struct arena *arena, strings *command, const char *path)
{
    const char *const words[] = { "--push-state", "--no-as-needed", "-Bdynamic", path,
                                  "--pop-state" };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        vec_push(arena, command, words[i]);
}

/* The runtime goes just before libc, so that it interposes on libc but not on an allocator that the
 * program chose. Its calls for MPI go just before that library, and so after any profiler's. */
int stage_link(struct arena *arena, strings command)
{
    strings whole = with_responses(arena, command), linked = { 0 };
    if (!wants_runtime(whole))
        return process_become(arena, command);
    const char *kernels = link_kernels(arena, whole);
    const char *folder = path_installed(arena, STAGE_DEPTH, "lib");
    const char *for_mpi = arena_format(arena, "%s/libhetmap-mpi.so.1", folder);
    bool added = false, lacks_mpi = file_is_regular(for_mpi);
    vec_each (word, command) {
        if (lacks_mpi && (same(word, "-lmpi") || same(base_name(word), "libmpi.so"))) {
            add_library(arena, &linked, for_mpi);
            lacks_mpi = false;
        }
        if (!added && same(word, "-lc")) {
            if (kernels)
                vec_push(arena, &linked, kernels);
            add_library(arena, &linked, arena_format(arena, "%s/" RUNTIME_NAME, folder));
            const char *const paths[] = { "-rpath", folder, "-rpath", "$ORIGIN" };
            for (size_t i = 0; i < COUNT_OF(paths); i++)
                vec_push(arena, &linked, paths[i]);
            added = true;
        }
        vec_push(arena, &linked, word);
    }
    return process_become(arena, linked);
}
