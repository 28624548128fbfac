/* NVRTC, loaded on demand. */
#include "device/nvrtc.h"

#include "base/library.h"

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

static void load(void)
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
    const char *home = getenv("CUDA_HOME");
    const char *const paths[] = {
        "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2",
        arena_format(&arena, "%s/lib64/libnvrtc.so", home ? home : "/usr/local/cuda"), NULL
    };
    loaded = library_load(paths, imports, COUNT_OF(imports), &load_error);
    arena_free(&arena);
}

bool nvrtc_load(struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return loaded || fail(error, "NVRTC is missing; install the CUDA toolkit or set CUDA_HOME: %s",
                          load_error.message);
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
    const char *const options[] = {
        arena_format(binary->arena, "-arch=%s_%d", native ? "sm" : "compute", target),
        fuses ? "--fmad=true" : "--fmad=false",
        "-w",
        "--minimal",  /* from 12.4; leaves out headers that kernels do not need */
        "--no-cache", /* from 12.9; hetmap has its own */
    };
    int major = 0, minor = 0;
    nvrtc.version(&major, &minor);
    int release = 100 * major + minor, unknown = (release < 1204) + (release < 1209);
    if (nvrtc.compile(program, (int)COUNT_OF(options) - unknown, options) == 0)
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
