/* Finding vendors' libraries as ocl-icd and Khronos's loader do. */
#include "device/vendors.h"

#include "base/file.h"
#include "base/library.h"

#include <glob.h>
#include <stdlib.h>

#define VENDORS_VARIABLE "HETMAP_OPENCL_VENDORS"

static void add_named_in(struct text *libraries, const char *path)
{
    struct text content = { .arena = libraries->arena };
    struct error ignored;
    file_read(path, &content, &ignored);
    const char *name = text_string(&content) + strspn(text_string(&content), " \t\r\n");
    text_join(libraries, ":", arena_copy(libraries->arena, name, strcspn(name, "\r\n")));
}

static const char *setting(const char *variable, const char *otherwise)
{
    const char *value = getenv(variable);
    return value && *value ? value : otherwise;
}

/* OCL_ICD_VENDORS names a folder of .icd files, one such file, or a library. */
static const char *find_libraries(struct arena *arena)
{
    struct text libraries = { .arena = arena };
    const char *usual = setting("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
    const char *named = setting("OCL_ICD_VENDORS", usual);
    glob_t files = { 0 };
    text_add(&libraries, setting("OCL_ICD_FILENAMES", ""));
    if (ends_with(named, ".icd"))
        add_named_in(&libraries,
                     file_is_regular(named) ? named : arena_format(arena, "%s/%s", usual, named));
    else if (!file_is_folder(named))
        text_join(&libraries, ":", named);
    else if (glob(arena_format(arena, "%s/*.icd", named), 0, NULL, &files) == 0)
        for (size_t i = 0; i < files.gl_pathc; i++)
            add_named_in(&libraries, files.gl_pathv[i]);
    globfree(&files);
    return text_string(&libraries);
}

void vendors_hide(struct arena *arena, const char *platform_library)
{
    setenv(VENDORS_VARIABLE, find_libraries(arena), false);
    setenv("OCL_ICD_VENDORS", platform_library, true);
    setenv("OCL_ICD_FILENAMES", platform_library, true);
}

static int add_platforms(const char *library, void **platforms, int count, int most)
{
    enum { MOST_OF_A_VENDOR = 8 };
    void *(*find)(const char *);
    int (*list)(unsigned, void **, unsigned *);
    const struct import import = { "clGetExtensionFunctionAddress", (void *)&find };
    void *found[MOST_OF_A_VENDOR];
    unsigned total = 0;
    struct error ignored;
    if (!*library || !library_load((const char *const[]){ library, NULL }, &import, 1, &ignored) ||
        find(OWN_PLATFORM_SIGN))
        return count;
    *(void **)&list = find("clIcdGetPlatformIDsKHR");
    if (!list || list(MOST_OF_A_VENDOR, found, &total) != 0)
        return count;
    for (unsigned i = 0; i < MIN(total, MOST_OF_A_VENDOR) && count < most; i++) {
        int at = 0;
        for (platforms[count] = found[i]; platforms[at] != found[i];)
            at++;
        count += at == count; /* a library may be named twice */
    }
    return count;
}

int vendors_load(void **platforms, int most)
{
    const char *libraries = secure_getenv(VENDORS_VARIABLE);
    if (!libraries)
        return -1;
    char *copy = must_copy(libraries), *rest = copy;
    int count = 0;
    for (const char *library; (library = strsep(&rest, ":"));)
        count = add_platforms(library, platforms, count, most);
    free(copy);
    return count;
}
