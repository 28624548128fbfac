/* Compiles each file with NVRTC, as the runtime would for an H100. Needs no GPU. */
#include "base/file.h"
#include "device/nvrtc.h"

enum { NVRTC_MISSING = 77 };

int main(int count, char **paths)
{
    struct arena arena = { 0 };
    struct error error;
    if (!nvrtc_load(&error))
        return NVRTC_MISSING;
    int status = 0;
    for (int i = 1; i < count; i++) {
        struct text source = { .arena = &arena }, binary = { .arena = &arena };
        if (!file_read(paths[i], &source, &error) ||
            !nvrtc_compile(text_string(&source), 90, false, &binary, &error)) {
            complain("%s: %s", paths[i], error.message);
            status = 1;
        }
    }
    arena_free(&arena);
    return status;
}
