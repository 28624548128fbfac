/* Translating, at the link, the loops whose callees lie in other files.
 *
 * This takes in more archive members than the linker will, and knows nothing of its rules. So each
 * kernel checks, as the program is loaded, that it has cloned the functions that were linked. */
#include "base/parcel.h"
#include "compiler/translate.h"
#include "driver/stage.h"

static bool any_waits(struct arena *arena, strings inputs)
{
    parcels found = { 0 };
    vec_each (path, inputs)
        parcels_find(arena, path, &found);
    vec_each (parcel, found)
        if (parcel.waits)
            return true;
    return false;
}

const char *link_kernels(struct arena *arena, strings command)
{
    strings inputs = link_inputs(arena, command);
    if (!any_waits(arena, inputs))
        return NULL;
    const char *source = scratch_file(arena), *object = scratch_file(arena);
    struct streams streams = { .err = scratch_file(arena) };
    strings request = WORDS(path_installed(arena, STAGE_DEPTH, TRANSLATE_PROGRAM), "link", source,
                            strings_contain(&command, "-shared") ? "library" : "program");
    int status = run_tool(arena, joined(arena, request, inputs), streams);
    if (status == 0)
        status = run_plain_gcc(
            arena, WORDS("-c", "-O1", "-fPIC", "-w", "-xcpp-output", source, "-o", object),
            streams);
    if (status != 0)
        warn_of_failure(arena, "loops that call into other files", streams.err, status);
    return status == 0 ? object : NULL;
}
