/* NVRTC, loaded on demand. */
#include "device/nvrtc.h"

#include "base/library.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

static struct {
    int (*version)(int *, int *);
    int (*create)(void **, const char *, const char *, int, const char *const *,
                  const char *const *);
    int (*destroy)(void **);
    int (*compile)(void *, int, const char *const *);
    int (*log_size)(void *, size_t *), (*log)(void *, char *);
    int (*cubin_size)(void *, size_t *), (*cubin)(void *, char *);
    int (*ptx_size)(void *, size_t *), (*ptx)(void *, char *);
    int (*architecture_count)(int *), (*architectures)(int *);
} nvrtc;

static bool loaded;
static struct error load_error;

/* A driver need not load code from a later major release than its own, so those come last. */
static const char *const *list_libraries(struct arena *arena, int driver_version)
{
    static const struct {
        int least_driver_version;
        const char *name;
    } releases[] = { { 13000, "libnvrtc.so.13" },
                     { 12000, "libnvrtc.so.12" },
                     { 11000, "libnvrtc.so.11.2" } };
    const char *home = getenv("CUDA_HOME");
    strings paths = { 0 };
    for (size_t i = 0; i < COUNT_OF(releases); i++)
        if (releases[i].least_driver_version <= driver_version)
            vec_push(arena, &paths, releases[i].name);
    vec_push(arena, &paths,
             arena_format(arena, "%s/lib64/libnvrtc.so", home ? home : "/usr/local/cuda"));
    for (size_t i = 0; i < COUNT_OF(releases); i++)
        if (releases[i].least_driver_version > driver_version)
            vec_push(arena, &paths, releases[i].name);
    vec_push(arena, &paths, NULL);
    return paths.items;
}

static void load(int driver_version)
{
    static const struct import imports[] = {
        { "nvrtcVersion", (void *)&nvrtc.version },
        { "nvrtcCreateProgram", (void *)&nvrtc.create },
        { "nvrtcDestroyProgram", (void *)&nvrtc.destroy },
        { "nvrtcCompileProgram", (void *)&nvrtc.compile },
        { "nvrtcGetProgramLogSize", (void *)&nvrtc.log_size },
        { "nvrtcGetProgramLog", (void *)&nvrtc.log },
        { "nvrtcGetCUBINSize", (void *)&nvrtc.cubin_size },
        { "nvrtcGetCUBIN", (void *)&nvrtc.cubin },
        { "nvrtcGetPTXSize", (void *)&nvrtc.ptx_size },
        { "nvrtcGetPTX", (void *)&nvrtc.ptx },
        { "nvrtcGetNumSupportedArchs", (void *)&nvrtc.architecture_count },
        { "nvrtcGetSupportedArchs", (void *)&nvrtc.architectures },
    };
    struct arena arena = { 0 };
    loaded = library_load(list_libraries(&arena, driver_version), imports, COUNT_OF(imports),
                          &load_error);
    arena_free(&arena);
}

bool nvrtc_load_for(int driver_version, struct error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool tried;
    pthread_mutex_lock(&lock);
    if (!tried)
        load(driver_version ? driver_version : INT_MAX);
    tried = true;
    pthread_mutex_unlock(&lock);
    return loaded || fail(error, "NVRTC is missing; install the CUDA toolkit or set CUDA_HOME: %s",
                          load_error.message);
}

bool nvrtc_load(struct error *error)
{
    return nvrtc_load_for(0, error);
}

int nvrtc_release(void)
{
    int major = 0, minor = 0;
    nvrtc.version(&major, &minor);
    return 100 * major + minor;
}

/* The newest architecture that NVRTC knows and the card can run; `wanted` if there is none. */
static int nearest_architecture(struct arena *arena, int wanted)
{
    int count = 0, nearest = 0;
    nvrtc.architecture_count(&count);
    int *known = arena_allocate(arena, (size_t)count * sizeof *known);
    nvrtc.architectures(known);
    for (int i = 0; i < count; i++)
        if (known[i] <= wanted)
            nearest = MAX(nearest, known[i]);
    return nearest ? nearest : wanted;
}

static strings choose_options(struct arena *arena, bool fuses)
{
    static const struct {
        int least_release;
        const char *text;
    } usual[] = {
        { 0, "-w" },
        { 1200, "--modify-stack-limit=false" }, /* the limit is the whole program's */
        { 1204, "--minimal" },                  /* leaves out headers that kernels do not need */
        { 1209, "--no-cache" },                 /* hetmap has its own */
    };
    strings options = { 0 };
    vec_push(arena, &options, fuses ? "--fmad=true" : "--fmad=false");
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (usual[i].least_release <= nvrtc_release())
            vec_push(arena, &options, usual[i].text);
    return options;
}

static void append_output(struct text *text, void *program, int (*size)(void *, size_t *),
                          int (*fetch)(void *, char *))
{
    size_t bytes = 0;
    size(program, &bytes);
    char *data = arena_allocate(text->arena, bytes + 1);
    if (bytes && fetch(program, data) == 0)
        text_append(text, data, bytes);
}

bool nvrtc_compile(const char *source, int architecture, bool fuses, struct text *binary,
                   struct error *error)
{
    void *program;
    if (!nvrtc_load(error))
        return false;
    if (nvrtc.create(&program, source, "kernel.cu", 0, NULL, NULL) != 0)
        return fail(error, "NVRTC could not start a compilation");
    int target = nearest_architecture(binary->arena, architecture);
    bool native = target == architecture;
    strings options = choose_options(binary->arena, fuses);
    vec_push(binary->arena, &options,
             arena_format(binary->arena, "-arch=%s_%d", native ? "sm" : "compute", target));
    if (nvrtc.compile(program, options.count, options.items) == 0)
        append_output(binary, program, native ? nvrtc.cubin_size : nvrtc.ptx_size,
                      native ? nvrtc.cubin : nvrtc.ptx);
    if (binary->length == 0) {
        struct text log = { .arena = binary->arena };
        append_output(&log, program, nvrtc.log_size, nvrtc.log);
        fail(error, "NVRTC failed: %s", text_string(&log));
    }
    nvrtc.destroy(&program);
    return binary->length > 0;
}
